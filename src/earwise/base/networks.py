"""Running a trained network, on one thread."""

import functools
import os
from typing import Any

import numpy as np

from earwise.errors import EarwiseError


def session(graph: bytes, **weights: np.ndarray) -> Any:
    """`weights`, as float32, are those that the graph marks as external.

    They run several times faster than they would as inputs.
    """
    return _session(graph, *((name, w.shape, w.tobytes()) for name, w in weights.items()))


@functools.lru_cache(maxsize=8)
def _session(graph: bytes, *weights: tuple[str, tuple[int, ...], bytes]) -> Any:
    # It reads this once, on import. Otherwise it stores a device ID, and reports to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    arrays = {name: np.ndarray(shape, np.float32, raw) for name, shape, raw in weights}
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
    options.add_external_initializers(list(arrays), values)
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise EarwiseError("A network cannot be loaded: it is damaged.") from error
