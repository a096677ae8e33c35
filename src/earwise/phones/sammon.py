"""Sammon's (1969) map: points on a plane whose small distances are kept best."""

import numpy as np

_SAME = 1e-9  # of the greatest distance


def sammon(distances: np.ndarray) -> tuple[np.ndarray, float]:
    """From condensed distances to points, shape (n, 2), and their stress."""
    from scipy.optimize import minimize
    from scipy.spatial.distance import pdist, squareform

    square, unit = squareform(distances), distances.max(initial=0)
    distinct, twins = np.unique((square <= _SAME * unit).argmax(axis=1), return_inverse=True)
    if len(distinct) == 1:
        return np.zeros((len(square), 2)), 0.0
    square = square[np.ix_(distinct, distinct)] / unit
    wanted, centring = squareform(square), np.eye(len(square)) - 1 / len(square)
    values, vectors = np.linalg.eigh(-centring @ square**2 @ centring / 2)  # classical scaling
    start = vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))

    def stress(flat: np.ndarray) -> tuple[float, np.ndarray]:
        apart = np.maximum(pdist(points := flat.reshape(-1, 2)), 1e-12)
        errors = (apart - wanted) / (wanted * wanted.sum())
        pulls = squareform(2 * errors / apart)
        return errors @ (apart - wanted), (
            pulls.sum(axis=1)[:, None] * points - pulls @ points
        ).ravel()

    options = {"ftol": 1e-15, "gtol": 1e-12, "maxiter": 2000}
    found = minimize(stress, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return unit * found.x.reshape(-1, 2)[twins], float(found.fun)
