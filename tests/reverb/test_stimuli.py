import numpy as np
import pytest
import soundfile
from scipy import signal

from earwise import Carrier, EarwiseError, Sound, watkins_room
from earwise.sound.rooms import clarity_db, decay_time_s, with_clarity
from earwise.studies.sir_stir import SHIPPED
from tests.material import RATE

TEXT = "OK, next you'll get {} to click on"


def tone(dip_s=None, rate_hz=RATE):
    time_s = np.arange(rate_hz) / rate_hz
    envelope = 1 - 0.75 * (np.abs(time_s - dip_s) < 0.04) if dip_s else 1
    return Sound(envelope * np.sin(2 * np.pi * 1000 * time_s), rate_hz)


def test_a_continuum_imposes_a_warped_envelope_in_equal_ratios():
    steps = Carrier(tone(), 0.2, 0.4, 0.6).continuum(Carrier(tone(0.7, 22_050), 0.6, 0.8, 0.9))
    first = steps[0].sound.samples[0]
    assert 20 * np.log10(np.std(first) / 20e-6) == pytest.approx(48, abs=1e-3)
    gap, level = slice(4700, 4900), (1 - 0.08 * (1 - 0.25**2)) ** -0.5  # the dip lowers its RMS
    depths = [np.std(step.sound.samples[0, gap]) / np.std(first[gap]) for step in steps]
    np.testing.assert_allclose(depths, (0.25 * level) ** np.linspace(0, 1, 11), rtol=0.02)
    outside = np.r_[:3200, 9600:RATE]
    np.testing.assert_array_equal(steps[10].sound.samples[0, outside], first[outside])


@pytest.mark.parametrize("reverse", [False, True])
def test_word_and_context_each_go_through_their_own_room(reverse):
    clicks = np.zeros(RATE)
    clicks[[2000, 8000]] = 1
    context = Sound(np.r_[np.zeros(50), 8, np.zeros(99), 6], RATE)  # late, and not of unit energy
    test = Sound(np.r_[0.6, np.zeros(299), 0.8], RATE)
    wet = Carrier(Sound(clicks, RATE), 0.4, 0.5, 0.6).in_rooms(context, test, reverse=reverse)
    expected, way = np.zeros(RATE + 300 * (not reverse)), -1 if reverse else 1
    expected[[2000, 2000 + 100 * way, 8000, 8000 + 300 * way]] = 0.8, 0.6, 0.6, 0.8
    np.testing.assert_allclose(wet.samples[0], expected, atol=1e-6)


def test_the_low_pass_is_an_eighth_order_butterworth():
    click, nothing = Sound(signal.unit_impulse(RATE, 100), RATE), Sound([1.0], RATE)
    wet = Carrier(click, 0.4, 0.5, 0.6).in_rooms(nothing, nothing, low_pass_hz=2000)
    hz = np.array([500, 2000, 3000])
    expected = (1 + (np.tan(np.pi * hz / RATE) / np.tan(np.pi / 8)) ** 16) ** -0.5
    np.testing.assert_allclose(np.abs(np.fft.rfft(wet.samples[0]))[hz], expected, rtol=1e-4)


@pytest.mark.parametrize(("distance", "c50_db"), [("near", 18), ("far", 2)])
@pytest.mark.parametrize("rate_hz", [16_000, 48_000])
def test_watkins_rooms(distance, c50_db, rate_hz):
    h = watkins_room(distance, rate_hz).samples[0].astype(float)
    early, late = np.sum(h[: rate_hz // 20] ** 2), np.sum(h[rate_hz // 20 :] ** 2)
    assert (10 * np.log10(early / late), early + late) == pytest.approx((c50_db, 1), abs=1e-3)
    assert decay_time_s(h, rate_hz) == pytest.approx(0.96, abs=0.08)


def test_room_measures_agree_with_those_published_beside_the_responses(shared):
    for name, c50_db in (("near", 18), ("far", 2)):
        h = soundfile.read(shared / f"data/sir-stir/room_{name}.flac")[0]
        assert clarity_db(h, RATE) == pytest.approx(c50_db, abs=0.05)
        assert clarity_db(with_clarity(h, RATE, -4, tail_from_s=0.05), RATE) == pytest.approx(-4)
    for name, rt60_s in (("stairway", 1.06), ("club-hall", 2.51), ("auditorium", 0.38)):
        h = soundfile.read(shared / f"data/rooms/{name}.flac")[0]
        assert decay_time_s(h, RATE) == pytest.approx(rt60_s, rel=0.05)


@pytest.mark.parametrize("n_channels", [1, 2, 7])
def test_a_saved_sound_is_exact(tmp_path, n_channels):
    sound = Sound(np.random.default_rng(0).normal(0, 3, (n_channels, 70_000)), 44_100)
    sound.save(tmp_path / "a.WAV")
    samples, rate_hz = soundfile.read(tmp_path / "a.WAV", dtype="float32", always_2d=True)
    assert rate_hz == 44_100
    np.testing.assert_array_equal(samples.T, sound.samples)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Carrier(tone(), 0.5, 0.4, 0.6), "in that order"),
        (lambda: Carrier(tone(), 0.5, 0.6, 1.6), "within its 1.000 s"),
        (lambda: Carrier(Sound(np.zeros(RATE), RATE), 0.1, 0.2, 0.3), "silent"),
        (lambda: Carrier.aligned(tone(), "sir and sir", "sir"), "just once"),
        (
            lambda: Carrier(tone(), 0.1, 0.2, 0.3).in_rooms(tone(), tone(), low_pass_hz=9e3),
            "Nyquist",
        ),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(EarwiseError, match=message):
        call()


def test_the_command_writes_every_condition(earwise_command, tmp_path):
    paths = [SHIPPED / f"rms-carrier-{word}.opus" for word in ("sir", "stir")]
    words = ["--text", TEXT, "--word", "sir", "--word", "stir"]
    done = earwise_command("stimuli", *paths, *words, "--reverse", "--low-pass", 4000, "-o", "out")
    assert done.exit_code == 0
    assert len(list(tmp_path.glob("out/*.wav"))) == len(done.stdout.splitlines()) == 11 * 9
    sir, stir = (
        Carrier.aligned(p, TEXT.format(w), w) for p, w in zip(paths, ("sir", "stir"), strict=True)
    )
    rooms = [watkins_room(distance, sir.sound.rate_hz) for distance in ("near", "far")]
    expected = sir.continuum(stir)[7].in_rooms(*rooms, reverse=True, low_pass_hz=4000)
    written = soundfile.read(tmp_path / "out/step07.near-far.reversed.4000Hz.wav")[0]
    np.testing.assert_allclose(written, expected.samples[0], atol=1e-7)


def test_the_command_overwrites_no_input(earwise_command, tmp_path):
    tone().save(tmp_path / "a.wav")
    tone(0.5).save(tmp_path / "a.dry.wav")
    before = (tmp_path / "a.dry.wav").read_bytes()
    done = earwise_command(
        "stimuli", "a.wav", "--times", 0.1, 0.2, 0.3, "--far", "a.dry.wav", "-o", "."
    )
    assert "a file to be read" in done.stderr
    assert (tmp_path / "a.dry.wav").read_bytes() == before
