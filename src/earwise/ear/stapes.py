"""The outer and middle ear: from sound pressure to the velocity of the stapes.

Both are filters of 513 taps, designed as in the Auditory Modeling Toolbox, whose tables these are.
"""

import functools

import numpy as np

from earwise.sound.calibration import REFERENCE_PA

N_TAPS = 513
DELAY = N_TAPS // 2  # in samples, of the outer ear's linear phase

# Hz, and the pressure gain from headphone to eardrum (Pralong and Carlile 1996).
_OUTER = np.array([
    (125, 1), (500, 1), (1000, 0.99485), (1531.1, 0.99485), (1894.6, 1.1145), (2002.5, 1.2357),
    (2344.3, 1.8677), (2721.3, 2.8228), (3001.4, 2.1805), (3589.5, 1.4428), (4001.3, 1.1736),
    (4441.5, 1.3702), (5004.2, 1.5997), (5495.9, 1.3702), (5997.4, 1.1145), (6800.5, 0.64813),
    (6946.9, 0.63161), (7995.5, 0.27651), (8414.9, 0.084335), (9008.4, 0.084335),
])  # fmt: skip
# Hz, and the velocity of the stapes in nm/s at 0 dB SPL (after Goode et al. 1994).
_MIDDLE = np.array([
    (100, 1.181), (200, 2.363), (400, 4.4747), (600, 7.7064), (800, 9.8128), (1000, 8.4861),
    (1200, 6.7278), (1400, 6.2346), (1600, 5.1616), (1800, 4.4051), (2000, 3.7127), (2200, 3.3969),
    (2400, 2.9441), (2600, 2.653), (2800, 2.2684), (3000, 2.1176), (3500, 1.7661), (4000, 1.5698),
    (4500, 1.153), (5000, 1.4016), (5500, 1.2334), (6000, 1.0092), (6500, 1.0022), (7000, 0.8705),
    (7500, 0.8), (8000, 0.7577), (8500, 0.7168), (9000, 0.6781), (9500, 0.624), (10000, 0.6),
])  # fmt: skip


def _sampled(table: np.ndarray, last_gain: float, nyquist_hz: float) -> np.ndarray:
    """Linear-phase taps by frequency sampling; scipy.signal takes a second to import."""
    hz, gain = np.vstack([(0, 0), table, (nyquist_hz, last_gain)]).T
    wanted = np.interp(np.linspace(0, nyquist_hz, 1025), hz, gain)
    return np.roll(np.fft.irfft(wanted), DELAY)[:N_TAPS] * np.hamming(N_TAPS)


def outer_ear(rate_hz: float) -> np.ndarray:
    return _sampled(_OUTER[_OUTER[:, 0] < rate_hz / 2], 0, rate_hz / 2)


def middle_ear(rate_hz: float) -> np.ndarray:
    """Minimum-phase taps, from pascals to metres per second."""
    nyquist_hz = rate_hz / 2
    beyond = np.arange(1, nyquist_hz // 1000 - 9)
    table = np.vstack([_MIDDLE, np.c_[10_000 + 1000 * beyond, _MIDDLE[-1, 1] / 1.1**beyond]])
    table = table[table[:, 0] < nyquist_hz] * (1, 1e-9 / REFERENCE_PA)
    last_gain = table[-1, 1] / (1 + (nyquist_hz - table[-1, 0]) / 10_000)
    cepstrum = np.fft.ifft(np.log(np.abs(np.fft.fft(_sampled(table, last_gain, nyquist_hz)))))
    return np.fft.ifft(np.exp(np.fft.fft(cepstrum * np.r_[1, [2] * DELAY, [0] * DELAY]))).real


@functools.lru_cache(maxsize=16)
def _response(rate_hz: float, size: int) -> np.ndarray:
    return np.fft.rfft(outer_ear(rate_hz), size) * np.fft.rfft(middle_ear(rate_hz), size)


class Stapes:
    """Runs both filters over the blocks of one sound, and takes out the outer ear's delay."""

    _MEMORY, _SIZE = 2 * (N_TAPS - 1), 8192

    def __init__(self, rate_hz: float, n_inputs: int) -> None:
        self._response = _response(rate_hz, self._SIZE)
        self._past, self._to_drop = np.zeros((n_inputs, self._MEMORY)), DELAY

    def process(self, pascals: np.ndarray) -> np.ndarray:
        """Metres per second, shape (n_inputs, n_samples), `DELAY` samples behind the input."""
        joined, velocity = np.hstack([self._past, pascals]), np.empty(pascals.shape)
        step = self._SIZE - self._MEMORY
        for start in range(0, pascals.shape[1], step):
            piece = joined[:, start : start + self._SIZE]
            filtered = np.fft.irfft(np.fft.rfft(piece, self._SIZE) * self._response)
            velocity[:, start : start + step] = filtered[:, self._MEMORY : piece.shape[1]]
        self._past = joined[:, -self._MEMORY :]
        dropped, self._to_drop = self._to_drop, max(self._to_drop - pascals.shape[1], 0)
        return velocity[:, dropped:]

    def finish(self) -> np.ndarray:
        return self.process(np.zeros((len(self._past), DELAY)))
