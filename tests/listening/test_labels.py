import csv
from pathlib import Path

import numpy as np
import pympi
import pytest

import earwise

SEGMENTS = [(0.0, 1.25), (2.003, 4.5)]
NAMES = [
    "team meeting 1.wav",
    "año_会議.wav",
    'say "hi", twice.wav',
    "two\nlines.wav",
    "1505.118.wav",
]


def heard(name, segments=SEGMENTS):
    speech = earwise.Speech(segments, np.zeros(500), 5.0, confidence=[0.95] * len(segments))
    return earwise.Listening(name, speech, earwise.Noise(), earwise.Room(), [])


def test_rttm_has_ten_fields_whatever_the_name(tmp_path):
    earwise.write_labels(map(heard, NAMES), tmp_path / "a.rttm")
    rows = [line.split() for line in (tmp_path / "a.rttm").read_text("utf-8").splitlines()]
    assert [row[1] for row in rows[::2]] == [
        "team_meeting_1", "año_会議", 'say_"hi",_twice', "two_lines", "1505.118",
    ]  # fmt: skip
    assert " ".join(rows[1]) == "SPEAKER team_meeting_1 1 2.003 2.497 <NA> <NA> speech 0.950 <NA>"
    assert {len(row) for row in rows} == {10}


def test_csv_keeps_names_and_starts_no_formula(tmp_path):
    names = [*NAMES, "=1+1.wav", "-take.wav", "+1.wav", "@home.wav", "\t=1.wav"]
    earwise.write_labels(map(heard, names), tmp_path / "a.CSV")
    with (tmp_path / "a.CSV").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [Path(row["file"]) for row in rows[::2]] == list(map(Path, names))
    assert not [row for row in rows if row["file"][0] in "=+-@\t"]
    assert [(float(row["start_s"]), float(row["end_s"])) for row in rows[:2]] == SEGMENTS


@pytest.mark.parametrize("segments", [SEGMENTS, [], [(0.0, 5.0)]])
def test_textgrid_read_by_another_library(tmp_path, segments):
    earwise.write_labels(heard(None, segments), tmp_path / "a.textgrid")
    grid = pympi.Praat.TextGrid(str(tmp_path / "a.textgrid"))
    intervals = list(grid.get_tier("speech").get_intervals())
    assert [(start, end) for start, end, text in intervals if text == "speech"] == segments
    assert sum(end - start for start, end, _ in intervals) == pytest.approx(grid.xmax) == 5


def test_audacity(tmp_path):
    earwise.write_labels(heard("a.wav"), tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == "0.000\t1.250\tspeech\n2.003\t4.500\tspeech\n"


@pytest.mark.parametrize(
    ("name", "message"), [("a.txt", "one recording"), ("a.srt", r"\.rttm, \.csv")]
)
def test_an_unfit_format_writes_nothing(tmp_path, name, message):
    with pytest.raises(earwise.EarwiseError, match=message):
        earwise.write_labels(map(heard, NAMES), tmp_path / name)
    assert not list(tmp_path.iterdir())
