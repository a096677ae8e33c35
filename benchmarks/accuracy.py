"""How often each detector is wrong."""

import numpy as np
from scipy import ndimage

from benchmarks.detectors import Contender, contenders
from benchmarks.material import BABBLE, Material, Trial, error_percent, scored
from benchmarks.scoring import onset_losses_s
from benchmarks.tables import print_table
from earwise.sound.activity import FRAMES_PER_S, cover_times
from earwise.sound.scenes import RATE_HZ

_BY_FAMILY_AT = ("−5 dB", "−10 dB")
_RESAMPLES, _EVERY = 200, 5  # neighbouring frames are so alike that redrawing skips most


def report(material: Material) -> None:
    detectors, tests = contenders(material.detector), dict(material.mixtures)
    if meetings := material.meetings():
        tests["Meetings"] = meetings
    _report_probabilities(detectors, tests)
    if meetings:
        _report_turns(detectors, meetings)
    _report_segments(detectors, tests)
    if music := material.hour_of_music():
        _report_music(detectors, music)


def _error(trials: list[Trial], scores: list, chosen: np.ndarray, every: int = 1) -> float:
    return error_percent([trials[i] for i in chosen], [scores[i] for i in chosen], every)


def _ratio(trials: list[Trial], ours: list, peers: list[list], without: str | None) -> str:
    """Our equal error rate over the best peer's, with a 95% interval from redrawing recordings."""
    kept = np.flatnonzero([trial.family != without for trial in trials])
    best = min(peers, key=lambda scores: _error(trials, scores, kept))
    ratios = [
        _error(trials, ours, draw, _EVERY) / _error(trials, best, draw, _EVERY)
        for draw in np.random.default_rng(0).choice(kept, (_RESAMPLES, len(kept)))
    ]
    ratio = _error(trials, ours, kept) / _error(trials, best, kept)
    return "{:.2f} ({:.2f}–{:.2f})".format(ratio, *np.percentile(ratios, [2.5, 97.5]))


def _report_probabilities(detectors: dict[str, Contender], tests: dict[str, list[Trial]]) -> None:
    scores = {
        name: {test: [detector.scores(t.samples) for t in trials] for test, trials in tests.items()}
        for name, detector in detectors.items()
    }
    rows = {
        name: [f"{error_percent(tests[t], own[t]):.1f}" for t in tests]
        for name, own in scores.items()
    }
    for title, ours, peers, without in (
        ("earwise over the better peer", "earwise", ["Silero", "FireRedVAD"], None),
        ("The same without babble", "earwise", ["Silero", "FireRedVAD"], BABBLE),
        ("live over Silero", "earwise, live", ["Silero"], None),
    ):
        rows[title] = [
            _ratio(tests[t], scores[ours][t], [scores[p][t] for p in peers], without) for t in tests
        ]
    print_table("Equal error rate, %", list(tests), rows)

    for test in _BY_FAMILY_AT:
        families = np.array([trial.family for trial in tests[test]])
        groups = {family: np.flatnonzero(families == family) for family in np.unique(families)}
        rows = {
            name: [f"{_error(tests[test], own[test], group):.1f}" for group in groups.values()]
            for name, own in scores.items()
        }
        print_table(f"Equal error rate at {test} by family of noise, %", list(groups), rows)


def _report_turns(detectors: dict[str, Contender], trials: list[Trial]) -> None:
    """For labels that mark whole turns: every detector's pauses of under a second are filled."""
    rows = {}
    for name, detector in detectors.items():
        scores = [
            ndimage.grey_closing(detector.scores(t.samples), FRAMES_PER_S + 1) for t in trials
        ]
        rows[name] = [f"{error_percent(trials, scores):.1f}"]
    print_table("Equal error rate with pauses under 1 s filled, %", ["Meetings"], rows)


def _report_segments(detectors: dict[str, Contender], tests: dict[str, list[Trial]]) -> None:
    errors, onsets = {}, {}
    pooled = {**tests, "Pooled": [trial for trials in tests.values() for trial in trials]}
    for name, detector in detectors.items():
        if detector.segments is None:
            continue
        found = {
            test: [cover_times(detector.segments(t.samples), len(t.labels)) for t in trials]
            for test, trials in tests.items()
        }
        found["Pooled"] = [one for test in tests for one in found[test]]
        errors[name], onsets[name] = [], []
        for test, trials in pooled.items():
            said, labels = scored(trials, found[test])
            errors[name].append(
                f"{100 - 100 * said[labels].mean():.1f} / {100 * said[~labels].mean():.1f}"
            )
            lost_s = np.hstack(list(map(onset_losses_s, found[test], (t.labels for t in trials))))
            median_ms, worst_ms = 1000 * np.nanpercentile(lost_s, [50, 90])
            onsets[name].append(f"{median_ms:.0f} / {worst_ms:.0f} / {np.isnan(lost_s).mean():.0%}")
    print_table(
        "Segments at default settings: speech missed / false alarms, %", list(pooled), errors
    )
    print_table(
        "Cut from onsets: median ms / 90th percentile ms / lost whole", list(pooled), onsets
    )


def _report_music(detectors: dict[str, Contender], pieces: list[np.ndarray]) -> None:
    rows = {}
    for name, detector in detectors.items():
        if detector.segments is not None:
            found = [span for piece in pieces for span in detector.segments(piece)]
            rows[name] = [str(len(found)), f"{sum(end - start for start, end in found):.1f}"]
    minutes = sum(map(len, pieces)) / RATE_HZ / 60
    print_table(f"False alarms in {minutes:.0f} minutes of music", ["Segments", "Seconds"], rows)
