"""Results as Markdown, ready for the docs."""

from collections.abc import Mapping, Sequence

import numpy as np


def print_table(title: str, columns: Sequence[str], rows: Mapping[str, Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for name, cells in [("", columns), ("---", ["---:"] * len(columns)), *rows.items()]:
        print("| " + " | ".join([name, *cells]) + " |", flush=True)


def rounded(speed: float) -> str:
    return f"{speed:,.{int(speed < 10)}f}"


def print_races(title: str, races: Mapping[str, Mapping[str, float]]) -> None:
    """A column for each race, and how many times quicker earwise is than each peer."""
    names = next(iter(races.values()))
    rows = {name: [rounded(speeds[name]) for speeds in races.values()] for name in names}
    for peer in (name for name in names if not name.startswith("earwise")):
        rows[f"earwise over {peer}"] = [f"{s['earwise'] / s[peer]:.1f}×" for s in races.values()]
    print_table(title, list(races), rows)


def with_interval(values: np.ndarray) -> str:
    """The mean of what is not NaN, and its 95% interval from redrawing the values."""
    values = values[~np.isnan(values)]
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    return "{:.1f} ({:.1f} to {:.1f})".format(values.mean(), *np.percentile(means, [2.5, 97.5]))
