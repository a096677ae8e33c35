import functools
import itertools
import os
import threading
import warnings

import numpy as np
import pytest
import soundfile

import earwise
from earwise import EarwiseError, EarwiseWarning, Sound, separate
from earwise.ear.spectra import Spectra
from earwise.separation import two_ears
from earwise.separation.scoring import improvement_db
from earwise.speech.voices import SHIPPED
from tests.material import RATE, VOICES, phrase

AZIMUTHS = [60, 0, -45]


def said(seconds=2.5, rate_hz=RATE):
    each = (
        np.resize(np.roll(phrase(v), 9000 * i), round(seconds * RATE)) for i, v in enumerate(VOICES)
    )
    return [Sound(samples, RATE).resample(rate_hz) for samples in each]


@functools.cache
def dictionaries():
    return [earwise.learn_dictionary(SHIPPED / f"{voice}.opus") for voice in VOICES]


@functools.cache
def scene(ears="both", rate_hz=RATE, seconds=2.5):
    return earwise.render(said(seconds, rate_hz), AZIMUTHS, ears=ears, equal_levels=True)


def gain_db(found, truth):
    return improvement_db(list(found), truth.sources, truth.mixture)


def test_si_sdr_on_a_known_case():
    s, noise = np.tile([1.0, -1], 50), np.tile([1.0, 1, -1, -1], 25)
    assert earwise.si_sdr_db(7 * (s + 0.1 * noise) + 3, s) == pytest.approx(20)


@pytest.mark.parametrize("rate_hz", [8000, 22_050, 44_100])
@pytest.mark.parametrize("n", [1, 5000])
def test_spectra_invert(rate_hz, n):
    samples = np.random.default_rng(0).standard_normal((2, n), np.float32)
    spectra = Spectra(rate_hz)
    np.testing.assert_allclose(spectra.synthesise(spectra.analyse(samples), n), samples, atol=1e-5)
    assert spectra.frequencies_hz[1] == pytest.approx(15.625, rel=0.01)


def test_the_filter_against_matrix_algebra():
    rng = np.random.default_rng(0)
    x, m = rng.standard_normal((4, 2, 21)), rng.uniform(-0.57, 0.57, (3, 3, 21))
    shares, images = rng.random((3, 2, 21)), np.empty((3, 4, 2, 21), np.float32)
    sizes = two_ears._filter(*map(np.float32, (x, m, shares)), images)
    for t, f in np.ndindex(2, 21):
        parts = [
            s**2 * np.array([[1 + c, a + 1j * b], [a - 1j * b, 1 - c]]) / 2
            for s, (a, b, c) in zip(shares[:, t, f], m[..., f], strict=True)
        ]
        for i, part in enumerate(parts):
            wiener = part @ np.linalg.inv(sum(parts))
            image = wiener @ (x[::2, t, f] + 1j * x[1::2, t, f])
            np.testing.assert_allclose(
                images[i, ::2, t, f] + 1j * images[i, 1::2, t, f], image, atol=1e-4
            )
            power = np.vdot(image, image) + two_ears._DOUBT * np.trace(part - wiener @ part)
            assert sizes[i, t, f] == pytest.approx(np.sqrt(power.real), abs=1e-3)


@pytest.mark.parametrize("rate_hz", [8000, 16_000, 44_100])
@pytest.mark.parametrize(("ears", "least_db"), [("left", 3.5), ("right", 3.5), ("both", 14)])
def test_known_directions_at_any_rate(ears, least_db, rate_hz):
    truth = scene(ears, rate_hz)
    found = separate(truth.mixture, directions=AZIMUTHS, dictionaries=dictionaries(), ears=ears)
    assert gain_db(found, truth) > least_db
    assert (found.ears, {source.rate_hz for source in found}) == (ears, {rate_hz})
    np.testing.assert_allclose(sum(s.samples for s in found), truth.mixture.samples, atol=1e-6)


def test_with_no_options_talkers_are_counted_and_placed_from_left_to_right():
    found = separate(scene().mixture)
    np.testing.assert_allclose([d.azimuth_deg for d in found.directions], AZIMUTHS, atol=5)
    assert gain_db(found, scene()) > 12


def test_found_directions_go_to_the_dictionaries_that_fit_them():
    found = separate(scene().mixture, dictionaries=dictionaries()[::-1])
    np.testing.assert_allclose([d.azimuth_deg for d in found.directions], AZIMUTHS[::-1], atol=5)


