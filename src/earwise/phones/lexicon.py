"""From words to phones: the CMU pronouncing dictionary, and a user's additions."""

import functools
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from importlib import metadata

from earwise.base.text import read_text
from earwise.errors import EarwiseError

SILENCE = "SIL"
PHONES = (
    SILENCE, "AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY", "F", "G",
    "HH", "IH", "IY", "JH", "K", "L", "M", "N", "NG", "OW", "OY", "P", "R", "S", "SH", "T", "TH",
    "UH", "UW", "V", "W", "Y", "Z", "ZH",
)  # fmt: skip
_WORD = r"[\w']+(?:[-.][\w']+)*"
_MISSING = "\nskur S K ER\n"  # the one test word of the experiments that CMU lacks

Pronunciation = tuple[str, ...]


class Lexicon:
    """The CMU dictionary's 126,000 words of American English, and any others.

    Parameters
    ----------
    extra : mapping or path, optional
        From words to their phones, such as `{"earwise": "IH R W AY Z"}`, or to a list of such
        strings; or a file with a word and its phones on each line. These replace CMU's entries.
        Case and stress marks are ignored.
    """

    def __init__(
        self, extra: Mapping[str, str | Iterable[str]] | str | os.PathLike[str] | None = None
    ) -> None:
        self._extra: dict[str, list[Pronunciation]] = {}
        if isinstance(extra, str | os.PathLike):
            for number, line in enumerate(read_text(extra).splitlines(), 1):
                fields = re.sub(r'#.*|^\s*;;;.*|[",;|]', " ", line).split()
                if fields:
                    self._add(fields[0], fields[1:], f"{os.fspath(extra)}, line {number}")
        else:
            for word, said in (extra or {}).items():
                ways = [said] if isinstance(said, str) else list(said)
                if len(ways) > 1 and not any(" " in way.strip() for way in ways):
                    raise EarwiseError(f"Lexicon: write the phones of {word!r} as one string.")
                for phones in ways:
                    self._add(word, phones.split(), "Lexicon")

    def _add(self, word: str, written: list[str], where: str) -> None:
        phones = tuple(phone.upper().rstrip("012") for phone in written)
        if not phones:
            raise EarwiseError(f"{where}: the word {word!r} has no phones.")
        if unknown := [phone for phone in phones if phone not in PHONES]:
            raise EarwiseError(
                f"{where}: {unknown[0]!r}, in the word {word!r}, is not one of the phones "
                f"{' '.join(PHONES[1:])}."
            )
        self._extra.setdefault(_headword(_plain(word)), []).append(phones)

    def pronunciations(self, word: str) -> list[Pronunciation]:
        """Each way to say `word`, as a tuple of phones. An unknown word is an `EarwiseError`."""
        word = _plain(word)
        # An apostrophe at either end may be a quotation mark, and a transcript loses its stops.
        for form in (word, word.strip("'"), f"{word}."):
            if found := self._extra.get(form) or self._extra.get(f"{form}."):
                return found
            if form in _cmu():
                return [tuple(phones.split()) for phones in _cmu()[form].split("\n")]
        if "-" in word.strip("-"):
            return [sum((self.pronunciations(part)[0] for part in word.split("-") if part), ())]
        raise EarwiseError(
            f"The word {word!r} is not in the pronouncing dictionary. Spell out numbers, and add "
            "other words with a lexicon of your own."
        )


LexiconSource = Lexicon | Mapping[str, str | Iterable[str]] | str | os.PathLike[str] | None


def as_lexicon(lexicon: LexiconSource) -> Lexicon:
    return lexicon if isinstance(lexicon, Lexicon) else Lexicon(lexicon)


def words_of(text: str) -> list[list[str]]:
    """The words of a transcript, without punctuation. `sir|stir` offers a choice in one place."""
    places = re.findall(rf"{_WORD}(?:\s*\|\s*{_WORD})*", _plain(text))
    return [re.findall(_WORD, place) for place in places if place.strip("'")]


def vocabulary_of(given: str | Iterable[str]) -> list[str]:
    """The different words in a text, or in several."""
    text = given if isinstance(given, str) else " ".join(given)
    return list(dict.fromkeys(word for choices in words_of(text) for word in choices))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("‘", "'")


def _headword(entry: str) -> str:
    """CMU numbers a word's later pronunciations: read(2)."""
    return entry.partition("(")[0]


@functools.cache
def _cmu() -> dict[str, str]:
    """Each word's pronunciations, a line each."""
    package = metadata.distribution("pocketsphinx")
    text = read_text(str(package.locate_file("pocketsphinx/model/en-us/cmudict-en-us.dict")))
    entries: dict[str, str] = {}
    for line in filter(None, (text + _MISSING).splitlines()):
        entry, phones = line.split(" ", 1)
        word = _headword(entry)
        entries[word] = f"{entries[word]}\n{phones}" if word in entries else phones
    return entries
