"""Names for outputs, by which no two recordings collide."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def short_names(paths: Sequence[str]) -> list[str]:
    """A name without white space for each path: its stem, lengthened only where two collide."""

    def joined(parts: Sequence[str]) -> str:
        return "_".join("_".join(parts).split())

    def longer(number: int) -> str:
        return joined([(path := Path(paths[number])).parent.name, path.name]).lstrip("_.")

    return _distinct([joined([Path(path).stem]) for path in paths], longer)


def mirrored_names(paths: Sequence[str], given: Iterable[str]) -> list[str]:
    """Each path without its extension, below the deepest folder that holds all that were `given`.

    Where two would collide, even in case alone, they keep their extensions, and then get numbers.
    """
    places = (Path(os.path.abspath(each)) for each in given)  # noqa: PTH100, as links must stay
    folders = {place if os.path.isdir(place) else place.parent for place in places}
    levels = zip(*(folder.parts for folder in folders), strict=False)
    depth = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    below = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100
    below = [parts[min(max(depth, 1), len(parts) - 1) :] for parts in below]
    stems = ["/".join([*parts[:-1], Path(parts[-1]).stem]) for parts in below]
    return _distinct(stems, lambda number: "/".join(below[number]))


def _distinct(short: list[str], longer: Callable[[int], str]) -> list[str]:
    counts = Counter(name.casefold() for name in short)
    names, taken = [], {name for name, count in counts.items() if count == 1}
    for number, name in enumerate(short):
        if counts[name.casefold()] > 1:
            name, count = (stem := longer(number)), 1
            while name.casefold() in taken:
                count += 1
                name = f"{stem}_{count}"
            taken.add(name.casefold())
        names.append(name)
    return names
