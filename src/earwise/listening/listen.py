"""Listening to one recording."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earwise.listening.levels import watch_levels
from earwise.noise.intrusiveness import Noise, judge_noise, new_survey
from earwise.reverb.room import Room, judge_room
from earwise.reverb.windows import SpeechWindows
from earwise.sound.calibration import KnownLevels
from earwise.sound.sound import Sound
from earwise.sound.sources import Progress, Source, open_source
from earwise.speech.detect import Speech, find_speech
from earwise.speech.models import Model, as_detector
from earwise.speech.segments import SegmentRules

DEMO = Path(__file__).with_name("demo.opus")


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
    """

    file: str | None
    speech: Speech
    noise: Noise
    room: Room
    warnings: list[str]

    @property
    def duration_s(self) -> float:
        return self.speech.duration_s

    def to_dict(self) -> dict[str, Any]:
        """What `earwise listen --json` prints."""
        return {
            "file": self.file,
            "duration_s": round(self.duration_s, 6),
            "speech": [list(segment) for segment in self.speech.segments],
            "noise": self.noise.to_dict(),
            "room": self.room.to_dict(),
            "warnings": list(self.warnings),
        }


def listen(
    source: Source,
    *,
    threshold: float = SegmentRules.threshold,
    min_speech_s: float = SegmentRules.min_speech_s,
    min_pause_s: float = SegmentRules.min_pause_s,
    padding_s: float = SegmentRules.padding_s,
    full_scale_db_spl: float | None = None,
    level_db_spl: float | None = None,
    speech_db_spl: float | None = None,
    model: Model = None,
    progress: Progress | None = None,
) -> Listening:
    """Find the speech in a recording, judge its noise and room, and note its faults, in one pass.

    The options are those of `detect_speech` and `intrusiveness`. The rules for segments do not
    move the pauses in which the noise is measured.
    """
    known = KnownLevels(
        full_scale_db_spl=full_scale_db_spl, level_db_spl=level_db_spl, speech_db_spl=speech_db_spl
    )
    rules = SegmentRules(
        threshold=threshold, min_speech_s=min_speech_s, min_pause_s=min_pause_s, padding_s=padding_s
    )
    warnings: list[str] = []
    with open_source(source, warn=warnings.append, progress=progress) as recording:
        recording.unread = watch_levels(recording.unread, warnings.append)
        survey, windows = new_survey(recording), SpeechWindows(recording.n_channels)
        speech = find_speech(recording, as_detector(model), rules, [survey, windows])
    noise = judge_noise(survey, recording, known)
    file = None if isinstance(source, Sound) else recording.name
    return Listening(file, speech, noise, judge_room(windows), warnings)
