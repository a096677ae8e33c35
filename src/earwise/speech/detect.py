"""Finding the speech in a whole recording."""

import dataclasses
import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from earwise.errors import EarwiseError
from earwise.sound.samples import RATE_HZ
from earwise.sound.sources import Progress, Recording, Source, open_source
from earwise.speech.crosstalk import Powers, without_leaks
from earwise.speech.detector import Detector
from earwise.speech.found import Speech
from earwise.speech.models import AnyDetector, Model, as_detector
from earwise.speech.passes import both_passes
from earwise.speech.segments import SegmentRules
from earwise.speech.timing import frames_in

SHORTEST_S = 0.1


def detect_speech(
    source: Source,
    *,
    threshold: float = SegmentRules.threshold,
    min_speech_s: float = SegmentRules.min_speech_s,
    min_pause_s: float = SegmentRules.min_pause_s,
    padding_s: float = SegmentRules.padding_s,
    max_speech_s: float | None = None,
    start_s: float = 0.0,
    end_s: float | None = None,
    each_channel: bool = False,
    model: Model = None,
    progress: Progress | None = None,
) -> Speech:
    """Find the speech in a recording, on any of its channels.

    Parameters
    ----------
    source : path, Sound, or (samples, rate_hz)
        At least 0.1 s long. A file is read in blocks, so its length is no limit.
    threshold : float
        The probability that speech must reach. Lower it to miss less, raise it for fewer false
        alarms.
    min_speech_s : float
        Shorter speech is dropped, before padding.
    min_pause_s : float
        Shorter pauses are bridged, before and after padding.
    padding_s : float
        Added to both ends of each segment.
    max_speech_s : float
        Longer segments, with their padding, are split at their best pauses.
    start_s, end_s : float
        Hear only this part. Times still count from the start of the recording.
    each_channel : bool
        Also find each channel's own speech, without what leaks into it from the others.
    model : Detector or path, optional
        Another detector than the one that ships.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    rules = SegmentRules(
        threshold=threshold,
        min_speech_s=min_speech_s,
        min_pause_s=min_pause_s,
        padding_s=padding_s,
        max_speech_s=max_speech_s,
    )
    with open_source(source, progress=progress) as recording:
        recording.limit(start_s, end_s)
        return find_speech(recording, as_detector(model), rules, each_channel=each_channel)


class Follower(Protocol):
    """Another judgement, made in the same pass over the recording."""

    def hear(self, block: np.ndarray) -> None:
        """Take the next samples at 16 kHz, shape (n_channels, n_samples)."""

    def follow(self, probability: np.ndarray) -> None:
        """Take the next probabilities. They lag by up to 45 s, and the last pass the end."""


def find_speech(
    recording: Recording,
    detector: AnyDetector,
    rules: SegmentRules,
    followers: Sequence[Follower] = (),
    *,
    each_channel: bool = False,
) -> Speech:
    """Read `recording` to its end."""
    powers = Powers(recording.n_channels)
    apart = recording.n_channels if each_channel and recording.n_channels > 1 else 0
    followers = [*followers, powers] if apart else followers

    def blocks() -> Iterator[np.ndarray]:
        for block in recording.blocks(RATE_HZ):
            for follower in followers:
                follower.hear(block)
            yield block

    pieces = []
    for piece in zip(*_judges(detector, blocks(), recording.n_channels, apart), strict=True):
        pieces.append(np.array(piece))
        for follower in followers:
            follower.follow(piece[0])
    if recording.duration_s < SHORTEST_S:
        raise EarwiseError(
            f"{recording.name}: it lasts {1000 * recording.duration_s:.3g} ms, too short to "
            f"judge; the minimum is {1000 * SHORTEST_S:g} ms."
        )
    rows = np.hstack(pieces)[:, : frames_in(recording.n_samples, recording.rate_hz)]
    pieces.clear()
    if apart:
        rows[1:] = without_leaks(rows[1:], powers, rules.threshold)
    whole, *own = (Speech.of(row, rules, recording.duration_s, recording.start_s) for row in rows)
    return dataclasses.replace(whole, channels=own or [whole]) if each_channel else whole


def _judges(
    detector: AnyDetector, blocks: Iterator[np.ndarray], n_channels: int, apart: int
) -> list[Iterable[np.ndarray]]:
    """The probabilities for all channels together, and then for so many alone. They keep step."""
    judge: Any = both_passes
    if not isinstance(detector, Detector):
        from earwise.speech.sliding import slide as judge
    together, *copies = itertools.tee(blocks, 1 + apart) if apart else [blocks]
    alone = (map(operator.itemgetter([row]), copy) for row, copy in enumerate(copies))
    return [judge(detector, together, n_channels), *(judge(detector, each, 1) for each in alone)]
