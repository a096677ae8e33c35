"""How intrusive the noise in a recording is, with no clean reference."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from earwise.errors import EarwiseError
from earwise.noise.background import find_background
from earwise.noise.sample import Summary, density_and_loudness
from earwise.noise.score import predicted_rating
from earwise.noise.survey import A_WEIGHTED, AUDIBLE, Survey
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.calibration import LOUDEST_DB_SPL, Calibration, KnownLevels
from earwise.sound.sources import Progress, Recording, Source, open_source
from earwise.speech.detect import find_speech
from earwise.speech.models import Model, as_detector
from earwise.speech.segments import SegmentRules

SPEECH_DB_SPL = 79.0  # the listening level of telephone tests
_NOMINAL_FULL_SCALE_DB_SPL = SPEECH_DB_SPL + 26  # such tests keep speech 26 dB under full scale
_MOST_STRETCHES = 64
_MEASURED_SHARE, _LEAST_MEASURED_S = 0.05, 0.25


@dataclass(frozen=True, kw_only=True, eq=False)
class Noise:
    """The noise in a recording. What cannot be measured is None; in a silent one, everything.

    Attributes
    ----------
    intrusiveness : float
        On ITU-T P.835's background scale: 1 is very intrusive, and 5 not noticeable.
    level_dba : float
        The A-weighted equivalent level of all the pauses; never under 0.
    snr_db : float
        The speech while it is active, over the noise; both unweighted.
    spikes_per_s, mean_spikes_per_s, least_spikes_per_s : float
        The spike density that is exceeded 5% of the time (D5), its mean, and D95.
    loudness_sone, n5_sone : float
        The mean ISO 532-1 loudness, and that which is exceeded 5% of the time.
    worst_s : (float, float)
        The start and end of the loudest stretch of noise.
    measured_in : {"pauses", "floor"}
        With under 0.5 s of pauses, the dips in the speech stand in; they miss noise that comes
        and goes.
    calibration : Calibration
    spans_s, levels_dba : ndarray, shapes (n_stretches, 2) and (n_stretches,)
        The pauses, in stretches of up to 0.5 s, and the level of each.
    """

    intrusiveness: float | None = None
    level_dba: float | None = None
    snr_db: float | None = None
    spikes_per_s: float | None = None
    mean_spikes_per_s: float | None = None
    least_spikes_per_s: float | None = None
    loudness_sone: float | None = None
    n5_sone: float | None = None
    worst_s: tuple[float, float] | None = None
    measured_in: Literal["pauses", "floor"] | None = None
    calibration: Calibration | None = None
    spans_s: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)), repr=False)
    levels_dba: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The `noise` part of `earwise listen --json`."""

        def rounded(value: float | None, digits: int | None) -> float | None:
            return None if value is None else round(value, digits)

        return {
            "intrusiveness": rounded(self.intrusiveness, 2),
            "spikes_per_s": rounded(self.spikes_per_s, None),
            "level_dba": rounded(self.level_dba, 1),
            "loudness_sone": rounded(self.loudness_sone, 2),
            "snr_db": rounded(self.snr_db, 1),
            "worst_s": self.worst_s and list(self.worst_s),
            "measured_in": self.measured_in,
            "calibration": self.calibration and self.calibration.basis,
            "full_scale_db_spl": self.calibration and round(self.calibration.full_scale_db_spl, 1),
        }


