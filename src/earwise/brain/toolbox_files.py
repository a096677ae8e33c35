"""rsatoolbox's HDF5 files of RDMs."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from earwise.base.files import replacing, require_suffix
from earwise.brain.models import FRAME_S, ModelRdms
from earwise.brain.names import listed
from earwise.brain.subjects import Dissimilarities
from earwise.errors import EarwiseError

SUFFIXES = (".hdf5", ".h5")

_ROLES = {  # the descriptors that can say which RDM is which, by preference
    "subject": ("subject", "subj", "participant"),
    "region": ("region", "roi"),
    "model": ("model", "layer", "name"),
    "time": ("time", "times"),
}
_CONDITIONS = ("condition", "conditions", "conds", "cond", "word", "words", "stimulus", "name")


@dataclass(frozen=True, eq=False)
class Rdms:
    """`values`, shape (n_rdms, n_pairs), with the names of their `conditions`.

    `descriptors` has a value for each RDM under each of its names.
    """

    path: Path
    values: np.ndarray
    conditions: list[str]
    descriptors: dict[str, np.ndarray]

    def by(self, role: str, default: Any) -> np.ndarray:
        found = (self.descriptors[name] for name in _ROLES[role] if name in self.descriptors)
        return next(found, np.full(len(self.values), default))


def read_rdms(path: str | os.PathLike[str]) -> Rdms:
    """Read any of rsatoolbox's `.hdf5` files of RDMs, as it is.

    Returns
    -------
    Rdms
        Its `values` have the shape (n_rdms, n_pairs), `conditions` are names, and `descriptors`
        is a dict of arrays with a value for each RDM.
    """
    import h5py

    def texts(group: Any) -> dict[str, np.ndarray]:
        found = dict(group.attrs) | {
            n: d[()] for n, d in group.items() if getattr(d, "shape", None)
        }
        arrays = {name.lower(): np.atleast_1d(values) for name, values in found.items()}
        return {
            name: np.array([v.decode() if isinstance(v, bytes) else v for v in values.tolist()])
            for name, values in arrays.items()
            if values.ndim == 1
        }

    try:
        with h5py.File(path) as file:
            values = np.array(file["dissimilarities"], dtype=float, ndmin=2)
            patterns = texts(file["pattern_descriptors"])
            descriptors = texts(file["rdm_descriptors"])
    except (OSError, KeyError, ValueError, TypeError):
        raise EarwiseError(f"{os.fspath(path)}: this is not a file of rsatoolbox's RDMs.") from None
    naming = {n: v for n, v in patterns.items() if len(set(v.tolist())) == len(v) and n != "index"}
    choices = [n for n in _CONDITIONS if n in naming][:1]
    choices = choices or [n for n, v in naming.items() if v.dtype.kind == "U"] or list(naming)
    if len(choices) > 1 or not (choices or "index" in patterns):
        raise EarwiseError(
            f"{os.fspath(path)}: which pattern descriptor names the conditions? Call it "
            f"'condition'; there are {listed(patterns)}."
        )
    conditions = list(map(str, patterns[choices[0] if choices else "index"].tolist()))
    kept = {name: each for name, each in descriptors.items() if len(each) == len(values)}
    return Rdms(Path(path), values, conditions, kept)


def _grid(rdms: Rdms, rows: np.ndarray, *axes: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The RDMs in `rows`, arranged by their descriptors. Repeated runs are averaged."""
    labels, places = zip(
        *(np.unique(axis[rows], return_inverse=True) for axis in axes), strict=True
    )
    counts = np.zeros([len(each) for each in labels])
    np.add.at(counts, places, 1)
    if not counts.all():
        gap = [each[i].item() for each, i in zip(labels, np.argwhere(counts == 0)[0], strict=True)]
        raise EarwiseError(f"{rdms.path}: there is no RDM for {listed(gap)}.")
    total = np.zeros((*counts.shape, rdms.values.shape[1]))
    np.add.at(total, places, rdms.values[rows])
    return total / counts[..., None], list(labels)


def _require_told_apart(rdms: Rdms, *roles: str) -> None:
    """Averaging is right for repeats, and wrong for RDMs that differ in something unknown."""
    repeats = [rdms.descriptors[n] for n in ("session", "run", "fold") if n in rdms.descriptors]
    keys = zip(*(rdms.by(role, 0) for role in roles), *repeats, strict=True)
    if len(set(keys)) < len(rdms.values):
        raise EarwiseError(
            f"{rdms.path}: its RDMs must be told apart by the descriptors {', '.join(roles)} or "
            f"session; it has {listed(rdms.descriptors)}."
        )


def _times_s(rdms: Rdms) -> np.ndarray:
    if (times_s := rdms.by("time", 0.0)).dtype.kind not in "iuf":
        raise EarwiseError(f"{rdms.path}: the descriptor 'time' must hold seconds.")
    return times_s


def read_dissimilarities(path: Path) -> list[Dissimilarities]:
    rdms, found = read_rdms(path), []
    _require_told_apart(rdms, "subject", "region", "time")
    subjects = rdms.by("subject", "")
    for subject in dict.fromkeys(subjects.tolist()):
        axes = rdms.by("region", "all"), _times_s(rdms)
        values, (regions, times_s) = _grid(rdms, subjects == subject, *axes)
        name = f"{path}: {subject}".removesuffix(": ")
        found.append(
            Dissimilarities(values, rdms.conditions, times_s, locations=regions, name=name)
        )
    return found


def read_toolbox_models(path: Path) -> list[ModelRdms]:
    rdms, found = read_rdms(path), []
    _require_told_apart(rdms, "model", "time")
    names = rdms.by("model", path.stem)
    for name in dict.fromkeys(names.tolist()):
        values, (times_s,) = _grid(rdms, rows := names == name, _times_s(rdms))
        frame_s = float(times_s[1]) if len(times_s) > 1 else FRAME_S
        if not np.allclose(times_s, frame_s * np.arange(len(times_s))):
            raise EarwiseError(f"{path}: the times of {name!r} must rise from 0 in equal steps.")
        ahead_s = rdms.descriptors.get("look_ahead_s", np.full(len(rows), np.nan))[rows].max()
        found.append(
            ModelRdms(str(name), rdms.conditions, values, frame_s=frame_s, look_ahead_s=ahead_s)
        )
    return found


def write_model(model: ModelRdms, path: str | os.PathLike[str]) -> None:
    import h5py

    require_suffix(path, SUFFIXES)
    frames = np.arange(len(model.rdms))
    with replacing(path) as draft, h5py.File(draft, "w") as file:
        file["dissimilarities"], file.attrs["dissimilarity_measure"] = model.rdms, "unknown"
        file.create_group("descriptors")
        # As attributes: rsatoolbox decodes the text of a data set as ASCII.
        patterns, each = (
            file.create_group(f"{k}_descriptors", track_order=True) for k in ("pattern", "rdm")
        )
        patterns.attrs["condition"] = model.conditions
        patterns["index"] = range(len(model.conditions))
        each.attrs["model"], each["index"] = [model.name] * len(frames), frames
        each["time"] = frames * model.frame_s
        each["look_ahead_s"] = [model.look_ahead_s] * len(frames)
