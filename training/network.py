"""The detector's network, and its export to the two graphs that earwise runs."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwise.codes.gabor import GaborBank
from earwise.speech.detector import KERNEL_GRID, Detector
from earwise.speech.hearing import N_CHANNELS
from earwise.speech.timing import HISTORY, STEP
from training.layers import Layer, Recurrence, State, by_step, to_onnx, with_external

_TIMED = {"features": 2, "live": 0, "code": 0, "probability": 0}


@dataclass(frozen=True)
class Sizes:
    filters: int = 16
    maps: int = 64
    wide: int = 48
    patterns: int = 160
    hidden: int = 112


class Gabors(nn.Module):
    """A Gabor bank whose parameters are held in units where 1 is a large change."""

    def __init__(self, n_filters: int) -> None:
        super().__init__()
        rate, scale, phase = torch.rand(3, n_filters)
        widths, rest = 0.2 * torch.randn(2, n_filters), torch.zeros(2, n_filters)
        ripple = torch.stack([1.6 * rate - 0.8, 3 * scale**1.5, 2 * torch.pi * phase])
        self.raw = nn.Parameter(torch.cat([ripple, widths, rest]))

    def bank(self) -> GaborBank:
        rate, scale, phase, width_t, width_f, tilt, gain = self.raw
        return GaborBank(
            rate_hz=16 * rate,
            scale_per_octave=2 * scale,
            phase_rad=phase,
            width_s=0.018 * width_t.exp(),
            width_octaves=0.12 * width_f.exp(),
            tilt_rad=0.05 * tilt,
            gain=4 * gain.exp(),
        )

    def forward(self) -> Tensor:
        return self.bank().kernels(*KERNEL_GRID, xp=torch)[:, None]


class Network(nn.Module):
    """Time is the first axis of every code and output, with `STEP` frames to a step."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.gabors = Gabors(sizes.filters)
        self.gabor_bias = nn.Parameter(torch.zeros(sizes.filters))
        self.local = Layer(sizes.filters, sizes.maps, (3, 3), stride=(2, 2))
        self.wide = Layer(sizes.maps, sizes.wide, (1, 5), stride=(1, 2))
        width = sizes.wide * N_CHANNELS // 16
        self.across = Layer(width, sizes.hidden)
        self.patterns = nn.Sequential(
            Layer(width, sizes.patterns), nn.ReLU(), Layer(sizes.patterns, sizes.hidden)
        )
        self.norm = nn.LayerNorm(sizes.hidden)
        self.onward, self.back = Recurrence(sizes.hidden), Recurrence(sizes.hidden)
        self.live = nn.Sequential(Layer(sizes.hidden, 48), nn.ReLU(), nn.Linear(48, STEP))
        self.review = Layer(sizes.hidden, sizes.hidden)
        self.whole = nn.Linear(sizes.hidden, STEP)

    def hear(self, features: Tensor, kernels: Tensor, state: State | None) -> tuple[Tensor, State]:
        """From (n_scenes, 1, HISTORY + STEP * n_steps, N_CHANNELS) to a code for each step."""
        x = functional.conv2d(
            features, kernels, self.gabor_bias, (2, 4), (0, KERNEL_GRID[0][1] // 2)
        )
        if self.training:
            x = x.contiguous(memory_format=torch.channels_last)  # for speed
        x = self.wide(self.local(x.relu_()).relu_()).relu_()
        x = by_step(x, self.across.matrix.shape[1])
        x = self.across(x) + self.patterns(x)
        x = self.norm(x).to(x.dtype)
        return self.onward(
            x.transpose(0, 1) if len(x) > 1 else x.reshape(-1, 1, self.sizes.hidden), state
        )

    def look_back(self, code: Tensor, state: State | None) -> tuple[Tensor, State]:
        x, state = self.back(code.flip(0), state)
        return self.review(x.flip(0)).relu(), state


class _Forward(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor, kernels: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        code, state = self.network.hear(features, kernels, state)
        return self.network.live(code).sigmoid(), code, *state


class _Backward(_Forward):
    def forward(self, code: Tensor) -> Tensor:
        return self.network.whole(self.network.look_back(code, None)[0]).sigmoid()


def export(network: Network) -> Detector:
    """The network as a detector; it is left in evaluation mode."""
    size = network.sizes.hidden
    inputs = {
        "features": torch.zeros(1, 1, HISTORY + 3 * STEP, N_CHANNELS),
        "kernels": network.gabors().detach(),
        "hidden": torch.zeros(1, 1, size),
        "cell": torch.zeros(1, 1, size),
    }
    bank = vars(network.gabors.bank())
    forward = to_onnx(
        _Forward(network), inputs, ["live", "code", "next_hidden", "next_cell"], _TIMED
    )
    return Detector(
        GaborBank(**{name: values.detach().double().numpy() for name, values in bank.items()}),
        with_external(forward, "kernels", inputs["kernels"].shape),
        to_onnx(_Backward(network), {"code": torch.zeros(3, 1, size)}, ["probability"], _TIMED),
    )
