"""The detector's speed beside its peers."""

from collections.abc import Callable
from functools import partial

import numpy as np
import silero_vad
import torch

import earwise
from benchmarks.detectors import SILERO_HOP, Contender, contenders
from benchmarks.material import Material
from benchmarks.tables import print_races
from benchmarks.timing import race
from earwise.sound.samples import RATE_HZ


def report(material: Material) -> None:
    _report_whole(contenders(material.detector), material.samples)
    _report_stream(material.detector, material.samples)


def _report_whole(detectors: dict[str, Contender], samples: np.ndarray) -> None:
    def repeat(job: Callable, clip: np.ndarray, times: int) -> list:
        return [job(clip) for _ in range(times)]

    races = {}
    for seconds in (5, 60, 600):
        clip, times = samples[: seconds * RATE_HZ], max(60 // seconds, 1)
        jobs = {
            n: partial(repeat, d.segments, clip, times) for n, d in detectors.items() if d.segments
        }
        races[f"{seconds} s"] = race(jobs, seconds * times)
    print_races("From samples to segments, × real time", races)


def _report_stream(model: earwise.Detector, samples: np.ndarray) -> None:
    blocks = samples[: 64 * RATE_HZ].reshape(-1, SILERO_HOP)
    tensors = list(torch.from_numpy(blocks))
    silero, script = silero_vad.load_silero_vad(onnx=True), silero_vad.load_silero_vad()

    def ours() -> None:
        stream = earwise.SpeechStream(RATE_HZ, model=model)
        for block in blocks:
            stream.push(block)

    jobs = {
        "earwise": ours,
        "Silero": lambda: [silero(block, RATE_HZ) for block in tensors],
        "Silero, TorchScript": torch.no_grad()(lambda: [script(b, RATE_HZ) for b in tensors]),
    }
    print_races("Streaming, × real time", {"32 ms blocks": race(jobs, 64)})
