"""What a user asks of `separate`, checked before any sound is read."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from earwise.base.arguments import require_choice
from earwise.codes.dictionary import Dictionary
from earwise.codes.sparse import Solver
from earwise.errors import EarwiseError
from earwise.separation.magnitudes import AnySolver
from earwise.separation.places import MOST_SOURCES
from earwise.sound.heads import (
    Bearing,
    Direction,
    Head,
    HeadSource,
    angle_deg,
    as_direction,
    as_head,
)
from earwise.sound.spatial import Ears, ear_rows

DictionarySource = Dictionary | str | os.PathLike[str]
Dictionaries = DictionarySource | Sequence[DictionarySource] | None
_SAME_DEG = 1.0


@dataclass(frozen=True)
class Request:
    """`dictionaries` has one for each source, or a single one for all."""

    directions: list[Direction] | None
    dictionaries: list[Dictionary]
    n_sources: int | None
    head: Head
    has_head: bool
    ears: Ears | None
    solver: AnySolver
    noise: float
    expectation: np.ndarray | None

    @property
    def shared(self) -> bool:
        return all(_same(self.dictionaries[0], other) for other in self.dictionaries[1:])

    def atoms(self, n_sources: int) -> list[np.ndarray]:
        return [self.dictionaries[i % len(self.dictionaries)].atoms for i in range(n_sources)]

    def errors_deg(self, directions: Sequence[Direction | None]) -> list[float]:
        """From each direction to the nearest that the head has."""
        return [0.0 if each is None else self.head.nearest(each)[1] for each in directions]


def request(
    *,
    directions: Sequence[Bearing] | None,
    dictionaries: Dictionaries,
    n_sources: int | None,
    head: HeadSource,
    ears: Ears | None,
    solver: AnySolver,
    noise: float,
    expectation: Sequence[float] | None,
) -> Request:
    require_choice("solver", solver, ("kl", *get_args(Solver)))
    ear_rows(ears or "both")
    if isinstance(directions, str | int | float):
        raise EarwiseError(
            f"directions must be a list with one for each source, got {directions!r}."
        )
    loaded = _loaded(dictionaries)
    if len(depths := sorted({each.atoms.shape[1] for each in loaded})) > 1:
        raise EarwiseError(
            f"The dictionaries' atoms span {depths[0]} and {depths[-1]} frames; learn them alike."
        )

    counts = {
        "directions": directions,
        "dictionaries": loaded if len(loaded) > 1 else None,
        "expectations": expectation,
    }
    given = {name: len(each) for name, each in counts.items() if each is not None}
    given |= {} if n_sources is None else {"sources": n_sources}
    if len(set(given.values())) > 1:
        counted = " but ".join(f"{n} {name}" for name, n in given.items())
        raise EarwiseError(f"There are {counted}; give one for each source.")
    count = next(iter(given.values()), None)
    if count is not None and count not in range(2, MOST_SOURCES + 1):
        raise EarwiseError(f"Separating takes 2 to {MOST_SOURCES} sources, got {count}.")
    expected = None if expectation is None else np.array(expectation, dtype=float)
    if expected is not None and not (
        expected.ndim == 1 and 0.01 <= expected.min() <= expected.max() <= 100
    ):
        raise EarwiseError(f"An expectation is from 0.01 to 100, got {expectation}.")
    if expected is not None and directions is None and len(loaded) == 1:
        raise EarwiseError("Expectations need directions or dictionaries, to say whose they are.")

    filters = as_head(head)
    places = None if directions is None else list(map(as_direction, directions))
    for direction in places or []:
        filters.transfer(direction, np.zeros(1))  # which refuses one that was not measured
    for (i, a), (j, b) in itertools.combinations(enumerate(places or []), 2):
        together = angle_deg(filters.nearest(a)[0], filters.nearest(b)[0]) < _SAME_DEG
        if together and _same(loaded[i % len(loaded)], loaded[j % len(loaded)]):
            raise EarwiseError(
                f"Sources {i + 1} and {j + 1} have one direction ({filters.nearest(a)[0]}) and one "
                "dictionary, so nothing tells them apart. Give each a dictionary of its own."
            )
    return Request(
        places,
        loaded,
        count and int(count),
        filters,
        head is not None,
        ears,
        solver,
        noise,
        expected,
    )


def _loaded(dictionaries: Dictionaries) -> list[Dictionary]:
    if dictionaries is None:
        return [Dictionary.default()]
    given = (
        list(dictionaries)
        if isinstance(dictionaries, Sequence) and not isinstance(dictionaries, str)
        else [dictionaries]
    )
    if not all(isinstance(each, Dictionary | str | os.PathLike) for each in given):
        raise EarwiseError("dictionaries must be a Dictionary or its path, or a list of them.")
    loaded = [each if isinstance(each, Dictionary) else Dictionary.load(each) for each in given]
    return loaded or [Dictionary.default()]


def _same(a: Dictionary, b: Dictionary) -> bool:
    return a is b or np.array_equal(a.atoms, b.atoms)
