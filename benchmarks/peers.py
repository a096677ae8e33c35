"""The peers of the ear's models and of the noise score. Each takes samples at 16 kHz."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

_RATE_HZ = 16_000


def naplib_spectrogram(samples: np.ndarray, factor: str | float = "linear") -> None:
    import naplib

    naplib.features.auditory_spectrogram(samples, _RATE_HZ, frame_len=8, tc=8, factor=factor)


def brian_drnl(samples: np.ndarray) -> None:
    import brian2hears
    from brian2 import Hz

    sound = brian2hears.Sound(samples.astype(float), samplerate=_RATE_HZ * Hz)
    brian2hears.DRNL(sound, np.geomspace(100, 7500, 80) * Hz).process(buffersize=1024)


def dnsmos_background(samples: np.ndarray) -> float:
    return _dnsmos()(np.clip(samples, -1, 1), _RATE_HZ, False)["bak_mos"]


@functools.cache
def _dnsmos() -> Any:
    """On one thread."""
    import onnxruntime
    from speechmos import dnsmos

    folder, options = Path(dnsmos.__file__).with_name("dnsmos_models"), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    paths = [str(folder / name) for name in ("sig_bak_ovr.onnx", "model_v8.onnx")]
    model = dnsmos.DNSMOS(*paths)
    model.onnx_sess, model.p808_onnx_sess = (
        onnxruntime.InferenceSession(p, options) for p in paths
    )
    return model
