"""Fitting the detector's network to its scenes."""

from pathlib import Path

import numpy as np
from torch import Tensor
from torch.nn import functional

from earwise.speech.hearing import adapt, initial_adaptation
from earwise.speech.timing import DELAY, HISTORY, STEP
from training.layers import State
from training.network import Network
from training.optimise import optimise, tensor
from training.shards import Shards, recoloured

BATCH = 16
_LIVE_WEIGHT = 0.5
_BOUNDARY_FRAMES, _BOUNDARY_WEIGHT = 5, 0.4  # energy labels are least sure near their edges
_CARRY_ON = 0.5  # the chance that a scene continues the one before, state and all
_GATED, _CLIPS = 0.06, 0.35  # shares of the scenes, and of the steps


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


def _frame_loss(logits: Tensor, labels: Tensor) -> Tensor:
    window = (2 * _BOUNDARY_FRAMES + 1, 1, _BOUNDARY_FRAMES)
    near = functional.max_pool1d(labels, *window) + functional.max_pool1d(-labels, *window)
    by_frame = logits.float().transpose(0, 1).flatten(1)[:, DELAY:]
    weights = 1 - (1 - _BOUNDARY_WEIGHT) * near
    return functional.binary_cross_entropy_with_logits(by_frame, labels, weights)


def fit(network: Network, shards: Shards, n_steps: int, checkpoint: Path) -> None:
    adaptation = np.tile(initial_adaptation(), (BATCH, 1))
    onward = back = None

    def losses(done: float, rng: np.random.Generator) -> dict[str, Tensor]:
        nonlocal onward, back
        batch = shards.batch(BATCH, done, rng)
        clip = rng.random() < _CLIPS
        codes, truth = _clipped(batch, rng) if clip else (batch["codes"], batch["labels"])
        carried = rng.random(BATCH) < (0 if clip else _CARRY_ON)
        adaptation[~carried] = initial_adaptation()
        features, labels, keep = map(
            tensor, (_features(codes, truth, adaptation, rng), truth, carried)
        )
        code, onward = network.hear(features, network.gabors(), _kept(onward, keep))
        review, back = network.look_back(code, _kept(back, keep))
        return {
            "whole": _frame_loss(network.whole(review), labels),
            "live": _LIVE_WEIGHT * _frame_loss(network.live(code), labels),
        }

    optimise(network, losses, n_steps, checkpoint)


def _kept(state: State | None, keep: Tensor) -> State | None:
    return state and tuple(part.detach() * keep[:, None].to(part.dtype) for part in state)
