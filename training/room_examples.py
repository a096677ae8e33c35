"""The scenes that the room network learns from, as it hears them."""

import numpy as np

from earwise.reverb.hearing import N_CHANNELS, room_levels
from earwise.sound.rooms import clarity_db, reverberate
from earwise.sound.samples import HOP, RATE_HZ
from earwise.sound.scenes import Scene, Talk, mix, pick, take_turns
from earwise.sound.variations import (
    equalise,
)
from training.channels import random_band, record
from training.recipe import Recipe
from training.shards import to_codes
from training.spaces import Space, random_space

Rng = np.random.Generator

N_FRAMES = 600
SCENES_PER_SHARD = 600
EXAMPLE = np.dtype(
    [("codes", np.uint8, (N_FRAMES, N_CHANNELS)), ("c50_db", "f4"), ("rt60_s", "f4")]
)
_NO_ROOM = Space(np.float32([1]), np.nan)
_SNRS_DB, _SNR_SHARES = [(-6, 8), (8, 25), (25, 55), (200, 200)], [0.15, 0.47, 0.3, 0.08]


def _scene(recipe: Recipe, room: np.ndarray, noise: np.ndarray, rng: Rng) -> Scene:
    voice, pause_s = recipe.voice(rng), pick([0.02, 0.1, 0.1, 0.3, 0.6, 1.2], rng)
    while (talk := take_turns(voice, N_FRAMES, rng, mean_pause_s=pause_s)).labels.mean() < 0.15:
        pass
    band_hz = random_band(rng)
    if rng.random() < 0.25:  # the talker's room, or another: its echoes are not the talker's
        noise = reverberate(noise, room if rng.random() < 0.6 else random_space([], rng).response)
    noise = equalise(noise, rng, pick([0, 0, 4], rng), band_hz)
    coloured = equalise(talk.samples, rng, pick([0, 0, 2, 4], rng), band_hz)
    snr_db = rng.uniform(*_SNRS_DB[rng.choice(4, p=_SNR_SHARES)])
    return mix(Talk(coloured, talk.labels), noise, snr_db, room)


def room_examples(recipe: Recipe, rng: Rng) -> np.ndarray:
    shard = np.empty(SCENES_PER_SHARD, EXAMPLE)
    noises = [recipe.background(N_FRAMES * HOP, rng) for _ in range(-(-len(shard) // 3))]
    for index in range(len(shard)):
        room, rt60_s = _NO_ROOM if rng.random() < 0.1 else random_space(recipe.rooms, rng)
        scene = _scene(recipe, room, noises[index // 3], rng)
        shard[index] = to_codes(room_levels(record(scene, rng))), clarity_db(room, RATE_HZ), rt60_s
    return shard
