"""The cortical filters of Chi, Ru and Shamma (2005), as the NSL toolbox computes them.

Each filter is a product of a temporal and a spectral one. Time is filtered by FFT, once for each
rate: the upward response is the conjugate of the downward one. Channels are filtered by a matrix.
"""

import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from earwise.base.blocks import with_margins
from earwise.base.jit import inline, kernel
from earwise.ear.cochlea import FILTERS_PER_OCTAVE
from earwise.errors import EarwiseError

_MOST_FILTERS = 64  # rates, or scales
_WHOLE_FRAMES = 4096  # a spectrogram up to this long is filtered in one piece, exactly as in NSL
_MARGIN_CYCLES = 8  # of the slowest rate, on both sides of each piece of a longer one
_SLOWEST_CYCLES_PER_FRAME = 0.002
_ROWS = 256  # frames that go through the matrices at once: what stays in the cache


@dataclass(frozen=True, kw_only=True)
class RateScaleBank:
    """The bank's settings; `earwise.cortical` describes them."""

    rates_hz: tuple[float, ...] = (2, 4, 8, 16, 32)
    scales_per_octave: tuple[float, ...] = (0.25, 0.5, 1, 2, 4, 8)
    edge_filters: bool = False
    frame_s: float = 0.008

    def __post_init__(self) -> None:
        slowest_hz = _SLOWEST_CYCLES_PER_FRAME / self.frame_s
        for name, values, low, high in (
            ("rates", self.rates_hz, slowest_hz, 0.5 / self.frame_s),
            ("scales", self.scales_per_octave, 0.05, FILTERS_PER_OCTAVE / 2),
        ):
            if not (
                1 + self.edge_filters <= len(values) <= _MOST_FILTERS
                and low <= values[0]
                and values[-1] <= high
                and np.all(np.diff(values) > 0)
            ):
                raise EarwiseError(
                    f"Give {1 + self.edge_filters} to {_MOST_FILTERS} {name}, rising from at least "
                    f"{low:g} to at most {high:g}; got {', '.join(f'{v:g}' for v in values)}."
                )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.scales_per_octave), 2 * len(self.rates_hz)

    @property
    def _margin(self) -> int:
        return math.ceil(_MARGIN_CYCLES / self.rates_hz[0] / self.frame_s)

    def pieces(self, frames: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, slice]]:
        """Cut a stream of spectrogram frames at fixed places: each piece, and its part to keep."""
        size = max(_WHOLE_FRAMES, _power_of_two(4 * self._margin))
        return with_margins(frames, size, self._margin)

    def respond(self, piece: np.ndarray, kept: slice, out: np.ndarray, first: int) -> None:
        """Fill `out`, complex (n_scales, 2 * n_rates, n_frames, n_channels), from `first` on."""
        for rate, rows, products, extra in self._products(piece, kept):
            _combine(products, extra, rate, first + rows.start, out)

    def sums(self, piece: np.ndarray, kept: slice, windows: np.ndarray) -> np.ndarray:
        """The summed magnitudes in each of the `windows`, which number the kept frames from 0."""
        out = np.zeros((*self.shape, windows[-1] + 1, piece.shape[1]))
        scale = float(piece.max()) or 1  # so that no square overflows or vanishes
        for rate, rows, products, extra in self._products(piece / scale, kept):
            _add_magnitudes(products, extra, rate, windows[rows], out)
        return out * scale

    def _products(
        self, piece: np.ndarray, kept: slice
    ) -> Iterator[tuple[int, slice, np.ndarray, np.ndarray]]:
        """For each rate and run of frames: its real and imaginary parts through every scale.

        NSL also gives upward filters a little of the Nyquist rate; that is the last item.
        """
        from scipy import fft

        half = _power_of_two(len(piece))
        size = 2 * half
        if kept != slice(0, len(piece)):  # the margins take what wraps around, so pad no more
            size = _power_of_two(
                len(piece) + (kept.stop == len(piece) or not kept.start) * self._margin
            )
        gains = _temporal(self, half if size == 2 * half else size)
        gains = gains[:, :: gains.shape[1] * 2 // size]
        spectrum = fft.rfft(np.ascontiguousarray(piece.T, dtype=np.float32), size)
        matrix = _spectral(self, piece.shape[1])
        for rate, row in enumerate(gains):
            moving = fft.ifft(spectrum[:, :-1] * row, size, overwrite_x=True)[:, kept]
            extra = (spectrum[:, -1].real * abs(row[-1]) * (-1) ** kept.start / size) @ matrix
            for start in range(0, moving.shape[1], _ROWS):
                rows = slice(start, start + _ROWS)
                parts = np.ascontiguousarray(moving[:, rows]).view(np.float32)
                yield rate, rows, parts.T @ matrix, extra


def _power_of_two(n: int) -> int:
    return 1 << max(n - 1, 1).bit_length()


@functools.lru_cache(maxsize=16)
def _temporal(bank: RateScaleBank, half: int) -> np.ndarray:
    """The gains at the first `half` of 2 * `half` frequencies; shape (n_rates, half)."""
    cycles = np.outer(bank.rates_hz, np.arange(half) * bank.frame_s)
    responses = cycles**2 * np.exp(-3.5 * cycles) * np.sin(2 * np.pi * cycles)
    gains = np.fft.rfft(responses - responses.mean(axis=1, keepdims=True), 2 * half)[:, :half]
    sizes = np.abs(gains)
    gains /= sizes.max(axis=1, keepdims=True)
    gains[:, 0] = 0
    if bank.edge_filters:
        for row, flat in ((0, slice(sizes[0].argmax())), (-1, slice(sizes[-1].argmax() + 1, None))):
            gains[row, flat] = np.exp(1j * np.angle(gains[row, flat]))
    return gains.astype(np.complex64)


@functools.lru_cache(maxsize=4)
def _spectral(bank: RateScaleBank, n_channels: int) -> np.ndarray:
    """From channels to each scale's real and then imaginary outputs, side by side."""
    half = _power_of_two(n_channels)
    ratios = np.outer(
        1 / np.array(bank.scales_per_octave), np.arange(half) * FILTERS_PER_OCTAVE / 2 / half
    )
    gains = ratios**2 * np.exp(1 - ratios**2)
    if bank.edge_filters:
        for row, flat in ((0, slice(gains[0].argmax())), (-1, slice(gains[-1].argmax() + 1, None))):
            before = gains[row].sum()
            gains[row, flat] = 1
            gains[row] *= before / gains[row].sum()
    lags = np.arange(n_channels) - np.arange(n_channels)[:, None]
    matrices = np.fft.ifft(gains, 2 * half)[:, lags].swapaxes(0, 1)
    return (
        np.stack([matrices.real, matrices.imag], axis=2).reshape(n_channels, -1).astype(np.float32)
    )


@inline
def _directions(
    products: np.ndarray, extra: np.ndarray, t: int, scale: int, parts: np.ndarray
) -> None:
    """Fill `parts` with a frame's upward response, real and imaginary, and then its downward."""
    n, sign = parts.shape[1], np.float32(1 - 2 * (t % 2))
    real, imaginary = slice(2 * scale * n, None), slice((2 * scale + 1) * n, None)
    a, b, c = products[2 * t, real], products[2 * t + 1, imaginary], extra[real]
    for i in range(n):
        parts[0, i], parts[2, i] = a[i] + b[i] + sign * c[i], a[i] - b[i]
    a, b, c = products[2 * t, imaginary], products[2 * t + 1, real], extra[imaginary]
    for i in range(n):
        parts[1, i], parts[3, i] = a[i] - b[i] + sign * c[i], a[i] + b[i]


@kernel
def _combine(
    products: np.ndarray, extra: np.ndarray, rate: int, first: int, out: np.ndarray
) -> None:
    """Write one rate's upward and downward responses into `out`, from frame `first` on."""
    parts = np.empty((4, out.shape[3]), np.float32)
    for scale in range(len(out)):
        for t in range(len(products) // 2):
            _directions(products, extra, t, scale, parts)
            for way in range(2):
                x, y = parts[2 * way], parts[2 * way + 1]
                row = out[scale, way * out.shape[1] // 2 + rate, first + t]
                for i in range(len(row)):
                    row[i] = complex(x[i], y[i])


@kernel
def _add_magnitudes(
    products: np.ndarray, extra: np.ndarray, rate: int, windows: np.ndarray, out: np.ndarray
) -> None:
    """As `_combine`, but add each frame's magnitudes into its window."""
    parts = np.empty((4, out.shape[3]), np.float32)
    for t in range(len(products) // 2):
        for scale in range(len(out)):
            _directions(products, extra, t, scale, parts)
            for way in range(2):
                x, y = parts[2 * way], parts[2 * way + 1]
                row = out[scale, way * out.shape[1] // 2 + rate, windows[t]]
                for i in range(len(row)):
                    row[i] += math.sqrt(x[i] * x[i] + y[i] * y[i])
