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
    """Loudness in `sone` every 2 ms; of several channels, the loudest at each moment."""

    sone: np.ndarray = field(repr=False)
    calibration: Calibration

    @property
    def times_s(self) -> np.ndarray:
        return np.arange(len(self.sone)) / VALUES_PER_S

    @property
    def mean(self) -> float:
        return float(self.sone.mean())

    @property
    def n5(self) -> float:
        """The loudness that is exceeded 5% of the time."""
        return float(np.percentile(self.sone, 95))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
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
    """Time-varying loudness by ISO 532-1, in a free field or a `diffuse` one.

    The other options are `earwise.spike_code`'s.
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
