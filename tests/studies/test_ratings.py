import pytest

from earwise import EarwiseError
from earwise.studies.ratings import read_ratings

CLEAN = "path,rating,ci95\n" + "".join(f"{n}.wav,{n}.5,0.25\n" for n in range(6))


@pytest.fixture
def read(tmp_path):
    for n in range(6):
        (tmp_path / f"{n}.wav").touch()

    def run(text, encoding="utf-8"):
        (tmp_path / "mine.csv").write_bytes(text.encode(encoding))
        return read_ratings(tmp_path / "mine.csv")

    return run


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".5", ",5").replace("0.25", "0,25"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("path", "Path"),
        "Listening test,,\n\n" + CLEAN.replace("\n", ",\n") + ",,\n",
    ],
    ids=["clean", "Windows", "decimal commas", "tabs", "typed", "title and empty cells"],
)
def test_tables_as_people_save_them(read, text):
    assert [(c.path.name, c.rating, c.ci95) for c in read(text)["mine"]] == [
        (f"{n}.wav", n + 0.5, 0.25) for n in range(6)
    ]


def test_intervals_from_the_votes(read):
    clips = read("path,rating,std,votes\n" + "".join(f"{n}.wav,4,0.7763,13\n" for n in range(6)))
    assert clips["mine"][0].ci95 == pytest.approx(2.179 * 0.7763 / 13**0.5, rel=1e-3)  # Student's t


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rating", "mos", "columns 'path' and 'rating'"),
        ("2.5", "n/a", "line 4: rating .* 'n/a'"),
        ("2.5", "nan", "line 4"),
        ("2.5,0.25", "2.5,", "line 4: ci95"),
        ("2.5", "2,5", "line 4: more cells"),
        ("3.wav", "9.wav", "line 5: .*'9.wav'"),
        ("5.wav,5.5,0.25\n", "", "has 5 clips"),
        ("ci95", "rating", "two columns"),
    ],
)
def test_faults_name_their_line(read, old, new, message):
    with pytest.raises(EarwiseError, match=message):
        read(CLEAN.replace(old, new))


def test_another_encoding_is_named(read):
    with pytest.raises(EarwiseError, match="UTF-8"):
        read(CLEAN + "\né", "cp1252")
    assert read(CLEAN, "utf-16") == read(CLEAN, "utf-8")
