"""Dictionaries of short waveforms, which spikes place in time."""

import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.archive import load_archive, save_archive
from earwise.ear.gammatone import erb_spaced_hz, gammatone
from earwise.errors import EarwiseError
from earwise.sound.samples import RATE_HZ

MOST_KERNELS, LONGEST_KERNEL = 256, 4096
_MOST_OVERLAPS = 2**25  # the pursuit tabulates how each kernel overlaps each, in up to 0.8 GB
_FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Kernels:
    """An immutable dictionary for sound at 16 kHz.

    Parameters
    ----------
    waveforms : sequence of 1-D arrays, or array with shape (n_kernels, n_samples)
        Up to 256, of any lengths from 2 to 4,096 samples. Each is scaled to unit norm.

    Attributes
    ----------
    waveforms : tuple of ndarray
    peaks : ndarray, shape (n_kernels,)
        The sample at which each envelope peaks. A spike's time is its onset plus this.
    frequencies_hz : ndarray, shape (n_kernels,)
        Where each spectrum peaks; for gammatones, the centre frequency.
    """

    waveforms: tuple[np.ndarray, ...]
    peaks: np.ndarray
    frequencies_hz: np.ndarray

    def __init__(self, waveforms: Iterable[ArrayLike]) -> None:
        checked = tuple(_unit_norm(waveform, number) for number, waveform in enumerate(waveforms))
        if not 1 <= len(checked) <= MOST_KERNELS:
            raise EarwiseError(
                f"There must be 1 to {MOST_KERNELS} kernels, got {len(checked)}. An array of "
                "them needs shape (n_kernels, n_samples)."
            )
        require_affordable(len(checked), sum(map(len, checked)))
        size = 2 * LONGEST_KERNEL
        spectra = [np.fft.rfft(waveform, size) for waveform in checked]
        envelopes = (
            np.abs(np.fft.ifft(s, size)[: len(w)]) for s, w in zip(spectra, checked, strict=True)
        )
        self._hold(
            checked,
            [e.argmax() for e in envelopes],
            np.abs(spectra).argmax(axis=1) * RATE_HZ / size,
        )

    def _hold(
        self, waveforms: Iterable[np.ndarray], peaks: ArrayLike, frequencies_hz: ArrayLike
    ) -> "Kernels":
        vars(self).update(
            waveforms=tuple(waveforms),
            peaks=np.array(peaks),
            frequencies_hz=np.array(frequencies_hz),
        )
        for array in (*self.waveforms, self.peaks, self.frequencies_hz):
            array.flags.writeable = False
        return self

    @classmethod
    def gammatones(cls, n_kernels: int = 32, *, bandwidth: float = 1.019) -> "Kernels":
        """Gammatones evenly spaced in ERBs from 50 Hz towards 8 kHz, `bandwidth` ERBs wide."""
        if not (1 <= n_kernels <= MOST_KERNELS and 0.35 <= bandwidth <= 10):
            raise EarwiseError(
                f"Gammatones need n_kernels from 1 to {MOST_KERNELS} and a bandwidth from 0.35 to "
                f"10 ERBs, got {n_kernels} and {bandwidth}."
            )
        return _gammatones(n_kernels, bandwidth)

    def __len__(self) -> int:
        return len(self.waveforms)

    def __repr__(self) -> str:
        return f"<Kernels: {len(self)}, of {self.lengths.min()} to {self.lengths.max()} samples>"

    @functools.cached_property
    def lengths(self) -> np.ndarray:
        """In samples, shape (n_kernels,)."""
        return np.array([len(waveform) for waveform in self.waveforms])

    @functools.cached_property
    def padded(self) -> np.ndarray:
        """The waveforms as rows, completed with zeros to the longest."""
        return np.array([np.pad(w, (0, self.lengths.max() - len(w))) for w in self.waveforms])

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The arrays of its file."""
        return {
            "kernel_samples": np.concatenate(self.waveforms),
            "kernel_lengths": self.lengths,
            "kernel_peaks": self.peaks,
            "kernel_frequencies_hz": self.frequencies_hz,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Kernels":
        """The inverse of `to_arrays`."""
        waveforms = np.split(arrays["kernel_samples"], np.cumsum(arrays["kernel_lengths"])[:-1])
        peaks, frequencies_hz = arrays["kernel_peaks"], arrays["kernel_frequencies_hz"]
        kernels = cls(waveforms)
        if not np.allclose(np.concatenate(kernels.waveforms), arrays["kernel_samples"]):
            raise ValueError("kernels are not of unit norm")
        return kernels._hold(
            waveforms, peaks.reshape(len(kernels)), frequencies_hz.reshape(len(kernels))
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz`, for `load` or `earwise features spikes --kernels`."""
        save_archive(path, "kernels", _FORMAT_VERSION, self.to_arrays())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Kernels":
        """Read a file that `save` wrote."""
        return load_archive(path, "kernels", _FORMAT_VERSION, cls.from_arrays)


AnyKernels = Kernels | Iterable[ArrayLike] | str | os.PathLike[str] | None


def as_kernels(kernels: AnyKernels) -> Kernels:
    if kernels is None:
        return Kernels.gammatones()
    if isinstance(kernels, str | os.PathLike):
        return Kernels.load(kernels)
    if not isinstance(kernels, Kernels | Iterable):
        raise EarwiseError(f"kernels must be Kernels, waveforms or a path, got {kernels!r}.")
    return kernels if isinstance(kernels, Kernels) else Kernels(kernels)


@functools.lru_cache(maxsize=4)
def _gammatones(n_kernels: int, bandwidth: float) -> Kernels:
    centres_hz = erb_spaced_hz(50, RATE_HZ / 2, n_kernels)
    waveforms, peaks = zip(*(gammatone(hz, RATE_HZ, bandwidth) for hz in centres_hz), strict=True)
    require_affordable(n_kernels, sum(map(len, waveforms)))
    return object.__new__(Kernels)._hold(waveforms, peaks, centres_hz)


def require_affordable(n_kernels: int, n_samples: int) -> None:
    if n_kernels * n_samples > _MOST_OVERLAPS:
        raise EarwiseError(
            f"{n_kernels} kernels may have {_MOST_OVERLAPS // n_kernels:,} samples between them, "
            f"not {n_samples:,}. Use fewer or shorter ones."
        )


def _unit_norm(waveform: ArrayLike, number: int) -> np.ndarray:
    array = np.asarray(waveform)
    if array.ndim != 1 or not 2 <= len(array) <= LONGEST_KERNEL or array.dtype.kind not in "iuf":
        raise EarwiseError(
            f"Kernel {number} is {array.dtype} with shape {array.shape}; each kernel must be one "
            f"row of 2 to {LONGEST_KERNEL:,} real numbers."
        )
    array = array.astype(np.float64)
    if not 0 < (peak := np.abs(array).max()) < np.inf:
        raise EarwiseError(f"Kernel {number} is all zeros, or holds NaN or infinity.")
    return array / peak / np.linalg.norm(array / peak)
