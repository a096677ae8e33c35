"""The scenes that a detector practises on while it adapts, and those that then examine it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy import fft

from earwise.sound.activity import FRAMES_PER_S, runs
from earwise.sound.rooms import reverberate, synthetic_room
from earwise.sound.samples import HOP, RATE_HZ, unit_level
from earwise.sound.scenes import Talk, excerpt, mix, pick, take_turns
from earwise.sound.synthetic import synthetic_noise
from earwise.sound.variations import at_speed, equalise, faster, log_uniform, wander
from earwise.speech.hearing import features_of
from earwise.speech.retuning import Example
from earwise.speech.scoring import away_from_boundaries

Rng = np.random.Generator
T = TypeVar("T")

_FRAMES = 1200
_HELD_OUT = 0.25
_BOUNDARY_FRAMES, _BOUNDARY_WEIGHT = 5, 0.3  # labels are least sure near their edges
_RECORDED_SHARE = 0.6  # of the scenes, when there are labelled recordings and a background too
_STRANGE_SHARE = 0.35  # of the scenes get a second, synthetic noise; see `_noise`
_EXAM_SNRS_DB = (-15, -10, -10, -5)  # synthetic speech is easy, and too few errors tell nothing


@dataclass(frozen=True)
class Material:
    """Clean speech, backgrounds, and recordings with labels; the last two may be empty."""

    said: list[Talk]
    noises: list[np.ndarray]
    recorded: list[Talk]

    def divided(self) -> tuple["Material", "Material"]:
        """What to fit, and what to hold out: a fifth of the speech, and each excerpt's end."""
        groups = list(map(_phrases, self.said))
        if len(groups) < 10:  # too few to hold out whole recordings
            groups = [[phrase] for group in groups for phrase in group]
        rest = [
            phrase for number, group in enumerate(groups) if number % 5 != 1 for phrase in group
        ]
        unheard = [phrase for group in groups[1::5] for phrase in group]
        noises = [np.split(noise, [round((1 - _HELD_OUT) * len(noise))]) for noise in self.noises]
        recorded = []
        for talk in self.recorded:
            cut = round((1 - _HELD_OUT) * len(talk.labels))
            halves = zip(
                np.split(talk.samples, [cut * HOP]), np.split(talk.labels, [cut]), strict=True
            )
            recorded.append([Talk(*half) for half in halves])
        fitted, held_out = (
            Material(said, [noise[i] for noise in noises], [talk[i] for talk in recorded])
            for i, said in enumerate([rest, unheard or rest])
        )
        return fitted, held_out


def _phrases(talk: Talk) -> list[Talk]:
    """Cut at the first pause after every 3 s."""
    found, first = [], None
    spans = runs(talk.labels)
    for start, end in spans:
        first = start if first is None else first
        if end - first >= 3 * FRAMES_PER_S or end == spans[-1, 1]:
            found.append(talk.cut(first, end))
            first = None
    return found


def _by_length(items: Sequence[T], lengths: Sequence[int], rng: Rng) -> T:
    return items[rng.choice(len(items), p=np.divide(lengths, sum(lengths)))]


def conversation(said: list[Talk], rng: Rng) -> Talk:
    """Turns at many pitches, through a random microphone and sometimes a room."""

    def turn() -> Talk:
        return at_speed(pick(said, rng).phrase(rng, 3), log_uniform(rng, 0.83, 1.2))

    talk = take_turns(turn, _FRAMES, rng, mean_pause_s=pick([0.4, 0.9, 1.5], rng))
    spectrum = fft.rfft(equalise(talk.samples, rng, 4))  # real talkers are duller, and less even
    above = np.linspace(0, RATE_HZ / 2, len(spectrum), dtype=np.float32) / log_uniform(
        rng, 300, 2000
    )
    samples = fft.irfft(spectrum * np.hypot(1, above) ** -rng.random())
    samples *= np.exp(0.3 * wander(len(samples), rng, 3))
    if rng.random() < 0.4:
        rt60_s, tail_db = log_uniform(rng, 0.15, 0.9), rng.uniform(-18, 3)
        samples = reverberate(samples, synthetic_room(rng, RATE_HZ, rt60_s=rt60_s, tail_db=tail_db))
    return Talk(samples, talk.labels)


