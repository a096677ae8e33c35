"""The spatiotemporal searchlight: how well each model fits each patch at each lag."""

import contextlib
import dataclasses
import hashlib
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import numpy as np

from earwise.base.archive import load_archive, save_archive
from earwise.base.arguments import require_choice, require_count, require_seed
from earwise.base.parallel import Workers
from earwise.brain.chunks import divide
from earwise.brain.grams import new_distances, pair_order
from earwise.brain.models import ModelRdms, as_models
from earwise.brain.names import as_names, require_enough
from earwise.brain.passes import Job, Pass, Sums
from earwise.brain.patches import Matched, Stretch, Whitening
from earwise.brain.predictions import Predictions
from earwise.brain.rdms import DISTANCES, Distance, n_pairs
from earwise.brain.space import Space
from earwise.brain.subjects import Responses, Subject
from earwise.errors import EarwiseError

LAGS_S, WINDOW_S = (0.0, 0.25), 0.025

_MOST_PATCHES, _RDM_BYTES = 700, 300e6  # at a time, in a job
_STRETCH_VALUES, _JOB_DISTANCES = 40e6, 1.5e9  # the second is about ten seconds' work
_MOST_SHUFFLED_BYTES = 2e9
_CHECKPOINT, _CHECKPOINT_S = ("searchlight checkpoint", 1), 5


@dataclass(frozen=True, eq=False)
class Fits:
    """Each subject's maps, before any test.

    Attributes
    ----------
    r : ndarray, shape (n_subjects, n_models, n_patches, n_lags)
        The mean over a model's frames of Spearman's correlation with the window one lag later.
    subjects, models : tuple of str
    space : Space
    lags_s : ndarray, shape (n_lags,)
        The start of the window, less that of the frame.
    look_ahead_s : ndarray, shape (n_models,)
    resemblance : ndarray, shape (n_models, n_models)
        The models' mean correlations with one another.
    ceiling : ndarray, shape (2, n_models, n_patches, n_lags), or None
        The lower and upper noise ceiling, over the same windows as `r`.
    shuffled : ndarray, shape (n_shuffles, n_models)
        The greatest mean `r` over subjects, with the conditions shuffled.
    """

    r: np.ndarray = field(repr=False)
    subjects: tuple[str, ...]
    models: tuple[str, ...]
    space: Space
    lags_s: np.ndarray = field(repr=False)
    look_ahead_s: np.ndarray = field(repr=False)
    resemblance: np.ndarray = field(repr=False)
    ceiling: np.ndarray | None = field(repr=False)
    shuffled: np.ndarray = field(repr=False)


