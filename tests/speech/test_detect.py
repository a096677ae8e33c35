import dataclasses
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

import earwise
from earwise.sound.sources import Recording
from earwise.speech import passes
from earwise.speech.detect import find_speech
from earwise.speech.segments import SegmentRules
from tests.material import RATE, conversation, ragged


def probability(samples, rate=RATE, **options):
    return earwise.detect_speech(earwise.Sound(samples, rate), **options).probability


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 44_100])
def test_one_probability_for_each_10_ms_begun(rate):
    for n in [*np.random.default_rng(0).integers(rate // 9, 6 * rate, 20), rate, rate + 1]:
        assert len(probability(np.zeros(n), rate)) == -(-100 * n // rate)


@pytest.mark.parametrize("rate", [16_000, 22_050])
@pytest.mark.parametrize("seed", range(2))
def test_blocks_never_change_a_bit(rate, seed):
    samples = np.tile(conversation()[0], (1, 5))
    recording = Recording("", rate, 1, None, iter(ragged(samples, seed)), print)
    found = find_speech(recording, earwise.Detector.default(), SegmentRules())
    np.testing.assert_array_equal(found.probability, probability(samples, rate))


def test_windows_leave_no_seams(monkeypatch):
    samples = np.tile(conversation()[0], 8)
    windowed = probability(samples)
    monkeypatch.setattr(passes, "_WINDOW_STEPS", 10**6)
    np.testing.assert_allclose(windowed, probability(samples), atol=0.03)


def test_neither_earlier_nor_simultaneous_calls_change_a_result():
    sounds = [conversation()[0], np.random.default_rng(0).standard_normal(5 * RATE)] * 4
    expected = [probability(sound) for sound in sounds[:2]] * 4
    with ThreadPoolExecutor(4) as pool:
        for found, wanted in zip(pool.map(probability, sounds), expected, strict=True):
            np.testing.assert_array_equal(found, wanted)


def test_memory_grows_only_by_the_results(tmp_path):
    def peak_bytes(minutes):
        path = tmp_path / "long.wav"
        soundfile.write(path, np.resize(conversation()[0], minutes * 60 * RATE), RATE)
        tracemalloc.start()
        earwise.listen(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    _, short, long = map(
        peak_bytes, (1, 22, 55)
    )  # by 22 minutes, the samples that are kept are full
    assert long - short < 4 * (33 * 6000 * 4)  # the samples would be 160 times the probabilities


@pytest.mark.parametrize("n_samples", [0, 1, 1599])
def test_too_short_to_judge(n_samples):
    with pytest.raises(earwise.EarwiseError, match="the minimum is 100 ms"):
        probability(np.zeros(n_samples))


def test_progress_ends_at_the_duration():
    calls = []
    probability(np.zeros(20 * RATE), progress=lambda *call: calls.append(call))
    assert len(calls) > 1
    assert calls == sorted(calls)
    assert calls[-1] == (20, 20)


def test_retuned_filters_take_effect_and_survive_saving(tmp_path):
    samples, default = conversation()[0], earwise.Detector.default()
    gabor = dataclasses.replace(default.gabor, rate_hz=-default.gabor.rate_hz)
    retuned = dataclasses.replace(default, gabor=gabor)
    retuned.save(tmp_path / "mine")
    expected = probability(samples, model=retuned)
    assert np.abs(expected - probability(samples)).max() > 0.05
    np.testing.assert_array_equal(probability(samples, model=tmp_path / "mine"), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "version 2.*Upgrade"),
        ({"format": "earwise spectrogram"}, "not an earwise detector"),
        ({"gain": np.array([print], dtype=object)}, "not an earwise detector"),
        ({"gain": np.ones(3)}, "damaged"),
        ({"forward_onnx": np.uint8([1, 2, 3])}, "damaged"),
    ],
)
def test_a_bad_model_file_is_named(tmp_path, change, message):
    path = tmp_path / "model.npz"
    earwise.Detector.default().save(path)
    np.savez(path, **dict(np.load(path)) | change)
    with pytest.raises(earwise.EarwiseError, match=f"model.npz.*{message}"):
        probability(np.zeros(RATE), model=path)


def test_a_model_file_cut_short_is_named(tmp_path):
    path = tmp_path / "model.npz"
    earwise.Detector.default().save(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(earwise.EarwiseError, match="damaged"):
        earwise.Detector.load(path)
