"""Synthetic sounds that are not speech, including those that detectors mistake for it."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from earwise.sound.samples import RATE_HZ, unit_level
from earwise.sound.scenes import coloured_noise, pick
from earwise.sound.variations import (
    equalise,
    log_uniform,
    wander,
)

Rng = np.random.Generator


def _times(length_s: float) -> np.ndarray:
    return np.arange(max(round(length_s * RATE_HZ), 16), dtype=np.float32) / RATE_HZ


def _white(n: int, rng: Rng) -> np.ndarray:
    return rng.standard_normal(n, dtype=np.float32)


def _filtered(samples: np.ndarray, order: int, edges_hz: object, kind: str) -> np.ndarray:
    return signal.sosfilt(signal.butter(order, edges_hz, kind, fs=RATE_HZ, output="sos"), samples)


def _faded(samples: np.ndarray, fade_s: float) -> np.ndarray:
    ramp = np.minimum(np.arange(len(samples)) / (fade_s * RATE_HZ + 1), 1)
    return samples * ramp * ramp[::-1]


def _harmonics(pitch_hz: np.ndarray, rng: Rng) -> np.ndarray:
    """A periodic wave of random timbre that follows a pitch contour."""
    number = np.arange(1, min(int(7800 / pitch_hz.max()), 60) + 1)
    sizes = number ** -rng.uniform(0, 2.5) * np.exp(rng.normal(0, 0.6, len(number)))
    sizes[1::2] *= pick([0, 1, 1], rng)
    cycle = np.fft.irfft(np.r_[0, sizes * np.exp(2j * np.pi * rng.random(len(number)))], 4096)
    return cycle[(np.cumsum(pitch_hz, dtype=np.float64) * (4096 / RATE_HZ)).astype(int) % 4096]


def scatter(n: int, rng: Rng, event: Callable[[], np.ndarray], gap_s: float) -> np.ndarray:
    """Events at random or regular times, about `gap_s` from one start to the next."""
    track = np.zeros(n, dtype=np.float32)
    regular, level_sd_db = rng.random() < 0.4, rng.uniform(0, 6)
    start = int(rng.uniform(0, min(gap_s * RATE_HZ, n / 2)))
    while start < n:
        sound = unit_level(event())[: n - start]
        track[start : start + len(sound)] += sound * 10 ** (rng.normal(0, level_sd_db) / 20)
        wait = rng.uniform(0.97, 1.03) if regular else 0.2 + rng.exponential(0.8)
        start += int(gap_s * wait * RATE_HZ) + 1
    return track


def steady(n: int, rng: Rng) -> np.ndarray:
    return coloured_noise(n, rng, pick([0, 1, 2, rng.uniform(-0.7, 2.7)], rng))


def modulated(n: int, rng: Rng) -> np.ndarray:
    if rng.random() < 0.5:
        return steady(n, rng) * np.exp(
            wander(n, rng, log_uniform(rng, 0.3, 14)) * rng.uniform(0, 1.5)
        )
    wave = np.sin(2 * np.pi * log_uniform(rng, 0.2, 16) * _times(n / RATE_HZ))
    return steady(n, rng) * (1 + rng.uniform(0.4, 1) * pick([wave, np.sign(wave)], rng))


def hum(n: int, rng: Rng) -> np.ndarray:
    """Mains, motors and insects."""
    pitch_hz = pick([50, 60, 100, 120, log_uniform(rng, 30, 600), log_uniform(rng, 80, 400)], rng)
    drift = pick([0, 0.01, 0.05, 0.2], rng) * wander(n, rng, log_uniform(rng, 0.2, 2))
    return _harmonics(pitch_hz * np.exp(drift), rng)


def siren(n: int, rng: Rng) -> np.ndarray:
    phase = 2 * np.pi * log_uniform(rng, 0.15, 7) * _times(n / RATE_HZ)
    shape = pick([np.sin, signal.square, signal.sawtooth], rng)(phase)
    return _harmonics(log_uniform(rng, 250, 2000) * np.exp(rng.uniform(0.03, 0.4) * shape), rng)


def tones(n: int, rng: Rng) -> np.ndarray:
    """Ringing, busy and dialling tones, and beeps."""
    length_s, tune, rich = log_uniform(rng, 0.05, 2.5), rng.random() < 0.4, rng.random() < 0.35
    warble_hz = pick([0, 0, rng.uniform(8, 30)], rng)
    low_hz = pick([rng.uniform(340, 490), log_uniform(rng, 120, 3000)], rng)
    chords: list[list[float]] = [[1], [1, rng.uniform(1.03, 1.3)], [1, rng.uniform(1.3, 2)]]
    ratios = pick(chords, rng)

    def beep() -> np.ndarray:
        time_s = _times(length_s)
        pitch_hz = low_hz * (2 ** (rng.integers(-7, 5) / 12) if tune else 1)
        if rich:
            wave = _harmonics(np.full(len(time_s), pitch_hz), rng)
        else:
            wave = np.sin(2 * np.pi * pitch_hz * np.outer(ratios, time_s)).sum(axis=0)
        return _faded(wave * np.cos(np.pi * warble_hz * time_s) ** 2, pick([0, 0.005, 0.02], rng))

    return scatter(n, rng, beep, length_s * rng.uniform(1.1, 3))


def plucks(n: int, rng: Rng) -> np.ndarray:
    """Strings and bells: partials that die away, the high ones first."""
    lowest_hz, decay_s = log_uniform(rng, 70, 600), log_uniform(rng, 0.08, 1.2)
    tilt, damping, stretch = rng.uniform(0, 1.5), rng.uniform(0, 1), pick([1, 1, 1, 1.2], rng)
    time_s = _times(min(5 * decay_s, 2))

    def note() -> np.ndarray:
        pitch_hz = lowest_hz * 2 ** (rng.integers(0, 18) / 12)
        number = np.arange(1, min(int((7500 / pitch_hz) ** (1 / stretch)), 24) + 1)[:, None]
        number = number.astype(np.float32)
        sizes = number**-tilt * np.abs(_white(len(number), rng))[:, None]
        waves = np.sin(float(2 * np.pi * pitch_hz) * number**stretch * time_s)
        return (sizes * waves * np.exp(-(number**damping) / decay_s * time_s)).sum(axis=0)

    notes = [note() for _ in range(4)]
    return scatter(n, rng, lambda: pick(notes, rng), log_uniform(rng, 0.15, 1.5))


def knocks(n: int, rng: Rng) -> np.ndarray:
    """Knocks, thumps and clicks, alone or in bursts."""
    decay_s, lowest_hz = log_uniform(rng, 0.003, 0.1), log_uniform(rng, 50, 1200)
    time_s = _times(7 * decay_s)
    modes_hz = lowest_hz * np.r_[1, rng.uniform(1.3, 6, rng.integers(0, 5))]
    ring = sum(np.sin(2 * np.pi * hz * time_s) * (lowest_hz / hz) for hz in modes_hz)
    noisiness, corner_hz = pick([0, 0.1, 0.5, 5], rng), log_uniform(rng, 200, 7000)

    def knock() -> np.ndarray:
        noise = unit_level(_filtered(_white(len(time_s), rng), 2, corner_hz, "lowpass"))
        return (ring + noisiness * noise) * np.exp(-time_s / decay_s)

    hits = [knock() for _ in range(4)]
    track = scatter(n, rng, lambda: pick(hits, rng), log_uniform(rng, 0.1, 1))
    return track * (wander(n, rng, 1) > -0.3) if rng.random() < 0.4 else track


def breaths(n: int, rng: Rng) -> np.ndarray:
    """Puffs of noise whose colour stays put, unlike a whisper's."""
    length_s = log_uniform(rng, 0.2, 1.5)

    def puff() -> np.ndarray:
        noise = _white(round(length_s * rng.uniform(0.7, 1.3) * RATE_HZ), rng)
        low_hz = log_uniform(rng, 20, 1200)
        band_hz = [low_hz, min(max(low_hz, 80) * log_uniform(rng, 2, 20), 7500)]
        noise = equalise(_filtered(noise, pick([1, 2, 4], rng), band_hz, "bandpass"), rng, 4)
        swell = np.sin(np.pi * np.linspace(0, 1, len(noise)) ** rng.uniform(0.4, 1.3))
        flutter = np.exp(wander(len(noise), rng, 20) * pick([0, 0.2, 0.5], rng))
        return noise * np.abs(swell) ** rng.uniform(0.5, 2.5) * flutter

    puffs = [puff() for _ in range(rng.integers(1, 4))]
    return scatter(n, rng, lambda: pick(puffs, rng), length_s * rng.uniform(1.2, 4))


def last_bit(n: int, rng: Rng) -> np.ndarray:
    """What a converter leaves of silence: its lowest bit, dense or sparse."""
    if rng.random() < 0.3:
        return np.sign(steady(n, rng))
    return np.sign(_white(n, rng)) * (rng.random(n) < log_uniform(rng, 1e-4, 1))


_KINDS = [steady] * 3 + [modulated] * 2 + [tones, plucks, knocks, breaths] * 2
_KINDS += [hum, siren, last_bit]


def synthetic_noise(n: int, rng: Rng) -> np.ndarray:
    return pick(_KINDS, rng)(n, rng).astype(np.float32)
