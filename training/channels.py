"""What microphones, lines and software do to a recording."""

import io

import av
import numpy as np
from scipy import ndimage

from earwise.sound.resampling import resample
from earwise.sound.samples import HOP, RATE_HZ
from earwise.sound.scenes import Scene, pick
from earwise.sound.variations import (
    log_uniform,
    per_sample,
)

Rng = np.random.Generator

_CODECS = [  # container, codec, sample rate, bit rate
    ("ogg", "libopus", 16_000, 8_000),
    ("ogg", "libopus", 8_000, 6_000),
    ("mp3", "libmp3lame", 16_000, 16_000),
    ("mp3", "libmp3lame", 8_000, 8_000),
    ("mp4", "aac", 16_000, 14_000),
]


def random_band(rng: Rng) -> tuple[float, float] | None:
    telephone = (rng.uniform(180, 380), rng.uniform(3200, 3700))
    low_rate = (20, pick([3800, 3800, 5200, 5700], rng))
    poor = (log_uniform(rng, 50, 700), log_uniform(rng, 1800, 7000))
    return [None, telephone, low_rate, poor][rng.choice(4, p=[0.72, 0.12, 0.1, 0.06])]


def encode(
    samples: np.ndarray, container: str, codec: str, rate_hz: int, bit_rate: int, **options: str
) -> bytes:
    memory = io.BytesIO()
    with av.open(memory, "w", format=container) as file:
        track = file.add_stream(codec, rate_hz, options, layout="mono", bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE_HZ, 0
        file.mux(track.encode(frame) + track.encode(None))
    return memory.getvalue()


def _coded(samples: np.ndarray, rng: Rng) -> np.ndarray:
    container, codec, rate_hz, bit_rate = pick(_CODECS, rng)
    quickest = {"compression_level": "0" if codec == "libopus" else "9", "aac_coder": "fast"}
    coded = encode(samples, container, codec, rate_hz, bit_rate, **quickest)
    with av.open(io.BytesIO(coded), format=container) as file:
        frames = list(file.decode())
    decoded = np.hstack([frame.to_ndarray()[0] for frame in frames])
    return np.resize(resample(decoded, frames[0].sample_rate, RATE_HZ), len(samples))


def _automatic_gain(scene: Scene, rng: Rng) -> np.ndarray | float:
    """The gain of a compressor, of a gate that shuts in the pauses, or of neither."""
    n, choice = len(scene.speech), rng.random()
    if choice < 0.1:
        power = np.square(scene.speech + scene.noise).reshape(-1, HOP).mean(axis=1)
        level = ndimage.uniform_filter1d(power.astype(float), int(log_uniform(rng, 4, 100)))
        gain = (level / (level.max() + 1e-20) + 1e-3) ** -rng.uniform(0.15, 0.4)
    elif choice < 0.14 and scene.labels.any():
        opened = ndimage.maximum_filter1d(scene.labels, rng.integers(3, 50))
        opened |= ndimage.maximum_filter1d(rng.random(len(opened)) < 0.004, 25)  # on noise too
        gain = np.where(opened, 1, pick([0, 0, 0.02, 0.1], rng))
    else:
        return 1.0
    return per_sample(np.r_[gain, gain[-1]], n)


def record(scene: Scene, rng: Rng) -> np.ndarray:
    """The scene after gain control, clipping, rounding or coding."""
    mixture = _automatic_gain(scene, rng) * (scene.speech + scene.noise)
    peak = 2 * float(np.abs(mixture).max()) or 1
    mixture, choice = mixture / peak, rng.random()
    if choice < 0.06:
        limit = float(np.quantile(np.abs(mixture[::7]), rng.uniform(0.75, 0.995))) or 1
        mixture = np.clip(mixture, -limit, limit)
    elif choice < 0.1:
        step = 2 ** -rng.uniform(5, 10)
        mixture = np.round(mixture / step) * step
    elif choice < 0.13:
        mixture = _coded(mixture, rng)
    return mixture
