"""Samples that know their rate and their calibration."""

import math
import numbers
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from earwise.errors import EarwiseError
from earwise.sound.calibration import require_level

MAX_CHANNELS = 64
MIN_RATE_HZ, MAX_RATE_HZ = 1_000, 768_000
_LARGEST_SAMPLE = 1e12  # far above any unit in use, and far below where float32 filters overflow
_MOST_ROWS = 8  # a taller array with fewer columns than rows has time down its rows


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Sound:
    """An immutable recording in memory.

    Parameters
    ----------
    samples : array, shape (n_samples,) or (n_channels, n_samples)
        Or a torch tensor. Copied as float32. Integers of up to 32 bits are scaled so that full
        scale is 1. (n_samples, n_channels) is recognised too, given more than 8 samples.
    rate_hz : float
        Samples per second.
    full_scale_db_spl : float, optional
        The sound pressure level at which the samples have an RMS of 1, if it is known.
    """

    samples: np.ndarray
    rate_hz: float
    full_scale_db_spl: float | None

    def __init__(
        self, samples: ArrayLike, rate_hz: float, *, full_scale_db_spl: float | None = None
    ) -> None:
        require_rate(rate_hz, "Sound")
        require_level(full_scale_db_spl, "full_scale_db_spl")
        array = as_array(samples)
        array = as_block(array.T if is_channels_last(array) else array, "Sound")
        require_finite(array, rate_hz, "Sound")
        array.flags.writeable = False
        object.__setattr__(self, "samples", array)
        object.__setattr__(self, "rate_hz", rate_hz)
        object.__setattr__(self, "full_scale_db_spl", full_scale_db_spl)

    @property
    def n_channels(self) -> int:
        """The number of rows of `samples`."""
        return len(self.samples)

    @property
    def duration_s(self) -> float:
        """The length of the sound."""
        return self.samples.shape[1] / self.rate_hz

    def resample(self, rate_hz: float) -> "Sound":
        """The same sound at another sample rate."""
        from earwise.sound.resampling import resample

        require_rate(rate_hz, "Sound.resample")
        samples = resample(self.samples, self.rate_hz, rate_hz)
        return Sound(samples, rate_hz, full_scale_db_spl=self.full_scale_db_spl)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.wav` file of 32-bit floats. It does not keep the calibration."""
        from earwise.sound.writing import writing

        with writing(path, self.rate_hz, self.n_channels) as append:
            for start in range(0, self.samples.shape[1], 1 << 16):
                append(self.samples[:, start : start + (1 << 16)])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return (np.array if copy else np.asarray)(self.samples, dtype=dtype)

    def __repr__(self) -> str:
        return f"<Sound: {self.duration_s:.3f} s, {self.n_channels} ch, {self.rate_hz:g} Hz>"


def as_array(samples: Any) -> np.ndarray:
    """Also from a torch tensor that has gradients, lies on a GPU, or is of a type NumPy lacks."""
    if hasattr(samples, "detach"):
        samples = samples.detach().cpu()
        samples = (samples.float() if samples.is_floating_point() else samples).numpy()
    return np.asarray(samples)


def is_channels_last(samples: np.ndarray) -> bool:
    """Whether a user's array is best read as (n_samples, n_channels)."""
    return (
        samples.ndim == 2 and len(samples) > max(samples.shape[1], _MOST_ROWS) and samples.size > 0
    )


def as_block(samples: np.ndarray, name: str) -> np.ndarray:
    """A float32 copy with shape (n_channels, n_samples) and a full scale of 1."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "iuf":
        raise EarwiseError(
            f"{name}: samples must be real numbers with shape (n_samples,) or (n_channels, "
            f"n_samples), got {samples.dtype} with shape {samples.shape}."
        )
    with np.errstate(over="ignore"):  # becomes infinity, which `require_finite` reports
        block = np.array(samples, dtype=np.float32, order="C", ndmin=2)
    require_channels(len(block), name)
    if samples.dtype.kind in "iu" and samples.dtype.itemsize <= 4:
        block /= 2.0 ** (8 * samples.dtype.itemsize - 1)
        if samples.dtype.kind == "u":
            block -= 1
    return block


def require_channels(n_channels: int, name: str) -> None:
    if not 1 <= n_channels <= MAX_CHANNELS:
        raise EarwiseError(f"{name}: has {n_channels} channels; earwise takes 1 to {MAX_CHANNELS}.")


def require_rate(rate_hz: float, name: str) -> None:
    if not (isinstance(rate_hz, numbers.Real) and MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ):
        raise EarwiseError(
            f"{name}: the sample rate is {rate_hz!r} Hz; earwise takes {MIN_RATE_HZ:,} to "
            f"{MAX_RATE_HZ:,} Hz."
        )


def require_finite(block: np.ndarray, rate_hz: float, name: str, start: int = 0) -> None:
    """Refuse samples that no recording can hold, in a block that begins at sample `start`."""
    if block.size and not -_LARGEST_SAMPLE <= block.min() <= block.max() <= _LARGEST_SAMPLE:
        first = int(np.argmin((np.abs(block) <= _LARGEST_SAMPLE).all(axis=0)))
        finite = all(map(math.isfinite, block[:, first]))
        fault = f"larger than {_LARGEST_SAMPLE:g}" if finite else "NaN or infinite"
        raise EarwiseError(
            f"{name}: some samples are {fault}, the first at {(start + first) / rate_hz:.2f} s. "
            "Export the recording again from its source."
        )
