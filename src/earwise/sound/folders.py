"""Finding the recordings in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from earwise.base.text import read_lines
from earwise.errors import EarwiseError

_EXTENSIONS = """
    3gp 3gpp aac ac3 aif aifc aiff amr ape au avi awb bwf caf flac flv m2ts m4a m4b m4v mka mkv mov
    mp2 mp3 mp4 mpeg mpg mts mxf oga ogg ogv opus rf64 sph spx ts w64 wav weba webm wma wmv wv
"""
_SUFFIXES = {f".{extension}" for extension in _EXTENSIONS.split()}


def find_recordings(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Replace each folder by the audio and video files below it, in order of name.

    In a folder, the extension decides, and hidden files are passed over. Any other path is kept
    as it is, and so is a folder with no recordings among others: it fails when it is opened.
    """
    found, given = [], [os.fspath(path) for path in paths]
    for path in given:
        inside = sorted(_below(path)) if os.path.isdir(path) else [path]
        if not inside and len(given) == 1:
            raise EarwiseError(f"{path}: the folder has no audio or video files.")
        found += inside or [path]
    spellings: dict[str, str] = {}
    for path in found:  # a file that is named in two ways counts once
        spellings.setdefault(os.path.abspath(path), path)  # noqa: PTH100
    return list(spellings.values())


def listed_recordings(listing: str) -> list[str]:
    """The paths in a text file, one on each line. Blank lines and `#` comments are passed over.

    A relative path may be from the list's own folder, or from the current one.
    """
    found, beside = [], Path(listing).parent
    for entry in read_lines(listing):
        forms = dict.fromkeys([entry, entry.replace("\\", "/"), os.path.expanduser(entry)])  # noqa: PTH111
        places = [place for form in forms for place in (form, str(beside / form))]
        there = list(filter(os.path.exists, places))
        if there and not all(Path(there[0]).samefile(other) for other in there[1:]):
            raise EarwiseError(
                f"{listing}: {entry!r} is both here and beside the list. Give whole paths."
            )
        if there or not entry.startswith("#"):
            found.append(there[0] if there else entry)
    if not found:
        raise EarwiseError(f"{listing}: the list is empty.")
    return found


def _below(folder: str) -> Iterator[str]:
    """Links are followed, once. A folder that cannot be read is listed, and so fails alone."""
    unreadable: list[OSError] = []
    searched = [Path(folder).resolve()]
    for parent, folders, files in os.walk(folder, onerror=unreadable.append, followlinks=True):
        inside = [Path(parent, name) for name in sorted(folders) if not name.startswith(".")]
        folders.clear()
        for path in inside:
            if path.is_symlink():
                if any(map((target := path.resolve()).is_relative_to, searched)):
                    continue
                if Path(folder).resolve().is_relative_to(target):  # it leads back above the start
                    continue
                searched.append(target)
            folders.append(path.name)
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            if path.suffix.lower() in _SUFFIXES:
                yield str(path)
    yield from (error.filename for error in unreadable)
