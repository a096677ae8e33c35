"""Folders of speech, noise and rooms, divided so that no talker, noise or room is in two splits.

A folder may have an `index.csv` with the columns `path`, `split`, and `talker` or `family`. Rows
whose split is `dev` are the test set. Without an index, every file below the folder is for
training, and its first subfolder names its talker or family. A twelfth of what is for training is
kept back for validation. A recording with an RTTM file beside it is only ever tested on.
"""

import csv
import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

import click
import numpy as np

from earwise.errors import EarwiseError
from earwise.sound.folders import find_recordings
from earwise.sound.rooms import arrival
from earwise.sound.samples import RATE_HZ, mono, unit_level
from earwise.sound.scenes import Talk

Split = Literal["train", "validation", "test"]
T = TypeVar("T")

_VALIDATION_ONE_IN = 12


class Entry(NamedTuple):
    path: Path
    group: str  # the talker, or the family of noise
    transcript: str


@dataclass
class Item(Generic[T]):
    sound: T
    group: str
    name: str


def entries(folder: Path, split: Split | None, *, by_group: bool = False) -> Iterator[Entry]:
    """The files of one split, or all of them. `by_group` keeps each group within one split."""
    if (folder / "index.csv").exists():
        with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
    else:
        rows = [{"path": Path(p).relative_to(folder).as_posix()} for p in find_recordings([folder])]
    if not rows or "path" not in rows[0]:
        raise EarwiseError(f"{folder}: its index.csv has no rows, or no column 'path'.")
    for row in rows:
        path = folder / row["path"]
        group = row.get("talker") or row.get("family") or row["path"].split("/")[0]
        key = group if by_group else row.get("kind") or row["path"]
        kept_back = zlib.crc32(key.encode()) % _VALIDATION_ONE_IN == 0
        found = "test" if row.get("split") == "dev" else "validation" if kept_back else "train"
        if split in (found, None) and not path.with_suffix(".rttm").exists():
            yield Entry(path, group, row.get("transcript") or "")


def read_speech(folders: Sequence[Path], split: Split | None) -> list[Item[Talk]]:
    items = []
    for path, talker, _ in (e for folder in folders for e in entries(folder, split, by_group=True)):
        try:
            items.append(Item(Talk.from_clean(mono(path)), talker, path.stem))
        except EarwiseError as error:
            warnings.warn(f"Left out {path}: {error}", stacklevel=1)
    return items


def read_sounds(folders: Sequence[Path], split: Split | None) -> list[Item[np.ndarray]]:
    """Noises, at an RMS of 1."""
    return [
        Item(unit_level(mono(path)), family, path.stem)
        for folder in folders
        for path, family, _ in entries(folder, split)
    ]


def read_rooms(folders: Sequence[Path], split: Split) -> list[np.ndarray]:
    """Impulse responses, from 1 ms before the first strong arrival."""
    rooms = [item.sound for item in read_sounds(folders, split)]
    return [room[max(arrival(room) - RATE_HZ // 1000, 0) :] for room in rooms]


def corpus_options(command: T) -> T:
    """The options `--speech`, `--noise` and `--rooms` of a command."""
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    for flag, text in (
        ("--rooms", "A folder of room impulse responses; repeat for more."),
        ("--noise", "A folder of recordings without speech; repeat for more."),
        ("--speech", "A folder of clean speech; repeat for more."),
    ):
        command = click.option(flag, type=folder, multiple=True, required=True, help=text)(command)
    return command
