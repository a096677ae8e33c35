"""Synthesise the demo recording, and the clean voices that the tests use.

python -m training.demo
"""

from pathlib import Path

import numpy as np
from scipy import signal

from earwise.listening import DEMO
from earwise.sound.activity import FRAMES_PER_S, runs
from earwise.sound.rooms import reverberate, synthetic_room
from earwise.sound.samples import HOP, RATE_HZ, unit_level
from earwise.sound.scenes import Talk, coloured_noise, mix
from earwise.sound.variations import (
    wander,
)
from training.channels import encode
from training.speakers import PIPER, say

TEST_DATA = Path(__file__).parent.parent / "tests/data"
DIALOGUE = [  # the pause before, in seconds; the voice; its gain; the words
    (1.2, "cori", 1.0, "Can you hear me over all this rain?"),
    (0.8, "john", 0.8, "Only just. The last bus left an hour ago."),
    (2.4, "cori", 1.0, "Then we had better start walking."),
    (1.0, "ljspeech", 0.5, "Wait for me, I have an umbrella."),
]
TEST_PHRASE = "Seven yellow boats were moored along the river wall"


def wet_street(n: int, rng: np.random.Generator) -> np.ndarray:
    """Rain, drops on a shelter, traffic, and a car that passes and sounds its horn."""

    def band(samples: np.ndarray, low_hz: float, high_hz: float) -> np.ndarray:
        sections = signal.butter(2, [low_hz, high_hz], "bandpass", fs=RATE_HZ, output="sos")
        return unit_level(signal.sosfilt(sections, samples))

    time_s = np.arange(n) / RATE_HZ
    rain = band(coloured_noise(n, rng, 0.8), 400, 7000) * np.exp(0.12 * wander(n, rng, 0.7))
    drops = sum(
        band(rng.exponential(size=n) * (rng.random(n) < 9 / RATE_HZ), hz, 1.15 * hz)
        for hz in (900, 1500, 2300, 3400)
    )
    traffic = band(coloured_noise(n, rng, 2), 50, 600)
    passing = band(coloured_noise(n, rng, 1.2), 100, 2500) / (1 + ((time_s - 8) / 1.3) ** 2)
    honks = sum(
        np.clip((width - np.abs(time_s - at)) / 0.015, 0, 1)
        for at, width in ((7.5, 0.1), (7.95, 0.22))
    )
    horn = band(sum(signal.sawtooth(2 * np.pi * hz * time_s) for hz in (415, 507)), 400, 2500)
    return 0.7 * rain + 0.2 * drops + 0.6 * traffic + 1.3 * passing + 1.5 * honks * horn


def main() -> None:
    rng = np.random.default_rng(0)
    samples, labels = [], []
    for pause_s, voice, gain, words in DIALOGUE:
        talk, pause = Talk.from_clean(*say(voice, [words])), round(pause_s * FRAMES_PER_S)
        samples.append(np.pad(gain * talk.samples, (pause * HOP, 0)))
        labels.append(np.pad(talk.labels, (pause, 0)))
    talk = Talk(
        np.pad(np.hstack(samples), (0, RATE_HZ)), np.pad(np.hstack(labels), (0, FRAMES_PER_S))
    )
    shelter = synthetic_room(rng, RATE_HZ, rt60_s=0.35, tail_db=-9)
    noise = reverberate(wet_street(len(talk.samples), rng), shelter)
    opus = ("ogg", "libopus", RATE_HZ, 40_000)
    DEMO.write_bytes(encode(mix(talk, noise, 2, shelter).sound.samples[0], *opus))

    np.savetxt(TEST_DATA / "demo.txt", runs(talk.labels) / FRAMES_PER_S, "%.2f")
    for voice in PIPER:
        phrase = Talk.from_clean(*say(voice, [TEST_PHRASE])).samples
        (TEST_DATA / f"{voice}.opus").write_bytes(encode(0.05 * phrase, *opus))


if __name__ == "__main__":
    main()