def variant(noises: list[np.ndarray], rng: Rng) -> np.ndarray:
    """Some of the background, a little faster or slower and recoloured."""
    noise = _by_length(noises, list(map(len, noises)), rng)
    part = excerpt(noise, min(len(noise), 15 * RATE_HZ), rng)
    part = equalise(faster(part, log_uniform(rng, 0.93, 1.08)), rng, 2)
    return _out_of_step(part, rng) if rng.random() < 0.4 else part


def _out_of_step(samples: np.ndarray, rng: Rng) -> np.ndarray:
    """Four bands, each shifted in time by itself: the same texture, but not the same moments."""
    n = 1 << len(samples).bit_length() - 1
    spectrum = np.fft.rfft(excerpt(samples, n, rng))
    bins = np.arange(len(spectrum))
    edges = np.sort(np.geomspace(200, 5000)[rng.integers(50, size=3)])
    shifts = rng.integers(n, size=4)[np.searchsorted(edges * n / RATE_HZ, bins)]
    return np.fft.irfft(spectrum * np.exp(2j * np.pi * (bins * shifts / n))).astype(np.float32)


def stranger(rng: Rng) -> np.ndarray:
    return unit_level(synthetic_noise(6 * RATE_HZ, rng))


@dataclass(frozen=True)
class Practice:
    """Mixes examples from stocks of `conversation`, `variant` and `stranger`."""

    conversations: list[Talk]
    variants: list[np.ndarray]
    strangers: list[np.ndarray]
    recorded: list[Talk]

    def example(self, rng: Rng) -> Example:
        if self.recorded and (rng.random() < _RECORDED_SHARE or not self.variants):
            talk = _by_length(self.recorded, [len(talk.labels) for talk in self.recorded], rng)
            start = rng.integers(max(len(talk.labels) - _FRAMES, 0) + 1)
            labels = talk.labels[start : start + _FRAMES]
            samples = equalise(talk.samples[start * HOP :][: len(labels) * HOP], rng, 2)
        else:
            talk = pick(self.conversations, rng)
            snr_db = rng.uniform(-7, 7) if rng.random() < 0.9 else rng.uniform(7, 40)
            scene = mix(talk, self._noise(rng), snr_db)
            samples, labels = scene.speech + scene.noise, talk.labels
        weights = np.where(away_from_boundaries(labels, _BOUNDARY_FRAMES), 1, _BOUNDARY_WEIGHT)
        return Example(features_of(samples), labels, weights)

    def _noise(self, rng: Rng) -> np.ndarray:
        """With the sample alone, a detector learns that whatever else it hears is speech."""
        noise = excerpt(pick(self.variants, rng), _FRAMES * HOP, rng)
        if rng.random() < 0.2:
            noise = noise + excerpt(pick(self.variants, rng), _FRAMES * HOP, rng) * log_uniform(
                rng, 0.25, 1
            )
        if rng.random() < _STRANGE_SHARE:
            other = excerpt(pick(self.strangers, rng), len(noise), rng)
            noise = unit_level(noise) + other * log_uniform(rng, 0.1, 1)
        return noise


def exam_scene(held_out: Material, rng: Rng, *, clean: bool) -> Talk:
    """Unchanged speech, alone or in the unchanged background at -15 to -5 dB."""
    talk = take_turns(lambda: pick(held_out.said, rng).phrase(rng), _FRAMES, rng)
    if clean:
        return talk
    noise = _by_length(held_out.noises, list(map(len, held_out.noises)), rng)
    scene = mix(talk, excerpt(noise, len(talk.samples), rng), pick(_EXAM_SNRS_DB, rng))
    return Talk(scene.speech + scene.noise, talk.labels)
