"""The rate-scale analysis of a whole recording."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from earwise.base.blocks import at_most
from earwise.base.pictures import new_axes
from earwise.codes.rate_scale import RateScaleBank
from earwise.ear.early import EarParams
from earwise.ear.maps import Map
from earwise.ear.spectrogram import Spectrogram
from earwise.errors import EarwiseError
from earwise.sound.sound import require_rate
from earwise.sound.sources import Progress, Source, name_of, open_source

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BYTES = 2**31


@dataclass(frozen=True, eq=False)
class Cortical(Map):
    """The responses of cortical filters; `np.asarray` gives its `values`.

    Attributes
    ----------
    values : ndarray, shape (n_scales, n_rates, n_times, n_channels)
        Mean magnitudes in windows of time, or with `full`, complex responses in each frame.
    scales_per_octave : ndarray, shape (n_scales,)
    rates_hz : ndarray, shape (n_rates,)
        In NSL's order: the upward (negative) rates from slow to fast, then the downward ones.
    edges_s : ndarray, shape (n_times + 1,)
        Where each window or frame begins, and where the last ends.
    frequencies_hz : ndarray, shape (n_channels,)
    """

    values: np.ndarray
    scales_per_octave: np.ndarray
    rates_hz: np.ndarray
    edges_s: np.ndarray
    frequencies_hz: np.ndarray

    _FORMAT = ("cortical response", 1)

    @property
    def times_s(self) -> np.ndarray:
        """The end of each window or frame, shape (n_times,)."""
        return self.edges_s[1:]

    @property
    def mean_magnitude(self) -> np.ndarray:
        """Over the whole sound; shape (n_scales, n_rates, n_channels)."""
        shares = np.diff(self.edges_s) / self.edges_s[-1]
        return np.array([[shares @ np.abs(each) for each in row] for row in self.values])

    def __repr__(self) -> str:
        return "<Cortical: {} scales, {} rates, {} times, {} ch>".format(*self.values.shape)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the rate-scale plot, on `ax` or on a new pyplot figure."""
        ax, means = ax or new_axes(), self.mean_magnitude.mean(axis=2)
        draw_rate_scale(ax, means, self.rates_hz, self.scales_per_octave, "Mean magnitude")
        return ax


def draw_rate_scale(
    ax: "Axes", values: np.ndarray, rates_hz: np.ndarray, scales: np.ndarray, label: str
) -> None:
    """Draw (n_scales, n_rates) with a cell for each; changes of both signs get two colours."""
    order, reach = np.argsort(rates_hz), np.abs(values).max() or 1
    colours, lowest = ("RdBu_r", -reach) if values.min() < 0 else ("magma", 0)
    image = ax.imshow(
        values[:, order], colours, origin="lower", aspect="auto", vmin=lowest, vmax=reach
    )
    for set_ticks, ticks in ((ax.set_xticks, rates_hz[order]), (ax.set_yticks, scales)):
        step = 1 + len(ticks) // 17
        set_ticks(range(0, len(ticks), step), [f"{tick:.3g}" for tick in ticks[::step]])
    ax.set(xlabel="Rate (Hz): upward on the left, downward on the right")
    ax.set(ylabel="Scale (cycles per octave)")
    ax.figure.colorbar(image, ax=ax, label=label)


