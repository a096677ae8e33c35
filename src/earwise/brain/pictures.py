"""The poster's three pictures: where each model fits, when, and how widely."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from earwise.base.pictures import plain
from earwise.brain.fits import Fits
from earwise.brain.space import HEMISPHERES, Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNITS = {"mesh": "vertices", "sensors": "sensors", "regions": "regions"}
_SIDES = {None: "", "lh": ", left", "rh": ", right"}
_MOST_NAMED_ROWS = 40


def _colours(n: int) -> np.ndarray:
    from matplotlib import colormaps

    return colormaps["turbo"](np.linspace(0.05, 0.95, n))


def draw_sizes(ax: "Axes", fits: Fits, sizes: np.ndarray, hemisphere: str | None) -> None:
    lines = [
        ax.plot(1000 * fits.lags_s, counts, ".-", color=colour)[0]
        for counts, colour in zip(sizes, _colours(len(sizes)), strict=True)
    ]
    ax.legend(
        lines, list(map(plain, fits.models)), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    _count_axis(ax, "Significant", fits, sizes, hemisphere)
    ax.set_xlabel("Lag (ms)")


def widest_lag(r: np.ndarray) -> int | None:
    """Of (place, lag), NaN where not significant: the lag with most places, and then best fit."""
    counts = np.isfinite(r).sum(axis=0)
    return int(np.lexsort([np.nansum(r, axis=0), counts])[-1]) if counts.any() else None


def _lag_text(fits: Fits, lag: int | None) -> str:
    return "none" if lag is None else f"{1000 * fits.lags_s[lag]:g} ms"


def draw_peaks(ax: "Axes", fits: Fits, shown: np.ndarray, hemisphere: str | None) -> None:
    sizes = np.isfinite(shown).sum(axis=1)
    bars = ax.bar(range(len(sizes)), sizes.max(axis=1), color=_colours(len(sizes)))
    ax.bar_label(bars, [_lag_text(fits, widest_lag(each)) for each in shown])
    ax.set_xticks(range(len(sizes)), list(map(plain, fits.models)), rotation=45 * (len(sizes) > 10))
    _count_axis(ax, "Most significant", fits, sizes, hemisphere)


def _count_axis(ax: "Axes", title: str, fits: Fits, sizes: np.ndarray, side: str | None) -> None:
    ax.set(
        ylabel=f"{title} {_UNITS[fits.space.kind]}{_SIDES[side]}", ylim=(0, 1.1 * sizes.max() or 1)
    )
    ax.locator_params(axis="y", integer=True)


def draw_places(ax: "Axes", fits: Fits, r: np.ndarray, significant: np.ndarray) -> None:
    """A panel for each model, within `ax`."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    shown = np.where(significant, r, np.nan)
    scale = ScalarMappable(Normalize(0, np.nanmax(shown) if significant.any() else 1), "plasma")
    space, n_models = fits.space, len(fits.models)
    views = _views(space) if len(space.positions_mm) and space.kind != "regions" else []
    n_columns = (
        n_models if not views else min(math.ceil((1.9 * n_models / len(views)) ** 0.5), n_models)
    )
    n_rows = math.ceil(n_models / n_columns)
    ax.set_axis_off()
    for number, name in enumerate(fits.models):
        row, column = divmod(number, n_columns)
        box = (column / n_columns, 1 - (row + 1) / n_rows, 0.94 / n_columns, 0.84 / n_rows)
        panel, title = ax.inset_axes(box), plain(name)
        if views:
            lags = [_draw_view(panel, space, view, shown[number], scale) for view in views]
            times = (_lag_text(fits, lag) for lag in lags)
            title += f": {', '.join(times)}"
            panel.autoscale()
            panel.set_aspect("equal")
            panel.set_axis_off()
        else:
            _draw_table(panel, fits, shown[number], scale, named=not column)
        panel.set_title(title, fontsize="medium")
    ax.figure.colorbar(scale, ax=ax, label="Mean r, where significant", shrink=0.7)


def _views(space: Space) -> list[np.ndarray]:
    """For each hemisphere from its side, or for all from above: across, up and towards the eye.

    What is not in a view is NaN.
    """
    views, right = [], 0.0
    for side, outward in zip(HEMISPHERES, (-1, 1), strict=True):
        if len(space.rows_of(side)):
            view = space.positions_mm[:, [1, 2, 0]] * [outward, 1, outward]
            view[[not name.startswith(f"{side}:") for name in space.locations]] = np.nan
            view[:, 0] += right - np.nanmin(view[:, 0])
            right = 1.05 * np.nanmax(view[:, 0])
            views.append(view)
    if views or space.kind == "mesh":
        return views or [space.positions_mm]
    x, y, z = (space.positions_mm - [0, 0, space.positions_mm[:, 2].min()]).T
    from_top, angle = np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
    flat = np.c_[from_top * np.cos(angle), from_top * np.sin(angle), z]
    return [flat if z.any() else space.positions_mm]


def _draw_view(
    panel: "Axes", space: Space, view: np.ndarray, r: np.ndarray, scale: Any
) -> int | None:
    """Draw the lag with the most significant places, and return it."""
    from matplotlib.collections import PolyCollection

    centres = space.centres()
    lag = widest_lag(r[np.isfinite(view[centres, 0])])
    colours, own = np.full((len(view), 3), 0.9), r[:, lag or 0]
    colours[centres] = np.where(np.isnan(own)[:, None], 0.7, scale.to_rgba(own)[:, :3])
    if len(space.triangles):
        faces = space.triangles[np.isfinite(view[space.triangles[:, 0], 0])]
        faces = faces[np.argsort(view[faces, 2].mean(axis=1))]
        normals = np.cross(*(view[faces[:, corner]] - view[faces[:, 0]] for corner in (1, 2)))
        light = 0.45 + 0.55 * np.abs(normals[:, 2]) / (np.linalg.norm(normals, axis=1) + 1e-12)
        shades = colours[faces].mean(axis=1) * light[:, None]
        panel.add_collection(
            PolyCollection(
                list(view[faces, :2]), facecolors=shades, antialiased=False, rasterized=True
            )
        )
    else:
        panel.scatter(view[:, 0], view[:, 1], c=colours)
    return lag


def _draw_table(panel: "Axes", fits: Fits, r: np.ndarray, scale: Any, named: bool) -> None:
    lags_ms, names = 1000 * fits.lags_s, fits.space.names
    half_ms = np.diff(lags_ms).mean() / 2 if len(lags_ms) > 1 else 5
    extent = (lags_ms[0] - half_ms, lags_ms[-1] + half_ms, len(names) - 0.5, -0.5)
    panel.imshow(r, scale.cmap, scale.norm, aspect="auto", extent=extent, interpolation="none")
    panel.set(xlabel="Lag (ms)", facecolor="0.9")
    if not named:
        panel.set_yticks([])
    elif len(names) <= _MOST_NAMED_ROWS:
        panel.set_yticks(range(len(names)), list(map(plain, names)))
