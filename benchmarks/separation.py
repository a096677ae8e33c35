"""Separation beside pyroomacoustics' blind methods."""

import itertools
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
import pyroomacoustics

import earwise
from benchmarks.material import Material
from benchmarks.tables import print_table, with_interval
from benchmarks.talkers import SECONDS, Talkers
from earwise.ear.spectra import Spectra
from earwise.separation.scoring import improvement_db
from earwise.sound.heads import angle_deg, as_direction
from earwise.sound.samples import RATE_HZ
from earwise.sound.spatial import SpatialScene
from earwise.studies.separation import flat_head, oracle_gain_db

_N_MIXTURES = 36
_BEST = {"n_atoms": 2500, "n_frames": 5}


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
    images = spectra.synthesise(parts.transpose(3, 0, 1, 2), SECONDS * RATE_HZ)
    return _best_gain_db(list(images), scene)


def report_quality(material: Material) -> None:
    if not material.heads:
        return
    talkers = Talkers(material.speech[0])
    with warnings.catch_warnings(action="ignore"):
        heads = [earwise.Head.load(path) for path in sorted(material.heads.glob("*.sofa"))]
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
                f"{SECONDS / np.median(took_s[row, column]):.1f}",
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
