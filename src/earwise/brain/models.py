"""What a model says about the conditions: an RDM for each frame of time."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earwise.brain.names import as_names, listed, require_enough
from earwise.brain.rdms import Distance, constant_rows, n_pairs, rdm
from earwise.errors import EarwiseError, EarwiseWarning

FRAME_S = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class ModelRdms:
    """A model's RDM time course.

    Parameters
    ----------
    name : str
    conditions : sequence of str
    rdms : array, shape (n_frames, n_pairs), or (n_pairs,) for a model without time
        In SciPy's condensed order. Frame k starts `k * frame_s` into the sound. One that is
        constant says nothing, and the analysis skips it.
    frame_s : float
    look_ahead_s : float
        How much sound beyond a frame's end it depends on. Its lags can seem that much too early.
    """

    name: str
    conditions: Any
    rdms: Any
    _: KW_ONLY
    frame_s: float = FRAME_S
    look_ahead_s: float = 0.0

    def __post_init__(self) -> None:
        conditions, rdms = as_names(self.conditions, self.name), np.array(self.rdms, float, ndmin=2)
        require_enough(conditions, self.name)
        if rdms.shape[1:] != (n_pairs(len(conditions)),) or not len(rdms):
            raise EarwiseError(
                f"{self.name}: {len(conditions)} conditions need RDMs of shape (n_frames, "
                f"{n_pairs(len(conditions))}), got {rdms.shape}."
            )
        if not np.isfinite(rdms).all():
            frame, pair = np.argwhere(~np.isfinite(rdms))[0]
            a, b = (conditions[side[pair]] for side in np.triu_indices(len(conditions), 1))
            raise EarwiseError(f"{self.name}: {a!r} to {b!r} is NaN or infinite in frame {frame}.")
        if not 0 < self.frame_s < math.inf:
            raise EarwiseError(f"{self.name}: frame_s must be above 0, got {self.frame_s}.")
        object.__setattr__(self, "conditions", conditions)
        object.__setattr__(self, "rdms", rdms)

    @classmethod
    def from_activations(
        cls,
        name: str,
        activations: Mapping[str, ArrayLike],
        *,
        distance: Distance = "correlation",
        frame_s: float = FRAME_S,
        look_ahead_s: float = 0.0,
    ) -> "ModelRdms":
        """From each condition's (n_frames, n_units), up to the shortest."""
        conditions, values = list(activations), [np.asarray(v) for v in activations.values()]
        require_enough(conditions, name)
        for condition, each in zip(conditions, values, strict=True):
            if each.ndim < 2 or not each.size or each.shape[1:] != values[0].shape[1:]:
                raise EarwiseError(
                    f"{name}: every condition needs the shape (n_frames, n_units), with the same "
                    f"units; {condition!r} has {each.shape}."
                )
            if each.dtype.kind not in "biuf" or not np.isfinite(each).all():
                raise EarwiseError(f"{name}: {condition!r} has NaN, infinite or unreal values.")
        rdms, flat = np.zeros((min(map(len, values)), n_pairs(len(values)))), {}
        for frame, row in enumerate(rdms):
            patterns = np.array([each[frame].ravel() for each in values], dtype=float)
            if distance == "correlation" and len(rows := constant_rows(patterns)):
                flat[frame] = [conditions[i] for i in rows]
            else:
                row[:] = rdm(patterns, distance)
        if flat:
            culprits = listed(dict.fromkeys(word for words in flat.values() for word in words))
            fault = f"{name}: the patterns of {culprits} are constant, as in silence, in"
            if len(flat) == len(rdms):
                raise EarwiseError(f"{fault} every frame, so they have no correlation distance.")
            warnings.warn(f"{fault} frames {listed(flat)}.", EarwiseWarning, stacklevel=2)
        return cls(name, conditions, rdms, frame_s=frame_s, look_ahead_s=look_ahead_s)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write rsatoolbox's `.hdf5`, with the RDM descriptors `model` and `time`."""
        from earwise.brain.toolbox_files import write_model

        write_model(self, path)

    def __repr__(self) -> str:
        return (
            f"<ModelRdms {self.name}: {len(self.rdms)} frames, {len(self.conditions)} conditions>"
        )


def as_models(models: ModelRdms | Sequence[ModelRdms]) -> list[ModelRdms]:
    found = [models] if isinstance(models, ModelRdms) else list(models)
    if not found or not all(isinstance(model, ModelRdms) for model in found):
        raise EarwiseError("models must be ModelRdms, as model_rdms gives them.")
    as_names((model.name for model in found), "models", "models")
    if odd := [model for model in found if not math.isclose(model.frame_s, found[0].frame_s)]:
        raise EarwiseError(
            f"{odd[0].name}: its frames are {odd[0].frame_s:g} s apart, and those of "
            f"{found[0].name} {found[0].frame_s:g} s. Analyse them separately."
        )
    return found
