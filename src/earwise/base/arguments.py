"""Checks of arguments that several functions take."""

import math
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


def require_count(name: str, value: int, least: int, most: float = math.inf) -> None:
    if not (isinstance(value, numbers.Integral) and least <= value <= most):
        rule = f"of {least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise EarwiseError(f"{name} must be a whole number {rule}, got {value!r}.")


def require_seed(seed: int) -> None:
    require_count("seed", seed, 0)
