"""Bellur, Carlin and Elhilali: receptive fields that adapt to tell speech from other sounds."""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from earwise.codes import gabor_energy, plasticity, strfs
from earwise.codes.classifier import LinearReadout, d_prime
from earwise.codes.cortical import draw_rate_scale
from earwise.codes.estimators import Classes, CombinedAdaptation, LinearPlasticity
from earwise.codes.rate_scale import RateScaleBank
from earwise.speech.voices import read_talkers
from earwise.studies.claims import Claim, Study, Table
from earwise.studies.token_sets import CONDITIONS, EAR_HZ, read_noises, token_sets

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINEAR = "Linear, default"
PLASTIC = "Linear, adapted"
GABOR = "Gabor, default"
RETUNED = "Gabor, retuned"
COMBINED = "Combined"
_NEW = CONDITIONS[1]


@dataclass(frozen=True)
class Findings:
    """`scores` are the speech's and the non-speech's, by model and then by condition."""

    scores: dict[str, dict[str, tuple[np.ndarray, ...]]]
    filter_change: np.ndarray  # figure 1A, laid out as by fft2
    energy_change: np.ndarray  # figure 1B, shape (n_scales, n_rates), as a share of the default's
    residual: float


def reproduce(
    speech: str | os.PathLike[str] | None = None,
    noise: str | os.PathLike[str] | None = None,
    *,
    seed: int = 0,
    progress: Callable[[float, float], None] | None = None,
) -> Study:
    """Check every claim, on synthetic sounds or on folders of speech and of noise."""
    rng = np.random.default_rng(seed)
    found = measure(*token_sets(read_talkers(speech), read_noises(noise, rng), rng), seed, progress)
    rows = [
        [model, *(f"{d_prime(*pair):.2f} ({_area(*pair):.2f})" for pair in by_condition.values())]
        for model, by_condition in found.scores.items()
    ]
    table = Table("Unseen talkers: d′ (area under the ROC curve)", ["", *CONDITIONS], rows)
    return Study([*_linear_claims(found), *_gabor_claims(found)], [table])


def measure(
    training: Classes,
    retuning: Classes,
    tests: dict[str, Classes],
    seed: int,
    progress: Callable[[float, float], None] | None = None,
) -> Findings:
    linear = LinearPlasticity(rate_hz=EAR_HZ, seed=seed).fit_tokens(training)
    spectra = np.vstack([strfs.modulation_spectra(each) for each in training])
    responses = np.tensordot(spectra, linear.default_filters_, ((1, 2), (1, 2)))
    labels = np.repeat([1.0, -1.0], list(map(len, training)))
    passive = LinearReadout(
        plasticity.fit_weights(responses, labels, linear.c), linear.default_filters_
    )
    plastic = LinearReadout(linear.weights_, linear.filters_)

    both = CombinedAdaptation(rate_hz=EAR_HZ, seed=seed).fit_tokens(training, retuning, progress)
    retuned = both.classifier_.gabor
    assert retuned
    default = dataclasses.replace(retuned, bank=both.default_bank_)
    models = {LINEAR: passive.scores, PLASTIC: plastic.scores, GABOR: default.scores}
    models |= {RETUNED: retuned.scores, COMBINED: both.classifier_.log_odds}
    scores = {
        name: {condition: tuple(map(model, pair)) for condition, pair in tests.items()}
        for name, model in models.items()
    }
    before, after = (
        gabor_energy.energies(m.boxes, np.vstack(retuning)).mean(axis=(1, 2))
        for m in (default, retuned)
    )
    change = (linear.filters_ - linear.default_filters_).mean(axis=0)
    return Findings(
        scores,
        change,
        (after - before).reshape(RateScaleBank().shape) / before.mean(),
        linear.residual_,
    )


def _area(targets: np.ndarray, others: np.ndarray) -> float:
    return float(np.mean(np.sign(targets[:, None] - others)) / 2 + 0.5)


def _each(values: list[tuple[float, float]]) -> str:
    pairs = zip(CONDITIONS, values, strict=True)
    return "; ".join(
        f"{name.lower()} {before:.2f} to {after:.2f}" for name, (before, after) in pairs
    )


def _compared(
    found: Findings, before: str, after: str, statistic: Callable[..., float]
) -> list[tuple[float, float]]:
    return [
        (statistic(*found.scores[before][c]), statistic(*found.scores[after][c]))
        for c in CONDITIONS
    ]


