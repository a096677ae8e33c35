"""Packages that only some users need."""

from importlib import import_module
from typing import Any

from earwise.errors import EarwiseError


def optional(package: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        raise EarwiseError(
            f'{purpose} needs {error.name}. In earwise\'s folder, run: pip install ".[{extra}]"'
        ) from None
