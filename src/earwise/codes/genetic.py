"""The genetic search over a Gabor bank's widths, tilts and gains: seeded, and resumable."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from earwise.base.archive import load_archive, save_archive
from earwise.codes.gabor import GaborBank
from earwise.errors import EarwiseError

# The genes of a filter: its widths in cycles over time and over channels, its tilt and its gain.
_LOW, _HIGH = np.array([[0.35, 0.35, -np.radians(4), 0.5], [0.7, 0.7, np.radians(4), 1.5]])
_STEPS = np.array([0.2, 0.2, 0.2, 0.1]) * (_HIGH - _LOW)
_SHAPE_CHANCE, _GAIN_CHANCE = 0.002, 0.08  # a new shape must be measured; a new gain is free
_SURVIVORS, _TOURNAMENT = 2, 3
_KIND, _FORMAT_VERSION = "search", 1


class _Member(NamedTuple):
    genes: np.ndarray  # shape (n_filters, 4)
    energies: np.ndarray  # of each filter at a gain of 1, so a new gain costs nothing
    fitness: float


@dataclasses.dataclass(frozen=True)
class Search:
    """`measure` gives one filter's energies, and `fitness` judges those of a whole bank."""

    start: GaborBank
    measure: Callable[[GaborBank], np.ndarray]
    fitness: Callable[[np.ndarray], float]
    population: int
    seed: int

    def run(
        self,
        n_generations: int,
        checkpoint: str | os.PathLike[str] | None = None,
        progress: Callable[[float, float], None] | None = None,
    ) -> tuple[GaborBank, np.ndarray]:
        """The fittest bank, and the best fitness at the start and after each generation."""
        bank = self.start
        genes = np.c_[
            bank.width_s * np.abs(bank.rate_hz),
            bank.width_octaves * bank.scale_per_octave,
            bank.tilt_rad,
            bank.gain,
        ]
        default = self._member(genes, [])
        members, history = [default], [default.fitness]
        mark = np.r_[self.seed, self.population, default.energies.sum(dtype=float), default.fitness]
        if checkpoint and os.path.lexists(checkpoint):
            saved, history = _resume(checkpoint, mark, n_generations)
            for genes in saved:
                members.append(self._member(genes, members))
            members = members[1:]
        for generation in range(len(history), n_generations + 1):
            members = self._next(members, np.random.default_rng([self.seed, generation]))
            history.append(members[0].fitness)
            if checkpoint:
                arrays = {"genes": [m.genes for m in members], "history": history, "mark": mark}
                save_archive(checkpoint, _KIND, _FORMAT_VERSION, arrays)
            if progress:
                progress(generation, n_generations)
        return self._bank(members[0].genes), np.array(history)

    def _next(self, members: list[_Member], rng: np.random.Generator) -> list[_Member]:
        """`members` are in order of fitness, and so is the result."""
        children, n_filters = members[:_SURVIVORS], len(self.start.gain)
        while len(children) < self.population:
            a, b = (
                members[i] for i in rng.integers(len(members), size=(2, _TOURNAMENT)).min(axis=1)
            )
            genes = np.where(rng.random((n_filters, 1)) < 0.5, a.genes, b.genes)
            changed = rng.random((n_filters, 2)) < [_SHAPE_CHANCE, _GAIN_CHANCE]
            genes += changed[:, [0, 0, 0, 1]] * rng.normal(0, _STEPS, genes.shape)
            children.append(self._member(np.clip(genes, _LOW, _HIGH), [a, b]))
        return sorted(children, key=lambda member: -member.fitness)

    def _member(self, genes: np.ndarray, relatives: list[_Member]) -> _Member:
        """Only filters whose shape no relative has are measured."""
        found: list[np.ndarray | None] = [None] * len(genes)
        for relative in relatives:
            for number in np.flatnonzero((relative.genes == genes)[:, :3].all(axis=1)):
                found[number] = relative.energies[number]
        unit = self._bank(np.c_[genes[:, :3], np.ones(len(genes))])
        energies = np.array(
            [self.measure(unit[i : i + 1]) if e is None else e for i, e in enumerate(found)]
        )
        return _Member(
            genes, energies, self.fitness(energies * genes[:, 3, None, None].astype(np.float32))
        )

    def _bank(self, genes: np.ndarray) -> GaborBank:
        return dataclasses.replace(
            self.start,
            width_s=genes[:, 0] / np.abs(self.start.rate_hz),
            width_octaves=genes[:, 1] / self.start.scale_per_octave,
            tilt_rad=genes[:, 2],
            gain=genes[:, 3],
        )


def _resume(
    path: str | os.PathLike[str], mark: np.ndarray, n_generations: int
) -> tuple[np.ndarray, list[float]]:
    def build(arrays: Mapping[str, np.ndarray]) -> tuple[np.ndarray, list[float], bool]:
        return (
            arrays["genes"],
            list(arrays["history"]),
            np.allclose(arrays["mark"], mark, rtol=1e-5),
        )

    genes, history, is_ours = load_archive(path, _KIND, _FORMAT_VERSION, build)
    if not is_ours:
        raise EarwiseError(f"{path}: this search had other sounds or settings; name another file.")
    if len(history) - 1 > n_generations:
        raise EarwiseError(f"{path}: this search has already run {len(history) - 1} generations.")
    return genes, history
