"""The excitation pattern of a whole recording, through the efferent ear."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.blocks import at_most
from earwise.base.pictures import new_axes
from earwise.ear.dual_resonance import RANGE_DB, Drnl, log_spaced
from earwise.ear.efferent import EfferentLoop, require_attenuation
from earwise.ear.maps import Map, columns_to_draw, draw_map
from earwise.ear.pressure import open_pressure
from earwise.ear.stapes import Stapes
from earwise.errors import EarwiseError
from earwise.sound.calibration import KnownLevels
from earwise.sound.samples import RATE_HZ
from earwise.sound.sound import require_rate
from earwise.sound.sources import Progress, Source

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_VELOCITIES = 500_000_000  # 4 GB


@dataclass(frozen=True, eq=False)
class Excitation(Map):
    """A spectro-temporal excitation pattern; `np.asarray` gives its `values`.

    Attributes
    ----------
    values : ndarray, shape (n_frames, n_channels)
        In dB above the hair cell's threshold, from 0 to 40.
    frequencies_hz : ndarray, shape (n_channels,)
    frame_s : float
    attenuation_db : ndarray, shape (n_frames,)
        The efferent attenuation from each frame's time until the next.
    velocity : ndarray, shape (n_inputs, n_samples, n_channels), or None
        Of the basilar membrane in m/s, for each channel of the recording, if it was asked for.
    """

    values: np.ndarray
    frequencies_hz: np.ndarray
    frame_s: float
    attenuation_db: np.ndarray
    velocity: np.ndarray | None

    _FORMAT = ("excitation pattern", 1)
    _OPTIONAL = ("velocity",)

    @property
    def times_s(self) -> np.ndarray:
        """The centre of each frame's 20 ms window, shape (n_frames,)."""
        return np.arange(len(self.values)) * self.frame_s

    def __repr__(self) -> str:
        return f"<Excitation: {len(self.values)} frames, {len(self.frequencies_hz)} ch>"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the pattern, on `ax` or on a new pyplot figure."""
        ax = ax or new_axes()
        columns, pooled = columns_to_draw(self.values)
        limits = {"vmin": 0, "vmax": RANGE_DB}
        draw_map(
            ax, columns, pooled * self.frame_s, self.frequencies_hz, "dB above threshold", limits
        )
        return ax


def drnl(
    source: Source,
    *,
    attenuation_db: ArrayLike | EfferentLoop = 0.0,
    frequencies_hz: ArrayLike | None = None,
    rate_hz: float = 16_000,
    keep_velocity: bool = False,
    full_scale_db_spl: float | None = None,
    level_db_spl: float | None = None,
    speech_db_spl: float | None = None,
    progress: Progress | None = None,
) -> Excitation:
    """Outer and middle ear, dual-resonance nonlinear filters and hair cells, with efferents.

    Parameters
    ----------
    source : Sound or path
        Each of its channels has an ear; at each time and frequency the stronger counts.
    attenuation_db : float, array or EfferentLoop
        Of the nonlinear path: fixed, one value for each frame, or set by the pattern itself.
    frequencies_hz : array, optional
        The characteristic frequencies. By default 80, log-spaced from 100 to 7,500 Hz.
    rate_hz : float
        The rate at which the model runs; `source` is resampled to it.
    keep_velocity : bool
        Keep the motion of the membrane too: 10 MB a second by default, and 4 GB at most.
    full_scale_db_spl, level_db_spl, speech_db_spl : float, optional
        One calibration, as for `spike_code`. Without one, samples are pascals.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    require_rate(rate_hz, "rate_hz")
    known = KnownLevels(
        full_scale_db_spl=full_scale_db_spl, level_db_spl=level_db_spl, speech_db_spl=speech_db_spl
    )
    cf = log_spaced() if frequencies_hz is None else _numbers(frequencies_hz, "frequencies_hz")
    bank = Drnl.design(cf, rate_hz)
    if isinstance(attenuation_db, EfferentLoop):
        control: np.ndarray | EfferentLoop = attenuation_db
    else:
        require_attenuation(control := _numbers(attenuation_db, "attenuation_db"))
    with open_pressure(source, known, progress) as pressure:
        recording = pressure.recording
        blocks = pressure.blocks(rate_hz)
        if keep_velocity:
            refusal = f"{recording.name}: its velocities would pass 4 GB; give a shorter sound."
            blocks = at_most(blocks, _MOST_VELOCITIES / len(cf), refusal)
        result = excite(bank, blocks, recording.n_channels, control, keep_velocity)
    n_frames = len(result.values)
    if isinstance(control, np.ndarray) and len(control) > 1 and abs(len(control) - n_frames) > 1:
        raise EarwiseError(
            f"{recording.name}: it lasts {n_frames:,} frames of {1000 * result.frame_s:.4g} ms, "
            f"but attenuation_db has {len(control):,} values; give one for each frame."
        )
    return result


def excite(
    bank: Drnl,
    pascals: Iterable[np.ndarray],
    n_inputs: int,
    attenuation: np.ndarray | EfferentLoop,
    keep_velocity: bool = False,
) -> Excitation:
    """The whole ear, over blocks at the bank's rate. Zeros complete the last frame."""
    stapes, state, responses = Stapes(bank.rate_hz, n_inputs), bank.initial_state(n_inputs), []
    for block in pascals:
        response, state = bank.process(stapes.process(block), state, attenuation, keep_velocity)
        responses.append(response)
    rest = stapes.finish()
    n_samples = state.n_samples + rest.shape[1]
    rest = np.pad(rest, ((0, 0), (0, -n_samples % bank.hop)))
    responses.append(bank.process(rest, state, attenuation, keep_velocity)[0])
    patterns, applied, velocities = zip(*responses, strict=True)
    return Excitation(
        np.concatenate(patterns),
        bank.frequencies_hz,
        bank.hop / bank.rate_hz,
        np.concatenate(applied),
        np.concatenate(velocities, axis=1)[:, :n_samples] if keep_velocity else None,
    )


def pattern_of(pascals: np.ndarray, attenuation_db: ArrayLike = 0.0) -> np.ndarray:
    """The default ear's pattern for one channel of samples at 16 kHz."""
    return excite(_DEFAULT, [pascals[None]], 1, np.atleast_1d(attenuation_db)).values


_DEFAULT = Drnl.design(log_spaced(), RATE_HZ)


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    array = np.atleast_1d(values)
    if array.ndim != 1 or not array.size or array.dtype.kind not in "iuf":
        raise EarwiseError(f"{name} must be a number or a flat list of numbers.")
    return array.astype(float)