def test_another_head_in_a_room(shared):
    room, head = earwise.watkins_room("near"), shared / "data/hrtf/mit-kemar.sofa"
    truth = earwise.render(said(5), AZIMUTHS, head=head, room=room, equal_levels=True)
    assert gain_db(separate(truth.mixture), truth) > 7


@pytest.mark.parametrize("kind", ["panned", "spaced", "a party on each channel"])
def test_ordinary_stereo(kind):
    a, b, _ = (s.samples[0] for s in said())
    images = {
        "panned": ([a, 0.4 * a], [0.5 * b, b]),
        "spaced": ([a, np.roll(a, 22)], [np.roll(b, 14), b]),
        "a party on each channel": ([a, 0 * a], [0 * b, b]),
    }[kind]
    mixture = np.sum(images, axis=0)
    assert improvement_db(separate(Sound(mixture, RATE)).sources, np.array(images), mixture) > 15


def test_one_direction_with_two_dictionaries():
    truth = earwise.render(said()[:2], [30, 30], equal_levels=True)
    assert (
        gain_db(
            separate(truth.mixture, directions=[30, 30], dictionaries=dictionaries()[:2]), truth
        )
        > 3
    )


@pytest.mark.parametrize("other", [1, -0.5, 0])
def test_two_channels_with_one_signal_are_one_ear(other):
    mono = scene("left").mixture
    expected = separate(mono, dictionaries=dictionaries())
    found = separate(
        Sound([other * mono.samples[0], mono.samples[0]], RATE), dictionaries=dictionaries()
    )
    np.testing.assert_allclose(found[1].samples[1], expected[1].samples[0], atol=1e-5)
    assert found.directions == [None] * 3


def test_one_ear_finds_directions_by_their_colouring():
    found = separate(scene("left").mixture, dictionaries=dictionaries(), head=earwise.Head())
    assert gain_db(found, scene("left")) > 2.5
    with pytest.warns(EarwiseWarning, match="only the head's colouring"):
        assert len(separate(scene("left").mixture, n_sources=3)) == 3
    with pytest.raises(EarwiseError, match="cannot be counted"):
        separate(scene("left").mixture)


@pytest.mark.parametrize(("ears", "solver"), [("left", "kl"), ("left", "l1"), ("both", "kl")])
def test_an_expected_source_gets_more(ears, solver):
    options = {
        "directions": AZIMUTHS,
        "dictionaries": dictionaries(),
        "solver": solver,
        "noise": 0.3,
    }
    plain, expecting = (
        separate(scene(ears, RATE, 0.5).mixture, expectation=e, **options)
        for e in (None, [1, 4, 1])
    )
    assert np.std(expecting[1].samples) > np.std(plain[1].samples)


@pytest.mark.parametrize("ears", ["left", "both"])
def test_pieces_join_without_a_seam_and_gain_does_not_matter(monkeypatch, ears):
    options, mixture = {"directions": AZIMUTHS, "dictionaries": dictionaries()}, scene(ears).mixture
    whole = separate(mixture, **options)
    monkeypatch.setattr("earwise.separation.separate._PIECE_FRAMES", 70)
    for gain in (1e-9, 1e9):
        pieces = separate(Sound(gain * mixture.samples, RATE), **options)
        assert earwise.si_sdr_db(pieces[0], whole[0]) > 40


@pytest.mark.filterwarnings("ignore::earwise.EarwiseWarning")
@pytest.mark.parametrize(
    ("n_channels", "n", "gain"), list(itertools.product((1, 2), (1, 3000), (0, 1)))
)
def test_tiny_and_silent_sounds(n_channels, n, gain):
    samples = gain * np.random.default_rng(0).standard_normal((n_channels, n))
    found = separate(Sound(samples, RATE), n_sources=2)
    np.testing.assert_allclose(found[0].samples + found[1].samples, samples, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"directions": [30, -330]}, "one direction .* and one dictionary"),
        ({"directions": [0, 90], "n_sources": 3}, "2 directions but 3 sources"),
        ({"n_sources": 99}, "2 to 8"),
        ({"expectation": [1, 2]}, "whose they are"),
        ({"ears": "both"}, "one channel"),
        (
            {"directions": [0, 90], "solver": "l1-exact", "head": earwise.Head()},
            "equality is infeasible",
        ),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(EarwiseError, match=message):
        separate(scene("left").mixture, **options)


