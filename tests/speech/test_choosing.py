"""Parts of a recording, its channels, long segments, and the forms in which results travel."""

import json
from xml.etree import ElementTree

import numpy as np
import pympi
import pytest
import soundfile
from scipy import signal
from scipy.io import wavfile

import earwise
from earwise.sound.activity import cover_times, runs
from earwise.speech.segments import SegmentRules
from tests.material import RATE, VOICES, conversation, covered, in_turn, phrase


def test_a_part_keeps_the_recordings_times(talk):
    samples, spans = conversation()
    start_s, end_s = round(spans[0][1] + 0.2, 2), round(spans[1][1] + 0.9, 2)
    part = earwise.listen(talk, start_s=start_s, end_s=end_s)
    alone = earwise.listen(
        (soundfile.read(talk)[0][round(start_s * RATE) : round(end_s * RATE)], RATE)
    )
    np.testing.assert_allclose(part.speech.segments, np.add(alone.speech.segments, start_s))
    np.testing.assert_allclose(part.speech.segments, spans[1:2], atol=0.15)
    np.testing.assert_allclose(part.noise.worst_s, np.add(alone.noise.worst_s, start_s))
    np.testing.assert_allclose(part.room.spans_s, alone.room.spans_s + start_s)
    assert (part.duration_s, part.noise.level_dba) == (alone.duration_s, alone.noise.level_dba)
    assert earwise.detect_speech(talk, end_s=999).duration_s == len(samples) / RATE


@pytest.mark.parametrize("seed", range(25))
def test_a_limit_splits_segments_and_loses_no_speech(seed):
    rng = np.random.default_rng(seed)
    probability = np.repeat(rng.choice([0, 0.99, 1], 40), rng.integers(1, 200, 40))
    duration_s, limit_s = len(probability) / 100 - 0.004, rng.choice([0.1, 0.333, 1, 5])
    rules = {"min_pause_s": rng.choice([0, 1]), "padding_s": rng.choice([0, 0.123])}
    whole = SegmentRules(**rules).segments(probability, duration_s)
    pieces = SegmentRules(**rules, max_speech_s=limit_s).segments(probability, duration_s)
    assert 0 < np.diff(pieces).min() <= np.diff(pieces).max() <= limit_s + 1e-9
    np.testing.assert_allclose(covered(pieces, whole), 1)
    spoken = runs((probability > 0) & cover_times(whole, len(probability))) / 100
    assert np.sum((1 - covered(spoken, pieces)) * np.diff(spoken).ravel()) < 0.005
    assert covered(pieces, runs(probability > 0) / 100).min() > 0


def test_a_long_segment_is_split_in_its_longest_pause():
    gaps = [np.zeros(round(s * RATE)) for s in (0.1, 0.35)]
    a, b, c = map(phrase, VOICES)
    samples, _ = in_turn([np.r_[a, gaps[0], b, gaps[1], c]])
    pause_s = 1 + (len(a) + len(b)) / RATE + 0.1
    limit_s = len(samples) / RATE - 2.2
    first, second = earwise.detect_speech(
        (samples, RATE), min_pause_s=1, max_speech_s=limit_s
    ).segments
    assert pause_s < first[1] == second[0] < pause_s + 0.35


def test_confidence_falls_with_the_snr():
    clear, faint = (
        earwise.detect_speech((in_turn([phrase("john")], db)[0], RATE), min_pause_s=9)
        for db in (-60, -14)
    )
    assert 0.87 < faint.confidence[0] < clear.confidence[0] <= 1


@pytest.mark.parametrize(
    ("leak_db", "delay_s", "second_db"),
    [(-200, 0, 0), (-200, 0, -25), (-15, 0, 0), (-30, 0.2, 0), (-35, 0.05, -10)],
)
def test_each_party_of_a_call_keeps_only_its_own_speech(leak_db, delay_s, second_db):
    turns = [("john", 0, 1), ("cori", 1, 5), ("john", 0, 9), ("ljspeech", 1, 10), ("cori", 1, 14)]
    own, spans = np.zeros((2, 18 * RATE)), [[], []]
    for voice, side, start_s in turns:
        said = phrase(voice) / phrase(voice).std() * 0.05 * 10 ** (side * second_db / 20)
        own[side, start_s * RATE :][: len(said)] = said
        spans[side].append((start_s, start_s + len(said) / RATE))
    echo = signal.lfilter([0.5], [1, -0.5], np.roll(own[::-1], round(delay_s * RATE), axis=1))
    call = own + echo * 10 ** (leak_db / 20) + np.random.default_rng(0).normal(0, 3e-5, own.shape)
    speech = earwise.detect_speech((call, RATE), each_channel=True)
    assert speech.segments == earwise.detect_speech((call, RATE)).segments
    for channel, wanted in zip(speech.channels, spans, strict=True):
        assert covered(wanted, channel.segments).min() > 0.8  # the rest lies under the echo
        assert channel.speech_s < np.diff(wanted).sum() + 0.8


