"""What `earwise listen` heard, for a person at a terminal."""

import math

import numpy as np
from rich.console import Console
from rich.text import Text

from earwise.cli.terminal import printable
from earwise.listening.listen import Listening
from earwise.noise.intrusiveness import Noise
from earwise.noise.score import category, predicted_rating
from earwise.reverb.hearing import DRIEST_DB
from earwise.reverb.room import Room
from earwise.speech.detect import Speech

_MOST_LISTED = 20
_WIDEST = 96
_BASES = {
    "speech": "calibrated on the speech",
    "full scale": "calibrated by the full scale given",
    "known level": "calibrated by the level given",
    "assumed": "calibration assumed, for lack of speech",
}


def clock(seconds: float) -> str:
    """As m:ss.cc, or h:mm:ss.cc from an hour on."""
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{hundredths / 100:05.2f}"


def timeline(speech: Speech, width: int, marks: str) -> str:
    """One mark for each slice of time: the first for no speech, the later ones for ever more."""
    times_s = np.r_[0, np.ravel(speech.segments), speech.duration_s]
    spoken_s = np.r_[0, np.cumsum(np.diff(times_s) * (np.arange(len(times_s) - 1) % 2))]
    edges_s = np.linspace(0, speech.duration_s, width + 1)
    share = np.diff(np.interp(edges_s, times_s, spoken_s)) / np.diff(edges_s)
    return "".join(marks[n] for n in np.ceil(share.round(6) * (len(marks) - 1)).astype(int))


def noise_timeline(noise: Noise, duration_s: float, width: int, marks: str) -> str:
    """The worst rating in each slice of time, and a space where no pause shows the noise."""
    heights = np.zeros(width, dtype=int)
    shares = (5 - predicted_rating(noise.levels_dba)) / 4
    for (start, end), share in zip(noise.spans_s * (width / duration_s), shares, strict=True):
        covered = heights[int(start) : math.ceil(end)]
        covered[:] = np.maximum(covered, 1 + round(share * (len(marks) - 2)))
    return "".join((" " + marks[1:])[height] for height in heights)


def describe_noise(noise: Noise) -> list[str]:
    if noise.intrusiveness is None or noise.calibration is None:
        return ["The noise cannot be measured"]
    verdict = f"Noise {noise.intrusiveness:.1f} of 5: {category(noise.intrusiveness)}"
    if noise.worst_s:
        verdict += f", worst at {clock(noise.worst_s[0])}"
    figures = [f"{noise.level_dba:.0f} dB(A)"]
    figures += [] if noise.spikes_per_s is None else [f"{noise.spikes_per_s:,.0f} spikes/s"]
    figures += [] if noise.loudness_sone is None else [f"{noise.loudness_sone:.1f} sone"]
    figures += [] if noise.snr_db is None else [f"SNR {round(noise.snr_db)} dB"]
    lines = [verdict, f"  {', '.join(figures)}; {_BASES[noise.calibration.basis]}"]
    if noise.measured_in == "floor":
        lines.append(
            "  With no pauses, this is the floor under the speech: a steady noise is at most this"
        )
    return lines


def describe_room(room: Room) -> list[str]:
    if room.c50_db is None:
        return ["The room cannot be judged"]
    figures = [f"C50 {round(room.c50_db)} dB" + " or more" * (room.c50_db >= DRIEST_DB)]
    figures += [] if room.rt60_s is None else [f"reverberation time {room.rt60_s:.1f} s"]
    return [f"Room {room.category}: {', '.join(figures)}"]


def print_summary(result: Listening) -> None:
    console, speech = Console(highlight=False, markup=False, soft_wrap=True), result.speech
    count, width = len(speech.segments), max(min(console.width - 11, _WIDEST), 20)
    console.print(Text(printable(result.file or "Sound"), style="bold"))
    if count:
        console.print(
            f"  Speech for {clock(speech.speech_s)} of {clock(speech.duration_s)} "
            f"({speech.speech_s / speech.duration_s:.0%}), in {count} segment{'s' * (count > 1)}"
        )
    else:
        console.print(f"  No speech in {clock(speech.duration_s)}")
    verdicts = describe_noise(result.noise) + describe_room(result.room)
    console.print("".join(f"  {line}\n" for line in verdicts))

    marks = ".-=#" if console.options.ascii_only else "·▁▂▃▄▅▆▇█"
    line = Text.assemble("  speech ", (timeline(speech, width, marks), "green"))
    line.highlight_words([marks[0]], "dim default")
    console.print(line)
    if result.noise.worst_s:
        heights = noise_timeline(result.noise, speech.duration_s, width, marks)
        console.print(Text.assemble("  noise  ", (heights.rstrip(), "yellow")))
    console.print(
        f"{'':9}{clock(0)}{clock(speech.duration_s):>{width - len(clock(0))}}\n", style="dim"
    )
    if not count:
        return

    console.print(f"  {'start':>11}{'end':>12}{'length':>11}", style="dim")
    for start, end in speech.segments[:_MOST_LISTED]:
        console.print(f"  {clock(start):>11}{clock(end):>12}{end - start:>9.2f} s")
    if count > _MOST_LISTED:
        console.print(f"  and {count - _MOST_LISTED} more; --json and --labels give them all")
    console.print()
