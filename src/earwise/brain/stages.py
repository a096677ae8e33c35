"""Models that hear a sound, behind one interface, and their RDMs for a folder of words."""

import functools
import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.arguments import require_choice, require_count
from earwise.base.parallel import Workers
from earwise.brain.models import FRAME_S, ModelRdms
from earwise.brain.names import as_names, find, require_enough
from earwise.brain.pretrained import Pretrained
from earwise.brain.rdms import DISTANCES, Distance
from earwise.codes.cortical import cortical
from earwise.codes.spikes import spike_code
from earwise.ear.excitation import drnl
from earwise.ear.mel import count_frames
from earwise.ear.spectrogram import auditory_spectrogram
from earwise.errors import EarwiseError
from earwise.phones.network import LAYERS, Layer, SpeechNetwork
from earwise.sound.folders import find_recordings
from earwise.sound.samples import RATE_HZ, mono
from earwise.sound.sound import Sound
from earwise.sound.sources import Source, name_of

Stage = Callable[[Sound], ArrayLike | Layer | Mapping[str, ArrayLike | Layer]]
"""From a mono sound at 16 kHz to (n_frames, n_units), where frame k is the 25 ms from 10k ms on.

A `Layer` also states its look-ahead, and a mapping gives several models at once.
"""

Words = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Mapping[str, Source]

_FINE_S, _FINE_IN_FRAME = 0.005, 5  # a frame is five steps of 5 ms, and starts every second one


