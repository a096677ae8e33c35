"""How much of the onsets of speech a detector loses."""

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
