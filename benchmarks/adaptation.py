"""What adaptation gains: `adapt`, and the paper's own retuning."""

import time
import warnings
from collections import defaultdict

import numpy as np

import earwise
from benchmarks.material import SCENE_S, Material, Trial, error_percent
from benchmarks.tables import print_table, with_interval
from earwise.codes.classifier import d_prime
from earwise.sound.activity import runs
from earwise.sound.samples import RATE_HZ
from earwise.sound.scenes import SceneMixer
from earwise.speech.passes import probability_of
from earwise.studies import adaptation
from earwise.studies.token_sets import CONDITIONS, token_sets
from training.corpus import read_sounds, read_speech

_N_SCENES = 30


def _error(detector: earwise.Detector, trials: list[Trial]) -> float:
    return error_percent(trials, [probability_of(detector, t.samples) for t in trials])


def report_adapt(material: Material) -> None:
    _report_noises(material, {"Default": {}})
    if meetings := material.meetings():
        _report_labelled(material.detector, meetings)


def report_choices(material: Material) -> None:
    real = [(item.sound.samples, RATE_HZ) for item in read_speech(material.speech, "train")]
    settings = {parts: {"retune": parts} for parts in ("filters", "read-out")}
    _report_noises(material, settings | {"real speech": {"speech": real}})


def _report_noises(material: Material, settings: dict[str, dict]) -> None:
    """Every noise of 30 s or more: adapt to its first 15 to 30 s, and test on its second half."""
    said, noises, default = material.mixer.utterances, material.noises, material.detector

    def trials(sounds: list[np.ndarray], snr_db: float, first_seed: int) -> list[Trial]:
        mixer, seeds = SceneMixer(said, sounds), range(first_seed, first_seed + _N_SCENES)
        return [Trial.of(mixer.scene(seed, duration_s=SCENE_S, snr_db=snr_db)) for seed in seeds]

    long = [item for item in noises if len(item.sound) >= 29.95 * RATE_HZ]
    others = trials([item.sound for item in noises if len(item.sound) < 29.95 * RATE_HZ], -5, 0)
    clean = trials([noises[0].sound], 200, 0)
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
                    (item.sound[: min(half, 30 * RATE_HZ)], RATE_HZ), model=default, **options
                )
            took_s = time.perf_counter() - began
            errors = [_error(found, each) for each in (tests, clean, others)]
            results[parts].append([start, *errors, found.helped, took_s])
        rows[item.name] = [f"{x:.1f}" for x in (start, *(each[-1][1] for each in results.values()))]
    print_table("Equal error rate at −5 dB, %", ["Before", *results], rows)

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


def _report_labelled(default: earwise.Detector, trials: list[Trial]) -> None:
    """Adapt to the first half of the recordings, by name, and test on the others; then swap."""
    rows = {}
    halves = trials[: len(trials) // 2], trials[len(trials) // 2 :]
    for name, (fitted, tested) in (("First half", halves), ("Second half", halves[::-1])):
        pairs = [(earwise.Sound(t.samples, RATE_HZ), runs(t.labels) / 100) for t in fitted]
        detectors = default, earwise.adapt(labelled=pairs, model=default)
        rows[name] = [f"{_error(detector, tested):.1f}" for detector in detectors]
    print_table(
        "Equal error rate on the other labelled recordings, %", ["Default", "Adapted"], rows
    )


def report_retuning(material: Material) -> None:
    """The study's Gabor retuning, over five ways of splitting the talkers and the noise files."""
    talkers, noises = defaultdict(list), read_sounds(material.noise, None)
    for item in read_speech(material.speech, None):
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
