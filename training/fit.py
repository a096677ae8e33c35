"""Fitting the detector's network to its scenes."""

from pathlib import Path

import numpy as np
from torch import Tensor
from torch.nn import functional

from earwise.sound.activity import runs
from earwise.speech.hearing import adapt, initial_adaptation
from earwise.speech.timing import DELAY, HISTORY, STEP
from training.layers import State
from training.network import Network
from training.optimise import optimise, tensor
from training.shards import Shards, recoloured

BATCH = 16
_LIVE_WEIGHT = 0.5
_BOUNDARY_FRAMES, _BOUNDARY_WEIGHT = 5, 0.4  # energy labels are least sure near their edges
_CARRY_ON = 0.4  # the chance that a scene continues the one before, state and all
_GATED, _CLIPS = 0.05, 0.2  # shares of the scenes, and of the steps
_DOUBTFUL, _EDGE_FRAMES, _BRIDGE_FRAMES = 0.4, 4, 25  # a target beside speech, and how it falls


def _between_transmissions(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The loss in each frame on a line that opens at a sound and stays open for a while."""
    frames, lead, hold = np.arange(len(labels)), rng.integers(0, 5), rng.integers(5, 50)
    heard = labels | np.roll(labels, -lead) | (rng.random(len(labels)) < 0.004)
    since = frames - np.maximum.accumulate(np.where(heard, frames, 0))
    return np.clip(since - hold, 0, rng.choice([40, 40, 4, 2]))[:, None]


def _clipped(batch: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The codes and labels of 0.4 to 7 s of each scene: short recordings give less to go on."""
    n_frames = STEP * int(rng.integers(12, 180)) - DELAY
    start = rng.integers(batch["labels"].shape[1] - n_frames)
    return batch["codes"][:, start : start + n_frames], batch["labels"][:, start : start + n_frames]


def _features(
    codes: np.ndarray, truth: np.ndarray, adaptation: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Recolour stored scenes, gate a few, and adapt to them as `ForwardPass` does."""
    levels = recoloured(codes, rng)
    for scene, labels, state in zip(levels, truth, adaptation, strict=True):
        if rng.random() < _GATED:
            scene -= _between_transmissions(labels, rng)
        adapt(scene, state)
    return np.pad(levels, ((0, 0), (HISTORY, DELAY), (0, 0)))[:, None]


def _targets(labels: np.ndarray) -> np.ndarray:
    """People who label speech differ on its edges and short pauses, so those count in part."""
    targets = labels.astype(np.float32)
    for start, end in runs(~labels):
        frames, before, after = np.arange(end - start), start > 0, end < len(labels)
        edges = np.exp(-frames / _EDGE_FRAMES)
        bridge = before * after * np.exp(-max(len(frames) - 15, 0) / _BRIDGE_FRAMES)
        targets[start:end] = _DOUBTFUL * np.maximum(
            np.maximum(before * edges, after * edges[::-1]), bridge
        )
    return targets


def _weights(labels: Tensor) -> Tensor:
    window = (2 * _BOUNDARY_FRAMES + 1, 1, _BOUNDARY_FRAMES)
    near = functional.max_pool1d(labels, *window) + functional.max_pool1d(-labels, *window)
    return 1 - (1 - _BOUNDARY_WEIGHT) * near


def _frame_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    by_frame = logits.float().transpose(0, 1).flatten(1)[:, DELAY:]
    return functional.binary_cross_entropy_with_logits(by_frame, targets, weights)


def fit(network: Network, shards: Shards, n_steps: int, checkpoint: Path) -> None:
    adaptation = np.tile(initial_adaptation(), (BATCH, 1))
    onward = back = None

    def losses(done: float, rng: np.random.Generator) -> dict[str, Tensor]:
        nonlocal onward, back
        if rng.random() < _CLIPS:  # they are short, so take more, and start each from rest
            codes, truth = _clipped(shards.batch(2 * BATCH, done, rng), rng)
            features = _features(codes, truth, np.tile(initial_adaptation(), (len(codes), 1)), rng)
            code, _ = network.hear(tensor(features), network.gabors(), None)
            review, _ = network.look_back(code, None)
        else:
            batch, carried = shards.batch(BATCH, done, rng), rng.random(BATCH) < _CARRY_ON
            truth, adaptation[~carried] = batch["labels"], initial_adaptation()
            features, keep = _features(batch["codes"], truth, adaptation, rng), tensor(carried)
            code, onward = network.hear(tensor(features), network.gabors(), _kept(onward, keep))
            review, back = network.look_back(code, _kept(back, keep))
        wanted = tensor(np.stack([_targets(labels) for labels in truth])), _weights(tensor(truth))
        return {
            "whole": _frame_loss(network.whole(review), *wanted),
            "live": _LIVE_WEIGHT * _frame_loss(network.live(code), *wanted),
        }

    optimise(network, losses, n_steps, checkpoint)


def _kept(state: State | None, keep: Tensor) -> State | None:
    return state and tuple(part.detach() * keep[:, None].to(part.dtype) for part in state)
