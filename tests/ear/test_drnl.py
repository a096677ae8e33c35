import numpy as np
import pytest
from scipy import signal

import earwise
from earwise import EarwiseError, EfferentLoop, Sound
from earwise.ear.dual_resonance import Drnl, log_spaced
from earwise.ear.stapes import DELAY, Stapes, middle_ear, outer_ear
from earwise.sound.samples import at_level
from tests.material import phrase, ragged


@pytest.fixture
def table(shared):
    folder = shared / "reference/reverberation"
    return lambda name: np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)


def velocity(stapes, frequencies_hz, rate_hz, attenuation_db):
    bank = Drnl.design(np.array(frequencies_hz, float), rate_hz)
    control = np.array([attenuation_db], float)
    return bank.process(stapes[None], bank.initial_state(1), control, True)[0].velocity[0]


def slow_drnl(stapes, cf, rate_hz, gains):
    """One channel, section by section, with a gain for each sample at the nonlinear path."""

    def gammatones(x, hz, width_hz, count):
        r = np.exp(-2 * np.pi * width_hz / rate_hz)
        q = r * np.cos(2 * np.pi * hz / rate_hz)
        b, a = np.array([1, -q, 0]), [1, -2 * q, r * r]
        b /= abs(signal.freqz(b, a, [hz], fs=rate_hz)[1][0])
        return signal.sosfilt([[*b, *a]] * count, x)

    def low_passes(x, hz, count):
        return signal.sosfilt(
            np.tile(signal.butter(2, hz, fs=rate_hz, output="sos"), (count, 1)), x
        )

    hz, width_hz = 10**-0.06762 * cf**1.01679, 10**0.03728 * cf**0.78563
    linear = low_passes(gammatones(10**4.20405 * cf**-0.47909 * stapes, hz, width_hz, 2), hz, 4)
    hz, width_hz = 10**-0.05252 * cf**1.0165, 10**-0.03193 * cf**0.77426
    x = gammatones(gains * stapes, hz, width_hz, 3)
    a, b = 10**1.40298 * cf**0.81916, 10**1.61912 * cf**-0.81867
    x = np.sign(x) * np.minimum(a * abs(x), b * abs(x) ** 0.25)
    return linear + low_passes(gammatones(x, hz, width_hz, 3), hz, 3)


def speech(level_db=48):
    return at_level(phrase("john"), level_db)


@pytest.mark.parametrize("rate_hz", [16_000, 48_000])
def test_ear_filters_match_the_toolbox(table, rate_hz):
    for name, design in (("outer", outer_ear), ("middle", middle_ear)):
        expected = table("ear_fir")[f"{name}_{rate_hz}"]
        np.testing.assert_allclose(design(rate_hz), expected, atol=0.002 * abs(expected).max())


@pytest.mark.parametrize("cf", [250, 1000, 4000])
@pytest.mark.parametrize(("column", "db"), [("att0", 0), ("att20", 20), ("linear", 400)])
def test_waveforms_match_the_toolbox(table, cf, column, db):
    rows = table("drnl_waveform")
    expected = rows[f"cf{cf}_{column}"]
    ours = velocity(rows["stapes"], [cf], 16_000, db)[:, 0]
    np.testing.assert_allclose(ours, expected, atol=1e-6 * abs(expected).max())


