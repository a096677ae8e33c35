"""Sounds for the tests, made without the code that made the training material."""

import functools
import time
from pathlib import Path

import av
import numpy as np
import soundfile
from scipy import linalg, signal

RATE = 16_000
DATA = Path(__file__).parent / "data"
SHARED = Path(__file__).parents[2] / "shared"
VOICES = ("ljspeech", "john", "cori")


@functools.cache
def phrase(voice):
    """One synthesised sentence with no pause in it, cut where it falls to 2% of its peak."""
    samples, rate = soundfile.read(DATA / f"{voice}.opus", dtype="float32")
    assert rate == RATE
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    return samples[loud[0] : loud[-1]]


def in_turn(phrases, noise_db=-65, seed=0):
    """Phrases a second apart over faint noise, and the times at which they are spoken."""
    pieces, spans = [np.zeros(RATE)], []
    for samples in phrases:
        start = sum(map(len, pieces)) / RATE
        spans.append((start, start + len(samples) / RATE))
        pieces += [samples, np.zeros(RATE)]
    joined = np.hstack(pieces)
    noise = np.random.default_rng(seed).standard_normal(len(joined)) * 10 ** (noise_db / 20)
    return (joined + noise).astype(np.float32), spans


@functools.cache
def conversation():
    return in_turn(map(phrase, VOICES), noise_db=-45)


def covered(spans, segments):
    """For each span, the share of it that lies inside `segments`."""
    return np.array(
        [
            sum(max(min(b, end) - max(a, start), 0) for a, b in segments) / (end - start)
            for start, end in spans
        ]
    )


def ragged(samples, seed):
    """Cut the last axis into blocks, among them empty ones and single samples."""
    cuts = np.random.default_rng(seed).integers(0, samples.shape[-1], 25)
    return np.split(samples, np.sort(np.r_[cuts, cuts[:3], cuts[3:6] + 1]), axis=-1)


def whisper(samples, rng):
    """Linear prediction, with noise in place of the voice."""
    size, hop, order = 400, 200, 16
    window, out = signal.windows.hann(size, sym=False), np.zeros(len(samples))
    emphasised = signal.lfilter([1, -0.9], 1, samples)
    for start in range(0, len(samples) - size, hop):
        frame = emphasised[start : start + size] * window
        lags = np.correlate(frame, frame, "full")[size - 1 : size + order]
        lags[0] = lags[0] * 1.0001 + 1e-12
        poles = np.r_[1, -linalg.solve_toeplitz(lags[:-1], lags[1:])]
        noise = signal.lfilter([1], poles, rng.standard_normal(2 * size))[size:]
        out[start : start + size] += noise * window * np.sqrt(poles @ lags / size)
    return out


def write_media(path, pieces, codec, rate=RATE, container=None):
    """Encode mono `pieces`, given as (start in seconds, samples)."""
    with av.open(str(path), "w", format=container) as file:
        track = file.add_stream(codec, rate, layout="mono")
        for start_s, samples in pieces:
            for at in range(0, len(samples), 320):
                frame = av.AudioFrame.from_ndarray(samples[None, at : at + 320], "flt", "mono")
                frame.sample_rate, frame.pts = rate, round(start_s * rate) + at
                file.mux(track.encode(frame))
        file.mux(track.encode(None))
    return path


def at_level(samples, level_db):
    """Pascals at this many dB SPL."""
    return samples / np.sqrt(np.mean(np.square(samples))) * 20e-6 * 10 ** (level_db / 20)


def white_noise(seconds, level_db, seed=0):
    return at_level(np.random.default_rng(seed).standard_normal(round(seconds * RATE)), level_db)


COMMAND = "from earwise.cli import main; main()"


def wait_for(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.01)
    return found


def write_corpus(folder, count, seconds=3):
    """Different recordings, in folders that repeat one another's names."""
    paths = [folder / f"{n % 3}/{n // 3:02}.wav" for n in range(count)]
    for n, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.resize(np.roll(conversation()[0], -997 * n), seconds * RATE), RATE)
    return sorted(paths)
