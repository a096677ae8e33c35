"""Reading listeners' ratings of clips from a spreadsheet's CSV file."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from earwise.base.text import file_beside, read_number, read_table
from earwise.errors import EarwiseError
from earwise.noise.evaluation import N_COEFFICIENTS

_OPTIONAL = ("ci95", "std", "votes", "set", "condition")


@dataclass(frozen=True)
class RatedClip:
    path: Path
    rating: float
    ci95: float
    condition: str


def read_ratings(path: str | os.PathLike[str]) -> dict[str, list[RatedClip]]:
    """The clips of each set in a table with the columns `path` and `rating`.

    `ci95`, or `std` and `votes`, give each rating's interval, which is otherwise 0. `set` divides
    the clips into separate experiments, and `condition` groups those that share a degradation.
    """
    name, sets = os.fspath(path), dict[str, list[RatedClip]]()
    for where, row in read_table(Path(path), ("path", "rating"), _OPTIONAL):
        clip = file_beside(Path(path), row["path"], where)
        ci95 = 0.0
        if "ci95" in row and (row["ci95"] or "std" not in row):
            ci95 = _number(row, "ci95", where, least=0)
        elif "std" in row:
            from scipy.special import stdtrit

            votes = _number(row, "votes", where, least=2)
            ci95 = stdtrit(votes - 1, 0.975) * _number(row, "std", where, least=0) / votes**0.5
        rated = RatedClip(
            clip, _number(row, "rating", where), ci95, row.get("condition") or row["path"]
        )
        sets.setdefault(row.get("set") or Path(path).stem, []).append(rated)
    for title, clips in (sets or {Path(path).stem: []}).items():
        if len(clips) <= N_COEFFICIENTS + 1:
            raise EarwiseError(
                f"{name}: set {title!r} has {len(clips)} clips; "
                f"fitting needs at least {N_COEFFICIENTS + 2}."
            )
    return sets


def _number(row: dict[str, str], column: str, where: str, least: float = -math.inf) -> float:
    return read_number(row.get(column, ""), column, where, least)
