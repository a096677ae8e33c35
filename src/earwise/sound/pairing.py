"""Which label file goes with which recording."""

import os
from collections.abc import Sequence
from pathlib import Path

from earwise.base.naming import short_names
from earwise.errors import EarwiseError
from earwise.sound.label_files import SUFFIXES, Spans, read_labels

_SUFFIXES = [suffix.lower() for suffix in SUFFIXES]


def label_files(paths: Sequence[str]) -> list[Path]:
    """Each path, or for a folder, the label files below it."""
    found = []
    for path in map(Path, paths):
        below = (p for p in path.rglob("[!.]*") if p.suffix.lower() in _SUFFIXES)
        if not (inside := sorted(below) if os.path.isdir(path) else [path]):
            raise EarwiseError(f"{path}: the folder has no label files ({', '.join(SUFFIXES)}).")
        found += inside
    return list(dict.fromkeys(found))


def pair_labels(recordings: Sequence[str], files: Sequence[Path]) -> dict[str, Spans]:
    """Match by the names inside a file, or else by its own name. One of each always match."""
    known: dict[str, list[str]] = {}
    for path, short in zip(recordings, short_names(recordings), strict=True):
        for name in _names(path, short):
            known.setdefault(name.casefold(), []).append(path)

    paired: dict[str, Spans] = {}
    origins: dict[str, Path] = {}
    for file in files:
        labels, n_before = read_labels(file), len(paired)
        for name, spans in labels.items():
            names = [os.path.realpath(name), name] if name else []
            names += [os.path.realpath(file.with_suffix("")), file.stem] * (len(labels) == 1)
            matches = next((known[n.casefold()] for n in names if n.casefold() in known), [])
            if len(recordings) == len(files) == len(labels) == 1:
                matches = list(recordings)
            if len(matches) > 1:
                raise EarwiseError(
                    f"{file}: its labels fit both {matches[0]} and {matches[1]}; rename one."
                )
            for path in matches:
                if path in paired:
                    raise EarwiseError(
                        f"{path}: both {origins[path]} and {file} label it; give one."
                    )
                paired[path], origins[path] = spans, file
        if len(paired) == n_before:
            raise EarwiseError(f"{file}: no recording has its name, or a name that it lists.")
    return paired


def labels_for(recording: str, file: Path, *, alone: bool) -> Spans:
    """What `file` says of one recording. Unless it is `alone`, a name inside the file must fit."""
    labels = read_labels(file)
    if list(labels) == [""] or (alone and len(labels) == 1):
        return next(iter(labels.values()))
    names = {name.casefold() for name in _names(recording, short_names([recording])[0])}
    for name, spans in labels.items():
        if names & {
            name.casefold(),
            os.path.realpath(name).casefold(),
            file.stem.casefold() * (len(labels) == 1),
        }:
            return spans
    raise EarwiseError(f"{file}: it names other recordings, and not {Path(recording).name}.")


def _names(path: str, short: str) -> set[str]:
    beside = os.path.realpath(Path(path).with_suffix(""))
    return {os.path.realpath(path), beside, Path(path).name, Path(path).stem, short}
