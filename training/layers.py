"""The parts that the networks share, and their export to ONNX."""

import io
import warnings

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

State = tuple[Tensor, Tensor]


class Layer(nn.Module):
    """A dense layer or a convolution. Its weights are a matrix either way, as Muon needs."""

    def __init__(
        self,
        n_in: int,
        n_out: int,
        shape: tuple[int, int] = (1, 1),
        stride: tuple[int, int] = (1, 1),
    ) -> None:
        super().__init__()
        self.shape, self.stride, fan_in = (n_out, *shape, n_in), stride, n_in * shape[0] * shape[1]
        self.matrix = nn.Parameter(torch.randn(n_out, fan_in) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(n_out))

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim < 4:
            return functional.linear(x, self.matrix, self.bias)
        kernels = self.matrix.view(self.shape).permute(0, 3, 1, 2)
        return functional.conv2d(x, kernels, self.bias, self.stride, (0, self.shape[2] // 2))


class Recurrence(nn.Module):
    """An LSTM whose output is added to its input."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(size, size)
        self.lstm.bias_ih_l0.data[size : 2 * size] = 1  # start by remembering

    def forward(self, x: Tensor, state: State | None) -> tuple[Tensor, State]:
        y, state = self.lstm(x, state)
        return x + 2 * y, state


def by_step(maps: Tensor, width: int) -> Tensor:
    """From (n_scenes, n_maps, n_steps, n_channels) to (n_scenes, n_steps, `width`).

    Sizes as plain numbers and one swap of two axes: ONNX Runtime is slow at anything more.
    """
    n_scenes, n_maps = int(maps.shape[0]), int(maps.shape[1])
    return maps.reshape(n_scenes, n_maps, -1).transpose(1, 2).reshape(n_scenes, -1, int(width))


def to_onnx(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], timed: dict[str, int]
) -> bytes:
    """`timed` gives the axis of any length, for the inputs and outputs that have one."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: [timed[name]] for name in [*inputs, *outputs] if name in timed},
            opset_version=17,
            dynamo=False,  # tracing keeps an LSTM as one operator, of any length
        )
    return file.getvalue()


def with_external(graph: bytes, name: str, shape: tuple[int, ...]) -> bytes:
    """Turn an input into a weight that is given when the graph loads."""
    model = onnx.load_model_from_string(graph)
    model.graph.input.remove(next(each for each in model.graph.input if each.name == name))
    weight = model.graph.initializer.add(name=name, dims=shape, data_type=onnx.TensorProto.FLOAT)
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value=name)
    return model.SerializeToString()
