"""Running a trained network, on one thread."""

import functools
import os
from typing import Any

from earwise.errors import EarwiseError


@functools.lru_cache(maxsize=8)
def session(graph: bytes) -> Any:
    # It reads this once, on import. Otherwise it stores a device ID, and reports to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise EarwiseError("A network cannot be loaded: it is damaged.") from error
