"""How fast each interface runs, on one thread, as a multiple of real time."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import naplib
import numpy as np
import silero_vad
import torch

import earwise
from benchmarks.detectors import SILERO_HOP, Contender
from benchmarks.tables import print_table
from benchmarks.timing import race, run_command
from earwise.sound.samples import RATE_HZ

_FORMS = {"16 kHz WAV": ("wav", "pcm_s16le", 16_000, "mono"),
          "44.1 kHz stereo MP3": ("mp3", "libmp3lame", 44_100, "stereo")}  # fmt: skip


def report(title: str, races: dict[str, dict[str, float]], peer: str) -> None:
    names = next(iter(races.values()))
    rows = {
        name: [f"{speeds[name]:,.{int(speeds[name] < 10)}f}" for speeds in races.values()]
        for name in names
    }
    rows[f"earwise over {peer}"] = [f"{s['earwise'] / s[peer]:.1f}×" for s in races.values()]
    print_table(f"{title}, × real time", list(races), rows)


def _lasting(samples: np.ndarray, seconds: int) -> np.ndarray:
    return np.resize(samples, seconds * RATE_HZ)


def report_whole(detectors: dict[str, Contender], samples: np.ndarray) -> None:
    def repeat(job: Callable, clip: np.ndarray, times: int) -> list:
        return [job(clip) for _ in range(times)]

    races = {}
    for seconds in (5, 60, 600):
        clip, times = _lasting(samples, seconds), max(60 // seconds, 1)
        jobs = {
            n: partial(repeat, d.segments, clip, times) for n, d in detectors.items() if d.segments
        }
        races[f"{seconds} s"] = race(jobs, seconds * times)
    report("From samples to segments", races, "Silero")


def report_stream(model: earwise.Detector, samples: np.ndarray) -> None:
    blocks = _lasting(samples, 64).reshape(-1, SILERO_HOP)
    tensors = list(torch.from_numpy(blocks))
    silero, script = silero_vad.load_silero_vad(onnx=True), silero_vad.load_silero_vad()

    def ours() -> None:
        stream = earwise.SpeechStream(RATE_HZ, model=model)
        for block in blocks:
            stream.push(block)

    jobs = {
        "earwise": ours,
        "Silero": lambda: [silero(block, RATE_HZ) for block in tensors],
        "Silero, TorchScript": torch.no_grad()(lambda: [script(b, RATE_HZ) for b in tensors]),
    }
    report("Streaming", {"32 ms blocks": race(jobs, 64)}, "Silero")


def report_spectrogram(samples: np.ndarray) -> None:
    def ours(clip: np.ndarray, hair_cell: str) -> None:
        earwise.auditory_spectrogram(earwise.Sound(clip, RATE_HZ), hair_cell=hair_cell)

    theirs = partial(naplib.features.auditory_spectrogram, sfreq=RATE_HZ, frame_len=8, tc=8)
    speech = _lasting(samples, 20)
    silence = speech * (np.arange(len(speech)) % (4 * RATE_HZ) < RATE_HZ // 10)
    races = {}
    for title, clip, hair_cell, factor in (
        ("1 s", speech[:RATE_HZ], "linear", "linear"),
        ("20 s", speech, "linear", "linear"),
        ("20 s, mostly digital silence", silence, "linear", "linear"),
        ("20 s, sigmoid", speech, "sigmoid", 0.1),
    ):
        jobs = {
            "earwise": partial(ours, clip, hair_cell),
            "naplib": partial(theirs, clip, factor=factor),
        }
        races[title] = race(jobs, len(clip) / RATE_HZ)
    report("128-channel spectrogram at 16 kHz", races, "naplib")


def _write(
    path: Path, samples: np.ndarray, seconds: int, codec: str, rate_hz: int, layout: str
) -> None:
    with av.open(path, "w") as file:
        track = file.add_stream(codec, rate_hz, {"compression_level": "9"}, layout=layout)
        for second in range(seconds):
            start = second * RATE_HZ % (len(samples) - RATE_HZ)
            frame = av.AudioFrame.from_ndarray(
                samples[None, start : start + RATE_HZ], "flt", "mono"
            )
            frame.sample_rate, frame.pts = RATE_HZ, second * RATE_HZ
            file.mux(track.encode(frame))
        file.mux(track.encode(None))


def report_command(samples: np.ndarray) -> None:
    """Whole runs of `earwise listen`, start-up and decoding included."""
    lengths, rows = {"5 s": 5, "6 min": 360, "1 h": 3600}, {}
    with tempfile.TemporaryDirectory() as folder:
        for form, (suffix, *coding) in _FORMS.items():
            rows[form] = []
            for seconds in lengths.values():
                path = Path(folder, f"recording.{suffix}")
                _write(path, samples, seconds, *coding)
                rows[form].append(
                    "{:.1f} s, {:.0f} MB".format(*run_command("listen", "--json", path))
                )
    print_table("`earwise listen`: time and peak memory", list(lengths), rows)
