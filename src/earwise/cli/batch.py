"""Running one job over many recordings, so that a bad one does not stop the rest."""

import os
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from earwise.cli.terminal import complain, progress_bar
from earwise.errors import EarwiseError, EarwiseWarning

T = TypeVar("T")


def each_recording(paths: Sequence[str], job: Callable[[str, Any], T]) -> Iterator[T]:
    """Yield `job(path, progress)` for each path where it succeeds, and report the others."""
    for number, path in enumerate(paths, 1):
        title = Path(path).name + (f" ({number} of {len(paths)})" if len(paths) > 1 else "")
        try:
            with progress_bar(title) as progress, warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", EarwiseWarning)
                result = job(path, progress)
        except EarwiseError as error:
            complain("error", str(error))
            continue
        for warning in caught:
            complain("warning", str(warning.message))
        yield result


def require_destination(output: Path, recordings: Sequence[str]) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    folder = output.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EarwiseError(f"{output}: cannot be written: its folder is missing or read-only.")
    if os.path.isdir(output):
        raise EarwiseError(f"{output}: cannot be written: it is a folder.")
    if os.path.realpath(output) in map(os.path.realpath, recordings):
        raise EarwiseError(f"{output}: this is a recording to be read; choose another output.")


def require_model_destination(output: Path, inputs: Sequence[str]) -> None:
    """A model may have any name, so `-o *.wav` must not be able to replace a recording."""
    require_destination(output, inputs)
    if (
        os.path.isfile(output)
        and output.suffix.lower() != ".npz"
        and not zipfile.is_zipfile(output)
    ):
        raise EarwiseError(f"{output}: it exists, and is not a model; choose another output.")
