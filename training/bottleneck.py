"""Train the bottleneck network on a FOLDER of English recordings with transcripts.

A transcript is a .txt or .lab file beside its recording, a line of LibriSpeech's .trans.txt, or a
row of the folder's index.csv (path, transcript, and perhaps talker and split). Training uses a GPU
if there is one. Run the same command again to resume.

The poster's size is --width 1000 --targets 6000. The two networks that ship have the defaults.
"""

import zlib
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from earwise.base.files import make_folder, require_model_destination
from earwise.ear.mel import FBK_BANDS
from earwise.errors import EarwiseError
from earwise.phones.corpus import read_corpus
from earwise.phones.grammars import bigram
from earwise.phones.network import SpeechNetwork, reach
from earwise.phones.transcript import N_STATES, STATES_PER_PHONE
from earwise.phones.tying import phone_starts, tie_states, triphones
from training.aligned_speech import NO_TARGET, Aligned, align, divide, examples
from training.bottleneck_network import Bottleneck, export
from training.optimise import DEVICE, optimise, tensor

_HOURS, _HELD_OUT_FRAMES = 36, 40_000
_COLOUR_SDS = np.float32([0.8, 0.2, 0.15, 0.1, 0.1])  # natural-log units; the first is the gain
_COLOURS = np.cos(np.pi * np.outer(range(5), np.linspace(0, 1, FBK_BANDS))).astype(np.float32)
_WIDEST_MASK = 6  # bands


def _drawn(
    frames: np.ndarray, size: int, causal: bool, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    before, after = reach(causal)
    places = rng.integers(before, len(frames) - after, size)
    chosen = np.asarray(frames).take(places[:, None] + np.arange(-before, after + 1))
    windows = torch.from_numpy(np.ascontiguousarray(chosen["bands"])).to(DEVICE).float()
    return windows, tensor(chosen["target"][:, before]).long()


def fit(
    network: Bottleneck, frames: np.ndarray, held: np.ndarray, batch: int, steps: int, saved: Path
) -> None:
    rng = np.random.default_rng(0)
    network.standardise_on(_drawn(frames, _HELD_OUT_FRAMES, network.causal, rng)[0])
    held_windows, held_targets = _drawn(held, _HELD_OUT_FRAMES, network.causal, rng)

    def losses(_: float, rng: np.random.Generator) -> dict[str, Tensor]:
        windows, targets = _drawn(frames, batch, network.causal, rng)
        colours = rng.standard_normal((batch, 5), np.float32) * _COLOUR_SDS @ _COLOURS
        from_mask = np.arange(FBK_BANDS) - rng.integers(FBK_BANDS, size=(batch, 1))
        kept = (from_mask < 0) | (from_mask >= rng.integers(_WIDEST_MASK + 1, size=(batch, 1)))
        windows = (windows + tensor(colours)[:, None]).relu()
        scores = network(windows, tensor(np.tile(kept, 2))[:, None])[-1]
        return {"frames": functional.nll_loss(scores, targets, ignore_index=NO_TARGET)}

    def held_out() -> float:
        pieces = zip(held_windows.split(batch), held_targets.split(batch), strict=True)
        each = [functional.nll_loss(network(x)[-1], y, ignore_index=NO_TARGET) for x, y in pieces]
        return torch.stack(each).nanmean().item()

    optimise(network, losses, steps, saved, held_out)


def _statistics(speech: list[Aligned], leaves: np.ndarray) -> tuple[np.ndarray, ...]:
    """The targets' priors, their chances of lasting another frame, and the phone bigram."""
    counts, stays = np.full(leaves.max() + 1, 2.0), np.ones(leaves.max() + 1)
    for each in speech:
        targets = leaves.ravel()[triphones(each.states)]
        np.add.at(counts, targets, 1)
        np.add.at(stays, targets[1:], np.diff(each.states) == 0)
    said = (each.states[phone_starts(each.states)] // STATES_PER_PHONE for each in speech)
    return counts / counts.sum(), stays / counts, bigram(said)


def train(
    folder: Path,
    work: Path,
    *,
    width: int,
    targets: int,
    fewest_frames: int,
    causal: bool,
    steps: int,
    batch: int,
    leave_out: tuple[str, ...] = (),
) -> SpeechNetwork:
    corpus = [
        each
        for each in read_corpus(folder)
        if each.text and not each.kept_for_tests and not set(leave_out) & set(each.path.parts)
    ]
    speech, held = divide(align(corpus))
    normalised = ((bands - bands.mean(axis=0), e.states) for e in speech for bands in [e.bands()])
    leaves = tie_states(normalised, targets, fewest_frames)
    print(f"{len(speech):,} utterances, {len(held):,} held out, {leaves.max() + 1:,} targets")

    # Other material or settings get files of their own, and so never resume from these.
    work /= f"{zlib.crc32(repr(corpus).encode() + leaves.tobytes()):08x}"
    make_folder(work)
    frames = examples(work / "frames", speech, leaves, _HOURS)
    torch.manual_seed(0)
    network = Bottleneck(width, int(leaves.max()) + 1, causal)
    saved = work / f"{width}-{steps}-{batch}{'-causal' * causal}.pt"
    fit(network, frames, examples(work / "held", held, leaves), batch, steps, saved)
    return SpeechNetwork(export(network), causal, leaves, *_statistics(speech, leaves))


_COUNT = {"type": click.IntRange(1), "show_default": True}


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("-o", "--output", type=Path, required=True, help="The network, as an .npz file.")
@click.option("--work", type=Path, required=True, help="For examples and checkpoints.")
@click.option("--width", default=512, help="Units in each hidden layer.", **_COUNT)
@click.option("--targets", default=600, type=click.IntRange(N_STATES, 30_000), show_default=True)
@click.option("--fewest-frames", default=200, help="That a target needs.", **_COUNT)
@click.option("--causal", is_flag=True, help="Hear nothing beyond each frame.")
@click.option("--steps", default=12_000, **_COUNT)
@click.option("--batch", default=2048, help="Frames in a step.", **_COUNT)
@click.option("--leave-out", metavar="NAME", multiple=True, help="A subfolder not to learn from.")
def main(output: Path, **settings: object) -> None:
    try:
        require_model_destination(output, [])
        train(**settings).save(output)
    except EarwiseError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
