"""Listening to one recording."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from earwise.base.pictures import spans_svg
from earwise.listening.digest import Digest, noise_heights
from earwise.listening.levels import Levels
from earwise.listening.verdict import findings, verdict
from earwise.noise.intrusiveness import Noise, judge_noise, new_survey
from earwise.noise.score import predicted_rating
from earwise.reverb.room import Room, judge_room
from earwise.reverb.windows import SpeechWindows
from earwise.sound.calibration import KnownLevels
from earwise.sound.sources import Progress, Source, as_sound, is_path, open_source
from earwise.speech.detect import find_speech
from earwise.speech.found import Speech
from earwise.speech.models import Model, as_detector
from earwise.speech.segments import SegmentRules


@dataclass(frozen=True, eq=False)
class Listening:
    """What earwise heard in a recording.

    Attributes
    ----------
    file : str or None
        The path as it was given; None for a `Sound`.
    speech : Speech
    noise : Noise
    room : Room
    warnings : list of str
        What is wrong with the recording, a sentence for each fault.
    speech_only, part : bool
        Whether the noise and the room were left unjudged, and whether a time range was given.
    source, mix
        For the report: the recording, and weights that add its channels for playing.
    """

    file: str | None
    speech: Speech
    noise: Noise
    room: Room
    warnings: list[str]
    speech_only: bool = field(default=False, repr=False)
    part: bool = field(default=False, repr=False)
    source: Source | None = field(default=None, repr=False)
    mix: np.ndarray | None = field(default=None, repr=False)

    @property
    def duration_s(self) -> float:
        """The length of what was heard."""
        return self.speech.duration_s

    @property
    def verdict(self) -> str:
        """A few sentences in plain words."""
        return verdict(self)

    def to_dict(self) -> dict[str, Any]:
        """What `earwise listen --json` prints."""
        return {
            "file": self.file,
            **self.speech.to_dict(),
            "noise": self.noise.to_dict(),
            "room": self.room.to_dict(),
            "warnings": list(self.warnings),
        }

    def digest(self) -> Digest:
        """The plain data that a corpus's tables and overview keep of it."""
        shares = (self.noise.spans_s - self.speech.start_s) / self.duration_s
        heights = noise_heights(shares, predicted_rating(self.noise.levels_dba))
        return Digest(self.to_dict(), findings(self), heights)

    def _repr_html_(self) -> str:
        speech, lines = self.speech, [*map("; ".join, findings(self)), *self.warnings]
        rows = [each.segments for each in speech.channels or [speech]]
        return (
            f"<p><b>{html.escape(self.file or 'Sound')}</b><br>{self.verdict}</p>"
            + spans_svg(rows, speech.start_s, self.duration_s)
            + f"<ul>{''.join(f'<li>{html.escape(line)}</li>' for line in lines)}</ul>"
        )


def listen(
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
    speech_only: bool = False,
    full_scale_db_spl: float | None = None,
    level_db_spl: float | None = None,
    speech_db_spl: float | None = None,
    model: Model = None,
    progress: Progress | None = None,
) -> Listening:
    """Find the speech in a recording, judge its noise and room, and note its faults, in one pass.

    Parameters
    ----------
    source : path, Sound, or (samples, rate_hz)
        At least 0.1 s long. A file is read in blocks, so its length is no limit.
    threshold, min_speech_s, min_pause_s, padding_s, max_speech_s : float
        The rules for segments, as for `detect_speech`. They do not move the pauses in which the
        noise is measured.
    start_s, end_s : float
        Hear only this part. Times still count from the start of the recording.
    each_channel : bool
        Also find each channel's own speech, without what leaks into it from the others.
    speech_only : bool
        Leave out the noise and the room, which is quicker.
    full_scale_db_spl, level_db_spl, speech_db_spl : float, optional
        One calibration, as for `intrusiveness`. Without one, the speech is put at 79 dB SPL.
    model : Detector or path, optional
        Another detector than the one that ships.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    known = KnownLevels(
        full_scale_db_spl=full_scale_db_spl, level_db_spl=level_db_spl, speech_db_spl=speech_db_spl
    )
    rules = SegmentRules(
        threshold=threshold,
        min_speech_s=min_speech_s,
        min_pause_s=min_pause_s,
        padding_s=padding_s,
        max_speech_s=max_speech_s,
    )
    warnings: list[str] = []
    source = source if is_path(source) else as_sound(source)
    with open_source(source, warn=warnings.append, progress=progress) as recording:
        recording.limit(start_s, end_s)
        levels = Levels(recording.n_channels)
        recording.unread = levels.watch(recording.unread, warnings.append)
        judges = (
            None if speech_only else (new_survey(recording), SpeechWindows(recording.n_channels))
        )
        detector = as_detector(model)
        speech = find_speech(recording, detector, rules, judges or (), each_channel=each_channel)
    noise, room = Noise(), Room()
    if judges:
        survey, windows = judges
        noise, room = judge_noise(survey, recording, known), judge_room(windows, recording.start_s)
    file, kept = (recording.name, Path(source).absolute()) if is_path(source) else (None, source)
    part = bool(start_s or end_s)
    return Listening(file, speech, noise, room, warnings, speech_only, part, kept, levels.mix())
