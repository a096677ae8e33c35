"""Spike coding, loudness and the rating of noise: speed, and agreement with listeners."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mosqito
import numpy as np
import onnxruntime
from speechmos import dnsmos

import earwise
from benchmarks.material import Trial
from benchmarks.speed import report
from benchmarks.tables import print_table
from benchmarks.timing import race
from earwise.sound.samples import RATE_HZ, at_level, mono
from earwise.sound.scenes import coloured_noise
from earwise.studies.noise_ratings import Comparison
from earwise.studies.ratings import read_ratings


def _dnsmos() -> Callable[[np.ndarray], float]:
    """DNSMOS's background score, on one thread."""
    folder, options = Path(dnsmos.__file__).with_name("dnsmos_models"), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    paths = [str(folder / name) for name in ("sig_bak_ovr.onnx", "model_v8.onnx")]
    model = dnsmos.DNSMOS(*paths)
    model.onnx_sess, model.p808_onnx_sess = (
        onnxruntime.InferenceSession(p, options) for p in paths
    )
    return lambda samples: model(np.clip(samples, -1, 1), RATE_HZ, False)["bak_mos"]


def report_ratings(path: Path) -> None:
    rate = _dnsmos()
    for name, clips in read_ratings(path).items():
        comparison = Comparison.measure(name, clips)
        comparison.values["DNSMOS background score"] = np.array(
            [rate(mono(clip.path)) for clip in clips]
        )
        table = comparison.table()
        print_table(table.title, table.columns[1:], {row[0]: row[1:] for row in table.rows})


def report_sampling(tests: dict[str, list[Trial]]) -> None:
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


def report_pursuit(samples: np.ndarray) -> None:
    rng, n = np.random.default_rng(0), 10 * RATE_HZ
    sounds = {
        "White noise, 60 dB, 1 s": at_level(coloured_noise(RATE_HZ, rng, 0), 60),
        **{f"White noise, {db} dB": at_level(coloured_noise(n, rng, 0), db) for db in (40, 60, 80)},
        "Pink noise, 60 dB": at_level(coloured_noise(n, rng, 1), 60),
        "Noisy speech, 70 dB": at_level(samples[:n], 70),
        "1,013 Hz tone, 60 dB": at_level(np.sin(2 * np.pi * 1013 * np.arange(n) / RATE_HZ), 60),
    }
    earwise.spike_code(at_level(samples[:1000], 60), exact=True)
    rows = {}
    for title, sound in sounds.items():
        count, began = len(earwise.spike_code(sound)), time.perf_counter()
        exact = len(earwise.spike_code(sound, exact=True))
        slowly = exact / (time.perf_counter() - began)
        quickly = race({title: partial(earwise.spike_code, sound)}, count)[title]
        rows[title] = [f"{quickly:,.0f}", f"{slowly:,.0f}", f"{count / exact - 1:+.2%}"]
    print_table("Matching pursuit on 10 s", ["Spikes/s", "With `exact`", "Count over exact"], rows)


def report_loudness(samples: np.ndarray) -> None:
    races = {}
    for seconds in (1, 4):
        sound = at_level(samples[: seconds * RATE_HZ], 70).resample(48_000)
        theirs = partial(mosqito.loudness_zwtv, sound.samples[0].astype(float), 48_000)
        races[f"{seconds} s"] = race(
            {"earwise": partial(earwise.loudness, sound), "MoSQITo": theirs}, seconds, rounds=3
        )
    report("ISO 532-1 loudness at 48 kHz", races, "MoSQITo")


def report_functions(samples: np.ndarray) -> None:
    """The functions that have no like peer, with DNSMOS for scale."""
    names = (
        "listen",
        "intrusiveness",
        "reverberation",
        "sound_level",
        "loudness",
        "spike_density",
    )
    speeds = {}
    for seconds in (5, 60, 600):
        sound = at_level(np.resize(samples, seconds * RATE_HZ), 65)
        jobs = {f"`{name}`": partial(getattr(earwise, name), sound) for name in names}
        if seconds == 5:
            jobs["DNSMOS"] = partial(_dnsmos(), sound.samples[0])
        speeds[f"{seconds} s"] = race(jobs, seconds, rounds=1 + 4 * (seconds <= 60))
    rows = {
        name: [f"{s[name]:,.0f}" if name in s else "" for s in speeds.values()]
        for name in speeds["5 s"]
    }
    print_table("Noisy speech at 65 dB SPL, × real time", list(speeds), rows)
