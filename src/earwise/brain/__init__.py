"""Mapping any model onto brain data, by representational similarity analysis (RSA)."""

from earwise.brain.analysis import rsa
from earwise.brain.enhancement import tfce
from earwise.brain.fits import Fits, patch_rdms, searchlight
from earwise.brain.inference import GroupTest, group_test
from earwise.brain.maps import Maps
from earwise.brain.models import ModelRdms
from earwise.brain.pretrained import Pretrained
from earwise.brain.rdms import compare, crossnobis, noise_ceiling, rdm
from earwise.brain.reading import read_models, read_space, read_subjects, space_of
from earwise.brain.space import Space
from earwise.brain.stages import model_rdms
from earwise.brain.subjects import Dissimilarities, Responses
from earwise.brain.toolbox_files import read_rdms
from earwise.phones.network import Layer

__all__ = [
    "Dissimilarities", "Fits", "GroupTest", "Layer", "Maps", "ModelRdms", "Pretrained", "Responses",
    "Space", "compare", "crossnobis", "group_test", "model_rdms", "noise_ceiling", "patch_rdms",
    "rdm", "read_models", "read_rdms", "read_space", "read_subjects", "rsa", "searchlight",
    "space_of", "tfce",
]  # fmt: skip
