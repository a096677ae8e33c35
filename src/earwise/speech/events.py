"""The starts and ends of speech in live sound, as they happen."""

import functools
import math
from collections.abc import Iterator
from typing import IO, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earwise.errors import EarwiseError
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.sources import report_fault
from earwise.speech.models import Model
from earwise.speech.segments import SegmentRules
from earwise.speech.stream import SpeechStream


class Event(NamedTuple):
    """The start or the end of some speech in live sound.

    Attributes
    ----------
    kind : {"start", "end"}
    time_s : float
        When it happened, from the start of the sound.
    heard_s : float
        How much sound had come when that was known.
    """

    kind: Literal["start", "end"]
    time_s: float
    heard_s: float

    def to_dict(self) -> dict[str, Any]:
        """What `earwise listen - --json` prints."""
        return {"event": self.kind, "time_s": self.time_s, "heard_s": self.heard_s}


class SpeechEvents:
    """Takes blocks as `SpeechStream` does, and gives each start and end as soon as it is sure.

    The rules are those of `detect_speech`, but for two that would cost time: `min_speech_s` is 0
    by default, and padding bridges no pause, though a segment may begin where the last one
    ended. Starts and ends alternate, and their times do not depend on the sizes of the blocks.

    Parameters
    ----------
    rate_hz : int
        The sample rate of the blocks.
    threshold, min_speech_s, min_pause_s, padding_s : float
    model : Detector or path, optional
        Another detector than the one that ships.
    """

    def __init__(
        self,
        rate_hz: float,
        *,
        threshold: float = SegmentRules.threshold,
        min_speech_s: float = 0.0,
        min_pause_s: float = SegmentRules.min_pause_s,
        padding_s: float = SegmentRules.padding_s,
        model: Model = None,
    ) -> None:
        self._rules = SegmentRules(
            threshold=threshold,
            min_speech_s=min_speech_s,
            min_pause_s=min_pause_s,
            padding_s=padding_s,
        )
        self._stream = SpeechStream(rate_hz, model=model)
        self._shortest = round(min_speech_s * FRAMES_PER_S, 6)
        self._patience = round(max(min_pause_s, padding_s) * FRAMES_PER_S, 6)
        self._n_frames = self._rise = 0  # the second is where the odds last rose past the hold
        self._first = self._last = -1  # of the speech that has reached the threshold
        self._speaking, self._ended_s = False, 0.0

    def push(self, samples: ArrayLike) -> list[Event]:
        """Take the next block, as `SpeechStream.push` does, and return the events it made sure."""
        return self._follow(self._stream.push(samples))

    def close(self) -> list[Event]:
        """End the sound, and with it any speech."""
        return self._follow(self._stream.close()) + self._end()

    @property
    def heard_s(self) -> float:
        """How much sound has come, to the millisecond."""
        return math.floor(1000 * self._stream.duration_s) / 1000

    def _follow(self, probability: np.ndarray) -> list[Event]:
        rules, hold, events = self._rules, self._rules.hold, []
        for value in probability.tolist():
            self._n_frames += 1
            if value < hold:
                self._rise = self._n_frames
            elif value >= rules.threshold or self._last > self._rise:
                self._first = self._rise if self._first < 0 else self._first
                self._last = self._n_frames
            if self._first < 0:
                continue
            if not self._speaking and self._last - self._first >= self._shortest:
                start_s = max(self._first / FRAMES_PER_S - rules.padding_s, self._ended_s)
                events.append(Event("start", round(start_s, 3), self.heard_s))
                self._speaking = True
            if self._n_frames - self._last >= max(self._patience, 1):
                events += self._end()
        return events

    def _end(self) -> list[Event]:
        spoke, end_s = self._speaking, self._last / FRAMES_PER_S + self._rules.padding_s
        self._speaking, self._first, self._last = False, -1, -1
        if not spoke:
            return []
        self._ended_s = min(round(end_s, 3), self.heard_s)
        return [Event("end", self._ended_s, self.heard_s)]


def speech_events(
    stream: IO[bytes],
    *,
    rate_hz: int | None = None,
    n_channels: int | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Iterator[Event]:
    """Follow a pipe or a socket's file to its end, and yield each event as it happens.

    Parameters
    ----------
    stream : binary file
        In any format that can be decoded without seeking; or with `rate_hz`, bare samples.
    rate_hz, n_channels, encoding
        Of bare samples; by default one channel of `s16le`. The others are `s24le`, `s32le`,
        `f32le`, `f64le`, `s16be`, `u8`, `mulaw` and `alaw`.
    **options
        Those of `SpeechEvents`.
    """
    from earwise.sound.pipes import open_pipe

    if rate_hz is None and (n_channels is not None or encoding):
        raise EarwiseError("Bare samples need their sample rate too.")
    raw = None
    if rate_hz is not None:
        raw = rate_hz, 1 if n_channels is None else n_channels, encoding or "s16le"
    SpeechEvents(16_000, **options)  # refuse bad options and load now, before the sound comes

    name = "The stream"
    with open_pipe(stream, name, functools.partial(report_fault, name), raw) as recording:
        events = SpeechEvents(recording.rate_hz, **options)
        try:
            for block in recording.unread:
                yield from events.push(block)
        except EarwiseError:
            yield from events.close()  # so that every start has its end
            raise
        yield from events.close()
