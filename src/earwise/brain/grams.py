"""The distances between conditions in every patch, from products that the patches share.

Every distance has one form. With G the sum over a patch of `left[a] * right[b]`, it is

    offset[a] + offset[b] - (G - mean[a] * mean[b]) * weight[a] * weight[b]

Pairs of conditions are worked on in tiles that stay in the cache, and come out in the order of
`pair_order`. That order does not matter to a correlation, if the model's is the same.
"""

import functools

import numpy as np

from earwise.base.jit import inline, kernel
from earwise.base.simd import LANES, aligned_zeros, fma, load, splat, store, store_at
from earwise.brain.rdms import n_pairs
from earwise.brain.sums import SharedSums

_ROWS = 8  # of a tile; its columns are one vector


@functools.lru_cache(maxsize=2)
def pair_order(n_conditions: int) -> np.ndarray:
    """For each place in the output, the index of its pair in SciPy's condensed order."""
    low, high = np.triu_indices(n_conditions, 1)
    return np.lexsort((low, high, high // _ROWS, low // LANES))


def in_vectors(values: np.ndarray) -> np.ndarray:
    """With the last axis, the conditions, cut into vectors and put first."""
    blocks = aligned_zeros(-(-values.shape[-1] // LANES), *values.shape[:-1], LANES)
    for number, block in enumerate(blocks):
        part = values[..., number * LANES : (number + 1) * LANES]
        block[..., : part.shape[-1]] = part
    return blocks


def new_distances(n_patches: int, n_conditions: int) -> np.ndarray:
    """Room for `patch_distances`: whole vectors are written, so each row has one to spare."""
    return np.empty((n_patches, n_pairs(n_conditions) + LANES), np.float32)


def patch_distances(
    left: np.ndarray, right: np.ndarray, sums: SharedSums, factors: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Shape (n_patches, n_pairs), as a view of `out`.

    `left` and `right` have the shape (n_locations, n_samples, n_conditions), and `factors` holds
    the offsets, means and weights, shape (n_patches, 3, n_conditions).
    """
    n_patches, n_conditions = len(sums.members), left.shape[2]
    assert left.shape == right.shape == (sums.members.shape[1], left.shape[1], n_conditions)
    assert factors.shape == (n_patches, 3, n_conditions)
    assert len(out) >= n_patches
    assert out.shape[1] == len(pair_order(n_conditions)) + LANES
    rows = in_vectors(left)
    columns = rows if right is left else in_vectors(right)
    tile = aligned_zeros(len(left) + len(sums.pairs), _ROWS, LANES)
    plan = sums.pairs, sums.terms, sums.firsts
    _fill(rows, columns, *plan, in_vectors(factors), n_conditions, tile, out)
    return out[:n_patches, :-LANES]


@kernel
def _fill(
    rows: np.ndarray,
    columns: np.ndarray,
    pairs: np.ndarray,
    terms: np.ndarray,
    firsts: np.ndarray,
    factors: np.ndarray,
    n_conditions: int,
    tile: np.ndarray,
    out: np.ndarray,
) -> None:
    n_locations, n_patches, done = rows.shape[1], len(firsts) - 1, 0
    for block in range(len(columns)):
        for top in range(block * LANES, n_conditions, _ROWS):
            _products(rows[top // LANES], top % LANES, columns[block], tile)
            for i in range(len(pairs)):
                for row in range(_ROWS):
                    a, b = pairs[i, 0] * _ROWS + row, pairs[i, 1] * _ROWS + row
                    store(tile, (n_locations + i) * _ROWS + row, load(tile, a) + load(tile, b))
            across, down, written = factors[block], factors[top // LANES], 0
            for patch in range(n_patches):
                sums = _sum(tile, terms, firsts[patch], firsts[patch + 1])
                offset, mean = load(across, 3 * patch), load(across, 3 * patch + 1)
                weight, written = load(across, 3 * patch + 2), 0
                for row in range(min(_ROWS, n_conditions - top)):
                    lane = top % LANES + row
                    centred = sums[row] - mean * splat(down[patch, 1, lane])
                    similar = centred * (weight * splat(down[patch, 2, lane]))
                    distance = offset + splat(down[patch, 0, lane]) - similar
                    store_at(out, patch * out.shape[1] + done + written, distance)
                    written += min(top + row - block * LANES, LANES)  # those below the diagonal
            done += written


@inline
def _products(rows: np.ndarray, lane: int, columns: np.ndarray, tile: np.ndarray) -> None:
    """Each location's products of eight conditions with a vector of others, summed over time."""
    n_samples = rows.shape[1]
    for location in range(len(rows)):
        a = b = c = d = e = f = g = h = splat(0)
        for t in range(n_samples):
            x, y = load(columns, location * n_samples + t), rows[location, t, lane:]
            a, b = fma(x, splat(y[0]), a), fma(x, splat(y[1]), b)
            c, d = fma(x, splat(y[2]), c), fma(x, splat(y[3]), d)
            e, f = fma(x, splat(y[4]), e), fma(x, splat(y[5]), f)
            g, h = fma(x, splat(y[6]), g), fma(x, splat(y[7]), h)
        for row, total in enumerate((a, b, c, d, e, f, g, h)):
            store(tile, location * _ROWS + row, total)


@inline
def _sum(tile: np.ndarray, terms: np.ndarray, first: int, last: int) -> tuple:
    a = b = c = d = e = f = g = h = splat(0)
    for i in range(first, last):
        at = np.int64(terms[i]) * _ROWS
        a, b = a + load(tile, at), b + load(tile, at + 1)
        c, d = c + load(tile, at + 2), d + load(tile, at + 3)
        e, f = e + load(tile, at + 4), f + load(tile, at + 5)
        g, h = g + load(tile, at + 6), h + load(tile, at + 7)
    return a, b, c, d, e, f, g, h
