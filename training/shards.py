"""Scenes as a network hears them, made in parallel and kept on disk at one byte a value."""

import multiprocessing
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from earwise.base.files import replacing
from earwise.ear.log_levels import SILENCE

Mixer = Callable[[np.random.Generator], np.ndarray]
"""Makes about an hour of examples, as a structured array."""

_RESOLUTION = 0.05  # 0.43 dB
_LEVELS = np.r_[SILENCE, (np.arange(1, 256) - 255) * _RESOLUTION].astype(np.float32)
_GROWING_SHARE = 0.6  # of the steps, during which new scenes keep joining those in use
_COLOUR_SDS = np.float32([1, 0.25, 0.25, 0.25, 0.25, 0.25])  # in natural-log units

_mixer: Mixer  # set before the workers fork, so that they share it


def to_codes(levels: np.ndarray) -> np.ndarray:
    """A scene's log levels as bytes, counted from its peak."""
    return np.maximum(np.round((levels - max(levels.max(), SILENCE / 2)) / _RESOLUTION) + 255, 0)


def recoloured(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The levels of a batch of scenes, each with a new gain and a smooth new colouring."""
    shapes = np.cos(np.pi * np.outer(range(6), np.linspace(0, 1, codes.shape[2])))
    colours = rng.standard_normal((len(codes), 6), np.float32) * _COLOUR_SDS @ np.float32(shapes)
    colours += rng.normal(0, 3, (len(codes), 1)) * (rng.random((len(codes), 1)) < 0.15)  # edits
    return _LEVELS.take(codes) + colours[:, None] * (codes > 0)


def _write_shard(path: Path) -> None:
    shard = _mixer(np.random.default_rng([1, int(path.stem)]))
    with replacing(path) as draft, draft.open("wb") as file:
        np.save(file, shard)


class Shards:
    """`hours` of scenes. Those that `folder` lacks are mixed, in order, while training runs."""

    def __init__(self, folder: Path, hours: int, make_mixer: Callable[[], Mixer]) -> None:
        global _mixer
        folder.mkdir(parents=True, exist_ok=True)
        self.hours = hours
        self._paths = [folder / f"{number:04}.npy" for number in range(hours)]
        self._mapped: list[np.ndarray] = []
        self._pending = {}
        if missing := [path for path in self._paths if not path.exists()]:
            _mixer = make_mixer()
            n_workers = max((os.cpu_count() or 1) - 1, 1)
            self._pool = multiprocessing.get_context("fork").Pool(n_workers)
            self._pending = {path: self._pool.apply_async(_write_shard, [path]) for path in missing}
            self._pool.close()
            del _mixer

    def first(self, hours: int) -> list[np.ndarray]:
        """Map the first shards into memory, waiting for any that are still being mixed."""
        for path in self._paths[len(self._mapped) : hours]:
            if path in self._pending:
                self._pending.pop(path).get()
            self._mapped.append(np.load(path, mmap_mode="r"))
        return self._mapped[:hours]

    def batch(self, size: int, done: float, rng: np.random.Generator) -> np.ndarray:
        """Draw examples from the shards that are in use when a share `done` of training is."""
        in_use = self.first(1 + int(self.hours * (done / _GROWING_SHARE) ** 0.8))
        chosen = (in_use[i] for i in rng.integers(len(in_use), size=size))
        return np.stack([shard[rng.integers(len(shard))] for shard in chosen])
