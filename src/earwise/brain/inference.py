"""From each subject's maps to p-values that are corrected over place and lag."""

import functools
import math
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.arguments import require_count, require_seed
from earwise.base.parallel import Workers
from earwise.brain.enhancement import Enhancer
from earwise.errors import EarwiseError, EarwiseWarning

N_FLIPS, MOST_PERMUTATIONS = 5_000, 1_000_000
_VALUES_AT_ONCE, _POINTS_IN_A_TASK = 250_000, 20_000_000
_NO_VARIANCE = 1e-12  # as a share of the mean square
_ROUNDING = 1e-9


class GroupTest(NamedTuple):
    """The result of `group_test`.

    Attributes
    ----------
    t, tfce, p : ndarray, shape ([n_models,] n_patches, n_lags)
        One-sample t, its enhancement, and the corrected one-tailed p.
    null : ndarray, shape (n_permutations, n_models)
        The greatest score under each permutation. The first is the data as they are.
    """

    t: np.ndarray
    tfce: np.ndarray
    p: np.ndarray
    null: np.ndarray


def group_test(
    r: ArrayLike,
    edges: ArrayLike = (),
    *,
    n_permutations: int = N_FLIPS,
    across_models: bool = False,
    step: float | None = None,
    seed: int = 0,
    signs: ArrayLike | None = None,
    jobs: int | None = None,
) -> GroupTest:
    """Test where the mean over subjects is above 0, by TFCE and flipping each subject's sign.

    Parameters
    ----------
    r : array, shape (n_subjects, n_models, n_patches, n_lags), or without the models
    edges : array, shape (n_edges, 2)
        The patches that touch, such as `Space.edges`.
    n_permutations : int
        If there are no more patterns of signs than this, each is used once.
    across_models : bool
        Correct over all models at once, rather than within each.
    step : float, optional
        Of TFCE's heights; by default it is exact.
    signs : array of ±1, shape (n_permutations, n_subjects), optional
        Use these patterns. The first must be all +1.
    seed : int
    jobs : int, optional
        How many cores to use; by default all. The result does not depend on it.
    """
    given = np.asarray(r, dtype=np.float64)
    if given.ndim not in (3, 4) or len(given) < 2 or not given.size:
        raise EarwiseError(
            "A test over subjects needs 2 or more, as (n_subjects, [n_models,] n_patches, n_lags); "
            f"got the shape {given.shape}."
        )
    if not np.isfinite(given).all():
        raise EarwiseError(
            f"r is NaN or infinite at {np.argwhere(~np.isfinite(given))[0].tolist()}."
        )
    patterns = _patterns(len(given), n_permutations, seed, signs)
    enhancer = Enhancer(edges, given.shape[-2], given.shape[-1], step)
    units = _units(given).reshape(len(given), -1, enhancer.n_points).swapaxes(0, 1).copy()
    t = np.array([_t(patterns[:1], each)[0] for each in units])
    if n_flat := np.count_nonzero(np.ptp(given, axis=0) == 0):
        message = f"At {n_flat:,} points all subjects have the same value, so t is taken as 0."
        warnings.warn(message, EarwiseWarning, stacklevel=2)
    scores = np.array([enhancer.scores(each) for each in t])

    batches = np.array_split(
        patterns, min(math.ceil(len(patterns) * t.size / _POINTS_IN_A_TASK), len(patterns))
    )
    work = functools.partial(_maxima, enhancer, units)
    null = np.vstack(list(Workers(jobs if len(batches) > 1 else 1).map(work, batches)))
    p = corrected(scores, null, across_models, _ROUNDING)
    t, scores, p = (each.reshape(given.shape[1:]) for each in (t, scores, p))
    return GroupTest(t, scores, p, null)


def corrected(
    scores: np.ndarray, null: np.ndarray, across_models: bool, rounding: float
) -> np.ndarray:
    """The share of the null's maxima that reach each score, shape (n_models, ...)."""
    null = np.broadcast_to(null.max(axis=1, keepdims=True), null.shape) if across_models else null
    ordered = np.sort(null, axis=0).T
    below = [
        np.searchsorted(n, s - rounding * np.abs(s)) for n, s in zip(ordered, scores, strict=True)
    ]
    return (len(null) - np.array(below)) / len(null)


def t_of(r: np.ndarray) -> np.ndarray:
    """One-sample t over the first axis."""
    return _t(np.ones((1, len(r))), _units(r).reshape(len(r), -1)).reshape(r.shape[1:])


def _patterns(n_subjects: int, n: int, seed: int, signs: ArrayLike | None) -> np.ndarray:
    if signs is not None:
        given = np.array(signs, dtype=np.float64, ndmin=2)
        if given.shape[1:] != (n_subjects,) or (np.abs(given) != 1).any() or given[0].min() < 0:
            raise EarwiseError(f"signs must be rows of {n_subjects} times ±1, the first all +1.")
        return given
    require_count("n_permutations", n, 1, MOST_PERMUTATIONS)
    require_seed(seed)
    if 2**n_subjects <= n:
        return 1.0 - 2 * (np.arange(2**n_subjects)[:, None] >> np.arange(n_subjects) & 1)
    drawn = np.random.default_rng(seed).choice([-1.0, 1.0], (n, n_subjects))
    return np.vstack([np.ones(n_subjects), drawn])


def _units(r: np.ndarray) -> np.ndarray:
    """Scaled so that a signed sum over subjects is their mean over their RMS, which flips keep."""
    lengths = np.sqrt(len(r) * np.square(r).sum(axis=0))
    return r / np.where(lengths, lengths, 1)


def _t(signs: np.ndarray, units: np.ndarray) -> np.ndarray:
    ratio = signs @ units
    variance = 1 - ratio * ratio
    variance[variance < _NO_VARIANCE] = np.inf
    ratio *= np.sqrt((len(units) - 1) / variance)
    return ratio


def _maxima(enhancer: Enhancer, units: np.ndarray, signs: np.ndarray) -> np.ndarray:
    size = max(_VALUES_AT_ONCE // enhancer.n_points, 1)
    batches = [signs[first : first + size] for first in range(0, len(signs), size)]
    return np.transpose(
        [[enhancer.scores(t).max() for batch in batches for t in _t(batch, each)] for each in units]
    )
