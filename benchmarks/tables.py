"""Results as Markdown, ready for the docs."""

from collections.abc import Mapping, Sequence

import numpy as np


def print_table(title: str, columns: Sequence[str], rows: Mapping[str, Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for name, cells in [("", columns), ("---", ["---:"] * len(columns)), *rows.items()]:
        print("| " + " | ".join([name, *cells]) + " |", flush=True)


def with_interval(values: np.ndarray) -> str:
    """The mean of what is not NaN, and its 95% interval from redrawing the values."""
    values = values[~np.isnan(values)]
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    return "{:.1f} ({:.1f} to {:.1f})".format(values.mean(), *np.percentile(means, [2.5, 97.5]))
