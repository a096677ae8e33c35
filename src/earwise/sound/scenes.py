"""Seeded scenes of speech in noise and rooms, with labels.

Everything here is mono float32 at `RATE_HZ`, and lengths count 10 ms frames.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from earwise.errors import EarwiseError
from earwise.sound.activity import FRAMES_PER_S, energy_labels, runs
from earwise.sound.rooms import reverberate, synthetic_room
from earwise.sound.samples import HOP, RATE_HZ, rms, unit_level
from earwise.sound.sound import Sound

_MARGIN = 10  # frames kept either side of an utterance's speech
_PEAK = 0.5

T = TypeVar("T")


def pick(items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.integers(len(items)))]


@dataclass(frozen=True, eq=False)
class Talk:
    """Dry speech and its labels: `HOP` samples for each flag in `labels`."""

    samples: np.ndarray
    labels: np.ndarray

    @classmethod
    def from_clean(cls, samples: np.ndarray) -> "Talk":
        """Label a clean utterance by its energy, trim its ends, and set its level to 1."""
        labels = energy_labels(samples, RATE_HZ) if len(samples) >= HOP else np.zeros(0, bool)
        if not labels.any():
            raise EarwiseError("An utterance for mixing is silent, or shorter than 50 ms.")
        spans = runs(labels)
        talk = cls(samples[: len(labels) * HOP], labels).cut(spans[0, 0], spans[-1, 1])
        return cls(talk.samples / talk.level, talk.labels)

    @property
    def level(self) -> float:
        """The RMS while the speech is active."""
        return rms(self.samples.reshape(-1, HOP)[self.labels])

    def cut(self, start: int, end: int) -> "Talk":
        """Frames `start` to `end`, which should border on pauses, with faded margins."""
        first, last = max(start - _MARGIN, 0), min(end + _MARGIN, len(self.labels))
        samples = self.samples[first * HOP : last * HOP].copy()
        lead, tail = (start - first) * HOP, (last - end) * HOP
        samples[:lead] *= np.linspace(0, 1, lead)
        samples[len(samples) - tail :] *= np.linspace(1, 0, tail)
        return Talk(samples, self.labels[first:last])

    def phrase(self, rng: np.random.Generator, longest: int = 4) -> "Talk":
        """One to `longest` consecutive stretches of speech, cut at pauses."""
        spans = runs(self.labels)
        first = int(rng.integers(len(spans)))
        last = min(first + int(rng.integers(longest)), len(spans) - 1)
        return self.cut(spans[first, 0], spans[last, 1])


def take_turns(
    draw: Callable[[], Talk],
    n_frames: int,
    rng: np.random.Generator,
    *,
    mean_pause_s: float = 0.9,
    level_sd_db: float = 3.5,
) -> Talk:
    """Lay utterances from `draw` end to end, each after an exponentially distributed pause."""
    samples, labels = np.zeros(n_frames * HOP, dtype=np.float32), np.zeros(n_frames, dtype=bool)
    start = 0
    while (start := start + int(rng.exponential(mean_pause_s * FRAMES_PER_S))) < n_frames:
        turn = draw()
        end = min(start + len(turn.labels), n_frames)
        gain = 10 ** (rng.normal(0, level_sd_db) / 20)
        samples[start * HOP : end * HOP] = gain * turn.samples[: (end - start) * HOP]
        labels[start:end] = turn.labels[: end - start]
        start = end
    return Talk(samples, labels)


def excerpt(samples: np.ndarray, n_samples: int, rng: np.random.Generator) -> np.ndarray:
    """A stretch from a random place, looping if the sound runs out."""
    spare = len(samples) - n_samples
    start = rng.integers(spare + 1 if spare >= 0 else len(samples))
    if spare >= 0:
        return samples[start : start + n_samples]
    return np.resize(np.roll(samples, -start), n_samples)


def coloured_noise(n_samples: int, rng: np.random.Generator, exponent: float) -> np.ndarray:
    """Gaussian noise with power as 1/f^exponent above 20 Hz: 0 is white, 1 pink and 2 brown."""
    from scipy import fft

    frequency_hz = fft.rfftfreq(n_samples, 1 / RATE_HZ).astype(np.float32)
    spectrum = rng.standard_normal(2 * len(frequency_hz), dtype=np.float32).view(np.complex64)
    spectrum *= np.maximum(frequency_hz, 20) ** (-exponent / 2)
    return unit_level(fft.irfft(spectrum, n_samples))


def babble(
    draw: Callable[[], Talk],
    n_frames: int,
    rng: np.random.Generator,
    n_talkers: int,
    level_sd_db: float = 2,
) -> np.ndarray:
    """The dry sum of `n_talkers` who all talk at once, at an RMS of 1."""
    lead = 2 * FRAMES_PER_S  # so that they do not all begin together
    total = np.zeros(n_frames * HOP, dtype=np.float32)
    for _ in range(n_talkers):
        talk = take_turns(draw, n_frames + lead, rng, mean_pause_s=0.2, level_sd_db=level_sd_db)
        total += talk.samples[lead * HOP :]
    return unit_level(total)


@dataclass(frozen=True, eq=False)
class Scene:
    """Speech and noise as they reach the microphone, and the labels of the dry speech."""

    speech: np.ndarray
    noise: np.ndarray
    labels: np.ndarray

    @property
    def sound(self) -> Sound:
        return Sound(self.speech + self.noise, RATE_HZ)


def mix(talk: Talk, noise: np.ndarray, snr_db: float, room: np.ndarray | None = None) -> Scene:
    """Put `talk` in a room and add noise, scaled so that the sum peaks at half of full scale.

    `snr_db` is the level of the speech while it is active, after the room, over the noise's mean
    level.
    """
    speech = talk.samples if room is None else reverberate(talk.samples, room)
    level = Talk(speech, talk.labels).level or 1
    noise = unit_level(noise) * (level * 10 ** (-snr_db / 20))
    gain = _PEAK / (float(np.abs(speech + noise).max()) or 1)
    return Scene(gain * speech, gain * noise, talk.labels)


@dataclass(frozen=True, eq=False)
class SceneMixer:
    """Draws scenes from utterances, noises and room impulse responses.

    A seed fixes the speech and the noise, whatever the SNR and with or without a room.
    """

    utterances: Sequence[Talk]
    noises: Sequence[np.ndarray]
    rooms: Sequence[np.ndarray] = ()

    def scene(
        self,
        seed: int,
        *,
        duration_s: float,
        snr_db: float,
        reverberant: bool = False,
        babble_talkers: int = 0,
    ) -> Scene:
        """One scene. With `babble_talkers`, their murmur in a hall replaces the noises."""
        needs = {"utterances": True, "noises": not babble_talkers, "rooms": reverberant}
        for material, needed in needs.items():
            if needed and not len(getattr(self, material)):
                raise EarwiseError(f"This scene needs {material}, and the mixer has none.")
        rng, n_frames = np.random.default_rng(seed), round(duration_s * FRAMES_PER_S)

        def draw() -> Talk:
            return pick(self.utterances, rng).phrase(rng)

        talk = take_turns(draw, n_frames, rng)
        if babble_talkers:
            hall = synthetic_room(rng, RATE_HZ, rt60_s=rng.uniform(0.5, 1.2), tail_db=6)
            noise = reverberate(babble(draw, n_frames, rng, babble_talkers), hall)
        else:
            noise = excerpt(pick(self.noises, rng), n_frames * HOP, rng)
        return mix(talk, noise, snr_db, pick(self.rooms, rng) if reverberant else None)
