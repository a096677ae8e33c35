"""Whatever a user passes as a `model`."""

import os
from typing import TYPE_CHECKING, Any, Union

from earwise.base.archive import load_any
from earwise.errors import EarwiseError
from earwise.speech import detector
from earwise.speech.detector import Detector

if TYPE_CHECKING:
    from earwise.codes.classifier import Classifier
    from earwise.codes.estimators import Estimator

AnyDetector = Union[Detector, "Classifier"]
Model = Union[AnyDetector, "Estimator", str, os.PathLike[str], None]


def as_detector(model: Model) -> AnyDetector:
    if model is None or isinstance(model, Detector):
        return model or Detector.default()
    from earwise.codes import classifier

    if isinstance(model, str | os.PathLike):
        kinds: Any = {
            detector.KIND: (detector.FORMAT_VERSION, Detector.from_arrays),
            classifier.KIND: (classifier.FORMAT_VERSION, classifier.Classifier.from_arrays),
        }
        return load_any(model, kinds)
    if not isinstance(found := getattr(model, "classifier_", model), classifier.Classifier):
        raise EarwiseError(f"model must be a detector or its path, got {type(model).__name__}.")
    return found


def as_network(model: Model, job: str) -> Detector:
    if not isinstance(found := as_detector(model), Detector):
        raise EarwiseError(
            f"A classifier of one-second tokens cannot {job}; give a network detector."
        )
    return found