def test_the_commands(earwise_command, tmp_path):
    scene("both", 44_100).mixture.save(tmp_path / "mix.wav")
    earwise_command("dictionary", SHIPPED / "john.opus", "--atoms", 50, "-o", "john.npz")
    done = earwise_command(
        "separate", "mix.wav", "--directions", "60,0,-45", "--dictionary", "john.npz", "-o", "out"
    )
    assert done.stdout.splitlines()[2].endswith("mix.3.wav\tfrom -45°, by both ears")
    expected = separate(
        tmp_path / "mix.wav", directions=AZIMUTHS, dictionaries=tmp_path / "john.npz"
    )
    for number, source in enumerate(expected, 1):
        samples, rate_hz = soundfile.read(tmp_path / f"out/mix.{number}.wav", dtype="float32")
        np.testing.assert_array_equal(samples.T, source.samples)
        assert rate_hz == 44_100


def test_the_command_overwrites_no_input_and_leaves_nothing_half_done(earwise_command, tmp_path):
    scene().mixture.save(tmp_path / "mix.wav")
    before = (tmp_path / "mix.wav").read_bytes()
    (tmp_path / "mix.2.wav").symlink_to(tmp_path / "mix.wav")
    assert "to be read" in earwise_command("separate", "mix.wav").stderr
    assert (
        "infeasible"
        in earwise_command("separate", "mix.wav", "--solver", "l1-exact", "-o", "out").stderr
    )
    assert (tmp_path / "mix.wav").read_bytes() == before
    assert not os.listdir(tmp_path / "out")  # noqa: PTH208


def test_the_command_replaces_and_removes_only_its_own_files(earwise_command, tmp_path):
    scene().mixture.save(tmp_path / "mix.wav")
    (tmp_path / "mix.4.wav").write_text("mine")
    for count in (3, 2):
        assert earwise_command("separate", "mix.wav", "--sources", count).exit_code == 0
    assert "it exists" in earwise_command("separate", "mix.wav", "--sources", 4).stderr
    assert sorted(path.name[4] for path in tmp_path.glob("mix.?.wav")) == ["1", "2", "4"]
    assert (tmp_path / "mix.4.wav").read_text() == "mine"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    scene().mixture.save(tmp_path / "mix.wav")
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(
        target=(tmp_path / "pipe").write_bytes,
        args=[(tmp_path / "mix.wav").read_bytes()],
        daemon=True,
    ).start()
    assert gain_db(separate(tmp_path / "pipe"), scene()) > 12


@pytest.mark.parametrize("second", ["a copy in hiss", "hiss alone", "a sample late"])
def test_stereo_from_one_place_leaves_the_work_to_the_dictionaries(second):
    mono = scene("left").mixture.samples[0]
    hiss = np.random.default_rng(0).normal(0, 0.01 * np.std(mono), len(mono))
    other = {"a copy in hiss": mono + hiss, "hiss alone": hiss, "a sample late": np.roll(mono, 1)}[
        second
    ]
    found = separate(Sound([mono, other], RATE), dictionaries=dictionaries())
    assert gain_db([source.samples[:1] for source in found], scene("left")) > 2.5


def test_a_dc_offset_changes_nothing_else():
    mixture = scene().mixture
    plain, offset = (separate(Sound(mixture.samples + np.c_[[dc, -dc]], RATE)) for dc in (0, 0.05))
    assert earwise.si_sdr_db(offset[0], plain[0]) > 40


@pytest.mark.parametrize("room", ["office-a", "auditorium", "basement-workshop"])
def test_two_talkers_are_counted_in_measured_rooms(shared, room):
    options = {
        "head": shared / "data/hrtf/mit-kemar.sofa",
        "room": shared / f"data/rooms/{room}.flac",
    }
    truth = earwise.render(said(6)[:2], [60, -30], equal_levels=True, **options)
    with warnings.catch_warnings(action="ignore"):
        found = separate(truth.mixture)
    np.testing.assert_allclose([d.azimuth_deg for d in found.directions], [60, -30], atol=12)
    assert gain_db(found, truth) > 1


def test_sound_from_all_around_gets_a_warning():
    tail = np.random.default_rng(0).standard_normal(RATE) * np.geomspace(1, 1e-3, RATE)
    with pytest.warns(EarwiseWarning) as caught:
        separate(earwise.render(said()[:2], [60, -30], room=Sound(tail, RATE)).mixture)
    assert "drown the direct sound" in str(caught[-1].message)


@pytest.mark.parametrize("command", ["dictionary", "adapt"])
def test_a_model_never_replaces_a_recording(earwise_command, tmp_path, command):
    for name in ("1.wav", "2.wav"):
        said()[0].save(tmp_path / name)
    assert "is not a model" in earwise_command(command, "-o", "1.wav", "2.wav").stderr
    assert (tmp_path / "1.wav").read_bytes() == (tmp_path / "2.wav").read_bytes()
