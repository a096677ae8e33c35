"""The high-level model's choice between near and far acoustic models, from the context."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from earwise.base.logistic import fit_logistic
from earwise.ear.excitation import pattern_of
from earwise.errors import EarwiseError
from earwise.reverb.context import Metric, metric_named, second_before
from earwise.reverb.hearing import LEVEL_DB_SPL
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.samples import HOP, at_level, mono
from earwise.sound.sources import Source, name_of

Context = tuple[Source, float]
"""An utterance, and the time in seconds at which its test word starts."""


@dataclass(frozen=True, kw_only=True)
class Selector:
    """Chooses between a near and a far acoustic model, from how reverberant the context is.

    The near one's weight is α = 1 / (1 + exp((m - middle) / spread)), for the metric m of the last
    second. The defaults are fitted to the utterances that ship, low-passed at 4 kHz in Watkins'
    room.

    Parameters
    ----------
    metric : {"mean-to-peak", "tails"}
    middle, spread : float
        In the metric's own units.
    """

    metric: Metric = "mean-to-peak"
    middle: float = 0.53
    spread: float = 0.03

    def __post_init__(self) -> None:
        metric_named(self.metric)
        if not (math.isfinite(self.middle) and self.spread > 0):
            raise EarwiseError("A selector needs a finite middle, and a spread above 0.")

    @classmethod
    def fit(
        cls, near: Iterable[Context], far: Iterable[Context], *, metric: Metric = "mean-to-peak"
    ) -> "Selector":
        """Make one by logistic regression.

        Parameters
        ----------
        near, far : iterable of (source, start_s)
            Utterances at each distance, and when the test word starts in each.
        metric : {"mean-to-peak", "tails"}
        """
        values = [[context_value(*context, metric) for context in kind] for kind in (near, far)]
        return cls.from_values(*map(np.array, values), metric=metric)

    @classmethod
    def from_values(cls, near: np.ndarray, far: np.ndarray, *, metric: Metric) -> "Selector":
        """`fit` for the metric's values at each distance, shape (n_contexts,). NaN is left out."""
        near, far = near[np.isfinite(near)], far[np.isfinite(far)]
        if not (len(near) and len(far) and near.mean() < far.mean()):
            raise EarwiseError(
                f"The {metric} metric is no higher for the far contexts than for the near ones."
            )
        offset, slope = fit_logistic(far[:, None], near[:, None]).tolist()
        return cls(metric=metric, middle=-offset / slope, spread=1 / slope)

    def alpha(self, source: Source, onset_s: float | None = None) -> np.ndarray:
        """The near model's weight for each 10 ms, shape (n_frames,), for `Recogniser.align`.

        From `onset_s` on it is frozen, so that only the context chooses. Silence counts as near.
        """
        pattern, n_frames = _context_pattern(source, onset_s)
        measure = metric_named(self.metric)
        values = np.array([measure(second_before(pattern, t)) for t in range(len(pattern) + 1)])
        return self.weights(values).take(np.arange(n_frames), mode="clip")

    def weights(self, values: np.ndarray) -> np.ndarray:
        """α for each of the metric's `values`; 1 for NaN."""
        return np.nan_to_num(0.5 - 0.5 * np.tanh((values - self.middle) / self.spread / 2), nan=1)


def context_value(source: Source, onset_s: float, metric: Metric) -> float:
    pattern = _context_pattern(source, onset_s)[0]
    return metric_named(metric)(second_before(pattern, len(pattern)))


def _context_pattern(source: Source, onset_s: float | None) -> tuple[np.ndarray, int]:
    """The pattern of the context alone, at 48 dB SPL, and the frames of the whole utterance."""
    samples = mono(source)
    n_frames = -(-len(samples) // HOP)
    if onset_s is not None and not 0 <= onset_s * FRAMES_PER_S <= n_frames:
        raise EarwiseError(f"{name_of(source)}: it has no time {onset_s:g} s for a word to start.")
    context = samples if onset_s is None else samples[: round(onset_s * FRAMES_PER_S) * HOP]
    return pattern_of(at_level(context, LEVEL_DB_SPL).samples[0]), n_frames
