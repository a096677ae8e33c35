"""What the shipped detector finds, and what it leaves alone."""

import csv

import numpy as np
import pytest
import soundfile
from scipy import signal

import earwise
from earwise.listening import DEMO
from earwise.sound.scenes import Talk
from tests.material import DATA, RATE, VOICES, conversation, covered, in_turn, phrase, whisper

TIME_S = np.arange(12 * RATE) / RATE


def detect(samples, rate=RATE):
    return earwise.detect_speech(earwise.Sound(samples, rate))


def live(samples):
    stream = earwise.SpeechStream(RATE)
    return np.r_[stream.push(samples), stream.close()]


def assert_finds(samples, spans, rate=RATE):
    segments = detect(samples, rate).segments
    assert covered(spans, segments).min() > 0.85
    assert covered(segments, [(start - 0.2, end + 0.2) for start, end in spans]).min() > 0.99


def test_the_demo_is_heard_through_its_rain_and_its_horn():
    assert_finds(earwise.load(DEMO), np.loadtxt(DATA / "demo.txt"), rate=48_000)


@pytest.mark.parametrize("gain_db", [-50, -23, 10])
@pytest.mark.parametrize("noise_db", [-300, -45, -22])
def test_gain_changes_no_probability(gain_db, noise_db):
    samples = np.pad(in_turn(map(phrase, VOICES), noise_db)[0], RATE)
    scaled = samples * 10 ** (gain_db / 20)
    np.testing.assert_allclose(detect(scaled).probability, detect(samples).probability, atol=0.02)
    np.testing.assert_allclose(live(scaled), live(samples), atol=0.02)


def test_a_dc_offset_changes_no_probability():
    samples = conversation()[0]
    np.testing.assert_allclose(
        detect(samples + 0.4).probability, detect(samples).probability, atol=0.02
    )


@pytest.mark.parametrize("voice", VOICES)
def test_a_phrase_20_db_softer_than_its_neighbours(voice):
    assert_finds(*in_turn([phrase("john"), 0.1 * phrase(voice), phrase("cori")]))


def test_quiet_speech_straight_after_a_bang():
    samples, spans = in_turn([0.03 * phrase(voice) for voice in VOICES], noise_db=-85)
    samples[:4000] += np.random.default_rng(0).uniform(-1, 1, 4000) * np.exp(-np.arange(4000) / 500)
    assert_finds(samples, spans)


@pytest.mark.parametrize("percent", [80, 130, 160])
def test_low_and_high_voices(percent):
    assert_finds(*in_turn([signal.resample_poly(phrase(voice), 100, percent) for voice in VOICES]))


def test_children(shared):
    with (shared / "data/speech/index.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if row["split"] == "dev" and "age " in row["note"]
        ]
    paths = [row["path"] for row in rows if int(row["note"].split("age ")[1]) <= 10]
    assert len(paths) >= 10
    found = []
    for path in paths:
        talk = Talk.from_clean(soundfile.read(shared / "data/speech" / path)[0])
        segments = detect(in_turn([0.05 * talk.samples])[0]).segments
        loud = talk.samples.reshape(-1, 160).std(axis=1) > 0.25  # the labels take in breaths too
        frames = [(1 + i / 100, 1.01 + i / 100) for i in np.flatnonzero(loud)]
        found.append(covered(frames, segments).mean())
    assert np.mean(found) > 0.98
    assert min(found) > 0.7  # a quarter of the loud frames of one recording are a rustle


@pytest.mark.parametrize("seed", range(2))
def test_whispers(seed):
    rng = np.random.default_rng(seed)
    assert_finds(*in_turn([whisper(phrase(voice), rng) for voice in VOICES]))


