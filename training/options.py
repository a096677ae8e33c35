"""What the commands that train a network share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from training.corpus import corpus_options, read_rooms, read_sounds, read_speech
from training.recipe import Recipe

T = TypeVar("T")


def training_options(output: str, *, hours: int, steps: int) -> Callable[[T], T]:
    count = {"type": click.IntRange(1), "show_default": True}
    options = [
        click.option("--steps", default=steps, **count),
        click.option("--hours", default=hours, help="Of scenes.", **count),
        click.option("-o", "--output", type=Path, required=True, help=output),
        click.option(
            "--work", type=Path, required=True, help="For scenes (23 MB an hour) and checkpoints."
        ),
        corpus_options,
    ]

    def decorate(command: T) -> T:
        for option in options:
            command = option(command)
        return command

    return decorate


def read_recipe(speech: list[Path], noise: list[Path], rooms: list[Path]) -> Recipe:
    return Recipe(
        read_speech(speech, "train"), read_sounds(noise, "train"), read_rooms(rooms, "train")
    )
