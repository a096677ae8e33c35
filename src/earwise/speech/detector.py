"""A trained detector: its receptive fields, its two networks, and its file."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from earwise.base.archive import load_archive, save_archive
from earwise.base.networks import session
from earwise.codes.gabor import GaborBank
from earwise.errors import EarwiseError
from earwise.speech.hearing import CHANNELS_PER_OCTAVE

KERNEL_GRID = ((9, 7), 0.01, 1 / CHANNELS_PER_OCTAVE)  # shape, frame_s, channel_octaves
KIND, FORMAT_VERSION = "detector", 1
_GRAPHS = ("forward_onnx", "backward_onnx")


@dataclass(frozen=True, eq=False, repr=False)
class Detector:
    """A speech detector; safe to share between threads.

    Attributes
    ----------
    gabor : GaborBank
        The first layer. Its kernels are an input of the forward network, so
        `dataclasses.replace(detector, gabor=...)` retunes it with no new export.
    forward_onnx : bytes
        From `features`, `kernels` and the state `hidden` and `cell` to the `live` probabilities,
        a `code` for each step, and the next state.
    backward_onnx : bytes
        From a stretch of `code` to the `probability` with hindsight.
    """

    gabor: GaborBank
    forward_onnx: bytes
    backward_onnx: bytes

    @classmethod
    def default(cls) -> "Detector":
        """The detector that ships with earwise."""
        return _default()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Detector":
        return load_archive(path, KIND, FORMAT_VERSION, cls.from_arrays)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Detector":
        gabor = GaborBank(**{field.name: arrays[field.name] for field in fields(GaborBank)})
        detector = cls(gabor, *(arrays[name].tobytes() for name in _GRAPHS))
        _ = detector.kernels, detector.forward, detector.backward  # fail now, while it has a name
        return detector

    def save(self, path: str | os.PathLike[str]) -> None:
        graphs = {name: np.frombuffer(getattr(self, name), np.uint8) for name in _GRAPHS}
        save_archive(path, KIND, FORMAT_VERSION, vars(self.gabor) | graphs)

    @functools.cached_property
    def kernels(self) -> np.ndarray:
        """The receptive fields as the network takes them: (n_filters, 1, n_frames, n_channels)."""
        with np.errstate(all="ignore"):
            kernels = self.gabor.kernels(*KERNEL_GRID)[:, None].astype(np.float32)
        if not np.isfinite(kernels).all():
            raise EarwiseError("The detector's Gabor parameters must be finite, with no width 0.")
        return kernels

    @property
    def forward(self) -> Any:
        return session(self.forward_onnx)

    @property
    def backward(self) -> Any:
        return session(self.backward_onnx)


@functools.cache
def _default() -> Detector:
    return Detector.load(Path(__file__).with_name("default.npz"))
