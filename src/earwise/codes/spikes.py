"""A sound as spikes: kernels placed in time by matching pursuit (Smith and Lewicki 2006)."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from earwise.base.archive import load_archive, save_archive
from earwise.base.files import require_suffix
from earwise.base.pictures import PICTURE_SUFFIXES, Pictured, new_axes, save_picture
from earwise.codes.kernels import AnyKernels, Kernels, as_kernels
from earwise.codes.pursuit import THRESHOLD_DB, Encoder, encode_channels
from earwise.codes.synthesis import add_spikes, require_spikes
from earwise.ear.pressure import open_pressure
from earwise.sound.calibration import Calibration, KnownLevels, to_pascals
from earwise.sound.samples import RATE_HZ
from earwise.sound.sound import Sound, require_channels
from earwise.sound.sources import Progress, Source

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUFFIXES = (".npz", *PICTURE_SUFFIXES)
_FORMAT_VERSION = 1
_PER_SPIKE = ("kernel", "onset", "amplitude", "channel")
_MOST_DOTS = 30_000


@dataclass(frozen=True, eq=False, repr=False)
class SpikeCode(Pictured):
    """The spikes of a sound at 16 kHz: channel by channel, in the order in which they were taken.

    Attributes
    ----------
    kernel, onset, amplitude, channel : ndarray, shape (n_spikes,)
        Each spike's index in `kernels`, its first sample (which may lie before the sound), its
        signed size in pascals, and the channel of the sound that it belongs to.
    kernels : Kernels
    n_channels, n_samples : int
    threshold_db : float
    calibration : Calibration
    residual_energy : float
        The sum of squares, in Pa², that the spikes leave. With the sum of their squared
        amplitudes, it makes up that of the sound.
    """

    kernel: np.ndarray
    onset: np.ndarray
    amplitude: np.ndarray
    channel: np.ndarray
    kernels: Kernels
    n_channels: int
    n_samples: int
    threshold_db: float
    calibration: Calibration
    residual_energy: float

    def __len__(self) -> int:
        return len(self.onset)

    def __repr__(self) -> str:
        return f"<SpikeCode: {len(self):,} spikes in {self.duration_s:.3f} s>"

    @property
    def duration_s(self) -> float:
        """The length of the sound."""
        return self.n_samples / RATE_HZ

    @property
    def times_s(self) -> np.ndarray:
        """When the envelope of each spike's kernel peaks, shape (n_spikes,)."""
        return (self.onset + self.kernels.peaks[self.kernel]) / RATE_HZ

    def resynthesise(self) -> Sound:
        """The sum of the spikes, on the scale of the original samples."""
        samples = np.zeros((self.n_channels, self.n_samples), dtype=np.float32)
        amplitude = self.amplitude / self.calibration.pascals
        add_spikes(samples, self.channel, self.kernel, self.onset, amplitude, self.kernels)
        return Sound(samples, RATE_HZ)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a spikegram of the 30,000 largest spikes, on `ax` or on a new pyplot figure."""
        ax = ax or new_axes()
        size = np.abs(self.amplitude)
        shown = (
            np.argpartition(size, -_MOST_DOTS)[-_MOST_DOTS:]
            if len(size) > _MOST_DOTS
            else np.arange(len(size))
        )
        shown = shown[np.argsort(size[shown])]
        above_db = 20 * np.log10(size[shown] / to_pascals(self.threshold_db))
        order = np.argsort(self.kernels.frequencies_hz)
        dots = ax.scatter(
            self.times_s[shown],
            np.argsort(order)[self.kernel[shown]],
            s=0.5 + 40 * (above_db / above_db.max(initial=1)) ** 4,
            c=above_db,
            cmap="magma_r",
            linewidths=0,
            rasterized=True,
        )
        ticks = np.arange(len(order))[:: max(len(order) // 8, 1)]
        ax.set_yticks(ticks, [f"{hz:.0f}" for hz in self.kernels.frequencies_hz[order[ticks]]])
        ax.set(
            xlabel="Time (s)",
            ylabel="Kernel (Hz)",
            xlim=(0, self.duration_s),
            ylim=(-1, len(order)),
        )
        ax.set_title(
            f"{len(self):,} spikes" + (f"; the largest {len(shown):,}" * (len(shown) < len(self)))
        )
        ax.figure.colorbar(dots, ax=ax, label="dB above the threshold")
        return ax

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `.npz`, with the kernels, for `load`; or a picture: `.png`, `.svg`, `.pdf`."""
        if require_suffix(path, SUFFIXES) != ".npz":
            save_picture(path, self.plot)
            return
        arrays = {k: v for k, v in vars(self).items() if k not in ("kernels", "calibration")}
        arrays |= self.kernels.to_arrays() | vars(self.calibration) | {"rate_hz": RATE_HZ}
        save_archive(path, "spike code", _FORMAT_VERSION, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SpikeCode":
        """Read an `.npz` that `save` or `earwise features spikes` wrote."""
        return load_archive(path, "spike code", _FORMAT_VERSION, cls._from_arrays)

    @classmethod
    def _from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "SpikeCode":
        code = cls(
            **{name: arrays[name] for name in _PER_SPIKE},
            kernels=Kernels.from_arrays(arrays),
            n_channels=int(arrays["n_channels"]),
            n_samples=int(arrays["n_samples"]),
            threshold_db=float(arrays["threshold_db"]),
            calibration=Calibration(float(arrays["full_scale_db_spl"]), arrays["basis"].item()),
            residual_energy=float(arrays["residual_energy"]),
        )
        require_channels(code.n_channels, "SpikeCode")
        require_spikes(
            code.channel, code.kernel, code.onset, code.amplitude, code.n_channels, code.kernels
        )
        return code


def spike_code(
    source: Source,
    *,
    kernels: AnyKernels = None,
    threshold_db: float = THRESHOLD_DB,
    exact: bool = False,
    full_scale_db_spl: float | None = None,
    level_db_spl: float | None = None,
    speech_db_spl: float | None = None,
    progress: Progress | None = None,
) -> SpikeCode:
    """Code a sound as spikes, until no kernel's correlation with what is left reaches a threshold.

    Parameters
    ----------
    source : Sound or path
        Resampled to 16 kHz, and coded in blocks, each channel apart.
    kernels : Kernels, sequence of waveforms, or path, optional
        32 gammatones by default.
    threshold_db : float
        The smallest amplitude, in dB re 20 µPa. It is absolute, so louder sound takes more spikes.
    exact : bool
        Keep every correlation exact, in double precision, within blocks of 30 s. This is 10
        to 20 times slower than the default, whose counts are within about 1% of it.
    full_scale_db_spl, level_db_spl, speech_db_spl : float, optional
        One calibration: the level of samples with an RMS of 1, of the whole sound, or of its
        speech while active (79 is usual for a telephone). Without one, a `Sound`'s own is used,
        or else the samples are taken to be pascals.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    known = KnownLevels(
        full_scale_db_spl=full_scale_db_spl, level_db_spl=level_db_spl, speech_db_spl=speech_db_spl
    )
    kernels = as_kernels(kernels)
    with open_pressure(source, known, progress) as pressure:
        encoders = [
            Encoder(kernels, threshold_db, exact=exact)
            for _ in range(pressure.recording.n_channels)
        ]
        pieces: list[list[np.ndarray]] = [[] for _ in encoders]
        for channel, spikes in encode_channels(
            pressure.blocks(RATE_HZ), encoders, pressure.recording.warn
        ):
            pieces[channel].append(spikes)
    ordered = [spikes for channel in pieces for spikes in channel]
    return SpikeCode(
        **{name: np.concatenate([spikes[name] for spikes in ordered]) for name in _PER_SPIKE[:3]},
        channel=np.repeat(
            np.arange(len(pieces), dtype=np.uint8), [sum(map(len, p)) for p in pieces]
        ),
        kernels=kernels,
        n_channels=len(encoders),
        n_samples=encoders[0].n_samples,
        threshold_db=threshold_db,
        calibration=pressure.calibration,
        residual_energy=sum(encoder.residual_energy for encoder in encoders),
    )
