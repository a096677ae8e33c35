"""Streams of blocks: limiting them, and cutting them at places that do not depend on the blocks."""

from collections.abc import Iterable, Iterator

import numpy as np

from earwise.errors import EarwiseError


def at_most(blocks: Iterable[np.ndarray], n_values: float, refusal: str) -> Iterator[np.ndarray]:
    """Pass `blocks` on, until they hold more than `n_values` in all."""
    for block in blocks:
        if (n_values := n_values - block.size) < 0:
            raise EarwiseError(refusal)
        yield block


def with_margins(
    blocks: Iterable[np.ndarray], size: int, margin: int, axis: int = 0
) -> Iterator[tuple[np.ndarray, slice]]:
    """Pieces of up to `size` along `axis`, each with the slice to keep. Those slices tile the
    stream, and have `margin` to spare on both sides, except at its two ends."""
    waiting, first = [], 0
    for block in blocks:
        waiting.append(block)
        if sum(each.shape[axis] for each in waiting) > size:
            joined = np.concatenate(waiting, axis).swapaxes(0, axis)
            while len(joined) > size:
                yield joined[:size].swapaxes(0, axis), slice(first, size - margin)
                joined, first = joined[size - 2 * margin :], margin
            waiting = [joined.swapaxes(0, axis)]
    if length := sum(each.shape[axis] for each in waiting):
        yield np.concatenate(waiting, axis), slice(first, length)
