"""Output files: checking where they go, and writing them whole or not at all."""

import contextlib
import errno
import os
import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from earwise.errors import DiskFullError, EarwiseError

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_DRAFTS = ".earwise-"


def _drafts_of(name: str) -> str:
    return f"{_DRAFTS}{zlib.crc32(os.fsencode(name)):08x}"


@contextlib.contextmanager
def scratch_for(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A hidden folder beside an output, for as long as it takes to make that."""
    try:
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory("", _drafts_of(target.name), target.parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise _unwritable(path, "written", error) from None


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path to write a draft to. It replaces `path` only if the block succeeds."""
    with scratch_for(path) as folder:
        yield (draft := folder / "draft")  # with no extension by which it could be mistaken
        if (target := Path(path).resolve()).exists():  # write through a link rather than over it
            shutil.copymode(target, draft)
        draft.replace(target)


def _unwritable(path: str | os.PathLike[str], how: str, error: OSError) -> EarwiseError:
    kind = DiskFullError if error.errno in DISK_FULL else EarwiseError
    return kind(f"{os.fspath(path)}: cannot be {how}: {error.strerror}.")


def remove_drafts(paths: Iterable[Path]) -> None:
    """Remove what a process that was killed left of its drafts of these files."""
    wanted = defaultdict(set)
    for path in paths:
        wanted[path.parent].add(_drafts_of(path.name))
    for folder, prefixes in wanted.items():
        for draft in folder.glob(f"{_DRAFTS}*"):
            if draft.name[: len(_drafts_of(""))] in prefixes:
                shutil.rmtree(draft, ignore_errors=True)


def require_suffix(path: str | os.PathLike[str], suffixes: Collection[str]) -> str:
    """The one of `suffixes` that `path` ends with, in any case."""
    for suffix in suffixes:
        if Path(path).suffix.lower() == suffix.lower():
            return suffix
    raise EarwiseError(
        f"{os.fspath(path)}: the extension chooses the format; use one of {', '.join(suffixes)}."
    )


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(path, "made a folder", error) from None


def require_destination(output: Path, inputs: Sequence[str]) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    folder = output.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EarwiseError(f"{output}: cannot be written: its folder is missing or read-only.")
    if os.path.isdir(output):
        raise EarwiseError(f"{output}: cannot be written: it is a folder.")
    if os.path.exists(output) and os.path.realpath(output) in map(os.path.realpath, inputs):
        raise EarwiseError(f"{output}: this is a file to be read; choose another output.")


def require_model_destination(output: Path, inputs: Sequence[str]) -> None:
    """A model may have any name, so `-o *.wav` must not be able to replace a recording."""
    require_destination(output, inputs)
    if (
        os.path.isfile(output)
        and output.suffix.lower() != ".npz"
        and not zipfile.is_zipfile(output)
    ):
        raise EarwiseError(f"{output}: it exists, and is not a model; choose another output.")
