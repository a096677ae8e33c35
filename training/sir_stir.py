"""Synthesise the utterances that `earwise reproduce reverberation` runs on.

python -m training.sir_stir
"""

import csv

import numpy as np

from earwise.sound.samples import RATE_HZ, unit_level
from earwise.studies.poster_tables import WORDS
from earwise.studies.sir_stir import SHIPPED
from training.channels import encode
from training.speakers import FLITE, PIPER, say

CONTEXTS = {
    "1": "nobody wanted {} today",
    "2": "children repeat {} aloud",
    "3": "we remember {} now",
    "4": "you typed {} again",
    "5": "women prefer {} anyway",
    "carrier": "OK, next you'll get {} to click on",
}


def trimmed(samples: np.ndarray) -> np.ndarray:
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    return np.pad(samples, RATE_HZ // 20)[loud[0] : loud[-1] + RATE_HZ // 10]


def main() -> None:
    SHIPPED.mkdir(exist_ok=True)
    said = [
        (context, word, text.format(word))
        for context, text in CONTEXTS.items()
        for word in (("sir", "stir") if context == "carrier" else WORDS)
    ]
    with (SHIPPED / "index.csv").open("w", newline="") as file:
        index = csv.writer(file, lineterminator="\n")
        index.writerow(["file", "voice", "context", "word", "text"])
        for voice in (*FLITE, *PIPER):
            sounds = say(voice, [text for *_, text in said], stretch=1.15)
            for (context, word, text), samples in zip(said, sounds, strict=True):
                name = f"{voice}-{context}-{word}.opus"
                samples = 0.05 * unit_level(trimmed(samples))
                (SHIPPED / name).write_bytes(encode(samples, "ogg", "libopus", RATE_HZ, 32_000))
                index.writerow([name, voice, context, word, text])


if __name__ == "__main__":
    main()
