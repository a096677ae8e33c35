"""Beeston, Brown and Watkins: two models of how listeners compensate for reverberation."""

import os
from collections.abc import Callable

from earwise.errors import EarwiseError
from earwise.phones.lexicon import Lexicon
from earwise.reverb.stimuli import low_pass, two_rooms
from earwise.sound.samples import RATE_HZ
from earwise.sound.sources import Source
from earwise.studies import boundary_claims, confusion_claims
from earwise.studies.claims import Study, stepping
from earwise.studies.four_words import four_words
from earwise.studies.poster_tables import WORDS
from earwise.studies.sir_stir import SHIPPED, read_items


def reproduce(
    utterances: str | os.PathLike[str] | None = None,
    *,
    near: Source | None = None,
    far: Source | None = None,
    low_pass_hz: float = 4000,
    lexicon: Lexicon | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Study:
    """Check every claim, on the synthetic utterances that ship or on a folder of others.

    Each voice's "sir" and "stir" in one context make a continuum. Contexts with all four words
    make the four-word task, which needs two voices or more.
    """
    low_pass(low_pass_hz, RATE_HZ)
    rooms = two_rooms(near, far, RATE_HZ)
    lexicon = lexicon or Lexicon()
    items = read_items(utterances or SHIPPED, lexicon)
    said = {(item.voice, item.context, item.word): item.carrier for item in items}
    pairs = [
        (carrier, said[voice, context, "stir"])
        for (voice, context, word), carrier in said.items()
        if word == "sir" and (voice, context, "stir") in said
    ]
    whole = {c for _, c, _ in said if {w for _, other, w in said if other == c} == set(WORDS)}
    tested = [item for item in items if item.context in whole]
    n_voices = len({item.voice for item in tested})
    if not pairs or n_voices < 2:
        raise EarwiseError(
            f"{utterances}: the study needs a voice that says 'sir' and 'stir' in one context, "
            f"and two voices or more in contexts that have all of {', '.join(WORDS)}."
        )

    advance = stepping(progress, len(pairs) + 4 * n_voices)
    boundaries = boundary_claims.find_boundaries(pairs, rooms, advance)
    tables = four_words(tested, rooms, low_pass_hz, lexicon, lambda: advance(4))
    return Study(
        [
            *boundary_claims.boundary_claims(boundaries),
            *boundary_claims.ear_claims(pairs, rooms),
            *confusion_claims.recogniser_claims(tables),
            *confusion_claims.printed_claims(),
        ],
        [boundary_claims.boundary_table(boundaries), *confusion_claims.confusion_tables(tables)],
    )
