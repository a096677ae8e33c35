"""Folders of recordings with transcripts."""

import os
from pathlib import Path
from typing import NamedTuple

from earwise.base.text import file_beside, read_table, read_text
from earwise.errors import EarwiseError
from earwise.sound.folders import find_recordings


class Transcribed(NamedTuple):
    path: Path
    text: str  # empty if there is none
    talker: str
    kept_for_tests: bool


def read_corpus(folder: str | os.PathLike[str]) -> list[Transcribed]:
    """The recordings in a folder, with the transcripts that it has.

    An `index.csv` has the columns `path` and `transcript`, and may have `talker` and `split`, where
    `dev` or `test` keeps a row out of training. Without one, a transcript is a `.txt` or `.lab`
    file of the recording's name, or a line of LibriSpeech's `.trans.txt`, and the talker is the
    name of the recording's folder, or LibriSpeech's reader.
    """
    if not os.path.isdir(folder):
        raise EarwiseError(f"{os.fspath(folder)}: this is not a folder.")
    if (index := Path(folder, "index.csv")).exists():
        found = [
            Transcribed(
                path := file_beside(index, row["path"], where),
                row["transcript"],
                row.get("talker") or path.parent.name,
                row.get("split", "").lower() in ("dev", "test"),
            )
            for where, row in read_table(index, ["path", "transcript"], ["talker", "split"])
        ]
    else:
        listed = {
            listing.with_name(name): text
            for listing in Path(folder).rglob("[!.]*.trans.txt")
            for name, _, text in (line.partition(" ") for line in read_text(listing).splitlines())
            if name
        }
        found = [
            Transcribed(path, text, path.name.partition("-")[0], False)
            if (text := listed.get(path.with_suffix("")))
            else Transcribed(path, _beside(path), str(path.parent), False)
            for path in map(Path, find_recordings([folder]))
        ]
    if not any(each.text for each in found):
        raise EarwiseError(
            f"{os.fspath(folder)}: there are no transcripts. Put NAME.txt beside each recording, "
            "or list them in index.csv under path and transcript."
        )
    return found


def _beside(recording: Path) -> str:
    files = (recording.with_suffix(suffix) for suffix in (".txt", ".TXT", ".lab"))
    return next((read_text(file).strip() for file in files if file.is_file()), "")