def _pooled(fine: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(fine, _FINE_IN_FRAME, axis=0)[::2].mean(axis=-1)


def _spectrogram(sound: Sound) -> Layer:
    return Layer(_pooled(auditory_spectrogram(sound, frame_s=_FINE_S).values), 0.0)


def _cortical(sound: Sound) -> Layer:
    """Its filters are applied to the whole sound's spectrum."""
    spectrogram = auditory_spectrogram(sound, frame_s=_FINE_S)
    magnitudes = np.moveaxis(cortical(spectrogram, average_s=_FINE_S).values, 2, 0)
    return Layer(_pooled(magnitudes.reshape(len(magnitudes), -1)), math.inf)


def _drnl(sound: Sound) -> Layer:
    """Its 20 ms window at 10(k + 1) ms lies within frame k."""
    return Layer(drnl(sound).values[1:], 0.0)


def _spikes(sound: Sound) -> Layer:
    """Each kernel's summed amplitudes. The pursuit takes the strongest first, wherever it is."""
    code = spike_code(sound)
    fine = np.zeros((math.ceil(sound.duration_s / _FINE_S), len(code.kernels.peaks)))
    steps = np.clip(code.times_s // _FINE_S, 0, len(fine) - 1).astype(int)
    np.add.at(fine, (steps, code.kernel), np.abs(code.amplitude))
    return Layer(_pooled(fine), math.inf)


STAGES: dict[str, Stage] = {
    "spectrogram": _spectrogram,
    "cortical": _cortical,
    "drnl": _drnl,
    "spikes": _spikes,
}


def model_rdms(
    words: Words,
    models: str | Iterable[str | Stage] | Mapping[str, Stage] = LAYERS,
    *,
    network: SpeechNetwork | None = None,
    n_frames: int | None = None,
    conditions: Iterable[str] | None = None,
    distance: Distance = "correlation",
    jobs: int | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> list[ModelRdms]:
    """Play each word to each model, and find the distances between the words in every frame.

    Parameters
    ----------
    words : folder, paths, or mapping from names to sources
        A file's name without its extension names its condition.
    models : names or functions, or a mapping from names to functions
        The names are the network's layers `FBK`, `L2` to `L7` and `TRI`; `spectrogram`, `cortical`,
        `drnl` and `spikes`; and `wav2vec2:N` and `whisper:N` for a layer N.
        A function is a `Stage`.
    network : SpeechNetwork, optional
        By default the causal one, since a layer that looks ahead seems to fit at a later lag.
        The poster's is `SpeechNetwork.default()`.
    n_frames : int, optional
        By default, as many as the shortest word has.
    conditions : sequence of str, optional
        Use only these words.
    distance : "correlation" or "euclidean"
    jobs : int, optional
        How many cores to use; by default all.
    progress : callable, optional
        Called with the words done and the words in all.
    """
    require_choice("distance", distance, DISTANCES[:2])
    sounds = _sounds(words, conditions)
    shortest = min(sounds, key=lambda name: sounds[name].duration_s)
    most = count_frames(sounds[shortest].samples.shape[1])
    if n_frames is not None:
        require_count("n_frames", n_frames, 1)
    if most < (n_frames or 1):
        raise EarwiseError(
            f"The word {shortest!r} lasts {1000 * sounds[shortest].duration_s:.0f} ms, which is "
            f"{most} frames, and {n_frames or 1} are needed."
        )
    stages, order = _stages(models, network or SpeechNetwork.default(causal=True), n_frames or most)

    heard = []
    hear = functools.partial(_hear, stages, n_frames or most)
    for layers in Workers(jobs).map(hear, sounds.values()):
        heard.append(layers)
        if progress:
            progress(len(heard), len(sounds))
    names = sorted(
        heard[0], key=lambda name: order.index(name if name in order else heard[0][name][0])
    )
    return [
        ModelRdms.from_activations(
            name,
            {word: layers[name][1].values for word, layers in zip(sounds, heard, strict=True)},
            distance=distance,
            frame_s=FRAME_S,
            look_ahead_s=heard[0][name][1].look_ahead_s,
        )
        for name in names
    ]


def _sounds(words: Words, conditions: Iterable[str] | None) -> dict[str, Sound]:
    if isinstance(words, Mapping):
        names, sources, owner = list(words), list[Source](words.values()), "words"
    else:
        paths = find_recordings([words] if isinstance(words, str | os.PathLike) else words)
        names, sources = [Path(path).stem for path in paths], list(paths)
        owner = name_of(words) if isinstance(words, str | os.PathLike) else "words"
    known = as_names(names, owner, "words")
    wanted = known if conditions is None else as_names(conditions, "conditions")
    require_enough(wanted, owner)
    return {
        known[i]: Sound(mono(sources[i]), RATE_HZ) for i in find(wanted, known, owner, whole=False)
    }


def _stages(
    models: Any, network: SpeechNetwork, n_frames: int
) -> tuple[list[tuple[str, Stage]], list[str]]:
    """Each stage with its name, so that one run serves all layers; and the order of the names."""
    if isinstance(models, Mapping):
        return list(models.items()), list(models)
    given = [models] if isinstance(models, str) or callable(models) else list(models)
    known = {name.lower(): name for name in (*LAYERS, *STAGES)}
    order = [
        getattr(m, "__name__", repr(m)) if callable(m) else known.get(str(m).lower(), str(m))
        for m in given
    ]
    stages = [(name, m) for name, m in zip(order, given, strict=True) if callable(m)]
    names = [name for name, m in zip(order, given, strict=True) if not callable(m)]
    as_names(order, "models", "models")
    stages += [(name, STAGES[name]) for name in names if name in STAGES]
    if layers := [name for name in names if name in LAYERS]:
        stages.append(("", functools.partial(network.layers, names=layers)))
    pretrained: dict[str, list[int]] = {}
    for name in (name for name in names if name.lower() not in known):
        model, _, layer = name.rpartition(":")
        if not (model and layer.isdecimal()):
            require_choice("A model", name, [*known.values(), "wav2vec2:N", "whisper:N"])
        pretrained.setdefault(model, []).append(int(layer))
    stages += [(m, Pretrained(m, layers, n_frames=n_frames)) for m, layers in pretrained.items()]
    if not stages:
        raise EarwiseError("There are no models.")
    return stages, order + list(pretrained)


def _hear(
    stages: list[tuple[str, Stage]], n_frames: int, sound: Sound
) -> dict[str, tuple[str, Layer]]:
    """Each layer, with the name of the stage that gave it."""
    layers = {}
    for own, stage in stages:
        heard = stage(sound)
        for name, each in heard.items() if isinstance(heard, Mapping) else [(own, heard)]:
            values, look_ahead_s = each if isinstance(each, Layer) else (each, math.nan)
            layers[name] = own, Layer(np.array(np.atleast_1d(values)[:n_frames]), look_ahead_s)
    return layers
