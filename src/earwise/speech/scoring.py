"""Scores against labels, on 10 ms frames."""

import numpy as np
from scipy import ndimage


def away_from_boundaries(labels: np.ndarray, n_frames: int = 10) -> np.ndarray:
    size = 2 * n_frames + 1
    return ndimage.maximum_filter1d(labels, size) == ndimage.minimum_filter1d(labels, size)


def equal_error_rate(scores: np.ndarray, labels: np.ndarray) -> float:
    """Where the miss and false-alarm rates cross, interpolating between thresholds."""
    _, rank = np.unique(scores, return_inverse=True)
    missed = np.r_[0, np.cumsum(np.bincount(rank, labels))] / labels.sum()
    false = 1 - np.r_[0, np.cumsum(np.bincount(rank, ~labels))] / (~labels).sum()
    return float(np.interp(0, missed - false, missed))
