"""How reverberant the second before a word sounds, by its excitation pattern."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from earwise.base.arguments import require_choice
from earwise.ear.efferent import WINDOW_FRAMES, mean_to_peak

Metric = Literal["mean-to-peak", "tails"]
_FALL_FRAMES, _STEEPEST_SHARE = 4, 0.1


def pattern_ratio(pattern: np.ndarray) -> float:
    return mean_to_peak(pattern.sum(axis=1, dtype=float))


def tails(pattern: np.ndarray) -> float:
    """1 less the steepest falls, as a share of the peak. Echoes slow them, unless reversed.

    A fall is what the channels lose in 40 ms, and the steepest tenth of the falls are averaged.
    """
    before, after = pattern[:-_FALL_FRAMES], pattern[_FALL_FRAMES:]
    if not before.any():
        return np.nan
    falls = np.sort(np.maximum(before - after, 0).sum(axis=1))
    steepest = falls[int((1 - _STEEPEST_SHARE) * len(falls)) :]
    return float(1 - steepest.mean() / pattern.sum(axis=1).max())


def metric_named(name: Metric) -> Callable[[np.ndarray], float]:
    """From a pattern, shape (n_frames, n_channels), to a number; NaN for silence."""
    require_choice("metric", name, get_args(Metric))
    return tails if name == "tails" else pattern_ratio


def second_before(pattern: np.ndarray, frame: int) -> np.ndarray:
    """The second up to `frame`, or as much of it as there is."""
    return pattern[max(frame - WINDOW_FRAMES, 0) : frame]
