"""One way to read whatever a user passes as a `source`: a path or a `Sound`."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from earwise.errors import EarwiseError, EarwiseWarning
from earwise.sound.folders import find_recordings
from earwise.sound.resampling import resample_blocks
from earwise.sound.sound import Sound

Source = Sound | str | os.PathLike[str]
Sounds = Source | Iterable[Source]
"""One sound, path or folder, or several."""
Progress = Callable[[float, float | None], None]
"""Told the seconds read so far, and the seconds expected in all, if the file says."""

_BLOCK_SAMPLES = 1 << 17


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
    n_samples: int = 0

    @property
    def duration_s(self) -> float:
        """How much has been read: the true length, once the blocks have run out."""
        return self.n_samples / self.rate_hz

    def blocks(self, rate_hz: float) -> Iterator[np.ndarray]:
        """The samples at `rate_hz`, as float32 blocks of shape (n_channels, n_samples)."""
        return resample_blocks(self._counted(), self.n_channels, self.rate_hz, rate_hz)

    def _counted(self) -> Iterator[np.ndarray]:
        for block in self.unread:
            self.n_samples += block.shape[1]
            yield block
            if self.progress:
                self.progress(self.duration_s, self.expected_s)


def each_source(sounds: Sounds) -> list[Source]:
    """The sounds, with each folder replaced by its recordings."""
    alone = isinstance(sounds, str | np.ndarray) or not isinstance(sounds, Iterable)
    found: list[Source] = []
    for each in cast(Iterable[Source], [sounds] if alone else sounds):
        found += find_recordings([each]) if isinstance(each, str | os.PathLike) else [each]
    return found


def is_pipe(source: Source) -> bool:
    """Whether it can be read only once."""
    with contextlib.suppress(OSError, ValueError):  # opening it will say why
        return isinstance(source, str | os.PathLike) and Path(source).is_fifo()
    return False


def name_of(source: Source) -> str:
    """What messages call it."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "Sound"


@contextlib.contextmanager
def open_source(
    source: Source, *, warn: Callable[[str], None] | None = None, progress: Progress | None = None
) -> Iterator[Recording]:
    """Open `source`. Faults that can be worked around go to `warn`, or become Python warnings."""
    if not isinstance(source, Sound | str | os.PathLike):
        raise EarwiseError(
            f"source must be a path or a Sound, got {type(source).__name__}. "
            "Wrap an array as earwise.Sound(samples, rate_hz)."
        )
    name = name_of(source)
    warn = warn or (lambda text: warnings.warn(f"{name}: {text}", EarwiseWarning, stacklevel=2))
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
        yield Recording(
            name, file.rate_hz, file.n_channels, file.expected_s, file.blocks(), warn, progress
        )


def load(path: str | os.PathLike[str]) -> Sound:
    """Read the whole sound track of an audio or video file, at its own rate and channels.

    Every function that takes a `Sound` also takes a path, and then reads in blocks instead.
    """
    with open_source(path) as recording:
        return Sound(np.hstack(list(recording.blocks(recording.rate_hz))), recording.rate_hz)


def as_sound(source: Source) -> Sound:
    return source if isinstance(source, Sound) else load(source)
