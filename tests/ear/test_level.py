import csv

import numpy as np
import pytest
from scipy import signal

import earwise
from earwise.ear.weighting import Weighting, a_weighting, a_weighting_gain, high_pass
from tests.material import RATE, ragged, white_noise

MEASURES = [
    earwise.sound_level,
    earwise.loudness,
    earwise.spike_code,
    earwise.spike_density,
    earwise.intrusiveness,
]


def test_curve_a_has_its_published_values():
    gains_db = 20 * np.log10(a_weighting_gain([100, 251.2, 1000, 3981, 10_000]))
    np.testing.assert_allclose(gains_db, [-19.1, -8.6, 0, 1.0, -2.5], atol=0.05)


@pytest.mark.parametrize(("rate", "top_hz"), [(16_000, 7800), (48_000, 20_000)])
def test_the_filter_follows_curve_a_to_the_top(rate, top_hz):
    hz = np.geomspace(20, top_hz, 200)
    gain = np.abs(signal.sosfreqz(a_weighting(rate), hz, fs=rate)[1])
    np.testing.assert_allclose(20 * np.log10(gain / a_weighting_gain(hz)), 0, atol=0.1)


def test_the_high_pass_matches_scipys_in_any_blocks_and_ignores_an_offset():
    x = np.random.default_rng(0).standard_normal((2, 3000))
    x[:, 0] = 0
    weighting = Weighting(high_pass(50, RATE), 2)
    ours = np.hstack([weighting.process(block) for block in ragged(x + 3, 0)])
    np.testing.assert_allclose(
        ours, signal.sosfilt(signal.butter(4, 50, "highpass", fs=RATE, output="sos"), x), atol=1e-9
    )


@pytest.mark.parametrize(
    ("carried", "options", "level_db", "basis"),
    [
        (None, {}, 60, "assumed"),
        (103.98, {}, 70, "full scale"),
        (103.98, {"full_scale_db_spl": 83.98}, 50, "full scale"),
        (103.98, {"level_db_spl": 45}, 45, "known level"),
    ],
)
def test_each_calibration(carried, options, level_db, basis):
    sound = earwise.Sound(white_noise(1, 60), RATE, full_scale_db_spl=carried)
    level = earwise.sound_level(sound, **options)
    assert (level.db_spl, level.calibration.basis) == (pytest.approx(level_db, abs=0.02), basis)


@pytest.mark.parametrize("gain", [1e-5, 1, 3000])
def test_the_speech_level_leaves_out_the_pauses(gain):
    bursts = white_noise(40, 60) * (np.arange(40 * RATE) % (20 * RATE) < 5 * RATE)
    level = earwise.sound_level(earwise.Sound(gain * bursts, RATE), speech_db_spl=79)
    # Each 5 s is followed by 0.2 s of hangover, and about 0.1 s for the envelope to fall.
    assert level.db_spl == pytest.approx(79 + 10 * np.log10(5.3 / 20), abs=0.1)


def test_the_speech_level_agrees_with_that_listed_for_clean_clips(shared):
    with (shared / "data/ratings/ratings.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if row["set"] == "p835" and row["noise"] == "none"
        ]
    found = [
        79
        - earwise.sound_level(
            shared / "data/ratings" / row["path"], speech_db_spl=79
        ).calibration.full_scale_db_spl
        for row in rows
    ]
    np.testing.assert_allclose(found, [float(row["speech_dbov"]) for row in rows], atol=0.2)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("gain", "options", "message"),
    [
        (1, {"full_scale_db_spl": 500}, "impossible"),
        (1, {"level_db_spl": -26}, "not one in dBFS"),
        (1, {"speech_db_spl": np.nan}, "impossible"),
        (1, {"level_db_spl": 60, "speech_db_spl": 79}, "one calibration"),
        (0, {"level_db_spl": 60}, "silent"),
        (1e9, {"full_scale_db_spl": 120}, "impossible"),
    ],
)
def test_an_impossible_calibration_is_named(measure, gain, options, message):
    with pytest.raises(earwise.EarwiseError, match=message):
        measure(earwise.Sound(gain * white_noise(0.5, 60), RATE), **options)


@pytest.mark.parametrize("measure", MEASURES)
def test_a_sound_without_samples_is_an_error(measure):
    with pytest.raises(earwise.EarwiseError, match=r"no samples|too short"):
        measure(earwise.Sound([], RATE))


def test_silence_is_minus_infinity():
    assert earwise.sound_level(earwise.Sound(np.zeros(100), RATE)).dba == -np.inf
