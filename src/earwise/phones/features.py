"""What the recognisers hear: one row for each 10 ms, centred on 10i ms, from mono at 16 kHz."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from earwise.ear.excitation import pattern_of
from earwise.ear.mel import WINDOW, mel_bands
from earwise.sound.samples import HOP, at_level, unit_level

Features = Literal["mfcc", "auditory"]
WIDTHS = {"mfcc": 36, "auditory": 39}

_MEL_BANDS = 26
_MEL_FLOOR = 1.0  # like white noise about 40 dB down: what is fainter differs most between sources
_AUDITORY_DB_SPL = 60


def mfcc(samples: np.ndarray) -> np.ndarray:
    """Mel cepstral coefficients 1 to 12, their deltas and their accelerations."""
    padded = np.pad(unit_level(samples), (WINDOW // 2, WINDOW // 2 - 1))
    bands = mel_bands(padded, _MEL_BANDS)[: -(-len(samples) // HOP)]
    return with_deltas(_cepstra(np.log(bands + _MEL_FLOOR))[:, 1:])


def auditory(samples: np.ndarray, attenuation_db: ArrayLike = 0.0) -> np.ndarray:
    """Coefficients 0 to 12 of the excitation pattern at 60 dB SPL, with both derivatives."""
    pascals = at_level(samples, _AUDITORY_DB_SPL).samples[0]
    return with_deltas(_cepstra(pattern_of(pascals, attenuation_db)))


def _cepstra(levels: np.ndarray) -> np.ndarray:
    """Each less its mean over the utterance, which removes the microphone and some of the voice."""
    from scipy.fft import dct

    cepstra = dct(levels, norm="ortho")[:, :13]
    return cepstra - cepstra.mean(axis=0)


def deltas(values: np.ndarray) -> np.ndarray:
    """The slope of each column over five frames, with the first and last frames repeated."""
    padded = values[np.clip(np.arange(-2, len(values) + 2), 0, len(values) - 1)]
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


def with_deltas(values: np.ndarray) -> np.ndarray:
    slopes = deltas(values)
    return np.hstack([values, slopes, deltas(slopes)])
