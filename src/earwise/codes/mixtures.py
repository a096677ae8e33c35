"""Mixtures of diagonal Gaussians: many at once, one for each state or class."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_CELLS_AT_ONCE = 150_000  # frames times Gaussians: what stays in the cache
_LEAST_LOG = np.float32(-60)  # a smaller share counts for nothing, and might be subnormal
_LEAST_SHARE = 1e-6


class Counts(NamedTuple):
    """For each Gaussian, the frames that fell to it, and the sums of their values and squares."""

    frames: np.ndarray
    sums: np.ndarray
    squares: np.ndarray

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(self, other, strict=True)))


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Attributes
    ----------
    weights : ndarray, shape (n_mixtures, n_gaussians)
    means, variances : ndarray, shape (n_mixtures, n_gaussians, n_dimensions)
    """

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def __post_init__(self) -> None:
        shapes = (self.weights.shape, self.means.shape[:-1], self.variances.shape[:-1])
        fits = len(set(shapes)) == 1 and self.weights.ndim == 2
        fits = fits and self.means.shape == self.variances.shape
        finite = all(np.isfinite(a).all() for a in (self.weights, self.means, self.variances))
        if not (fits and finite and self.variances.min() > 0 and self.weights.min() > 0):
            raise ValueError("Mixtures need matching shapes, and positive weights and variances.")

    @classmethod
    def flat(cls, n_mixtures: int, mean: np.ndarray, variance: np.ndarray) -> "Mixtures":
        """The same single Gaussian for every mixture."""
        means, variances = (np.tile(a.astype(float), (n_mixtures, 1, 1)) for a in (mean, variance))
        return cls(np.ones((n_mixtures, 1)), means, variances)

    def marginal(self, dimensions: slice) -> "Mixtures":
        return Mixtures(self.weights, self.means[..., dimensions], self.variances[..., dimensions])

    def split(self) -> "Mixtures":
        """Twice the Gaussians: each becomes two, 0.2 standard deviations to either side."""
        step = 0.2 * np.sqrt(self.variances)
        return Mixtures(
            np.tile(self.weights / 2, 2),
            np.hstack([self.means + step, self.means - step]),
            np.tile(self.variances, (1, 2, 1)),
        )

    @functools.cached_property
    def _centre(self) -> np.ndarray:
        """Frames are taken from here, so that single precision is enough."""
        return self.means.mean(axis=(0, 1))

    @functools.cached_property
    def _matrix(self) -> np.ndarray:
        """From `_powers` to log densities; shape (n_powers, n_gaussians, n_mixtures)."""
        offsets = self.means - self._centre
        spread = np.log(2 * np.pi * self.variances) + offsets**2 / self.variances
        constant = np.log(self.weights) - spread.sum(axis=2) / 2
        terms = np.dstack([constant, offsets / self.variances, -0.5 / self.variances])
        return np.ascontiguousarray(terms.T, dtype=np.float32)

    def _powers(self, frames: np.ndarray) -> np.ndarray:
        centred = (frames - self._centre).astype(np.float32)
        return np.hstack([np.ones((len(frames), 1), np.float32), centred, centred * centred])

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """From (n_frames, n_dimensions) to float32 (n_frames, n_mixtures)."""
        n_powers, n_gaussians, n_mixtures = self._matrix.shape
        out = np.empty((len(frames), n_mixtures), dtype=np.float32)
        for rows in _batches(len(frames), self.weights.size):
            each = self._powers(frames[rows]) @ self._matrix.reshape(n_powers, -1)
            each = each.reshape(-1, n_gaussians, n_mixtures)
            top = _exponentiate(each)
            out[rows] = top + np.log(each.sum(axis=1))
        return out

    def count(self, frames: np.ndarray, shares: np.ndarray) -> Counts:
        """Divide each mixture's `shares`, shape (n_frames, n_mixtures), among its Gaussians."""
        n_dimensions, powers = len(self._centre), self._powers(frames)
        totals = np.zeros((*self.weights.shape, 2 * n_dimensions + 1))
        for mixture, counted in enumerate(np.ascontiguousarray((shares > _LEAST_SHARE).T)):
            rows = np.flatnonzero(counted)
            chosen = powers[rows]
            each = np.ascontiguousarray(self._matrix[:, :, mixture].T) @ chosen.T
            _exponentiate(each[None])
            each *= shares[rows, mixture] / each.sum(axis=0)
            totals[mixture] = each @ chosen
        n, first, second = np.split(totals, [1, n_dimensions + 1], axis=2)
        centre = self._centre
        return Counts(n[..., 0], first + n * centre, second + centre * (2 * first + n * centre))

    def updated(
        self, counts: Counts, floor: np.ndarray | float, prior_frames: float = 1e-3
    ) -> "Mixtures":
        """Re-estimate from `counts`, with each present Gaussian counting as `prior_frames`.

        The default is maximum likelihood, except that a Gaussian with no frames stays as it is.
        """
        n = counts.frames[..., None] + prior_frames
        means = (counts.sums + prior_frames * self.means) / n
        squares = (counts.squares + prior_frames * (self.variances + self.means**2)) / n
        weights = counts.frames + prior_frames * self.weights.shape[1] * self.weights
        weights = np.maximum(weights / weights.sum(axis=1, keepdims=True), _LEAST_SHARE)
        return Mixtures(weights, means, np.maximum(squares - means**2, floor))


def _batches(n_frames: int, n_gaussians: int) -> Iterator[slice]:
    step = max(_CELLS_AT_ONCE // n_gaussians, 16)
    return (slice(start, start + step) for start in range(0, n_frames, step))


def _exponentiate(logs: np.ndarray) -> np.ndarray:
    """Turn logs into ratios to the largest along axis 1, in place, and return that largest."""
    top = logs.max(axis=1)
    logs -= top[:, None]
    np.exp(np.maximum(logs, _LEAST_LOG, out=logs), out=logs)
    return top
