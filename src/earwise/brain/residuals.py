"""Samples of a subject's noise, by which crossnobis distances are whitened.

They never come from the window that they whiten. That would make pure noise look distant, and most
of all in the noisiest conditions.
"""

import numpy as np

from earwise.brain.subjects import Responses
from earwise.errors import EarwiseError

_ROWS, _FEWEST_TIMES, _MOST_TIMES = 4000, 10, 100
_APART_S = 0.05  # nearer than this, filtered noise is still much the same


class Residuals:
    """The subject's own, or else the differences between its folds at times all over the epoch."""

    def __init__(self, subject: Responses, conditions: np.ndarray, columns: np.ndarray) -> None:
        self._subject, locations = subject, np.maximum(columns, 0)
        if subject.residuals is not None:
            self._rows = subject.residuals[:, locations]
            return
        n_folds, n_conditions = subject.n_folds, len(conditions)
        n_times = np.clip(_ROWS // (n_folds * n_conditions), _FEWEST_TIMES, _MOST_TIMES)
        self._times = slice(None, None, max(len(subject.times_s) // n_times, 1))
        rows = subject.read(locations, self._times, folded=True)[:, conditions].astype(float)
        rows -= rows.mean(axis=0)
        rows -= rows.mean(axis=1, keepdims=True)
        rows *= (n_folds / (n_folds - 1) * n_conditions / (n_conditions - 1)) ** 0.5
        rows[:, :, columns < 0] = 0
        self._rows = rows.transpose(3, 0, 1, 2).reshape(-1, n_folds * n_conditions, len(columns))

    def apart_from(self, samples: slice) -> np.ndarray:
        """Shape (n_residuals, n_locations)."""
        if self._subject.residuals is not None:
            return self._rows
        times_s, window_s = self._subject.times_s[self._times], self._subject.times_s[samples]
        apart_s = np.maximum(window_s[0] - times_s, times_s - window_s[-1])
        apart_s[~np.isfinite(self._rows).all(axis=(1, 2))] = 0
        if apart_s.max() <= 0:
            raise EarwiseError(
                f"{self._subject.name}: whitening needs the noise outside each window. Give a "
                "longer epoch or residuals, or use no whitening."
            )
        chosen = self._rows[apart_s >= min(_APART_S, apart_s.max() / 2)]
        return chosen.reshape(-1, chosen.shape[2])


class Covariance:
    """Of (n_residuals, n_locations). Found once, and then shrunk within each patch."""

    def __init__(self, residuals: np.ndarray, spread: np.ndarray) -> None:
        n, self._spread = len(residuals), np.where(spread > 0, spread, 1)
        unit = residuals / self._spread
        squares, self._correlation = np.square(unit), unit.T @ unit / n
        self._variance = (squares.T @ squares / n - self._correlation**2) / n

    def whitener(self, members: np.ndarray) -> np.ndarray:
        """What to multiply rows of these locations by, so that their noise is white.

        The correlations are shrunk towards 0 by the rule of Schäfer and Strimmer (2005).
        """
        cells = np.ix_(members, members)
        correlation, variance = self._correlation[cells], self._variance[cells]
        apart = ~np.eye(len(correlation), dtype=bool)
        shrinkage = variance[apart].sum() / (np.sum(correlation[apart] ** 2) or 1)
        correlation[apart] *= 1 - np.clip(shrinkage, 1e-3, 1)
        return np.linalg.inv(np.linalg.cholesky(correlation)).T / self._spread[members, None]
