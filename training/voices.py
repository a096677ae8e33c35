"""Other ways of saying an utterance: higher, lower, slower, faster, whispered."""

import av
import numpy as np
from scipy import fft, signal

from earwise.sound.activity import cover, runs
from earwise.sound.samples import HOP, RATE_HZ
from earwise.sound.scenes import Talk
from earwise.sound.variations import (
    restretched,
)


def at_tempo(talk: Talk, factor: float) -> Talk:
    """Scale the tempo alone: read speech has none of the drawn-out vowels of conversation."""
    frame = av.AudioFrame.from_ndarray(talk.samples[None], "flt", "mono")
    frame.sample_rate = RATE_HZ
    graph = av.filter.Graph()
    graph.threads = 1  # a forked worker would hang on freeing a graph that had threads
    source = graph.add_abuffer(sample_rate=RATE_HZ, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(factor)), graph.add("abuffersink")).configure()
    graph.push(frame)
    graph.push(None)
    pieces = []
    while True:
        try:
            pieces.append(graph.pull().to_ndarray()[0])
        except EOFError:
            return restretched(talk, np.hstack(pieces), factor)


def whispered(talk: Talk, rng: np.random.Generator) -> Talk:
    """Noise under the utterance's spectral envelope, usually without the lowest frequencies."""
    stft = signal.ShortTimeFFT(signal.windows.hann(384, sym=False), 96, RATE_HZ, mfft=512)
    power = np.abs(stft.stft(talk.samples)) ** 2 + 1e-9

    # Smoothing a root of the power removes the harmonics and keeps the formants' peaks.
    root = rng.uniform(0.15, 0.6)
    lags = fft.irfft(power**root, axis=0)
    lag = np.minimum(np.arange(512), 512 - np.arange(512))
    lags *= np.exp(-((lag / rng.uniform(22, 42)) ** 4))[:, None]
    smooth = fft.rfft(lags, axis=0).real
    envelope = np.maximum(smooth, 0.3 * np.quantile(power**root, 0.1, axis=0)) ** (0.5 / root)
    corner_hz = rng.choice([50, rng.uniform(250, 1000)], p=[0.3, 0.7])
    envelope *= (1 / (1 + (corner_hz / (stft.f + 1)) ** 2))[:, None]

    noise = stft.stft(rng.standard_normal(len(talk.samples)))
    samples = stft.istft(noise * envelope, k1=len(talk.samples)).astype(np.float32)
    return Talk(samples / Talk(samples, talk.labels).level, talk.labels)


def without_breaths(talk: Talk) -> Talk:
    """Unlabel lone sounds that stay 15 dB under the speech: nearly all are breaths and clicks."""
    power = np.square(talk.samples).reshape(-1, HOP).mean(axis=1)
    spans = [(a, b) for a, b in runs(talk.labels) if power[a:b].max() > 0.03 * talk.level**2]
    return Talk(talk.samples, cover(spans, len(power)))


def pauses(talk: Talk) -> list[np.ndarray]:
    """What the microphone picked up between phrases, with faded ends."""
    inner = [
        talk.samples[(a + 12) * HOP : (b - 6) * HOP] for a, b in runs(~talk.labels) if b - a > 40
    ]
    return [
        samples * signal.windows.tukey(len(samples), 0.1).astype(np.float32) for samples in inner
    ]
