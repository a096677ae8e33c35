"""Simulated listeners, whose cortex carries known layers at known places and lags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earwise.brain import ModelRdms, Responses, Space

N_SUBJECTS, RATE_HZ = 10, 200
_SAMPLES_IN_STEP, _SAMPLES_IN_WINDOW = 2, 5
_SPACING_MM, _SMOOTHING_MM, _CARRY_OVER = 5, 4, 0.5


class Plant(NamedTuple):
    activations: np.ndarray  # shape (n_frames, n_conditions, n_units), of about unit variance
    rows: np.ndarray  # the locations that carry them
    lag: int  # in frames


def grid() -> Space:
    """16 by 4 vertices, 5 mm apart along x and y, with patches of radius 8 mm."""
    numbers = np.arange(64).reshape(16, 4)
    positions_mm = _SPACING_MM * np.c_[numbers.ravel() // 4, numbers.ravel() % 4, np.zeros(64)]
    a, b, c, d = (numbers[i : i + 15, j : j + 3].ravel() for i in (0, 1) for j in (0, 1))
    return Space.mesh(
        positions_mm, np.r_[np.c_[a, b, c], np.c_[b, d, c]], radius_mm=8, straight=True
    )


def conditions(n: int) -> list[str]:
    return [f"word {number}" for number in range(n)]


def as_model(name: str, activations: np.ndarray) -> ModelRdms:
    by_condition = zip(conditions(activations.shape[1]), activations.swapaxes(0, 1), strict=True)
    return ModelRdms.from_activations(name, dict(by_condition))


def listeners(
    positions_mm: np.ndarray,
    plants: Sequence[Plant],
    strength: float,
    n_lags: int,
    rng: np.random.Generator,
) -> list[Responses]:
    """Smooth noise of unit variance, and each plant as seen through random weights."""
    from scipy.spatial.distance import cdist

    n_frames, n_conditions, _ = plants[0].activations.shape
    n_samples = _SAMPLES_IN_STEP * (n_frames + n_lags - 2) + _SAMPLES_IN_WINDOW
    smoothing = np.exp(-cdist(positions_mm, positions_mm, "sqeuclidean") / (2 * _SMOOTHING_MM**2))
    smoothing = (smoothing / np.linalg.norm(smoothing, axis=0)).astype(np.float32)
    subjects = []
    for _ in range(N_SUBJECTS):
        noise = rng.standard_normal((n_samples, n_conditions, len(positions_mm)), np.float32)
        for sample in range(1, n_samples):
            noise[sample] = (
                _CARRY_OVER * noise[sample - 1] + (1 - _CARRY_OVER**2) ** 0.5 * noise[sample]
            )
        data = noise @ smoothing
        for activations, rows, lag in plants:
            n_units = activations.shape[2]
            weights = rng.standard_normal((n_units, len(rows))) / n_units**0.5
            for frame, signal in enumerate(strength * activations @ weights):
                first = _SAMPLES_IN_STEP * (frame + lag)
                data[first : first + _SAMPLES_IN_WINDOW, :, rows] += signal
        times_s = np.arange(n_samples) / RATE_HZ
        subjects.append(Responses(data.transpose(1, 2, 0), conditions(n_conditions), times_s))
    return subjects


def three_layers(
    strength: float, seed: int
) -> tuple[list[ModelRdms], list[Responses], list[Plant]]:
    """Random layers on the grid: one at its back at 30 ms, one in front at 110 ms, one nowhere."""
    rng, positions_mm = np.random.default_rng(seed), grid().positions_mm
    layers, x_mm = rng.standard_normal((3, 8, 24, 8)), positions_mm[:, 0]
    plants = [
        Plant(layers[0], np.flatnonzero((x_mm >= 5) & (x_mm <= 20)), 3),
        Plant(layers[1], np.flatnonzero((x_mm >= 55) & (x_mm <= 70)), 11),
    ]
    models = [as_model(f"layer {number}", layer) for number, layer in enumerate(layers)]
    return models, listeners(positions_mm, plants, strength, 16, rng), plants
