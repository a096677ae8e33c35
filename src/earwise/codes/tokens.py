"""Tokens: the one-second spectrograms that adaptive receptive fields classify."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from earwise.base.sampling import Sample
from earwise.ear.cochlea import FILTERS_PER_OCTAVE
from earwise.ear.early import Ear, EarParams
from earwise.errors import EarwiseError
from earwise.sound.sources import Sounds, Source, each_source, name_of, open_source

N_FRAMES, N_CHANNELS = 128, 128
FRAME_S, CHANNEL_OCTAVES = EarParams.frame_s, 1 / FILTERS_PER_OCTAVE
RATES_HZ = (8_000, 16_000)
MOST_TOKENS = 600  # of a class; beyond that they are sampled
_QUIETEST = 10**-1.5  # a token 30 dB below its neighbours' loudest is taken for silence
_AT_ONCE = 32


@functools.cache
def ear(rate_hz: int) -> Ear:
    return EarParams().design(rate_hz)


def windows(
    blocks: Iterable[np.ndarray], n_inputs: int, rate_hz: int, hop: int
) -> Iterator[np.ndarray]:
    """Batches of raw tokens, `hop` frames apart. A shorter sound is repeated to fill one."""
    waiting, any_yet = np.zeros((0, N_CHANNELS), dtype=np.float32), False
    needed = N_FRAMES + hop * (_AT_ONCE - 1)

    def cut(frames: np.ndarray) -> np.ndarray:
        return np.array(
            [frames[i : i + N_FRAMES] for i in range(0, len(frames) - N_FRAMES + 1, hop)]
        )

    for frames in ear(rate_hz).hear(blocks, n_inputs):
        waiting = np.vstack([waiting, frames])
        while len(waiting) >= needed:
            yield cut(waiting[:needed])
            waiting, any_yet = waiting[hop * _AT_ONCE :], True
    if len(waiting) >= N_FRAMES:
        yield cut(waiting)
    elif len(waiting) and not any_yet:
        yield np.resize(waiting, (1, N_FRAMES, N_CHANNELS))


def sizes(raw: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(raw, dtype=float).mean(axis=(1, 2)))


def compressed(raw: np.ndarray) -> np.ndarray:
    """Each token at unit RMS, under a cube root; silence stays 0."""
    return np.cbrt(raw / np.maximum(sizes(raw), 1e-30).astype(np.float32)[:, None, None])


def tokens_in(source: Source, rate_hz: int, hop: int = N_FRAMES // 2) -> Iterator[np.ndarray]:
    """Batches of a sound's tokens, less the near-silent ones."""
    heard = False
    with open_source(source) as recording:
        for raw in windows(recording.blocks(rate_hz), recording.n_channels, rate_hz, hop):
            size = sizes(raw)
            if size.any():
                yield compressed(raw[size > _QUIETEST * size.max()])
                heard = True
    if not heard:
        raise EarwiseError(f"{name_of(source)}: it is silent.")


def class_tokens(sounds: Sounds, rate_hz: int, name: str, fewest: int) -> np.ndarray:
    """A bounded sample of all the tokens of a class, in order: (n, `N_FRAMES`, `N_CHANNELS`)."""
    sample = Sample[tuple[int, np.ndarray]](MOST_TOKENS)
    batches = (batch for source in each_source(sounds) for batch in tokens_in(source, rate_hz))
    for number, token in enumerate(token for batch in batches for token in batch):
        sample.offer((number, token.copy()), 1)
    drawn = sorted((item for item, _ in sample.draw(MOST_TOKENS)), key=lambda item: item[0])
    if len(drawn) < fewest:
        raise EarwiseError(
            f"{name}: there is too little sound: {len(drawn)} tokens of 1 s, half overlapping, "
            f"where {fewest} are needed."
        )
    return np.array([token for _, token in drawn])
