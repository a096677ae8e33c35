"""Quick forecasts of spike density and loudness, from short-time spectra.

They have the right shape over time, and `sample.py` scales them to what it measures.
"""

import numpy as np

from earwise.codes.pursuit import THRESHOLD_DB
from earwise.ear import zwicker
from earwise.noise.density import per_second
from earwise.sound.calibration import to_pascals
from earwise.sound.samples import HOP, RATE_HZ

_WINDOW = np.hanning(322)[1:-1].astype(np.float32)
_WINDOW /= np.linalg.norm(_WINDOW)  # so that a bin is as a spike's projection
_FAINTEST = np.float32(to_pascals(THRESHOLD_DB - 9) ** 2)  # a pursuit finds the peaks between bins


def spectra_of(pascals: np.ndarray) -> np.ndarray:
    """The power in each bin, around each whole 10 ms."""
    from scipy import fft

    padded = np.pad(pascals.astype(np.float32), (len(_WINDOW) - HOP) // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, len(_WINDOW))[::HOP]
    return np.square(np.abs(fft.rfft(frames * _WINDOW)))


def density_from(spectra: np.ndarray) -> np.ndarray:
    """Each bin takes spikes about in step with its decibels above the threshold."""
    return per_second(np.log(np.maximum(spectra[1:-1] / _FAINTEST, 1)).sum(axis=1))


def loudness_from(spectra: np.ndarray) -> np.ndarray:
    """Sones, for each 10 ms."""
    return zwicker.from_spectra(spectra * (2 / len(_WINDOW)), RATE_HZ, HOP / RATE_HZ)
