"""Pearlmutter, Asari and Zador: separating sources by sparseness and the filtering of the head."""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from earwise.codes.dictionary import Dictionary, learn_dictionary
from earwise.ear.spectra import Spectra
from earwise.errors import EarwiseError
from earwise.separation.scoring import improvement_db
from earwise.separation.separate import separate
from earwise.sound.heads import Head, HeadSource, as_head
from earwise.sound.samples import HOP, RATE_HZ
from earwise.sound.sofa import Measurements, unit_vectors
from earwise.sound.sound import Sound
from earwise.sound.spatial import SpatialScene, render
from earwise.speech.voices import read_talkers
from earwise.studies import sparse_predictions as predictions
from earwise.studies.claims import Claim, Study, Table, stepping

_AZIMUTHS = (90, 0, -90)
_N_MIXTURES, _SECONDS, _LEAST_SECONDS = 8, 2, 20
_CASES = ("Three talkers", "One talker in three places")
_DENSE = "L2"
_SPARSE = "L1"
_FLAT = "KL, flat filters"
_KL = "KL"
_TWO_EARS = "KL, two ears"
_ORACLE = "Oracle mask"


@dataclass
class Talker:
    examples: Sound
    unseen: np.ndarray

    @functools.cached_property
    def dictionary(self) -> Dictionary:
        return learn_dictionary(self.examples, n_atoms=200)


def reproduce(
    speech: str | os.PathLike[str] | None = None,
    head: HeadSource = None,
    *,
    progress: Callable[[float, float], None] | None = None,
) -> Study:
    """Check every claim, on the synthetic voices and head that ship, or on a user's own."""
    filters, talkers = as_head(head), []
    for talks in read_talkers(speech):
        samples = np.hstack([talk.samples.reshape(-1, HOP)[talk.labels].ravel() for talk in talks])
        if len(samples) >= _LEAST_SECONDS * RATE_HZ:
            examples, unseen = np.split(samples, [int(0.65 * len(samples))])
            talkers.append(Talker(Sound(examples, RATE_HZ), unseen))
    if len(talkers) < 3:
        raise EarwiseError(
            f"The study needs 3 talkers with {_LEAST_SECONDS} s of speech each, got {len(talkers)}."
        )
    checks = (
        predictions.exact_recovery,
        predictions.sparseness,
        predictions.linear_decoding,
        predictions.context,
        predictions.expectation,
    )
    advance, gains_db = stepping(progress, 2 * _N_MIXTURES + len(checks)), defaultdict(list)
    rng = np.random.default_rng(0)
    for case in _CASES:
        for _ in range(_N_MIXTURES):
            chosen = rng.choice(len(talkers), 3, replace=False)
            chosen = chosen if case == _CASES[0] else chosen[[0, 0, 0]]
            for method, gain_db in _trial([talkers[i] for i in chosen], filters, rng):
                gains_db[method, case].append(gain_db)
            advance()
    claims = []
    for seed, check in enumerate(checks):
        claims.append(check(np.random.default_rng(seed)))
        advance()

    def cell(method: str, case: str) -> str:
        values = gains_db[method, case]
        return f"{np.mean(values):.1f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.1f}"

    def compared(name: str, claim: str, published: str, better: str, worse: str) -> Claim:
        pairs = [
            (np.mean(gains_db[better, case]), np.mean(gains_db[worse, case])) for case in _CASES
        ]
        measured = (
            f"{case}: {a:.1f} against {b:.1f} dB"
            for case, (a, b) in zip(_CASES, pairs, strict=True)
        )
        return Claim(name, claim, published, ". ".join(measured), all(a > b for a, b in pairs))

    claims[1:1] = [
        compared(
            "sparse-beats-dense",
            "On speech at one ear, L1 improves SI-SDR more than L2",
            "A figure without scores",
            _SPARSE,
            _DENSE,
        ),
        compared(
            "head-filters-help",
            "Knowing the head's filters improves it over flat ones",
            "The head's differential filtering is exploited",
            _KL,
            _FLAT,
        ),
    ]
    methods = dict.fromkeys(method for method, _ in gains_db)
    rows = [[method, *(cell(method, case) for case in _CASES)] for method in methods]
    title = f"SI-SDR improvement in dB, mean of {_N_MIXTURES} mixtures ± standard error"
    return Study(claims, [Table(title, ["", *_CASES], rows)])


def _trial(
    talkers: Sequence[Talker], head: Head, rng: np.random.Generator
) -> Iterator[tuple[str, float]]:
    said = [
        Sound(
            np.roll(t.unseen, -int((i + rng.random() / 8) * len(t.unseen) / 3))[
                : _SECONDS * RATE_HZ
            ],
            RATE_HZ,
        )
        for i, t in enumerate(talkers)
    ]
    one, two = (
        render(said, _AZIMUTHS, head=head, ears=ears, equal_levels=True)
        for ears in ("left", "both")
    )
    dictionaries = [talker.dictionary for talker in talkers]

    def gain_db(scene: SpatialScene, **options: Any) -> float:
        settings: dict[str, Any] = {
            "directions": _AZIMUTHS,
            "dictionaries": dictionaries,
            "head": head,
            **options,
        }
        return improvement_db(
            separate(scene.mixture, **settings).sources, scene.sources, scene.mixture
        )

    yield _DENSE, gain_db(one, solver="l2")
    yield _SPARSE, gain_db(one, solver="l1", noise=0.2)
    yield _FLAT, gain_db(one, head=flat_head())
    yield _KL, gain_db(one)
    yield _TWO_EARS, gain_db(two)
    yield _ORACLE, oracle_gain_db(one)


def flat_head() -> Head:
    """The control: a head that does nothing to sound from any direction on the horizon."""
    towards = unit_vectors(range(0, 360, 5), 0)
    responses, delays = np.ones((len(towards), 2, 1)), np.zeros((len(towards), 2))
    return Head(Measurements(responses, delays, towards, RATE_HZ))


def oracle_gain_db(scene: SpatialScene) -> float:
    """With each source's true share of the power as its mask."""
    spectra = Spectra(scene.mixture.rate_hz)
    parts = spectra.analyse(np.array([source.samples for source in scene.sources]))
    powers = np.square(np.abs(parts)) + np.float32(1e-20)
    images = spectra.synthesise(
        powers / powers.sum(axis=0) * parts.sum(axis=0), scene.mixture.samples.shape[1]
    )
    return improvement_db(list(images), scene.sources, scene.mixture)
