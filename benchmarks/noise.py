"""The rating of noise: agreement with listeners, and the cost of coding only a sample."""

from pathlib import Path

import numpy as np

import earwise
from benchmarks.material import Material, Trial
from benchmarks.peers import dnsmos_background
from benchmarks.tables import print_table
from earwise.sound.samples import RATE_HZ, mono
from earwise.studies.noise_ratings import Comparison
from earwise.studies.ratings import read_ratings


def report_accuracy(material: Material) -> None:
    _report_sampling(material.mixtures)
    if material.ratings:
        _report_ratings(material.ratings)


def _report_ratings(path: Path) -> None:
    for name, clips in read_ratings(path).items():
        comparison = Comparison.measure(name, clips)
        comparison.values["DNSMOS background score"] = np.array(
            [dnsmos_background(mono(clip.path)) for clip in clips]
        )
        table = comparison.table()
        print_table(table.title, table.columns[1:], {row[0]: row[1:] for row in table.rows})


def _report_sampling(tests: dict[str, list[Trial]]) -> None:
    """Ten minutes of each family of noise, in scenes whose levels differ by up to 20 dB."""
    trials, rows = tests["+10 dB"], {}
    for family in dict.fromkeys(trial.family for trial in trials):
        scenes = [trial.samples for trial in trials if trial.family == family][:40]
        gains = 10 ** np.random.default_rng(0).uniform(-1, 0, (len(scenes), 1))
        sound = earwise.Sound((gains * scenes).ravel(), RATE_HZ)
        sampled, whole = (
            earwise.intrusiveness(sound, code_everything=flag) for flag in (False, True)
        )
        rows[family] = [f"{sampled.intrusiveness - whole.intrusiveness:+.2f}"]
        rows[family] += [
            f"{getattr(sampled, n) / getattr(whole, n) - 1:+.1%}"
            for n in ("spikes_per_s", "loudness_sone")
        ]
    print_table("The sample against coding every pause", ["Score", "D5", "Mean loudness"], rows)

    rows = {}
    for seconds in (5, 15):
        every = (trial.samples for condition in ("+10 dB", "0 dB") for trial in tests[condition])
        pairs = (
            [
                earwise.intrusiveness((x[: seconds * RATE_HZ], RATE_HZ), code_everything=flag)
                for flag in (False, True)
            ]
            for x in every
        )
        values = np.array([[(n.spikes_per_s, n.loudness_sone) for n in p] for p in pairs], float)
        errors = np.nanpercentile(np.abs(values[:, 0] / values[:, 1] - 1), [50, 90, 99], axis=0)
        rows[f"{seconds} s"] = [" / ".join(f"{x:.1%}" for x in each) for each in errors.T]
    print_table(
        "Its error in clips: median / 90th / 99th percentile", ["D5", "Mean loudness"], rows
    )
