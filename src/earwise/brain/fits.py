"""The spatiotemporal searchlight: how well each model fits each patch at each lag."""

import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from earwise.base.arguments import require_choice, require_count, require_seed
from earwise.base.parallel import Workers
from earwise.brain.chunks import divide
from earwise.brain.grams import new_distances, pair_order
from earwise.brain.jobs import epoch_of, plan_jobs, run_jobs, window_samples
from earwise.brain.models import ModelRdms, as_models
from earwise.brain.names import as_names, require_enough
from earwise.brain.passes import Pass
from earwise.brain.patches import Matched, Stretch, Whitening
from earwise.brain.predictions import Predictions
from earwise.brain.rdms import DISTANCES, Distance, n_pairs
from earwise.brain.space import Space
from earwise.brain.subjects import Responses, Subject
from earwise.errors import EarwiseError

LAGS_S, WINDOW_S = (0.0, 0.25), 0.025

_MOST_PATCHES, _RDM_BYTES = 700, 300e6  # at a time, in a job
_MOST_SHUFFLED_BYTES = 2e9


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
    tasks = list(plan_jobs(work, matched, together, frame_s, window_s))
    sums = run_jobs(work, tasks, len(matched), workers, checkpoint, progress)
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
    """The RDMs that the searchlight sees in one window.

    Parameters
    ----------
    subject : Responses or Dissimilarities
    space : Space
    start_s : float
        When the window starts.
    window_s, distance, whitening
        As for `searchlight`.

    Returns
    -------
    ndarray, shape (n_patches, n_pairs)
        Distances that would carry the data's units are given up to a factor: only ranks count.
    """
    require_enough(subject.conditions, subject.name or "subject")
    (matched,) = _match(subject, space, subject.conditions, True, distance, whitening)
    samples = window_samples(matched.subject, start_s, window_s)
    order = pair_order(len(matched.order))
    (chunk,) = divide(space, len(space.names))
    room = new_distances(len(chunk.rows), len(matched.order))
    rdms = np.empty((len(chunk.rows), len(order)))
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


def _require_covered(
    subject: Subject, frames: np.ndarray, lags: range, frame_s: float, window_s: float
) -> None:
    for frame, lag in ((frames[0], lags[0]), (frames[-1], lags[-1])):
        if not subject.samples_in(start_s := (frame + lag) * frame_s, start_s + window_s):
            raise EarwiseError(
                f"{subject.name}: a lag of {1000 * lag * frame_s:g} ms after frame {frame} needs "
                f"{1000 * start_s:g} to {1000 * (start_s + window_s):g} ms, and its epoch is "
                f"{epoch_of(subject)}. Use fewer lags or fewer frames."
            )
