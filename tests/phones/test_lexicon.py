import pytest

from earwise import EarwiseError, Lexicon
from earwise.phones.lexicon import words_of


def said(lexicon, word):
    return [" ".join(phones) for phones in lexicon.pronunciations(word)]


def test_the_dictionary():
    lexicon = Lexicon()
    assert said(lexicon, "Stir") == ["S T ER"]
    assert said(lexicon, "skur") == ["S K ER"]
    assert sorted(said(lexicon, "read")) == ["R EH D", "R IY D"]
    assert said(lexicon, "you’ll") == said(lexicon, "you'll")
    assert said(lexicon, "'stir'") == ["S T ER"]
    assert said(lexicon, "spur-stir") == ["S P ER S T ER"]
    with pytest.raises(EarwiseError, match="'glorbix' is not in the pronouncing dictionary"):
        lexicon.pronunciations("Glorbix")


def test_transcripts_as_people_type_them():
    assert words_of(" “OK,”  she said — sir | stir... twenty-two!\n") == [
        ["ok"], ["she"], ["said"], ["sir", "stir"], ["twenty-two"]
    ]  # fmt: skip
    assert words_of("' ... ?") == []


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café K AE F EY\nread R IY D\nread(2) R EY D\n", "utf-8"),
        (";;; mine\r\nCAFÉ  K AE0 F EY1\r\n\r\nRead\tr iy d # present\r\nread\tR EY D", "utf-16"),
        ('cafe\u0301,"K AE F EY"\nread;R IY D\nread,R,EY,D,,\n', "utf-8-sig"),
    ],
)
def test_a_users_file_adds_and_replaces(tmp_path, text, encoding):
    (tmp_path / "mine.txt").write_bytes(text.encode(encoding))
    lexicon = Lexicon(tmp_path / "mine.txt")
    assert said(lexicon, "café") == ["K AE F EY"]
    assert said(lexicon, "read") == ["R IY D", "R EY D"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a AH\nb B EE", "line 2: 'EE', in the word 'b'"),
        (b"word", "no phones"),
        (b"\xe9 EY", "UTF-8"),
    ],
)
def test_a_faulty_file(tmp_path, data, message):
    (tmp_path / "mine.txt").write_bytes(data)
    with pytest.raises(EarwiseError, match=message):
        Lexicon(tmp_path / "mine.txt")


def test_abbreviations_and_lists():
    assert said(Lexicon(), words_of("a.m.")[0][0]) == ["EY EH M"]
    assert said(Lexicon({"etc.": "EH T"}), words_of("etc.")[0][0]) == ["EH T"]
    with pytest.raises(EarwiseError, match="as one string"):
        Lexicon({"ear": ["IH", "R"]})