def test_channels_reach_every_output(earwise_command, tmp_path):
    left, spans = in_turn([phrase("john"), np.zeros(len(phrase("cori")))])
    right, _ = in_turn([np.zeros(len(phrase("john"))), phrase("cori")], seed=1)
    soundfile.write("call.wav", np.c_[left, right], RATE)
    outputs = ["listen", "call.wav", "--each-channel", "--clips", "c", "--labels"]
    channels = json.loads(earwise_command(*outputs, "a.TextGrid", "--json").stdout)["channels"]
    np.testing.assert_allclose([own["speech"][0] for own in channels], spans, atol=0.15)
    tier = pympi.Praat.TextGrid("a.TextGrid").get_tier("channel_2")
    assert [[a, b] for a, b, text in tier.get_intervals() if text] == channels[1]["speech"]
    assert "ch 2" in earwise_command(*outputs, "a.rttm").stdout
    rows = [line.split() for line in (tmp_path / "a.rttm").read_text().splitlines()]
    assert [(row[2], row[7]) for row in rows] == [("1", "channel_1"), ("2", "channel_2")]
    clips = sorted(tmp_path.glob("c/*.wav"))
    assert [(c.name[:8], soundfile.info(c).channels) for c in clips] == [
        ("call_ch1", 1),
        ("call_ch2", 1),
    ]


def test_the_same_talker_on_both_channels_belongs_to_both():
    samples = conversation()[0]
    speech = earwise.detect_speech((np.c_[samples, -0.8 * samples], RATE), each_channel=True)
    alone = [earwise.detect_speech((gain * samples, RATE)).segments for gain in (1, -0.8)]
    assert [own.segments for own in speech.channels] == alone
    assert list(map(len, alone)) == [3, 3]


def test_arrays_as_other_libraries_read_them(tmp_path):
    soundfile.write(
        path := tmp_path / "a.wav", np.c_[conversation()[0], conversation()[0] / 2], RATE
    )
    expected = earwise.listen(path).to_dict() | {"file": None}
    for source in (soundfile.read(path), wavfile.read(path), (soundfile.read(path)[0].T, RATE)):
        assert earwise.listen(source).to_dict() == expected
    with pytest.raises(earwise.EarwiseError, match=r"\(samples, rate_hz\)"):
        earwise.listen(conversation()[0])


def test_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(conversation()[0], requires_grad=True)
    expected = earwise.detect_speech((conversation()[0], RATE)).segments
    for given in (tensor, tensor[None], tensor.bfloat16(), (tensor * 2**14).short()):
        np.testing.assert_allclose(
            earwise.detect_speech((given, RATE)).segments, expected, atol=0.03
        )
    assert earwise.SpeechEvents(RATE).push(tensor)[0].kind == "start"


def test_forms_for_other_tools(tmp_path):
    speech = earwise.Speech([(0.5, 1.25), (2.0, 3.001)], np.zeros(400), 4, confidence=[1, 1])
    earwise.write_labels(speech, tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text().startswith("0.500\t1.250")
    assert [s.duration_s for s in earwise.cut((np.ones(4000), 1000), speech)] == [0.75, 1.001]
    assert speech.timestamps() == [{"start": 0.5, "end": 1.25}, {"start": 2.0, "end": 3.001}]
    assert str(speech.timestamps(8000)[1]) == "{'start': 16000, 'end': 24008}"
    assert speech.clip_timestamps() == [0.5, 1.25, 2.0, 3.001]
    assert earwise.Speech([], np.zeros(400), 4).clip_timestamps() == [0, 0]


def test_results_show_themselves_in_a_notebook(talk):
    result = earwise.listen(talk.rename(talk.with_name("<b>&.wav")))
    for shown in (result, result.speech):
        page = ElementTree.fromstring(f"<div>{shown._repr_html_()}</div>".replace("<br>", "<br/>"))
        assert page.findall("svg/path")[1].get("d").count("M") == len(result.speech.segments)
    assert "&lt;b&gt;&amp;.wav" in result._repr_html_()
    sound = earwise.Sound(phrase("john"), RATE)
    for model in (earwise.auditory_spectrogram, earwise.spike_code, earwise.loudness):
        assert model(sound)._repr_png_().startswith(b"\x89PNG")
