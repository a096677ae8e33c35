"""The speech that was found in a recording, in the forms that other tools take."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from earwise.base.pictures import spans_svg
from earwise.sound.activity import FRAMES_PER_S
from earwise.speech.segments import SegmentRules


@dataclass(frozen=True, eq=False)
class Speech:
    """Where the speech is. Times count from the start of the recording, whatever part was heard.

    Attributes
    ----------
    segments : list of (float, float)
        The start and end of each stretch of speech, in seconds, in order.
    probability : ndarray, shape (n_frames,)
        The probability of speech; frame i covers 10i to 10i + 10 ms after `start_s`.
    duration_s, start_s : float
        The length of what was heard, and where it begins.
    confidence : list of float
        For each segment, the mean probability of its speech, without padding or bridged pauses.
    channels : list of Speech
        With `each_channel`, that of each channel.
    """

    segments: list[tuple[float, float]]
    probability: np.ndarray = field(repr=False)
    duration_s: float
    start_s: float = 0.0
    confidence: list[float] = field(default_factory=list, repr=False)
    channels: list["Speech"] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls, probability: np.ndarray, rules: SegmentRules, duration_s: float, start_s: float
    ) -> "Speech":
        """Apply the rules for segments to a `probability` for each 10 ms."""
        segments, confidence = rules.segments(probability, duration_s), []
        for start, end in segments:
            values = probability[int(start * FRAMES_PER_S) : int(end * FRAMES_PER_S) + 1]
            spoken = values[values >= min(rules.hold, values.max())]
            confidence.append(round(float(spoken.mean()), 3))
        shifted = [(round(a + start_s, 3), round(b + start_s, 3)) for a, b in segments]
        return cls(shifted, probability, duration_s, start_s, confidence)

    @property
    def speech_s(self) -> float:
        """The total length of the segments."""
        return sum((end - start for start, end in self.segments), 0.0)

    def to_dict(self) -> dict[str, Any]:
        """Its part of `earwise listen --json`."""

        def segments(speech: Speech) -> dict[str, Any]:
            return {
                "speech": list(map(list, speech.segments)),
                "confidence": list(speech.confidence),
            }

        times = {"start_s": self.start_s, "duration_s": round(self.duration_s, 6)}
        channels = {"channels": list(map(segments, self.channels))} if self.channels else {}
        return times | segments(self) | channels

    def timestamps(self, rate_hz: float | None = None) -> list[dict[str, float]]:
        """`[{"start": ..., "end": ...}]` in seconds, or with `rate_hz`, in samples.

        Silero's `collect_chunks` takes samples, and faster-whisper's batched pipeline seconds.
        """
        times = [[round(t * rate_hz) if rate_hz else t for t in each] for each in self.segments]
        return [{"start": start, "end": end} for start, end in times]

    def clip_timestamps(self) -> list[float]:
        """`[start, end, start, ...]`, for Whisper's and faster-whisper's `transcribe`.

        With no speech it is `[0, 0]`, since they would take an empty list for the whole recording.
        """
        return [time_s for segment in self.segments for time_s in segment] or [0.0, 0.0]

    def _repr_html_(self) -> str:
        rows = [each.segments for each in self.channels or [self]]
        return (
            f"<p>Speech for {self.speech_s:.2f} s of {self.duration_s:.2f} s, in "
            f"{len(self.segments):,} segments</p>{spans_svg(rows, self.start_s, self.duration_s)}"
        )
