"""Separating with two ears: a Wiener filter whose source powers the dictionaries shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from earwise.base.jit import inline, kernel
from earwise.base.simd import LANES, fma, load_at, maximum, splat, square_root, store_at
from earwise.ear.spectra import N_BINS
from earwise.separation.magnitudes import MagnitudeModel, band_of, pooled

_PASSES, _ROUNDS = 10, 3
_DOUBT = 0.6  # the share of its posterior variance that a source's power takes on
_TOP_BINS = 100  # they speak for all that lies above 8 kHz


def separate_by_places(
    spectra: np.ndarray,
    places: np.ndarray,
    models: Sequence[MagnitudeModel],
    expectation: np.ndarray | None = None,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """From (2, n_frames, n_bins) to the same for each source.

    Each pass filters with the present powers, and then lets each source's dictionary, if `models`
    has them, redraw what came out. `start` gives first shares of the magnitude, if not equal ones.
    """
    heard = spectra[..., :N_BINS]
    scale = float(np.abs(heard).mean()) or 1
    parts = np.stack([heard.real, heard.imag], axis=1).reshape(4, *heard.shape[1:]) / scale
    total = np.sqrt(np.square(parts).sum(axis=0)) + np.float32(1e-9)
    parts /= total
    by_source = np.ascontiguousarray(places.swapaxes(1, 2), dtype=np.float32)
    shares = np.ones((len(places), *total.shape), np.float32) if start is None else start
    images = np.empty((len(places), *parts.shape), np.float32)
    activations: list[np.ndarray | None] = [None] * len(models)
    for number in range(_PASSES):
        sizes = _filter(parts, by_source, shares, images) * total
        if number:
            for source, model in enumerate(models):
                bands = pooled(sizes[source])
                found = activations[source] = model.activate(
                    model.rows(bands), _ROUNDS, activations[source]
                )
                gains = np.sqrt((model.estimates(found)[0] + 1e-9) / bands)
                sizes[source] *= gains.take(band_of(total.shape[1]), axis=1)
        shares = _smoothed(sizes) / total
    if expectation is not None:
        shares *= np.sqrt(expectation, dtype=np.float32)[:, None, None]
    _filter(parts, by_source, shares, images)
    images *= total * np.float32(scale)

    out = np.empty((len(places), *spectra.shape), np.complex64)
    out.real[..., :N_BINS], out.imag[..., :N_BINS] = images[:, ::2], images[:, 1::2]
    if spectra.shape[2] > N_BINS:
        top = (
            np.square(np.abs(out[..., N_BINS - _TOP_BINS : N_BINS]) / scale).sum(
                axis=3, keepdims=True
            )
            + 1e-20
        )
        out[..., N_BINS:] = top / top.sum(axis=0) * spectra[..., N_BINS:]
    return out


@kernel
def _smoothed(sizes: np.ndarray) -> np.ndarray:
    """The geometric mean of each value and the mean around it in time and frequency."""
    out, n_frames, n_bins = np.empty_like(sizes), sizes.shape[1], sizes.shape[2]
    near, edge, middle = np.empty(n_bins + 2, np.float32), np.float32(0.25), np.float32(0.5)
    for source in range(len(sizes)):
        for t in range(n_frames):
            before = sizes[source, max(t - 1, 0)]
            now = sizes[source, t]
            after = sizes[source, min(t + 1, n_frames - 1)]
            for f in range(n_bins):
                near[f + 1] = edge * (before[f] + after[f]) + middle * now[f]
            near[0], near[-1], row = near[1], near[-2], out[source, t]
            for f in range(n_bins):
                row[f] = np.sqrt(now[f] * (edge * (near[f] + near[f + 2]) + middle * near[f + 1]))
    return out


@inline
def _turned(m: Any, x: Any, gain: Any) -> Any:
    """`gain` times twice the covariance with Stokes vector `m`, times the two ears' parts `x`."""
    more, less = splat(1) + m[2], splat(1) - m[2]
    return (
        gain * (more * x[0] + m[0] * x[2] - m[1] * x[3]),
        gain * (more * x[1] + m[0] * x[3] + m[1] * x[2]),
        gain * (less * x[2] + m[0] * x[0] + m[1] * x[1]),
        gain * (less * x[3] + m[0] * x[1] - m[1] * x[0]),
    )


@inline
def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _source(places: np.ndarray, shares: np.ndarray, i: int, f: int, at: int) -> Any:
    """The power and the place of source `i`, for the bins from `f` on."""
    share, n = load_at(shares, i * shares[0].size + at), places.shape[2]
    place = (
        load_at(places, 3 * i * n + f),
        load_at(places, (3 * i + 1) * n + f),
        load_at(places, (3 * i + 2) * n + f),
    )
    return fma(share, share, splat(1e-12)), place


@kernel
def _filter(
    parts: np.ndarray, places: np.ndarray, shares: np.ndarray, images: np.ndarray
) -> np.ndarray:
    """Fill `images` with each source's posterior mean, and return its posterior magnitude.

    `parts` are the real and imaginary parts of the left and right ear, at unit norm in each bin.
    The last vector of each frame overlaps the one before it.
    """
    n_sources, n_frames, n_bins = shares.shape
    sizes, plane, zero, one = np.empty_like(shares), n_frames * n_bins, splat(0), splat(1)
    for t in range(n_frames):
        for first in range(0, n_bins, LANES):
            f = min(first, n_bins - LANES)
            at, total, a, b, c = t * n_bins + f, zero, zero, zero, zero
            for i in range(n_sources):
                power, m = _source(places, shares, i, f, at)
                total = total + power
                a = fma(power, m[0], a)
                b = fma(power, m[1], b)
                c = fma(power, m[2], c)
            scale = one / total
            opposite = (zero - a * scale, zero - b * scale, zero - c * scale)
            k = one / (one - _dot(opposite, opposite))
            x = (
                load_at(parts, at),
                load_at(parts, plane + at),
                load_at(parts, 2 * plane + at),
                load_at(parts, 3 * plane + at),
            )
            whitened = _turned(opposite, x, k)
            for i in range(n_sources):
                power, m = _source(places, shares, i, f, at)
                y = _turned(m, whitened, power * scale)
                for part in range(4):
                    store_at(images, (4 * i + part) * plane + at, y[part])
                known = power * scale * k * (one + _dot(m, m) + splat(2) * _dot(m, opposite))
                doubt = splat(_DOUBT) * power * maximum(one - known, zero)
                store_at(
                    sizes,
                    i * plane + at,
                    square_root(doubt + _dot(y, y) + fma(y[3], y[3], splat(1e-12))),
                )
    return sizes
