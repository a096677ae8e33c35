import json
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy import signal

import earwise
from earwise import Sound
from tests.material import RATE, VOICES, phrase


def talk(seconds=10, seed=0):
    order = np.random.default_rng(seed).permutation(VOICES)
    return np.resize(
        np.hstack([np.pad(phrase(voice), (0, 5000)) for voice in order]), seconds * RATE
    )


def in_room(samples, c50_db, rt60_s=0.8, seed=0):
    """Decaying noise, under a direct sound that gives the clarity."""
    time_s = np.arange(round(rt60_s * RATE)) / RATE
    h = np.random.default_rng(seed).standard_normal(len(time_s)) * 10 ** (-3 * time_s / rt60_s)
    h[:50] = 0
    h[0] = np.sqrt(np.sum(h[800:] ** 2) * 10 ** (c50_db / 10) - np.sum(h[:800] ** 2))
    return signal.fftconvolve(samples, h / np.linalg.norm(h))[: len(samples)]


def noisy(samples, snr_db, seed=0):
    noise = signal.lfilter(
        [1], [1, -0.9], np.random.default_rng(seed).standard_normal(len(samples))
    )
    return samples + noise * np.std(samples) / np.std(noise) * 10 ** (-snr_db / 20)


def room_of(samples):
    return earwise.reverberation(Sound(samples, RATE))


def test_clarity_and_the_ratio_follow_the_room():
    truths = [3, 8, 14, 20]
    rooms = [room_of(noisy(in_room(talk(), c50_db), 30)) for c50_db in truths]
    np.testing.assert_allclose([room.c50_db for room in rooms], truths, atol=3.5)
    assert np.all(np.diff([room.c50_db for room in rooms]) > 0)
    assert np.all(np.diff([room.mean_to_peak for room in rooms]) < 0)


@pytest.mark.parametrize("rt60_s", [0.4, 0.9, 2])
def test_reverberation_time(rt60_s):
    assert room_of(noisy(in_room(talk(), 8, rt60_s), 30)).rt60_s == pytest.approx(rt60_s, rel=0.3)


@pytest.mark.parametrize("snr_db", [200, 20, 10, 5, 0])
def test_noise_does_not_pass_for_reverberation(snr_db):
    room = room_of(noisy(talk(), snr_db))
    assert room.category == "dry"
    assert room.rt60_s is None


def test_unseen_talkers_in_measured_rooms(shared):
    rng, errors = np.random.default_rng(0), []
    with_dev = [
        line.split(",")[0]
        for line in (shared / "data/speech/index.csv").read_text().splitlines()
        if line.startswith("read/librispeech") and ",dev," in line
    ]
    for name in (
        "basement-workshop",
        "st-andrews-church",
        "typing-room",
        "car-park",
        "seminar-room",
    ):
        h = soundfile.read(shared / f"data/rooms/{name}.flac")[0]
        for c50_db in (2, 7, 12, 17, 22):
            speech = np.resize(
                soundfile.read(shared / "data/speech" / rng.choice(with_dev))[0], 10 * RATE
            )
            gain = np.sqrt(np.sum(h[:816] ** 2) / np.sum(h[816:] ** 2) / 10 ** (c50_db / 10))
            wet = signal.fftconvolve(speech, np.r_[h[:816], gain * h[816:]])[: len(speech)]
            errors.append(room_of(noisy(wet, 20)).c50_db - c50_db)
    assert np.mean(np.abs(errors)) < 3.5


@pytest.mark.parametrize(
    "samples", [np.zeros(3 * RATE), in_room(noisy(np.sin(np.arange(80_000)), 0), 3)]
)
def test_with_no_speech_nothing_is_measured(samples):
    assert set(earwise.listen(Sound(samples, RATE)).to_dict()["room"].values()) == {None}


def test_gain_rate_and_other_channels_do_not_matter():
    x = noisy(in_room(talk(), 10), 25)
    expected, hiss = room_of(x), np.random.default_rng(1).normal(0, 2 * np.std(x), len(x))
    for sound in (
        Sound(1e-4 * x, RATE),
        Sound(3e4 * x + 1e3, RATE),
        Sound(signal.resample_poly(x, 3, 1), 3 * RATE),
        Sound([x, -x], RATE),
        Sound([0 * x, x], RATE),
        Sound([hiss, x], RATE),
    ):
        room = earwise.reverberation(sound)
        assert room.c50_db == pytest.approx(expected.c50_db, abs=0.7)
        assert room.mean_to_peak == pytest.approx(expected.mean_to_peak, abs=0.06)


def test_a_change_of_room_shows_in_the_windows():
    room = room_of(noisy(np.r_[in_room(talk(100), 22), in_room(talk(100), 4)], 35))
    np.testing.assert_allclose(room.c50s_db, np.where(room.spans_s[:, 0] < 100, 22, 4), atol=4)
    assert 6 < room.c50_db < 20


def test_memory_does_not_grow_with_length():
    peaks = []
    for seconds in (300, 900):
        sound = Sound(talk(seconds), RATE)
        tracemalloc.start()
        earwise.reverberation(sound)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_the_command_agrees_with_the_function(earwise_command, tmp_path):
    soundfile.write(tmp_path / "a.wav", noisy(in_room(talk(), 8), 25), RATE, "FLOAT")
    room = earwise.reverberation(tmp_path / "a.wav")
    assert json.loads(earwise_command("listen", "a.wav", "--json").stdout)["room"] == room.to_dict()
    assert (
        f"Room reverberant: C50 {room.c50_db:.0f} dB" in earwise_command("listen", "a.wav").stdout
    )
