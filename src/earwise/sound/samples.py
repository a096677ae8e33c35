"""One channel of a sound as a plain array, and the rate at which most models hear it."""

import numpy as np

from earwise.errors import EarwiseError
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.calibration import to_pascals
from earwise.sound.sound import Sound
from earwise.sound.sources import Source, as_sound, name_of, open_source

RATE_HZ = 16_000
HOP = RATE_HZ // FRAMES_PER_S


def strongest_channel(samples: np.ndarray) -> np.ndarray:
    """One row of (n_channels, n_samples); a mean of channels might cancel."""
    return samples[np.argmax(samples.var(axis=1)) if len(samples) > 1 and samples.size else 0]


def mono(source: Source) -> np.ndarray:
    """A source's strongest channel, at `RATE_HZ`."""
    with open_source(source) as recording:
        nothing = np.zeros((recording.n_channels, 0), dtype=np.float32)
        return strongest_channel(np.hstack([nothing, *recording.blocks(RATE_HZ)]))


def one_channel(source: Source) -> Sound:
    """A source's strongest channel, at its own rate. Silence is refused."""
    sound = as_sound(source)
    if not sound.samples.any():
        raise EarwiseError(f"{name_of(source)}: it is silent.")
    samples = strongest_channel(sound.samples)
    return Sound(samples, sound.rate_hz, full_scale_db_spl=sound.full_scale_db_spl)


def rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(samples)))) if samples.size else 0.0


def unit_level(samples: np.ndarray) -> np.ndarray:
    """Scale to an RMS of 1; silence stays silent."""
    return samples / (rms(samples) or 1)


def at_level(samples: np.ndarray, level_db_spl: float) -> Sound:
    """A sound in pascals, at this level."""
    return Sound(unit_level(samples) * to_pascals(level_db_spl), RATE_HZ)
