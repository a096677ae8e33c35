"""Cutting stretches out of a recording, at its own rate and channels."""

import glob
import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from earwise.base.files import make_folder, remove_drafts
from earwise.errors import EarwiseError
from earwise.sound.marks import is_cut, mark_of, require_replaceable
from earwise.sound.sound import Sound
from earwise.sound.sources import (
    Recording,
    Source,
    already_told,
    is_path,
    open_source,
    require_other_than,
)

Segments = Iterable[tuple[float, float]]
"""Or a `Speech`."""

_LONGEST_STEM = 220


def cut(source: Source, segments: Segments) -> Iterator[Sound]:
    """Yield each segment as a `Sound`, at the recording's own rate and channels, in one pass.

    Parameters
    ----------
    source : path, Sound, or (samples, rate_hz)
    segments : Speech, or iterable of (start, end)
        In seconds, in order and apart.
    """
    with open_source(source) as recording:
        for _, blocks in _stretches(recording, segments):
            samples, level = np.hstack(list(blocks)), recording.full_scale_db_spl
            yield Sound(samples, recording.rate_hz, full_scale_db_spl=level)


def write_joined(source: Source, segments: Segments, path: str | os.PathLike[str]) -> None:
    """Write the segments end to end, as one file. With none, it holds no samples.

    Parameters
    ----------
    source, segments
        As for `cut`.
    path : path
        Ending in `.wav`. It replaces only a file that earwise cut out, and never a recording.
    """
    require_other_than(source, path)
    from earwise.sound.writing import writing

    require_replaceable(path)
    with (
        open_source(source, warn=already_told) as recording,
        writing(
            path, recording.rate_hz, recording.n_channels, recording.bits, mark_of(source)
        ) as append,
    ):
        for _, blocks in _stretches(recording, segments):
            for block in blocks:
                append(block)


def write_clips(
    source: Source,
    segments: Segments,
    folder: str | os.PathLike[str],
    *,
    channel: int | None = None,
    name: str | None = None,
) -> list[Path]:
    """Write each segment as `NAME_START-END.wav`, with its times in milliseconds.

    Parameters
    ----------
    source, segments
        As for `cut`.
    folder : path
        Made if need be. The clips replace only clips of the same recording.
    channel : int, optional
        Keep only this one, counted from 1. The clips are then `NAME_chN_START-END.wav`.
    name : str, optional
        By default the recording's.

    Returns
    -------
    list of Path
        A clip for each segment.
    """
    from earwise.sound.writing import writing

    stem = name or (Path(source).stem if is_path(source) else "sound")
    while len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[:-1]
    prefix, place, written = stem + (f"_ch{channel}" if channel else ""), Path(folder), []
    with open_source(source, warn=already_told) as recording:
        if channel is not None and channel not in range(1, recording.n_channels + 1):
            raise EarwiseError(f"{recording.name}: it has no channel {channel}.")
        rows, mark = slice(channel - 1, channel) if channel else slice(None), mark_of(source)
        form = recording.rate_hz, 1 if channel else recording.n_channels, recording.bits
        for (start_s, end_s), blocks in _stretches(recording, segments):
            make_folder(place)
            written.append(place / f"{prefix}_{1000 * start_s:08.0f}-{1000 * end_s:08.0f}.wav")
            require_replaceable(written[-1], mark)
            with writing(written[-1], *form, mark) as append:
                for block in blocks:
                    append(block[rows])
    remove_drafts(written)
    return written


def remove_older_clips(
    source: Path, folder: Path, kept: Iterable[Path], span_s: tuple[float, float]
) -> None:
    """Remove the other clips that were cut from this span of this very file."""
    mark = mark_of(source)
    for older in set(folder.glob(f"{glob.escape(source.stem[:40])}*.wav")).difference(kept):
        if (times := re.search(r"_(\d{8,})-(\d{8,})\.wav$", older.name)) and is_cut(older, mark):
            start_s, end_s = int(times[1]) / 1000, int(times[2]) / 1000
            if start_s < span_s[1] and end_s > span_s[0]:
                older.unlink()


def _stretches(
    recording: Recording, segments: Segments
) -> Iterator[tuple[tuple[float, float], Iterator[np.ndarray]]]:
    """Each segment with its blocks, which must be used up before the next."""
    spans = [tuple(segment) for segment in getattr(segments, "segments", segments)]
    edges = [0, *itertools.chain.from_iterable(spans)]
    if not (
        all(len(span) == 2 and span[0] < span[1] < math.inf for span in spans)
        and all(a <= b for a, b in itertools.pairwise(edges))
    ):
        raise EarwiseError("segments must be (start, end) in seconds, in order and apart.")
    blocks = recording.blocks(recording.rate_hz)
    block, first = np.zeros((recording.n_channels, 0), np.float32), 0

    def between(start_s: float, end_s: float) -> Iterator[np.ndarray]:
        nonlocal block, first
        start, end = round(start_s * recording.rate_hz), round(end_s * recording.rate_hz)
        while True:
            yield block[:, max(start - first, 0) : end - first]
            if end <= first + block.shape[1]:
                return
            if (following := next(blocks, None)) is None:
                if start_s >= recording.duration_s:
                    raise EarwiseError(
                        f"{recording.name}: a segment starts at {start_s:g} s, after its end."
                    )
                return
            block, first = following, first + block.shape[1]

    for start_s, end_s in spans:
        yield (start_s, end_s), (part.copy() for part in between(start_s, end_s))
