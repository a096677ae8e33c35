"""Retuning the detector to one user's background."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar, get_args

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from earwise.base.arguments import require_choice, require_seed
from earwise.errors import EarwiseError
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.samples import RATE_HZ
from earwise.sound.scenes import Talk
from earwise.sound.sources import Sounds, each_source
from earwise.speech import practice
from earwise.speech.backgrounds import (
    SHORTEST_S,
    Labelled,
    between,
    read_backgrounds,
    read_labelled,
)
from earwise.speech.detector import Detector
from earwise.speech.models import Model, as_network
from earwise.speech.passes import probability_of
from earwise.speech.practice import Material, Practice
from earwise.speech.retuning import Parts, Retuning
from earwise.speech.scoring import away_from_boundaries, equal_error_rate
from earwise.speech.voices import read_voices

T = TypeVar("T")

RECORDED = "labelled recordings"
MIXED = "speech in the background, -15 to -5 dB"
CLEAN = "clean speech"
_N_STEPS, _BATCH, _WARM_UP_STEPS, _COOLING_SHARE = 200, 4, 5, 0.7
_KEPT_SHARE = 0.85  # of the change: all of it fits the sample better, and some noises worse
_MOST_CLEAN_LOSS = 0.005
_LEAST_NOISE_S = 4


@dataclass(frozen=True, eq=False, repr=False)
class AdaptedDetector(Detector):
    """A detector, and what `adapt` found. `save` keeps the detector alone.

    Attributes
    ----------
    errors : dict
        For each kind of sound that was held out, the equal error rate before and after retuning.
    helped : bool
        If not, this is the detector that `adapt` started from.
    """

    errors: dict[str, tuple[float, float]]
    helped: bool


def adapt(
    noise: Sounds = (),
    *,
    labelled: Labelled = (),
    speech: Sounds | None = None,
    retune: Parts = "both",
    model: Model = None,
    seed: int = 0,
    progress: Callable[[float, float], None] | None = None,
) -> AdaptedDetector:
    """Retune the speech detector to a background, on up to four cores.

    Parameters
    ----------
    noise : Sound, path or folder, or a list of them
        15 s or more of the background. Clear speech in it is left out, with a warning.
    labelled : iterable of (source, labels)
        Recordings with speech, as well or instead. Labels are an RTTM, TextGrid, Audacity or CSV
        file, or (start, end) pairs in seconds.
    speech : Sound, path or folder, or a list of them, optional
        10 s or more of clean speech to mix with the background, in place of the built-in voices.
    retune : {"both", "filters", "read-out"}
        The Gabor receptive fields, the networks that read them, or both.
    model : Detector or path, optional
        Start from this one.
    seed : int
    progress : callable, optional
        Called with the steps done and the steps in all.
    """
    require_choice("retune", retune, get_args(Parts))
    require_seed(seed)
    start = as_network(model, "be retuned")
    fitted, held_out = _read(noise, labelled, speech).divided()
    with threadpool_limits(1), ThreadPoolExecutor(min(joblib.cpu_count(), _BATCH)) as pool:
        batches = iter(range(2**31))

        def make(job: Callable[[np.random.Generator], T], count: int) -> list[T]:
            """Each call has its own random numbers, so the threads' timing changes nothing."""
            batch = next(batches)
            return list(
                pool.map(lambda i: job(np.random.default_rng([seed, batch, i])), range(count))
            )

        exams = {RECORDED: held_out.recorded}
        exams[MIXED] = make(
            partial(practice.exam_scene, held_out, clean=False), 100 * bool(fitted.noises)
        )
        exams[CLEAN] = make(partial(practice.exam_scene, held_out, clean=True), 10)
        exams = {name: talks for name, talks in exams.items() if _has_both(talks)}
        if list(exams) == [CLEAN]:
            raise EarwiseError(
                "The labelled recordings need more pauses, and some speech and some pause in their "
                "last quarter, which is held out."
            )
        scenes = Practice(
            make(partial(practice.conversation, fitted.said), 240 * bool(fitted.noises)),
            make(partial(practice.variant, fitted.noises), min(30 * len(fitted.noises), 90)),
            make(practice.stranger, 100 * bool(fitted.noises)),
            fitted.recorded,
        )
        retuning = Retuning(start, retune)
        for step in range(_N_STEPS):
            gradients = make(lambda rng: retuning.gradients(scenes.example(rng)), _BATCH)
            retuning.step(
                gradients,
                min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / _N_STEPS) / _COOLING_SHARE),
            )
            if progress:
                progress(step + 1, _N_STEPS)
        retuned = retuning.detector(_KEPT_SHARE)
        errors = {}
        for name, talks in exams.items():
            before, after = pool.map(partial(_error, talks), (start, retuned))
            errors[name] = before, after

    (before, after) = next(iter(errors.values()))
    (clean_before, clean_after) = errors.get(CLEAN, (0, 0))
    helped = after < before and (
        RECORDED in errors or clean_after <= clean_before + _MOST_CLEAN_LOSS
    )
    best = retuned if helped else start
    return AdaptedDetector(best.gabor, best.forward_onnx, best.backward_onnx, errors, helped)


def _read(noise: Sounds, labelled: Labelled, speech: Sounds | None) -> Material:
    recorded, unmarked = read_labelled(labelled)
    recorded_s = sum(len(talk.labels) for talk in recorded) / FRAMES_PER_S
    noises = read_backgrounds([*each_source(noise), *unmarked], needed=not recorded)
    if recorded and (total_s := recorded_s + sum(map(len, noises)) / RATE_HZ) < SHORTEST_S - 0.1:
        raise EarwiseError(
            f"The recordings hold {total_s:.1f} s of sound, too short to adapt to; "
            f"give {SHORTEST_S} s or more."
        )
    noises += [pauses for talk in recorded for pauses in between(talk)]
    enough = sum(map(len, noises)) >= _LEAST_NOISE_S * RATE_HZ
    return Material([talk for _, talk in read_voices(speech)], noises * enough, recorded)


def _has_both(talks: list[Talk]) -> bool:
    scored = [talk.labels[away_from_boundaries(talk.labels)] for talk in talks]
    return any(labels.any() for labels in scored) and not all(labels.all() for labels in scored)


def _error(talks: list[Talk], detector: Detector) -> float:
    scored = np.hstack([away_from_boundaries(talk.labels) for talk in talks])
    scores = np.hstack([probability_of(detector, talk.samples) for talk in talks])
    return equal_error_rate(scores[scored], np.hstack([talk.labels for talk in talks])[scored])
