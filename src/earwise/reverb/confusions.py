"""Comparing a model's answers with listeners'."""

import numpy as np
from numpy.typing import ArrayLike

from earwise.errors import EarwiseError


def chi_squared(table: np.ndarray) -> float:
    """Pearson's statistic, with no continuity correction, over the columns that are not empty."""
    table = table[:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(np.sum((table - expected) ** 2 / expected))


def phi_squared(listeners: ArrayLike, model: ArrayLike) -> float:
    """How two rows of answer counts differ: 0 for the same proportions, 1 for no overlap.

    Parameters
    ----------
    listeners, model : array, shape (n_answers,)
        The model's row is first scaled to the listeners' total.
    """
    rows = [np.asarray(row, dtype=float) for row in (listeners, model)]
    shaped = rows[0].ndim == 1 and rows[0].shape == rows[1].shape
    if not (shaped and all(0 < row.sum() < np.inf and row.min() >= 0 for row in rows)):
        raise EarwiseError("phi_squared needs two rows of counts, equally long and not all 0.")
    return chi_squared(np.array([row / row.sum() for row in rows])) / 2
