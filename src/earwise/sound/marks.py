"""The mark on sounds that earwise takes out of a recording, so that it replaces no others."""

import contextlib
import hashlib
import os
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.sound.sources import Source, is_path

_CUT = "Cut by earwise from"
_HEADER_BYTES = 300


def mark_of(source: Source) -> str:
    """A comment for the header, which tells recordings apart without giving their paths away."""
    path = os.fsencode(os.path.realpath(source)) if is_path(source) else b""
    return f"{_CUT} {hashlib.blake2b(path, digest_size=8).hexdigest()}"


def is_cut(path: str | os.PathLike[str], mark: str = _CUT) -> bool:
    """Whether earwise cut it out of a recording."""
    with contextlib.suppress(OSError), Path(path).open("rb") as file:
        return mark.encode() in file.read(_HEADER_BYTES)
    return False


def require_replaceable(path: str | os.PathLike[str], mark: str = _CUT) -> None:
    if os.path.isfile(path) and Path(path).stat().st_size and not is_cut(path, mark):
        what = "cut by earwise" if mark == _CUT else "cut from this recording"
        raise EarwiseError(
            f"{os.fspath(path)}: it exists, and was not {what}; choose another output."
        )
