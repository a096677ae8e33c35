import numpy as np
import pytest

import earwise
from earwise import Detector, EarwiseError, EarwiseWarning, Sound
from earwise.sound.activity import cover_times
from earwise.speech import adapting, retuning
from earwise.speech.backgrounds import read_backgrounds
from earwise.speech.hearing import features_of
from earwise.speech.passes import ForwardPass, probability_of
from earwise.speech.retuning import Example, Retuning
from earwise.speech.scoring import away_from_boundaries, equal_error_rate
from tests.material import RATE, VOICES, conversation, in_turn, phrase, white_noise


def murmur(seconds, seed):
    """Ten voices backwards: speech-like enough to mislead the default detector."""
    rng, said = np.random.default_rng(seed), np.hstack([phrase(v)[::-1] for v in VOICES])
    places = np.arange(seconds * RATE)
    total = sum(
        np.interp(
            places * rng.uniform(0.8, 1.2) + rng.integers(len(said)),
            range(len(said)),
            said,
            period=len(said),
        )
        for _ in range(10)
    )
    return 0.05 * total / np.std(total)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(adapting, "_N_STEPS", 25)


@pytest.mark.parametrize("parts", ["filters", "read-out"])
def test_gradients_match_differences_through_onnx_runtime(parts):
    samples = np.float32(conversation()[0][: 3 * RATE] + 0.3 * murmur(3, 0))
    labels, default = np.arange(300) % 70 < 30, Detector.default()
    weights = np.r_[np.ones(270), np.zeros(30)]

    def loss(detector):
        forward = ForwardPass(detector, 1, "live", 128)
        live = np.concatenate(forward.push(samples[None]) + forward.finish(), axis=None)[5:305]
        costs = [
            -np.log(np.where(labels, p, 1 - p), dtype=float) @ weights / 300
            for p in (probability_of(detector, samples), live)
        ]
        return costs[0] + 0.5 * costs[1]

    tuning = Retuning(default, parts)
    gradients = tuning.gradients(Example(features_of(samples), labels, weights))
    if parts == "filters":
        gradients = [tuning._through_gabor(gradients[0][:, 0])]
    for array, gradient in zip(tuning._arrays, gradients, strict=True):
        step, ends = 0.003 * gradient / np.sum(gradient**2), []
        for move in (step, -2 * step):
            array += move
            ends.append(loss(tuning.detector()))
        array += step
        assert ends[0] - ends[1] == pytest.approx(0.006, rel=0.03)