def _linear_claims(found: Findings) -> list[Claim]:
    change, speed = 1e6 * found.filter_change, np.abs(strfs.RATES_HZ)
    slow, lean = (speed > 1.9) & (speed <= 8), np.outer(strfs.RATES_HZ, strfs.SCALES_PER_OCTAVE)
    down, up = (change[slow[:, None] & side].mean() for side in (lean > 0, lean < 0))
    peak_hz = speed[1:][change.mean(axis=1)[1:].argmax()]
    gaps = _compared(found, LINEAR, PLASTIC, lambda a, b: a.mean() - b.mean())

    def draw(ax: "Axes") -> None:
        rates, scales = speed <= 32, strfs.SCALES_PER_OCTAVE >= 0
        shown = change[np.ix_(rates, scales)].T
        draw_rate_scale(
            ax,
            shown,
            strfs.RATES_HZ[rates],
            strfs.SCALES_PER_OCTAVE[scales],
            "Mean of H − H⁰, in millionths",
        )
        ax.set_title("Figure 1A: linear plasticity")

    return [
        Claim(
            "fixed-point",
            "At convergence, equations 6 and 7 hold to 1e-5",
            "The solution can be written so",
            f"Relative error {found.residual:.1g}",
            found.residual < 1e-5,
        ),
        Claim(
            "slow-rates-gain",
            "Linear plasticity raises the filters at 2 to 8 Hz, and lowers them above 16 Hz",
            "Figure 1A: slow modulations are emphasised, and faster ones suppressed",
            f"In millionths: {change[slow].mean():+.1f} and {change[speed > 16].mean():+.1f}",
            bool(change[slow].mean() > 0 > change[speed > 16].mean()),
            draw,
        ),
        Claim(
            "downward-gains-more",
            "At 2 to 8 Hz, downward modulations gain more than upward ones",
            "Figure 1A: especially positive rates",
            f"Mean change, in millionths: {down:+.1f} downward, {up:+.1f} upward",
            bool(down > up),
        ),
        Claim(
            "gain-peaks-at-4-hz",
            "The largest gain is between 3.5 and 5 Hz",
            "Around 4 Hz",
            f"At {peak_hz:.1f} Hz",
            bool(3.5 <= peak_hz <= 5),
        ),
        Claim(
            "classes-move-apart",
            "Linear plasticity moves the mean scores of speech and non-speech apart",
            "Figure 2B, a sketch",
            f"The gap in wᵀE: {_each(gaps)}",
            all(after > before for before, after in gaps),
        ),
    ]


def _gabor_claims(found: Findings) -> list[Claim]:
    bank, change = gabor_energy.default_bank(), 100 * found.energy_change
    rate, scale = (a.reshape(change.shape) for a in (bank.rate_hz, bank.scale_per_octave))
    regions = {
        "gabor-slow-rates": ("at 2 to 4 Hz", abs(rate) <= 4),
        "gabor-fast-broadband": (
            "at 16 to 32 Hz and 0.5 cycles per octave or less",
            (abs(rate) >= 16) & (scale <= 0.5),
        ),
        "gabor-fine-scales": (
            "at 4 Hz and 4 cycles per octave or more",
            (abs(rate) == 4) & (scale >= 4),
        ),
    }

    def draw(ax: "Axes") -> None:
        draw_rate_scale(ax, change, rate[0], scale[:, 0], "Δ, in % of the mean energy")
        ax.set_title("Figure 1B: Gabor retuning")

    def histograms(ax: "Axes") -> None:
        low, high = np.percentile(found.scores[GABOR][_NEW] + found.scores[RETUNED][_NEW], [1, 99])
        edges = np.linspace(low, high, 50)
        for model in (GABOR, RETUNED):
            for kind, name in enumerate(("non-speech", "noisy speech")):
                counts = np.histogram(found.scores[model][_NEW][1 - kind], edges)[0]
                style = {"color": f"C{3 * kind}", "alpha": 0.5, "label": f"{model}: {name}"}
                ax.stairs(counts, edges, fill=model == RETUNED, **style)  # type: ignore[arg-type]
        ax.set(xlabel="Log likelihood ratio", ylabel="Tokens", title="Figure 2A: new noise")
        ax.legend()

    d_primes = _compared(found, GABOR, RETUNED, d_prime)
    spreads = [
        _compared(found, GABOR, RETUNED, f) for f in (lambda a, _: a.std(), lambda _, b: b.std())
    ]
    areas = _compared(found, PLASTIC, RETUNED, _area)[1]
    return [
        *(
            Claim(
                name,
                f"Gabor retuning raises the energy {where}",
                "Figure 1B: emphasised",
                f"Δ is {change[region].mean():+.1f}% of the mean energy",
                bool(change[region].mean() > 0),
                None if number else draw,
            )
            for number, (name, (where, region)) in enumerate(regions.items())
        ),
        Claim(
            "d-prime-rises",
            "Gabor retuning raises d′ for unseen talkers, in every condition",
            "Figure 2A: the classes are more separable",
            f"d′: {_each(d_primes)}",
            all(after > before for before, after in d_primes),
            histograms,
        ),
        Claim(
            "spread-shrinks",
            "It narrows the log likelihood ratios of both classes, in every condition",
            "Figures 2A and 2C: they become narrower",
            f"Standard deviations for speech: {_each(spreads[0])}. Non-speech: {_each(spreads[1])}",
            all(after < before for each in spreads for before, after in each),
        ),
        Claim(
            "gabor-beats-linear",
            "In new noise, Gabor retuning detects speech better than linear plasticity",
            "Superior performance",
            f"Area under the ROC curve: {areas[1]:.2f} against {areas[0]:.2f}",
            areas[1] > areas[0],
        ),
    ]
