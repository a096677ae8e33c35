"""Separating with one ear, as on the poster, and finding directions by their colouring alone."""

from collections.abc import Sequence

import numpy as np

from earwise.codes import nmf
from earwise.ear.spectra import N_BINS
from earwise.separation.magnitudes import MagnitudeModel, band_of, pooled

ROUNDS = 50
_TOP_BANDS = 8  # from 6.3 to 8 kHz: they speak for all that lies above
_SEARCH_ATOMS, _SEARCH_FRAMES, _SEARCH_ROUNDS = 200, 600, 60
_GROUP_PRICE = 0.004


def unit_bands(magnitudes: np.ndarray) -> np.ndarray:
    bands = pooled(magnitudes)
    return bands / (bands.mean() or 1)


def masks(magnitudes: np.ndarray, model: MagnitudeModel, n_bins: int) -> np.ndarray:
    """Each source's share of each of `n_bins`, which may go higher than `magnitudes`."""
    shares = model.estimates(model.activate(model.rows(unit_bands(magnitudes)), ROUNDS))
    shares = np.dstack([shares, shares[..., -_TOP_BANDS:].sum(axis=2)]) + np.float32(1e-20)
    bands = band_of(magnitudes.shape[1])
    bands = np.pad(bands, (0, n_bins - len(bands)), constant_values=-1)
    return (shares / shares.sum(axis=0)).take(bands, axis=2)


def separate_by_masks(spectra: np.ndarray, ear: int, model: MagnitudeModel) -> np.ndarray:
    """From (n_channels, n_frames, n_bins) to the same for each source, by what one ear hears."""
    return masks(np.abs(spectra[ear, :, :N_BINS]), model, spectra.shape[2])[:, None] * spectra


def direction_shares(
    magnitudes: np.ndarray, atoms: Sequence[np.ndarray], gains: np.ndarray
) -> np.ndarray:
    """How much of the sound each dictionary explains from each direction; (n_dictionaries, n).

    Every dictionary stands at every direction. The penalty Σ log(δ + m), where m is a place's
    summed activation, then gathers the activations into few places.
    """
    few = [each[:_SEARCH_ATOMS] for each in atoms for _ in gains]
    model = MagnitudeModel(few, np.tile(gains, (len(atoms), 1)))
    rows = model.rows(unit_bands(magnitudes))
    rows = rows[
        np.argsort(-rows.sum(axis=1))[: len(rows) // 2 + 1][
            :: 1 + len(rows) // (2 * _SEARCH_FRAMES)
        ]
    ]
    activations = model.activate(rows, _SEARCH_ROUNDS // 3)
    for _ in range(_SEARCH_ROUNDS):
        shares = np.bincount(model.owners, activations.sum(axis=0)) / activations.sum()
        costs = _GROUP_PRICE / (0.01 + shares)
        nmf.improve(activations, rows, model.columns, 1, costs.astype(np.float32)[model.owners])
    return shares.reshape(len(atoms), -1)
