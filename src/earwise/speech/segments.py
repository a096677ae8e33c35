"""From a probability for each frame to stretches of speech."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwise.errors import EarwiseError
from earwise.sound.activity import FRAMES_PER_S, bridge, runs

_HOLD = 0.5  # speech extends either way while its odds stay above this share of the threshold's
_MS_PER_FRAME = 1000 // FRAMES_PER_S
_LEAST_LIMIT_S, _SHORTEST_PIECE_MS = 0.1, 1000
_PAUSE_WINDOW = np.hanning(23)[1:-1]  # frames; of equally deep dips, the longer is the better pause


@dataclass(frozen=True, kw_only=True)
class SegmentRules:
    """How probabilities become segments; `earwise.detect_speech` describes each rule."""

    threshold: float = 0.93
    min_speech_s: float = 0.1
    min_pause_s: float = 0.1
    padding_s: float = 0.05
    max_speech_s: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise EarwiseError(f"The threshold must be between 0 and 1, got {self.threshold}.")
        for name, seconds in (
            ("shortest speech", self.min_speech_s),
            ("shortest pause", self.min_pause_s),
            ("padding", self.padding_s),
        ):
            if not 0 <= seconds < math.inf:
                raise EarwiseError(f"The {name} must be 0 seconds or more, got {seconds}.")
        if self.max_speech_s is not None and not self.max_speech_s >= _LEAST_LIMIT_S:
            raise EarwiseError(
                f"The longest speech must be {_LEAST_LIMIT_S} s or more, got {self.max_speech_s}."
            )

    @property
    def hold(self) -> float:
        """The probability above which speech that has reached the threshold goes on."""
        odds = _HOLD * self.threshold / (1 - self.threshold)
        return odds / (1 + odds)

    def segments(self, probability: np.ndarray, duration_s: float) -> list[tuple[float, float]]:
        """Ordered (start, end) pairs in seconds, to the millisecond, within the recording."""
        spans = runs(probability >= (hold := self.hold))
        if len(spans):  # each slice also holds the gap that follows, which is lower
            spans = spans[np.maximum.reduceat(probability, spans[:, 0]) >= self.threshold]

        shortest_ms, pause_ms, padding_ms = (
            round(1000 * min(seconds, 2 * duration_s))
            for seconds in (self.min_speech_s, self.min_pause_s, self.padding_s)
        )
        last_ms = math.floor(1000 * duration_s)
        spans = bridge(np.minimum(spans * _MS_PER_FRAME, last_ms), pause_ms)
        spans = spans[spans[:, 1] - spans[:, 0] >= max(shortest_ms, 1)]
        spans = bridge(np.clip(spans + np.array([-padding_ms, padding_ms]), 0, last_ms), pause_ms)
        limit_ms = math.floor(1000 * min(self.max_speech_s or math.inf, 2 * duration_s) + 1e-6)
        return [
            (start / 1000, end / 1000)
            for span in spans.tolist()
            for start, end in itertools.pairwise(_cuts(probability, span, limit_ms, padding_ms))
            # A piece may lie wholly in a pause that was bridged.
            if probability[start // _MS_PER_FRAME : -(-end // _MS_PER_FRAME)].max() >= hold
        ]


def _cuts(probability: np.ndarray, span: list[int], limit: int, padding: int) -> Iterator[int]:
    """The edges of pieces that are no longer than `limit`, each ending in its best pause; in ms."""
    margin, half = min(_SHORTEST_PIECE_MS + padding, limit // 4), len(_PAUSE_WINDOW) // 2
    start, end = span
    yield start
    while end - start > limit:
        first = -(-(start + margin) // _MS_PER_FRAME)
        last = min(start + limit, end - margin) // _MS_PER_FRAME
        around = probability.take(np.arange(first - half, last + half + 1), mode="clip")
        around = np.clip(around, 1e-6, 1 - 1e-6, dtype=float)
        odds = np.convolve(np.log(around / (1 - around)), _PAUSE_WINDOW, "valid")
        yield (start := (last - int(odds[::-1].argmin())) * _MS_PER_FRAME)
    yield end
