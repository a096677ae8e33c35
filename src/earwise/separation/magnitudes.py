"""The magnitude model: a spectrum is a sum of atoms, each coloured by its source's direction."""

import functools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from earwise.codes import nmf
from earwise.codes.sparse import Solver, SparseCoder
from earwise.ear.spectra import stacked, unstacked

AnySolver = Literal["kl"] | Solver

_BAND_SHARE = 1 / 32  # from 1 kHz up, bins are pooled into bands this wide: a fifth of the work
_POWER = 0.7  # KL fits magnitudes to this power, so that the loudest bins do not decide everything
_PRICE = 0.1  # KL's cost for a unit of activation, before expectation divides it
_FRAMES_AT_ONCE = 256


@functools.cache
def _band_starts(n_bins: int) -> np.ndarray:
    starts = [0]
    while (start := starts[-1] + max(int(starts[-1] * _BAND_SHARE), 1)) < n_bins:
        starts.append(start)
    return np.array(starts)


@functools.cache
def band_of(n_bins: int) -> np.ndarray:
    return np.searchsorted(_band_starts(n_bins), np.arange(n_bins), "right") - 1


@functools.cache
def _pooling(n_bins: int) -> np.ndarray:
    return np.eye(len(_band_starts(n_bins)), dtype=np.float32)[band_of(n_bins)]


def pooled(magnitudes: np.ndarray) -> np.ndarray:
    """Sum the bins on the last axis into bands."""
    n_bins = magnitudes.shape[-1]
    return (magnitudes.reshape(-1, n_bins) @ _pooling(n_bins)).reshape(*magnitudes.shape[:-1], -1)


class MagnitudeModel:
    """Divides pooled magnitudes among sources.

    `atoms` has each source's, shape (n_atoms, n_frames, at least n_bins); `gains` has the size of
    each one's filter, shape (n_sources, n_bins).
    """

    def __init__(
        self,
        atoms: Sequence[np.ndarray],
        gains: np.ndarray,
        solver: AnySolver = "kl",
        expectation: np.ndarray | None = None,
        noise: float = 0.1,
    ) -> None:
        self.solver, self.noise, self.depth = solver, noise, atoms[0].shape[1]
        self.power = np.float32(_POWER if solver == "kl" else 1)
        heard = [
            pooled(q[..., : len(g)] * g.astype(np.float32))
            for q, g in zip(atoms, gains, strict=True)
        ]
        columns = np.vstack(heard).reshape(sum(map(len, heard)), -1) ** self.power + np.float32(
            1e-12
        )
        self.columns = columns / columns.sum(axis=1, keepdims=True)
        self.owners = np.repeat(np.arange(len(heard)), list(map(len, heard)))
        self.expected = None if expectation is None else expectation.astype(np.float32)[self.owners]
        self.n_frames = self.n_unmet = 0

    @functools.cached_property
    def coder(self) -> SparseCoder:
        expectation = 1.0 if self.expected is None else self.expected
        return SparseCoder(self.columns.T, signed=False, expectation=expectation)

    def rows(self, bands: np.ndarray) -> np.ndarray:
        """What the columns are fitted to, from pooled magnitudes whose mean is about 1."""
        return stacked(bands**self.power, self.depth)

    def activate(
        self, rows: np.ndarray, n_rounds: int, start: np.ndarray | None = None
    ) -> np.ndarray:
        """The activations. KL takes `n_rounds`, and goes on from `start`, which it changes."""
        if self.solver != "kl":
            code = self.coder.encode(rows, self.solver, noise=self.noise)
            self.n_frames = self.n_frames + len(rows)
            self.n_unmet = self.n_unmet + int(np.sum(~code.met))
            return code.coefficients.astype(np.float32)
        activations = (
            np.ones((len(rows), len(self.columns)), np.float32) if start is None else start
        )
        costs = None if self.expected is None else _PRICE / self.expected
        for first in range(0, len(rows), _FRAMES_AT_ONCE):
            part = slice(first, first + _FRAMES_AT_ONCE)
            nmf.improve(activations[part], rows[part], self.columns, n_rounds, costs)
        return activations

    def estimates(self, activations: np.ndarray) -> np.ndarray:
        """Each source's pooled magnitudes, shape (n_sources, n_frames, n_bands)."""
        edges = np.flatnonzero(np.diff(self.owners)) + 1
        parts = zip(np.hsplit(activations, edges), np.vsplit(self.columns, edges), strict=True)
        fits = np.array([unstacked(a @ columns, self.depth) for a, columns in parts])
        return np.maximum(fits, 0) ** (1 / self.power)
