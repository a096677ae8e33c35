"""Equations 9 and 10: the mean magnitude of each Gabor filter's response, in bands of channels.

Time is circular and channels are padded. A filter passes only a small box of rates and scales, so
just that box is inverted, and at only as many points as the magnitude needs.
"""

import math
from typing import NamedTuple

import numpy as np

from earwise.codes.gabor import GaborBank
from earwise.codes.rate_scale import RateScaleBank
from earwise.codes.tokens import CHANNEL_OCTAVES, FRAME_S, N_CHANNELS, N_FRAMES

N_BANDS = 8
_SHAPE = (N_FRAMES, 2 * N_CHANNELS)
_LEAST_GAIN = 0.002  # of the peak, at the edge of the box
_POINTS_PER_BIN = 0.75  # the outer half of the box holds little


def default_bank() -> GaborBank:
    """The cortical model's 60 rates and scales, in its order, each half a cycle wide."""
    rates_hz = np.outer([-1.0, 1.0], RateScaleBank.rates_hz).ravel()
    rate, scale = (a.ravel() for a in np.meshgrid(rates_hz, RateScaleBank.scales_per_octave))
    return GaborBank(
        rate_hz=rate,
        scale_per_octave=scale,
        phase_rad=np.zeros(len(rate)),
        width_s=0.5 / np.abs(rate),
        width_octaves=0.5 / scale,
        tilt_rad=np.zeros(len(rate)),
        gain=np.ones(len(rate)),
    )


def spectra(tokens: np.ndarray) -> np.ndarray:
    """From (n_tokens, n_frames, n_channels) to (n_rates, n_scales, n_tokens)."""
    from scipy import fft

    return fft.fft2(np.ascontiguousarray(tokens.transpose(1, 2, 0)), _SHAPE, axes=(0, 1))


class Box(NamedTuple):
    """One filter, ready to apply."""

    rates: np.ndarray
    scales: np.ndarray
    gains: np.ndarray
    to_times: np.ndarray
    to_channels: np.ndarray

    @classmethod
    def of(cls, one: GaborBank) -> "Box":
        transfer = one.transfers(_SHAPE, FRAME_S, CHANNEL_OCTAVES)[0]
        passed = np.abs(transfer) > _LEAST_GAIN * np.abs(transfer).max()
        rates, scales = np.flatnonzero(passed.any(axis=1)), np.flatnonzero(passed.any(axis=0))
        n_times = min(math.ceil(_POINTS_PER_BIN * len(rates)) + 4, N_FRAMES)
        n_places = min(math.ceil(_POINTS_PER_BIN * len(scales) / 2 / N_BANDS) + 1, 16) * N_BANDS
        turns = (
            np.outer(np.arange(n_times) / n_times, _unwrapped(rates, _SHAPE[0])),
            np.outer(
                ((np.arange(n_places) + 0.5) * N_CHANNELS / n_places - 0.5) / _SHAPE[1],
                _unwrapped(scales, _SHAPE[1]),
            ),
        )
        gains = transfer[np.ix_(rates, scales)][..., None] / math.prod(_SHAPE)
        matrices = (
            a.astype(np.complex64) for a in (gains, *(np.exp(2j * np.pi * t) for t in turns))
        )
        return cls(rates, scales, *matrices)

    def energies(self, spectra: np.ndarray) -> np.ndarray:
        """Shape (`N_BANDS`, n_tokens)."""
        box = spectra[self.rates[:, None], self.scales]
        box *= self.gains
        by_place = self.to_channels @ box
        sizes = np.abs(self.to_times @ by_place.reshape(len(box), -1))
        return sizes.mean(axis=0).reshape(N_BANDS, -1, spectra.shape[2]).mean(axis=1)


def _unwrapped(bins: np.ndarray, size: int) -> np.ndarray:
    """The bins of a circle as one rising run, cut at their widest gap."""
    return bins + size * (bins <= bins[np.diff(bins, append=bins[0] + size).argmax()])


def boxes(bank: GaborBank) -> list[Box]:
    return [Box.of(bank[number : number + 1]) for number in range(len(bank.gain))]


def energies(filters: list[Box], tokens: np.ndarray) -> np.ndarray:
    """Shape (n_filters, `N_BANDS`, n_tokens)."""
    batches = (spectra(tokens[start : start + 32]) for start in range(0, len(tokens), 32))
    return np.dstack([[box.energies(batch) for box in filters] for batch in batches])
