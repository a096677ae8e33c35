"""Random tunes on sampled instruments.

Game music is nearly all ensembles, but a lone saxophone or violin is what passes for a voice.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np

from earwise.sound.samples import mono
from earwise.sound.scenes import pick

_SUNG = {52, 53, 54, 85, 91}  # General MIDI programs made from voices
_PROGRAMS = [program for program in range(128) if program not in _SUNG]
_DRUMS = 9  # the percussion channel
_SCALE = (0, 2, 4, 5, 7, 9, 11)
_TICKS_PER_S = 960  # at mido's default tempo
_LENGTH_S = 20


def part(rng: np.random.Generator, channel: int, program: int, beat_s: float) -> mido.MidiTrack:
    """One player: a random walk on a scale, with rests, chords and bent notes."""
    events = [(0.0, mido.Message("program_change", channel=channel, program=program))]
    root, degree, time_s = int(rng.integers(36, 72)), 0, 0.0
    chord = pick([(0,), (0,), (0,), (0, 2, 4)], rng)
    bend, rest = pick([0, 0, 1500, 6000], rng), rng.uniform(0, 0.4)
    while time_s < _LENGTH_S:
        length_s = beat_s * pick([0.5, 0.5, 1, 1, 1, 2, 4], rng)
        degree = int(np.clip(degree + rng.integers(-3, 4), -4, 10))
        if rng.random() > rest:
            end_s = time_s + length_s * rng.uniform(0.5, 0.99)
            for step in chord:
                octave, place = divmod(degree + step, len(_SCALE))
                key = {"channel": channel, "note": root + 12 * octave + _SCALE[place]}
                events += [
                    (time_s, mido.Message("note_on", velocity=int(rng.integers(55, 125)), **key)),
                    (end_s, mido.Message("note_off", **key)),
                ]
            for at_s, pitch in np.linspace((time_s, bend * rng.uniform(-1, 1)), (end_s, 0), 16):
                events.append((at_s, mido.Message("pitchwheel", channel=channel, pitch=int(pitch))))
        time_s += length_s
    events.sort(key=lambda event: event[0])
    waits = np.diff([round(at_s * _TICKS_PER_S) for at_s, _ in events], prepend=0)
    return mido.MidiTrack(m.copy(time=int(w)) for (_, m), w in zip(events, waits, strict=True))


def perform(sound_font: Path) -> Iterator[np.ndarray]:
    """Each instrument twice alone, and once with a band."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        score, recording = Path(folder, "tune.mid"), Path(folder, "tune.wav")
        for lead in _PROGRAMS:
            for band in ([], [], [1, 2, _DRUMS]):
                beat_s = rng.uniform(0.15, 0.55)
                players = [(0, lead)] + [
                    (c, 0 if c == _DRUMS else pick(_PROGRAMS, rng)) for c in band
                ]
                mido.MidiFile(tracks=[part(rng, *p, beat_s) for p in players]).save(score)
                options = ["-niq", "-R0", "-C0", "-r32000", "-o", "synth.dynamic-sample-loading=1"]
                subprocess.run(
                    ["fluidsynth", *options, "-F", recording, sound_font, score], check=True
                )
                yield mono(recording)
