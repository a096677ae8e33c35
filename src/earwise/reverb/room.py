"""Judging a room from the speech in it."""

import functools
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earwise.base.networks import session
from earwise.ear.dual_resonance import Drnl, log_spaced
from earwise.ear.efferent import WINDOW_FRAMES
from earwise.ear.excitation import excite
from earwise.reverb.context import pattern_ratio
from earwise.reverb.hearing import DRIEST_DB, LEVEL_DB_SPL, room_levels
from earwise.reverb.windows import SpeechWindows, Window
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.samples import HOP, RATE_HZ, at_level
from earwise.sound.sources import Progress, Source, open_source
from earwise.speech.detect import find_speech
from earwise.speech.models import Model, as_detector
from earwise.speech.segments import SegmentRules

_CATEGORIES = {
    20: "dry",
    12: "slightly reverberant",
    4: "reverberant",
    -math.inf: "very reverberant",
}
_MOST_LOG_ERROR = 0.5  # a reverberation time that is less sure than this is withheld
_BANK = Drnl.design(log_spaced(16), RATE_HZ)  # summed over channels, more would add little
_FRAMES_PER_RATIO = 450  # the efferent ear hears one second in so many frames of a window
_SETTLING_FRAMES = 5


@dataclass(frozen=True, eq=False)
class Room:
    """How reverberant the speech is. With no speech, every figure is None.

    Attributes
    ----------
    c50_db : float or None
        The clarity: the energy that reaches the microphone within 50 ms of the direct sound, over
        the energy after. 30 means 30 or more.
    c50_error_db : float or None
        The mean error to expect of that, from one window. It grows with noise and with brevity.
    rt60_s : float or None
        The time in which the room decays by 60 dB, at 500 to 1,000 Hz; None if too little of the
        decay can be heard.
    mean_to_peak : float or None
        Of the excitation pattern over a second of speech. Reverberation raises it; so does noise.
    spans_s, c50s_db : ndarray, shapes (n, 2) and (n,)
        The windows that were sampled, and the clarity in each.
    """

    c50_db: float | None = None
    c50_error_db: float | None = None
    rt60_s: float | None = None
    mean_to_peak: float | None = None
    spans_s: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)), repr=False)
    c50s_db: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False)

    @property
    def category(self) -> str | None:
        """From "dry" to "very reverberant"."""
        if self.c50_db is None:
            return None
        return next(name for least, name in _CATEGORIES.items() if round(self.c50_db) >= least)

    def to_dict(self) -> dict[str, Any]:
        """The `room` part of `earwise listen --json`."""
        digits = {"c50_db": 1, "c50_error_db": 1, "rt60_s": 2, "mean_to_peak": 3}
        return {name: (x := getattr(self, name)) and round(x, n) for name, n in digits.items()}


def reverberation(source: Source, *, model: Model = None, progress: Progress | None = None) -> Room:
    """Estimate the clarity and reverberation time of a room from speech recorded in it.

    Parameters
    ----------
    source : Sound or path
        Its gain does not matter. Of a long recording, up to four minutes are sampled.
    model : Detector or path, optional
        Another detector than the one that ships, to find the speech.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    with open_source(source, progress=progress) as recording:
        windows = SpeechWindows(recording.n_channels)
        find_speech(recording, as_detector(model), SegmentRules(), [windows])
    return judge_room(windows)


def judge_room(windows: SpeechWindows, start_s: float = 0.0) -> Room:
    """Finish with `windows` that have followed a recording from `start_s` on."""
    drawn = windows.finish()
    if not drawn:
        return Room()
    kept, weights = zip(*drawn, strict=True)
    each = np.array([guess_room(window.samples) for window in kept])
    mean = Guess(*np.average(each, axis=0, weights=weights).tolist())
    ratios = [ratio for window in kept for ratio in _ratios(window) if not math.isnan(ratio)]
    audible = mean.log_rt60_error <= _MOST_LOG_ERROR and mean.c50_db < DRIEST_DB - 2
    return Room(
        c50_db=min(round(mean.c50_db, 6), DRIEST_DB),
        c50_error_db=mean.c50_error_db,
        rt60_s=math.exp(mean.log_rt60) if audible else None,
        mean_to_peak=float(np.mean(ratios)) if ratios else None,
        spans_s=start_s
        + np.array([(w.start, w.start + len(w.speech)) for w in kept]) / FRAMES_PER_S,
        c50s_db=each[:, 0],
    )


class Guess(NamedTuple):
    c50_db: float
    log_rt60: float
    c50_error_db: float
    log_rt60_error: float


def guess_room(samples: np.ndarray) -> Guess:
    """What the network makes of 0.2 s or more of speech, as float32 at 16 kHz."""
    outputs = session(_graph()).run(None, {"levels": room_levels(samples)[None]})
    c50_db, log_rt60, *log_errors = outputs[0][0].tolist()
    return Guess(min(c50_db, DRIEST_DB), log_rt60, *map(math.exp, log_errors))


@functools.cache
def _graph() -> bytes:
    return Path(__file__).with_name("room.onnx").read_bytes()


def _ratios(window: Window) -> list[float]:
    """The mean-to-peak ratios of the seconds that hold most speech, each at 48 dB SPL."""
    spoken, length = np.flatnonzero(window.speech), WINDOW_FRAMES + _SETTLING_FRAMES
    starts = range(spoken[0], max(spoken[-1] + 2 - length, spoken[0] + 1), length)
    counts = {start: window.speech[start : start + length].sum() for start in starts}
    ratios = []
    for start in sorted(starts, key=lambda start: -counts[start])[
        : len(window.speech) // _FRAMES_PER_RATIO or 1
    ]:
        if counts[start] >= max(counts.values()) / 2:
            second = window.samples[start * HOP : min(start + length, spoken[-1] + 1) * HOP]
            pascals = at_level(second - second.mean(), LEVEL_DB_SPL).samples
            pattern = excite(_BANK, [pascals], 1, np.zeros(1)).values
            ratios.append(pattern_ratio(pattern[_SETTLING_FRAMES:]))
    return ratios
