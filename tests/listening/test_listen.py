import os
import threading

import numpy as np
import pytest

import earwise
from tests.material import RATE, conversation


def warnings(samples):
    return " ".join(earwise.listen(earwise.Sound(samples, RATE)).warnings)


def test_listen_reports_what_detect_speech_finds():
    sound, options = earwise.Sound(conversation()[0], RATE), {"padding_s": 0.2, "threshold": 0.6}
    assert earwise.listen(sound, **options).to_dict() == {
        "file": None,
        "start_s": 0,
        "confidence": earwise.detect_speech(sound, **options).confidence,
        "duration_s": pytest.approx(len(conversation()[0]) / RATE),
        "speech": list(map(list, earwise.detect_speech(sound, **options).segments)),
        "noise": earwise.intrusiveness(sound).to_dict(),
        "room": earwise.reverberation(sound).to_dict(),
        "warnings": [],
    }


def test_clipping_is_flat_tops_not_loudness():
    samples = conversation()[0]
    assert "clipped" in warnings(np.clip(20 * samples, -1, 1))
    assert not warnings(samples / np.abs(samples).max())
    assert not warnings(np.round(samples * 32768))


@pytest.mark.parametrize("offset", [0, 0.1])
def test_silence_is_noticed_with_or_without_an_offset(offset):
    assert "silent" in warnings(np.full(RATE, offset))


def test_every_public_name_can_be_imported():
    for name in earwise.__all__:
        assert getattr(earwise, name).__name__.endswith(name)


def test_the_verdict_says_what_its_rating_rests_on():
    hiss = np.random.default_rng(0).normal(0, 0.01, 5 * RATE)
    assert "if it was recorded at a usual level" in earwise.listen((hiss, RATE)).verdict
    assert "usual level" not in earwise.listen((hiss, RATE), level_db_spl=60).verdict
    samples, spans = conversation()
    noisy = samples + np.resize(hiss, len(samples))
    assert "The noise is" in earwise.listen((noisy, RATE)).verdict
    unbroken = earwise.listen((noisy, RATE), start_s=spans[0][0] + 0.2, end_s=spans[0][1] - 0.2)
    assert "a steady noise is at worst" in unbroken.verdict


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_piped_wav_that_states_no_length_is_not_called_cut_short(talk, tmp_path):
    whole = bytearray(talk.read_bytes())
    whole[4:8] = whole[40:44] = b"\xff" * 4  # as FFmpeg writes to a pipe
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[whole], daemon=True).start()
    result = earwise.listen(pipe, speech_only=True)
    assert (result.warnings, result.duration_s) == ([], earwise.load(talk).duration_s)
