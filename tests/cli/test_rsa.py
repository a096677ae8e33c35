import csv
import json

import mne
import numpy as np
import pytest
import soundfile

import earwise
from earwise import brain
from earwise.studies import planted
from tests.material import RATE, VOICES, phrase

SUBJECTS = [f"s{n}" for n in range(planted.N_SUBJECTS)]
OPTIONS = ["--words", "words", "--mesh", "mesh.npz", "--radius", 8, "--lags", "0,0.09", "-o", "out"]


@pytest.fixture
def study(tmp_path):
    """Listeners who carry the bottleneck in the last quarter of a grid, at 60 ms."""
    (tmp_path / "words").mkdir()
    words = {f"{v} {n}": phrase(v)[n * 3000 :][:1600] for v in VOICES for n in range(5)}
    for name, samples in words.items():
        soundfile.write(tmp_path / f"words/{name}.flac", samples, RATE)
    network, grid = earwise.SpeechNetwork.default(), planted.grid()
    layer = np.stack(
        [network.layers(earwise.Sound(s, RATE))["L7"].values for s in words.values()], 1
    )
    plant = planted.Plant(layer / layer.std(), np.arange(48, 64), 6)
    subjects = planted.listeners(grid.positions_mm, [plant], 0.5, 10, np.random.default_rng(0))
    for folder, subject in zip(SUBJECTS, subjects, strict=True):
        (tmp_path / folder).mkdir()
        for name, data in zip(words, subject.data, strict=True):
            estimate = mne.SourceEstimate(1e-11 * data, [np.arange(64), np.arange(0)], 0, 0.005)
            estimate.save(tmp_path / folder / name, verbose="error")
    positions_mm = grid.positions_mm[:, [2, 0, 1]]
    np.savez(tmp_path / "mesh.npz", lh_positions_mm=positions_mm, lh_triangles=grid.triangles)


def test_from_words_and_estimates_to_maps_that_mne_reads(earwise_command, study, tmp_path):
    done = earwise_command("rsa", *SUBJECTS, *OPTIONS, "--json")
    peaks = {peak["model"]: peak for peak in map(json.loads, done.stdout.splitlines())}
    assert list(peaks) == ["FBK", "L2", "L3", "L4", "L5", "L6", "L7", "TRI"]
    assert max(peaks, key=lambda name: peaks[name]["r"]) == "L7"
    assert peaks["L7"]["lag_s"] == pytest.approx(0.06, abs=0.011)
    assert (int(peaks["L7"]["place"][3:]) >= 48, peaks["L7"]["p"]) == (True, 1 / 1024)

    maps = brain.Maps.load("out/maps.npz")
    written = mne.read_source_estimate("out/L7-t")
    np.testing.assert_allclose(written.lh_data, maps.t[6], rtol=1e-6)
    np.testing.assert_allclose(written.times, maps.fits.lags_s, atol=1e-7)
    expected = np.flatnonzero(maps.significant[6].any(axis=1))
    np.testing.assert_array_equal(mne.read_label("out/L7-lh.label").vertices, expected)
    with (tmp_path / "out/significant.csv").open(newline="") as file:
        assert len(list(csv.DictReader(file))) == maps.significant.sum()
    assert {p.stem for p in tmp_path.glob("out/*.png")} == {"maps", "sizes-lh", "peaks-lh"}

    shown = earwise_command(
        "rsa", *SUBJECTS, *OPTIONS, "-m", "drnl,L7", "--mask", "out/L7-lh.label"
    )
    assert "Peaks of fit in 10 subjects" in shown.stdout
    assert len(brain.Maps.load("out/maps.npz").fits.space.names) == len(expected)


def test_a_second_run_removes_only_what_the_first_wrote(earwise_command, study, tmp_path):
    command, out = ["rsa", *SUBJECTS, *OPTIONS, "--permutations", 99], tmp_path / "out"
    earwise_command(*command, "-m", "FBK,L7")
    own = {"FBK-t-lh.stc", "sizes.png", "L2-lh.label"}
    for name in own:
        (out / name).write_text("a user's")
    assert earwise_command(*command, "-m", "L6", "--mask", "out/L7-lh.label").exit_code == 0
    others = {path.name for path in out.glob("*-[lr]h.[sl]*") if not path.match("L6-*")}
    assert others == {"FBK-t-lh.stc", "L2-lh.label", "L7-lh.label"}
    assert all((out / name).read_text() == "a user's" for name in own)


def test_a_missing_word_is_named_and_can_be_left_out(earwise_command, study, tmp_path):
    (tmp_path / "words/john 3.flac").unlink()
    done = earwise_command("rsa", *SUBJECTS, *OPTIONS)
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert "s0: there is no word or model for its conditions 'john 3'" in done.stderr
    (tmp_path / "c.txt").write_text(
        "\r\n".join(p.stem for p in tmp_path.glob("words/*")), "utf-8-sig"
    )
    done = earwise_command(
        "rsa", *SUBJECTS, *OPTIONS, "--conditions", "c.txt", "-m", "L7", "--json"
    )
    assert json.loads(done.stdout)["p"] == 1 / 1024


def test_a_models_name_stays_text(earwise_command, study, tmp_path):
    rng = np.random.default_rng(0)
    np.savez("=$a^$.npz", **{p.stem: rng.normal(size=(4, 6)) for p in tmp_path.glob("words/*")})
    assert earwise_command("rsa", *SUBJECTS, *OPTIONS[2:], "-m", "=$a^$.npz").exit_code == 0
    assert (tmp_path / "out/peaks.csv").read_text().splitlines()[1].startswith("'=$a^$,")
