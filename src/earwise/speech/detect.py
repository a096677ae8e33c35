"""Finding the speech in a whole recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from earwise.ear.log_levels import RATE_HZ
from earwise.errors import EarwiseError
from earwise.sound.sources import Progress, Recording, Source, open_source
from earwise.speech.detector import Detector
from earwise.speech.models import AnyDetector, Model, as_detector
from earwise.speech.passes import both_passes
from earwise.speech.segments import SegmentRules
from earwise.speech.timing import frames_in

SHORTEST_S = 0.1


@dataclass(frozen=True, eq=False)
class Speech:
    """Where the speech is.

    Attributes
    ----------
    segments : list of (float, float)
        The start and end of each stretch of speech, in seconds, in order.
    probability : ndarray, shape (n_frames,)
        The probability of speech; frame i covers 10i to 10i + 10 ms.
    duration_s : float
        The length of the recording.
    """

    segments: list[tuple[float, float]]
    probability: np.ndarray = field(repr=False)
    duration_s: float

    @property
    def speech_s(self) -> float:
        """The total length of the segments."""
        return sum((end - start for start, end in self.segments), 0.0)


def detect_speech(
    source: Source,
    *,
    threshold: float = SegmentRules.threshold,
    min_speech_s: float = SegmentRules.min_speech_s,
    min_pause_s: float = SegmentRules.min_pause_s,
    padding_s: float = SegmentRules.padding_s,
    model: Model = None,
    progress: Progress | None = None,
) -> Speech:
    """Find the speech in a recording, on any of its channels.

    Parameters
    ----------
    source : Sound or path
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
    model : Detector or path, optional
        Another detector than the one that ships.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    rules = SegmentRules(
        threshold=threshold, min_speech_s=min_speech_s, min_pause_s=min_pause_s, padding_s=padding_s
    )
    with open_source(source, progress=progress) as recording:
        return find_speech(recording, as_detector(model), rules)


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
) -> Speech:
    """Read `recording` to its end."""

    def blocks() -> Iterator[np.ndarray]:
        for block in recording.blocks(RATE_HZ):
            for follower in followers:
                follower.hear(block)
            yield block

    if isinstance(detector, Detector):
        judged = both_passes(detector, blocks(), recording.n_channels)
    else:
        from earwise.speech.sliding import slide

        judged = slide(detector, blocks(), recording.n_channels)
    pieces = []
    for piece in judged:
        pieces.append(piece)
        for follower in followers:
            follower.follow(piece)
    if recording.duration_s < SHORTEST_S:
        raise EarwiseError(
            f"{recording.name}: it lasts {1000 * recording.duration_s:.3g} ms, too short to "
            f"judge; the minimum is {1000 * SHORTEST_S:g} ms."
        )
    probability = np.concatenate(pieces)[: frames_in(recording.n_samples, recording.rate_hz)]
    segments = rules.segments(probability, recording.duration_s)
    return Speech(segments, probability, recording.duration_s)
