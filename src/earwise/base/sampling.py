"""A bounded sample of a stream, by priority sampling (Duffield, Lund and Thorup 2007).

The larger an item, the likelier it is kept, and its weight then undoes the favour.
"""

import heapq
import math
from typing import Generic, TypeVar

T = TypeVar("T")
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, in place of random numbers


class Sample(Generic[T]):
    """Keeps at most `capacity` of the items that it is offered; the choice is deterministic."""

    def __init__(self, capacity: float) -> None:
        self._capacity, self._n_offered = capacity, 0
        self._kept: list[tuple[float, int, float, T]] = []  # priority, number, size, item

    def offer(self, item: T, size: float) -> None:
        self._n_offered += 1
        entry = (size / (self._n_offered * _GOLDEN % 1), self._n_offered, size, item)
        if len(self._kept) <= self._capacity:  # one spare, whose priority gives the weights
            heapq.heappush(self._kept, entry)
        else:
            heapq.heappushpop(self._kept, entry)

    def draw(self, most: float) -> list[tuple[T, float]]:
        """Up to `most` items, each with the number of items that it stands for."""
        ranked = sorted(self._kept, reverse=True)
        count = int(min(most, self._capacity, len(ranked)))
        cut = ranked[count][0] if count < len(ranked) else 0
        return [(item, max(1, cut / size)) for _, _, size, item in ranked[:count]]
