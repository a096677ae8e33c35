"""Transcribed speech as a network's examples: aligned, varied, and kept on disk."""

import math
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earwise.base.files import replacing
from earwise.ear.mel import FBK_BANDS, WINDOW, count_frames, fbk
from earwise.errors import EarwiseError
from earwise.phones.corpus import Transcribed
from earwise.phones.network import on_frames, reach
from earwise.phones.recogniser import Recogniser
from earwise.phones.tying import triphones
from earwise.sound.rooms import reverberate, synthetic_room
from earwise.sound.samples import HOP, RATE_HZ, mono, rms
from earwise.sound.scenes import coloured_noise
from earwise.sound.sound import Sound
from earwise.sound.sources import blaming
from earwise.sound.variations import equalise, faster, log_uniform

NO_TARGET = -1
FRAME = np.dtype([("bands", np.float16, FBK_BANDS), ("target", np.int16)])

_HELD_OUT_ONE_IN, _MOST_COPIES = 12, 12
_PADDING = np.maximum(reach(True), reach(False))


class Aligned(NamedTuple):
    path: Path
    talker: str
    states: np.ndarray  # one for each FBK frame

    def bands(self) -> np.ndarray:
        return fbk(mono(self.path))


def align(corpus: Sequence[Transcribed]) -> list[Aligned]:
    """Those that the Gaussian recogniser can align. It says why it leaves out any others."""
    found = []
    for path, text, talker, _ in corpus:
        try:
            samples = mono(path)
            with blaming(path):
                states = Recogniser.default().align(Sound(samples, RATE_HZ), text).states
        except EarwiseError as error:
            print(f"Left out {error}", file=sys.stderr)
            continue
        n_frames = count_frames(len(samples))
        found.append(Aligned(path, talker, on_frames(states, n_frames).astype(np.int16)))
    return found


def divide(speech: list[Aligned]) -> tuple[list[Aligned], list[Aligned]]:
    """For learning, and for stopping: a twelfth of the talkers, or of one talker's recordings."""
    several = len({each.talker for each in speech}) > 1
    keys = [each.talker if several else str(each.path) for each in speech]
    order = sorted(set(keys), key=lambda key: zlib.crc32(key.encode(errors="replace")))
    if len(order) < 2:
        raise EarwiseError("Training needs at least two recordings that can be aligned.")
    held = set(order[: math.ceil(len(order) / _HELD_OUT_ONE_IN)])
    pairs = list(zip(speech, keys, strict=True))
    return [e for e, key in pairs if key not in held], [e for e, key in pairs if key in held]


def varied(samples: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The FBK of another voice, tempo and room, and where each frame lay in the original."""
    speed, tempo = rng.uniform(0.88, 1.12), log_uniform(rng, 0.85, 1.18)
    samples = faster(samples, speed)
    if rng.random() < 0.3:
        shape = {"rt60_s": rng.uniform(0.1, 0.5), "tail_db": rng.uniform(-18, -3)}
        samples = reverberate(samples, synthetic_room(rng, RATE_HZ, **shape))
    if rng.random() < 0.5:
        noise = coloured_noise(len(samples) + 2, rng, rng.uniform(0, 2))[: len(samples)]
        samples = samples + noise * rms(samples) * 10 ** (-rng.uniform(15, 45) / 20)
    if rng.random() < 0.1:
        samples = equalise(samples, rng, 0, (log_uniform(rng, 20, 300), rng.uniform(3400, 7500)))
    bands = fbk(samples)
    kept = np.arange(0, len(bands), tempo).astype(int)
    return bands[kept], (kept + WINDOW / HOP / 2) * speed - WINDOW / HOP / 2


def examples(path: Path, speech: list[Aligned], leaves: np.ndarray, hours: float = 0) -> np.ndarray:
    """The `FRAME`s of every utterance, then of varied copies until there are `hours` of them.

    They are written to `path`, unless it exists. Between utterances lie repeats of their edges,
    with `NO_TARGET`.
    """
    if not path.exists():
        n_copies = round(hours * 360_000 / sum(len(each.states) for each in speech))
        with replacing(path) as draft, draft.open("wb") as file:
            for number, each in enumerate(speech):
                samples, rng = mono(each.path), np.random.default_rng([3, number])
                targets = leaves.ravel()[triphones(each.states)]
                _padded(fbk(samples), targets).tofile(file)
                for _ in range(min(n_copies, _MOST_COPIES) - 1):
                    bands, places = varied(samples, rng)
                    if len(bands):
                        _padded(
                            bands, targets.take(places.round().astype(int), mode="clip")
                        ).tofile(file)
    return np.memmap(path, FRAME, "r")


def _padded(bands: np.ndarray, targets: np.ndarray) -> np.ndarray:
    frames = np.empty(len(bands) + _PADDING.sum(), FRAME)
    frames["bands"] = np.pad(bands, (_PADDING, (0, 0)), "edge")
    frames["target"] = np.pad(targets, _PADDING, constant_values=NO_TARGET)
    return frames
