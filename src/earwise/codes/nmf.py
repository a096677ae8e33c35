"""Non-negative factorisation under the Kullback-Leibler divergence (Lee and Seung).

Frames are rows: `frames ≈ activations @ atoms`, and each atom sums to 1.
"""

from collections.abc import Callable

import numpy as np

_TINY = np.float32(1e-12)  # of frames whose mean is about 1; it also keeps out subnormal numbers


def improve(
    activations: np.ndarray,
    frames: np.ndarray,
    atoms: np.ndarray,
    n_rounds: int,
    costs: np.ndarray | None = None,
) -> None:
    """Update `activations` in place. `costs` is each atom's price for a unit of activation."""
    for _ in range(n_rounds):
        activations *= _ratios(activations, frames, atoms) @ atoms.T
        if costs is not None:
            activations /= 1 + costs
        np.maximum(activations, _TINY, out=activations)


def _ratios(activations: np.ndarray, frames: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    fit = activations @ atoms
    fit += _TINY
    return np.divide(frames, fit, out=fit)


def divergence(frames: np.ndarray, fit: np.ndarray) -> float:
    logs = np.log((frames + _TINY) / (fit + _TINY))
    return float(np.sum(frames * logs - frames + fit, dtype=float))


def factorise(
    frames: np.ndarray,
    n_atoms: int,
    n_rounds: int,
    rng: np.random.Generator,
    progress: Callable[[float, float], None] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The activations and the atoms, from a positive random start."""
    atoms = 0.1 + rng.random((n_atoms, frames.shape[1]), np.float32)
    atoms /= atoms.sum(axis=1, keepdims=True)
    activations = 0.1 + rng.random((len(frames), n_atoms), np.float32)
    for done in range(1, n_rounds + 1):
        improve(activations, frames, atoms, 1)
        atoms *= (
            activations.T @ _ratios(activations, frames, atoms) / activations.sum(axis=0)[:, None]
        )
        sums = np.maximum(atoms, _TINY, out=atoms).sum(axis=1)
        atoms /= sums[:, None]
        activations *= sums
        if progress:
            progress(done, n_rounds)
    return activations, atoms
