"""The poster's predictions, on 64 random features of 49 samples and three random filters of 16."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from earwise.codes.sparse import Solver, active
from earwise.separation.scoring import improvement_db
from earwise.separation.waveforms import WaveformModel
from earwise.studies.claims import Claim

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rng = np.random.Generator
_SHAPE = (3, 64)
_N_DRAWS, _FEW, _MANY = 20, 5, 30  # beyond about 17 active features, recovery fails


def random_model(rng: Rng) -> WaveformModel:
    return WaveformModel(rng.standard_normal((_SHAPE[1], 49)), rng.standard_normal((_SHAPE[0], 16)))


def _planted(rng: Rng, count: int) -> np.ndarray:
    values = np.r_[rng.standard_normal(count), np.zeros(np.prod(_SHAPE) - count)]
    return rng.permutation(values).reshape(_SHAPE)


def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


def exact_recovery(rng: Rng) -> Claim:
    errors = []
    for _ in range(_N_DRAWS):
        model, truth = random_model(rng), _planted(rng, _FEW)
        heard = model.mix(truth).sum(axis=0)
        errors.append(
            [np.abs(model.encode(heard, solver) - truth).max() for solver in ("l1-exact", "l2")]
        )
    sparse, dense = np.sum(np.array(errors) < 1e-6, axis=0)
    return Claim(
        "exact-recovery",
        "From one ear, L1 recovers five features among 192 to 1e-6, in 19 of 20 draws or more",
        "Sparse representations can separate sources heard monaurally",
        f"L1 in {sparse} of {_N_DRAWS}; L2 in {dense}",
        bool(sparse >= _N_DRAWS - 1),
    )


def sparseness(rng: Rng) -> Claim:
    model, signals = random_model(rng), rng.standard_normal((_N_DRAWS, 64))
    sparse, dense = (model.encode(signals, s).reshape(_N_DRAWS, -1) for s in ("l1-exact", "l2"))
    most, fewest = active(sparse).sum(axis=1).max(), active(dense).sum(axis=1).min()
    curves = {
        n: np.sort(np.abs(c))[:, ::-1].mean(axis=0) for n, c in (("L1", sparse), ("L2", dense))
    }
    return Claim(
        "sparseness",
        "For any sound, L1 uses no more units than the sound has samples, and L2 nearly all",
        "Neural representations should be sparse",
        f"Of 192 units, for 64 samples of noise: L1 uses at most {most}, and L2 at least {fewest}",
        bool(most <= 64 and fewest > 0.95 * 192),
        _curves(curves, "Unit, strongest first", "Mean size of its coefficient"),
    )


def linear_decoding(rng: Rng) -> Claim:
    model, n_fitted = random_model(rng), 600
    signals = model.mix([_planted(rng, _FEW) for _ in range(n_fitted + 150)]).sum(axis=1)

    def explained(given: np.ndarray, wanted: np.ndarray) -> float:
        x, y = given[:n_fitted], wanted[:n_fitted]
        ridge = 1e-6 * np.square(x).sum(axis=0).mean() * np.eye(x.shape[1])
        errors = given[n_fitted:] @ np.linalg.solve(x.T @ x + ridge, x.T @ y) - wanted[n_fitted:]
        return float(
            1 - np.square(errors).sum() / np.square(wanted[n_fitted:] - y.mean(axis=0)).sum()
        )

    def both_ways(solver: Solver) -> tuple[float, float]:
        codes = model.encode(signals, solver, noise=1e-3).reshape(len(signals), -1)
        return explained(codes, signals), explained(signals, codes)

    (decoding, encoding), dense = both_ways("l1"), both_ways("l2")
    return Claim(
        "linear-decoding",
        "On new sounds, a linear map decodes the sparse code (R² > 0.98, as the model is built to) "
        "but cannot predict it (R² < 0.7)",
        "Decoding is linear, whereas encoding is nonlinear",
        f"L1: R² = {decoding:.2f} and {encoding:.2f}. L2: {dense[0]:.2f} and {dense[1]:.2f}",
        decoding > 0.98 and encoding < 0.7,
    )


def context(rng: Rng) -> Claim:
    sparse, dense, shown = list[float](), [], {}
    while len(sparse) < _N_DRAWS:
        model, unit = random_model(rng), int(rng.integers(np.prod(_SHAPE)))
        coder, feature = model.coder(), model.heard.reshape(-1, 64)[unit]
        sounds = [3 * feature + model.mix(_planted(rng, _MANY)).sum(axis=0) for _ in range(2)]
        a, b = (
            coder.receptive_fields(c)[unit] for c in coder.encode(sounds, "l1-exact").coefficients
        )
        if a.any() and b.any():
            sparse.append(_cosine(a, b))
            nudged = [
                coder.encode(y + np.vstack([np.zeros(64), np.eye(64)]), "l2").coefficients[:, unit]
                for y in sounds
            ]
            dense.append(_cosine(*(values[1:] - values[0] for values in nudged)))
            shown = {
                "Background 1": a,
                "Background 2": b,
                "L2, either": nudged[0][1:] - nudged[0][0],
            }
    return Claim(
        "context",
        "A unit's receptive field changes with a background of 30 features (mean cosine < 0.6)",
        "Representations should be influenced by acoustic context",
        f"Mean cosine between two backgrounds: L1 {np.mean(sparse):.2f}; L2 {np.mean(dense):.2f}",
        bool(np.mean(sparse) < 0.6),
        _curves(shown, "Sample", "One unit's receptive field, at unit norm", True),
    )


def expectation(rng: Rng) -> Claim:
    rises, cosines, gains_db, shown = [], [], [], {}
    for _ in range(_N_DRAWS):
        model = random_model(rng)
        truth = rng.standard_normal(_SHAPE) * (rng.random(_SHAPE) < np.array([[20], [4], [4]]) / 64)
        truth[:, 0] = 1  # so that no source is silent
        sources = model.mix(truth)
        heard = sources.sum(axis=0)
        coders = [model.coder(e) for e in ([1, 1, 1], [2, 1, 1], [1, 2, 1])]
        codes = [coder.encode(heard, "l1-exact").coefficients for coder in coders]
        sizes = [
            np.sum(np.abs(c.reshape(_SHAPE)[0]) * np.linalg.norm(model.heard[0], axis=1))
            for c in codes
        ]
        rises.append(sizes[1] / sizes[0])
        unit = np.minimum(np.abs(codes[0]), np.abs(codes[1])).argmax()
        a, b = (
            coder.receptive_fields(c)[unit] for coder, c in zip(coders[:2], codes, strict=False)
        )
        cosines.append(_cosine(a, b))
        gains_db.append(
            [
                improvement_db(list(model.mix(c.reshape(_SHAPE))), list(sources), heard)
                for c in codes
            ]
        )
        shown = {"No expectation": a, "Expecting the first direction": b}
    none, right, wrong = np.median(gains_db, axis=0)
    return Claim(
        "expectation",
        "With the sound unchanged, halving a direction's cost never lowers its activity, and "
        "receptive fields change (mean cosine < 0.9)",
        "Representations should be modulated by spatial expectation",
        f"Its activity grows {min(rises):.2f} to {max(rises):.2f} times; mean cosine "
        f"{np.mean(cosines):.2f}. Median SI-SDR improvement: {none:.1f} dB with no expectation, "
        f"{right:.1f} expecting the busiest direction, {wrong:.1f} expecting another",
        bool(min(rises) > 1 - 1e-6 and np.mean(cosines) < 0.9),
        _curves(shown, "Sample", "One unit's receptive field, at unit norm", True),
    )


def _curves(
    curves: Mapping[str, np.ndarray], x: str, y: str, unit_norm: bool = False
) -> Callable[["Axes"], None]:
    def draw(ax: "Axes") -> None:
        for label, values in curves.items():
            ax.plot(values / (np.linalg.norm(values) if unit_norm else 1), label=label)
        ax.set(xlabel=x, ylabel=y)
        ax.legend()

    return draw
