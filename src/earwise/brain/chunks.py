"""Dividing a space into compact groups of patches that fit in memory."""

from typing import NamedTuple

import numpy as np

from earwise.brain.space import Space
from earwise.brain.sums import SharedSums


class Chunk(NamedTuple):
    rows: np.ndarray  # its patches
    used: np.ndarray  # their members, as indices into `used_locations`
    sums: SharedSums
    islands: np.ndarray  # for each of those, a number shared with all that patches link it to


def used_locations(space: Space) -> np.ndarray:
    """Those that any patch holds, in order."""
    return np.unique(np.concatenate(space.patches))


def divide(space: Space, most: int) -> list[Chunk]:
    """Grow each group outwards from a patch, so that its patches share many locations."""
    from scipy import sparse

    n, used = len(space.names), used_locations(space)
    graph = sparse.csr_array((np.ones(len(space.edges)), space.edges.astype(np.int32).T), (n, n))
    groups, left = [np.zeros(0, int)], np.arange(n)
    while len(left):
        grown = np.arange(len(left))
        if len(left) > most:
            grown = sparse.csgraph.breadth_first_order(graph[left][:, left], 0, False, False)[:most]
        if len(groups[-1]) + len(grown) > most:
            groups.append(left[:0])
        groups[-1], left = np.r_[groups[-1], left[grown]], np.delete(left, grown)

    chunks = []
    for rows in groups:
        held = np.unique(np.concatenate([space.patches[row] for row in rows]))
        members = np.zeros((len(rows), len(held)), bool)
        for flags, row in zip(members, rows, strict=True):
            flags[np.searchsorted(held, space.patches[row])] = True
        linked = sparse.csr_array(members)
        islands = sparse.csgraph.connected_components(linked.T @ linked)[1]
        chunks.append(Chunk(rows, np.searchsorted(used, held), SharedSums.plan(members), islands))
    return chunks
