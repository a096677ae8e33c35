"""Frequency weightings, as block-wise recursive filters.

A filter is an array of second-order sections in SciPy's layout, shape (n_sections, 6).
"""

import functools

import numpy as np

from earwise.base.jit import kernel

_A_POLES_HZ = (20.6, 20.6, 107.7, 737.9)
_A_TOP_HZ = 12194.0
_RUN = 512  # samples between checks for vanishing state


def a_weighting_gain(frequency_hz: np.ndarray) -> np.ndarray:
    """The amplitude gain of IEC 61672's curve A, which is 1 at 1 kHz."""

    def response(f: np.ndarray) -> np.ndarray:
        rising = np.prod([f / np.hypot(f, pole_hz) for pole_hz in _A_POLES_HZ], axis=0)
        return rising / (f**2 + _A_TOP_HZ**2)

    return response(np.asarray(frequency_hz, dtype=float)) / response(np.array(1000.0))


@functools.cache
def a_weighting(rate_hz: float) -> np.ndarray:
    """Curve A up to the Nyquist frequency, which the bilinear transform would squeeze.

    The four low poles are mapped directly. A last section is fitted to what they leave: its
    squared gain is a ratio of polynomials in cos ω, so the fit is linear.
    """
    poles = np.exp(-2 * np.pi * np.array(_A_POLES_HZ) / rate_hz)
    angle = 2 * np.pi * np.geomspace(500 / rate_hz, min(0.49, 20_000 / rate_hz), 200)
    z = np.exp(1j * angle)[:, None]
    wanted = a_weighting_gain(angle * rate_hz / (2 * np.pi)) ** 2
    wanted /= np.abs((z - 1) / (z - poles)).prod(axis=1) ** 2
    cosines = 2 * np.cos(np.outer(angle, range(3)))
    terms = np.c_[cosines / wanted[:, None], -cosines[:, 1:2]]
    b0, b1, b2, a1 = np.linalg.lstsq(terms, cosines[:, 0], rcond=None)[0]

    def stable_factor(*palindrome: float) -> np.ndarray:
        roots = np.roots(palindrome)
        return np.poly(roots[np.abs(roots) < 1]).real

    above, below = stable_factor(b2, b1, 2 * b0, b1, b2), stable_factor(a1, 2, a1)
    gain = np.sqrt((b0 + b1 + b2) / (1 + a1)) * below.sum() / above.sum()
    low = [[1, -2, 1, *np.poly(pair)] for pair in poles.reshape(2, 2)]
    return np.array([*low, [*gain * above, *below, 0]])


def high_pass(corner_hz: float, rate_hz: float) -> np.ndarray:
    """A fourth-order Butterworth filter; scipy.signal takes a second to import."""
    k = np.tan(np.pi * corner_hz / rate_hz)
    sections = np.array(
        [
            [1, -2, 1, 1 + d * k + k * k, 2 * (k * k - 1), 1 - d * k + k * k]
            for d in 2 * np.cos([np.pi / 8, 3 * np.pi / 8])
        ]
    )
    return sections / sections[:, 3:4]


def low_pass(corner_hz: float, rate_hz: float) -> np.ndarray:
    """The mirror image of `high_pass`."""
    return high_pass(rate_hz / 2 - corner_hz, rate_hz) * [1, -1, 1, 1, -1, 1]


class Weighting:
    """Runs a filter that passes no DC over the blocks of one sound.

    The sound is taken to have held its first value for ever, so a DC offset makes no click.
    """

    def __init__(self, sections: np.ndarray, n_channels: int) -> None:
        identity = [[1, 0, 0, 1, 0, 0]] * (-len(sections) % 3)
        self._sections = np.vstack([sections, *identity]).astype(float).reshape(-1, 3, 6)
        self._state = np.zeros((len(self._sections), n_channels, 6))
        self._offset: np.ndarray | None = None
        self._position = 0

    def process(self, block: np.ndarray) -> np.ndarray:
        """Filter an array of shape (n_channels, n_samples), giving float64."""
        if self._offset is None and block.size:
            self._offset = block[:, :1].astype(float)
        out = np.subtract(
            block, 0 if self._offset is None else self._offset, dtype=float, order="C"
        )
        for sections, state in zip(self._sections, self._state, strict=True):
            _filter(out, sections, state, self._position)
        self._position += block.shape[1]
        return out


@kernel
def _filter(block: np.ndarray, sections: np.ndarray, state: np.ndarray, position: int) -> None:
    """Three sections at once, in place: one at a time, each would wait on its own last output."""
    ub0, ub1, ub2, _, ua1, ua2 = sections[0]
    vb0, vb1, vb2, _, va1, va2 = sections[1]
    wb0, wb1, wb2, _, wa1, wa2 = sections[2]
    for channel in range(len(block)):
        row = block[channel]
        u1, u2, v1, v2, w1, w2 = state[channel]
        for n in range(len(row)):
            u = row[n] - ua2 * u2 - ua1 * u1
            v = ub0 * u + ub1 * u1 + ub2 * u2 - va2 * v2 - va1 * v1
            w = vb0 * v + vb1 * v1 + vb2 * v2 - wa2 * w2 - wa1 * w1
            row[n] = wb0 * w + wb1 * w1 + wb2 * w2
            u1, u2, v1, v2, w1, w2 = u, u1, v, v1, w, w1
            if (position + n) % _RUN == 0 and abs(u) + abs(v) + abs(w) < 1e-100:
                u1 = u2 = v1 = v2 = w1 = w2 = 0.0  # before they become subnormal, and slow
        for place, value in enumerate((u1, u2, v1, v2, w1, w2)):
            state[channel, place] = value
