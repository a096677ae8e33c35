"""Rebuild the default speech detector from folders of speech, noise and rooms.

Mixes scenes into WORK, trains, and writes the detector. Run the same command again to resume; use
another WORK folder after changing the material. training/corpus.py says how folders are read.
"""

from pathlib import Path

import click

from training.examples import examples
from training.fit import fit
from training.network import Network, Sizes, export
from training.options import begin, training_options


@click.command(help=__doc__)
@training_options("The detector, as an .npz file.", hours=1200, steps=80_000)
def main(work: Path, output: Path, hours: int, steps: int, **folders: list[Path]) -> None:
    scenes = begin(examples, work, hours, **folders)
    network = Network(Sizes())
    fit(network, scenes, steps, work / "checkpoint.pt")
    export(network).save(output)


if __name__ == "__main__":
    main()
