"""The auditory spectrogram of a whole recording."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from earwise.base.pictures import new_axes
from earwise.ear.early import EarParams, HairCell
from earwise.ear.maps import Map, columns_to_draw, draw_map
from earwise.sound.sound import require_rate
from earwise.sound.sources import Progress, Source, open_source

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RANGE_DB = 60


@dataclass(frozen=True, eq=False)
class Spectrogram(Map):
    """An auditory spectrogram; `np.asarray` gives its `values`.

    Attributes
    ----------
    values : ndarray, shape (n_frames, n_channels)
        Linear, in the NSL toolbox's units, low frequencies first.
    frequencies_hz : ndarray, shape (n_channels,)
    frame_s : float
        The time from one frame to the next: a whole number of samples.
    """

    values: np.ndarray
    frequencies_hz: np.ndarray
    frame_s: float

    _FORMAT = ("spectrogram", 1)

    @property
    def times_s(self) -> np.ndarray:
        """The end of each frame, which is when its value is taken; shape (n_frames,)."""
        return np.arange(1, len(self.values) + 1) * self.frame_s

    def __repr__(self) -> str:
        n_frames, n_channels = self.values.shape
        return f"<Spectrogram: {n_frames} frames of {1000 * self.frame_s:g} ms, {n_channels} ch>"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the top 60 dB, on `ax` or on a new pyplot figure."""
        ax = ax or new_axes()
        columns, pooled = columns_to_draw(self.values)
        level_db = 20 * np.log10(np.maximum(columns / (columns.max() or 1), 1e-6))
        limits = {"vmin": -_RANGE_DB, "vmax": 0}
        draw_map(
            ax, level_db, pooled * self.frame_s, self.frequencies_hz, "dB from the peak", limits
        )
        return ax


def auditory_spectrogram(
    source: Source,
    *,
    rate_hz: float = 16_000,
    frame_s: float = EarParams.frame_s,
    tau_s: float = EarParams.tau_s,
    hair_cell: HairCell = EarParams.hair_cell,
    sigmoid_scale: float = EarParams.sigmoid_scale,
    progress: Progress | None = None,
) -> Spectrogram:
    """The auditory spectrogram of Chi, Ru and Shamma (2005), as the NSL toolbox computes it.

    Parameters
    ----------
    source : Sound or path
        The spectrograms of its channels are added. Its level is not normalised.
    rate_hz : float
        The rate at which the model runs; `source` is resampled to it. The 128 channels span 185
        to 7,246 Hz at 16 kHz, and move with the rate.
    frame_s : float
        The time between frames. Zeros complete the last one.
    tau_s : float
        The time constant of integration; 0 takes the mean of each frame.
    hair_cell : {"linear", "half-wave", "step", "sigmoid"}
        The hair cell's nonlinearity.
    sigmoid_scale : float
        The input at which the sigmoid begins to saturate; 0.1 suits samples of unit variance.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    require_rate(rate_hz, "rate_hz")
    ear = EarParams(
        frame_s=frame_s, tau_s=tau_s, hair_cell=hair_cell, sigmoid_scale=sigmoid_scale
    ).design(rate_hz)
    with open_source(source, progress=progress) as recording:
        frames = np.vstack(list(ear.hear(recording.blocks(rate_hz), recording.n_channels)))
    return Spectrogram(frames, ear.frequencies_hz, ear.hop / rate_hz)
