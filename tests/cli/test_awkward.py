"""Audio as people really save it."""

import csv
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pympi
import pytest
import soundfile

import earwise
from tests.material import SHARED

FOLDER = SHARED / "data/awkward"
ROWS = (
    list(csv.DictReader((FOLDER / "expected.csv").read_text("utf-8").splitlines()))
    if FOLDER.exists()
    else []
)
SAYS = {
    "length_zero.wav": "not properly finished",
    "phone.amr": "background was not kept",
    "clipped.flac": "clipped",
    "empty.wav": "empty",
    "text.wav": "not audio",
    "truncated_header.wav": "incomplete",
    "truncated_data.wav": "cut short",
    "truncated.flac": "cut short",
    "truncated.m4a": "incomplete",
    "no_audio.mp4": "no sound track",
    "nan_samples.wav": "0.25 s",
    "zero_samples.wav": "no samples",
    "ten_ms.wav": "10 ms, too short to judge; the minimum is 100 ms",
    "digital_silence.flac": "silent",
}
LOSSLESS = {
    row["file"]
    for row in ROWS
    if row["file"].endswith((".flac", ".caf")) and row["expect"] == "same"
}
LOSSLESS |= {"pcm_s24_extensible.wav", "float32.wav", "rf64.wav", "bwf_list_chunks.wav"}
N_SEGMENTS = {"truncated_data.wav": 2, "truncated.flac": 2, "digital_silence.flac": 0}


@pytest.fixture(scope="module")
def reference(shared):
    segments = earwise.detect_speech(FOLDER / "reference.wav").segments
    np.testing.assert_allclose(
        segments, np.loadtxt(FOLDER / "reference.txt", usecols=(0, 1)), atol=0.1
    )
    return segments


@pytest.fixture(scope="module")
def reference_noise(shared):
    return earwise.intrusiveness(FOLDER / "reference.wav").to_dict()


@pytest.mark.filterwarnings("ignore::earwise.EarwiseWarning")
@pytest.mark.parametrize("row", ROWS, ids=[row["name_to_try"] for row in ROWS])
def test_outcome(earwise_command, tmp_path, reference, reference_noise, row):
    name = row["name_to_try"]
    shutil.copy(FOLDER / row["file"], tmp_path / name)
    outputs = ["--labels", "out.rttm", "-o", "out.csv", "--report", "out.html"]
    outputs += ["--clips", "clips", "--joined", "out.wav"]
    done = earwise_command("listen", "--json", *outputs, "--", name)
    if row["expect"] == "error":
        assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert SAYS[name] in done.stderr.split(name, 1)[1]
        assert [path.name for path in tmp_path.rglob("*.*")] == [name]
        return
    result = json.loads(done.stdout)
    assert (done.exit_code, result["file"]) == (0, name)
    np.testing.assert_allclose(result["speech"], reference[: N_SEGMENTS.get(name)], atol=0.1)
    if row["file"] in LOSSLESS:
        for key in ("intrusiveness", "spikes_per_s", "level_dba", "loudness_sone", "snr_db"):
            assert result["noise"][key] == pytest.approx(reference_noise[key], rel=0.03), key
    assert (result["noise"]["intrusiveness"] is None) == (name == "digital_silence.flac")
    if row["expect"] == "warning":
        assert SAYS[name] in " ".join(result["warnings"])
        assert SAYS[name] in done.stderr
    elif name != "length_ffffffff.wav":  # FFmpeg cannot tell it from a file that was cut short
        assert result["warnings"] == []
    _check_outputs(earwise_command, name, result)


def _check_outputs(earwise_command, name, result):
    """Each is read back by other code than wrote it."""
    segments = np.reshape(result["speech"], (-1, 2))
    for labels in ("out.TextGrid", "out.txt", "labels.csv"):
        assert (
            name
            in earwise_command("listen", "--speech-only", "--labels", labels, "--", name).stdout
        )
    grid = pympi.Praat.TextGrid("out.TextGrid").get_tier("speech").get_intervals()
    turns = [line.split() for line in Path("out.rttm").read_text("utf-8").splitlines()]
    assert {(len(turn), turn[1]) for turn in turns} <= {(10, Path(name).stem.replace(" ", "_"))}
    table, rows = (
        list(csv.DictReader(Path(file).read_text("utf-8").splitlines()))
        for file in ("out.csv", "labels.csv")
    )
    for cell in (row["file"] for row in table + rows):
        assert (Path(cell), cell[0] in "=+-@") == (Path(name), False)
    for found in (
        [(a, b) for a, b, text in grid if text],
        [line.split("\t")[:2] for line in Path("out.txt").read_text().splitlines()],
        [(row["start_s"], row["end_s"]) for row in rows],
        [(turn[3], float(turn[3]) + float(turn[4])) for turn in turns],
    ):
        np.testing.assert_allclose(np.array(found, float).reshape(-1, 2), segments)

    original, clips = earwise.load(name), [*sorted(Path("clips").glob("*.wav")), "out.wav"]
    for clip, length_s in zip(
        clips, [*np.diff(segments).ravel(), np.diff(segments).sum()], strict=True
    ):
        info = soundfile.info(clip)
        assert (info.samplerate, info.channels) == (original.rate_hz, original.n_channels)
        assert info.duration == pytest.approx(length_s, abs=0.001)
    texts, page = [], HTMLParser()
    page.handle_data = texts.append
    page.feed(Path("out.html").read_text("utf-8"))
    assert {name, *result["warnings"]} <= set(texts)
