"""Bellur, Carlin and Elhilali's two kinds of adaptation, as estimators for any two classes."""

import dataclasses
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from earwise.base.arguments import require_seed
from earwise.base.logistic import fit_logistic
from earwise.codes import gabor_energy, plasticity, strfs, tokens
from earwise.codes.classifier import Classifier, GaborReadout, LinearReadout, d_prime
from earwise.codes.gabor import GaborBank
from earwise.codes.genetic import Search
from earwise.codes.strfs import Strfs
from earwise.codes.tokens import class_tokens
from earwise.errors import EarwiseError
from earwise.sound.sources import Sounds

Classes = tuple[np.ndarray, np.ndarray]
"""The tokens of the targets, and of the others."""

_FEWEST_TOKENS = 10
_MOST_RETUNING = 500  # tokens of a class, which the search measures over and over


@dataclass(kw_only=True, eq=False)
class Estimator:
    """What the three share. After `fit`, `classifier_` holds what was learned."""

    rate_hz: int = 16_000
    seed: int = 0

    @property
    def classifier_(self) -> Classifier:
        """What `fit` learned."""
        if "_classifier" not in vars(self):
            raise EarwiseError(f"{type(self).__name__}: call fit first.")
        return self._classifier

    def decision_function(self, sounds: Sounds) -> np.ndarray:
        """The mean log odds that each sound is a target, shape (n_sounds,)."""
        return self.classifier_.decision_function(sounds)

    def predict(self, sounds: Sounds) -> np.ndarray:
        """Whether each sound is a target, shape (n_sounds,)."""
        return self.classifier_.predict(sounds)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier, for `Classifier.load` or `earwise listen --model`."""
        self.classifier_.save(path)

    def _read(self, targets: Sounds, others: Sounds, prefix: str = "", share: int = 1) -> Classes:
        require_seed(self.seed)
        if self.rate_hz not in tokens.RATES_HZ:
            raise EarwiseError(f"rate_hz must be 8000 or 16000, got {self.rate_hz}.")
        fewest = share * _FEWEST_TOKENS
        first = class_tokens(targets, self.rate_hz, f"{prefix}targets", fewest)
        return first, class_tokens(others, self.rate_hz, f"{prefix}others", fewest)

    def _calibrate(
        self, linear: LinearReadout | None, gabor: GaborReadout | None, classes: Classes
    ) -> Self:
        parts = [part for part in (linear, gabor) if part]
        scores = (np.transpose([part.scores(batch) for part in parts]) for batch in classes)
        self._classifier = Classifier(self.rate_hz, linear, gabor, fit_logistic(*scores))
        return self


@dataclass(kw_only=True, eq=False)
class LinearPlasticity(Estimator):
    """Receptive fields that change a little, in the modulation domain, to favour the targets.

    Parameters
    ----------
    strfs : Strfs, optional
        The default tuning. Without it, 30 synthetic fields.
    c, stiffness : float
        The weights of the errors and of the change in the fields: C and λ of equation 5.
    rate_hz : {8000, 16000}
        The ear reaches 3.6 or 7.2 kHz.
    seed : int

    Attributes
    ----------
    weights_ : ndarray, shape (1 + n_fields,)
        The bias first.
    default_filters_, filters_ : ndarray, shape (n_fields, 128, 32)
        Magnitudes before and after, laid out as by `fft2`: 0.98 Hz and 0.19 cycles/octave a bin.
    strfs_ : Strfs
        The adapted fields in time and frequency, with their default phases.
    residual_ : float
        The relative error that is left in equations 6 and 7.
    """

    strfs: Strfs | None = None
    c: float = 100.0
    stiffness: float = 100.0

    def fit(self, targets: Sounds, others: Sounds) -> Self:
        """Adapt the fields, and return this estimator.

        Parameters
        ----------
        targets, others : Sound, path or folder, or a list of them
            The two classes; about 6 s or more of each.
        """
        return self.fit_tokens(self._read(targets, others))

    def fit_tokens(self, classes: Classes) -> Self:
        """`fit` for each class's tokens, shape (n_tokens, 128, 128)."""
        if not isinstance(self.strfs, Strfs | None):
            raise EarwiseError(
                "Wrap an array as earwise.Strfs(fields, frame_s=..., channel_octaves=...)."
            )
        transfers = (self.strfs or Strfs.synthetic(seed=self.seed)).transfers()
        self.default_filters_ = np.abs(transfers)
        readout, self.residual_ = _plastic(classes, self.default_filters_, self.c, self.stiffness)
        self.weights_, self.filters_ = readout.weights, readout.filters
        fields = np.fft.ifft2(self.filters_ * np.exp(1j * np.angle(transfers))).real
        self.strfs_ = Strfs(fields, frame_s=tokens.FRAME_S, channel_octaves=strfs.CHANNEL_OCTAVES)
        return self._calibrate(readout, None, classes)


