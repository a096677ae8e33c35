"""A bounded, even sample of any amount of sound, as excerpts of one channel at 16 kHz."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from earwise.base.sampling import Sample
from earwise.sound.samples import HOP, RATE_HZ, strongest_channel
from earwise.sound.sources import Source, open_source

_EXCERPT = 30 * RATE_HZ
_MOST_FILES = 2_000  # of more, only so many are opened


class Excerpt(NamedTuple):
    source: int  # its number in the list of sources
    start: int  # in 10 ms frames
    samples: np.ndarray


def excerpts(sources: list[Source], most: int) -> tuple[list[Excerpt], dict[int, float]]:
    """Up to `most` excerpts of up to 45 s, in order, and the duration of each source read."""
    sample, durations_s = Sample[Excerpt](most), {}
    for number in range(0, len(sources), -(-len(sources) // _MOST_FILES) or 1):
        with open_source(sources[number]) as recording:
            start = 0
            for piece in _pieces(recording.blocks(RATE_HZ)):
                if (samples := strongest_channel(piece)).any():
                    sample.offer(Excerpt(number, start // HOP, samples.copy()), len(samples))
                start += len(samples)
        durations_s[number] = recording.duration_s
    drawn = (excerpt for excerpt, _ in sample.draw(most))
    return sorted(drawn, key=lambda excerpt: excerpt[:2]), durations_s


def _pieces(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    waiting: list[np.ndarray] = []
    for block in blocks:
        waiting.append(block)
        while sum(each.shape[1] for each in waiting) >= 1.5 * _EXCERPT:
            piece, rest = np.hsplit(np.hstack(waiting), [_EXCERPT])
            waiting = [rest]
            yield piece
    if waiting:
        yield np.hstack(waiting)