def cortical(
    source: Source | Spectrogram,
    *,
    rates_hz: Sequence[float] = RateScaleBank.rates_hz,
    scales_per_octave: Sequence[float] = RateScaleBank.scales_per_octave,
    edge_filters: bool = False,
    average_s: float = math.inf,
    full: bool = False,
    rate_hz: float = 16_000,
    progress: Progress | None = None,
) -> Cortical:
    """The cortical model of Chi, Ru and Shamma (2005), as the NSL toolbox computes it.

    Parameters
    ----------
    source : Sound, path or Spectrogram
        A sound goes through the default auditory spectrogram, in blocks.
    rates_hz, scales_per_octave : sequence of float
        Positive and rising. Each rate has an upward and a downward filter at each scale.
    edge_filters : bool
        Make the first rate and scale low-pass and the last high-pass, as NSL does by default.
    average_s : float
        The windows in which magnitudes are averaged. By default there is one, and memory does not
        grow with the sound.
    full : bool
        Keep the complex response of every frame instead: 8 MB a second, and 2 GB at most.
    rate_hz : float
        The rate at which the spectrogram of a sound is taken.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    if not average_s > 0 or (full and average_s < math.inf):
        raise EarwiseError(f"average_s must be above 0, and not given with full; got {average_s}.")
    name = "Spectrogram" if isinstance(source, Spectrogram) else name_of(source)
    with _frames(source, rate_hz, progress) as (frames, frequencies_hz, frame_s):
        bank = RateScaleBank(
            rates_hz=tuple(np.ravel(rates_hz).tolist()),
            scales_per_octave=tuple(np.ravel(scales_per_octave).tolist()),
            edge_filters=edge_filters,
            frame_s=frame_s,
        )
        window = 1 if full else max(round(min(average_s / frame_s, 2**62)), 1)
        refusal = f"{name}: the result would pass 2 GB; average over longer windows."
        most = window * (_MOST_BYTES // (8 * math.prod(bank.shape)))
        pieces = bank.pieces(at_most(frames, most, refusal))
        if not (first := next(pieces, None)):
            raise EarwiseError(f"{name}: it has no samples.")
        pieces = itertools.chain([first], pieces)
        values, n_frames = _responses(bank, pieces) if full else _means(bank, pieces, window)
    edges_s = np.r_[0:n_frames:window, n_frames] * frame_s
    rates = np.outer([-1.0, 1.0], bank.rates_hz).ravel()
    return Cortical(values, np.array(bank.scales_per_octave, float), rates, edges_s, frequencies_hz)


@contextlib.contextmanager
def _frames(
    source: Source | Spectrogram, rate_hz: float, progress: Progress | None
) -> Iterator[tuple[Iterable[np.ndarray], np.ndarray, float]]:
    if isinstance(source, Spectrogram):
        yield [source.values], source.frequencies_hz, source.frame_s
        return
    require_rate(rate_hz, "rate_hz")
    ear = EarParams().design(rate_hz)
    with open_source(source, progress=progress) as recording:
        frames = ear.hear(recording.blocks(rate_hz), recording.n_channels)
        yield frames, ear.frequencies_hz, ear.hop / rate_hz


def _responses(
    bank: RateScaleBank, pieces: Iterable[tuple[np.ndarray, slice]]
) -> tuple[np.ndarray, int]:
    listed = list(pieces)
    n_frames, first = sum(kept.stop - kept.start for _, kept in listed), 0
    values = np.empty((*bank.shape, n_frames, listed[0][0].shape[1]), dtype=np.complex64)
    for piece, kept in listed:
        bank.respond(piece, kept, values, first)
        first += kept.stop - kept.start
    return values, n_frames


def _means(
    bank: RateScaleBank, pieces: Iterable[tuple[np.ndarray, slice]], window: int
) -> tuple[np.ndarray, int]:
    done, n_frames, carried = [], 0, np.zeros(1)
    for piece, kept in pieces:
        windows = (n_frames % window + np.arange(kept.stop - kept.start)) // window
        sums, n_frames = bank.sums(piece, kept, windows), n_frames + len(windows)
        sums[:, :, :1] += carried
        n_whole = sums.shape[2] - bool(n_frames % window)
        done.append((sums[:, :, :n_whole] / window).astype(np.float32))
        carried = sums[:, :, n_whole:] if n_frames % window else np.zeros(1)
    if n_frames % window:
        done.append((carried / (n_frames % window)).astype(np.float32))
    return np.concatenate(done, axis=2), n_frames
