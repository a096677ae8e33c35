"""The efferent loop: how reverberant the last second sounded sets the ear's attenuation."""

import math
from dataclasses import dataclass

import numpy as np

from earwise.base.jit import kernel
from earwise.errors import EarwiseError

WINDOW_FRAMES = 100
MOST_ATTENUATION_DB = 120.0


@dataclass(frozen=True, kw_only=True)
class EfferentLoop:
    """A straight line from the mean-to-peak ratio to attenuation.

    Attributes
    ----------
    near, far : float
        The ratios that give 0 dB and `far_db`. The defaults are the means for the utterances that
        ship, unattenuated, at 48 dB SPL in Watkins' room. Ratios grow with level and fall with
        attenuation, so the closed loop settles below the line's value for the unattenuated ear.
    far_db : float
    most_db : float
        The ceiling.
    """

    near: float = 0.47
    far: float = 0.62
    far_db: float = 9.0
    most_db: float = 20.0

    def __post_init__(self) -> None:
        if not -math.inf < self.near < self.far < math.inf:
            raise EarwiseError(
                f"The loop's far ratio must be above its near one, got {self.far} and {self.near}."
            )
        require_attenuation(np.array([self.far_db, self.most_db]))

    @property
    def line(self) -> tuple[float, float, float]:
        """The arguments of `attenuation_on`, after the ratio."""
        return float(self.near), self.far_db / (self.far - self.near), float(self.most_db)

    def attenuation_db(self, ratio: float) -> float:
        """The attenuation that a mean-to-peak ratio sets; 0 for NaN, which is silence."""
        return attenuation_on(ratio, *self.line)


def require_attenuation(attenuation_db: np.ndarray) -> None:
    bad = attenuation_db[~((attenuation_db >= 0) & (attenuation_db <= MOST_ATTENUATION_DB))]
    if bad.size:
        raise EarwiseError(
            f"An attenuation must be from 0 to {MOST_ATTENUATION_DB:g} dB, got {bad[0]:g}."
        )


@kernel
def attenuation_on(ratio: float, near: float, db_per_ratio: float, most_db: float) -> float:
    """Silence has no ratio, and gets no attenuation."""
    return min(db_per_ratio * (ratio - near), most_db) if ratio > near else 0.0


@kernel
def mean_to_peak(envelope: np.ndarray) -> float:
    """The mean of an envelope over its peak, or NaN for silence. Echoes fill dips, and raise it."""
    total = peak = 0.0
    for value in envelope:
        total, peak = total + value, max(peak, value)
    return total / (len(envelope) * peak)
