"""From users' paths to subjects, spaces and models."""

import dataclasses
import functools
import operator
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from earwise.brain import array_files, fif_files, source_files, toolbox_files
from earwise.brain.models import ModelRdms
from earwise.brain.names import as_names, listed
from earwise.brain.rdms import Distance
from earwise.brain.space import RADIUS_MM, Space
from earwise.brain.subjects import Subject
from earwise.errors import EarwiseError

AnyPath = str | os.PathLike[str]


def _existing(given: AnyPath) -> Path:
    if not os.path.exists(given):
        raise EarwiseError(f"{os.fspath(given)}: there is no such file or folder.")
    return Path(given)


def _is_fif(path: Path) -> bool:
    return path.name.lower().endswith((".fif", ".fif.gz"))


def read_subjects(subjects: Subject | AnyPath | Iterable[Subject | AnyPath]) -> list[Subject]:
    """Open the recordings of listeners. Large files are read only as they are needed.

    Parameters
    ----------
    subjects : path, Responses or Dissimilarities, or several
        A path is a folder of `.stc` files, an `-epo.fif` or `-ave.fif` file, an `.npz` of the
        arguments of `Responses`, or rsatoolbox's `.hdf5`, which may hold several subjects.
    """
    given = [subjects] if isinstance(subjects, Subject | str | os.PathLike) else list(subjects)
    paths = [os.path.realpath(each) for each in given if isinstance(each, str | os.PathLike)]
    if twice := [path for path in paths if paths.count(path) > 1]:
        raise EarwiseError(f"{twice[0]}: this subject is given twice.")
    found: list[Subject] = []
    for each in given:
        if isinstance(each, Subject):
            found.append(each)
        elif not isinstance(each, str | os.PathLike):
            raise EarwiseError(f"A subject is a path or Responses, got {type(each).__name__}.")
        elif os.path.isdir(path := _existing(each)):
            found.append(source_files.read_estimates(path))
        elif _is_fif(path):
            found.append(fif_files.read_sensors(path))
        elif path.suffix.lower() in toolbox_files.SUFFIXES:
            found += toolbox_files.read_dissimilarities(path)
        elif path.suffix.lower() == ".npz":
            found.append(array_files.read_responses(path))
        else:
            raise EarwiseError(
                f"{path}: a subject is a folder of .stc files, or a .fif, .npz or .hdf5 file."
            )
    if not found:
        raise EarwiseError("There are no subjects.")
    return found


def space_of(subjects: Sequence[Subject], *, radius_mm: float | None = None) -> Space:
    """The sensors of MNE's files, or else each location as a region of its own.

    Parameters
    ----------
    subjects : sequence of Responses or Dissimilarities
    radius_mm : float, optional
        For sensors, as for `Space.sensors`.
    """
    first = subjects[0]
    if all(isinstance(each.data, fif_files.Sensors) for each in subjects):
        places: dict[str, tuple[str, np.ndarray, bool]] = {}
        for sensors in (each.data for each in subjects):
            placed = np.isfinite(sensors.positions_mm).all(axis=1) & sensors.positions_mm.any(
                axis=1
            )
            if lacking := [name for name, ok in zip(sensors.names, placed, strict=True) if not ok]:
                raise EarwiseError(
                    f"{sensors.files[0]}: the channels {listed(lacking)} have no position. Set a "
                    "montage, or mark them as bad."
                )
            for each in zip(sensors.names, sensors.positions_mm, sensors.is_meg, strict=True):
                places.setdefault(each[0].casefold(), each)
        names, positions_mm, kinds = zip(*places.values(), strict=True)
        return Space.sensors(names, positions_mm, radius_mm=radius_mm, kinds=kinds)
    if first.locations and re.fullmatch(r"[lr]h:\d+", first.locations[0]):
        raise EarwiseError(f"{first.name}: sources on the cortex need their mesh.")
    if radius_mm is not None:
        raise EarwiseError(f"{first.name}: a radius needs a mesh, or sensors with positions.")
    return Space.regions(first.locations or map(str, range(first.n_locations)))


def read_space(
    mesh: AnyPath,
    masks: AnyPath | Iterable[AnyPath] = (),
    *,
    radius_mm: float = RADIUS_MM,
    straight: bool = False,
    regions: bool = False,
) -> Space:
    """The searchlight on a mesh.

    Parameters
    ----------
    mesh : path
        A source space, `-src.fif`; or an `.npz` with `positions_mm` (or `white_mm`), `triangles`,
        and perhaps `mask` and `inflated_mm`, each after `lh_` or `rh_` if there are hemispheres.
    masks : paths
        `.label` files. Only their vertices are used, in place of any mask in the file.
    radius_mm, straight
        As for `Space.mesh`.
    regions : bool
        Make each label one patch instead.
    """
    path = _existing(mesh)
    surfaces = fif_files.read_surfaces(path) if _is_fif(path) else array_files.read_surfaces(path)
    files = [masks] if isinstance(masks, str | os.PathLike) else list(masks)
    labels = [(Path(file), *source_files.read_label(file)) for file in files]
    if regions and not labels:
        raise EarwiseError("Regions need a label file for each.")
    members = {}
    for file, side, vertices in labels:
        if side not in surfaces or vertices.max(initial=0) >= len(surfaces[side]["positions_mm"]):
            raise EarwiseError(f"{file}: its vertices are not on the mesh {path}.")
        if "decimated" in surfaces[side]:
            vertices = np.intersect1d(vertices, surfaces[side]["decimated"][0])
        if not len(vertices):
            raise EarwiseError(f"{file}: it holds none of the vertices in use in {path}.")
        members[file] = side, vertices

    spaces = []
    for side, surface in surfaces.items():
        if inside := [vertices for own, vertices in members.values() if own == side]:
            surface["mask"] = np.concatenate(inside)
        if inside or not labels:
            inflated_mm = surface.pop("inflated_mm", None)
            try:
                space = Space.mesh(
                    **surface, radius_mm=radius_mm, straight=straight, hemisphere=side
                )
            except EarwiseError as error:
                raise EarwiseError(f"{path}: {error}") from None
            if np.shape(inflated_mm) == space.positions_mm.shape:
                space = dataclasses.replace(space, positions_mm=inflated_mm)
            spaces.append(space)
    space = functools.reduce(operator.add, spaces)
    if regions:
        names = as_names((file.stem for file in members), "masks", "labels")
        held = ([f"{side}:{v}" for v in vertices] for side, vertices in members.values())
        return Space.regions(dict(zip(names, held, strict=True)), space.locations)
    return space


def read_models(path: AnyPath, *, distance: Distance = "correlation") -> list[ModelRdms]:
    """Read models whose RDMs or activations were found elsewhere.

    Parameters
    ----------
    path : path
        rsatoolbox's `.hdf5`, or an `.npz` with an array (n_frames, n_units) for each condition.
    distance : {"correlation", "euclidean"}
        Between the activations in an `.npz`.
    """
    file = _existing(path)
    if file.suffix.lower() in toolbox_files.SUFFIXES:
        return toolbox_files.read_toolbox_models(file)
    activations = {
        name: np.atleast_2d(each) for name, each in array_files.read_arrays(file).items()
    }
    return [
        ModelRdms.from_activations(file.stem, activations, distance=distance, look_ahead_s=np.nan)
    ]
