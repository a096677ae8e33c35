"""Threshold-free cluster enhancement (Smith and Nichols 2009), by one pass down the heights.

A point's score is the integral, from 0 up to its own height h, of extent^0.5 × h².
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.jit import inline, kernel
from earwise.errors import EarwiseError


class Enhancer:
    """For maps of (n_locations, n_lags). Points touch along an edge, or at adjacent lags."""

    def __init__(
        self, edges: ArrayLike, n_locations: int, n_lags: int, step: float | None = None
    ) -> None:
        pairs = np.asarray(edges).reshape(-1, 2).astype(np.int64)
        if pairs.size and not 0 <= pairs.min() <= pairs.max() < n_locations:
            raise EarwiseError(f"edges must join locations from 0 to {n_locations - 1}.")
        if step is not None and not 0 < step < math.inf:
            raise EarwiseError(f"The TFCE step must be above 0, or None for exact; got {step}.")
        points = np.arange(n_locations * n_lags).reshape(n_locations, n_lags)
        a = np.r_[points[pairs[:, 0]].ravel(), points[:, 1:].ravel()]
        b = np.r_[points[pairs[:, 1]].ravel(), points[:, :-1].ravel()]
        self.n_points, self._step = points.size, step or 0.0
        sources, targets = np.divmod(
            np.unique(np.r_[a, b] * points.size + np.r_[b, a]), points.size
        )
        self._neighbours = targets.astype(np.uint32)
        self._firsts = np.searchsorted(sources, np.arange(points.size + 1)).astype(np.uint32)

    def scores(self, t: np.ndarray) -> np.ndarray:
        """For one finite float64 map. What is not above 0 scores 0."""
        heights = np.ascontiguousarray(t).reshape(self.n_points)
        mask = np.uint64(2 ** self.n_points.bit_length() - 1)
        keys = _keys(heights, mask)
        keys.sort()
        return _enhance(heights, keys, mask, self._firsts, self._neighbours, self._step).reshape(
            t.shape
        )


def tfce(t: ArrayLike, edges: ArrayLike = (), *, step: float | None = None) -> np.ndarray:
    """Enhance the positive side of a map.

    Parameters
    ----------
    t : array, shape (n_locations, n_lags)
    edges : array, shape (n_edges, 2)
        The locations that touch, such as `Space.edges`.
    step : float, optional
        Sum over heights this far apart, as MNE does. By default the integral is exact.

    Returns
    -------
    ndarray, shape (n_locations, n_lags)
        0 where `t` is not above 0.
    """
    heights = np.asarray(t, dtype=np.float64)
    if heights.ndim != 2 or not heights.size or not np.isfinite(heights).all():
        raise EarwiseError(
            f"t must be finite, with shape (n_locations, n_lags); got shape {heights.shape}."
        )
    return Enhancer(edges, heights.shape[0], heights.shape[1], step).scores(heights)


@kernel
def _keys(heights: np.ndarray, mask: np.uint64) -> np.ndarray:
    """Integers that sort the positive points downwards, with their indices in the last bits."""
    bits, keys, n = heights.view(np.uint64), np.empty(len(heights), np.uint64), np.uint64(0)
    for point in range(len(heights)):
        keys[n] = (~bits[point] & ~mask) | np.uint64(point)
        n += np.uint64(heights[point] > 0)
    return keys[:n]


@inline
def _integral(height: float, step: float) -> float:
    """Of h² from 0, or its sum over the steps below `height`."""
    if not step:
        return height * height * height / 3
    n = np.ceil(height / step)
    return step**3 * (n - 1) * n * (2 * n - 1) / 6


@kernel
def _enhance(
    heights: np.ndarray,
    keys: np.ndarray,
    mask: np.uint64,
    firsts: np.ndarray,
    neighbours: np.ndarray,
    step: float,
) -> np.ndarray:
    """Each point starts a node of the merge tree: its cluster, until a lower point joins that.

    Points are numbered from 1 as they arrive. Clusters are the sets of a union-find, and the
    smaller of two joins the larger, so that paths stay short.
    """
    n = len(keys) + 1
    owner, leader = np.zeros(len(heights), np.uint32), np.zeros(n, np.uint32)
    size, newest = np.zeros(n, np.uint32), np.zeros(n, np.uint32)
    below, extent, score = np.zeros(n, np.uint32), np.zeros(n, np.uint32), np.zeros(n)
    others = np.empty(len(neighbours) + 1, np.uint32)
    for number in range(1, n):
        node, point, count = np.uint32(number), keys[number - 1] & mask, np.uint64(0)
        for arc in range(firsts[point], firsts[point + np.uint64(1)]):
            others[count] = leader[owner[neighbours[arc]]]
            count += np.uint64(others[count] != 0)  # a branch here could not be predicted
        own = node
        if count:
            own = others[0]
            while leader[own] != own:
                own = leader[own]
            below[newest[own]] = node
            for i in range(np.uint64(1), count):
                other = others[i]
                while leader[other] != other:
                    leader[other] = leader[leader[other]]
                    other = leader[other]
                if other != own:
                    below[newest[other]] = node
                    own, other = (own, other) if size[own] >= size[other] else (other, own)
                    leader[other] = own
                    size[own] += size[other]
        leader[own], owner[point], newest[own] = own, own, node
        size[own] += np.uint32(1)
        extent[node] = size[own]

    level, scores = np.zeros(n), np.zeros(len(heights))
    for number in range(n - 1, 0, -1):
        node, point = np.uint32(number), keys[number - 1] & mask
        level[node] = _integral(heights[point], step)
        gain = math.sqrt(extent[node]) * (level[node] - level[below[node]])
        scores[point] = score[node] = score[below[node]] + gain
    return scores
