"""Synthesise the speech that `earwise adapt` mixes with a user's background.

    python -m training.mixing_speech VOICES

VOICES is the folder of that name in kokoro-js 1.2.1, the package of Kokoro's makers.
"""

from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np

from earwise.sound.samples import RATE_HZ
from earwise.sound.scenes import Talk, pick
from earwise.speech.voices import SHIPPED
from training.channels import encode
from training.speakers import PIPER, say, say_with_kokoro

OPENINGS = """Well,|Honestly,|Last Thursday|Of course|Oh,|Sooner or later|Yes, and|By midnight|No,
Perhaps|I think|Just then|Look,|Every autumn|She says that|For some reason|Hmm,|After lunch"""
SUBJECTS = """my younger brother|the judge|a thin yellow dog|nobody|your neighbour
both of the nurses|the old fisherman|we|Joshua|half the village|an engineer from Rome
the children|they|our usual driver|that shy woman|the chief of police|you
six noisy boys|her mother|a stranger"""
DEEDS = """fixed|measured|threw away|paid for|asked about|never wanted|chose|pushed
climbed over|enjoyed|forgot|burned|was looking at|hid|drew|carried|laughed at|should have moved
washed|sold"""
THINGS = """the kitchen window|twelve boxes of cheese|a huge wooden wheel|all the blue flowers
my favourite jacket|the garage roof|a bowl of soup|those heavy books|the only ladder|it
thirty five sheep|a piece of orange cloth|the morning paper|everything|a broken violin"""
ENDINGS = """.|.|?|!|, didn't they?| again.| near the bridge.| without a word.|, as usual.| in June.
 before the storm.|, and then went home.| for nothing!| on the way to school.|, I suppose."""
REPLIES = (
    """Yes.|No!|Okay.|Really?|Thank you.|Stop.|Hello?|Seven.|Not yet.|Why?|Right.|Over here!"""
)


def line(rng: np.random.Generator) -> str:
    def one(choices: str) -> str:
        return pick(choices.replace("\n", "|").split("|"), rng)

    if rng.random() < 0.15:
        return one(REPLIES)
    opening = one(OPENINGS) * (rng.random() < 0.6)
    return f"{opening} {one(SUBJECTS)} {one(DEEDS)} {one(THINGS)}{one(ENDINGS)}".strip()


def write(voice: str, said: Iterable[np.ndarray]) -> None:
    gap = np.zeros(round(0.6 * RATE_HZ), dtype=np.float32)
    pieces = [part for samples in said for part in (0.05 * Talk.from_clean(samples).samples, gap)]
    coded = encode(np.hstack(pieces), "ogg", "libopus", RATE_HZ, 20_000)
    (SHIPPED / f"{voice}.opus").write_bytes(coded)


def write_kokoro(voice: Path) -> None:
    rng = np.random.default_rng(list(voice.stem.encode()))
    write(voice.stem, (say_with_kokoro(voice, line(rng), rng.uniform(0.75, 1.1)) for _ in range(5)))


@click.command(help=__doc__)
@click.argument("voices", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(voices: Path) -> None:
    rng = np.random.default_rng(0)
    SHIPPED.mkdir(exist_ok=True)
    for voice in PIPER:
        stretches = (0.9, 1.05, 1.25)
        write(voice, (x for s in stretches for x in say(voice, [line(rng) for _ in range(13)], s)))
    for path in sorted(voices.glob("*.bin")):
        write_kokoro(path)


if __name__ == "__main__":
    main()
