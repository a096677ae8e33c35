"""Linear plasticity: equations 1 to 7 of Bellur, Carlin and Elhilali, by block coordinate descent.

The cost is ½|w|² - C mean(log σ(y wᵀE)) + ½λ Σ|H - H⁰|², with H and all weights but the bias at
least 0. Stimuli and filters are magnitudes over rate and scale, flattened into rows.
"""

import warnings
from typing import NamedTuple

import numpy as np

from earwise.errors import EarwiseWarning

_TOLERANCE, _MOST_ROUNDS = 1e-7, 2_000
_FILTER_STEPS = 12  # in each round; the weights will move again, so more would be wasted


class Plasticity(NamedTuple):
    weights: np.ndarray  # the bias, then one for each filter
    filters: np.ndarray
    residual: float  # the larger of the relative errors in equations 6 and 7


def fit_weights(
    responses: np.ndarray, labels: np.ndarray, c: float, start: np.ndarray | None = None
) -> np.ndarray:
    """The best weights for fixed filters, from their `responses`, shape (n_stimuli, n_filters)."""
    from scipy.optimize import minimize

    ensemble = np.c_[np.ones(len(labels)), responses]

    def cost(w: np.ndarray) -> tuple[float, np.ndarray]:
        drive = ensemble @ w
        loss = w @ w / 2 + c * np.logaddexp(0, -labels * drive).mean()
        return loss, w - c * _errors(drive, labels) @ ensemble

    bounds = [(None, None)] + [(0, None)] * responses.shape[1]
    start = np.zeros(len(bounds)) if start is None else start
    options = {"ftol": 0, "gtol": 1e-10, "maxcor": 30}
    w = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x

    # The search stops where rounding hides the cost's fall; a Newton step needs only slopes.
    free, drive = np.r_[True, w[1:] > 0], ensemble @ w
    bend = c / len(labels) * (1 - np.tanh(drive / 2) ** 2) / 4
    curvature = np.eye(free.sum()) + (ensemble[:, free].T * bend) @ ensemble[:, free]
    w[free] -= np.linalg.solve(curvature, cost(w)[1][free])
    return np.r_[w[0], np.maximum(w[1:], 0)]


def _errors(drive: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """y (1 - σ(y wᵀE)) / M for each stimulus."""
    return (labels - np.tanh(drive / 2)) / (2 * len(labels))


def retune(
    stimuli: np.ndarray, labels: np.ndarray, default: np.ndarray, c: float, stiffness: float
) -> Plasticity:
    """Alternate between the weights and the filters until equations 6 and 7 hold."""
    filters, responses = default.copy(), stimuli @ default.T
    weights = fit_weights(responses, labels, c)
    spread = float(np.square(stimuli).sum(axis=1).mean())  # bounds the stimuli's largest variance

    def pulled(rows: np.ndarray, w: np.ndarray, now: np.ndarray) -> np.ndarray:
        """The right side of equation 6 for the filters `rows`, before clipping."""
        pull = _errors(w[0] + stimuli @ (w[1:][rows] @ now), labels) @ stimuli
        return default[rows] + c / stiffness * np.outer(w[1:][rows], pull)

    for _ in range(_MOST_ROUNDS):
        rows = np.flatnonzero(weights[1:])
        step = 1 / (1 + c / stiffness * spread * (weights[1:] @ weights[1:]) / 4)
        momentum = (1 - step**0.5) / (1 + step**0.5)
        now = ahead = filters[rows]
        for _ in range(_FILTER_STEPS):  # accelerated projected gradient
            before, now = now, np.maximum(ahead + step * (pulled(rows, weights, ahead) - ahead), 0)
            ahead = now + momentum * (now - before)
        filters = default.copy()
        filters[rows] = now
        ensemble = responses.copy()
        ensemble[:, rows] = stimuli @ now.T
        weights = fit_weights(ensemble, labels, c, weights)

        rows = np.union1d(rows, np.flatnonzero(weights[1:]))
        wanted = np.maximum(pulled(rows, weights, filters[rows]), 0)
        errors = c * _errors(weights[0] + ensemble @ weights[1:], labels)
        residual = max(
            _relative(filters[rows] - default[rows], wanted - default[rows]),
            _relative(weights, np.r_[errors.sum(), np.maximum(errors @ ensemble, 0)]),
        )
        if residual < _TOLERANCE:
            break
    else:
        message = f"Linear plasticity stopped {residual:.1g} from convergence; raise its stiffness."
        warnings.warn(message, EarwiseWarning, stacklevel=2)
    return Plasticity(weights, filters, residual)


def _relative(left: np.ndarray, right: np.ndarray) -> float:
    return float(np.linalg.norm(left - right)) / max(float(np.linalg.norm(right)), 1e-3)
