import csv

import numpy as np
import pytest

import earwise
from earwise.ear.zwicker import LoudnessMeter
from tests.material import at_level, ragged

TIME_S = np.arange(48_000) / 48_000


def tone(hz, level_db):
    return at_level(np.sin(2 * np.pi * hz * TIME_S), level_db)


def reference_signal(name):
    n, k = np.arange(48_000), np.arange(1, 161)[:, None]
    if name.startswith("tone"):
        return tone(*map(int, name.split("_")[1:]))
    if name == "comb_60":
        return at_level(np.cos(2 * np.pi * 50 * k * TIME_S + np.pi * k**2 / 160).sum(axis=0), 60)
    return {
        "burst_10ms": tone(1000, 70) * ((n >= 4800) & (n < 5280)),
        "burst_500ms": tone(1000, 70) * ((n >= 4800) & (n < 28_800)),
        "am_4hz": tone(1000, 60) * (1 - np.cos(8 * np.pi * TIME_S)),
    }[name]


def loudness(pascals, rate=48_000, **options):
    return earwise.loudness(earwise.Sound(pascals, rate), **options)


def test_levels_and_loudness_match_the_reference(shared):
    traces = np.genfromtxt(
        shared / "reference/spikes/loudness_traces.csv", delimiter=",", names=True
    )
    rows = list(csv.reader((shared / "reference/spikes/levels.csv").read_text().splitlines()))[1:]
    assert len(rows) == 9
    for name, *cells in rows:
        expected, sound = (
            np.array(cells, dtype=float),
            earwise.Sound(reference_signal(name), 48_000),
        )
        level, result = earwise.sound_level(sound), earwise.loudness(sound)
        np.testing.assert_allclose([level.db_spl, level.dba], expected[:2], atol=0.1)
        summary = [result.sone[450], result.sone.max(), result.mean, result.n5]
        np.testing.assert_allclose(summary, expected[2:], atol=0.01 * expected[3])
        if name in traces.dtype.names:
            np.testing.assert_allclose(result.sone, traces[name], atol=0.01 * expected[3])


@pytest.mark.parametrize(
    ("hz", "level_db", "sone"),
    [(1000, 40, 1), (1000, 60, 4.019), (250, 80, 14.655), (4000, 40, 1.549)],
)
@pytest.mark.parametrize("step", [1, 3], ids=["48 kHz", "16 kHz"])
def test_the_standards_own_tones(hz, level_db, sone, step):
    assert loudness(tone(hz, level_db)[::step], 48_000 // step).sone[450] == pytest.approx(
        sone, rel=0.01
    )


def test_a_diffuse_field_adds_3_db_at_1_khz():
    assert loudness(tone(1000, 60), diffuse=True).sone[450] == pytest.approx(
        loudness(tone(1000, 63)).sone[450], rel=0.02
    )


def test_blocks_never_change_a_bit():
    x, meter = reference_signal("burst_500ms"), LoudnessMeter()
    np.testing.assert_array_equal(
        np.hstack(list(map(meter.process, ragged(x, 0)))), LoudnessMeter().process(x)
    )


def test_silence_is_0_sone_and_the_louder_channel_counts():
    assert not loudness(np.zeros(4800)).sone.any()
    np.testing.assert_array_equal(
        loudness([0 * TIME_S, tone(500, 50)]).sone, loudness(tone(500, 50)).sone
    )


def test_beyond_the_standards_range_is_an_error():
    with pytest.raises(earwise.EarwiseError, match="120 dB"):
        loudness(tone(100, 125))
