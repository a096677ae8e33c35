"""Gradients through a network, read from its ONNX graph, so that retuning needs no framework."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from earwise.base.derivatives import OPERATORS
from earwise.errors import EarwiseError

Arrays = dict[str, np.ndarray]
_MOST_INPUTS = 5  # an LSTM's later inputs are its first state, which is always rest


class _Node(NamedTuple):
    operator: Callable[..., Any]
    inputs: list[str]
    output: str
    attributes: dict[str, Any]


class Differentiable:
    """One graph, with the logits of its final sigmoids as outputs; safe to share between threads.

    Attributes
    ----------
    weights : dict of ndarray
        As the graph holds them, in order of use.
    """

    def __init__(self, graph: bytes, outputs: Sequence[str]) -> None:
        self._graph, self._outputs = graph, outputs
        model = onnx.load_model_from_string(graph)
        self._nodes: list[_Node] = []
        needed = set(outputs)
        for node in reversed(model.graph.node):
            if node.output[0] in needed:
                if node.op_type not in OPERATORS:
                    raise EarwiseError(
                        f"A network with the operator {node.op_type} cannot be retuned."
                    )
                inputs = [name for name in node.input[:_MOST_INPUTS] if name]
                attributes = {each.name: _value(each) for each in node.attribute}
                self._nodes.insert(
                    0, _Node(OPERATORS[node.op_type], inputs, node.output[0], attributes)
                )
                needed.update(inputs)
        inside = (each for each in model.graph.initializer if not each.external_data)
        held = {each.name: numpy_helper.to_array(each) for each in inside}
        self.weights = {n: held[n] for node in self._nodes for n in node.inputs if n in held}

    def run(
        self, given: Mapping[str, np.ndarray], wanted: Collection[str]
    ) -> tuple[Arrays, Callable[[Arrays], Arrays]]:
        """The outputs, and a function (for one use) from their gradients to those of `wanted`.

        `given` holds the inputs, and any weights that differ from the graph's.
        """
        values, moving = {**self.weights, **given}, set(wanted)
        steps = []
        for operator, inputs, output, attributes in self._nodes:
            values[output], pulls = operator(*(values[name] for name in inputs), **attributes)
            if ways := [pair for pair in zip(inputs, pulls, strict=False) if pair[0] in moving]:
                moving.add(output)
                steps.append((output, ways))

        def backward(seeds: Arrays) -> Arrays:
            gradients = dict(seeds)
            for output, ways in reversed(steps):
                if (gradient := gradients.pop(output, None)) is not None:
                    for name, pull in ways:
                        part = pull(gradient)
                        gradients[name] = gradients[name] + part if name in gradients else part
            return {name: gradients[name] for name in wanted if name in gradients}

        return {name: values[name] for name in self._outputs}, backward

    def with_weights(self, weights: Mapping[str, np.ndarray]) -> bytes:
        model = onnx.load_model_from_string(self._graph)
        for each in model.graph.initializer:
            if each.name in weights:
                each.CopyFrom(
                    numpy_helper.from_array(weights[each.name].astype(np.float32), each.name)
                )
        return model.SerializeToString()


def _value(attribute: Any) -> Any:
    value = helper.get_attribute_value(attribute)
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
