"""Reading where the speech is from RTTM, TextGrid, Audacity and CSV files."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path

from earwise.base.files import require_suffix
from earwise.base.text import as_number, read_number, read_table, read_text
from earwise.errors import EarwiseError

SUFFIXES = (".rttm", ".TextGrid", ".txt", ".csv")
Spans = list[tuple[float, float]]

_NOT_SPEECH = re.compile(
    r"\W*(sil|silence|silent|sp|p:|eps|pau|pause|noise|music|background"
    r"|(non|no|not)[-_ ]?speech)\W*",
    re.I,
)
_OTHER_RTTM_TYPES = re.compile(
    r"\W*(SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P)\b",
    re.I,
)
_HOLDS_A_TIME = re.compile(r"^\W*(\d|SPEAKER\b.*\d)|[\t;,|]\s*\d+([.,]\d*)?\s*([\t;,|]|$)", re.I)
# Praat reads only quoted texts, <flags> and numbers that stand alone; all else is comment.
_PRAAT_TOKEN = re.compile(r'"(?:[^"]|"")*"|![^\r\n]*|\[\s*\d*\s*\]|[^\s="\[]+')


def read_labels(path: str | os.PathLike[str]) -> dict[str, Spans]:
    """The (start, end) seconds of speech, by the recording's name; "" where the file gives none.

    Labels such as `sil`, `silent`, `noise`, `music` and `non-speech` do not count, nor do a
    TextGrid's empty intervals. Bytes that are not Unicode do no harm.
    """
    suffix, found = require_suffix(path, SUFFIXES), dict[str, Spans]()
    reader = {".rttm": _rttm, ".TextGrid": _textgrid, ".txt": _audacity, ".csv": _table}[suffix]
    for where, name, start, end, label in reader(Path(path)):
        if not 0 <= start <= end:
            raise EarwiseError(f"{where}: a label cannot run from {start:g} to {end:g} s.")
        spans = found.setdefault(name, [])
        if "" in found and len(found) > 1:
            raise EarwiseError(f"{where}: name the recording on every row, or on none.")
        if start < end and not _NOT_SPEECH.fullmatch(label):
            spans.append((start, end))
    return found or {"": []}


Row = tuple[str, str, float, float, str]  # its place, recording, start, end and label


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(path, "replace")), 1):
        line = line.replace("\ufeff", "").replace("\xa0", " ").strip()
        if line.strip('\t ,;|"\x1a') and not re.match(r'"?(#(?![A-Z/0]+[!?]?[\t;,])|;;|\\)', line):
            yield f"{path}, line {number}", line


def _cells(line: str, first: int) -> tuple[list[str], float, float] | None:
    """The line cut at whichever delimiter puts numbers in column `first` and the next."""
    for delimiter in "\t;| ,":
        if delimiter == " " and re.match(r"\d{1,3} \d{3}([.,]\d*)?[\t;|]", line):
            return None  # a space between thousands
        spaced = " ".join(line.split()) if delimiter == " " else line
        try:
            cells = [
                cell.strip()
                for cell in next(csv.reader([spaced], delimiter=delimiter, skipinitialspace=True))
            ]
        except csv.Error:
            return None
        if delimiter == " " and not first:  # the label keeps its spaces
            cells[2:] = [" ".join(cells[2:])]
        cells = cells[next((i for i, cell in enumerate(cells) if cell), 0) :]
        a, b = (as_number(cell) for cell in [*cells[first : first + 2], "", ""][:2])
        if a is not None and b is not None:
            return cells, a, b
    return None


def _rows(
    path: Path, first: int, form: str, skip: re.Pattern[str] | None = None
) -> Iterator[tuple[str, list[str], float, float]]:
    """Titles and headers, which hold no times, may come first."""
    titles: list[str] = []
    began = False
    for where, line in _lines(path):
        if skip and skip.match(line):
            began = True
        elif found := _cells(line, first):
            began = True
            yield where, *found
        elif not began and not _HOLDS_A_TIME.search(line):
            titles.append(line)
        elif line not in titles:
            raise EarwiseError(f"{where}: expected {form}, got {line[:80]!r}.")
    if titles and not began:
        raise EarwiseError(f"{path}: no line has the form {form}.")


def _rttm(path: Path) -> Iterator[Row]:
    form = "'SPEAKER name channel start length', in seconds"
    for where, cells, start, length in _rows(path, 3, form, _OTHER_RTTM_TYPES):
        if cells[0].upper() != "SPEAKER":
            raise EarwiseError(f"{where}: expected {form}, got {cells[0]!r} first.")
        if as_number([*cells, ""][5]) is not None:
            raise EarwiseError(f"{where}: expected {form}; the name may not hold spaces.")
        yield where, cells[1], start, start + length, ""


def _audacity(path: Path) -> Iterator[Row]:
    for where, cells, start, end in _rows(path, 0, "'start end label', in seconds"):
        label, *rest = [*cells[2:], ""]
        if as_number(label) is not None and any(rest):
            raise EarwiseError(
                f"{where}: it begins with three numbers; keep only the start and end."
            )
        yield where, "", start, end, label


def _table(path: Path) -> Iterator[Row]:
    for where, row in read_table(path, ("start_s", "end_s"), ("file", "label")):
        start, end = (read_number(row[name], name, where) for name in ("start_s", "end_s"))
        yield where, row.get("file", ""), start, end, row.get("label", "")


def _textgrid(path: Path) -> Iterator[Row]:
    """Long or short. praatio's reader takes a file that was cut short for a whole one."""
    tokens = _PRAAT_TOKEN.findall(read_text(path, "replace"))
    values = (t for t in tokens if t[0] == '"' or as_number(t) is not None)
    damaged = EarwiseError(f"{path}: this is not a TextGrid saved as text, or it is incomplete.")

    def text() -> str:
        if not (token := next(values, "")).startswith('"'):
            raise damaged
        return token[1:-1].strip()

    def number() -> float:
        if (value := as_number(next(values, ""))) is None:
            raise damaged
        return value

    if not text().startswith("ooTextFile") or text() != "TextGrid":
        raise damaged
    for _ in range(int([number(), number(), number()][-1])):
        kind, tier = text(), text()
        for index in range(int([number(), number(), number()][-1])):
            start, end, label = number(), number() if kind == "IntervalTier" else None, text()
            if label and end is not None and tier.lower() not in ("noise", "music"):
                yield f"{path}, tier {tier!r}, interval {index + 1}", "", start, end, label
    if next(values, None):
        raise damaged
