"""What the commands that train a network share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click
import numpy as np
import torch

from training.corpus import corpus_options, read_rooms, read_sounds, read_speech
from training.recipe import Recipe
from training.shards import Mixer, Shards

T = TypeVar("T")


def training_options(output: str, *, hours: int, steps: int) -> Callable[[T], T]:
    count = {"type": click.IntRange(1), "show_default": True}
    options = [
        click.option("--steps", default=steps, **count),
        click.option("--hours", default=hours, help="Of scenes.", **count),
        click.option("-o", "--output", type=Path, required=True, help=output),
        click.option(
            "--work",
            type=Path,
            required=True,
            help="For scenes (up to 46 MB an hour) and checkpoints.",
        ),
        corpus_options,
    ]

    def decorate(command: T) -> T:
        for option in options:
            command = option(command)
        return command

    return decorate


def begin(
    mixer: Callable[[Recipe, np.random.Generator], np.ndarray],
    work: Path,
    hours: int,
    speech: list[Path],
    noise: list[Path],
    rooms: list[Path],
) -> Shards:
    """Start mixing scenes, and set torch up for training on them."""

    def make_mixer() -> Mixer:
        material = (
            read_speech(speech, "train"),
            read_sounds(noise, "train"),
            read_rooms(rooms, "train"),
        )
        return functools.partial(mixer, Recipe(*material))

    scenes = Shards(work / "scenes", hours, make_mixer)
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the other cores mix scenes, and so small a network gains little
    return scenes
