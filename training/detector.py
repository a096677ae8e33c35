"""Rebuild the default speech detector from folders of speech, noise and rooms.

Mixes scenes into WORK, trains, and writes the detector. Run the same command again to resume; use
another WORK folder after changing the material. training/corpus.py says how folders are read.
"""

import functools
from pathlib import Path

import click
import torch

from training.examples import examples
from training.fit import fit
from training.network import Network, Sizes, export
from training.options import read_recipe, training_options
from training.shards import Shards


@click.command(help=__doc__)
@training_options("The detector, as an .npz file.", hours=500, steps=50_000)
def main(work: Path, output: Path, hours: int, steps: int, **folders: list[Path]) -> None:
    scenes = Shards(
        work / "scenes", hours, lambda: functools.partial(examples, read_recipe(**folders))
    )
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the other cores mix scenes, and so small a network gains little
    network = Network(Sizes())
    fit(network, scenes, steps, work / "checkpoint.pt")
    export(network).save(output)


if __name__ == "__main__":
    main()
