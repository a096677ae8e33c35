"""Names for outputs, by which no two recordings collide."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path


def short_names(paths: Sequence[str]) -> list[str]:
    """A name without white space for each path: its stem, lengthened only where two collide."""

    def joined(parts: Sequence[str]) -> str:
        return "_".join("_".join(parts).split())

    def longer(number: int) -> str:
        return joined([(path := Path(paths[number])).parent.name, path.name]).lstrip("_.")

    return _distinct([joined([Path(path).stem]) for path in paths], longer, {})


def mirrored_names(
    paths: Sequence[str], given: Iterable[str], earlier: Mapping[str, str]
) -> list[str]:
    """Each path without its extension, below the deepest folder that holds all that were `given`.

    Where two would collide, even in case alone, they keep their extensions, and then get numbers.
    A path that has an `earlier` name keeps it, whatever has come or gone beside it.
    """
    places = (Path(os.path.abspath(each)) for each in given)  # noqa: PTH100, as links must stay
    folders = {place if os.path.isdir(place) else place.parent for place in places}
    levels = zip(*(folder.parts for folder in folders), strict=False)
    depth = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    below = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100
    below = [parts[min(max(depth, 1), len(parts) - 1) :] for parts in below]
    stems = ["/".join([*parts[:-1], Path(parts[-1]).stem]) for parts in below]
    settled = {number: earlier[path] for number, path in enumerate(paths) if path in earlier}
    return _distinct(stems, lambda number: "/".join(below[number]), settled)


def _distinct(
    short: list[str], longer: Callable[[int], str], settled: Mapping[int, str]
) -> list[str]:
    """The first claim on a name wins: the settled ones, then short ones that only one wants."""
    counts = Counter(name.casefold() for name in short)
    unique = [(number, name) for number, name in enumerate(short) if counts[name.casefold()] == 1]
    names, taken = dict[int, str](), set[str]()
    for number, name in [*settled.items(), *unique]:
        if number not in names and name.casefold() not in taken:
            names[number] = name
            taken.add(name.casefold())
    for number in range(len(short)):
        if number not in names:
            name, count = (stem := longer(number)), 1
            while name.casefold() in taken:
                count += 1
                name = f"{stem}_{count}"
            names[number] = name
            taken.add(name.casefold())
    return [names[number] for number in range(len(short))]
