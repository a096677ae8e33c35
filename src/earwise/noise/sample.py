"""The spike density and loudness of a sample of the noise.

Loud noise takes over 20,000 spikes a second, too many to code every pause of a long recording.
"""

import contextlib
from typing import NamedTuple

import numpy as np

from earwise.codes.kernels import RATE_HZ, Kernels
from earwise.codes.pursuit import encode
from earwise.ear import zwicker
from earwise.errors import EarwiseError
from earwise.noise.density import HOP, frames_of, per_second, within_kernels
from earwise.sound.resampling import resample

_LEAD = 25 * HOP  # mirrored ahead of each stretch, so that filters and loudness have settled
_FADE = np.sin(np.linspace(0, np.pi / 2, HOP)) ** 2


class Summary(NamedTuple):
    """A measure's mean, and the values that it exceeds 5% and 95% of the time."""

    mean: float | None
    high: float | None
    low: float | None


def density_and_loudness(
    stretches: list[tuple[np.ndarray, float]],
) -> tuple[Summary, Summary]:
    """Pool weighted stretches of pascals. Loudness is None beyond the range of its standard."""
    densities, loudnesses = [], []
    for pascals, _ in stretches:
        settled = within_kernels(1).process(np.pad(pascals, (_LEAD, 0), "reflect")[None])[0]
        densities.append(_density(settled[_LEAD:]))
        with contextlib.suppress(EarwiseError):
            loudnesses.append(_loudness(settled))
    weights = [weight * len(pascals) for pascals, weight in stretches]
    defined = len(loudnesses) == len(stretches)
    return _pooled(densities, weights), _pooled(loudnesses, weights) if defined else Summary(
        None, None, None
    )


def _density(pascals: np.ndarray) -> np.ndarray:
    """Each stretch is faded and coded alone, since a splice would click."""
    faded, kernels, n_frames = pascals.copy(), Kernels.gammatones(), len(pascals) // HOP
    faded[:HOP] *= _FADE
    faded[-HOP:] *= _FADE[::-1]
    counts = np.bincount(frames_of(encode(faded, kernels), kernels), minlength=n_frames)
    return per_second(counts[1 : n_frames - 1])


def _loudness(pascals: np.ndarray) -> np.ndarray:
    sones = zwicker.LoudnessMeter().process(resample(pascals, RATE_HZ, zwicker.RATE_HZ))
    return sones[_LEAD * zwicker.VALUES_PER_S // RATE_HZ : -2]  # the last hear the cut


def _pooled(traces: list[np.ndarray], weights: list[float]) -> Summary:
    values, lengths = np.concatenate(traces), list(map(len, traces))
    shares = np.repeat(np.divide(weights, lengths), lengths) / sum(weights)
    order = np.argsort(values)
    high, low = np.interp([0.95, 0.05], np.cumsum(shares[order]), values[order])
    return Summary(float(values @ shares), float(high), float(low))
