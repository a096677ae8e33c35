"""How often each detector is wrong."""

import numpy as np
from scipy import ndimage

from benchmarks.detectors import Contender
from benchmarks.material import Trial
from benchmarks.scoring import onset_losses_s
from benchmarks.tables import print_table
from earwise.sound.activity import FRAMES_PER_S, cover_times
from earwise.sound.samples import RATE_HZ
from earwise.speech.scoring import equal_error_rate

_BY_FAMILY_AT = "−5 dB"
_RESAMPLES = 200


def _scored(trials: list[Trial], values: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The values and the labels of all scored frames."""
    kept = np.hstack([trial.scored for trial in trials])
    return np.hstack(values)[kept], np.hstack([trial.labels for trial in trials])[kept]


def _eer(trials: list[Trial], scores: list[np.ndarray], chosen: np.ndarray) -> float:
    return equal_error_rate(*_scored([trials[i] for i in chosen], [scores[i] for i in chosen]))


def _ratio(trials: list[Trial], ours: list, peers: list[list]) -> str:
    """Our equal error rate over the best peer's, with a 95% interval from redrawing recordings."""
    everything = np.arange(len(trials))
    best = min(peers, key=lambda scores: _eer(trials, scores, everything))
    draws = [everything, *np.random.default_rng(0).choice(everything, (_RESAMPLES, len(trials)))]
    ratios = [_eer(trials, ours, draw) / _eer(trials, best, draw) for draw in draws]
    return "{:.2f} ({:.2f}–{:.2f})".format(ratios[0], *np.percentile(ratios[1:], [2.5, 97.5]))


def report_probabilities(detectors: dict[str, Contender], tests: dict[str, list[Trial]]) -> None:
    scores = {
        name: {test: [detector.scores(t.samples) for t in trials] for test, trials in tests.items()}
        for name, detector in detectors.items()
    }
    rows = {
        name: [f"{100 * equal_error_rate(*_scored(tests[t], own[t])):.1f}" for t in tests]
        for name, own in scores.items()
    }
    for title, ours, peers in (
        ("earwise over the better peer", "earwise", ["Silero", "FireRedVAD"]),
        ("live over Silero", "earwise, live", ["Silero"]),
    ):
        rows[title] = [
            _ratio(tests[t], scores[ours][t], [scores[p][t] for p in peers]) for t in tests
        ]
    print_table("Equal error rate, %", list(tests), rows)

    trials = tests[_BY_FAMILY_AT]
    families = np.array([trial.family for trial in trials])
    groups = {family: np.flatnonzero(families == family) for family in np.unique(families)}
    rows = {
        name: [f"{100 * _eer(trials, own[_BY_FAMILY_AT], group):.1f}" for group in groups.values()]
        for name, own in scores.items()
    }
    print_table(f"Equal error rate at {_BY_FAMILY_AT} by family of noise, %", list(groups), rows)


def report_turns(detectors: dict[str, Contender], trials: list[Trial]) -> None:
    """For labels that mark whole turns: every detector's pauses of under a second are filled."""
    rows = {}
    for name, detector in detectors.items():
        scores = [
            ndimage.grey_closing(detector.scores(t.samples), FRAMES_PER_S + 1) for t in trials
        ]
        rows[name] = [f"{100 * equal_error_rate(*_scored(trials, scores)):.1f}"]
    print_table("Equal error rate with pauses under 1 s filled, %", ["Meetings"], rows)


def report_segments(detectors: dict[str, Contender], tests: dict[str, list[Trial]]) -> None:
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
            said, labels = _scored(trials, found[test])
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


def report_music(detectors: dict[str, Contender], pieces: list[np.ndarray]) -> None:
    rows = {}
    for name, detector in detectors.items():
        if detector.segments is not None:
            found = [span for piece in pieces for span in detector.segments(piece)]
            rows[name] = [str(len(found)), f"{sum(end - start for start, end in found):.1f}"]
    minutes = sum(map(len, pieces)) / RATE_HZ / 60
    print_table(f"False alarms in {minutes:.0f} minutes of music", ["Segments", "Seconds"], rows)
