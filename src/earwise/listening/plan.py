"""Which files a run of `listen` reads and writes, settled before any work is done."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from earwise.base.files import mirrored_names, require_destination, require_suffix
from earwise.errors import EarwiseError
from earwise.listening import tables
from earwise.listening.batch import Task
from earwise.listening.labels import require_format
from earwise.sound.folders import find_recordings
from earwise.sound.sources import is_pipe

_ENDINGS = {"clips": "", "joined": ".speech.wav", "report": ".html"}
_OWN_SOUNDS = {"clips": r".*_\d{8,}-\d{8,}\.wav", "joined": r".*\.speech\.wav"}


class Plan(NamedTuple):
    tasks: list[Task]
    overview: Path | None
    journal: Path | None
    folders: list[Path]  # to make


def names_a_folder(output: str) -> bool:
    return not Path(output).suffix or os.path.isdir(output) or output.endswith(("/", "\\"))


def plan(
    given: Sequence[str],
    also_read: Sequence[str],
    table: Path | None,
    labels: Path | None,
    **places: str | None,
) -> Plan:
    """`places` are where to put `clips`, `joined` and `report`: each a file, or a folder."""
    wanted = {kind: place for kind, place in places.items() if place}
    folders = {k: Path(p) for k, p in wanted.items() if k == "clips" or names_a_folder(p)}
    files = {kind: Path(place) for kind, place in wanted.items() if kind not in folders}
    recordings = _without_outputs(given, files, folders)
    corpus = len(recordings) > 1 or any(map(os.path.isdir, given))
    if wanted and (pipe := next(filter(is_pipe, recordings), None)):
        raise EarwiseError(f"{pipe}: a pipe cannot be read again for clips or a report. Save it.")
    if "joined" in files and len(recordings) > 1:
        raise EarwiseError(f"{files['joined']}: give a folder for {len(recordings)} recordings.")
    for kind, path in files.items():
        require_suffix(path, [".wav"] if kind == "joined" else [".html", ".htm"])
    if table:
        require_suffix(table, tables.SUFFIXES)
    if labels:
        require_format(labels, len(recordings))

    whole = [path for path in (table, labels, *files.values()) if path]
    for number, path in enumerate(whole):
        made = any(path.parent.resolve() == folder.resolve() for folder in folders.values())
        if not made or path.exists():
            require_destination(path, [*recordings, *also_read])
        if path.resolve() in (other.resolve() for other in whole[:number]):
            raise EarwiseError(f"{path}: it is named for two outputs.")

    overview = files.pop("report", None) if len(recordings) > 1 else None
    if "report" in folders and corpus:
        overview = folders["report"] / "index.html"
    tasks = []
    for recording, name in zip(recordings, mirrored_names(recordings, given), strict=True):
        outputs = {kind: folder / f"{name}{_ENDINGS[kind]}" for kind, folder in folders.items()}
        if "clips" in folders and not corpus:
            outputs["clips"] = folders["clips"]
        if overview and name.casefold() == "index" and "report" in folders:
            outputs["report"] = folders["report"] / "index.report.html"
        tasks.append(Task(recording, outputs | files))

    journals = [path.with_name(f".{path.name}.earwise") for path in whole]
    journals += [folder / ".listen.earwise" for folder in folders.values()]
    journal = journals[0] if journals and corpus else None
    return Plan(tasks, overview, journal, list(folders.values()))


def _without_outputs(
    given: Sequence[str], files: dict[str, Path], folders: dict[str, Path]
) -> list[str]:
    """What an earlier run cut out is no recording, though it lie in a folder that is searched."""
    named, places = set(given), {k: os.path.realpath(p) for k, p in (files | folders).items()}

    def is_output(path: str) -> bool:
        return path not in named and any(
            re.fullmatch(pattern, path, re.DOTALL)
            and Path(path).resolve().is_relative_to(places[k])
            for k, pattern in _OWN_SOUNDS.items()
            if k in folders
        )

    if not (recordings := [path for path in find_recordings(given) if not is_output(path)]):
        raise EarwiseError(f"{given[0]}: the folder has only what earwise cut out before.")
    return recordings
