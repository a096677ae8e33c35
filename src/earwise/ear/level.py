"""The equivalent continuous level of a sound."""

from dataclasses import dataclass

import numpy as np

from earwise.ear.pressure import AUDIBLE_FROM_HZ, open_pressure
from earwise.ear.weighting import Weighting, a_weighting, high_pass
from earwise.sound.calibration import REFERENCE_PA, Calibration, KnownLevels
from earwise.sound.sources import Progress, Source

_RATES_HZ = (16_000, 48_000)  # where the filter for curve A is within 0.1 dB


@dataclass(frozen=True)
class Level:
    """The equivalent continuous level of a sound's loudest channel. Silence is minus infinity.

    Attributes
    ----------
    db_spl, dba : float
        Unweighted (above 10 Hz) and A-weighted, in dB re 20 µPa.
    calibration : Calibration
    """

    db_spl: float
    dba: float
    calibration: Calibration


def sound_level(
    source: Source,
    *,
    full_scale_db_spl: float | None = None,
    level_db_spl: float | None = None,
    speech_db_spl: float | None = None,
    progress: Progress | None = None,
) -> Level:
    """Measure a whole sound in dB SPL and dB(A).

    Parameters
    ----------
    source : path, Sound, or (samples, rate_hz)
    full_scale_db_spl, level_db_spl, speech_db_spl : float, optional
        One calibration, as for `spike_code`. Without one, samples are pascals.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    known = KnownLevels(
        full_scale_db_spl=full_scale_db_spl, level_db_spl=level_db_spl, speech_db_spl=speech_db_spl
    )
    with open_pressure(source, known, progress) as pressure:
        recording = pressure.recording
        rate_hz = _RATES_HZ[recording.rate_hz > _RATES_HZ[0]]
        designs = high_pass(AUDIBLE_FROM_HZ, rate_hz), a_weighting(rate_hz)
        weightings = [Weighting(sections, recording.n_channels) for sections in designs]
        energy = np.zeros((len(weightings), recording.n_channels))
        for block in pressure.blocks(rate_hz):
            energy += [np.square(weighting.process(block)).sum(axis=1) for weighting in weightings]
    with np.errstate(divide="ignore"):
        levels = 10 * np.log10(
            energy.max(axis=1) / (recording.duration_s * rate_hz * REFERENCE_PA**2)
        )
    return Level(float(levels[0]), float(levels[1]), pressure.calibration)
