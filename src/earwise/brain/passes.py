"""One job of a searchlight: some subjects, through some windows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earwise.brain.chunks import Chunk
from earwise.brain.grams import new_distances, pair_order
from earwise.brain.patches import Matched, Stretch, Whitening
from earwise.brain.predictions import Predictions
from earwise.brain.ranks import standardise_ranks
from earwise.brain.rdms import Distance, ceiling_of, pairs_among

Sums = dict[str, np.ndarray]
"""`r` by subject, `shuffled` by shuffle and `ceiling` by bound; then model, lag and patch."""


class Job(NamedTuple):
    first: int  # the number of its first subject
    subjects: list[Matched]
    windows: list[int]
    samples: list[list[slice]]  # by subject and window


@dataclass(frozen=True, eq=False)
class Pass:
    """What all jobs share. Lags and windows count the models' frames."""

    predictions: Predictions
    chunks: list[Chunk]
    lags: range
    distance: Distance
    whitening: Whitening
    ceiling: bool
    shuffles: np.ndarray  # shape (n_shuffles, n_conditions)

    def zeros(self, n_subjects: int) -> Sums:
        n_models = self.predictions.models.max() + 1
        shape = (n_models, len(self.lags), sum(len(chunk.rows) for chunk in self.chunks))
        return {
            "r": np.zeros((n_subjects, *shape)),
            "shuffled": np.zeros((len(self.shuffles), *shape), np.float32),
            "ceiling": np.zeros((2 * self.ceiling, *shape)),
        }

    def __call__(self, job: Job) -> Sums:
        """This job's share of the means over frames."""
        predictions, sums = self.predictions, self.zeros(len(job.subjects))
        n_patches = max(len(chunk.rows) for chunk in self.chunks)
        room = [new_distances(n_patches, self.shuffles.shape[1]) for _ in job.subjects]
        stretches = [
            Stretch(each, slice(own[0].start, own[-1].stop), self.distance, self.whitening)
            for each, own in zip(job.subjects, job.samples, strict=True)
        ]
        for window, *samples in zip(job.windows, *job.samples, strict=True):
            columns = predictions.at(window, self.lags)
            models = predictions.models[columns, None]
            lags = window - predictions.frames[columns, None] - self.lags[0]
            share = 1 / np.bincount(predictions.models)[models]
            for chunk in self.chunks:
                cells, ranks = (models, lags, chunk.rows), []
                for number, each in enumerate(job.subjects):
                    rdms = stretches[number].rdms(samples[number], chunk, room[number])
                    ranks.append(standardise_ranks(rdms))
                    _require_variety(rdms, each, chunk, samples[number])
                    sums["r"][number][cells] += share * predictions.correlate(rdms, columns).T
                if self.ceiling:
                    for total, bound in zip(sums["ceiling"], ceiling_of(ranks), strict=True):
                        total[cells] += share * bound
                if len(self.shuffles):  # a mean of correlations is a product with the mean ranks
                    mean = sum(ranks[1:], ranks[0]) / np.float32(len(ranks))
                    for total, shuffle in zip(sums["shuffled"], self.shuffles, strict=True):
                        total[cells] += (
                            share * (mean @ predictions.ranks[_moved(shuffle), columns]).T
                        )
        return sums


def _moved(shuffle: np.ndarray) -> np.ndarray:
    """Where each pair's value comes from when the conditions are shuffled."""
    order = pair_order(len(shuffle))
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places[pairs_among(shuffle, len(shuffle))[order]]


def _require_variety(ranks: np.ndarray, subject: Matched, chunk: Chunk, samples: slice) -> None:
    for patch in np.flatnonzero(ranks[:, 0] == 0):
        if not ranks[patch].any():
            place = repr(subject.space.names[chunk.rows[patch]])
            subject.refuse("the RDM is constant", place, samples.start)
