"""Clean speech to mix with noise: the synthetic voices that ship, or a user's own."""

import contextlib
import os
from collections import defaultdict
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.excerpts import excerpts
from earwise.sound.scenes import Talk
from earwise.sound.sources import Sounds, Source, each_source, name_of

SHIPPED = Path(__file__).with_name("spoken")
_MOST_EXCERPTS = 500
_LEAST_S = 10


def read_voices(speech: Sounds | None) -> list[tuple[Source, Talk]]:
    """A bounded sample of the speech, labelled by its energy, each piece with its source."""
    sources, talks = each_source(SHIPPED if speech is None else speech), []
    for number, _, samples in excerpts(sources, _MOST_EXCERPTS)[0]:
        with contextlib.suppress(EarwiseError):  # too short to hold a word
            talks.append((sources[number], Talk.from_clean(samples)))
    if (total_s := sum(talk.labels.sum() for _, talk in talks) / FRAMES_PER_S) < _LEAST_S:
        name = name_of(sources[0]) if len(sources) == 1 else "The speech"
        raise EarwiseError(
            f"{name}: there are {total_s:.1f} s of speech, and {_LEAST_S} are needed."
        )
    return talks


def read_talkers(folder: str | os.PathLike[str] | None) -> list[list[Talk]]:
    """`read_voices` by talker. A talker is a first subfolder, or else a file."""
    talkers = defaultdict(list)
    for source, talk in read_voices(folder):
        path = Path(name_of(source))
        talkers[path.relative_to(folder or path.parent).parts[:1]].append(talk)
    return list(talkers.values())
