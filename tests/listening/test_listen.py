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
