"""One way to read whatever a user passes as a `source`: a path, a `Sound` or an array."""

import contextlib
import math
import numbers
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard, cast

import numpy as np

from earwise.errors import EarwiseError, EarwiseWarning
from earwise.sound.folders import find_recordings
from earwise.sound.resampling import resample_blocks
from earwise.sound.sound import Sound

Source = Sound | str | os.PathLike[str] | tuple[Any, Any]
"""The pair is samples and their rate, in either order, as other libraries' readers return them."""
Sounds = Source | Iterable[Source]
"""One sound, path or folder, or several."""
Progress = Callable[[float, float | None], None]
"""Told the seconds read so far, and the seconds expected in all, if the file says."""

_BLOCK_SAMPLES = 1 << 17
_FAULTS: ContextVar[list[str] | None] = ContextVar("faults", default=None)


@dataclass
class Recording:
    """A source that is open for one pass."""

    name: str
    rate_hz: float
    n_channels: int
    expected_s: float | None  # what the header says, which may be wrong
    unread: Iterator[np.ndarray]
    warn: Callable[[str], None]
    progress: Progress | None = None
    full_scale_db_spl: float | None = None
    bits: int = 32  # that a copy of its samples needs
    start_s: float = 0.0
    n_samples: int = 0

    @property
    def duration_s(self) -> float:
        """How much has been read: the true length, once the blocks have run out."""
        return self.n_samples / self.rate_hz

    def blocks(self, rate_hz: float) -> Iterator[np.ndarray]:
        """The samples at `rate_hz`, as float32 blocks of shape (n_channels, n_samples)."""
        return resample_blocks(self._counted(), self.n_channels, self.rate_hz, rate_hz)

    def limit(self, start_s: float, end_s: float | None) -> None:
        """Before reading, choose a part. What lies before it is still decoded, to keep time."""
        require_range(start_s, end_s)
        if not start_s and end_s is None:
            return
        self.start_s, end_s = round(start_s, 3), math.inf if end_s is None else end_s
        self.unread = self._between(self.unread, round(self.start_s * self.rate_hz), end_s)
        self.expected_s = self.expected_s and max(min(self.expected_s, end_s) - start_s, 0)

    def _between(
        self, blocks: Iterator[np.ndarray], start: int, end_s: float
    ) -> Iterator[np.ndarray]:
        first, end = 0, round(min(end_s, 1e9) * self.rate_hz)
        for block in blocks:
            if (part := block[:, max(start - first, 0) : end - first]).size:
                yield part
            if (first := first + block.shape[1]) >= end:
                return
        if first <= start:
            raise EarwiseError(
                f"{self.name}: it ends at {first / self.rate_hz:.2f} s, before the start at "
                f"{self.start_s:g} s."
            )

    def _counted(self) -> Iterator[np.ndarray]:
        for block in self.unread:
            self.n_samples += block.shape[1]
            yield block
            if self.progress:
                self.progress(self.duration_s, self.expected_s)


def require_range(start_s: float, end_s: float | None) -> None:
    if not 0 <= start_s < min(math.inf if end_s is None else end_s, 1e9):
        raise EarwiseError(
            f"The start must be 0 s or later, and before the end; got {start_s} and {end_s}."
        )


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def require_other_than(source: Source, output: str | os.PathLike[str]) -> None:
    if is_path(source) and os.path.realpath(source) == os.path.realpath(output):
        raise EarwiseError(f"{os.fspath(output)}: this is the recording; choose another output.")


def _is_pair(source: object) -> TypeGuard[tuple[Any, Any]]:
    kinds = [isinstance(part, numbers.Real) for part in source] if isinstance(source, tuple) else []
    return sorted(kinds) == [False, True]


def each_source(sounds: Sounds) -> list[Source]:
    """The sounds, with each folder replaced by its recordings."""
    alone = isinstance(sounds, str | np.ndarray) or not isinstance(sounds, Iterable)
    found: list[Source] = []
    for each in cast(Iterable[Source], [sounds] if alone or _is_pair(sounds) else sounds):
        found += find_recordings([each]) if is_path(each) else [each]
    return found


def is_pipe(source: Source) -> bool:
    """Whether it can be read only once."""
    with contextlib.suppress(OSError, ValueError):  # opening it will say why
        return is_path(source) and Path(source).is_fifo()
    return False


def name_of(source: Source) -> str:
    """What messages call it."""
    return os.fspath(source) if is_path(source) else "Sound"


@contextlib.contextmanager
def blaming(source: Source) -> Iterator[None]:
    """Name `source` in errors about its transcript, or about a `Sound` that was read from it."""
    try:
        yield
    except EarwiseError as error:
        raise EarwiseError(f"{name_of(source)}: {str(error).removeprefix('Sound: ')}") from None


@contextlib.contextmanager
def collecting_faults() -> Iterator[list[str]]:
    """Gather this thread's warnings about recordings, in place of issuing them."""
    faults: list[str] = []
    token = _FAULTS.set(faults)
    try:
        yield faults
    finally:
        _FAULTS.reset(token)


def report_fault(name: str, text: str) -> None:
    """Warn of a fault in a recording, unless `collecting_faults` is gathering them."""
    if (faults := _FAULTS.get()) is None:
        warnings.warn(f"{name}: {text}", EarwiseWarning, stacklevel=3)
    elif text not in faults:
        faults.append(text)


def already_told(_fault: str) -> None:
    """The `warn` of a pass that another pass over the same recording speaks for."""


@contextlib.contextmanager
def open_source(
    source: Source, *, warn: Callable[[str], None] | None = None, progress: Progress | None = None
) -> Iterator[Recording]:
    """Open `source`. Faults that can be worked around go to `warn`, or become Python warnings."""
    source = source if is_path(source) else as_sound(source)
    name = name_of(source)
    warn = warn or (lambda text: report_fault(name, text))
    if isinstance(source, Sound):
        starts = range(0, source.samples.shape[1], _BLOCK_SAMPLES)
        blocks = (source.samples[:, start : start + _BLOCK_SAMPLES] for start in starts)
        yield Recording(
            name,
            source.rate_hz,
            source.n_channels,
            source.duration_s,
            blocks,
            warn,
            progress,
            source.full_scale_db_spl,
        )
        return

    from earwise.sound.decoding import Decoder

    with contextlib.closing(Decoder(source, warn)) as file:
        form = file.rate_hz, file.n_channels, file.expected_s
        yield Recording(name, *form, file.blocks(), warn, progress, bits=file.bits)


def load(path: str | os.PathLike[str]) -> Sound:
    """Read the whole sound track of an audio or video file, at its own rate and channels.

    Every function that takes a `Sound` also takes a path, and then reads in blocks instead.
    """
    with open_source(path) as recording:
        return Sound(np.hstack(list(recording.blocks(recording.rate_hz))), recording.rate_hz)


def as_sound(source: Source) -> Sound:
    if _is_pair(source):
        return Sound(*(source[::-1] if isinstance(source[0], numbers.Real) else source))
    if not (is_path(source) or isinstance(source, Sound)):
        raise EarwiseError(
            f"source must be a path or a Sound, got {type(source).__name__}. Give an array with "
            "its rate: (samples, rate_hz), or earwise.Sound(samples, rate_hz)."
        )
    return source if isinstance(source, Sound) else load(source)
