"""Ensembles of spectro-temporal receptive fields (STRFs), as linear plasticity takes them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from earwise.codes import tokens
from earwise.errors import EarwiseError

POOLED = 4  # channels of the spectrogram to one of a receptive field
SHAPE = (tokens.N_FRAMES, tokens.N_CHANNELS // POOLED)
CHANNEL_OCTAVES = POOLED * tokens.CHANNEL_OCTAVES
RATES_HZ = np.fft.fftfreq(SHAPE[0], tokens.FRAME_S)
SCALES_PER_OCTAVE = np.fft.fftfreq(SHAPE[1], CHANNEL_OCTAVES)
_MOST_FIELDS = 5_000


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Strfs:
    """Receptive fields on any regular grid.

    Parameters
    ----------
    fields : array, shape (n_fields, n_frames, n_channels)
        Lags from 0 upwards, and low frequencies first. Their sizes do not matter.
    frame_s, channel_octaves : float
        The steps of the grid.
    """

    fields: np.ndarray
    frame_s: float
    channel_octaves: float

    def __init__(self, fields: ArrayLike, *, frame_s: float, channel_octaves: float) -> None:
        array = np.array(fields)
        if (
            array.ndim != 3
            or array.dtype.kind not in "iuf"
            or not 1 <= len(array) <= _MOST_FIELDS
            or min(array.shape[1:]) < 2
        ):
            raise EarwiseError(
                f"Receptive fields must be 1 to {_MOST_FIELDS:,} grids of real numbers, shape "
                f"(n_fields, n_frames, n_channels); got {array.dtype} with shape {array.shape}."
            )
        if len(
            bad := np.flatnonzero(~np.isfinite(array).all(axis=(1, 2)) | ~array.any(axis=(1, 2)))
        ):
            raise EarwiseError(f"Receptive field {bad[0]} is all 0, or holds NaN or infinity.")
        if not (1e-4 <= frame_s <= 0.1 and 1e-3 <= channel_octaves <= 2):
            raise EarwiseError(
                "frame_s must be from 0.0001 to 0.1 seconds, and channel_octaves from 0.001 to 2; "
                f"got {frame_s} and {channel_octaves}."
            )
        vars(self).update(
            fields=array.astype(float), frame_s=frame_s, channel_octaves=channel_octaves
        )

    @classmethod
    def synthetic(cls, n_fields: int = 30, *, seed: int = 0) -> "Strfs":
        """Made up to resemble ferret A1: rates of 4 to 24 Hz, 0.2 to 1.6 cycles per octave."""
        low = [math.log(4), math.log(0.2), 0.5, -math.pi / 2, -0.5]
        high = [math.log(24), math.log(1.6), 4.8, math.pi / 2, 0.5]
        drawn = np.random.default_rng(seed).uniform(low, high, (n_fields, 5))
        log_rate, log_scale, centre, phase, lean = drawn.T[..., None, None]
        u = np.exp(log_rate) * np.arange(32)[:, None] * tokens.FRAME_S
        v = np.exp(log_scale) * (np.arange(32) * CHANNEL_OCTAVES - centre)
        time, place = 2 * np.pi * u, 2 * np.pi * v + phase
        ripple = np.sin(time) * np.cos(place) + lean * np.cos(time) * np.sin(place)
        fields = u**2 * np.exp(-3.5 * u - v**2 / 0.18) * ripple
        return cls(fields, frame_s=tokens.FRAME_S, channel_octaves=CHANNEL_OCTAVES)

    def transfers(self) -> np.ndarray:
        """Each field's DFT at the tokens' rates and scales, shape (n_fields, 128, 32).

        Each has unit norm, and is 0 beyond what its own grid can hold.
        """
        over_time, over_channels = (
            np.exp(-2j * np.pi * np.outer(frequencies * step, np.arange(n)))
            * (np.abs(frequencies * step) <= 0.5 + 1e-9)[:, None]
            for frequencies, step, n in (
                (RATES_HZ, self.frame_s, self.fields.shape[1]),
                (SCALES_PER_OCTAVE, self.channel_octaves, self.fields.shape[2]),
            )
        )
        sized = self.fields / np.abs(self.fields).max(axis=(1, 2), keepdims=True)
        return unit_norm(over_time @ sized @ over_channels.T)


def unit_norm(grids: np.ndarray) -> np.ndarray:
    return grids / np.maximum(np.linalg.norm(grids, axis=(1, 2), keepdims=True), 1e-30)


def modulation_spectra(batch: np.ndarray) -> np.ndarray:
    """|S| of equation 3 for each token, without its mean and at unit norm."""
    from scipy import fft

    pooled = batch.reshape(len(batch), *SHAPE, POOLED) @ np.ones(POOLED, batch.dtype)
    magnitudes = np.abs(fft.fft2(pooled)).astype(float)
    magnitudes[:, 0, 0] = 0
    return unit_norm(magnitudes)
