"""What results over time and frequency have in common: an array, a picture and a file."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike

from earwise.base.archive import from_fields, load_archive, save_archive
from earwise.base.files import replacing, require_suffix
from earwise.base.pictures import PICTURE_SUFFIXES, Pictured, save_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUFFIXES = (".npz", ".npy", *PICTURE_SUFFIXES)
_MOST_COLUMNS = 4_000


class Map(Pictured):
    """A result whose `values` are what `np.asarray` gives."""

    values: np.ndarray
    _FORMAT: ClassVar[tuple[str, int]]  # the kind and the version of its `.npz`
    _OPTIONAL: ClassVar[tuple[str, ...]] = ()  # fields that may be None, and are then not stored

    @property
    def times_s(self) -> np.ndarray:
        raise NotImplementedError

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return (np.array if copy else np.asarray)(self.values, dtype=dtype)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read the `.npz` that `save` or `earwise features` wrote."""

        def build(arrays: Mapping[str, np.ndarray]) -> Any:
            stored = {name: each if each.ndim else each.item() for name, each in arrays.items()}
            return from_fields(cls, dict.fromkeys(cls._OPTIONAL) | stored)

        return load_archive(path, *cls._FORMAT, build)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `.npz` (values and axes), `.npy` (values), or a picture: `.png`, `.svg`, `.pdf`."""
        suffix = require_suffix(path, SUFFIXES)
        if suffix == ".npz":
            arrays = {name: value for name, value in vars(self).items() if value is not None}
            save_archive(path, *self._FORMAT, arrays | {"times_s": self.times_s})
        elif suffix == ".npy":
            with replacing(path) as draft, draft.open("wb") as file:
                np.save(file, self.values)
        else:
            save_picture(path, self.plot)


def columns_to_draw(values: np.ndarray) -> tuple[np.ndarray, int]:
    """No more frames than a picture can show, each the largest of so many."""
    values = values if len(values) else np.zeros((1, values.shape[1]))
    pooled = -(-len(values) // _MOST_COLUMNS)
    return np.maximum.reduceat(values, np.arange(0, len(values), pooled)), pooled


def draw_map(
    ax: "Axes",
    columns: np.ndarray,
    column_s: float,
    frequencies_hz: np.ndarray,
    label: str,
    limits: Mapping[str, Any],
) -> None:
    """Draw (n_columns, n_channels) with a row to each channel, however they are spaced."""
    order = np.argsort(frequencies_hz)
    octaves = np.log2(frequencies_hz[order] / 1000)
    extent = (0, len(columns) * column_s, -0.5, len(order) - 0.5)
    image = ax.imshow(
        columns[:, order].T, origin="lower", aspect="auto", cmap="magma", extent=extent, **limits
    )
    ticks = np.arange(np.ceil(octaves[0]), octaves[-1]) if len(order) > 8 else octaves
    ax.set_yticks(np.interp(ticks, octaves, range(len(order))), [f"{1000 * 2**t:g}" for t in ticks])
    ax.set(xlabel="Time (s)", ylabel="Frequency (Hz)")
    ax.figure.colorbar(image, ax=ax, label=label)
