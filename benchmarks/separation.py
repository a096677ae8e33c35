"""Separation beside pyroomacoustics' blind methods, and the L1 solver beside its peers."""

import itertools
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyroomacoustics
import spams
from sklearn.linear_model import Lasso

import earwise
from benchmarks.tables import print_table, with_interval
from benchmarks.timing import race
from earwise.ear.spectra import Spectra
from earwise.separation.scoring import improvement_db
from earwise.sound.heads import angle_deg, as_direction
from earwise.sound.rooms import synthetic_room
from earwise.sound.samples import RATE_HZ, mono
from earwise.sound.spatial import SpatialScene
from earwise.studies.separation import flat_head, oracle_gain_db
from training.corpus import entries

_N_MIXTURES, _SECONDS = 36, 4
_BEST = {"n_atoms": 2500, "n_frames": 5}


class Talkers:
    """Each talker's first utterances, 70% of the sound, are examples; the rest are mixed."""

    def __init__(self, folder: Path) -> None:
        said = defaultdict(list)
        for entry in entries(folder, None):
            if "lossless" in entry.path.parts:
                said[entry.group].append(mono(entry.path))
        self.examples, self.unseen = [], []
        for utterances in said.values():
            ends = np.cumsum(list(map(len, utterances)))
            cut = np.searchsorted(ends, 0.7 * ends[-1]) + 1
            self.examples.append([earwise.Sound(x, RATE_HZ) for x in utterances[:cut]])
            self.unseen.append(np.hstack(utterances[cut:]))
        self.dictionary = cache(
            lambda who, **options: earwise.learn_dictionary(self.examples[who], **options)
        )

    def scene(
        self, number: int, head: earwise.Head, ears: str, same: bool, room: bool
    ) -> tuple[SpatialScene, list, list]:
        """Half are at 90°, 0° and −90°, and half at random frontal azimuths 30° or more apart."""
        rng = np.random.default_rng([7, number])
        who = rng.choice(len(self.unseen), 3, replace=False)[[0, 0, 0] if same else ...].tolist()
        azimuths = rng.permutation([90, 0, -90])
        while number % 2 and np.diff(np.sort(azimuths := rng.integers(-18, 19, 3) * 5)).min() < 30:
            pass
        start = rng.integers(10**6)
        said = [
            np.roll(self.unseen[w], start + i * len(self.unseen[w]) // 3)[: _SECONDS * RATE_HZ]
            for i, w in enumerate(who)
        ]
        response = earwise.Sound(synthetic_room(rng, RATE_HZ, rt60_s=0.35, tail_db=-4), RATE_HZ)
        sounds = [earwise.Sound(x, RATE_HZ) for x in said]
        options = {"head": head, "ears": ears, "room": response if room else None, "seed": number}
        return (
            earwise.render(sounds, azimuths.tolist(), equal_levels=True, **options),
            who,
            azimuths.tolist(),
        )


def _best_gain_db(estimates: list, scene: SpatialScene) -> float:
    sources = [source.samples for source in scene.sources]
    mixture = scene.mixture.samples
    return max(
        improvement_db(list(order), sources, mixture) for order in itertools.permutations(estimates)
    )


def _blind(method: Callable, scene: SpatialScene) -> float:
    """Of pyroomacoustics' methods, only these two take more sources than microphones."""
    np.random.seed(0)  # noqa: NPY002
    spectra = Spectra(RATE_HZ)
    parts = method(
        spectra.analyse(scene.mixture.samples).transpose(1, 2, 0).astype(complex),
        n_src=3,
        n_iter=50,
        mic_index="all",
    )
    images = spectra.synthesise(parts.transpose(3, 0, 1, 2), _SECONDS * RATE_HZ)
    return _best_gain_db(list(images), scene)


def report_quality(talkers: Talkers, sofas: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        heads = [earwise.Head.load(path) for path in sorted(sofas.glob("*.sofa"))]
    gains, took_s, errors = defaultdict(list), defaultdict(list), defaultdict(list)

    def score(row: str, column: str, job: Callable[[], float]) -> None:
        began = time.perf_counter()
        gains[row, column].append(job())
        took_s[row, column].append(time.perf_counter() - began)

    def ours(key: tuple[str, str], scene: SpatialScene, truth: list, **options: object) -> float:
        found = earwise.separate(scene.mixture, **options)
        if "directions" in options:
            return improvement_db(found.sources, scene.sources, scene.mixture)
        places = [direction or (np.nan, 0) for direction in found.directions]
        orders = itertools.permutations(map(as_direction, truth))
        errors[key] += min(
            ([angle_deg(a, b) for a, b in zip(places, order, strict=True)] for order in orders),
            key=sum,
        )
        return _best_gain_db(found.sources, scene)

    for number in range(_N_MIXTURES):
        head, other = heads[number % len(heads)], heads[(number + 1) % len(heads)]
        for column, ears, same, room in (
            ("Three talkers", "left", False, False),
            ("One talker", "left", True, False),
            ("Free field", "both", False, False),
            ("Room", "both", False, True),
        ):
            scene, who, azimuths = talkers.scene(number, head, ears, same, room)
            own = {"dictionaries": [talkers.dictionary(w) for w in who], "head": head}
            known = own | {"directions": azimuths}
            if ears == "left":
                runs = {
                    "Default: 400 exemplars of 3 frames": known,
                    "Best: 2,500 exemplars of 5 frames": known
                    | {"dictionaries": [talkers.dictionary(w, **_BEST) for w in who]},
                    "50 factors": known
                    | {"dictionaries": [talkers.dictionary(w, method="nmf") for w in who]},
                    "Flat filters": known | {"head": flat_head()},
                    "Directions found": own,
                }
                score("Oracle mask", column, partial(oracle_gain_db, scene))
            else:
                runs = {
                    "Directions, head and talkers known": known,
                    "Directions known, analytic head, general dictionary": {"directions": azimuths},
                    "Directions found, analytic head, general dictionary": {"n_sources": 3},
                    "Directions found, another measured head, general dictionary": {
                        "n_sources": 3,
                        "head": other,
                    },
                }
                for method in (pyroomacoustics.bss.fastmnmf, pyroomacoustics.bss.fastmnmf2):
                    score(
                        f"pyroomacoustics {method.__name__}", column, partial(_blind, method, scene)
                    )
            for row, options in runs.items():
                score(row, column, partial(ours, (row, column), scene, azimuths, **options))

    for title, columns in (
        ("One ear", ["Three talkers", "One talker"]),
        ("Two ears", ["Free field", "Room"]),
    ):
        rows = {
            row: [
                *(with_interval(np.array(gains[row, c])) for c in columns),
                f"{_SECONDS / np.median(took_s[row, column]):.1f}",
            ]
            for row, column in gains
            if column == columns[0]
        }
        print_table(f"{title}: SI-SDR improvement in dB", [*columns, "× real time"], rows)
    rows = {
        ", ".join(key): [
            f"{np.nanmedian(e):.0f}°",
            f"{np.mean(np.array(e) > 45):.0%}",
            f"{np.isnan(e).mean():.0%}",
        ]
        for key, e in errors.items()
    }
    print_table("Errors in direction", ["Median", "Over 45°", "None given"], rows)


def report_solver(talkers: Talkers) -> None:
    """Non-negative codes of 100 frames of unit norm, with a penalty of 0.01."""
    head, rows, penalty = earwise.Head(), {}, 0.01
    scene, who, azimuths = talkers.scene(0, head, "left", False, False)
    frames = np.abs(Spectra(RATE_HZ).analyse(scene.mixture.samples[0]))[5:205:2].astype(float)
    frames /= np.linalg.norm(frames, axis=1, keepdims=True)
    gains = [np.abs(head.transfer(a, Spectra(RATE_HZ).frequencies_hz)[0]) for a in azimuths]
    for options in ({"method": "nmf"}, {"n_atoms": 400}):
        atoms = np.vstack(
            [
                talkers.dictionary(w, n_frames=1, **options).atoms[:, 0] * g
                for w, g in zip(who, gains, strict=True)
            ]
        )
        columns = np.asfortranarray((atoms / np.linalg.norm(atoms, axis=1, keepdims=True)).T)
        descent = Lasso(
            penalty / len(columns),
            fit_intercept=False,
            positive=True,
            precompute=True,
            max_iter=100_000,
        )
        jobs = {
            "earwise": lambda d=columns: (
                earwise.SparseCoder(d, signed=False).encode(frames, penalty=penalty).coefficients
            ),
            "SPAMS": lambda d=columns: (
                spams.lasso(
                    np.asfortranarray(frames.T), D=d, lambda1=penalty, pos=True, numThreads=1
                )
                .toarray()
                .T
            ),
            "scikit-learn": lambda d=columns, fit=descent.fit: fit(d, frames.T).coef_,
        }
        speeds = race(jobs, len(frames), rounds=3)
        costs = [
            np.square(frames - (c := job()) @ columns.T).sum() / 2 + penalty * c.sum()
            for job in jobs.values()
        ]
        rows["{} × {:,}".format(*columns.shape)] = [
            *(f"{s:,.0f}" for s in speeds.values()),
            f"{costs[0] / min(costs[1:]) - 1:+.0e}",
        ]
    print_table("L1 solver, frames per second", [*jobs, "Our objective over the best peer's"], rows)


def report_speed(talkers: Talkers) -> None:
    rows = defaultdict(list)
    for seconds in (2, 20, 200):
        for ears, rate_hz in (("both", 16_000), ("both", 48_000), ("left", 16_000)):
            scene, who, _ = talkers.scene(0, earwise.Head(), ears, False, False)
            sound = earwise.Sound(
                np.tile(scene.mixture.samples, 50)[:, : seconds * RATE_HZ], RATE_HZ
            ).resample(rate_hz)
            own = [talkers.dictionary(w) for w in who] if ears == "left" else None
            speed = race(
                {"": partial(earwise.separate, sound, dictionaries=own)},
                seconds,
                rounds=1 + 2 * (seconds < 200),
            )[""]
            rows[
                f"{'Mono, 3 dictionaries' if own else 'Stereo, no options'}, {rate_hz // 1000} kHz"
            ].append(f"{speed:.0f}")
    print_table("`separate`, × real time", ["2 s", "20 s", "200 s"], rows)
