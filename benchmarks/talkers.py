"""Talkers with examples to learn from, and mixtures of what else they say."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

import earwise
from earwise.sound.rooms import synthetic_room
from earwise.sound.samples import RATE_HZ, mono
from earwise.sound.spatial import SpatialScene
from training.corpus import entries

SECONDS = 4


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
            np.roll(self.unseen[w], start + i * len(self.unseen[w]) // 3)[: SECONDS * RATE_HZ]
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
