"""What every reproduction returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Claim:
    """One claim of a paper. `holds` is None where the data to test it are lacking."""

    id: str
    claim: str
    published: str
    measured: str
    holds: bool | None
    draw: Callable[["Axes"], object] | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "draw"}


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Study:
    claims: list[Claim]
    tables: list[Table]


def stepping(progress: Callable[[float, float], None] | None, n_steps: int) -> Callable[..., None]:
    """A function that tells `progress` of one more step, or of several."""
    done = 0

    def advance(count: int = 1) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, n_steps)

    return advance
