"""The spike density and loudness of a sample of the noise.

Loud noise takes over 20,000 spikes a second, too many to code every pause of a long recording.
What is not measured is forecast from its spectrum, and the forecast scaled to what is.
"""

from typing import NamedTuple

import numpy as np

from earwise.codes.kernels import Kernels
from earwise.codes.pursuit import encode
from earwise.ear import zwicker
from earwise.errors import EarwiseError
from earwise.noise.density import WINDOW_FRAMES, frames_of, per_second, within_kernels
from earwise.noise.forecast import density_from, loudness_from, spectra_of
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.resampling import resample
from earwise.sound.samples import HOP, RATE_HZ

_LEAD = 25 * HOP  # mirrored ahead of each stretch, so that filters and loudness have settled
_FADE = np.sin(np.linspace(0, np.pi / 2, HOP)) ** 2
_EDGES = WINDOW_FRAMES + 1  # how many fewer densities a stretch has than frames
_TINY = 1e-12


class Summary(NamedTuple):
    """A measure's mean, and the values that it exceeds 5% and 95% of the time."""

    mean: float | None
    high: float | None
    low: float | None


def density_and_loudness(
    stretches: list[tuple[np.ndarray, float]], budget_s: float
) -> tuple[Summary, Summary]:
    """Pool weighted stretches of pascals, of which about `budget_s` are measured.

    Loudness is None beyond the range of its standard.
    """
    settled = [
        within_kernels(1).process(np.pad(pascals, (_LEAD, 0), "reflect")[None])[0]
        for pascals, _ in stretches
    ]
    spectra = [spectra_of(each[_LEAD:]) for each in settled]
    forecasts = list(map(density_from, spectra))
    chosen = _choose(forecasts, budget_s)
    pieces = {n: settled[n][HOP * a : _LEAD + HOP * b] for n, (a, b) in chosen.items()}
    measured = {n: (chosen[n][0], _density(piece[_LEAD:])) for n, piece in pieces.items()}
    weights = [weight * len(pascals) for pascals, weight in stretches]
    density = _pooled(_completed(forecasts, measured), weights)
    try:
        measured = {n: (chosen[n][0], _loudness(piece)) for n, piece in pieces.items()}
        loudness = _completed(list(map(loudness_from, spectra)), measured)
    except EarwiseError:
        return density, Summary(None, None, None)
    return density, _pooled(loudness, weights)


def _choose(forecasts: list[np.ndarray], budget_s: float) -> dict[int, tuple[int, int]]:
    """The frames to measure, by stretch: the densest, which decide D5, and some of every level."""
    lengths = [len(each) + _EDGES for each in forecasts]
    order = np.argsort([-each.max() for each in forecasts], kind="stable").tolist()
    most = round(min(budget_s * FRAMES_PER_S, sum(lengths)))
    if most < lengths[first := order[0]]:
        start = int(forecasts[first].argmax()) - (most - _EDGES) // 2
        start = min(max(start, 0), lengths[first] - most)
        return {first: (start, start + most)}
    count = round(len(order) * most / sum(lengths)) or 1
    top, rest = order[: count - count // 2], order[count - count // 2 :]
    spread = [rest[(2 * n + 1) * len(rest) // (2 * (count // 2))] for n in range(count // 2)]
    return {number: (0, lengths[number]) for number in top + spread}


def _completed(
    forecasts: list[np.ndarray], measured: dict[int, tuple[int, np.ndarray]]
) -> list[np.ndarray]:
    """What was measured from some frame on, and elsewhere forecasts, scaled as at a like level."""
    pairs = [
        (forecasts[number][start : start + len(values)].mean() + _TINY, values.mean())
        for number, (start, values) in measured.items()
    ]
    expected, found = np.transpose(sorted(pairs))
    traces = [each * np.interp(each.mean(), expected, found / expected) for each in forecasts]
    for number, (start, values) in measured.items():
        traces[number][start : start + len(values)] = values
    return traces


def _density(pascals: np.ndarray) -> np.ndarray:
    """Each stretch is faded and coded alone, since a splice would click."""
    faded, kernels, n_frames = pascals.copy(), Kernels.gammatones(), len(pascals) // HOP
    faded[:HOP] *= _FADE
    faded[-HOP:] *= _FADE[::-1]
    counts = np.bincount(frames_of(encode(faded, kernels, hasty=True), kernels), minlength=n_frames)
    return per_second(counts[1 : n_frames - 1])


def _loudness(pascals: np.ndarray) -> np.ndarray:
    sones = zwicker.LoudnessMeter().process(resample(pascals, RATE_HZ, zwicker.RATE_HZ))
    frames = sones.reshape(len(pascals) // HOP, -1)[_LEAD // HOP :]
    frames[-1, -2:] = frames[-1, -3]  # the last hear the cut
    return frames.mean(axis=1)


def _pooled(traces: list[np.ndarray], weights: list[float]) -> Summary:
    values, lengths = np.concatenate(traces), list(map(len, traces))
    shares = np.repeat(np.divide(weights, lengths), lengths) / sum(weights)
    order = np.argsort(values)
    high, low = np.interp([0.95, 0.05], np.cumsum(shares[order]), values[order])
    return Summary(float(values @ shares), float(high), float(low))
