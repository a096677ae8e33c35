"""A trained detector: its receptive fields, its two networks, and its file."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from earwise.base.archive import from_fields, load_archive, save_archive
from earwise.base.networks import session
from earwise.codes.gabor import GaborBank
from earwise.ear.cochlea import FILTERS_PER_OCTAVE
from earwise.errors import EarwiseError

KERNEL_GRID = ((9, 13), 0.01, 1 / FILTERS_PER_OCTAVE)  # shape, frame_s, channel_octaves
KIND, FORMAT_VERSION = "detector", 1
_GRAPHS = ("forward_onnx", "backward_onnx")


@dataclass(frozen=True, eq=False, repr=False)
class Detector:
    """A speech detector; safe to share between threads.

    Attributes
    ----------
    gabor : GaborBank
        The first layer. Its kernels are given to the forward network as it loads, so
        `dataclasses.replace(detector, gabor=...)` retunes it with no new export.
    forward_onnx : bytes
        From `features` and the state `hidden` and `cell` to the `live` probabilities,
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
        """Read what `save` or `earwise adapt` wrote."""
        return load_archive(path, KIND, FORMAT_VERSION, cls.from_arrays)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Detector":
        """From the arrays of its file."""
        gabor = from_fields(GaborBank, arrays)
        detector = cls(gabor, *(arrays[name].tobytes() for name in _GRAPHS))
        _ = detector.forward, detector.backward  # fail now, while it has a name
        return detector

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz` file, which every `model` option takes."""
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
        """The ONNX Runtime session of `forward_onnx`, with `kernels` built in."""
        return session(self.forward_onnx, kernels=self.kernels)

    @property
    def backward(self) -> Any:
        """The ONNX Runtime session of `backward_onnx`."""
        return session(self.backward_onnx)


@functools.cache
def _default() -> Detector:
    return Detector.load(Path(__file__).with_name("default.npz"))
