"""The loudness of a whole recording over time."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from earwise.base.pictures import Pictured, new_axes
from earwise.ear.pressure import open_pressure
from earwise.ear.zwicker import RATE_HZ, VALUES_PER_S, LoudnessMeter
from earwise.sound.calibration import Calibration, KnownLevels
from earwise.sound.sources import Progress, Source

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Loudness(Pictured):
    """Loudness over time; of several channels, the loudest at each moment.

    Attributes
    ----------
    sone : ndarray, shape (n_times,)
        A value every 2 ms.
    calibration : Calibration
    """

    sone: np.ndarray = field(repr=False)
    calibration: Calibration

    @property
    def times_s(self) -> np.ndarray:
        """The time of each value, shape (n_times,)."""
        return np.arange(len(self.sone)) / VALUES_PER_S

    @property
    def mean(self) -> float:
        """The mean over time, in sones."""
        return float(self.sone.mean())

    @property
    def n5(self) -> float:
        """The loudness in sones that is exceeded 5% of the time."""
        return float(np.percentile(self.sone, 95))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the loudness over time, on `ax` or on a new pyplot figure."""
        ax = ax or new_axes()
        ax.plot(self.times_s, self.sone)
        ax.set(xlabel="Time (s)", ylabel="Loudness (sone)", ylim=(0, None))
        return ax


def loudness(
    source: Source,
    *,
    diffuse: bool = False,
    full_scale_db_spl: float | None = None,
    level_db_spl: float | None = None,
    speech_db_spl: float | None = None,
    progress: Progress | None = None,
) -> Loudness:
    """Time-varying loudness by ISO 532-1 (Zwicker's method).

    Parameters
    ----------
    source : path, Sound, or (samples, rate_hz)
    diffuse : bool
        The sound field is diffuse, and not free.
    full_scale_db_spl, level_db_spl, speech_db_spl : float, optional
        One calibration, as for `spike_code`. Without one, samples are pascals.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    known = KnownLevels(
        full_scale_db_spl=full_scale_db_spl, level_db_spl=level_db_spl, speech_db_spl=speech_db_spl
    )
    with open_pressure(source, known, progress) as pressure:
        meters = [LoudnessMeter(diffuse=diffuse) for _ in range(pressure.recording.n_channels)]
        pieces = [
            np.max(list(map(LoudnessMeter.process, meters, block)), axis=0)
            for block in pressure.blocks(RATE_HZ)
        ]
    return Loudness(np.concatenate(pieces), pressure.calibration)