def intrusiveness(
    source: Source,
    *,
    full_scale_db_spl: float | None = None,
    level_db_spl: float | None = None,
    speech_db_spl: float | None = None,
    pauses_s: Iterable[tuple[float, float]] | None = None,
    code_everything: bool = False,
    model: Model = None,
    progress: Progress | None = None,
) -> Noise:
    """Rate the noise in a recording, from the pauses in its speech.

    Parameters
    ----------
    source : Sound or path
    full_scale_db_spl, level_db_spl, speech_db_spl : float, optional
        One calibration: the level of samples with an RMS of 1, of the whole recording, or of its
        speech. Without one, a `Sound`'s own is used, or else the speech is put at 79 dB SPL; where
        there is no speech, full scale is assumed to be 105 dB SPL.
    pauses_s : iterable of (start, end), optional
        Measure here, and not in the pauses that the detector finds. For a track of noise alone,
        give `[(0, math.inf)]`.
    code_everything : bool
        Measure density and loudness in all the pauses, and not in a sample with forecasts for the
        rest. The level and the rating always rest on all of them.
    model : Detector or path, optional
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    known = KnownLevels(
        full_scale_db_spl=full_scale_db_spl, level_db_spl=level_db_spl, speech_db_spl=speech_db_spl
    )
    if pauses_s is not None:
        pauses_s = list(pauses_s)
        if not (pauses_s and all(np.shape(p) == (2,) and 0 <= p[0] < p[1] for p in pauses_s)):
            raise EarwiseError(
                "pauses_s must hold (start, end) pairs in seconds, with 0 <= start < end."
            )
    with open_source(source, progress=progress) as recording:
        survey = Survey(
            recording.n_channels, math.inf if code_everything else _MOST_STRETCHES, pauses_s
        )
        find_speech(recording, as_detector(model), SegmentRules(), [survey])
    if pauses_s is not None and any(start >= recording.duration_s for start, _ in pauses_s):
        raise EarwiseError(
            f"{recording.name}: a pause starts after its end, at {recording.duration_s:.2f} s."
        )
    return judge_noise(survey, recording, known, code_everything=code_everything)


def new_survey(recording: Recording) -> Survey:
    """The follower whose findings `judge_noise` takes, at default settings."""
    return Survey(recording.n_channels, _MOST_STRETCHES, None)


def judge_noise(
    survey: Survey, recording: Recording, known: KnownLevels, *, code_everything: bool = False
) -> Noise:
    """Finish a survey that has followed all of `recording`."""
    survey.finish()
    mean = survey.total / survey.n_frames
    known = known.or_full_scale(recording.full_scale_db_spl)
    if not mean[AUDIBLE]:
        _calibrate(known, 0, None, recording.name)  # which refuses a level for silence
        return Noise()
    noise, speech, in_pauses, pauses = find_background(survey)
    calibration = _calibrate(known, mean[AUDIBLE], speech, recording.name)

    def db_spl(power: Any) -> Any:
        return np.maximum(calibration.full_scale_db_spl + 10 * np.log10(power + 1e-300), 0)

    if db_spl(mean[AUDIBLE]) > LOUDEST_DB_SPL + 1:
        raise EarwiseError(
            f"{recording.name}: with full scale at {calibration.full_scale_db_spl:.0f} dB SPL it "
            f"would be at {db_spl(mean[AUDIBLE]):.0f} dB SPL, which is impossible. "
            "Check its calibration."
        )
    drawn = (survey.sample if in_pauses else survey.dips).draw(math.inf)
    budget_s = max(_MEASURED_SHARE * recording.duration_s, _LEAST_MEASURED_S)
    level_dba, levels_dba = float(db_spl(noise[A_WEIGHTED])), db_spl(pauses["power"][:, A_WEIGHTED])
    spans_s = np.c_[pauses["start"], pauses["start"] + pauses["frames"]] / FRAMES_PER_S
    spans_s = (recording.start_s + spans_s).round(3)
    density = loudness = Summary(None, None, None) if level_dba else Summary(0, 0, 0)
    if drawn:
        density, loudness = density_and_loudness(
            [(samples * calibration.pascals, weight) for samples, weight in drawn],
            math.inf if code_everything else budget_s,
        )
    return Noise(
        intrusiveness=float(predicted_rating(level_dba)),
        level_dba=level_dba,
        snr_db=10 * math.log10(speech / noise[AUDIBLE]) if speech and level_dba else None,
        spikes_per_s=density.high,
        mean_spikes_per_s=density.mean,
        least_spikes_per_s=density.low,
        loudness_sone=loudness.mean,
        n5_sone=loudness.high,
        worst_s=tuple(spans_s[levels_dba.argmax()].tolist()) if in_pauses and level_dba else None,
        measured_in="pauses" if in_pauses else "floor",
        calibration=calibration,
        spans_s=spans_s,
        levels_dba=levels_dba,
    )


def _calibrate(known: KnownLevels, power: float, speech: float | None, name: str) -> Calibration:
    if known.full_scale_db_spl is not None:
        return Calibration(known.full_scale_db_spl, "full scale")
    if known.level_db_spl is not None:
        return Calibration.matching(power, known.level_db_spl, "known level", name)
    level_db_spl = SPEECH_DB_SPL if known.speech_db_spl is None else known.speech_db_spl
    if speech:
        return Calibration.matching(speech, level_db_spl, "speech", name)
    # Samples beyond full scale are in some other unit, and would come out impossibly loud.
    excess_db = 10 * math.log10(max(power, 1))
    return Calibration(
        _NOMINAL_FULL_SCALE_DB_SPL + level_db_spl - SPEECH_DB_SPL - excess_db, "assumed"
    )
