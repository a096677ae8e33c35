"""Where results draw themselves. Matplotlib is imported only when a picture is wanted."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from earwise.base.files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
_SIZE_INCHES = (10, 4)


def new_axes() -> "Axes":
    """Axes on a new pyplot figure, for a notebook or a window."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=_SIZE_INCHES, layout="constrained").add_subplot()


def plain(text: str) -> str:
    """Matplotlib would take what lies between dollar signs for mathematics."""
    return text.replace("$", r"\$")


def save_picture(path: str | os.PathLike[str], draw: Callable[["Axes"], object]) -> None:
    """Write what `draw` draws, without touching pyplot or needing a display."""
    picture = _drawn(draw, Path(path).suffix[1:].lower(), dpi=150)
    with replacing(path) as draft:
        draft.write_bytes(picture)


def _drawn(draw: Callable[["Axes"], object], form: str, dpi: int) -> bytes:
    from matplotlib.figure import Figure

    figure, file = Figure(figsize=_SIZE_INCHES, dpi=dpi, layout="constrained"), io.BytesIO()
    draw(figure.add_subplot())
    figure.savefig(file, format=form)
    return file.getvalue()


class Pictured:
    """A result that shows itself in a notebook."""

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        raise NotImplementedError

    def _repr_png_(self) -> bytes:
        return _drawn(self.plot, "png", dpi=90)


def spans_svg(rows: list[list[tuple[float, float]]], start_s: float, duration_s: float) -> str:
    """A bar for each row, filled during its spans."""
    shapes = []
    for number, spans in enumerate(rows):
        shapes.append(f'<path d="M0 {24 * number}h1000v20H0z" fill="#8883"/>')
        edges = ([1000 * (time_s - start_s) / duration_s for time_s in span] for span in spans)
        outline = "".join(f"M{a:.2f} {24 * number}H{b:.2f}v20H{a:.2f}z" for a, b in edges)
        shapes.append(f'<path d="{outline}" fill="#2a9d6f"/>')
    return (
        f'<svg role="img" aria-label="Timeline" viewBox="0 0 1000 {24 * len(rows)}" width="100%" '
        f'height="{24 * len(rows)}" preserveAspectRatio="none">{"".join(shapes)}</svg>'
    )
