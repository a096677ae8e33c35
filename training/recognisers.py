"""Rebuild the three recognisers that ship, from a folder of transcribed English.

The folder's index.csv needs the columns path and transcript. Only its training split is used, and
of that only utterances of three words or more that are all in the dictionary.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from earwise.errors import EarwiseError
from earwise.phones.lexicon import Lexicon, words_of
from earwise.phones.recogniser import Recogniser, Shipped, Utterance, shipped_path
from earwise.phones.transcript import Transcript
from earwise.reverb.stimuli import low_passed, watkins_room
from earwise.sound.rooms import reverberate
from earwise.sound.samples import RATE_HZ, mono
from earwise.sound.sound import Sound
from training.corpus import entries

_LOW_PASS_HZ = 4000
_LEFT_OUT = ("speechocean", "emodb")  # learners' prompts, which they do not always say; German


def transcribed(folder: Path) -> Iterator[tuple[np.ndarray, str]]:
    for path, _, text in entries(folder, "train", by_group=True):
        try:
            Transcript.parse(text, Lexicon())
        except EarwiseError:
            continue
        if len(words_of(text)) >= 3 and not set(_LEFT_OUT) & set(path.parts):
            yield mono(path), text


def rendered(speech: list[tuple[np.ndarray, str]], kind: Shipped) -> Iterator[Utterance]:
    """Each utterance gets rooms of its own, so that no room's fine structure is learned."""
    for seed, (samples, text) in enumerate(speech, 1):
        if kind == "dry":
            yield Sound(samples, RATE_HZ), text
            continue
        narrow = low_passed(samples, _LOW_PASS_HZ, RATE_HZ)
        near, far = (
            Sound(reverberate(narrow, watkins_room(distance, seed=seed).samples[0]), RATE_HZ)
            for distance in ("near", "far")
        )
        yield (near, far) if kind == "near-far" else near, text


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    speech = list(transcribed(folder))
    print(f"{len(speech)} utterances, {sum(len(s) for s, _ in speech) / RATE_HZ / 60:.0f} minutes")
    for kind, features in (("dry", "mfcc"), ("near-far", "mfcc"), ("efferent", "auditory")):
        Recogniser.train(rendered(speech, kind), features=features).save(shipped_path(kind))
        print(shipped_path(kind), flush=True)


if __name__ == "__main__":
    main()
