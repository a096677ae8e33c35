"""Ranking many long rows quickly, so that Spearman's correlation is a dot product."""

import math

import numpy as np

from earwise.base.jit import inline, kernel
from earwise.base.simd import LANES, count_bits, lanes_from, load_at, splat

_SAMPLED = 64
_MOST_SHARING = 128  # values in the average value's bin; beyond that, sorting is quicker


def standardise_ranks(rows: np.ndarray) -> np.ndarray:
    """Replace finite float32 `rows` by their ranks, with a mean of 0 and a length of 1.

    Ties share their mean rank, and a constant row becomes zeros. Each row must be contiguous.
    """
    n = rows.shape[1]
    sample = np.sort(rows[:, :: max(n // _SAMPLED, 1) | 1], axis=1).astype(np.float64)
    low, high = sample[:, sample.shape[1] // 16], sample[:, -1 - sample.shape[1] // 16]
    spans = np.c_[low - 0.6 * (high - low), high + 0.6 * (high - low)]
    spare = np.empty(n + LANES, np.float32), np.empty(n, np.uint32), np.empty(n // 3 + 3, np.uint32)
    for row, (low, high) in zip(rows, spans.tolist(), strict=True):
        if not _rank(row, low, high, *spare):
            _, where, counts = np.unique(row, return_inverse=True, return_counts=True)
            ranks = np.cumsum(counts) - counts / 2 - n / 2
            row[:] = (ranks / (math.sqrt(counts @ ranks**2) or 1))[where]
    return rows


@kernel
def _rank(
    row: np.ndarray, low: float, high: float, binned: np.ndarray, bins: np.ndarray, ends: np.ndarray
) -> bool:
    """Rank one row, unless it has too many ties or near ties.

    A counting sort puts the values in order of equal bins from `low` to `high`. A value's rank is
    then its bin's start, plus what a vector comparison finds below it from there on.
    """
    n, top = len(row), np.float32(len(ends) - 3)
    origin, scale = np.float32(low), np.float32(min(float(top) / max(high - low, 1e-300), 1e30))
    for i in range(n):
        bins[i] = np.int32(min(max((row[i] - origin) * scale, np.float32(0)), top))
    ends[:] = 0
    for i in range(n):
        ends[bins[i] + np.uint32(2)] += np.uint32(1)
    sharing = total = np.uint64(0)
    for i in range(len(ends)):
        sharing += np.uint64(ends[i]) ** np.uint64(2)
        total += ends[i]
        ends[i] = total
    if sharing > _MOST_SHARING * n:
        return False
    for i in range(n):
        slot = bins[i] + np.uint32(1)
        binned[ends[slot]] = row[i]
        ends[slot] += np.uint32(1)
    binned[n:], energy = np.inf, 0.0
    for i in range(n):
        value, start = splat(row[i]), np.int64(ends[bins[i]])
        twice = 2 * start + _twice_below(value, binned, start)
        while start + LANES < ends[bins[i] + np.uint32(1)]:
            start += LANES
            twice += _twice_below(value, binned, start)
        row[i] = twice - n
        energy += np.float64(twice - n) ** 2
    gain = np.float32(energy**-0.5 if energy else 0)
    for i in range(n):
        row[i] *= gain
    return True


@inline
def _twice_below(value: object, binned: np.ndarray, start: np.int64) -> int:
    """Twice the lanes that are lower than `value`, and once those that are equal."""
    others = load_at(binned, start)
    return count_bits(lanes_from(value, others)) + LANES - count_bits(lanes_from(others, value))
