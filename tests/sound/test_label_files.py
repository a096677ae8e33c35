import pytest
from praatio import textgrid

from earwise import EarwiseError
from earwise.sound.label_files import read_labels
from earwise.sound.pairing import labels_for, pair_labels

SPANS = [(0.5, 1.25), (3.0, 4.0)]
RTTM = "SPEAKER a 1 0.5 0.75 <NA> <NA> zoë <NA> <NA>\nSPEAKER a 1 3 1 <NA> <NA> b <NA> <NA>\n"


def read(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return read_labels(folder / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "0.5\t1.25\tzoë\n\\\t100\t4000\n2\t2\ta point\n3\t4\t\n5\t6\tnoise\n"),
        ("a.TXT", "Start\tEnd\tLabel\n\t\t\n0,5\t1,25\thello, there\n3,0\t4,0\tx"),
        ("a.txt", 'my labels,,\n"0,5","1,25",hello there\n3,4,"x"\n,,\n'),
        ("a.txt", "0,5;1,25;a\n3;4;b\n"),
        ("a.txt", "  0.5   1.25 a b\n3 4\n"),
        ("a.rttm", ";; made by hand\nSPKR-INFO a 1 <NA> <NA> <NA> unknown b <NA>\n" + RTTM),
        ("a.rttm", RTTM.replace(" ", "\t").replace(".", ",")),
        ("a.rttm", "type,file,channel,start,length\n" + RTTM.replace(" ", ",")),
        ("a.csv", "file;start_s;end_s\na.wav;0,5;1,25\na.wav;3;4\n"),
    ],
)
def test_labels_however_they_were_saved(tmp_path, name, text, ending, encoding):
    assert list(read(tmp_path, name, text.replace("\n", ending), encoding).values()) == [SPANS]


@pytest.fixture(params=["long_textgrid", "short_textgrid"])
def grid(tmp_path, request):
    made = textgrid.Textgrid()
    said = [(0.5, 1.25, 'she said "item [2]: 7" ! é'), (1.25, 2, "<sil>"), (3, 4, "12")]
    made.addTier(textgrid.IntervalTier("words", said, 0, 5))
    made.addTier(textgrid.PointTier("tones", [(2.5, "H*")], 0, 5))
    made.save(str(tmp_path / "made"), request.param, includeBlankSpaces=True)
    return (tmp_path / "made").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_textgrids(tmp_path, grid, encoding):
    assert read(tmp_path, "a.textgrid", grid.replace("\n", " \r\n\r\n"), encoding) == {"": SPANS}


def test_a_textgrid_that_was_cut_short(tmp_path, grid):
    with pytest.raises(EarwiseError, match="incomplete"):
        read(tmp_path, "a.TextGrid", grid[: grid.index('"12"')])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "1\t2\ta\n0:03.5\t0:04\tb", "line 2: expected 'start end label'"),
        ("a.txt", "0:03.5\t0:04\tb\n5\t6", "line 1: expected"),
        ("a.txt", "n/a\t1.25\ta\n3\t4", "line 1: expected"),
        ("a.txt", "#DIV/0!\t1.25\ta\n3\t4", "line 1: expected"),
        ("a.txt", "1 205,5\t1 206\ta", "line 1: expected"),
        ("a.txt", "1\t1.5\t2.5\tspeech", "three numbers"),
        ("a.txt", "1,5,2,5,speech", "three numbers"),
        ("a.csv", "file,start_s,end_s\na,1,2\n,3,4", "on every row"),
        ("a.txt", "Notes on this recording.", "no line has the form"),
        ("a.txt", "2\t1\ta", "cannot run from 2 to 1"),
        ("a.rttm", "SPEAKER my file 1 0.5 0.75 <NA>\n", "line 1: expected"),
        ("a.rttm", "SPEAKER a 1 nan 1\n" + RTTM, "line 1: expected"),
        ("a.json", "{}", "extension"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, name, text, message):
    with pytest.raises(EarwiseError, match=message):
        read(tmp_path, name, text)


def test_labels_go_only_to_the_recording_that_they_name(tmp_path):
    found = read(tmp_path, "all.csv", "file,start_s,end_s,label\na.wav,1,2,speech\nb.wav,1,2,<p:>")
    assert found == {"a.wav": [(1, 2)], "b.wav": []}
    assert labels_for("calls/a.wav", tmp_path / "all.csv", alone=True) == [(1, 2)]
    assert pair_labels(["b.wav"], [tmp_path / "all.csv"]) == {"b.wav": []}
    read(tmp_path, "x.rttm", RTTM)
    with pytest.raises(EarwiseError, match="names other recordings"):
        labels_for("b.wav", tmp_path / "x.rttm", alone=False)
    assert read(tmp_path, "a.txt", "3\t4\tsilence\ta comment\n5 6 no speech") == {"": []}
