"""The mel filter bank of speech recognisers, at 16 kHz."""

import functools

import numpy as np

RATE_HZ = 16_000
WINDOW, HOP, _SIZE = 400, 160, 512
_PRE_EMPHASIS = np.float32(0.97)
_HAMMING = np.hamming(WINDOW).astype(np.float32)
_FRAMES_AT_ONCE = 512


@functools.cache
def _triangles(n_bands: int) -> np.ndarray:
    """Unit height, evenly spaced in mel, each with its feet on its neighbours' centres."""
    mel = np.log1p(np.fft.rfftfreq(_SIZE, 1 / RATE_HZ) / 700)
    distance = np.abs(mel[:, None] / mel[-1] * (n_bands + 1) - np.arange(1, n_bands + 1))
    return np.maximum(1 - distance, 0).astype(np.float32)


def mel_bands(samples: np.ndarray, n_bands: int) -> np.ndarray:
    """Summed magnitudes, shape (n_frames, n_bands). Frame k is the 25 ms from 10k ms on."""
    from scipy import fft

    samples = samples.astype(np.float32, copy=False)
    emphasised = samples - _PRE_EMPHASIS * np.r_[samples[:1], samples[:-1]]
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, WINDOW)[::HOP]
    batches = (frames[i : i + _FRAMES_AT_ONCE] for i in range(0, len(frames), _FRAMES_AT_ONCE))
    return np.vstack([np.abs(fft.rfft(b * _HAMMING, _SIZE)) @ _triangles(n_bands) for b in batches])
