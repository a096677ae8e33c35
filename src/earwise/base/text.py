"""Text files as people type them, and tables as spreadsheets save and open them."""

import contextlib
import csv
import io
import itertools
import math
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO

import webencodings

from earwise.base.files import replacing
from earwise.errors import EarwiseError

_LARGEST_BYTES, _LARGEST_LIST_BYTES = 50_000_000, 1_000_000_000
_FORMULA_MARKS = ("=", "+", "-", "@")


def read_text(
    path: str | os.PathLike[str], errors: str = "strict", most: int = _LARGEST_BYTES
) -> str:
    """UTF-8, or UTF-16 with its byte-order mark. `errors` is as for `bytes.decode`."""
    name = os.fspath(path)
    try:
        with Path(path).open("rb") as file:
            data = file.read(most + 1)
        if len(data) > most:
            raise EarwiseError(f"{name}: the file is larger than {most // 10**6:,} MB.")
        return webencodings.decode(data, "utf-8", errors)[0]
    except OSError as error:
        raise EarwiseError(f"{name}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise EarwiseError(f"{name}: this is not UTF-8 text; save it as UTF-8.") from None


def read_lines(path: str | os.PathLike[str]) -> list[str]:
    """The entries of a list, one on each line, without space or quotation marks around them."""
    text = read_text(path, "surrogateescape", _LARGEST_LIST_BYTES)  # as file names may need
    if "\0" in text:
        raise EarwiseError(f"{os.fspath(path)}: this is not a list, with one entry on each line.")
    entries = [line.strip() for line in re.split("[\r\n]", text) if line.strip()]
    if not entries:
        raise EarwiseError(f"{os.fspath(path)}: the list is empty.")
    return [e[1:-1].replace('""', '"') if re.fullmatch(r'".+"', e) else e for e in entries]


def read_table(
    path: Path, needed: Collection[str], optional: Collection[str] = ()
) -> list[tuple[str, dict[str, str]]]:
    """The filled rows below the header that names the `needed` columns, each with its place."""
    text = read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            filled = [
                (f"{path}, line {reader.line_num}", [cell.strip() for cell in cells])
                for cells in reader
                if "".join(cells).strip()
            ]
        except csv.Error as error:
            raise EarwiseError(f"{path}, line {reader.line_num}: {error}.") from None
        for number, (_, cells) in enumerate(filled):
            if set(needed).issubset(header := [cell.lower() for cell in cells]):
                if twice := [name for name in (*needed, *optional) if header.count(name) > 1]:
                    raise EarwiseError(f"{path}: there are two columns called {twice[0]!r}.")
                return [
                    (where, _named(row, header, where))
                    for where, row in filled[number + 1 :]
                    if row != cells
                ]
    *others, last = map(repr, needed)
    raise EarwiseError(f"{path}: no line names the columns {', '.join(others)} and {last}.")


def _named(cells: list[str], header: list[str], where: str) -> dict[str, str]:
    if any(cells[len(header) :]):
        raise EarwiseError(
            f"{where}: more cells than columns; put quotes around any that hold a comma."
        )
    row = dict(zip(header, cells + [""] * len(header), strict=False))
    return {n: cell if n in ("path", "file") else " ".join(cell.split()) for n, cell in row.items()}


@contextlib.contextmanager
def writing_text(path: str | os.PathLike[str]) -> Iterator[IO[str]]:
    """A UTF-8 file that is whole or absent. A file name in it need not be valid Unicode."""
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run it."""
    return text.lstrip().startswith(_FORMULA_MARKS) and as_number(text) is None


def path_cell(path: str) -> str:
    """The same file, and no formula to a spreadsheet."""
    return f"./{path}" if path.lstrip().startswith(_FORMULA_MARKS) else path


def write_table(
    path: str | os.PathLike[str], header: Iterable[str], rows: Iterable[Iterable[object]]
) -> None:
    """CSV. Text that looks like a formula gets an apostrophe in front, and so stays text."""
    with writing_text(path) as file:
        table = csv.writer(file)
        for row in itertools.chain([header], rows):
            table.writerow(f"'{c}" if isinstance(c, str) and is_formula(c) else c for c in row)


def file_beside(table: Path, cell: str, where: str) -> Path:
    path = table.parent / cell.replace("\\", "/")
    if not os.path.isfile(path):
        raise EarwiseError(f"{where}: there is no recording {cell!r} beside the table.")
    return path


def read_number(cell: str, name: str, where: str, least: float = -math.inf) -> float:
    if (number := as_number(cell)) is None or number < least:
        rule = f" of at least {least:g}" if least > -math.inf else ""
        raise EarwiseError(f"{where}: {name} must be a number{rule}, got {cell!r}.")
    return number


def as_number(cell: str) -> float | None:
    """A number as typed, in which a comma is a decimal one."""
    text = cell.strip().replace(",", ".").replace("−", "-")
    return (
        float(text)
        if re.fullmatch(r"[+-]?(\d{1,20}(\.\d*)?|\.\d+)([eE][+-]?\d\d?)?", text)
        else None
    )