def test_tone_levels_match_the_toolbox(table):
    taps = table("ear_fir")
    for row in table("drnl_levels"):
        rate_hz = int(row["fs_hz"])
        time_s = np.arange(round(0.3 * rate_hz)) / rate_hz
        tone = np.sin(2 * np.pi * row["tone_hz"] * time_s) * np.minimum(time_s / 0.01, 1)
        tone *= 20e-6 * 10 ** (row["level_db_spl"] / 20) * 2**0.5
        theirs = np.convolve(taps[f"outer_{rate_hz}"], taps[f"middle_{rate_hz}"])
        routes = {
            0.001: signal.fftconvolve(tone, theirs)[: len(tone)],
            0.1: np.r_[np.zeros(DELAY), Stapes(rate_hz, 1).process(tone[None])[0]],
        }
        for db in (0, 10, 20, 30):
            for tolerance_db, stapes in routes.items():
                end = velocity(stapes, [row["cf_hz"]], rate_hz, db)[-rate_hz // 10 :]
                level_db = 10 * np.log10(np.mean(end**2))
                assert level_db == pytest.approx(row[f"att{db}_db"], abs=tolerance_db)


@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
def test_the_whole_ear_follows_its_formulas_under_changing_attenuation(rate_hz):
    rng, hop, cfs = np.random.default_rng(0), rate_hz // 100, [100, 730, 7500]
    sound = Sound(rng.standard_normal(60 * hop) * np.geomspace(1e-4, 0.3, 60 * hop), rate_hz)
    series = rng.uniform(0, 25, 60)
    result = earwise.drnl(
        sound, attenuation_db=series, frequencies_hz=cfs, rate_hz=rate_hz, keep_velocity=True
    )
    stapes = np.convolve(np.convolve(sound.samples[0], outer_ear(rate_hz)), middle_ear(rate_hz))
    gains = np.repeat(10 ** (-series / 20), hop)
    window = signal.get_window("hann", 2 * hop)
    for channel, cf in enumerate(cfs):
        expected = slow_drnl(stapes[DELAY:][: 60 * hop], cf, rate_hz, gains)
        ours = result.velocity[0, :, channel]
        np.testing.assert_allclose(ours, expected, atol=1e-7 * abs(expected).max())
        padded = np.pad(np.maximum(expected, 0), hop)
        means = [np.average(padded[i * hop : (i + 2) * hop], weights=window) for i in range(60)]
        levels = np.clip(20 * np.log10(np.add(means, 1e-30)) + 95, 0, 40)
        np.testing.assert_allclose(result.values[:, channel], levels, atol=1e-4)
    np.testing.assert_array_equal(result.attenuation_db, series)


def test_the_loop_sets_each_frame_from_the_second_before():
    result = earwise.drnl(speech(), attenuation_db=EfferentLoop(near=0.3, far=0.5, most_db=12))
    envelope = result.values.sum(axis=1, dtype=float)
    for frame, db in enumerate(result.attenuation_db):
        past = envelope[max(frame - 100, 0) : frame]
        ratio = past.mean() / past.max() if past.any() else 0
        assert db == pytest.approx(np.clip(9 * (ratio - 0.3) / 0.2, 0, 12), abs=1e-6)
    assert result.attenuation_db.max() > 3
    replayed = earwise.drnl(speech(), attenuation_db=result.attenuation_db)
    np.testing.assert_array_equal(replayed.values, result.values)


def test_blocks_do_not_change_the_result():
    pascals, bank = speech().samples.astype(float), Drnl.design(log_spaced(13), 16_000)
    whole, ears = Stapes(16_000, 1).process(pascals), Stapes(16_000, 1)
    pieces = [ears.process(block) for block in ragged(pascals, 1)]
    np.testing.assert_allclose(np.hstack(pieces), whole, atol=1e-12 * abs(whole).max())

    loop, state, patterns = EfferentLoop(near=0.2), bank.initial_state(1), []
    expected = bank.process(whole, state, loop)[0].pattern
    for block in ragged(whole, 2):
        response, state = bank.process(block, state, loop)
        patterns.append(response.pattern)
    np.testing.assert_array_equal(np.vstack(patterns), expected)


@pytest.mark.parametrize("other", [0, 1, -1])
def test_a_second_channel_that_adds_nothing_changes_nothing(other):
    samples = speech().samples[0]
    both = earwise.drnl(Sound([other * samples, samples], 16_000))
    # Opposite phase is rectified on the other half of each cycle.
    assert np.abs(both.values - earwise.drnl(speech()).values).mean() <= (0.2 if other < 0 else 0)


@pytest.mark.parametrize("n_samples", [1, 160, 161, 300])
def test_very_short_sounds_and_silence(n_samples):
    result = earwise.drnl(Sound(np.zeros(n_samples), 16_000), attenuation_db=EfferentLoop())
    assert np.asarray(result).shape == (-(-n_samples // 160), 80)
    assert not result.values.any()
    assert not result.attenuation_db.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frequencies_hz": [7800]}, "7,800 Hz would pass the Nyquist limit.*7,787 Hz"),
        ({"rate_hz": 8000}, "Nyquist"),
        ({"frequencies_hz": [np.nan]}, "from 20 Hz up"),
        ({"frequencies_hz": []}, "flat list"),
        ({"attenuation_db": -3}, "from 0 to 120 dB, got -3"),
        ({"attenuation_db": [1, np.nan]}, "got nan"),
        ({"attenuation_db": "loop"}, "flat list"),
        ({"attenuation_db": np.zeros(16_000)}, "one for each frame"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(EarwiseError, match=message):
        earwise.drnl(speech(), **options)
