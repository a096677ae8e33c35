"""Logistic regression on a few features."""

import numpy as np

_RIDGE = 0.01  # keeps the slopes finite when the classes do not overlap


def fit_logistic(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """From rows of features to the offset and slopes of the log odds, with classes made equal."""
    from scipy.optimize import minimize

    both, counts = np.vstack([positives, negatives]), np.array([len(positives), len(negatives)])
    centre, scale = both.mean(axis=0), both.std(axis=0) + 1e-12
    terms = np.c_[np.ones(len(both)), (both - centre) / scale] * np.repeat([1, -1], counts)[:, None]
    weights = np.repeat(counts.mean() / counts, counts)

    def cost(line: np.ndarray) -> float:
        return weights @ np.logaddexp(0, -terms @ line) + _RIDGE * line[1:] @ line[1:]

    line = minimize(cost, np.zeros(terms.shape[1])).x
    return np.r_[line[0] - line[1:] @ (centre / scale), line[1:] / scale]
