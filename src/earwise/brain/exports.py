"""Writing maps for other programs."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from earwise.base.files import make_folder
from earwise.base.naming import short_names
from earwise.base.pictures import save_picture
from earwise.base.text import write_table, writing_text
from earwise.brain.models import FRAME_S
from earwise.brain.source_files import write_estimate, write_label
from earwise.brain.space import HEMISPHERES

if TYPE_CHECKING:
    from earwise.brain.maps import Maps


_LIST = ".maps.earwise"  # of the files that the last export wrote


def export(
    maps: "Maps", folder: str | os.PathLike[str], keep: Iterable[str | os.PathLike[str]]
) -> None:
    """Write the files, then remove those of the last export that nobody has changed since."""
    make_folder(place := Path(folder))
    earlier, written = set[str](), list(_write_all(maps, place))
    with contextlib.suppress(OSError, UnicodeError):
        earlier = set((place / _LIST).read_text("ascii").splitlines())
    spared = set(map(os.path.realpath, [*written, *keep]))
    for path in place.iterdir():
        with contextlib.suppress(OSError):
            if _entry(path) in earlier and os.path.realpath(path) not in spared:
                path.unlink()
    with writing_text(place / _LIST) as file:
        file.writelines(f"{_entry(path)}\n" for path in written)


def _entry(path: Path) -> str:
    found = path.stat()
    return f"{path.name!a} {found.st_size} {found.st_mtime_ns}"


def _write_all(maps: "Maps", place: Path) -> Iterator[Path]:
    """Yield the files whose names depend on the analysis."""
    fits, r, peaks = maps.fits, maps.r, maps.peaks
    maps.save(place / "maps.npz")
    write_table(place / "peaks.csv", peaks[0]._fields, peaks)
    rows = (
        (
            fits.models[m],
            fits.space.names[v],
            fits.lags_s[lag],
            *(a[m, v, lag] for a in (r, maps.t, maps.p)),
        )
        for m, v, lag in np.argwhere(maps.significant)
    )
    write_table(place / "significant.csv", ["model", "place", "lag_s", "r", "t", "p"], rows)

    sides = [
        side for side in HEMISPHERES if fits.space.kind == "mesh" and len(fits.space.rows_of(side))
    ]
    save_picture(place / "maps.png", maps.plot)
    views: list[str | None] = [*sides] or [None]
    for side in views:
        for name, draw in (("sizes", maps.plot_sizes), ("peaks", maps.plot_peaks)):
            picture = place / (f"{name}-{side}.png" if side else f"{name}.png")
            save_picture(picture, functools.partial(draw, hemisphere=side))
            yield picture
    for side in HEMISPHERES if sides else ():  # MNE reads only pairs, though one may be empty
        yield from _write_hemisphere(maps, side, place)


def _write_hemisphere(maps: "Maps", side: str, folder: Path) -> Iterator[Path]:
    """Lag stands in for time. A label holds the vertices ever significant, with their least p."""
    space, lags_s = maps.fits.space, maps.fits.lags_s
    rows = space.rows_of(side)
    kinds = {"r": maps.r, "t": maps.t, "tfce": maps.tfce, "p": maps.p}
    vertices = np.array([int(space.names[row].partition(":")[2]) for row in rows])
    positions_mm = space.positions_mm[space.centres()[rows]]
    step_s = lags_s[1] - lags_s[0] if len(lags_s) > 1 else FRAME_S
    names = short_names([re.sub(r"\W+", "_", model) for model in maps.fits.models])
    for model, name in enumerate(names):
        for kind, values in kinds.items():
            path = folder / f"{name}-{kind}-{side}.stc"
            write_estimate(path, vertices, lags_s[0], step_s, values[model, rows])
            yield path
        least = maps.p[model, rows].min(axis=1)
        found, label = least <= maps.alpha, folder / f"{name}-{side}.label"
        write_label(label, vertices[found], positions_mm[found], least[found])
        yield label
