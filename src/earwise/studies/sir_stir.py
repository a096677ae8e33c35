"""The utterances of the reverberation experiments: those that ship, or a user's own."""

import os
from dataclasses import dataclass
from pathlib import Path

from earwise.base.arguments import require_choice
from earwise.base.text import file_beside, read_number, read_table
from earwise.errors import EarwiseError
from earwise.phones.lexicon import Lexicon
from earwise.reverb.stimuli import Carrier, place_of
from earwise.sound.samples import RATE_HZ
from earwise.studies.poster_tables import WORDS

SHIPPED = Path(__file__).with_name("utterances")
_TIMES = ("test_start_s", "vowel_start_s", "test_end_s")


@dataclass(frozen=True)
class Item:
    voice: str
    context: str
    word: str
    text: str
    carrier: Carrier


def read_items(folder: str | os.PathLike[str], lexicon: Lexicon) -> list[Item]:
    """The rows of a folder's `index.csv`, at 16 kHz. Times that it lacks are found by alignment."""
    table = Path(folder, "index.csv") if os.path.isdir(folder) else Path(folder)
    items = []
    for where, row in read_table(table, ("file", "voice", "context", "word", "text"), _TIMES):
        path, word = file_beside(table, row["file"], where), row["word"].lower()
        times_s = None
        if any(row.get(name) for name in _TIMES):
            times_s = [read_number(row.get(name, ""), name, where, least=0) for name in _TIMES]
        try:
            require_choice("word", word, WORDS)
            place_of(word, row["text"])
            if times_s:
                carrier = Carrier(path, *times_s)
            else:
                carrier = Carrier.aligned(path, row["text"], word, lexicon=lexicon)
        except EarwiseError as error:
            raise EarwiseError(f"{where}: {error}") from None
        voice, context = row["voice"].casefold(), row["context"].casefold()
        items.append(Item(voice, context, word, row["text"], carrier.resample(RATE_HZ).at_level()))
    if not items:
        raise EarwiseError(f"{table}: it lists no utterances.")
    return items
