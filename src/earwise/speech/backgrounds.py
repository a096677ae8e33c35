"""What `adapt` is given: backgrounds, freed of clear speech, and recordings with labels."""

import contextlib
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.arguments import as_pairs
from earwise.errors import EarwiseError, EarwiseWarning
from earwise.sound.activity import FRAMES_PER_S, cover, cover_times, runs
from earwise.sound.excerpts import excerpts
from earwise.sound.pairing import labels_for
from earwise.sound.samples import HOP, RATE_HZ
from earwise.sound.scenes import Talk
from earwise.sound.sources import Sounds, Source, each_source, name_of
from earwise.speech.detector import Detector
from earwise.speech.passes import probability_of

Labels = str | os.PathLike[str] | ArrayLike
"""A label file, or (start, end) pairs in seconds."""
Labelled = Iterable[tuple[Source, Labels]] | Mapping[Any, Labels]

SHORTEST_S, _LEAST_LEFT_S = 15, 8
_MOST_EXCERPTS = 40  # 20 minutes
_CLEAR, _CLEAR_FRAMES, _DOUBTFUL = 0.995, 15, 0.5
_MARGIN_FRAMES, _SHORTEST_FRAMES = 20, 50
_LATEST_LABEL_S = 0.1  # past the end: decoders differ by about this much


def read_backgrounds(noise: Sounds, *, needed: bool) -> list[np.ndarray]:
    """Excerpts of the background, less any clear speech. If `needed`, there must be enough."""
    sources = each_source(noise)
    found, durations_s = excerpts(sources, _MOST_EXCERPTS)
    name = name_of(sources[0]) if len(sources) == 1 else "The background"
    if needed and (total_s := sum(durations_s.values())) < SHORTEST_S - _LATEST_LABEL_S:
        raise EarwiseError(
            f"{name}: it lasts {total_s:.1f} s, too short to adapt to; give {SHORTEST_S} s or more."
        )

    kept, spoken_s = [], dict[int, float]()
    for number, _, samples in (
        each for each in found if len(each.samples) >= _SHORTEST_FRAMES * HOP
    ):
        speech = _clear_speech(samples)
        if speech.any():
            spoken_s[number] = spoken_s.get(number, 0) + speech.sum() / FRAMES_PER_S
        kept += between(Talk(samples, speech))
    for number, seconds in spoken_s.items():
        message = f"{name_of(sources[number])}: {seconds:.1f} s of clear speech were left out."
        warnings.warn(message, EarwiseWarning, stacklevel=3)

    if needed and (left_s := sum(map(len, kept)) / RATE_HZ) < _LEAST_LEFT_S:
        cause = "clear speech" if spoken_s else "silence, or pieces under half a second"
        fault = (
            f"only {left_s:.1f} s are background, and the rest is {cause}"
            if kept or spoken_s
            else "it is silent"
        )
        raise EarwiseError(
            f"{name}: {fault}. Give {SHORTEST_S} s or more of the noise alone, or label its speech."
        )
    return kept


def _clear_speech(samples: np.ndarray) -> np.ndarray:
    """Only where the detector is all but sure: its lesser false alarms are what it must unlearn."""
    probability = probability_of(Detector.default(), samples)
    spans = runs(probability > _DOUBTFUL)
    clear = [(a, b) for a, b in spans if np.sum(probability[a:b] > _CLEAR) >= _CLEAR_FRAMES]
    return cover(np.reshape(clear, (-1, 2)).astype(int), len(probability))


def between(talk: Talk) -> list[np.ndarray]:
    """The stretches away from speech and digital silence, end to end; or nothing."""
    frames = talk.samples[: len(talk.labels) * HOP].reshape(-1, HOP)
    near = cover(runs(talk.labels) + np.array([-1, 1]) * _MARGIN_FRAMES, len(frames))
    silences = runs(np.ptp(frames, axis=1) == 0)
    near |= cover(
        silences[silences[:, 1] - silences[:, 0] >= min(FRAMES_PER_S, len(frames))], len(frames)
    )
    spans = [(a, b) for a, b in runs(~near) if b - a >= _SHORTEST_FRAMES]
    return [np.vstack([frames[a:b] for a, b in spans]).ravel()] if spans else []


def read_labelled(labelled: Labelled) -> tuple[list[Talk], list[Source]]:
    """A bounded sample of the recordings with their labels, and those that have no speech marked.

    A failed export leaves an empty label file too, so those are to be screened as background.
    """
    listed = as_pairs(labelled, "labelled", "(recording, labels)")
    uses = Counter(os.fspath(x) for _, x in listed if isinstance(x, str | os.PathLike))
    given = [(source, _spans(source, x, uses[str(x)] == 1)) for source, x in listed]
    pairs = [(source, spans) for source, spans in given if len(spans)]
    spans_s = [spans for _, spans in pairs]
    found, durations_s = excerpts([source for source, _ in pairs], 3 * _MOST_EXCERPTS)
    for number, duration_s in durations_s.items():
        if (last_s := spans_s[number].max(initial=0)) > duration_s + _LATEST_LABEL_S:
            raise EarwiseError(
                f"{name_of(pairs[number][0])}: its labels run to {last_s:.2f} s, beyond the end "
                f"of the audio at {duration_s:.2f} s. Are they this recording's, in seconds?"
            )
    talks = [
        Talk(samples[: n * HOP], cover_times(spans_s[number], n, start))
        for number, start, samples in found
        if (n := len(samples) // HOP) >= _SHORTEST_FRAMES
    ]
    return talks, [source for source, spans in given if not len(spans)]


def _spans(source: Source, labels: Labels, alone: bool) -> np.ndarray:
    """`alone` says that no other recording was given the same file."""
    if isinstance(labels, str | os.PathLike):
        labels = labels_for(name_of(source), Path(labels), alone=alone)
    with contextlib.suppress(TypeError, ValueError):
        spans = np.array(labels, dtype=float)
        spans = spans if spans.size else spans.reshape(0, 2)
        if spans.shape[1:] == (2,) and np.all((spans[:, 0] >= 0) & (spans[:, 0] <= spans[:, 1])):
            return spans
    raise EarwiseError(f"{name_of(source)}: labels must be (start, end) pairs in seconds.")