def test_telephone_speech(tmp_path):
    samples, spans = conversation()
    band = signal.sosfilt(signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos"), samples)
    soundfile.write(tmp_path / "call.wav", signal.resample_poly(band, 1, 2), 8000, "ULAW")
    assert_finds(earwise.load(tmp_path / "call.wav"), spans, rate=8000)


def test_a_call_with_one_party_on_each_channel():
    john, cori = phrase("john"), phrase("cori")
    left, spans = in_turn([john, 0 * cori, john], seed=1)
    right, _ = in_turn([0 * john, 0.3 * cori, 0 * john], seed=2)
    assert_finds([left, right], spans)


def test_speech_that_fills_the_recording():
    samples = phrase("cori")[RATE // 2 : 2 * RATE]
    assert detect(samples).segments == [(0, 1.5)]


def test_speech_after_minutes_of_noise_and_of_silence():
    samples, spans = conversation()
    for level in (0, 10 ** (-45 / 20)):
        before = level * np.random.default_rng(0).standard_normal(300 * RATE)
        assert_finds(np.r_[before, samples], np.add(spans, 300))


def white(rng):
    return rng.standard_normal(len(TIME_S))


def brown(rng):
    return signal.lfilter([1], [1, -0.999], white(rng))


def ringback(rng):
    return (np.sin(2 * np.pi * 440 * TIME_S) + np.sin(2 * np.pi * 480 * TIME_S)) * (TIME_S % 6 < 2)


def double_ring(rng):
    on = (TIME_S % 3 < 1) & (np.abs(TIME_S % 3 - 0.5) > 0.1)
    return (np.sin(2 * np.pi * 400 * TIME_S) + np.sin(2 * np.pi * 450 * TIME_S)) * on


def trill(rng):
    pitch_hz = rng.uniform(700, 1200) * np.where(TIME_S * 16 % 1 < 0.5, 1, 1.25)
    return signal.square(2 * np.pi * np.cumsum(pitch_hz) / RATE) * (TIME_S % 3 > 1.5)


def breath(rng):
    hiss = signal.lfilter(
        *signal.butter(2, [200, rng.uniform(1200, 4000)], "bandpass", fs=RATE), white(rng)
    )
    rumble = signal.lfilter(*signal.butter(2, 180, fs=RATE), white(rng))
    swell = np.maximum(np.sin(2 * np.pi * TIME_S / rng.uniform(1.2, 3.5)), 0) ** 2
    return (hiss + rng.uniform(0, 8) * rumble) * swell


def knocks(rng):
    hits = np.zeros(len(TIME_S))
    hits[
        (RATE * (np.arange(1, 11, 2)[:, None] + np.arange(3) * rng.uniform(0.15, 0.3))).astype(int)
    ] = 1
    time_s = TIME_S[:4000]
    modes = sum(
        np.sin(2 * np.pi * hz * time_s) for hz in rng.uniform([90, 200, 500], [180, 450, 1100])
    )
    return signal.fftconvolve(hits, modes * np.exp(-time_s / 0.025))[: len(hits)]


def plucks(rng):
    """Karplus and Strong's string."""
    track = np.zeros(len(TIME_S))
    for start in range(RATE // 2, len(track) - RATE, RATE * 2 // 5):
        period = rng.integers(35, 170)
        loop = np.r_[1, np.zeros(period - 1), -0.495, -0.495]
        note = signal.lfilter([1], loop, np.pad(rng.uniform(-1, 1, period), (0, RATE - period)))
        track[start : start + RATE] += note * np.linspace(1, 0, RATE)
    return track


@pytest.mark.parametrize(
    "make", [white, brown, ringback, double_ring, trill, breath, knocks, plucks]
)
@pytest.mark.parametrize("floor", [0, 1e-3], ids=["clean", "over hiss"])
@pytest.mark.parametrize("seed", range(3))
def test_no_segments_in(make, floor, seed):
    rng = np.random.default_rng(seed)
    sound = make(rng)
    assert detect(0.5 * sound / np.abs(sound).max() + floor * white(rng)).segments == []


@pytest.mark.parametrize("density", [0, 0.001, 0.05, 1], ids="{} of the samples".format)
def test_no_segments_in_one_bit_noise_or_digital_silence(density):
    rng = np.random.default_rng(0)
    bits = rng.choice([-1, 1], len(TIME_S)) * (rng.random(len(TIME_S)) < density)
    assert detect(bits.astype(np.int16)).segments == []
    assert live(bits.astype(np.int16)).max() < 0.5
