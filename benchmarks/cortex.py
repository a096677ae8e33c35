"""What adaptation gains, and the speed of the cortical filters."""

import time
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import pygaborstm

import earwise
from benchmarks import material
from benchmarks.speed import report
from benchmarks.tables import print_table, with_interval
from benchmarks.timing import race
from earwise.codes import gabor_energy
from earwise.codes.classifier import d_prime
from earwise.codes.tokens import tokens_in
from earwise.sound.activity import runs
from earwise.sound.samples import RATE_HZ
from earwise.sound.scenes import SceneMixer, Talk
from earwise.speech.passes import probability_of
from earwise.speech.retuning import Parts
from earwise.speech.scoring import away_from_boundaries, equal_error_rate
from earwise.studies import adaptation
from earwise.studies.token_sets import CONDITIONS, token_sets
from training.corpus import Item

_N_SCENES = 30


def _error(detector: earwise.Detector, trials: list[material.Trial]) -> float:
    scores = np.hstack([probability_of(detector, t.samples)[t.scored] for t in trials])
    return 100 * equal_error_rate(scores, np.hstack([t.labels[t.scored] for t in trials]))


def report_adapt(
    speech: list[Item[Talk]], noises: list[Item[np.ndarray]], real: list[Item[Talk]]
) -> None:
    """Every noise of 30 s or more: adapt to its first 15 to 30 s, and test on its second half.

    `real` is other talkers' speech, to compare with the synthetic voices.
    """
    voices = [earwise.Sound(item.sound.samples, RATE_HZ) for item in real]
    settings = {parts: {"retune": parts} for parts in get_args(Parts)}
    settings["both, real speech"] = {"speech": voices}
    said = [item.sound for item in speech]

    def trials(sounds: list[np.ndarray], snr_db: float, first_seed: int) -> list[material.Trial]:
        scenes = [
            SceneMixer(said, sounds).scene(first_seed + i, duration_s=15, snr_db=snr_db)
            for i in range(_N_SCENES)
        ]
        return [
            material.Trial(s.sound.samples[0], s.labels, away_from_boundaries(s.labels), "")
            for s in scenes
        ]

    long = [item for item in noises if len(item.sound) >= 29.95 * RATE_HZ]
    others = trials([item.sound for item in noises if len(item.sound) < 29.95 * RATE_HZ], -5, 0)
    clean, default = trials([noises[0].sound], 200, 0), earwise.Detector.default()
    before = [_error(default, clean), _error(default, others)]
    results, rows = defaultdict(list), {}
    for number, item in enumerate(long, 1):
        half = len(item.sound) // 2
        tests = trials([item.sound[half:]], -5, number * _N_SCENES)
        start = _error(default, tests)
        for parts, options in settings.items():
            began = time.perf_counter()
            with warnings.catch_warnings(action="ignore"):
                found = earwise.adapt(
                    earwise.Sound(item.sound[: min(half, 30 * RATE_HZ)], RATE_HZ), **options
                )
            took_s = time.perf_counter() - began
            errors = [_error(found, each) for each in (tests, clean, others)]
            results[parts].append([start, *errors, found.helped, took_s])
        rows[item.name] = [f"{x:.1f}" for x in (start, *(each[-1][1] for each in results.values()))]
    print_table("Equal error rate at −5 dB, %", ["Default", *results], rows)

    rows = {}
    for parts, table in results.items():
        start, after, on_clean, on_others, helped, took_s = np.transpose(table)
        rows[parts] = [
            with_interval(100 * (1 - after / start)),
            f"{start.mean():.1f} to {after.mean():.1f}",
            f"{int(np.sum(after > start))}; {int(np.sum(helped == 0))}",
            f"{on_clean.max() - before[0]:+.2f}",
            f"{before[1]:.1f} to {on_others.mean():.1f}",
            f"{np.median(took_s):.1f}",
        ]
    columns = [
        "Errors removed, %",
        "Mean error, %",
        "Worse; unchanged",
        "Clean speech, worst change",
        "Other noises, %",
        "Seconds",
    ]
    print_table(f"`adapt` on {len(long)} noises", columns, rows)


def report_labelled(folder: Path) -> None:
    """Adapt to the first half of the recordings, by name, and test on the others; then swap."""
    trials, rows = material.labelled(folder), {}
    halves = trials[: len(trials) // 2], trials[len(trials) // 2 :]
    for name, (fitted, tested) in (("First half", halves), ("Second half", halves[::-1])):
        pairs = [(earwise.Sound(t.samples, RATE_HZ), runs(t.labels) / 100) for t in fitted]
        detectors = earwise.Detector.default(), earwise.adapt(labelled=pairs)
        rows[name] = [f"{_error(detector, tested):.1f}" for detector in detectors]
    print_table(
        "Equal error rate on the other labelled recordings, %", ["Default", "Adapted"], rows
    )


def report_retuning(speech: list[Item[Talk]], noises: list[Item[np.ndarray]]) -> None:
    """The study's Gabor retuning, over five ways of splitting the talkers and the noise files."""
    talkers = defaultdict(list)
    for item in speech:
        if len(item.sound.labels) > 200:
            talkers[item.group].append(item.sound)
    each = []
    for seed in range(5):
        sets = token_sets(
            list(talkers.values()), [[item.sound] for item in noises], np.random.default_rng(seed)
        )
        scores = adaptation.measure(*sets, seed).scores
        each.append([[d_prime(*scores[model][c]) for c in CONDITIONS] for model in scores])
    rows = {
        model: [f"{d:.2f}" for d in row]
        for model, row in zip(scores, np.mean(each, axis=0), strict=True)
    }
    default, retuned = (
        np.array(each)[:, list(scores).index(m)] for m in (adaptation.GABOR, adaptation.RETUNED)
    )
    rows["Gain from retuning: mean (least)"] = [
        f"{g.mean():+.0%} ({g.min():+.0%})" for g in (retuned / default - 1).T
    ]
    print_table("d′ for unseen talkers, mean of five splits", CONDITIONS, rows)


def report_filters(samples: np.ndarray) -> None:
    model = pygaborstm.PyGaborSTM(pygaborstm.Config(frmlen_ms=8))
    boxes, races = gabor_energy.boxes(gabor_energy.default_bank()), {}

    def gabor(sound: earwise.Sound) -> None:
        for batch in tokens_in(sound, RATE_HZ, hop=128):
            gabor_energy.energies(boxes, batch)

    for seconds in (2, 10):
        sound = earwise.Sound(samples[: round(seconds * 1.024 * RATE_HZ)], RATE_HZ)
        jobs = {
            "earwise": partial(earwise.cortical, sound, full=True),
            "earwise, averaged over time": partial(earwise.cortical, sound),
            "earwise, Gabor energies of equation 10": partial(gabor, sound),
            "pygaborstm": partial(model.compute, sound.samples[0]),
        }
        races[f"{seconds} s"] = race(jobs, sound.duration_s, rounds=3)
    report("60 cortical filters from samples, at full resolution", races, "pygaborstm")
