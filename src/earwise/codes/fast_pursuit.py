"""Matching pursuit in single precision, with updates cut short.

A spike updates only the correlations that it changes by a noticeable share of the threshold, so
the stored ones drift a little. That affects only which spike comes next: its amplitude is always
the true projection of the residual, so energy is conserved.
"""

import math
from typing import Any

import numpy as np

from earwise.base.jit import inline, kernel
from earwise.base.simd import (
    LANES,
    aligned_zeros,
    fma,
    lanes_from,
    lanes_max,
    lanes_sum,
    load_at,
    lowest_bit,
    magnitude,
    maximum,
    splat,
    store_at,
)
from earwise.codes.correlations import CELL, Correlator, overlaps
from earwise.codes.kernels import Kernels

_NOTICEABLE = 0.003  # as a share of the threshold
_N_TIERS = 24  # spikes are sorted by size into octaves above the threshold
_GROUP = 2 * LANES  # cells


class FastPursuit:
    """Safe to share between threads.

    Unless it is `hasty`, a second pass starts from fresh correlations, and takes the few spikes
    that the first overlooked.
    """

    dtype: type = np.float32
    block_s = 4.0

    def __init__(self, kernels: Kernels, hasty: bool = False) -> None:
        self._lengths, self._n_passes = kernels.lengths, 1 if hasty else 2
        self._waveforms = np.pad(kernels.padded, ((0, 0), (0, LANES))).astype(np.float32)
        self._correlate = Correlator(kernels, np.float32)
        values, zero = overlaps(kernels)
        self._overlap = values.astype(np.float32)
        self._updates = np.zeros((len(kernels), _N_TIERS, len(kernels), 4), dtype=np.int32)
        self._n_updates = np.zeros((len(kernels), _N_TIERS), dtype=np.int32)
        _plan(self._overlap, zero, self._lengths, self._updates, self._n_updates)

    def __call__(
        self, residual: np.ndarray, n_onsets: int, n_settled: int, threshold: float, out: np.ndarray
    ) -> int:
        """Move spikes from `residual` to `out`, until that is full, and return how many.

        `residual` must reach a kernel and a vector beyond the last of `n_onsets`. The first
        `n_settled` onsets are coded down to the threshold. Beyond them only ever larger spikes
        are taken, since what follows is not yet known, and the next block takes the rest.
        """
        n_cells = -(-n_onsets // CELL)
        width = n_cells * CELL + LANES  # an odd number of cache lines, so rows do not collide
        correlations = aligned_zeros(len(self._lengths), width)
        count = 0
        for _ in range(self._n_passes):
            self._correlate(residual, correlations[:, :n_onsets])
            found = _pursue(
                correlations, residual, self._waveforms, self._lengths, self._overlap,
                self._updates, self._n_updates, n_onsets, n_settled, threshold, out[count:],
            )  # fmt: skip
            count, n_onsets = count + found, n_settled
            if not found:
                break
        return count


@kernel
def _plan(
    overlap: np.ndarray,
    zero: np.ndarray,
    lengths: np.ndarray,
    updates: np.ndarray,
    n_updates: np.ndarray,
) -> None:
    """List what a spike of each kernel and tier must update: kernel, first and last lag, table."""
    for m in range(len(lengths)):
        for k in range(len(lengths)):
            first, last = zero[m, k] - lengths[k] + 1, zero[m, k] + lengths[m] - 1
            largest = 0.0
            for at in range(first, last + 1):
                largest = max(largest, abs(overlap[at]))
            for tier in range(_N_TIERS - 1, -1, -1):
                least = _NOTICEABLE / 2.0 ** (tier + 1)
                if largest < least:
                    break
                while abs(overlap[first]) < least:
                    first += 1
                while abs(overlap[last]) < least:
                    last -= 1
                update = updates[m, tier, n_updates[m, tier]]
                update[0], update[1] = k, first - zero[m, k]
                update[2], update[3] = last - zero[m, k], zero[m, k]
                n_updates[m, tier] += 1


@inline
def _whole_vectors(n: int) -> int:
    return -(-n // LANES) * LANES


@inline
def _largest(array: np.ndarray, start: int, n: int) -> Any:
    """The largest magnitude among `n` values from flat index `start`; `n` fills whole vectors."""
    sizes = splat(0)
    for at in range(start, start + n, LANES):
        sizes = maximum(sizes, magnitude(load_at(array, at)))
    return lanes_max(sizes)


@inline
def _find(array: np.ndarray, start: int, n: int, size: Any) -> int:
    """How far from `start` the first value of that magnitude lies."""
    found = 0
    for at in range(n - LANES, -1, -LANES):
        lanes = lanes_from(magnitude(load_at(array, start + at)), splat(size))
        found = at + lowest_bit(lanes) if lanes else found
    return found


@inline
def _promote(
    peaks: np.ndarray,
    limits: np.ndarray,
    cells: np.ndarray,
    groups: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Carry changed `peaks` up to their cells, where they reach its limit, and to its group."""
    for cell in range(first, last + 1):
        peak = _largest(peaks, cell * peaks.shape[1], peaks.shape[1])
        cells[np.uintp(cell)] = peak if peak >= limits[np.uintp(cell)] else 0
    for group in range(first // _GROUP, last // _GROUP + 1):
        groups[np.uintp(group)] = _largest(cells, group * _GROUP, _GROUP)


@kernel
def _pursue(
    correlations: np.ndarray,
    residual: np.ndarray,
    waveforms: np.ndarray,
    lengths: np.ndarray,
    overlap: np.ndarray,
    updates: np.ndarray,
    n_updates: np.ndarray,
    n_onsets: int,
    n_settled: int,
    threshold: float,
    out: np.ndarray,
) -> int:
    """Maxima are kept for each kernel in each cell (`peaks`), each cell, and each group."""
    width, span, n_cells = correlations.shape[1], waveforms.shape[1], -(-n_onsets // CELL)
    peaks = np.zeros((n_cells, _whole_vectors(len(lengths))), dtype=np.float32)
    groups = np.zeros(_whole_vectors(-(-n_cells // _GROUP)), dtype=np.float32)
    cells, limits = np.zeros(len(groups) * _GROUP, dtype=np.float32), np.empty(n_cells, np.float32)
    top = threshold
    for k in range(len(lengths)):
        for cell in range(n_cells):
            peaks[cell, k] = _largest(correlations, k * width + cell * CELL, CELL)
            top = max(top, peaks[cell, k])
    for cell in range(n_cells):
        beyond = max(cell * CELL - n_settled, 0) / max(n_onsets - n_settled, 1)
        limits[cell] = threshold * (top / threshold) ** beyond
    _promote(peaks, limits, cells, groups, 0, n_cells - 1)

    count = 0
    while count < len(out):
        peak = _largest(groups, 0, len(groups))
        if peak == 0:
            break
        cell = _find(groups, 0, len(groups), peak) * _GROUP
        cell += _find(cells, cell, _GROUP, peak)
        m = _find(peaks, cell * peaks.shape[1], peaks.shape[1], peak)
        onset, total = (
            cell * CELL + _find(correlations, m * width + cell * CELL, CELL, peak),
            splat(0),
        )
        if onset < n_onsets:
            for n in range(0, lengths[m], LANES):
                total = fma(load_at(waveforms, m * span + n), load_at(residual, onset + n), total)
        amplitude = correlations[m, onset] = lanes_sum(total)
        if abs(amplitude) < limits[cell]:  # only the drift had lifted it
            peaks[cell, m] = _largest(correlations, m * width + cell * CELL, CELL)
            _promote(peaks, limits, cells, groups, cell, cell)
            continue
        out[count]["kernel"], out[count]["onset"], out[count]["amplitude"] = m, onset, amplitude
        count += 1

        minus, low, high = splat(-amplitude), cell, cell
        for n in range(0, lengths[m], LANES):
            left = fma(minus, load_at(waveforms, m * span + n), load_at(residual, onset + n))
            store_at(residual, onset + n, left)
        tier = min(max(math.frexp(abs(amplitude) / threshold)[1] - 1, 0), _N_TIERS - 1)
        for i in range(n_updates[m, tier]):
            k, zero = updates[m, tier, i, 0], updates[m, tier, i, 3] - onset
            first = max(onset + updates[m, tier, i, 1], 0) // CELL
            last = min(onset + updates[m, tier, i, 2], n_onsets - 1) // CELL
            for changed in range(first, last + 1):
                at, sizes = k * width + changed * CELL, splat(0)
                for n in range(0, CELL, LANES):
                    effect = load_at(overlap, zero + changed * CELL + n)
                    value = fma(minus, effect, load_at(correlations, at + n))
                    store_at(correlations, at + n, value)
                    sizes = maximum(sizes, magnitude(value))
                peaks[np.uintp(changed), np.uintp(k)] = lanes_max(sizes)
            low, high = min(low, first), max(high, last)
        _promote(peaks, limits, cells, groups, low, high)
    return count
