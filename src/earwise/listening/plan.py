"""Which files a run of `listen` or `features` reads and writes, settled before any work is done."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from earwise.base.files import make_folder, require_destination, require_suffix
from earwise.base.naming import mirrored_names
from earwise.errors import EarwiseError
from earwise.listening import tables
from earwise.listening.batch import Task
from earwise.listening.journal import Journal
from earwise.listening.labels import require_format
from earwise.listening.page import require_page
from earwise.sound.folders import find_recordings
from earwise.sound.marks import is_cut, require_replaceable
from earwise.sound.sources import is_pipe

_ENDINGS = {"clips": "", "joined": ".speech.wav", "report": ".html"}


class Plan(NamedTuple):
    tasks: list[Task]
    overview: Path | None
    journal: Path | None
    folders: list[Path]  # to make


def plan_listening(
    given: Sequence[str],
    lists: Sequence[str],
    model: str,
    table: Path | None,
    labels: Path | None,
    **places: str | None,
) -> Plan:
    """`places` are where to put `clips`, `joined` and `report`: each a file, or a folder."""
    wanted = {kind: place for kind, place in places.items() if place}
    folders = {k: Path(p) for k, p in wanted.items() if k == "clips" or _names_a_folder(p)}
    files = {kind: Path(place) for kind, place in wanted.items() if kind not in folders}
    recordings = _without_outputs(given, folders)
    corpus = _is_corpus(recordings, given, lists)
    if wanted and (pipe := next(filter(is_pipe, recordings), None)):
        raise EarwiseError(f"{pipe}: a pipe cannot be read again for clips or a report. Save it.")
    if "joined" in files and len(recordings) > 1:
        raise EarwiseError(f"{files['joined']}: give a folder for {len(recordings)} recordings.")
    for kind, path in files.items():
        if kind == "joined":
            require_suffix(path, [".wav"])
        else:
            require_page(path)
    if table:
        require_suffix(table, tables.SUFFIXES)
    if labels:
        require_format(labels, len(recordings))

    whole = [path for path in (table, labels, *files.values()) if path]
    for number, path in enumerate(whole):
        made = any(path.parent.resolve() == folder.resolve() for folder in folders.values())
        if not made or path.exists():
            require_destination(path, [*recordings, *lists, model])
        if path.resolve() in (other.resolve() for other in whole[:number]):
            raise EarwiseError(f"{path}: it is named for two outputs.")

    overview = files.pop("report", None) if corpus else None
    if "report" in folders and corpus:
        overview = folders["report"] / "index.html"
    if "joined" in files:
        require_replaceable(files["joined"])
    journals = [path.with_name(f".{path.name}.earwise") for path in whole]
    journals += [folder / ".listen.earwise" for folder in folders.values()]
    journal = journals[0] if journals and corpus else None

    names = _stems(recordings, given, lists, journal) if folders else [""] * len(recordings)
    tasks = []
    for recording, name in zip(recordings, names, strict=True):
        outputs = {kind: folder / f"{name}{_ENDINGS[kind]}" for kind, folder in folders.items()}
        if "clips" in folders and not corpus:
            outputs["clips"] = folders["clips"]
        if overview and name.casefold() == "index" and "report" in folders:
            outputs["report"] = folders["report"] / "index.report.html"
        tasks.append(Task(recording, outputs | files, name))
    if "joined" in folders:
        read = set(map(os.path.realpath, recordings))
        for output in (task.outputs["joined"] for task in tasks):
            if os.path.realpath(output) in read:
                raise EarwiseError(f"{output}: this is a file to be read; choose another output.")

    return Plan(tasks, overview, journal, list(folders.values()))


def plan_features(
    given: Sequence[str],
    lists: Sequence[str],
    index: Path | None,
    kind: str,
    output: str,
    extension: str,
    suffixes: Sequence[str],
) -> Plan:
    """`output` is a file, or a folder for files with this `extension`, which it makes."""
    recordings, place, journal = find_recordings(given), Path(output), None
    if index:
        require_suffix(index, tables.SUFFIXES)
    if _names_a_folder(output):
        ending = "." + kind + require_suffix(f"--format .{extension.lstrip('.')}", suffixes)
        make_folder(place)  # now, since the index may lie in it
        journal = place / f"{ending}.earwise" if _is_corpus(recordings, given, lists) else None
        tasks = [
            Task(recording, {kind: place / f"{name}{ending}"}, name)
            for recording, name in zip(
                recordings, _stems(recordings, given, lists, journal), strict=True
            )
        ]
    elif len(recordings) > 1:
        raise EarwiseError(f"{output}: give a folder for {len(recordings)} recordings.")
    else:
        require_suffix(place, suffixes)
        require_destination(place, recordings)
        tasks = [Task(recordings[0], {kind: place})]
    if index:
        require_destination(index, [*recordings, *lists])
    return Plan(tasks, None, journal, [])


def _names_a_folder(output: str) -> bool:
    return not Path(output).suffix or os.path.isdir(output) or output.endswith(("/", "\\"))


def _is_corpus(recordings: Sequence[str], given: Sequence[str], lists: Sequence[str]) -> bool:
    """A folder or a list counts as one, though it hold a single recording so far."""
    return len(recordings) > 1 or bool(lists) or any(map(os.path.isdir, given))


def _stems(
    recordings: Sequence[str], given: Sequence[str], lists: Sequence[str], journal: Path | None
) -> list[str]:
    """Names for outputs that stay as they are while a corpus grows or shrinks."""
    earlier = {}
    if journal and os.path.exists(journal):
        with contextlib.closing(Journal(journal)) as kept:
            earlier = kept.stems()
    return mirrored_names(recordings, [*given, *filter(os.path.isfile, lists)], earlier)


def _without_outputs(given: Sequence[str], folders: dict[str, Path]) -> list[str]:
    """What an earlier run cut out is no recording, though it lie in a folder that is searched."""
    named, places = set(given), [p.resolve() for kind, p in folders.items() if kind != "report"]

    def is_output(path: str) -> bool:
        inside = any(Path(os.path.realpath(path)).is_relative_to(place) for place in places)
        return inside and path not in named and is_cut(path)

    if not (recordings := [path for path in find_recordings(given) if not is_output(path)]):
        raise EarwiseError(f"{given[0]}: the folder has only what earwise cut out before.")
    return recordings
