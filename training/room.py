"""Rebuild the network that judges rooms, from folders of speech, noise and rooms.

Mixes scenes into WORK, trains, and writes the network. Run the same command again to resume; use
another WORK folder after changing the material. training/corpus.py says how folders are read.
"""

from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor

from earwise.reverb.hearing import DRIEST_DB
from training.optimise import optimise, tensor
from training.options import begin, training_options
from training.room_examples import N_FRAMES, room_examples
from training.room_network import RoomNetwork
from training.shards import Shards, recoloured

_BATCH = 24
_LENGTHS = (40, 80, 200, 360, 360, 480, 480, N_FRAMES, N_FRAMES, N_FRAMES)
_WEIGHTS = np.array([1 / 4, 1])  # of an error in dB, and in the log of the reverberation time
_SPREAD_WEIGHT = 0.15


def fit(network: RoomNetwork, shards: Shards, n_steps: int, checkpoint: Path) -> None:
    def losses(done: float, rng: np.random.Generator) -> dict[str, Tensor]:
        batch, n_frames = shards.batch(_BATCH, done, rng), rng.choice(_LENGTHS)
        start = rng.integers(N_FRAMES - n_frames + 1)
        levels = recoloured(batch["codes"][:, start : start + n_frames], rng)
        guess, log_spread = network(tensor(levels)).split(2, dim=1)
        c50_db, rt60_s = batch["c50_db"].clip(-10, DRIEST_DB), batch["rt60_s"].clip(0.05, 10)
        truth = tensor(np.c_[c50_db, np.log(rt60_s)])
        known, errors = truth.isfinite(), truth.nan_to_num() - guess
        errors = torch.where(truth >= DRIEST_DB, errors.relu(), errors.abs()) * known
        spread = ((errors.detach() + 0.02) / log_spread.exp() + log_spread) * known
        c50, decay = errors.mean(0) * tensor(_WEIGHTS * (n_frames / N_FRAMES) ** 0.25)
        return {"c50": c50, "decay": decay, "spread": _SPREAD_WEIGHT * spread.mean()}

    optimise(network, losses, n_steps, checkpoint)


@click.command(help=__doc__)
@training_options("The network, as an .onnx file.", hours=400, steps=36_000)
def main(work: Path, output: Path, hours: int, steps: int, **folders: list[Path]) -> None:
    scenes = begin(room_examples, work, hours, **folders)
    network = RoomNetwork()
    fit(network, scenes, steps, work / "checkpoint.pt")
    output.write_bytes(network.export())


if __name__ == "__main__":
    main()
