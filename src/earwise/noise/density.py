"""Spikes per second: the measure of intrusiveness of Ullmann and Bourlard (2015)."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from earwise.base.pictures import Pictured, new_axes
from earwise.codes.kernels import AnyKernels, Kernels, as_kernels
from earwise.codes.pursuit import THRESHOLD_DB, Encoder, encode_channels
from earwise.ear.pressure import open_pressure
from earwise.ear.weighting import Weighting, high_pass, low_pass
from earwise.errors import EarwiseError
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.calibration import Calibration, KnownLevels
from earwise.sound.samples import HOP, RATE_HZ
from earwise.sound.sources import Progress, Source

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WINDOW_FRAMES = 10


@dataclass(frozen=True, eq=False)
class Density(Pictured):
    """Spikes per second over time; of several channels, the densest at each moment.

    Attributes
    ----------
    spikes_per_s : ndarray, shape (n_windows,)
        In windows of 100 ms, every 10 ms.
    calibration : Calibration
    """

    spikes_per_s: np.ndarray = field(repr=False)
    calibration: Calibration

    @property
    def times_s(self) -> np.ndarray:
        """The middle of each window, shape (n_windows,)."""
        return (np.arange(len(self.spikes_per_s)) + WINDOW_FRAMES / 2) / FRAMES_PER_S

    @property
    def mean(self) -> float:
        """The mean density, in spikes per second."""
        return float(self.spikes_per_s.mean())

    @property
    def d5(self) -> float:
        """The density that is exceeded 5% of the time."""
        return float(np.percentile(self.spikes_per_s, 95))

    @property
    def d95(self) -> float:
        """The density that is exceeded 95% of the time."""
        return float(np.percentile(self.spikes_per_s, 5))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the density over time, on `ax` or on a new pyplot figure."""
        ax = ax or new_axes()
        ax.plot(self.times_s, self.spikes_per_s)
        ax.set(xlabel="Time (s)", ylabel="Spikes per second", ylim=(0, None))
        return ax


def within_kernels(n_channels: int) -> Weighting:
    """Keeps the band from the lowest gammatone to the highest.

    Sound outside it takes thousands of spikes. Rumble would swamp the count, and the top few
    hundred hertz would make it depend on which resampler a file had been through.
    """
    return Weighting(np.vstack([high_pass(50, RATE_HZ), low_pass(7174, RATE_HZ)]), n_channels)


def frames_of(spikes: np.ndarray, kernels: Kernels) -> np.ndarray:
    """The 10 ms frame in which each spike peaks, for those that peak after the start."""
    frames = (spikes["onset"] + kernels.peaks[spikes["kernel"]]) // HOP
    return frames[frames >= 0]


def per_second(counts: np.ndarray) -> np.ndarray:
    """From the spikes in each frame to the density in each whole window."""
    return np.convolve(counts, np.full(WINDOW_FRAMES, FRAMES_PER_S / WINDOW_FRAMES), "valid")


def spike_density(
    source: Source,
    *,
    kernels: AnyKernels = None,
    threshold_db: float = THRESHOLD_DB,
    full_scale_db_spl: float | None = None,
    level_db_spl: float | None = None,
    speech_db_spl: float | None = None,
    progress: Progress | None = None,
) -> Density:
    """Count the spikes that a sound takes, from 50 to 7,174 Hz.

    This is for noise alone; with speech in it, `intrusiveness` measures the pauses.

    Parameters
    ----------
    source : path, Sound, or (samples, rate_hz)
        At least 0.1 s long.
    kernels, threshold_db
        As for `spike_code`.
    full_scale_db_spl, level_db_spl, speech_db_spl : float, optional
        One calibration, as for `spike_code`. Without one, samples are pascals.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    known = KnownLevels(
        full_scale_db_spl=full_scale_db_spl, level_db_spl=level_db_spl, speech_db_spl=speech_db_spl
    )
    kernels = as_kernels(kernels)
    with open_pressure(source, known, progress) as pressure:
        recording = pressure.recording
        encoders = [Encoder(kernels, threshold_db) for _ in range(recording.n_channels)]
        blocks = map(within_kernels(recording.n_channels).process, pressure.blocks(RATE_HZ))
        tallies = [
            (channel, *np.unique(frames_of(spikes, kernels), return_counts=True))
            for channel, spikes in encode_channels(blocks, encoders, recording.warn)
        ]
    counts = np.zeros((recording.n_channels, encoders[0].n_samples // HOP))
    if counts.shape[1] < WINDOW_FRAMES:
        raise EarwiseError(f"{recording.name}: it is shorter than one window of 100 ms.")
    for channel, frames, tally in tallies:
        inside = frames < counts.shape[1]
        counts[channel, frames[inside]] += tally[inside]
    return Density(np.max(list(map(per_second, counts)), axis=0), pressure.calibration)