@dataclass(kw_only=True, eq=False)
class GaborRetuning(Estimator):
    """Gabor filters that a genetic search retunes, under two fixed Gaussian mixtures.

    Parameters
    ----------
    n_generations, population : int
    checkpoint : path, optional
        Written after each generation. If it is there, the search goes on from it, to the result
        that an unbroken one would have had.
    rate_hz : {8000, 16000}
        The ear reaches 3.6 or 7.2 kHz.
    seed : int

    Attributes
    ----------
    default_bank_, bank_ : GaborBank
    d_primes_ : ndarray, shape (1 + n_generations,)
        The best fitness on the retuning sounds, from the default bank's on.
    """

    n_generations: int = 300
    population: int = 20
    checkpoint: str | os.PathLike[str] | None = None

    def fit(
        self,
        targets: Sounds,
        others: Sounds,
        new_targets: Sounds | None = None,
        new_others: Sounds | None = None,
        *,
        progress: Callable[[float, float], None] | None = None,
    ) -> Self:
        """Learn the mixtures, retune the filters, and return this estimator.

        Parameters
        ----------
        targets, others : Sound, path or folder, or a list of them
            The two classes, from which the mixtures are learned.
        new_targets, new_others : Sound, path or folder, or a list of them, optional
            The same classes in a harder setting, such as the targets in noise, for retuning.
            Without them, the last third of each class is kept for that.
        progress : callable, optional
            Called with the generations done and `n_generations`.
        """
        if (new_targets is None) != (new_others is None):
            raise EarwiseError("Give both new_targets and new_others, or neither.")
        if new_targets is None or new_others is None:
            first, second = (
                np.split(each, [2 * len(each) // 3])
                for each in self._read(targets, others, share=3)
            )
            return self.fit_tokens((first[0], second[0]), (first[1], second[1]), progress)
        return self.fit_tokens(
            self._read(targets, others), self._read(new_targets, new_others, "new_"), progress
        )

    def fit_tokens(
        self, classes: Classes, new: Classes, progress: Callable[[float, float], None] | None = None
    ) -> Self:
        """`fit` for each class's tokens, shape (n_tokens, 128, 128)."""
        if not (self.n_generations >= 0 and 3 <= self.population <= 1000):
            raise EarwiseError("n_generations must be 0 or more, and population from 3 to 1,000.")
        fixed = GaborReadout.fit(*classes)
        targets, others = (each[:: math.ceil(len(each) / _MOST_RETUNING)] for each in new)
        both = np.vstack([targets, others])
        batches = [gabor_energy.spectra(both[i : i + 64]) for i in range(0, len(both), 64)]

        def measure(one: GaborBank) -> np.ndarray:
            return np.hstack([*map(gabor_energy.Box.of(one).energies, batches)])

        def fitness(energies: np.ndarray) -> float:
            return d_prime(*np.split(fixed.ratios(energies), [len(targets)]))

        search = Search(fixed.bank, measure, fitness, self.population, self.seed)
        self.bank_, self.d_primes_ = search.run(self.n_generations, self.checkpoint, progress)
        self.default_bank_ = fixed.bank
        return self._conclude(dataclasses.replace(fixed, bank=self.bank_), new)

    def _conclude(self, retuned: GaborReadout, new: Classes) -> Self:
        return self._calibrate(None, retuned, new)


@dataclass(kw_only=True, eq=False)
class CombinedAdaptation(GaborRetuning):
    """`GaborRetuning`, whose retuned filters are then the default tuning for linear plasticity.

    Logistic regression on the new sounds weighs the two scores. It takes the parameters of both.
    """

    c: float = LinearPlasticity.c
    stiffness: float = LinearPlasticity.stiffness

    def _conclude(self, retuned: GaborReadout, new: Classes) -> Self:
        shape = (2 * strfs.SHAPE[0] - 1, 2 * tokens.N_CHANNELS - 1)
        fields = retuned.bank.kernels(shape, tokens.FRAME_S, tokens.CHANNEL_OCTAVES)
        seen = retuned.bank.scale_per_octave < strfs.SCALES_PER_OCTAVE.max()
        grid = Strfs(fields[seen], frame_s=tokens.FRAME_S, channel_octaves=tokens.CHANNEL_OCTAVES)
        linear = _plastic(new, np.abs(grid.transfers()), self.c, self.stiffness)[0]
        return self._calibrate(linear, retuned, new)


def _plastic(
    classes: Classes, default: np.ndarray, c: float, stiffness: float
) -> tuple[LinearReadout, float]:
    if not (0 < c < math.inf and 0 < stiffness < math.inf):
        raise EarwiseError(f"c and stiffness must be above 0, got {c} and {stiffness}.")
    stimuli = np.vstack([strfs.modulation_spectra(each).reshape(len(each), -1) for each in classes])
    labels = np.repeat([1.0, -1.0], list(map(len, classes)))
    found = plasticity.retune(stimuli, labels, default.reshape(len(default), -1), c, stiffness)
    return LinearReadout(found.weights, found.filters.reshape(default.shape)), found.residual
