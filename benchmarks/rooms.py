"""The blind estimates of a room, and the speed of the efferent ear and the recogniser."""

import contextlib
from functools import partial

import brian2hears
import numpy as np
from brian2 import Hz
from hmmlearn.hmm import GMMHMM

import earwise
from benchmarks.speed import report
from benchmarks.tables import print_table, with_interval
from benchmarks.timing import race
from earwise.phones.features import mfcc
from earwise.phones.transcript import N_STATES
from earwise.phones.trellis import Graph, posteriors, viterbi
from earwise.sound.rooms import DIRECT_S, EARLY_S, decay_time_s, with_clarity
from earwise.sound.samples import RATE_HZ, at_level
from earwise.sound.scenes import Talk, excerpt, mix, pick, take_turns
from training.corpus import Item

_SNRS_DB = {"30 to 50 dB": (30, 50), "20 to 30": (20, 30), "10 to 20": (10, 20), "0 to 10": (0, 10)}
_N_SCENES = 200


def report_clarity(
    speech: list[Item[Talk]], noises: list[np.ndarray], rooms: list[np.ndarray]
) -> None:
    """10 s of one talker, with C50 drawn evenly from 0 to 25 dB, or with no room."""
    rng = np.random.default_rng(0)
    sentences = [item for item in speech if len(item.sound.labels) > 200]

    def judged(room: np.ndarray | None, snr_db: float) -> earwise.Room:
        talker = pick(sentences, rng).group
        said = [item.sound for item in sentences if item.group == talker]
        talk = take_turns(lambda: pick(said, rng), 1000, rng, mean_pause_s=0.2, level_sd_db=1)
        noise = excerpt(pick(noises, rng), len(talk.samples), rng)
        return earwise.reverberation(mix(talk, noise, snr_db, room).sound)

    def trial(tail_from_s: float, snr_db: float) -> tuple[float, float, float]:
        while True:
            c50_db = rng.uniform(0, 25)
            with contextlib.suppress(earwise.EarwiseError):  # this room cannot be so unclear
                room = pick(rooms, rng)
                found = judged(with_clarity(room, RATE_HZ, c50_db, tail_from_s=tail_from_s), snr_db)
                ratio = (found.rt60_s or np.nan) / decay_time_s(room, RATE_HZ)
                return (
                    np.nan if found.c50_db is None else found.c50_db - c50_db,
                    ratio,
                    found.c50_error_db or np.nan,
                )

    rows: dict[str, list[str]] = {}
    for limits in _SNRS_DB.values():
        direct, late = (
            np.array([trial(s, rng.uniform(*limits)) for _ in range(_N_SCENES)])
            for s in (DIRECT_S, EARLY_S)
        )
        errors, ratios, expected = np.vstack([direct, late]).T
        dry = np.array([judged(None, rng.uniform(*limits)).c50_db for _ in range(_N_SCENES)], float)
        cells = {
            "C50, mean absolute error in dB: all but the direct sound scaled": with_interval(
                np.abs(direct[:, 0])
            ),
            "The same, scaled from 50 ms on": with_interval(np.abs(late[:, 0])),
            "C50, mean error in dB": f"{np.nanmean(errors):+.1f}",
            "Mean `c50_error_db`": f"{np.nanmean(expected):.1f}",
            "No C50 given": f"{np.isnan(errors).mean():.0%}",
            "Reverberation time, median error": f"{np.nanmedian(np.abs(ratios - 1)):.0%}",
            "No reverberation time given": f"{np.isnan(ratios).mean():.0%}",
            "With no room added, share called dry": f"{np.mean(dry >= 19.5):.0%}",
        }
        for name, cell in cells.items():
            rows.setdefault(name, []).append(cell)
    print_table("The room from 10 s of speech, by SNR", list(_SNRS_DB), rows)


def report_drnl(samples: np.ndarray) -> None:
    def theirs(clip: np.ndarray) -> None:
        sound = brian2hears.Sound(clip.astype(float), samplerate=RATE_HZ * Hz)
        brian2hears.DRNL(sound, np.geomspace(100, 7500, 80) * Hz).process(buffersize=1024)

    races = {}
    for seconds in (1, 20):
        sound = at_level(samples[: seconds * RATE_HZ], 60)
        jobs = {
            "earwise": partial(earwise.drnl, sound),
            "earwise, closed loop": partial(
                earwise.drnl, sound, attenuation_db=earwise.EfferentLoop()
            ),
            "earwise, keeping velocities": partial(earwise.drnl, sound, keep_velocity=True),
            "brian2hears": partial(theirs, sound.samples[0]),
        }
        races[f"{seconds} s"] = race(jobs, seconds, rounds=3)
    report("80-channel DRNL at 16 kHz", races, "brian2hears")


def report_hmm(samples: np.ndarray) -> None:
    """The shipped 120 states of 8 Gaussians, on 30 s of speech."""
    frames = mfcc(samples[: 30 * RATE_HZ]).astype(float)
    (mixtures, stay) = earwise.Recogniser.default().phones
    loop = np.diag(stay) + np.diag(1 - stay[:-1], 1)
    loop[2::3, ::3] = (1 - stay[2::3, None]) / (N_STATES // 3)
    start = np.full(N_STATES, 1 / N_STATES)

    def ours(links: np.ndarray, training: bool) -> float:
        graph, scores = Graph.dense(start, links), mixtures.log_likelihoods(frames)
        if not training:
            return viterbi(graph, scores)[0]
        found = posteriors(graph, scores)
        mixtures.updated(mixtures.count(frames, found.shares), 1e-3)
        return found.log_likelihood

    def theirs(links: np.ndarray, training: bool) -> float:
        model = GMMHMM(N_STATES, 8, init_params="", n_iter=1)
        model._init = lambda *_: None  # it would cluster the frames, and throw the result away
        model.startprob_, model.transmat_ = start, links
        model.weights_ = mixtures.weights / mixtures.weights.sum(axis=1, keepdims=True)
        model.means_, model.covars_ = mixtures.means, mixtures.variances
        with np.errstate(all="ignore"):
            return model.fit(frames).monitor_.history[-1] if training else model.decode(frames)[0]

    rows = {}
    for title, links in (("Phone loop", loop), ("Every transition", 0.99 * loop + 0.01 / N_STATES)):
        for training in (False, True):
            jobs = {
                "earwise": partial(ours, links, training),
                "hmmlearn": partial(theirs, links, training),
            }
            fast, slow = race(jobs, len(frames), rounds=3).values()
            difference = abs(jobs["earwise"]() / jobs["hmmlearn"]() - 1)
            cells = [f"{fast:,.0f}", f"{slow:,.0f}", f"{fast / slow:.0f}×", f"{difference:.0e}"]
            rows[f"{title}, {'training' if training else 'decoding'}"] = cells
    print_table(
        "HMM, frames per second", ["earwise", "hmmlearn", "Ratio", "Likelihoods differ by"], rows
    )
