"""Representational dissimilarity matrices, as vectors in SciPy's condensed order."""

import functools
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.arguments import require_choice
from earwise.brain.ranks import standardise_ranks
from earwise.errors import EarwiseError

Distance = Literal["correlation", "euclidean", "crossnobis"]
DISTANCES = get_args(Distance)
_CACHED_VALUES = 100_000


def n_pairs(n_conditions: int) -> int:
    return n_conditions * (n_conditions - 1) // 2


@functools.lru_cache(maxsize=2)
def _pairs(n_conditions: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(n_conditions, 1)


def pairs_among(chosen: np.ndarray, n_conditions: int) -> np.ndarray:
    """The places, in an RDM of `n_conditions`, of the RDM of the `chosen` ones in their order."""
    a, b = (chosen[side] for side in _pairs(len(chosen)))
    low, high = np.minimum(a, b), np.maximum(a, b)
    return low * (2 * n_conditions - low - 1) // 2 + high - low - 1


def _from_products(products: np.ndarray) -> np.ndarray:
    a, b = _pairs(len(products))
    return products.diagonal()[a] + products.diagonal()[b] - 2 * products[a, b]


def _finite(values: ArrayLike, name: str, shape: str, n_axes: int) -> np.ndarray:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim < n_axes or not array.size:
        raise EarwiseError(f"{name} must have the shape ({shape}), got {array.shape}.")
    if not np.isfinite(array).all():
        first = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise EarwiseError(f"{name} has NaN or infinite values, the first at {first}.")
    return array


def constant_rows(patterns: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.ptp(patterns, axis=1) == 0)


def rdm(patterns: ArrayLike, distance: Distance = "correlation") -> np.ndarray:
    """The distances between all pairs of conditions. Equal patterns are exactly tied.

    Parameters
    ----------
    patterns : array, shape (n_conditions, n_features)
    distance : {"correlation", "euclidean"}
        The first is 1 less Pearson's r.

    Returns
    -------
    ndarray, shape (n_pairs,)
        In SciPy's condensed order.
    """
    require_choice("distance", distance, DISTANCES[:2])
    rows = _finite(patterns, "patterns", "n_conditions, n_features", 2)
    rows = rows.reshape(len(rows), -1)
    firsts: dict[bytes, int] = {}
    same = np.array([firsts.setdefault(row.tobytes(), i) for i, row in enumerate(rows)])
    if distance == "correlation":
        if len(flat := constant_rows(rows)):
            raise EarwiseError(f"The pattern of condition {flat[0]} is constant.")
        rows = rows - rows.mean(axis=1, keepdims=True)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    rows = rows - rows.mean(axis=0)  # or what they share would swamp small differences
    products = rows @ rows.T
    products = products if len(firsts) == len(rows) else products[np.ix_(same, same)]
    squared = np.maximum(_from_products(products), 0)
    return squared / 2 if distance == "correlation" else np.sqrt(squared)


def crossnobis(patterns: ArrayLike, precision: ArrayLike | None = None) -> np.ndarray:
    """Cross-validated squared Mahalanobis distances, for each feature. Noise alone averages 0.

    Parameters
    ----------
    patterns : array, shape (n_folds, n_conditions, n_features)
    precision : array, shape (n_features, n_features), optional
        The inverse of the noise's covariance.

    Returns
    -------
    ndarray, shape (n_pairs,)
        In SciPy's condensed order.
    """
    folds = _finite(patterns, "patterns", "n_folds, n_conditions, n_features", 3)
    n_folds, n_conditions = folds.shape[:2]
    if n_folds < 2:
        raise EarwiseError("Crossnobis distances need at least 2 folds.")
    folds = (folds - folds.mean(axis=1, keepdims=True)).reshape(n_folds, n_conditions, -1)
    others = folds.sum(axis=0) - folds
    if precision is not None:
        if np.shape(precision) != (size := folds.shape[2], size):
            raise EarwiseError(f"precision must be {size} by {size}, got {np.shape(precision)}.")
        others = others @ _finite(precision, "precision", "n_features, n_features", 2)
    products = (folds @ others.swapaxes(1, 2)).sum(axis=0)
    return _from_products(products) / (n_folds * (n_folds - 1) * folds.shape[2])


def ranked(rdms: np.ndarray) -> np.ndarray:
    """Rows of ranks whose dot products are Spearman's correlations."""
    rows = rdms.reshape(-1, rdms.shape[-1])
    exponents = np.frexp(np.abs(rows).max(axis=1, keepdims=True))[1]  # squared teslas are tiny
    return standardise_ranks(np.ldexp(rows, -exponents).astype(np.float32, order="C")).reshape(
        rdms.shape
    )


def compare(a: ArrayLike, b: ArrayLike, method: str = "spearman") -> np.ndarray:
    """The correlation of each RDM in `a` with each in `b`.

    Parameters
    ----------
    a, b : array, shape (..., n_pairs)
    method : {"spearman", "pearson"}

    Returns
    -------
    ndarray
        With the leading axes of `a`, and then those of `b`.
    """
    require_choice("method", method, ("spearman", "pearson"))
    sides = [_finite(a, "a", "..., n_pairs", 1), _finite(b, "b", "..., n_pairs", 1)]
    if sides[0].shape[-1] != sides[1].shape[-1]:
        raise EarwiseError(f"The RDMs have {sides[0].shape[-1]} and {sides[1].shape[-1]} pairs.")
    if any((np.ptp(side, axis=-1) == 0).any() for side in sides):
        raise EarwiseError("An RDM is constant, so it has no correlation.")
    sides = [ranked(side).astype(float) if method == "spearman" else side for side in sides]
    sides = [side - side.mean(axis=-1, keepdims=True) for side in sides]
    return np.inner(*(side / np.linalg.norm(side, axis=-1, keepdims=True) for side in sides))


def ceiling_of(ranks: list[np.ndarray]) -> np.ndarray:
    """`noise_ceiling` for each subject's ranked RDMs, shape (n_rdms, n_pairs), as (2, n_rdms)."""
    step = max(_CACHED_VALUES // ranks[0].shape[1], 1)
    batches = ([own[at : at + step] for own in ranks] for at in range(0, len(ranks[0]), step))
    return np.hstack(list(map(_ceilings, batches)))


def _ceilings(ranks: list[np.ndarray]) -> np.ndarray:
    plain = list(map(_whole_ranks, ranks))
    total = functools.reduce(np.add, plain)

    def fit(own: np.ndarray, pooled: np.ndarray) -> np.ndarray:
        return (own[:, None] @ pooled[..., None]).ravel()

    lower = [fit(own, standardise_ranks(total - x)) for own, x in zip(ranks, plain, strict=True)]
    standardise_ranks(total)
    bounds = [(low, fit(own, total)) for low, own in zip(lower, ranks, strict=True)]
    return np.mean(bounds, axis=0, dtype=float)


def _whole_ranks(ranks: np.ndarray) -> np.ndarray:
    """Twice their distance from the middle rank, as whole numbers, so that equal sums stay tied."""
    top = ranks.max(axis=1, keepdims=True)
    return np.rint(ranks / top * (ranks < top).sum(axis=1, keepdims=True, dtype=ranks.dtype))


def noise_ceiling(rdms: ArrayLike) -> tuple[float, float]:
    """The bounds on a true model's mean Spearman correlation with these subjects.

    Parameters
    ----------
    rdms : array, shape (n_subjects, n_pairs)

    Returns
    -------
    lower, upper : float
        Each subject is correlated with the mean ranks of the others, and of all.
    """
    subjects = _finite(rdms, "rdms", "n_subjects, n_pairs", 2)
    if subjects.ndim != 2 or len(subjects) < 2 or len(constant_rows(subjects)):
        raise EarwiseError(
            "A noise ceiling needs an RDM for each of 2 or more subjects, none constant."
        )
    lower, upper = ceiling_of(list(ranked(subjects)[:, None])).ravel().tolist()
    return lower, upper
