"""The bottleneck network in torch, and its export."""

import copy

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from earwise.ear.mel import FBK_BANDS
from earwise.phones.network import LAYERS, reach
from training.layers import Layer, to_onnx

BOTTLENECK, _STACKED = 26, 9


class Bottleneck(nn.Module):
    """From windows of FBK frames, shape (n_frames, n_window, 40), to the layers L2 to TRI."""

    def __init__(self, width: int, n_targets: int, causal: bool) -> None:
        super().__init__()
        self.causal = causal
        self.register_buffer("mean", torch.zeros(2 * FBK_BANDS))
        self.register_buffer("scale", torch.ones(2 * FBK_BANDS))
        inputs = [_STACKED * 2 * FBK_BANDS, *[width] * 4]
        self.hidden = nn.ModuleList(Layer(n_in, width) for n_in in inputs)
        self.bottleneck, self.targets = Layer(width, BOTTLENECK), Layer(BOTTLENECK, n_targets)

    def with_deltas(self, x: Tensor) -> Tensor:
        if self.causal:
            return torch.cat([x[:, 1:], x[:, 1:] - x[:, :-1]], dim=2)
        slopes = (x[:, 3:-1] - x[:, 1:-3] + 2 * (x[:, 4:] - x[:, :-4])) / 10
        return torch.cat([x[:, 2:-2], slopes], dim=2)

    def standardise_on(self, windows: Tensor) -> None:
        features = self.with_deltas(windows).flatten(0, 1)
        self.mean, self.scale = features.mean(dim=0), 1 / features.std(dim=0).clamp(min=1e-3)

    def forward(self, windows: Tensor, kept: Tensor | None = None) -> tuple[Tensor, ...]:
        """`kept` multiplies the standardised input, so that training can hide some of it."""
        x = (self.with_deltas(windows) - self.mean) * self.scale
        x, layers = (x if kept is None else x * kept).flatten(1), []
        for layer in self.hidden:
            layers.append(x := functional.relu(layer(x)))
        code = self.bottleneck(x)
        return *layers, code, self.targets(code).log_softmax(dim=1)


def export(network: Bottleneck) -> bytes:
    """The ONNX graph. Its matrices are stored as float16, which halves the file."""
    windows = torch.zeros(2, sum(reach(network.causal)) + 1, FBK_BANDS)
    timed = dict.fromkeys(["windows", *LAYERS[1:]], 0)
    model = onnx.load_from_string(
        to_onnx(copy.deepcopy(network).cpu(), {"windows": windows}, list(LAYERS[1:]), timed)
    )
    for stored in model.graph.initializer:
        if len(stored.dims) == 2:
            name, halved = stored.name, onnx.numpy_helper.to_array(stored).astype(np.float16)
            stored.CopyFrom(onnx.numpy_helper.from_array(halved, f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [stored.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model.SerializeToString()
