import csv
import json
import math

import numpy as np
import pytest
import soundfile
from scipy import signal

import earwise
from earwise.noise import score
from earwise.studies.ratings import read_ratings
from tests.material import RATE, VOICES, conversation, in_turn, phrase, white_noise
from training.intrusiveness import fit_score


def rate(samples, **options):
    return earwise.intrusiveness(earwise.Sound(samples, RATE), **options)


def noisy(snr_db, noise=None, repeats=1):
    """Three voices, each at an RMS of 0.05, over noise."""
    phrases = [0.05 * phrase(voice) / phrase(voice).std() for voice in VOICES]
    speech = in_turn(phrases * repeats, noise_db=-300)[0]
    noise = np.resize(white_noise(len(speech) / RATE, 0) if noise is None else noise, len(speech))
    return speech + noise * (0.05 / noise.std() * 10 ** (-snr_db / 20))


@pytest.mark.parametrize("snr_db", [0, 20, 40])
def test_every_figure_is_that_of_the_noise_alone(snr_db):
    result, alone = rate(noisy(snr_db)), earwise.Sound(white_noise(3, 79 - snr_db), RATE)
    assert (result.measured_in, result.calibration.basis) == ("pauses", "speech")
    assert result.snr_db == pytest.approx(snr_db, abs=0.7)  # segments are padded
    assert result.level_dba == pytest.approx(earwise.sound_level(alone).dba, abs=0.7)
    assert result.spikes_per_s == pytest.approx(earwise.spike_density(alone).d5, rel=0.04)
    assert result.loudness_sone == pytest.approx(
        earwise.loudness(alone).sone[200:].mean(), rel=0.06
    )


@pytest.mark.parametrize(
    "family", ["steady", "fluctuating", "impulsive", "animal", "crowd", "music"]
)
def test_the_score_falls_as_noise_rises(shared, family):
    with (shared / "data/noise/index.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if (row["family"], row["split"]) == (family, "dev")
        ]
    for row in rows[:3]:
        noise = soundfile.read(shared / "data/noise" / row["path"])[0]
        scores = [
            rate(noisy(snr_db, noise, repeats=2)).intrusiveness for snr_db in (40, 30, 20, 10, 0)
        ]
        assert np.all(np.diff(scores) < -0.1), (row["path"], scores)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 100,
        lambda x: x * 3e4,
        lambda x: x + 0.2,
        lambda x: [x, -x],
        lambda x: [0 * x, x],
    ],
    ids=["40 dB quieter", "integer units", "offset", "opposite phase", "one side"],
)
def test_what_a_listener_could_undo_changes_nothing(change):
    changed, expected = rate(change(noisy(20))), rate(noisy(20))
    for name in ("intrusiveness", "level_dba", "snr_db", "spikes_per_s", "loudness_sone"):
        assert getattr(changed, name) == pytest.approx(getattr(expected, name), rel=0.015), name


def test_digital_silence_around_a_recording_does_not_dilute_its_noise():
    assert rate(np.pad(noisy(20), 30 * RATE)).level_dba == pytest.approx(
        rate(noisy(20)).level_dba, abs=1
    )


