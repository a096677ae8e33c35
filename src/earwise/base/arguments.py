"""Checks of arguments that several functions take."""

import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from earwise.errors import EarwiseError


def as_pairs(given: Iterable[Any], name: str, form: str) -> list[Any]:
    """A list of pairs, from one or from a mapping."""
    pairs = list(given.items() if isinstance(given, Mapping) else given)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise EarwiseError(f"{name} must be a list of {form} pairs.")
    return pairs


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise EarwiseError(f"{name} must be one of {', '.join(choices)}, got {value!r}.")


def require_seed(seed: int) -> None:
    if not (isinstance(seed, numbers.Integral) and seed >= 0):
        raise EarwiseError(f"seed must be a whole number of 0 or more, got {seed!r}.")
