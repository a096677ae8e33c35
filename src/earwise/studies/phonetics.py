"""Whether the bottleneck clusters by articulation, beside its input and an untrained network."""

import dataclasses
import os
import warnings
from pathlib import Path

import numpy as np

from earwise.errors import EarwiseError, EarwiseWarning
from earwise.phones.corpus import read_corpus
from earwise.phones.network import SpeechNetwork
from earwise.phones.recogniser import Alignment, Recogniser
from earwise.phones.structure import responses_to
from earwise.sound.samples import RATE_HZ, mono
from earwise.sound.sound import Sound
from earwise.sound.sources import blaming
from earwise.studies.claims import Claim, Table

SHIPPED = Path(__file__).with_name("sentences")
FEATURES = ("place", "manner", "frontness", "closeness", "sonorance")

_CLUSTERS = (
    ("bottleneck-clusters", "manner and by sonorance", ("manner", "sonorance")),
    ("vowels-cluster", "the frontness and the closeness of vowels", ("frontness", "closeness")),
    ("place-clusters", "the place of consonants", ("place",)),
)
_MOST_UTTERANCES = 500
_ALPHA = 0.05

Spoken = list[tuple[Sound, Alignment]]


def read_speech(folder: str | os.PathLike[str]) -> Spoken:
    """What the folder keeps for tests, or if it marks nothing so, all of it."""
    listed = [each for each in read_corpus(folder) if each.text]
    listed = [each for each in listed if each.kept_for_tests] or listed
    spoken, faults = [], []
    for path, text, *_ in listed[:: -(-len(listed) // _MOST_UTTERANCES)]:
        sound = Sound(mono(path), RATE_HZ)
        try:
            with blaming(path):
                spoken.append((sound, Recogniser.default().align(sound, text)))
        except EarwiseError as error:
            faults.append(str(error))
    if not spoken:
        raise EarwiseError(faults[0])
    if faults:
        message = f"Left out {len(faults)} recordings that cannot be aligned, such as {faults[0]}"
        warnings.warn(message, EarwiseWarning, stacklevel=2)
    return spoken


def untrained(network: SpeechNetwork) -> SpeechNetwork:
    """With weights drawn as they are before training; only its standardisation is kept."""
    import onnx

    model, rng = onnx.load_from_string(network.graph_onnx), np.random.default_rng(0)
    for stored in model.graph.initializer:
        old = onnx.numpy_helper.to_array(stored)
        if old.ndim == 2 or stored.name.endswith("bias"):
            new = rng.standard_normal(old.shape) / old.shape[-1] ** 0.5 * (old.ndim == 2)
            stored.CopyFrom(onnx.numpy_helper.from_array(new.astype(old.dtype), stored.name))
    return dataclasses.replace(network, graph_onnx=model.SerializeToString())


def clustering_claims(spoken: Spoken, network: SpeechNetwork) -> tuple[list[Claim], Table]:
    aligned = [(sound, alignment.states) for sound, alignment in spoken]
    layers = responses_to(aligned, network, ["L7", "FBK"])
    layers["L7, untrained"] = responses_to(aligned, untrained(network), "L7")["L7"]
    scores = {name: [each.clustering(f) for f in FEATURES] for name, each in layers.items()}
    ours, *others = scores.values()
    better = [
        feature
        for feature, own, *rest in zip(FEATURES, ours, *others, strict=True)
        if all(
            own.davies_bouldin < r.davies_bouldin and own.silhouette > r.silhouette for r in rest
        )
    ]
    p = {f: score.p_davies_bouldin for f, score in zip(FEATURES, ours, strict=True)}
    claims = [
        Claim(
            key,
            f"L7 clusters by {what} (p < 0.05, for the Davies–Bouldin index against classes "
            "shuffled among phones)",
            "Seen in a Sammon map",
            f"p = {' and '.join(f'{p[f]:.3f}' for f in features)}, in "
            f"{len(layers['L7'].phones):,} phones",
            all(p[f] < _ALPHA for f in features),
            layers["L7"].plot if "manner" in features else None,
        )
        for key, what, features in _CLUSTERS
    ]
    claims += [
        Claim(
            "bottleneck-beats-input",
            "L7 clusters better than FBK and than untrained weights, by both scores, for each",
            "Not tested on the poster",
            f"Better for {', '.join(better) or 'none'}",
            len(better) == len(FEATURES),
        ),
    ]
    cell = "{0:.2f} ({2:.3f}) / {1:.3f} ({3:.3f})"
    rows = [[f, *(cell.format(*own[i]) for own in scores.values())] for i, f in enumerate(FEATURES)]
    return claims, Table("Davies–Bouldin index (p) / silhouette (p)", ["", *scores], rows)
