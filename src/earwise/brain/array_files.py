"""Users' own arrays, in NumPy's `.npz` files."""

import dataclasses
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from earwise.base.archive import opened
from earwise.brain.names import listed
from earwise.brain.space import HEMISPHERES
from earwise.brain.subjects import Responses, Stored
from earwise.errors import EarwiseError


def read_arrays(
    path: Path, needed: Collection[str] = (), optional: Collection[str] = ()
) -> dict[str, np.ndarray]:
    """The named arrays, or if none are, all."""
    foreign = EarwiseError(f"{path}: this is not an .npz file of numbers and text, without pickle.")
    with opened(path, foreign) as archive:
        if lacking := [name for name in needed if name not in archive]:
            raise EarwiseError(
                f"{path}: it lacks the arrays {listed(lacking)}; it has {listed(archive)}."
            )
        names = [name for name in (*needed, *optional) if name in archive] or list(archive)
        return {name: np.asarray(archive[name]) for name in names}


class _Array(Stored):
    """An archive's `data` cannot be read in part, but need not stay in memory between jobs."""

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        self.files, self.shape = [path], (1, *shape)[-4:]

    def read(self, locations: np.ndarray, samples: slice, folded: bool) -> np.ndarray:
        data = read_arrays(self.files[0], ["data"])["data"]
        return data.reshape(self.shape)[..., locations, samples]


def read_responses(path: Path) -> Responses:
    arrays = read_arrays(path, ["data", "conditions", "times_s"], ["locations", "residuals"])
    listing = {name: arrays[name].ravel() for name in ("conditions", "locations") if name in arrays}
    whole = Responses(**(arrays | listing), name=str(path))
    return dataclasses.replace(whole, data=_Array(path, whole.data.shape))


def read_surfaces(path: Path) -> dict[Any, dict[str, Any]]:
    """The arguments of `Space.mesh` for each hemisphere, or under None for one surface."""
    arrays, surfaces = read_arrays(path), {}
    for side, prefix in ((None, ""), *((side, f"{side}_") for side in HEMISPHERES)):
        own = {
            name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)
        }
        own |= {"positions_mm": own["white_mm"]} if "white_mm" in own else {}
        if {"positions_mm", "triangles"} <= set(own):
            known = ("positions_mm", "triangles", "mask", "inflated_mm")
            surfaces[side] = {name: own[name] for name in known if name in own}
    if not surfaces:
        raise EarwiseError(
            f"{path}: a mesh needs the arrays positions_mm and triangles; it has {listed(arrays)}."
        )
    return surfaces
