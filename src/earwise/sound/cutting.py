"""Cutting stretches out of a recording, at its own rate and channels."""

import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from earwise.base.files import make_folder, remove_drafts
from earwise.errors import EarwiseError
from earwise.sound.sound import Sound
from earwise.sound.sources import Recording, Source, is_path, open_source
from earwise.sound.writing import writing

Segments = Iterable[tuple[float, float]]

_LONGEST_STEM = 60  # characters, of up to 3 bytes each in most scripts


def cut(source: Source, segments: Segments) -> Iterator[Sound]:
    """Each (start, end) in seconds as a sound of its own, in one pass over `source`."""
    with open_source(source) as recording:
        for _, blocks in _stretches(recording, segments):
            samples, level = np.hstack(list(blocks)), recording.full_scale_db_spl
            yield Sound(samples, recording.rate_hz, full_scale_db_spl=level)


def write_joined(source: Source, segments: Segments, path: str | os.PathLike[str]) -> None:
    """Write the segments end to end, as one `.wav` file. With none, it holds no samples."""
    if is_path(source) and os.path.realpath(source) == os.path.realpath(path):
        raise EarwiseError(f"{os.fspath(path)}: this is the recording; choose another output.")
    with (
        open_source(source, warn=_known) as recording,
        writing(path, recording.rate_hz, recording.n_channels, recording.bits) as append,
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
) -> list[Path]:
    """Write each segment as `NAME_START-END.wav`, with its times in milliseconds.

    With a `channel`, counted from 1, the clips hold only that, and are `NAME_chN_START-END.wav`.
    Older clips in `folder` with the same beginning are removed, once the new ones are all there.
    """
    stem = Path(source).stem[:_LONGEST_STEM] if is_path(source) else "sound"
    prefix, place, written = stem + (f"_ch{channel}" if channel else ""), Path(folder), []
    with open_source(source, warn=_known) as recording:
        if channel is not None and channel not in range(1, recording.n_channels + 1):
            raise EarwiseError(f"{recording.name}: it has no channel {channel}.")
        rows = slice(channel - 1, channel) if channel else slice(None)
        form = recording.rate_hz, 1 if channel else recording.n_channels, recording.bits
        for (start_s, end_s), blocks in _stretches(recording, segments):
            make_folder(place)
            written.append(place / f"{prefix}_{1000 * start_s:08.0f}-{1000 * end_s:08.0f}.wav")
            with writing(written[-1], *form) as append:
                for block in blocks:
                    append(block[rows])
    own = re.compile(rf"{re.escape(prefix)}_\d{{8,}}-\d{{8,}}\.wav")
    for older in set(place.glob("*.wav")).difference(written):
        if own.fullmatch(older.name):
            older.unlink()
    remove_drafts(written)
    return written


def _known(_: str) -> None:
    """Whoever found the segments has been told of the recording's faults."""


def _stretches(
    recording: Recording, segments: Segments
) -> Iterator[tuple[tuple[float, float], Iterator[np.ndarray]]]:
    """Each segment with its blocks, which must be used up before the next."""
    spans = [tuple(segment) for segment in segments]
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
