"""Matching conditions by name."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from earwise.errors import EarwiseError

FEWEST_CONDITIONS, MOST_CONDITIONS = 3, 3_000
_MOST_SHOWN = 6


def listed(names: Iterable[object]) -> str:
    """The first few, for a message."""
    names = list(names)
    more = len(names) - _MOST_SHOWN
    return ", ".join(map(repr, names[:_MOST_SHOWN])) + f" and {more:,} more" * (more > 0)


def _key(name: str) -> str:
    """File systems and spreadsheets change case, spacing and how accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def as_names(given: Iterable[object], owner: str, kind: str = "conditions") -> tuple[str, ...]:
    names = tuple(
        n.decode(errors="backslashreplace") if isinstance(n, bytes) else str(n) for n in given
    )
    counts = Counter(map(_key, names))
    if twice := [name for name in names if counts[_key(name)] > 1]:
        raise EarwiseError(f"{owner}: some {kind} have the same name: {listed(twice)}.")
    return names


def require_enough(conditions: Sequence[str], owner: str) -> None:
    if not FEWEST_CONDITIONS <= len(conditions) <= MOST_CONDITIONS:
        raise EarwiseError(
            f"{owner}: has {len(conditions):,} conditions; RSA takes {FEWEST_CONDITIONS} to "
            f"{MOST_CONDITIONS:,}."
        )


def find(wanted: Sequence[str], held: Sequence[str], owner: str, *, whole: bool) -> np.ndarray:
    """Where each wanted condition is in `held`. With `whole`, none may be left over."""
    places, keys = {_key(name): i for i, name in enumerate(held)}, set(map(_key, wanted))
    spare = [name for name in held if _key(name) not in keys]
    if missing := [name for name in wanted if _key(name) not in places]:
        instead = f"; it has {listed(spare)}" if spare else ""
        raise EarwiseError(
            f"{owner}: lacks the conditions {listed(missing)}{instead}. Rename them, or list the "
            "conditions to use."
        )
    if whole and spare:
        raise EarwiseError(
            f"{owner}: there is no word or model for its conditions {listed(spare)}. Add them, or "
            "list the conditions to use."
        )
    return np.array([places[_key(name)] for name in wanted])
