"""All models' frames, ranked once, and how they line up with windows of data."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwise.brain.grams import pair_order
from earwise.brain.models import ModelRdms
from earwise.brain.names import find, listed
from earwise.brain.rdms import constant_rows, pairs_among, ranked
from earwise.errors import EarwiseError, EarwiseWarning

_COLLINEAR = 1e-5  # the least eigenvalue of the models' correlations


@dataclass(frozen=True, eq=False)
class Predictions:
    """A column for each frame of each model, frame by frame.

    Attributes
    ----------
    ranks : ndarray, shape (n_pairs, n_columns)
        In the order of `pair_order`.
    models, frames : ndarray, shape (n_columns,)
    inverses : ndarray, shape (n_frames, n_models, n_models), or None
        Of the models' correlations in each frame, for partial correlation.
    """

    ranks: np.ndarray
    models: np.ndarray
    frames: np.ndarray
    inverses: np.ndarray | None

    @classmethod
    def of(
        cls,
        models: Sequence[ModelRdms],
        conditions: Sequence[str],
        *,
        whole: bool,
        n_frames: int | None,
        partial: bool,
    ) -> "Predictions":
        columns: dict[tuple[int, int], np.ndarray] = {}
        for number, model in enumerate(models):
            chosen = find(conditions, model.conditions, model.name, whole=whole)
            pairs = pairs_among(chosen, len(model.conditions))[pair_order(len(conditions))]
            ranks = ranked(model.rdms[:n_frames].take(pairs, axis=1))
            if len(flat := constant_rows(ranks).tolist()) == len(ranks):
                raise EarwiseError(f"{model.name}: its RDM is constant in every frame.")
            if flat:
                message = f"{model.name}: skipping frames {listed(flat)}, whose RDMs are constant."
                warnings.warn(message, EarwiseWarning, stacklevel=3)
            columns |= {(k, number): row for k, row in enumerate(ranks) if k not in flat}
        keys = sorted(columns)
        if partial:
            if len(lengths := {len(model.rdms[:n_frames]) for model in models}) > 1:
                raise EarwiseError(
                    f"For partial correlation the models need the same frames; they have "
                    f"{listed(sorted(lengths))}."
                )
            keys = [(k, m) for k, m in keys if all((k, n) in columns for n in range(len(models)))]
            if len(models) < 2 or not keys:
                raise EarwiseError("Partial correlation needs two models with a frame in common.")
        rows = np.array([columns.pop(key) for key in keys])
        frames, numbers = np.array(keys).T
        inverses = _inverses(rows, frames, [model.name for model in models]) if partial else None
        return cls(np.ascontiguousarray(rows.T), numbers, frames, inverses)

    def at(self, window: int, lags: range) -> slice:
        """The columns that meet this window at one of the lags."""
        return slice(*np.searchsorted(self.frames, [window - lags[-1], window - lags[0] + 1]))

    def windows(self, lags: range) -> list[int]:
        return np.unique(np.add.outer(np.unique(self.frames), lags)).tolist()

    def correlate(self, ranks: np.ndarray, columns: slice) -> np.ndarray:
        """Spearman's correlation, or the partial one, of (n_patches, n_pairs) with `columns`."""
        rho = ranks @ self.ranks[:, columns]
        if self.inverses is None:
            return rho
        n_models = self.inverses.shape[1]
        inverses = self.inverses[columns.start // n_models : columns.stop // n_models]
        by_frame = rho.reshape(len(rho), -1, n_models).swapaxes(0, 1)
        slopes = by_frame @ inverses
        unexplained = np.maximum(1 - np.sum(slopes * by_frame, axis=2, keepdims=True), 1e-6)
        partial = slopes / np.sqrt(slopes**2 + inverses.diagonal(0, 1, 2)[:, None] * unexplained)
        return partial.swapaxes(0, 1).reshape(rho.shape)

    def resemblance(self) -> np.ndarray:
        """The models' mean Spearman correlations with one another, over the frames they share."""
        total, count = np.zeros((2, self.models.max() + 1, self.models.max() + 1))
        for frame in np.unique(self.frames):
            here = self.at(frame, range(1))
            cells = np.ix_(self.models[here], self.models[here])
            total[cells] += self.ranks[:, here].T @ self.ranks[:, here]
            count[cells] += 1
        return total / np.where(count, count, np.nan)


def _inverses(rows: np.ndarray, frames: np.ndarray, names: list[str]) -> np.ndarray:
    by_frame = rows.reshape(-1, len(names), rows.shape[1])
    correlations = np.array([each @ each.T for each in (f.astype(float) for f in by_frame)])
    values, vectors = np.linalg.eigh(correlations)
    if values[worst := values[:, 0].argmin(), 0] < _COLLINEAR:
        culprits = [
            name for name, v in zip(names, vectors[worst, :, 0], strict=True) if abs(v) > 0.05
        ]
        raise EarwiseError(
            f"In frame {frames[worst * len(names)]}, the models {listed(culprits)} predict one "
            "another exactly, so they have no partial correlation."
        )
    return np.linalg.inv(correlations)
