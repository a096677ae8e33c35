"""The poster's own model: sources are sparse sums of waveforms, and each direction filters them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from earwise.codes.sparse import Solver, SparseCoder
from earwise.errors import EarwiseError


@dataclass(frozen=True, eq=False, init=False, repr=False)
class WaveformModel:
    """y = Σ h_i * Σ c_ij q_j, for a signal as long as a feature convolved with a filter.

    Parameters
    ----------
    features : array, shape (n_features, n_samples) or (n_sources, n_features, n_samples)
        Shared by all sources, or each one's own.
    filters : array, shape (n_sources, n_taps)
        The impulse response from each source to the ear.

    Attributes
    ----------
    heard : ndarray, shape (n_sources, n_features, n_samples + n_taps - 1)
        The filtered features.
    """

    heard: np.ndarray

    def __init__(self, features: ArrayLike, filters: ArrayLike) -> None:
        from scipy.signal import fftconvolve

        q, h = np.array(features, dtype=float, ndmin=3), np.array(filters, dtype=float)
        if q.ndim != 3 or h.ndim != 2 or len(q) not in (1, len(h)) or not (q.size and h.size):
            raise EarwiseError(
                "Features need shape ([n_sources,] n_features, n_samples), and filters (n_sources, "
                f"n_taps); got {np.shape(features)} and {h.shape}."
            )
        vars(self)["heard"] = fftconvolve(q, h[:, None], axes=2)

    def mix(self, coefficients: ArrayLike) -> np.ndarray:
        """From coefficients, (..., n_sources, n_features), to each source at the ear.

        The result has the shape (..., n_sources, n_samples + n_taps - 1).
        """
        return np.einsum("...ij,ijt->...it", np.asarray(coefficients), self.heard)

    def coder(self, expectation: ArrayLike = 1.0) -> SparseCoder:
        """Over all the filtered features, source by source, with each source's `expectation`."""
        n_sources, n_features, n_samples = self.heard.shape
        if np.shape(expectation) not in ((), (n_sources,)):
            raise EarwiseError(f"expectation needs a number for each of the {n_sources} sources.")
        expected = np.repeat(np.broadcast_to(expectation, n_sources), n_features)
        return SparseCoder(self.heard.reshape(-1, n_samples).T, expectation=expected)

    def encode(
        self,
        mixtures: ArrayLike,
        solver: Solver = "l1-exact",
        *,
        noise: float = 0.1,
        expectation: ArrayLike = 1.0,
    ) -> np.ndarray:
        """From (..., n_samples + n_taps - 1) to coefficients, (..., n_sources, n_features).

        `solver` and `noise` are as for `SparseCoder.encode`. `expectation` has a number for each
        source; 2 halves its cost.
        """
        found = self.coder(expectation).encode(mixtures, solver, noise=noise).coefficients
        return found.reshape(*found.shape[:-1], *self.heard.shape[:2])
