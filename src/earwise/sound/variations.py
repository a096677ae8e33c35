"""Random changes to a sound at 16 kHz: its colour, its level over time, and its speed."""

import numpy as np
import soxr
from scipy import fft

from earwise.sound.samples import HOP, RATE_HZ
from earwise.sound.scenes import Talk

Rng = np.random.Generator

_KNOTS_HZ = np.geomspace(60, 8000, 9)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def per_sample(values: np.ndarray, n: int) -> np.ndarray:
    """Spread `values` evenly over `n` samples, joined by straight lines."""
    values = values.astype(np.float32)
    ramp = np.linspace(0, 1, -(-n // (len(values) - 1)), endpoint=False, dtype=np.float32)
    return (values[:-1, None] + np.diff(values)[:, None] * ramp).ravel()[:n]


def wander(n: int, rng: Rng, turns_per_s: float) -> np.ndarray:
    """A random curve of about unit size."""
    return per_sample(rng.standard_normal(int(n / RATE_HZ * turns_per_s) + 2), n)


def equalise(
    samples: np.ndarray, rng: Rng, sd_db: float, band_hz: tuple[float, float] | None = None
) -> np.ndarray:
    """Apply a random smooth equaliser, and keep only `band_hz` if it is given."""
    if not sd_db and not band_hz:
        return samples
    size = fft.next_fast_len(len(samples) + 1024, real=True)
    frequency_hz = np.linspace(1, RATE_HZ / 2, 513)
    knots_db = rng.normal(0, sd_db, 9) + rng.normal(0, sd_db) * np.linspace(-1, 1, 9)
    gain = 10 ** (np.interp(np.log(frequency_hz), np.log(_KNOTS_HZ), knots_db) / 20)
    if band_hz:
        gain /= np.hypot(1, (band_hz[0] / frequency_hz) ** 4)
        gain /= np.hypot(1, (frequency_hz / band_hz[1]) ** 24)
    spectrum = fft.rfft(samples.astype(np.float32), size)
    return fft.irfft(spectrum * per_sample(gain, len(spectrum)), size)[: len(samples)]


def restretched(talk: Talk, samples: np.ndarray, factor: float) -> Talk:
    """`samples`, which run `factor` times as fast as `talk`, with its labels."""
    n_frames = len(samples) // HOP
    before = np.minimum((np.arange(n_frames) + 0.5) * factor, len(talk.labels) - 1).astype(int)
    return Talk(samples[: n_frames * HOP], talk.labels[before])


def faster(samples: np.ndarray, factor: float) -> np.ndarray:
    """Play at `factor` times the speed. The quickest filter that does not alias will do."""
    return samples if factor == 1 else soxr.resample(samples, factor, 1, "LQ")


def at_speed(talk: Talk, factor: float) -> Talk:
    """Scale pitch, formants and tempo together."""
    return restretched(talk, faster(talk.samples, factor), factor)