def searchlight(
    models: ModelRdms | Sequence[ModelRdms],
    subjects: Subject | Iterable[Subject],
    space: Space,
    *,
    lags_s: tuple[float, float] = LAGS_S,
    window_s: float = WINDOW_S,
    n_frames: int | None = None,
    conditions: Iterable[str] | None = None,
    distance: Distance = "correlation",
    whitening: Whitening = "diagonal",
    partial: bool = False,
    ceiling: bool = False,
    n_shuffles: int = 0,
    seed: int = 0,
    checkpoint: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Fits:
    """Correlate the models' RDMs with those of every patch, at every lag.

    Parameters
    ----------
    models : ModelRdms, or several
    subjects : Responses or Dissimilarities, or several
    space : Space
    lags_s : (first, last)
        In steps of the models' frames. They may be negative.
    window_s : float
        How much time a patch spans.
    n_frames : int, optional
        Use only the models' first frames.
    conditions : sequence of str, optional
        Use only these. Otherwise every model and subject must have the same ones, in any order.
    distance : "correlation", "euclidean" or "crossnobis"
        Between the responses. The last needs folds.
    whitening : "diagonal", "full" or "none"
        For crossnobis: by each location's noise, or by its covariance within each patch.
    partial : bool
        Correlate each model with what the other models leave unexplained.
    ceiling : bool
        Also find the noise ceilings.
    n_shuffles, seed : int
        Also fit the models with their conditions shuffled, alike for all subjects and frames.
    checkpoint : path, optional
        A file that keeps the work so far. The same call resumes from it.
    jobs : int, optional
        How many cores to use; by default all. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler whose workers do the work instead.
    progress : callable, optional
        Called with the jobs done and the jobs in all.
    """
    given, workers = as_models(models), Workers(jobs, scheduler)
    names = given[0].conditions if conditions is None else as_names(conditions, "conditions")
    require_enough(names, "conditions")
    require_seed(seed)
    require_count("n_shuffles", n_shuffles, 0)
    if n_frames is not None:
        require_count("n_frames", n_frames, 1)
    matched = _match(subjects, space, names, conditions is None, distance, whitening)
    if partial and n_shuffles:
        raise EarwiseError("Partial correlations cannot be tested by shuffling conditions.")
    if ceiling and len(matched) < 2:
        raise EarwiseError("A noise ceiling needs at least 2 subjects.")

    frame_s, lags = given[0].frame_s, _lags(lags_s, given[0].frame_s, window_s)
    predictions = Predictions.of(
        given, names, whole=conditions is None, n_frames=n_frames, partial=partial
    )
    for each in matched:
        _require_covered(each.subject, predictions.frames, lags, frame_s, window_s)
    if 4 * n_shuffles * len(given) * len(space.names) * len(lags) > _MOST_SHUFFLED_BYTES:
        raise EarwiseError(f"{n_shuffles:,} shuffles of these maps need over 2 GB; ask for fewer.")
    shuffles = np.random.default_rng(seed).permuted(
        np.tile(range(len(names)), (n_shuffles, 1)), axis=1
    )

    together = len(matched) if ceiling or n_shuffles else 1
    most = int(np.clip(_RDM_BYTES / (4 * n_pairs(len(names)) * together), 1, _MOST_PATCHES))
    work = Pass(predictions, divide(space, most), lags, distance, whitening, ceiling, shuffles)
    tasks = list(_jobs(work, matched, together, frame_s, window_s))
    sums = _run(work, tasks, len(matched), workers, checkpoint, progress)
    return Fits(
        sums["r"].swapaxes(2, 3),
        tuple(each.subject.name for each in matched),
        tuple(model.name for model in given),
        space,
        np.round(np.array(lags) * frame_s, 9),
        np.array([model.look_ahead_s for model in given]),
        predictions.resemblance(),
        sums["ceiling"].swapaxes(2, 3) if ceiling else None,
        sums["shuffled"].max(axis=(2, 3)),
    )


def patch_rdms(
    subject: Subject,
    space: Space,
    start_s: float,
    *,
    window_s: float = WINDOW_S,
    distance: Distance = "correlation",
    whitening: Whitening = "diagonal",
) -> np.ndarray:
    """The RDMs that the searchlight sees in one window, shape (n_patches, n_pairs).

    Distances that would carry the data's units are given up to a factor: only their ranks count.
    """
    require_enough(subject.conditions, subject.name or "subject")
    (matched,) = _match(subject, space, subject.conditions, True, distance, whitening)
    samples, order = _samples(matched.subject, start_s, window_s), pair_order(len(matched.order))
    (chunk,) = divide(space, len(space.names))
    room, rdms = (
        new_distances(len(chunk.rows), len(matched.order)),
        np.empty((len(chunk.rows), len(order))),
    )
    rdms[:, order] = Stretch(matched, samples, distance, whitening).rdms(samples, chunk, room)
    return np.sqrt(np.maximum(rdms, 0)) if distance == "euclidean" else rdms


def _match(
    subjects: Subject | Iterable[Subject],
    space: Space,
    conditions: Sequence[str],
    whole: bool,
    distance: Distance,
    whitening: Whitening,
) -> list[Matched]:
    require_choice("distance", distance, DISTANCES)
    require_choice("whitening", whitening, get_args(Whitening))
    given = [subjects] if isinstance(subjects, Subject) else list(subjects)
    if not given or not all(isinstance(each, Subject) for each in given):
        raise EarwiseError("subjects must be Responses or Dissimilarities, as read_subjects gives.")
    named = [
        each if each.name else dataclasses.replace(each, name=f"subject {number}")
        for number, each in enumerate(given)
    ]
    for each in named:
        if distance == "crossnobis" and isinstance(each, Responses) and each.n_folds < 2:
            raise EarwiseError(
                f"{each.name}: crossnobis distances need every condition in 2 or more folds."
            )
    return [Matched.to(each, space, conditions, whole) for each in named]


def _lags(lags_s: tuple[float, float], frame_s: float, window_s: float) -> range:
    if not 0 < window_s < math.inf:
        raise EarwiseError(f"The window must be above 0 s, got {window_s}.")
    if np.shape(lags_s) != (2,) or not -1e6 < lags_s[0] <= lags_s[1] < 1e6:
        raise EarwiseError(f"lags_s must be the first lag and the last, in seconds; got {lags_s}.")
    lags = range(math.ceil(lags_s[0] / frame_s - 1e-6), math.floor(lags_s[1] / frame_s + 1e-6) + 1)
    if not lags:
        raise EarwiseError(f"No multiple of the frames' {frame_s:g} s is among the lags {lags_s}.")
    return lags


def _epoch(subject: Subject) -> str:
    return f"{1000 * subject.times_s[0]:g} to {1000 * subject.times_s[-1]:g} ms"


def _require_covered(
    subject: Subject, frames: np.ndarray, lags: range, frame_s: float, window_s: float
) -> None:
    for frame, lag in ((frames[0], lags[0]), (frames[-1], lags[-1])):
        if not subject.samples_in(start_s := (frame + lag) * frame_s, start_s + window_s):
            raise EarwiseError(
                f"{subject.name}: a lag of {1000 * lag * frame_s:g} ms after frame {frame} needs "
                f"{1000 * start_s:g} to {1000 * (start_s + window_s):g} ms, and its epoch is "
                f"{_epoch(subject)}. Use fewer lags or fewer frames."
            )


def _samples(subject: Subject, start_s: float, window_s: float) -> slice:
    samples = subject.samples_in(start_s, start_s + window_s)
    if not samples or samples.start >= samples.stop:
        raise EarwiseError(
            f"{subject.name}: its {len(subject.times_s):,} samples from {_epoch(subject)} do not "
            f"fill the window of {1000 * window_s:g} ms at {1000 * start_s:g} ms."
        )
    return samples


def _jobs(
    work: Pass, matched: list[Matched], together: int, frame_s: float, window_s: float
) -> Iterator[Job]:
    """Runs of windows that are short enough to hold in memory, and to lose in an interruption."""
    windows, (n_shuffles, n_conditions) = work.predictions.windows(work.lags), work.shuffles.shape
    n_distances = len(matched[0].space.names) * n_pairs(n_conditions) * (together + n_shuffles / 3)
    for first in range(0, len(matched), together):
        group = matched[first : first + together]
        samples = [[_samples(m.subject, j * frame_s, window_s) for j in windows] for m in group]
        n_values = sum(
            (own[-1].stop - own[0].start) * len(m.columns) * m.subject.size_at_a_point
            for m, own in zip(group, samples, strict=True)
        )
        n_runs = max(n_values / _STRETCH_VALUES, len(windows) * n_distances / _JOB_DISTANCES)
        size = math.ceil(len(windows) / math.ceil(n_runs))
        for run in (slice(start, start + size) for start in range(0, len(windows), size)):
            yield Job(first, group, windows[run], [own[run] for own in samples])


def _run(
    work: Pass,
    jobs: list[Job],
    n_subjects: int,
    workers: Workers,
    checkpoint: str | os.PathLike[str] | None,
    progress: Callable[[float, float], None] | None,
) -> Sums:
    """Add up the jobs in order, so that the sums are the same however they were shared out."""
    sums, n_done, saved_at = work.zeros(n_subjects), 0, time.monotonic()
    mark = _mark(work, jobs) if checkpoint else ""
    if checkpoint and Path(checkpoint).exists():
        saved = load_archive(checkpoint, *_CHECKPOINT, dict)
        if str(saved.get("mark")) == mark:
            sums, n_done = {name: saved[name] for name in sums}, int(saved["n_done"])
    with contextlib.closing(workers.map(work, left := jobs[n_done:])) as results:
        for job, part in zip(left, results, strict=True):
            sums["r"][job.first : job.first + len(job.subjects)] += part["r"]
            sums["shuffled"] += part["shuffled"]
            sums["ceiling"] += part["ceiling"]
            n_done += 1
            if checkpoint and (
                n_done in (1, len(jobs)) or time.monotonic() > saved_at + _CHECKPOINT_S
            ):
                save_archive(checkpoint, *_CHECKPOINT, sums | {"mark": mark, "n_done": n_done})
                saved_at = time.monotonic()
            if progress:
                progress(n_done, len(jobs))
    return sums


def _mark(work: Pass, jobs: list[Job]) -> str:
    """A digest of all that the sums depend on."""
    predictions, subjects = work.predictions, dict.fromkeys(m for j in jobs for m in j.subjects)
    settings = (
        work.lags,
        work.distance,
        work.whitening,
        work.ceiling,
        predictions.inverses is None,
    )
    digest = hashlib.blake2b(
        repr([settings, [(j.first, j.windows, j.samples) for j in jobs]]).encode()
    )
    arrays = [predictions.ranks, predictions.models, predictions.frames, work.shuffles]
    arrays += [array for c in work.chunks for array in (c.rows, c.used, c.sums.members)]
    for array in arrays + [array for m in subjects for array in (m.order, m.columns)]:
        digest.update(array.tobytes())
    for each in subjects:
        digest.update(each.subject.fingerprint())
    return digest.hexdigest()
