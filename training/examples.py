"""Scenes as the detector hears them."""

import itertools

import numpy as np

from earwise.ear.log_levels import LogLevels
from earwise.speech.hearing import EAR, N_CHANNELS
from earwise.speech.timing import DELAY, STEP
from training.channels import record
from training.recipe import Recipe
from training.shards import to_codes

N_STEPS = 300
N_FRAMES = N_STEPS * STEP - DELAY
SCENES_PER_SHARD = 300  # about an hour
EXAMPLE = np.dtype([("codes", np.uint8, (N_FRAMES, N_CHANNELS)), ("labels", bool, N_FRAMES)])


def examples(recipe: Recipe, rng: np.random.Generator) -> np.ndarray:
    shard = np.empty(SCENES_PER_SHARD, EXAMPLE)
    scenes = (scene for _ in itertools.count() for scene in recipe.scenes(N_FRAMES, rng))
    for index, scene in enumerate(itertools.islice(scenes, len(shard))):
        levels = LogLevels(EAR, 1).process(record(scene, rng)[None])
        shard[index] = to_codes(levels), scene.labels
    return shard
