"""Gradient descent on a detector's own receptive fields and networks."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from earwise.base.gradients import Arrays, Differentiable
from earwise.codes.gabor import GaborBank
from earwise.speech.detector import KERNEL_GRID, Detector
from earwise.speech.timing import DELAY, HISTORY, STEP, TAIL

Parts = Literal["filters", "read-out", "both"]

_LIVE_WEIGHT = 0.5
_RATE, _FILTER_RATE = 0.0028, 0.002  # each step, as a share of a layer's spread and of a large move
_MOMENTA = (0.8, 0.98)


class Example(NamedTuple):
    features: np.ndarray  # shape (n_frames, n_channels)
    labels: np.ndarray
    weights: np.ndarray  # how much each frame counts


def moved(bank: GaborBank, moves: np.ndarray) -> GaborBank:
    """The bank after `moves`, shape (7, n_filters), in units where 1 is a large change."""
    rate, scale, phase, width_t, width_f, tilt, gain = moves
    return GaborBank(
        rate_hz=bank.rate_hz + 16 * rate,
        scale_per_octave=bank.scale_per_octave + 2 * scale,
        phase_rad=bank.phase_rad + 2 * phase,
        width_s=bank.width_s * np.exp(width_t),
        width_octaves=bank.width_octaves * np.exp(width_f),
        tilt_rad=bank.tilt_rad + 0.1 * tilt,
        gain=bank.gain * np.exp(gain),
    )


class Retuning:
    """A detector on its way to a better one. `gradients` may run in several threads at once."""

    def __init__(self, detector: Detector, parts: Parts) -> None:
        self._start = detector
        self._graphs = (
            Differentiable(detector.forward_onnx, ["live", "code"]),
            Differentiable(detector.backward_onnx, ["probability"]),
        )
        self._weights = [
            {name: w.copy() for name, w in graph.weights.items() if parts != "filters"}
            for graph in self._graphs
        ]
        self._moves, self._kernels = np.zeros((7, len(detector.kernels))), detector.kernels
        self._filters_move = parts != "read-out"
        self._arrays = [w for weights in self._weights for w in weights.values()]
        depths = np.linspace(1.5, 0.4, len(self._arrays))  # early layers overfit a noise least
        spreads = [max(float(w.std()), 0.1 * (w.ndim == 1)) for w in self._arrays]
        self._rates = (_RATE * depths * spreads).tolist()
        if self._filters_move:
            self._arrays.append(self._moves)
            self._rates.append(_FILTER_RATE)
        self._moments = [np.zeros((2, *array.shape), np.float32) for array in self._arrays]
        self._n_steps = 0

    def gradients(self, example: Example) -> list[np.ndarray]:
        """Of the cross-entropy with hindsight and live, for the weights and then the kernels."""
        (forward, backward), (early, late) = self._graphs, self._weights
        n_frames = len(example.labels)
        after = TAIL - n_frames % STEP
        features = np.pad(example.features, ((HISTORY, after), (0, 0)))[None, None]
        wanted = [*early, *["kernels"] * self._filters_move]
        heard, pull_early = forward.run(
            {**early, "features": features, "kernels": self._kernels}, wanted
        )
        judged, pull_late = backward.run({**late, "code": heard["code"]}, [*late, "code"])

        def errors(logits: np.ndarray, weight: float) -> np.ndarray:
            probability = 0.5 + 0.5 * np.tanh(logits.ravel()[DELAY : DELAY + n_frames] / 2)
            error = (probability - example.labels) * example.weights * (weight / n_frames)
            return np.pad(error.astype(np.float32), (DELAY, after - DELAY)).reshape(logits.shape)

        found = pull_late({"probability": errors(judged["probability"], 1)})
        seeds: Arrays = {"code": found.pop("code"), "live": errors(heard["live"], _LIVE_WEIGHT)}
        first = pull_early(seeds)
        return [
            *(first[name] for name in early),
            *found.values(),
            *(first[n] for n in wanted[len(early) :]),
        ]

    def step(self, gradients: Sequence[list[np.ndarray]], pace: float) -> None:
        """One step of Adam on the sum of `gradients`, at a share `pace` of the full rate."""
        totals = [sum(parts[1:], parts[0]) for parts in zip(*gradients, strict=True)]
        if self._filters_move:
            totals[-1] = self._through_gabor(totals[-1][:, 0])
        self._n_steps += 1
        fast, slow = _MOMENTA
        pace *= (1 - slow**self._n_steps) ** 0.5 / (1 - fast**self._n_steps)
        for array, rate, total, (mean, square) in zip(
            self._arrays, self._rates, totals, self._moments, strict=True
        ):
            mean += (1 - fast) * (total - mean)
            square += (1 - slow) * (total * total - square)
            array -= pace * rate * mean / (np.sqrt(square) + 1e-9)
        self._kernels = self._sampled(self._moves)[:, None].astype(np.float32)

    def _sampled(self, moves: np.ndarray) -> np.ndarray:
        return moved(self._start.gabor, moves).kernels(*KERNEL_GRID)

    def _through_gabor(self, to_kernels: np.ndarray) -> np.ndarray:
        """By small differences: each filter depends on its own parameters alone."""
        here, nudge = self._sampled(self._moves), 1e-6
        slopes = [
            (self._sampled(self._moves + nudge * row[:, None]) - here) / nudge for row in np.eye(7)
        ]
        return np.einsum("pktf,ktf->pk", slopes, to_kernels)

    def detector(self, share: float = 1) -> Detector:
        """The detector that lies this share of the way from the start to here."""
        graphs = (
            graph.with_weights(
                {n: w + (share - 1) * (w - graph.weights[n]) for n, w in new.items()}
            )
            for graph, new in zip(self._graphs, self._weights, strict=True)
        )
        return Detector(moved(self._start.gabor, share * self._moves), *graphs)
