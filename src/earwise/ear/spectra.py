"""Short-time spectra with a 64 ms Hann window every 16 ms, and their inverse."""

import functools
from dataclasses import dataclass

import numpy as np

N_BINS = 513  # up to 8 kHz: at any rate, bins are within 1% of 15.625 Hz apart
_HOP_S, _OVERLAP = 0.016, 4


@dataclass(frozen=True)
class Spectra:
    rate_hz: float

    @functools.cached_property
    def hop(self) -> int:
        from scipy.fft import next_fast_len

        exact = _HOP_S * self.rate_hz
        fast = next_fast_len(int(0.995 * exact))
        return fast if abs(fast / exact - 1) < 0.01 else round(exact)

    @functools.cached_property
    def _window(self) -> np.ndarray:
        return np.hanning(_OVERLAP * self.hop + 1)[:-1].astype(np.float32)

    @property
    def frequencies_hz(self) -> np.ndarray:
        """Of the bins that the models see."""
        return np.fft.rfftfreq(_OVERLAP * self.hop, 1 / self.rate_hz)[:N_BINS]

    def analyse(self, samples: np.ndarray) -> np.ndarray:
        """From float32 (..., n_samples) to complex64 (..., n_frames, all bins)."""
        from scipy.fft import rfft

        ends = (
            (_OVERLAP - 1) * self.hop,
            (_OVERLAP - 1) * self.hop + -samples.shape[-1] % self.hop,
        )
        padded = np.pad(samples, [(0, 0)] * (samples.ndim - 1) + [ends])
        frames = np.lib.stride_tricks.sliding_window_view(padded, len(self._window), axis=-1)
        return rfft(frames[..., :: self.hop, :] * self._window, overwrite_x=True)

    def synthesise(self, spectra: np.ndarray, n_samples: int) -> np.ndarray:
        from scipy.fft import irfft

        frames = irfft(spectra)
        frames *= self._window / np.float32(1.5)  # the sum of four squared windows
        quarters = frames.reshape(*frames.shape[:-1], _OVERLAP, -1)
        n_hops = frames.shape[-2] - _OVERLAP + 1
        total = sum(
            quarters[..., _OVERLAP - 1 - k :, k, :][..., :n_hops, :] for k in range(_OVERLAP)
        )
        return np.reshape(total, (*frames.shape[:-2], -1))[..., :n_samples]


def stacked(frames: np.ndarray, depth: int) -> np.ndarray:
    """Each row with its neighbours, and zeros beyond the ends: (n_frames, depth * n_bins)."""
    padded = np.pad(frames, ((depth // 2, (depth - 1) // 2), (0, 0)))
    return np.hstack([padded[i : i + len(frames)] for i in range(depth)])


def unstacked(rows: np.ndarray, depth: int) -> np.ndarray:
    """The mean of each frame's overlapping estimates."""
    layers = rows.reshape(len(rows), depth, -1)
    total = np.zeros((len(rows) + depth - 1, layers.shape[2]), rows.dtype)
    counts = np.convolve(np.ones(len(rows), rows.dtype), np.ones(depth, rows.dtype))
    for i in range(depth):
        total[i : i + len(rows)] += layers[:, i]
    return (total / counts[:, None])[depth // 2 :][: len(rows)]
