"""From one subject's recording to the RDM of each patch in a window."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn

import numpy as np

from earwise.brain.chunks import Chunk, used_locations
from earwise.brain.grams import pair_order, patch_distances
from earwise.brain.names import find, listed
from earwise.brain.rdms import Distance, crossnobis, pairs_among
from earwise.brain.residuals import Covariance, Residuals
from earwise.brain.space import Space
from earwise.brain.subjects import Dissimilarities, Responses, Subject
from earwise.errors import EarwiseError

Whitening = Literal["diagonal", "full", "none"]

_FLAT = 1e-6  # a pattern's variance over its mean square, below which float32 cannot tell it


@dataclass(frozen=True, eq=False)
class Matched:
    """A subject whose conditions and locations have been found, by name.

    Attributes
    ----------
    order : ndarray, shape (n_conditions,)
        The subject's index of each condition.
    columns : ndarray
        Its index of each location that the patches use; -1 for a sensor that it lacks.
    """

    subject: Subject
    space: Space
    order: np.ndarray
    columns: np.ndarray

    @classmethod
    def to(
        cls, subject: Subject, space: Space, conditions: Sequence[str], whole: bool
    ) -> "Matched":
        order = find(conditions, subject.conditions, subject.name, whole=whole)
        used = used_locations(space)
        if isinstance(subject, Dissimilarities) and any(len(p) > 1 for p in space.patches):
            raise EarwiseError(f"{subject.name}: holds RDMs, which cannot be pooled into patches.")
        if subject.locations is None:
            if subject.n_locations not in (len(space.locations), len(used)):
                raise EarwiseError(
                    f"{subject.name}: has {subject.n_locations:,} locations, but the {space.kind} "
                    f"has {len(space.locations):,}, of which the patches use {len(used):,}."
                )
            everywhere = subject.n_locations == len(space.locations)
            return cls(subject, space, order, used if everywhere else np.arange(len(used)))

        held = {name.casefold(): i for i, name in enumerate(subject.locations)}
        columns = np.array([held.get(space.locations[i].casefold(), -1) for i in used])
        lacking = [space.locations[i] for i in used[columns < 0]]
        sides = {name.rpartition(":")[0] for name in space.locations}
        sides -= {""} if space.kind != "mesh" else set()  # regions may be chosen among more
        known = set(map(str.casefold, space.locations))
        if foreign := [n for n in held if n not in known and n.rpartition(":")[0] in sides]:
            raise EarwiseError(
                f"{subject.name}: is on another mesh: this one lacks its vertices "
                f"{listed(foreign)}. Morph every subject to the same mesh."
            )
        if space.kind == "sensors":  # bad channels are left out of this subject's patches
            empty = [p for p in space.patches if (columns[np.searchsorted(used, p)] < 0).all()]
            lacking = [space.locations[i] for i in empty[0]] if empty else []
        if lacking:
            raise EarwiseError(
                f"{subject.name}: does not match the {space.kind}: it lacks {listed(lacking)}."
            )
        return cls(subject, space, order, columns)

    def condition(self, number: int) -> str:
        return repr(self.subject.conditions[self.order[number]])

    def location(self, number: int) -> str:
        return repr(self.space.locations[used_locations(self.space)[number]])

    def refuse(self, fault: str, place: str, sample: int) -> NoReturn:
        time_ms = 1000 * self.subject.times_s[sample]
        raise EarwiseError(f"{self.subject.name}: {fault} at {place}, {time_ms:.4g} ms.")


class Stretch:
    """A stretch of time of one subject, in memory. RDMs come in the order of `pair_order`."""

    def __init__(
        self, matched: Matched, samples: slice, distance: Distance, whitening: Whitening
    ) -> None:
        self._matched, self._first = matched, samples.start
        self._distance, self._whitening = distance, whitening
        self._present, subject = matched.columns >= 0, matched.subject
        if isinstance(subject, Responses):
            part = subject.read(np.maximum(matched.columns, 0), samples, distance == "crossnobis")
            values = np.empty((*part.shape[2:], len(part), len(matched.order)), _float(part))
            for location, rows in enumerate(values):  # one at a time stays within the cache
                rows[:] = part[:, matched.order, location].transpose(2, 0, 1)
            values[~self._present] = 0
        else:
            pairs = pairs_among(matched.order, len(subject.conditions))
            values = subject.data[matched.columns, samples][
                ..., pairs[pair_order(len(matched.order))]
            ]
        if not np.isfinite(values.sum(dtype=float)):
            location, sample, *_, last = np.argwhere(~np.isfinite(values))[0]
            what = f"condition {matched.condition(last)}" if values.ndim == 4 else "an RDM"
            matched.refuse(
                f"{what} is NaN or infinite", matched.location(location), self._first + sample
            )
        self._values = values  # location, time, and fold and condition or else pair
        self._noise: Residuals | None = None
        if isinstance(subject, Responses) and distance == "crossnobis" and whitening != "none":
            self._noise = Residuals(subject, matched.order, matched.columns)

    def rdms(self, samples: slice, chunk: Chunk, out: np.ndarray) -> np.ndarray:
        """Shape (n_patches, n_pairs), as a view of `out`. Euclidean distances come squared."""
        values = self._values[chunk.used, samples.start - self._first : samples.stop - self._first]
        if values.ndim == 3:
            means = values.mean(axis=1, dtype=float)[chunk.sums.members.argmax(axis=1)]
            rdms = out[: len(means), : means.shape[1]]
            rdms[:] = means / (np.abs(means).max() or 1)
            return rdms
        present = self._present[chunk.used]
        members = chunk.sums.members * present
        n_features = members.sum(axis=1, keepdims=True) * values.shape[1]
        if self._distance == "crossnobis":
            return self._crossnobis(values, n_features, chunk, samples, out)

        x, factors = values[:, :, 0], np.zeros((len(members), 3, values.shape[3]), np.float32)
        if self._distance == "euclidean":
            x = _scaled(x - x.mean(axis=2, keepdims=True))
            factors[:, 0], factors[:, 2] = members @ np.einsum("ltc,ltc->lc", x, x), 2**0.5
            return patch_distances(x, x, chunk.sums, factors, out)

        # An offset would swamp the products in float32, and does not change a correlation.
        within = (chunk.islands == np.arange(chunk.islands.max() + 1)[:, None]) & present
        means = within @ x.mean(axis=1).astype(float) / within.sum(axis=1, keepdims=True)
        x -= (within.T @ means).astype(x.dtype)[:, None]
        x = _scaled(x)
        sums, squares = members @ x.sum(axis=1), members @ np.einsum("ltc,ltc->lc", x, x)
        spread = squares - sums**2 / n_features
        if (flat := spread <= _FLAT * squares).any():
            patch, condition = np.argwhere(flat)[0]
            place = repr(self._matched.space.names[chunk.rows[patch]])
            fault = f"the pattern of condition {self._matched.condition(condition)} is constant"
            self._matched.refuse(fault, place, samples.start)
        factors[:, 0], factors[:, 1], factors[:, 2] = 0.5, sums / np.sqrt(n_features), spread**-0.5
        return patch_distances(x, x, chunk.sums, factors, out)

    def _crossnobis(
        self,
        values: np.ndarray,
        n_features: np.ndarray,
        chunk: Chunk,
        samples: slice,
        out: np.ndarray,
    ) -> np.ndarray:
        n_locations, _, n_folds, n_conditions = values.shape
        values = values - values.mean(axis=3, keepdims=True)
        present, matched = self._present[chunk.used], self._matched
        if self._noise:
            noise = self._noise.apart_from(samples)[:, chunk.used]
            spread = np.sqrt(np.einsum("ij,ij->j", noise, noise, dtype=float) / len(noise))
            if (silent := present & (spread == 0)).any():
                place = matched.location(chunk.used[silent.argmax()])
                matched.refuse("there is no noise to whiten", place, samples.start)
        if self._whitening == "full":
            rdms = out[: len(chunk.rows), : len(order := pair_order(n_conditions))]
            covariance = Covariance(noise, spread)
            for row, flags in zip(rdms, (chunk.sums.members > 0) & present, strict=True):
                white = np.tensordot(values[flags], covariance.whitener(flags), (0, 0))
                row[:] = crossnobis(white.transpose(1, 2, 0, 3))[order]
            return rdms

        if self._whitening == "diagonal":
            values /= np.where(present, spread, 1)[:, None, None, None]
        left = _scaled(values) if self._whitening == "none" else values.astype(np.float32)
        right = (left.sum(axis=2, keepdims=True) - left).reshape(n_locations, -1, n_conditions)
        left, scale = left.reshape(right.shape), 1 / (n_folds * (n_folds - 1) * n_features)
        factors = np.zeros((len(scale), 3, n_conditions), np.float32)
        factors[:, 0] = scale * (chunk.sums.members @ np.einsum("ltc,ltc->lc", left, right))
        factors[:, 2] = np.sqrt(2 * scale)
        return patch_distances(left, right, chunk.sums, factors, out)


def _float(values: np.ndarray) -> type[np.floating]:
    """float32, unless that would round the data before their offset has been removed."""
    return np.float32 if np.can_cast(values.dtype, np.float32) else np.float64


def _scaled(values: np.ndarray) -> np.ndarray:
    """As float32, times the power of 2 that keeps their products within its range."""
    exponent = np.frexp(max(values.max(), -values.min()))[1]
    values *= values.dtype.type(2) ** -exponent
    return values.astype(np.float32, copy=False)
