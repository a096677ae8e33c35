"""The mel filter bank of speech recognisers, at 16 kHz."""

import functools

import numpy as np
from numpy.typing import DTypeLike

from earwise.sound.samples import HOP, RATE_HZ

WINDOW, _SIZE = 400, 512
FBK_BANDS = 40
_PRE_EMPHASIS = 0.97
_FRAMES_AT_ONCE = 512


@functools.cache
def _triangles(n_bands: int) -> np.ndarray:
    """Unit height, evenly spaced in mel, each with its feet on its neighbours' centres."""
    mel = np.log1p(np.fft.rfftfreq(_SIZE, 1 / RATE_HZ) / 700)
    distance = np.abs(mel[:, None] / mel[-1] * (n_bands + 1) - np.arange(1, n_bands + 1))
    return np.maximum(1 - distance, 0)


def count_frames(n_samples: int) -> int:
    """How many whole frames so many samples hold."""
    return max((n_samples - WINDOW) // HOP + 1, 0)


def mel_bands(samples: np.ndarray, n_bands: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Summed magnitudes, shape (n_frames, n_bands). Frame k is the 25 ms from 10k ms on."""
    from scipy import fft

    window, triangles = np.hamming(WINDOW).astype(dtype), _triangles(n_bands).astype(dtype)
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP]
    bands = np.empty((len(frames), n_bands), dtype)
    for first in range(0, len(frames), _FRAMES_AT_ONCE):
        batch = frames[first : first + _FRAMES_AT_ONCE].astype(dtype, copy=False)
        emphasised = np.zeros((len(batch), _SIZE), dtype)
        emphasised[:, 0] = (1 - _PRE_EMPHASIS) * batch[:, 0]  # as in HTK, each frame starts anew
        emphasised[:, 1:WINDOW] = batch[:, 1:] - _PRE_EMPHASIS * batch[:, :-1]
        emphasised[:, :WINDOW] *= window
        bands[first : first + len(batch)] = np.abs(fft.rfft(emphasised)) @ triangles
    return bands


def fbk(samples: np.ndarray) -> np.ndarray:
    """HTK's log filter bank, shape (n_frames, 40), with full scale taken as 32,768.

    In double precision: morphs of one word differ so little that float32 misorders their distances.
    """
    if len(samples) < WINDOW:
        return np.zeros((0, FBK_BANDS))
    return np.log(np.maximum(mel_bands(samples, FBK_BANDS, np.float64) * 2**15, 1))
