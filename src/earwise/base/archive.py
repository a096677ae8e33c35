"""The format of everything earwise stores: a NumPy `.npz` with a kind and a version, no pickle."""

import contextlib
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from earwise.base.files import replacing
from earwise.errors import EarwiseError

T = TypeVar("T")
Build = Callable[[Mapping[str, np.ndarray]], T]


def fields_of(part: Any, prefix: str = "") -> dict[str, Any]:
    """The fields of a dataclass, as the arrays of an archive."""
    return {prefix + field.name: getattr(part, field.name) for field in fields(part)}


def from_fields(kind: Any, arrays: Mapping[str, Any], prefix: str = "") -> Any:
    """The inverse of `fields_of`."""
    return kind(**{field.name: arrays[prefix + field.name] for field in fields(kind)})


def save_archive(
    path: str | os.PathLike[str], kind: str, version: int, arrays: Mapping[str, Any]
) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, format=f"earwise {kind}", format_version=version, **arrays)


@contextlib.contextmanager
def opened(path: str | os.PathLike[str], foreign: EarwiseError) -> Iterator[np.lib.npyio.NpzFile]:
    """Any `.npz`, whose arrays are read when asked for. What is wrong with it raises `foreign`."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            yield archive
    except OSError as error:
        raise EarwiseError(f"{os.fspath(path)}: cannot be read: {error.strerror}.") from None
    except EarwiseError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise foreign from None


def load_archive(path: str | os.PathLike[str], kind: str, newest: int, build: Build[T]) -> T:
    """`build` an object from the arrays of a `kind` file of format version `newest` or older."""
    return load_any(path, {kind: (newest, build)})


def load_any(path: str | os.PathLike[str], kinds: Mapping[str, tuple[int, Build[T]]]) -> T:
    """`load_archive` for a file of any of several kinds; the first names them in messages."""
    kind = next(iter(kinds))
    name = os.fspath(path)
    foreign = EarwiseError(f"{name}: this is not an earwise {kind} file, or it is damaged.")
    with opened(path, foreign) as archive:
        arrays = dict(archive)
        found, version = str(arrays.pop("format")), int(arrays["format_version"])
    if found not in (formats := {f"earwise {each}": each for each in kinds}):
        raise foreign
    kind = formats[found]
    newest, build = kinds[kind]
    if version > newest:
        raise EarwiseError(
            f"{name}: has format version {version}, and this earwise reads up to {newest}. "
            "Upgrade earwise."
        )
    try:
        return build(arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise EarwiseError(f"{name}: this {kind} file is damaged.") from error
