"""The speed of the auditory models beside their peers, taking turns in one process."""

import time
from functools import partial

import mosqito
import numpy as np
import pygaborstm
from hmmlearn.hmm import GMMHMM

import earwise
from benchmarks import peers
from benchmarks.material import Material
from benchmarks.tables import print_races, print_table
from benchmarks.timing import race
from earwise.codes import gabor_energy
from earwise.codes.tokens import tokens_in
from earwise.phones.features import mfcc
from earwise.phones.transcript import N_STATES
from earwise.phones.trellis import Graph, posteriors, viterbi
from earwise.sound.samples import RATE_HZ, at_level
from earwise.sound.scenes import coloured_noise


def report(material: Material) -> None:
    for part in (
        _report_spectrogram, _report_filters, _report_drnl, _report_hmm, _report_pursuit,
        _report_loudness,
    ):  # fmt: skip
        part(material.samples)


def _report_spectrogram(samples: np.ndarray) -> None:
    def ours(clip: np.ndarray, hair_cell: str) -> None:
        earwise.auditory_spectrogram(earwise.Sound(clip, RATE_HZ), hair_cell=hair_cell)

    speech = samples[: 20 * RATE_HZ]
    silence = speech * (np.arange(len(speech)) % (4 * RATE_HZ) < RATE_HZ // 10)
    races = {}
    for title, clip, hair_cell, factor in (
        ("1 s", speech[:RATE_HZ], "linear", "linear"),
        ("20 s", speech, "linear", "linear"),
        ("20 s, mostly digital silence", silence, "linear", "linear"),
        ("20 s, sigmoid", speech, "sigmoid", 0.1),
    ):
        jobs = {
            "earwise": partial(ours, clip, hair_cell),
            "naplib": partial(peers.naplib_spectrogram, clip, factor),
        }
        races[title] = race(jobs, len(clip) / RATE_HZ)
    print_races("128-channel spectrogram at 16 kHz, × real time", races)


def _report_filters(samples: np.ndarray) -> None:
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
    print_races("60 cortical filters from samples, at full resolution, × real time", races)


def _report_drnl(samples: np.ndarray) -> None:
    races = {}
    for seconds in (1, 20):
        sound = at_level(samples[: seconds * RATE_HZ], 60)
        jobs = {
            "earwise": partial(earwise.drnl, sound),
            "earwise, closed loop": partial(
                earwise.drnl, sound, attenuation_db=earwise.EfferentLoop()
            ),
            "earwise, keeping velocities": partial(earwise.drnl, sound, keep_velocity=True),
            "brian2hears": partial(peers.brian_drnl, sound.samples[0]),
        }
        races[f"{seconds} s"] = race(jobs, seconds, rounds=3)
    print_races("80-channel DRNL at 16 kHz, × real time", races)


def _report_hmm(samples: np.ndarray) -> None:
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


def _report_pursuit(samples: np.ndarray) -> None:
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


def _report_loudness(samples: np.ndarray) -> None:
    races = {}
    for seconds in (1, 4):
        sound = at_level(samples[: seconds * RATE_HZ], 70).resample(48_000)
        theirs = partial(mosqito.loudness_zwtv, sound.samples[0].astype(float), 48_000)
        races[f"{seconds} s"] = race(
            {"earwise": partial(earwise.loudness, sound), "MoSQITo": theirs}, seconds, rounds=3
        )
    print_races("ISO 532-1 loudness at 48 kHz, × real time", races)
