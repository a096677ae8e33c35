"""The recordings that detectors are scored on."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earwise.sound.activity import cover_times
from earwise.sound.folders import find_recordings
from earwise.sound.label_files import read_labels
from earwise.sound.samples import HOP, RATE_HZ, mono
from earwise.sound.scenes import SceneMixer
from earwise.speech.scoring import away_from_boundaries
from training.corpus import Split, read_rooms, read_sounds, read_speech

MIXTURES = {  # the SNR in dB, and whether the talker is in a room
    "+10 dB": (10, False),
    "0 dB": (0, False),
    "−5 dB": (-5, False),
    "−10 dB": (-10, False),
    "Room, 0 dB": (0, True),
}
_SCENE_S = 15
_MUSIC_S, _EXCERPT_S = 3600, 120


class Trial(NamedTuple):
    samples: np.ndarray
    labels: np.ndarray
    scored: np.ndarray
    family: str


def mixtures(
    speech: list[Path], noise: list[Path], rooms: list[Path], split: Split, n_each: int
) -> dict[str, list[Trial]]:
    """For each condition, `n_each` scenes from each family of noise, and as many of babble."""
    utterances = [item.sound for item in read_speech(speech, split)]
    responses, families = read_rooms(rooms, split), defaultdict(list)
    for item in read_sounds(noise, split):
        families[item.group].append(item.sound)
    trials, seed = defaultdict(list), 0
    for condition, (snr_db, reverberant) in MIXTURES.items():
        for family in [*sorted(families), "babble"]:
            mixer = SceneMixer(utterances, families.get(family, []), responses)
            for number in range(n_each):
                scene = mixer.scene(
                    seed := seed + 1,
                    duration_s=_SCENE_S,
                    snr_db=snr_db,
                    reverberant=reverberant,
                    babble_talkers=8 + number % 13 if family == "babble" else 0,
                )
                scored = away_from_boundaries(scene.labels)
                trials[condition].append(
                    Trial(scene.sound.samples[0], scene.labels, scored, family)
                )
    return dict(trials)


def labelled(folder: Path) -> list[Trial]:
    """Real recordings, each with an RTTM file beside it. Every frame is scored."""
    trials = []
    for path in find_recordings([folder]):
        samples = mono(path).copy()
        (spans_s,) = read_labels(Path(path).with_suffix(".rttm")).values()
        labels = cover_times(spans_s, len(samples) // HOP)
        trials.append(Trial(samples, labels, np.ones_like(labels), "real"))
    return trials


def hour_of_music(folder: Path) -> list[np.ndarray]:
    """The first two minutes of each piece, up to an hour in all."""
    pieces, left = [], _MUSIC_S * RATE_HZ
    for path in find_recordings([folder]):
        if left > RATE_HZ:
            pieces.append(mono(path)[: min(_EXCERPT_S * RATE_HZ, left)].copy())
            left -= len(pieces[-1])
    return pieces
