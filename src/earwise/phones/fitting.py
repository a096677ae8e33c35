"""Baum-Welch training of the phones from transcripts alone, and adaptation to a talker."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earwise.codes.mixtures import Counts, Mixtures
from earwise.phones.transcript import N_STATES, Transcript
from earwise.phones.trellis import posteriors, viterbi
from earwise.sound.activity import cover, runs

_FLOOR = 0.01  # of each dimension's variance over all frames
_FRAMES_AT_ONCE = 20_000
_FLAT_ROUNDS, _ROUNDS_PER_SPLIT = 10, 4
_FLAT_FRAMES = 200_000  # of the shortest utterances: long ones align badly from a flat start
_TRANSFORM_PRIOR_FRAMES = 200
_GAUSSIAN_PRIOR_FRAMES = 10
_ADAPTING_ROUNDS = 2
_OUT_OF_FOCUS, _FOCUS_MARGIN_FRAMES = 0.03, 3


class Example(NamedTuple):
    frames: np.ndarray
    transcript: Transcript
    weights: np.ndarray | None = None  # how much each frame counts; by default 1


class Phones(NamedTuple):
    """A mixture for each state, and the probability that it lasts another frame."""

    mixtures: Mixtures
    stay: np.ndarray


class Evidence(NamedTuple):
    counts: Counts
    stayed: np.ndarray
    visited: np.ndarray
    log_likelihood: float


def gather(phones: Phones, examples: Sequence[Example]) -> Evidence:
    """The expectation step."""
    counts, (stayed, visited), total = None, np.zeros((2, N_STATES)), 0.0
    for batch in _batches(examples):
        shares = []
        for frames, transcript, weights in batch:
            graph = transcript.graph(phones.stay)
            found = posteriors(graph, phones.mixtures.log_likelihoods(frames))
            loops = graph.sources == graph.targets
            stayed += np.bincount(graph.states, found.arc_counts[loops], N_STATES)
            visited += found.shares.sum(axis=0)
            total += found.log_likelihood
            shares.append(found.shares if weights is None else found.shares * weights[:, None])
        new = phones.mixtures.count(np.vstack([e.frames for e in batch]), np.vstack(shares))
        counts = counts.plus(new) if counts else new
    assert counts
    return Evidence(counts, stayed, visited, total)


def _batches(examples: Sequence[Example]) -> Iterator[list[Example]]:
    batch, n_frames = [], 0
    for example in examples:
        batch.append(example)
        if (n_frames := n_frames + len(example.frames)) >= _FRAMES_AT_ONCE:
            yield batch
            batch, n_frames = [], 0
    if batch:
        yield batch


def _updated(phones: Phones, evidence: Evidence, floor: np.ndarray, prior_frames: float) -> Phones:
    stay = (evidence.stayed + prior_frames * phones.stay) / (evidence.visited + prior_frames)
    mixtures = phones.mixtures.updated(evidence.counts, floor, prior_frames)
    return Phones(mixtures, np.clip(stay, 0.05, 0.98))


def train(
    examples: Sequence[Example], n_splits: int, progress: Callable[[float, float], None] | None
) -> Phones:
    """From a flat start to `2 ** n_splits` Gaussians for each state."""
    n_frames = sum(len(example.frames) for example in examples)
    mean = np.sum([e.frames.sum(axis=0, dtype=float) for e in examples], axis=0) / n_frames
    variance = (
        np.sum([np.square(e.frames - mean).sum(axis=0) for e in examples], axis=0) / n_frames + 1e-9
    )
    phones = Phones(Mixtures.flat(N_STATES, mean, variance), np.full(N_STATES, 0.6))

    by_length = sorted(examples, key=lambda example: len(example.frames))
    n_short = np.searchsorted(np.cumsum([len(e.frames) for e in by_length]), _FLAT_FRAMES) + 1
    n_rounds = _FLAT_ROUNDS + _ROUNDS_PER_SPLIT * (n_splits + 1)
    for number in range(n_rounds):
        if number > _FLAT_ROUNDS and (number - _FLAT_ROUNDS) % _ROUNDS_PER_SPLIT == 0:
            phones = Phones(phones.mixtures.split(), phones.stay)
        evidence = gather(phones, by_length[:n_short] if number < _FLAT_ROUNDS else examples)
        phones = _updated(phones, evidence, _FLOOR * variance, prior_frames=1)
        if progress:
            progress(number + 1, n_rounds)
    return phones


def focused(phones: Phones, example: Example, words: Collection[str]) -> Example:
    """The example, with little weight on the frames outside `words`."""
    frames, transcript, _ = example
    nodes = viterbi(transcript.graph(phones.stay), phones.mixtures.log_likelihoods(frames))[1]
    wanted = np.array([*(word in words for word in transcript.words), False])
    spans = runs(wanted[transcript.owners[nodes]]) + np.array([-1, 1]) * _FOCUS_MARGIN_FRAMES
    weights = np.where(cover(spans, len(frames)), 1, _OUT_OF_FOCUS).astype(np.float32)
    return Example(frames, transcript, weights)


def adapt(phones: Phones, examples: Sequence[Example], block: int) -> Phones:
    """Move all means by one linear transform (MLLR), then each Gaussian by its own frames (MAP).

    The transform reaches phones that `examples` lack. It acts on `block` dimensions at a time.
    """
    floor = phones.mixtures.variances.min(axis=(0, 1))
    evidence = gather(phones, examples)
    prior = adapted = Phones(_transformed(phones.mixtures, evidence.counts, block), phones.stay)
    for _ in range(_ADAPTING_ROUNDS):
        adapted = _updated(prior, gather(adapted, examples), floor, _GAUSSIAN_PRIOR_FRAMES)
    return adapted


def _transformed(mixtures: Mixtures, counts: Counts, block: int) -> Mixtures:
    """Weighted least squares from old means to new; a little weight on each holds it in place."""
    n_dimensions = mixtures.means.shape[2]
    old, variances = (a.reshape(-1, n_dimensions) for a in (mixtures.means, mixtures.variances))
    prior = _TRANSFORM_PRIOR_FRAMES * mixtures.weights.reshape(-1, 1) / N_STATES
    frames = counts.frames.reshape(-1, 1) + prior
    seen = (counts.sums.reshape(old.shape) + prior * old) / frames
    roots, new = np.sqrt(frames / variances), np.empty_like(old)
    for column in range(n_dimensions):
        first = column - column % block
        terms, root = np.c_[np.ones(len(old)), old[:, first : first + block]], roots[:, column]
        fitted = np.linalg.lstsq(terms * root[:, None], seen[:, column] * root, rcond=None)[0]
        new[:, column] = terms @ fitted
    return Mixtures(mixtures.weights, new.reshape(mixtures.means.shape), mixtures.variances)
