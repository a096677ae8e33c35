"""What is scored and timed. Each kind is read when a part first asks for it."""

import csv
import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

import earwise
from earwise.sound.activity import cover_times
from earwise.sound.folders import find_recordings
from earwise.sound.label_files import read_labels
from earwise.sound.samples import HOP, RATE_HZ, mono
from earwise.sound.scenes import Scene, SceneMixer, Talk
from earwise.speech.scoring import away_from_boundaries, equal_error_rate
from training.corpus import Item, Split, read_rooms, read_sounds, read_speech

MIXTURES = {  # the SNR in dB, and whether the talker is in a room
    "+10 dB": (10, False),
    "0 dB": (0, False),
    "−5 dB": (-5, False),
    "−10 dB": (-10, False),
    "Room, 0 dB": (0, True),
}
BABBLE, SCENE_S = "babble", 15
_MUSIC_S, _EXCERPT_S = 3600, 120


class Trial(NamedTuple):
    samples: np.ndarray
    labels: np.ndarray
    scored: np.ndarray
    family: str = ""

    @classmethod
    def of(cls, scene: Scene, family: str = "") -> "Trial":
        return cls(scene.sound.samples[0], scene.labels, away_from_boundaries(scene.labels), family)


def scored(trials: Sequence[Trial], values: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The values and the labels of all scored frames."""
    kept = np.hstack([trial.scored for trial in trials])
    return np.hstack(values)[kept], np.hstack([trial.labels for trial in trials])[kept]


def error_percent(trials: Sequence[Trial], scores: Sequence[np.ndarray], every: int = 1) -> float:
    """The equal error rate of all the trials together."""
    return 100 * equal_error_rate(*(each[::every] for each in scored(trials, scores)))


@dataclass
class Material:
    """The command's options; `python -m benchmarks --help` describes them."""

    speech: Sequence[Path]
    noise: Sequence[Path]
    rooms: Sequence[Path]
    labelled: Path | None
    languages: Path | None
    music: Path | None
    ratings: Path | None
    heads: Path | None
    mesh: Path | None
    split: Split
    scenes: int
    detector: earwise.Detector

    @functools.cached_property
    def said(self) -> list[Item[Talk]]:
        return read_speech(self.speech, self.split)

    @functools.cached_property
    def noises(self) -> list[Item[np.ndarray]]:
        return read_sounds(self.noise, self.split)

    @functools.cached_property
    def mixer(self) -> SceneMixer:
        said, noises = ([item.sound for item in items] for items in (self.said, self.noises))
        return SceneMixer(said, noises, read_rooms(self.rooms, self.split))

    @functools.cached_property
    def mixtures(self) -> dict[str, list[Trial]]:
        """For each condition, `scenes` from each family of noise, and as many of babble."""
        families, trials, seeds = defaultdict(list), defaultdict(list), itertools.count(1)
        for item in self.noises:
            families[item.group].append(item.sound)
        for condition, (snr_db, reverberant) in MIXTURES.items():
            for family in [*sorted(families), BABBLE]:
                mixer = SceneMixer(
                    self.mixer.utterances, families.get(family, []), self.mixer.rooms
                )
                for number in range(self.scenes):
                    scene = mixer.scene(
                        next(seeds),
                        duration_s=SCENE_S,
                        snr_db=snr_db,
                        reverberant=reverberant,
                        babble_talkers=8 + number % 13 if family == BABBLE else 0,
                    )
                    trials[condition].append(Trial.of(scene, family))
        return dict(trials)

    @functools.cached_property
    def samples(self) -> np.ndarray:
        """Ten minutes to time things on: scenes at +10 dB, a third of them in rooms."""
        scenes = (
            self.mixer.scene(n, duration_s=SCENE_S, snr_db=10, reverberant=n % 3 == 2)
            for n in range(600 // SCENE_S)
        )
        return np.hstack([scene.sound.samples[0] for scene in scenes])

    def meetings(self) -> list[Trial]:
        """Real recordings, each with an RTTM file beside it. Every frame is scored."""
        trials = []
        for path in find_recordings([self.labelled] if self.labelled else []):
            samples = mono(path).copy()
            (spans_s,) = read_labels(Path(path).with_suffix(".rttm")).values()
            labels = cover_times(spans_s, len(samples) // HOP)
            trials.append(Trial(samples, labels, np.ones_like(labels)))
        return trials

    def hour_of_music(self) -> list[np.ndarray]:
        """The first two minutes of each piece, up to an hour in all."""
        pieces, left = [], _MUSIC_S * RATE_HZ
        for path in find_recordings([self.music] if self.music else []):
            if left > RATE_HZ:
                pieces.append(mono(path)[: min(_EXCERPT_S * RATE_HZ, left)].copy())
                left -= len(pieces[-1])
        return pieces

    def said_by(self, column: str) -> dict[str, list[Talk]]:
        """The speech, by its talkers' values in a column of index.csv."""
        values, groups = {}, defaultdict(list)
        for index in filter(Path.exists, (folder / "index.csv" for folder in self.speech)):
            with index.open(encoding="utf-8-sig", newline="") as file:
                values |= {row.get("talker"): row.get(column) for row in csv.DictReader(file)}
        for item in self.said:
            if value := values.get(item.group):
                groups[value].append(item.sound)
        return dict(sorted(groups.items()))
