"""How much of the onsets of speech a detector loses."""

from collections.abc import Sequence

import numpy as np

from earwise.sound.activity import FRAMES_PER_S, runs

Segments = list[tuple[float, float]]

_PAUSE_BEFORE_ONSET = 30  # frames


def onset_losses_s(found: np.ndarray, labels: np.ndarray) -> list[float]:
    """How much is cut from each stretch of speech that follows a pause; NaN if it is all lost."""
    losses, last_end = [], 0
    for start, end in runs(labels):
        if start - last_end >= _PAUSE_BEFORE_ONSET:
            inside = found[start:end]
            losses.append(np.argmax(inside) / FRAMES_PER_S if inside.any() else np.nan)
        last_end = end
    return losses


def edits(said: Sequence[str], heard: Sequence[str]) -> int:
    """The fewest substitutions, insertions and deletions that turn one into the other."""
    steps = np.arange(len(heard) + 1)
    row, others = steps, np.array(heard, dtype=str)
    for label in said:
        row = np.r_[row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (others != label))]
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])
