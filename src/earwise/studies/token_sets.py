"""Speech and non-speech tokens for the adaptation study, in sets that share no talker or noise."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from earwise.codes import tokens
from earwise.codes.estimators import Classes
from earwise.errors import EarwiseError
from earwise.sound.excerpts import excerpts
from earwise.sound.resampling import resample
from earwise.sound.rooms import reverberate, synthetic_room
from earwise.sound.samples import HOP, RATE_HZ, rms, unit_level
from earwise.sound.scenes import Talk, excerpt, pick
from earwise.sound.sources import each_source
from earwise.sound.synthetic import steady, synthetic_noise
from earwise.sound.variations import at_speed, equalise, log_uniform

Rng = np.random.Generator
T = TypeVar("T")

EAR_HZ = 8_000
CONDITIONS = ("Seen noise", "New noise", "Reverberation")
_FRAMES = 135  # of 10 ms: a token, after a lead in which ear and room settle
_N_TRAINING, _N_RETUNING, _N_TEST = 250, 500, 300
_N_SYNTHETIC, _MOST_NOISES = 120, 300


def read_noises(folder: str | os.PathLike[str] | None, rng: Rng) -> list[list[np.ndarray]]:
    """The excerpts of each file; or synthetic noises, each over a faint steady one."""
    if folder is None:
        n = 6 * RATE_HZ
        made = (
            unit_level(synthetic_noise(n, rng)) + 0.1 * steady(n, rng) for _ in range(_N_SYNTHETIC)
        )
        return [[equalise(noise, rng, 4)] for noise in made]
    noises = defaultdict(list)
    for number, _, samples in excerpts(each_source(folder), _MOST_NOISES)[0]:
        noises[number].append(samples)
    return list(noises.values())


def token_sets(
    talkers: Sequence[list[Talk]], noises: Sequence[list[np.ndarray]], rng: Rng
) -> tuple[Classes, Classes, dict[str, Classes]]:
    """Clean speech to train on; then speech at -5 to 5 dB SNR to retune on, and to test on.

    "Seen noise" is other excerpts of the retuning set's noises. "Reverberation" is new noise, with
    both classes in rooms of 0.4 to 1.2 s.
    """
    voices, sounds = _thirds(talkers, "talkers", rng), _thirds(noises, "noises", rng)

    def classes(
        said: list[Talk],
        noise: list[np.ndarray],
        n: int,
        *,
        clean: bool = False,
        room: bool = False,
    ) -> Classes:
        def speech() -> np.ndarray:
            gain = 0 if clean else 10 ** (rng.uniform(-5, 5) / 20)
            return _speech(said, rng) + gain * _noise(noise, rng)

        first = np.array([_token(speech(), room, rng) for _ in range(n)])
        return first, np.array([_token(_noise(noise, rng), room, rng) for _ in range(n)])

    tests = (
        classes(voices[2], sounds[1], _N_TEST),
        classes(voices[2], sounds[2], _N_TEST),
        classes(voices[2], sounds[2], _N_TEST, room=True),
    )
    training = classes(voices[0], sounds[0], _N_TRAINING, clean=True)
    return (
        training,
        classes(voices[1], sounds[1], _N_RETUNING),
        dict(zip(CONDITIONS, tests, strict=True)),
    )


def _thirds(groups: Sequence[list[T]], name: str, rng: Rng) -> list[list[T]]:
    if len(groups) < 3:
        raise EarwiseError(
            f"The study needs 3 {name} or more, to keep its sets apart; got {len(groups)}."
        )
    order = rng.permutation(len(groups))
    return [[item for number in order[i::3] for item in groups[number]] for i in range(3)]


def _speech(said: list[Talk], rng: Rng) -> np.ndarray:
    """The most talkative of a few excerpts, at a slightly changed speed."""
    talk, speed = pick(said, rng), log_uniform(rng, 0.9, 1.1)
    length = int(_FRAMES * speed) + 2
    starts = rng.integers(max(len(talk.labels) - length, 0) + 1, size=4)
    start = max(starts, key=lambda start: talk.labels[start : start + length].sum())
    part = Talk(talk.samples[start * HOP :][: length * HOP], talk.labels[start:][:length])
    return unit_level(np.resize(at_speed(part, speed).samples, _FRAMES * HOP))


def _noise(noises: list[np.ndarray], rng: Rng) -> np.ndarray:
    """An excerpt that is not near-silent, if a few tries find one."""
    noise = pick(noises, rng)
    for _ in range(20):
        if rms((part := excerpt(noise, _FRAMES * HOP, rng))[-RATE_HZ:]) > 0.1 * rms(noise[::7]):
            break
    return unit_level(part)


def _token(samples: np.ndarray, in_room: bool, rng: Rng) -> np.ndarray:
    if in_room:
        samples = reverberate(
            samples, synthetic_room(rng, RATE_HZ, rt60_s=rng.uniform(0.4, 1.2), tail_db=3)
        )
    heard = resample(samples.astype(np.float32), RATE_HZ, EAR_HZ)
    frames = np.vstack(list(tokens.ear(EAR_HZ).hear([heard[None]], 1)))
    return tokens.compressed(frames[None, -tokens.N_FRAMES :])[0]
