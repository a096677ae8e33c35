"""Spectro-temporal receptive fields shaped as Gabor functions."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, kw_only=True, eq=False)
class GaborBank:
    """The parameters of a bank of receptive fields; each has shape (n_filters,).

    Attributes
    ----------
    rate_hz, scale_per_octave, phase_rad
        The ripple: its cycles per second, its cycles per octave, and its phase at the centre.
    width_s, width_octaves, tilt_rad
        The Gaussian envelope: its standard deviations, and its rotation in the plane of seconds
        and octaves.
    gain
        The volume under the envelope.
    """

    rate_hz: np.ndarray
    scale_per_octave: np.ndarray
    phase_rad: np.ndarray
    width_s: np.ndarray
    width_octaves: np.ndarray
    tilt_rad: np.ndarray
    gain: np.ndarray

    def kernels(
        self, shape: tuple[int, int], frame_s: float, channel_octaves: float, xp: Any = np
    ) -> np.ndarray:
        """The real parts of the fields around their centres; (n_filters, n_frames, n_channels).

        `xp` is the library that the parameters belong to, so training differentiates this formula.
        """
        envelope, angle = self._sampled(shape, frame_s, channel_octaves, xp)
        return envelope * xp.cos(angle)

    def transfers(
        self, shape: tuple[int, int], frame_s: float, channel_octaves: float
    ) -> np.ndarray:
        """The 2-D DFTs of the complex fields, wrapped around in time; (n_filters, *shape)."""
        n_frames, n_channels = shape
        n_turns = 2 * math.ceil(4 * self.width_s.max() / (n_frames * frame_s) - 0.5) + 1
        grid = (n_turns * n_frames + 1, n_channels + 1)  # odd, so that one point is the centre
        envelope, angle = self._sampled(grid, frame_s, channel_octaves, np)
        fields = (envelope * np.exp(1j * angle))[:, :-1, :-1]
        wrapped = fields.reshape(len(fields), n_turns, *shape).sum(axis=1)
        return np.fft.fft2(np.fft.ifftshift(wrapped, axes=(1, 2)))

    def __getitem__(self, filters: Any) -> "GaborBank":
        return GaborBank(**{name: values[filters] for name, values in vars(self).items()})

    def _sampled(
        self, shape: tuple[int, int], frame_s: float, channel_octaves: float, xp: Any
    ) -> tuple[Any, Any]:
        """Equation 8 of Bellur, Carlin and Elhilali, as an envelope and an angle."""
        t = ((xp.arange(shape[0]) - (shape[0] - 1) / 2) * frame_s)[:, None]
        f = ((xp.arange(shape[1]) - (shape[1] - 1) / 2) * channel_octaves)[None, :]
        rate, scale, phase, width_t, width_f, tilt, gain = (
            values[:, None, None] for values in vars(self).values()
        )
        along = (t * xp.cos(tilt) + f * xp.sin(tilt)) / width_t
        across = (f * xp.cos(tilt) - t * xp.sin(tilt)) / width_f
        height = gain * frame_s * channel_octaves / (2 * math.pi * width_t * width_f)
        angle = 2 * math.pi * (rate * t + scale * f) + phase
        return height * xp.exp(-(along**2 + across**2) / 2), angle