def test_adapting_lowers_the_error_on_new_sound_and_is_repeatable(quick, tmp_path):
    noise = Sound(murmur(20, 0), RATE)
    adapted = earwise.adapt(noise)
    said, spans = in_turn([phrase(voice) for voice in VOICES] * 4)
    mixed = 0.7 * said + murmur(60, 1)[: len(said)]
    labels = cover_times(spans, len(said) // 160)
    scored = away_from_boundaries(labels)
    before, after = (
        equal_error_rate(probability_of(d, mixed)[scored], labels[scored])
        for d in (Detector.default(), adapted)
    )
    assert adapted.helped
    assert after < 0.85 * before

    adapted.save(tmp_path / "m.npz")
    again = earwise.adapt(noise)
    assert Detector.load(tmp_path / "m.npz").forward_onnx == again.forward_onnx
    assert (
        len(earwise.SpeechStream(RATE, model=tmp_path / "m.npz").push(np.float32(mixed[:RATE])))
        > 80
    )


def test_labels_teach_it_what_counts_as_speech(quick, earwise_command, tmp_path):
    """Here a voice played backwards is not speech, which the default cannot know."""
    said, spans = in_turn([phrase(v)[::way] for v in VOICES for way in (1, -1)] * 3)
    Sound(said, RATE).save(tmp_path / "my call.wav")
    lines = [f"SPEAKER my_call 1 {a:.2f} {b - a:.2f} <NA> <NA> x <NA> <NA>" for a, b in spans[::2]]
    (tmp_path / "all.rttm").write_text("\n".join([*lines, "SPEAKER other 1 0 900 <NA>"]))
    done = earwise_command("adapt", "my call.wav", "--labels", "all.rttm", "-o", "m.npz")
    assert "labelled recordings" in done.stdout
    assert "Wrote the retuned detector" in done.stdout
    backwards = cover_times(spans[1::2], len(said) // 160)
    before, after = (
        probability_of(d, said)[backwards].mean()
        for d in (Detector.default(), Detector.load(tmp_path / "m.npz"))
    )
    assert after < before - 0.1


def test_when_it_does_not_help_the_original_is_written(monkeypatch, earwise_command, tmp_path):
    monkeypatch.setattr(adapting, "_N_STEPS", 6)
    monkeypatch.setattr(retuning, "_RATE", -0.05)
    Sound(white_noise(15, 60), RATE).save(tmp_path / "n.wav")
    done = earwise_command("adapt", "n.wav", "-o", "m.npz")
    assert (done.exit_code, "did not help" in done.stdout) == (0, True)
    written = Detector.load(tmp_path / "m.npz")
    assert written.forward_onnx == Detector.default().forward_onnx
    np.testing.assert_array_equal(written.kernels, Detector.default().kernels)


def test_an_interrupted_run_leaves_the_old_model(monkeypatch, earwise_command, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Retuning, "step", interrupt)
    Sound(white_noise(15, 60), RATE).save(tmp_path / "n.wav")
    (tmp_path / "m.npz").write_text("old")
    assert earwise_command("adapt", "n.wav", "-o", "m.npz").exit_code == 1
    assert (tmp_path / "m.npz").read_text() == "old"


def test_clear_speech_is_left_out_and_murmur_is_not():
    noise = white_noise(20, 50)
    noise[5 * RATE :][: len(phrase("john"))] += phrase("john")
    with pytest.warns(EarwiseWarning, match="s of clear speech were left out"):
        (kept,) = read_backgrounds(Sound(noise, RATE), needed=True)
    assert 16 * RATE < len(kept) < 18 * RATE
    assert np.abs(kept).max() < 6 * np.std(white_noise(1, 50))
    assert len(read_backgrounds(Sound(murmur(20, 2), RATE), needed=True)[0]) == 20 * RATE


@pytest.mark.filterwarnings("ignore:.*clear speech")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": Sound(white_noise(14, 60), RATE)}, "14.0 s, too short"),
        ({}, "0.0 s, too short"),
        ({"noise": Sound(np.zeros(20 * RATE), RATE)}, "it is silent"),
        ({"noise": Sound(np.full(20 * RATE, 0.1), RATE)}, "it is silent"),
        ({"noise": Sound(np.resize(phrase("cori"), 20 * RATE), RATE)}, "the rest is clear speech"),
        ({"labelled": [(Sound(white_noise(20, 60), RATE), [(1, 25)])]}, "25.00 s, beyond the end"),
        ({"labelled": [(Sound(white_noise(20, 60), RATE), [(0, 20)])]}, "need more pauses"),
        ({"labelled": [(Sound(white_noise(20, 60), RATE), [1, 2, 3])]}, "pairs in seconds"),
        (
            {"noise": Sound(white_noise(20, 60), RATE), "speech": Sound(phrase("cori"), RATE)},
            "10 are needed",
        ),
        ({"labelled": [(Sound(np.resize(phrase("cori"), 20 * RATE), RATE), [])]}, "clear speech"),
        ({"retune": "all"}, "must be one of"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(EarwiseError, match=message):
        earwise.adapt(**options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a/n.wav", "-o", "a/n.wav"], "to be read"),
        (["a", "b", "--labels", "n.txt", "-o", "m.npz"], "fit both"),
        (["a", "b", "--labels", "x.txt", "-o", "m.npz"], "no recording has its name"),
        (["a", "--model", "n.txt", "-o", "m.npz"], "not an earwise detector file"),
    ],
)
def test_the_command_refuses(earwise_command, tmp_path, arguments, message):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        Sound(white_noise(1, 60), RATE).save(tmp_path / folder / "n.wav")
    for name in ("n.txt", "x.txt"):
        (tmp_path / name).write_text("0.1\t0.2")
    done = earwise_command("adapt", *arguments)
    assert (done.exit_code, message in done.stderr) == (1, True)