def test_the_echo_of_the_speech_is_not_noise():
    time_s = np.arange(RATE) / RATE
    room = np.random.default_rng(0).standard_normal(RATE) * 10 ** (-3 * time_s / 0.7)
    dry = in_turn([np.pad(phrase(voice), (0, RATE // 2)) for voice in VOICES], noise_db=-300)[0]
    wet = signal.fftconvolve(dry, room / np.linalg.norm(room))[: len(dry)]
    hiss = 3e-4 * np.random.default_rng(1).standard_normal(len(dry))
    assert rate(wet + hiss).intrusiveness == pytest.approx(rate(dry + hiss).intrusiveness, abs=0.15)


def test_noise_with_no_speech_is_rated_at_the_nominal_level():
    quiet, loud = (rate(white_noise(3, level_db)) for level_db in (30, 60))
    assert (loud.snr_db, loud.calibration.basis) == (None, "assumed")
    assert loud.level_dba == pytest.approx(60 + 105 - 94, abs=0.5)
    assert loud.intrusiveness < 2 < 3.5 < quiet.intrusiveness
    assert rate(white_noise(3, 60), level_db_spl=41).intrusiveness == pytest.approx(
        quiet.intrusiveness, abs=0.01
    )


def test_speech_with_no_pauses_is_rated_by_its_floor():
    speech = np.hstack([0.05 * phrase(voice) / phrase(voice).std() for voice in VOICES])
    hiss = 0.05 * np.random.default_rng(0).standard_normal(len(speech))
    for snr_db in (5, 20):
        result, with_pauses = rate(speech + hiss * 10 ** (-snr_db / 20)), rate(noisy(snr_db))
        assert (result.measured_in, result.worst_s) == ("floor", None)
        assert result.intrusiveness == pytest.approx(with_pauses.intrusiveness, abs=0.15)
        assert result.spikes_per_s == pytest.approx(with_pauses.spikes_per_s, rel=0.15)
    assert rate(speech).snr_db > 25  # the dips of clean speech are not silence


def test_speech_over_digital_silence_has_no_noise():
    result = rate(noisy(math.inf))
    assert result.intrusiveness > 4.9
    assert (result.spikes_per_s, result.snr_db) == (0, None)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("offset", [0, 0.1])
def test_nothing_is_measured_in_silence(offset):
    assert set(rate(np.full(RATE, offset)).to_dict().values()) == {None}


@pytest.mark.parametrize("seconds", [0.1, 0.15, 0.3, 0.6, 30.7, 34.5])
def test_every_length_gets_a_rating(seconds):
    assert 1 < rate(np.resize(conversation()[0][RATE:], round(seconds * RATE))).intrusiveness < 5


def test_one_short_bang_in_a_long_recording_counts_and_is_pointed_to():
    samples = noisy(45, repeats=20)
    start = 13 * (len(samples) - RATE) // 20 + RATE // 2  # in a pause
    quiet = rate(samples)
    samples[start : start + 1600] += 0.1 * np.random.default_rng(0).standard_normal(1600)
    sampled, everything = rate(samples), rate(samples, code_everything=True)
    assert sampled.worst_s[0] - 0.1 < start / RATE < sampled.worst_s[1]
    assert sampled.intrusiveness == everything.intrusiveness < quiet.intrusiveness - 0.5
    assert sampled.loudness_sone > 1.02 * quiet.loudness_sone
    for name in ("spikes_per_s", "mean_spikes_per_s", "loudness_sone"):
        assert getattr(sampled, name) == pytest.approx(getattr(everything, name), rel=0.05), name


def test_given_pauses_replace_the_detectors():
    samples = np.r_[white_noise(40, 40), white_noise(2, 60)]
    levels = [
        rate(samples, pauses_s=[span], full_scale_db_spl=94).level_dba
        for span in ((1, 39), (40, math.inf))
    ]
    np.testing.assert_allclose(levels, [40.3, 60.3], atol=0.2)  # curve A adds 0.3 dB to this band
    for pauses_s, message in (
        ([(2, 1)], "start < end"),
        ([1, 2], "pairs"),
        ([(50, 51)], "after its end"),
    ):
        with pytest.raises(earwise.EarwiseError, match=message):
            rate(samples, pauses_s=pauses_s)


def test_the_rules_for_segments_do_not_move_the_rating():
    sound = earwise.Sound(noisy(20), RATE)
    assert (
        earwise.listen(sound, padding_s=2).noise.to_dict() == earwise.intrusiveness(sound).to_dict()
    )


def test_the_shipped_constants_are_the_fit_to_the_freely_licensed_set(shared):
    fitted = fit_score(read_ratings(shared / "data/ratings/ratings.csv")["p835"])
    np.testing.assert_allclose(fitted, [score.MIDPOINT_DBA, score.SPREAD_DB], atol=0.15)


def unbroken(snr_db):
    speech = np.hstack([0.05 * phrase(voice) / phrase(voice).std() for voice in VOICES])
    return speech + 0.05 * 10 ** (-snr_db / 20) * np.random.default_rng(0).standard_normal(
        len(speech)
    )


@pytest.mark.parametrize(
    ("at", "n_zeros"), [(0, 2400), (-1, RATE), (3 * RATE, 2000), (3 * RATE, RATE)]
)
def test_digital_silence_does_not_hide_the_noise_under_unbroken_speech(at, n_zeros):
    padded = np.insert(unbroken(10), at, np.zeros(n_zeros))
    assert rate(padded).intrusiveness == pytest.approx(rate(unbroken(10)).intrusiveness, abs=0.1)


def test_one_sound_among_silent_pauses_is_not_the_whole_background():
    def with_burst(seconds):
        burst = np.pad(white_noise(seconds, 55), 10 * RATE)
        return rate(np.r_[unbroken(300), burst, unbroken(300)]).level_dba

    assert with_burst(0.6) - with_burst(0.4) == pytest.approx(10 * np.log10(0.6 / 0.4), abs=0.5)


def test_a_loud_event_in_a_pause_does_not_move_the_calibration():
    samples = np.r_[noisy(40), white_noise(20, 28)]
    before = rate(samples).calibration.full_scale_db_spl
    samples[-10 * RATE : -5 * RATE] += white_noise(5, 80, seed=1)
    assert rate(samples).calibration.full_scale_db_spl == pytest.approx(before, abs=2)


def test_a_short_given_pause_is_honoured_and_what_is_too_short_to_code_is_null():
    samples = np.r_[white_noise(2, 30), white_noise(0.1, 70)]
    result = rate(samples, pauses_s=zip([2], [2.1], strict=True), full_scale_db_spl=94)
    assert result.level_dba == pytest.approx(70.3, abs=0.5)
    assert (result.spikes_per_s, result.loudness_sone) == (None, None)


@pytest.mark.parametrize("kind", ["hiss", "hum", "swelling", "hiss, then hum"])
def test_forecasts_agree_with_measuring_every_pause(kind):
    time_s, hiss = np.arange(5 * RATE) / RATE, white_noise(5, 60)
    hum = 0.02 * np.sin(2 * np.pi * np.outer(time_s, [200, 400, 1000])).sum(axis=1) + hiss / 20
    samples = {
        "hiss": hiss,
        "hum": hum,
        "swelling": hiss * np.geomspace(0.1, 3, len(hiss)),
        "hiss, then hum": np.where(time_s < 2, hiss, hum),
    }[kind]
    quick, whole = (
        rate(samples, pauses_s=[(0, 5)], full_scale_db_spl=94, code_everything=flag)
        for flag in (False, True)
    )
    for name in ("spikes_per_s", "loudness_sone", "n5_sone"):
        assert getattr(quick, name) == pytest.approx(getattr(whole, name), rel=0.05), name
    assert quick.mean_spikes_per_s == pytest.approx(whole.mean_spikes_per_s, rel=0.15)
