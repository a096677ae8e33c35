"""Synthesise the sentences that `earwise reproduce brain` runs on. They hold every phone.

python -m training.sentences
"""

from earwise.base.text import write_table
from earwise.sound.samples import RATE_HZ, unit_level
from earwise.studies.phonetics import SHIPPED
from training.channels import encode
from training.sir_stir import trimmed
from training.speakers import FLITE, PIPER, say

SENTENCES = [
    "The judge pushed a huge wooden wheel through the garage",
    "Both young boys usually enjoy fishing off that bridge",
    "Her mother measured out five cups of thick yellow soup",
    "Who took the cheap blue jacket from my chair",
    "A shy goat was looking down at their noisy dogs",
    "Please give each child another long orange ribbon now",
]


def main() -> None:
    SHIPPED.mkdir(exist_ok=True)
    rows = []
    for voice in (*FLITE, *PIPER):
        for number, samples in enumerate(say(voice, [f"{text}." for text in SENTENCES])):
            name, samples = f"{voice}-{number + 1}.opus", 0.05 * unit_level(trimmed(samples))
            (SHIPPED / name).write_bytes(encode(samples, "ogg", "libopus", RATE_HZ, 24_000))
            rows.append([name, voice, SENTENCES[number]])
    write_table(SHIPPED / "index.csv", ["path", "talker", "transcript"], rows)


if __name__ == "__main__":
    main()
