"""Endless impulse responses, from a statistical model and from a few measured rooms."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import fft

from earwise.errors import EarwiseError
from earwise.sound.rooms import DIRECT_S, EARLY_S, arrival, decay_time_s, with_clarity
from earwise.sound.samples import RATE_HZ
from earwise.sound.scenes import pick
from earwise.sound.variations import (
    equalise,
    faster,
    log_uniform,
)

Rng = np.random.Generator

_BANDS_HZ = np.array([180, 700, 2000, 4000, 7500])
_AIR_PER_S = np.array([0.005, 0.04, 0.08, 0.18, 0.5])  # its part of 1 / reverberation time
_LONGEST_S = 3.0
_DIRECT = round(DIRECT_S * RATE_HZ)


class Space(NamedTuple):
    response: np.ndarray
    rt60_s: float


def _reflections(time_s: np.ndarray, rng: Rng) -> np.ndarray:
    """Echoes of unit mean power, which come ever thicker until they are noise."""
    echoes = rng.standard_normal(len(time_s), np.float32)
    if rng.random() < 0.8:
        chance = np.clip(
            (time_s / log_uniform(rng, 0.02, 0.4)) ** 2, log_uniform(rng, 0.004, 0.1), 1
        )
        echoes *= (rng.random(len(time_s), np.float32) < chance) / np.sqrt(chance)
    for _ in range(rng.poisson(1.5)):  # a floor, a table or a far wall
        echoes[int(log_uniform(rng, 0.003, 0.1) * RATE_HZ)] += rng.normal(0, 10)
    if rng.random() < 0.3:
        echoes *= -np.expm1(-time_s / log_uniform(rng, 0.003, 0.04))
    return echoes * (time_s > log_uniform(rng, DIRECT_S, 0.025))


def _modelled_tail(rng: Rng) -> np.ndarray:
    rt60_s = log_uniform(rng, *pick([(0.12, 1), (0.3, 3), (0.3, 3), (0.5, 7)], rng))
    time_s = np.arange(min(rt60_s + 0.1, _LONGEST_S) * RATE_HZ, dtype=np.float32) / RATE_HZ
    octaves = np.log2(_BANDS_HZ / 700)
    walls = 2 ** (rng.normal(0.06, 0.1) * octaves + rng.normal(0, 0.15, 5)) / rt60_s
    speeds = np.float32(np.log(1000) * (walls + _AIR_PER_S * rng.uniform(0, 1.6)))
    gains = 10 ** ((rng.normal(-0.5, 1) * octaves + rng.normal(0, 1.3, 5)) / 20)

    size = fft.next_fast_len(len(time_s) + 256, real=True)
    spectrum = fft.rfft(_reflections(time_s, rng).astype(np.float32), size)
    frequency_hz = fft.rfftfreq(size, 1 / RATE_HZ)
    shares = np.float32([np.interp(frequency_hz, _BANDS_HZ, row) for row in np.diag(gains)])
    bands = fft.irfft(spectrum * shares, size)[:, : len(time_s)]
    tail = (bands * np.exp(-speeds[:, None] * time_s)).sum(axis=0)
    if rng.random() < 0.2:  # a first, faster decay, as near a source or in coupled rooms
        tail *= 1 + log_uniform(rng, 0.5, 4) * np.exp(-time_s / log_uniform(rng, 0.01, 0.1))
    return tail[_DIRECT:]


def _measured(rooms: Sequence[np.ndarray], rng: Rng) -> np.ndarray:
    """A measured room, resized, damped or recoloured."""
    room = faster(pick(rooms, rng), log_uniform(rng, 0.85, pick([1.2, 1.8], rng))).copy()
    if rng.random() < 0.5:
        room *= np.exp(-np.arange(len(room)) / RATE_HZ * log_uniform(rng, 0.5, 20))
    room = equalise(room, rng, pick([0, 2], rng))
    return room[max(arrival(room) - 16, 0) :]


def random_space(rooms: Sequence[np.ndarray], rng: Rng) -> Space:
    """A room, and a place in it. Most have their tail scaled, to spread C50 evenly."""
    if rooms and rng.random() < 0.35:
        response = _measured(rooms, rng)
    else:
        tail = _modelled_tail(rng)
        tail *= 10 ** (rng.uniform(-10, 14) / 20) / np.linalg.norm(tail)
        response = np.r_[np.float32([1]), np.zeros(_DIRECT - 1, np.float32), tail]
    rt60_s = decay_time_s(response, RATE_HZ)
    if rng.random() < 0.9:
        c50_db = rng.uniform(-5, 32)
        with suppress(EarwiseError):  # so small a room is never that unclear
            tail_from_s = pick([DIRECT_S] * (2 if rt60_s < 0.4 else 1) + [EARLY_S], rng)
            response = with_clarity(response, RATE_HZ, c50_db, tail_from_s=tail_from_s)
    return Space(response, rt60_s)
