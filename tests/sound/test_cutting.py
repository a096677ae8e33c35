import itertools
import shutil

import numpy as np
import pytest
import soundfile

import earwise
from earwise.errors import EarwiseError


@pytest.fixture
def noise(tmp_path):
    def write(subtype, rate=44_100):
        samples = np.random.default_rng(0).uniform(-1, 1, (8 * rate, 3))
        soundfile.write(tmp_path / "n.wav", samples, rate, subtype)
        return tmp_path / "n.wav", soundfile.read(tmp_path / "n.wav")[0]

    return write


@pytest.mark.parametrize(
    ("subtype", "kept"), [("PCM_16", "PCM_16"), ("PCM_24", "FLOAT"), ("FLOAT", "FLOAT")]
)
def test_clips_are_the_originals_own_samples(noise, tmp_path, subtype, kept):
    (path, samples), segments = noise(subtype), [(0, 0.5), (0.5, 4.321), (7.9, 8.2)]
    expected = [samples[round(a * 44_100) : round(b * 44_100)] for a, b in segments]
    clips = earwise.write_clips(path, segments, tmp_path / "clips")
    assert clips[1].name == "n_00000500-00004321.wav"
    earwise.write_joined(path, segments, tmp_path / "all.wav")
    for file, wanted in zip(
        [*clips, tmp_path / "all.wav"], [*expected, np.vstack(expected)], strict=True
    ):
        np.testing.assert_array_equal(soundfile.read(file)[0], wanted)
        assert (soundfile.info(file).samplerate, soundfile.info(file).subtype) == (44_100, kept)
    (second,) = earwise.write_clips(path, segments[:1], tmp_path / "clips", channel=2)
    np.testing.assert_array_equal(soundfile.read(second)[0], expected[0][:, 1])


@pytest.mark.parametrize("seed", range(5))
def test_cuts_anywhere(noise, seed):
    path, samples = noise("FLOAT", 48_000)
    edges = np.sort(np.random.default_rng(seed).choice(len(samples), 40, replace=False)).reshape(
        -1, 2
    )
    for sound, (a, b) in zip(earwise.cut(path, edges / 48_000), edges, strict=True):
        np.testing.assert_array_equal(sound.samples.T, samples[a:b])


def test_clips_replace_only_those_of_the_same_part_of_the_same_file(
    earwise_command, talk, tmp_path
):
    def clips(*arguments):
        before = set(tmp_path.glob("*.wav"))
        assert earwise_command("listen", "--clips", ".", "--speech-only", *arguments).exit_code == 0
        after = set(tmp_path.glob("*.wav"))
        return len(after - before), len(before - after)

    (tmp_path / "other").mkdir()
    soundfile.write("other/talk.wav", soundfile.read(talk)[0][999:], 16_000)
    shutil.copy(talk, "talk_00001000-00002000.wav")  # no clip, though it is named like one
    assert [clips(talk), clips("other/talk.wav")] == [(3, 0), (3, 0)]
    assert clips(talk, "--each-channel") == (3, 3)
    assert clips(talk, "--end", 4) == (1, 1)
    with pytest.raises(EarwiseError, match="was not cut from this recording"):
        earwise.write_clips(talk, [(1, 2)], tmp_path)


def test_joined_speech_never_replaces_a_recording(earwise_command, talk, tmp_path):
    shutil.copy(talk, "talk.speech.wav")
    for arguments in (["talk.speech.wav", "talk.wav"], [".", "."], [".", "talk.wav"]):
        assert "choose another output" in earwise_command("listen", "--joined", *arguments).stderr
    assert (tmp_path / "talk.speech.wav").read_bytes() == talk.read_bytes()


def test_bad_segments_and_no_segments(noise, tmp_path):
    path, _ = noise("PCM_16")
    for segments, write in itertools.product(
        ([(2, 1)], [(0, 2), (1, 3)], [(-1, 1)], [(9, 10)], [(0, np.nan)]),
        (earwise.write_joined, earwise.write_clips),
    ):
        with pytest.raises(EarwiseError):
            write(path, segments, tmp_path / "out.wav")
    with pytest.raises(EarwiseError, match="this is the recording"):
        earwise.write_joined(path, [(0, 1)], path)
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]
    earwise.write_joined(path, [], tmp_path / "none.wav")
    assert soundfile.info(tmp_path / "none.wav").frames == 0
