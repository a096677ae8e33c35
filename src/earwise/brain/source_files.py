"""MNE's files of sources on the cortex: `.stc` estimates and `.label` masks."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from earwise.base.files import replacing
from earwise.base.text import read_text
from earwise.brain.names import as_names, find
from earwise.brain.space import HEMISPHERES
from earwise.brain.subjects import Responses, Stored
from earwise.errors import EarwiseError

_ESTIMATES = "[!.]*-[lr]h.stc"
_HEAD = np.dtype([("start_ms", ">f4"), ("step_ms", ">f4"), ("n_vertices", ">u4")])


class Estimate:
    """One `.stc` file, mapped into memory: `vertices` as stored, `times_s`, and `data` by time."""

    def __init__(self, path: Path) -> None:
        try:
            raw = np.memmap(path, np.uint8, "r")
            (head,) = raw[:12].view(_HEAD)
            numbers = raw[12 : 16 + 4 * int(head["n_vertices"])].view(">u4")
            self.vertices, n_times = numbers[:-1].astype(np.int64), int(numbers[-1])
            # MNE also saves an empty right hemisphere, with the left one's data left in it.
            values = raw[12 + numbers.nbytes : None if len(self.vertices) else 0]
            self.data = values.view(">f4").reshape(n_times, head["n_vertices"])
            if not n_times:
                raise ValueError("no times")
        except OSError as error:
            raise EarwiseError(f"{path}: cannot be read: {error.strerror}.") from None
        except (ValueError, IndexError):
            raise EarwiseError(f"{path}: this is not an .stc file, or it is cut short.") from None
        self.times_s = (
            float(head["start_ms"]) + float(head["step_ms"]) * np.arange(n_times)
        ) / 1000


class _Estimates(Stored):
    def __init__(self, paths: list[list[list[Path]]]) -> None:
        """`paths` by fold, condition and hemisphere."""
        self.files = [path for fold in paths for sides in fold for path in sides]
        self._paths, firsts = paths, [Estimate(path) for path in paths[0][0]]
        self.vertices = [np.unique(each.vertices) for each in firsts]
        self.times_s = firsts[0].times_s
        self.shape = (len(paths), len(paths[0]), sum(map(len, self.vertices)), len(self.times_s))
        for number, path in enumerate(self.files):
            side, estimate = number % len(firsts), Estimate(path)
            if not np.array_equal(np.sort(estimate.vertices), self.vertices[side]):
                raise EarwiseError(f"{path}: its vertices differ from those of {self.files[side]}.")
            if estimate.times_s.shape != self.times_s.shape or not np.allclose(
                estimate.times_s, self.times_s, 0, 1e-5
            ):
                raise EarwiseError(f"{path}: its times differ from those of {self.files[0]}.")

    def read(self, locations: np.ndarray, samples: slice, folded: bool) -> np.ndarray:
        part = np.empty((*self.shape[:2], len(self.times_s[samples]), len(locations)), np.float32)
        sides = locations >= len(self.vertices[0])
        ranks = locations - sides * len(self.vertices[0])
        for fold, condition, side in np.ndindex(*self.shape[:2], len(self.vertices)):
            estimate, wanted = Estimate(self._paths[fold][condition][side]), sides == side
            columns = np.argsort(estimate.vertices, kind="stable")[ranks[wanted]]
            part[fold, condition][:, wanted] = estimate.data[samples].take(columns, axis=1)
        return part.swapaxes(2, 3)


def _conditions_in(folder: Path) -> dict[str, dict[str, Path]]:
    found: dict[str, dict[str, Path]] = {}
    for path in sorted(folder.glob(_ESTIMATES)):
        found.setdefault(path.name[:-7], {})[path.name[-6:-4]] = path
    return found


def holds_estimates(folder: Path) -> bool:
    return any(folder.glob(_ESTIMATES))


def read_estimates(folder: Path) -> Responses:
    """One subject: `CONDITION-lh.stc` and `-rh.stc`, or a subfolder of those for each fold."""
    parts = (
        [folder]
        if holds_estimates(folder)
        else sorted(filter(holds_estimates, folder.glob("[!.]*")))
    )
    if not parts:
        raise EarwiseError(f"{folder}: the folder has no files like WORD-lh.stc.")
    folds = [_conditions_in(part) for part in parts]
    conditions = as_names(folds[0], str(parts[0]))
    sides = [s for s in HEMISPHERES if any(s in files for fold in folds for files in fold.values())]
    paths = []
    for part, fold in zip(parts, folds, strict=True):
        for name, files in fold.items():
            if lacking := [side for side in sides if side not in files]:
                raise EarwiseError(f"{part / name}-{lacking[0]}.stc: this file is missing.")
        files_of = list(fold.values())
        order = find(conditions, list(fold), str(part), whole=True)
        paths.append([[files_of[i][side] for side in sides] for i in order])
    stored = _Estimates(paths)
    names = [
        f"{s}:{v}" for s, each in zip(sides, stored.vertices, strict=True) for v in each.tolist()
    ]
    return Responses(stored, conditions, stored.times_s, locations=names, name=str(folder))


def write_estimate(
    path: str | os.PathLike[str],
    vertices: np.ndarray,
    start_s: float,
    step_s: float,
    data: np.ndarray,
) -> None:
    """`data` has the shape (n_vertices, n_times)."""
    head = np.array((1000 * start_s, 1000 * step_s, len(vertices)), _HEAD)
    parts = [head, np.r_[vertices, data.shape[1]].astype(">u4"), data.T.astype(">f4")]
    with replacing(path) as draft:
        draft.write_bytes(b"".join(part.tobytes() for part in parts))


def read_label(path: str | os.PathLike[str]) -> tuple[str, np.ndarray]:
    """The hemisphere, from a name like `A1-lh.label` or `lh.A1.label`, and the vertex numbers."""
    name = os.fspath(path)
    side = re.search(r"-([lr]h)\.label$|^([lr]h)\.", Path(path).name.lower())
    rows = [line.split() for line in read_text(path).splitlines() if line.strip()]
    rows = [row for row in rows if not row[0].startswith("#")]
    whole = all(re.fullmatch(r"[0-9]{1,9}", row[0]) for row in rows)
    if not rows or not whole or any(len(row) != 5 for row in rows[1:]) or len(rows[0]) != 1:
        raise EarwiseError(f"{name}: this is not a label: a count, then rows of five numbers.")
    if int(rows[0][0]) != len(rows) - 1:
        raise EarwiseError(
            f"{name}: it announces {rows[0][0]} vertices, and lists {len(rows) - 1}."
        )
    if not side:
        raise EarwiseError(f"{name}: name it like NAME-lh.label or lh.NAME.label, for its side.")
    return side[1] or side[2], np.array([int(row[0]) for row in rows[1:]], dtype=np.int64)


def write_label(
    path: str | os.PathLike[str],
    vertices: Iterable[int],
    positions_mm: np.ndarray,
    values: np.ndarray,
) -> None:
    rows = [
        f"{vertex} {x:.3f} {y:.3f} {z:.3f} {value:.6g}\n"
        for vertex, (x, y, z), value in zip(vertices, positions_mm, values, strict=True)
    ]
    with replacing(path) as draft:
        draft.write_text(f"#!ascii label\n{len(rows)}\n{''.join(rows)}")
