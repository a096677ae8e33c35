"""What adaptive receptive fields learn: read-outs that score tokens, and their file."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from earwise.base.archive import fields_of, from_fields, load_archive, save_archive
from earwise.codes import gabor_energy, tokens
from earwise.codes.gabor import GaborBank
from earwise.codes.mixtures import Mixtures
from earwise.codes.strfs import modulation_spectra
from earwise.codes.tokens import tokens_in
from earwise.sound.sources import Sounds, each_source

KIND, FORMAT_VERSION = "classifier", 1
_COMPONENTS, _SPLITS, _ROUNDS, _ADDED_VARIANCE = 20, 2, 25, 1e-3


@dataclass(frozen=True, eq=False)
class LinearReadout:
    """wᵀE of equation 1: the bias, then a weight for each filter's magnitudes."""

    weights: np.ndarray
    filters: np.ndarray

    def scores(self, batch: np.ndarray) -> np.ndarray:
        template = np.tensordot(self.weights[1:], self.filters, 1)
        return self.weights[0] + np.tensordot(modulation_spectra(batch), template)


@dataclass(frozen=True, eq=False)
class GaborReadout:
    """A Gabor bank, the principal components of its energies, and a mixture for each class."""

    bank: GaborBank
    centre: np.ndarray
    projection: np.ndarray
    mixtures: Mixtures

    @classmethod
    def fit(cls, targets: np.ndarray, others: np.ndarray) -> "GaborReadout":
        """Learn the two classes' tokens, as the default bank hears them."""
        bank = gabor_energy.default_bank()
        found = gabor_energy.energies(gabor_energy.boxes(bank), np.vstack([targets, others]))
        rows = found.reshape(-1, found.shape[2]).T.astype(float)
        centre, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6 * rows.mean()
        axes = np.linalg.svd((rows - centre) / spread, full_matrices=False)[2][:_COMPONENTS]
        projection = (axes / spread).T
        points = (rows - centre) @ projection
        shares = np.repeat(np.eye(2), [len(targets), len(others)], axis=0)
        mixtures = Mixtures.flat(2, points.mean(axis=0), points.var(axis=0) + _ADDED_VARIANCE)
        for number in range(1 + _SPLITS * _ROUNDS):
            mixtures = mixtures.split() if number % _ROUNDS == 1 else mixtures
            mixtures = mixtures.updated(
                mixtures.count(points, shares), _ADDED_VARIANCE, prior_frames=1
            )
        return cls(bank, centre, projection, mixtures)

    @functools.cached_property
    def boxes(self) -> list[gabor_energy.Box]:
        return gabor_energy.boxes(self.bank)

    def scores(self, batch: np.ndarray) -> np.ndarray:
        return self.ratios(gabor_energy.energies(self.boxes, batch))

    def ratios(self, energies: np.ndarray) -> np.ndarray:
        """Log likelihood ratios, from energies of shape (n_filters, n_bands, n_tokens)."""
        points = energies.reshape(len(self.centre), -1).T @ self.projection.astype(np.float32)
        return self.mixtures.log_likelihoods(points - self.centre @ self.projection) @ [1.0, -1.0]


def d_prime(targets: np.ndarray, others: np.ndarray) -> float:
    """Equation 11."""
    spread = np.sqrt((targets.var() + others.var()) / 2)
    return float((targets.mean() - others.mean()) / max(spread, 1e-12))


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """Tells one class of sound, the targets, from another; safe to share between threads.

    Attributes
    ----------
    rate_hz : int
        The rate at which its ear runs.
    linear, gabor
        The read-outs; either may be None.
    blend : ndarray
        From 1 and the read-outs' scores to the log odds of a target, if both are equally likely.
    """

    rate_hz: int
    linear: LinearReadout | None
    gabor: GaborReadout | None
    blend: np.ndarray

    def log_odds(self, batch: np.ndarray) -> np.ndarray:
        """From tokens, shape (n_tokens, 128, 128), to the log odds that each is a target."""
        scores = [part.scores(batch) for part in (self.linear, self.gabor) if part]
        return self.blend[0] + self.blend[1:] @ scores

    def decision_function(self, sounds: Sounds) -> np.ndarray:
        """The mean log odds of each sound's tokens, shape (n_sounds,).

        `sounds` is a `Sound`, a path or a folder, or a list of them. A folder counts as its files.
        """
        each = (tokens_in(source, self.rate_hz) for source in each_source(sounds))
        return np.array([np.hstack([*map(self.log_odds, batches)]).mean() for batches in each])

    def predict(self, sounds: Sounds) -> np.ndarray:
        """Whether each sound is a target, shape (n_sounds,)."""
        return self.decision_function(sounds) > 0

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz`, for `load` or `earwise listen --model`."""
        arrays: dict[str, Any] = {"rate_hz": self.rate_hz, "blend": self.blend}
        arrays |= fields_of(self.linear, "linear_") if self.linear else {}
        if self.gabor:
            arrays |= fields_of(self.gabor.bank, "gabor_") | fields_of(
                self.gabor.mixtures, "mixture_"
            )
            arrays |= {"centre": self.gabor.centre, "projection": self.gabor.projection}
        save_archive(path, KIND, FORMAT_VERSION, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Classifier":
        """Read a file that `save`, or an estimator's `save`, wrote."""
        return load_archive(path, KIND, FORMAT_VERSION, cls.from_arrays)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Classifier":
        """Build one from the arrays of its file."""
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("not finite")
        linear = (
            from_fields(LinearReadout, arrays, "linear_") if "linear_weights" in arrays else None
        )
        gabor = None
        if "centre" in arrays:
            bank = from_fields(GaborBank, arrays, "gabor_")
            mixtures = from_fields(Mixtures, arrays, "mixture_")
            if not (0 < bank.width_s.min() <= bank.width_s.max() < 10 and bank.width_octaves.all()):
                raise ValueError("impossible widths")
            gabor = GaborReadout(bank, arrays["centre"], arrays["projection"], mixtures)
        rate_hz = tokens.RATES_HZ[tokens.RATES_HZ.index(int(arrays["rate_hz"]))]
        classifier = cls(rate_hz, linear, gabor, arrays["blend"])
        token = np.ones((1, tokens.N_FRAMES, tokens.N_CHANNELS), np.float32)
        classifier.log_odds(token)  # fail now, while the file has a name
        return classifier
