"""Time `earwise listen` as users run it: on corpora, on hours, with a report, and live.

The folders are those of `python -m training.detector`. It needs 3 GB of disk, and Linux.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks import material
from benchmarks.tables import print_table
from benchmarks.timing import COMMAND, race, run_command
from earwise.sound.activity import FRAMES_PER_S, runs
from earwise.sound.samples import HOP, RATE_HZ
from earwise.sound.scenes import SceneMixer
from earwise.sound.writing import writing
from earwise.speech.segments import SegmentRules
from training.corpus import corpus_options, read_rooms, read_sounds, read_speech

_MODES = ((), ("--speech-only",))
_LATEST_S = 0.5  # an event later than this after a label's edge is not about that edge


def _write(path: Path, pieces: Iterable[np.ndarray]) -> Path:
    path.parent.mkdir(exist_ok=True)
    with writing(path, RATE_HZ, 1, bits=16) as append:
        for piece in pieces:
            append(piece[None])
    return path


def report_corpora(scenes: np.ndarray, folder: Path) -> None:
    """`scenes` are 2,000 of 5 s."""
    long, rows = _write(folder / "long.wav", scenes), {}
    for number, scene in enumerate(scenes):
        _write(folder / f"clips/{number}.wav", [scene])
    for number, some in enumerate(scenes[:1200].reshape(200, -1)):
        _write(folder / f"files/{number}.wav", [some])
    corpora = {
        "One file of 2.8 h": (long, 10_000),
        "200 files of 30 s": (folder / "files", 6_000),
        "2,000 clips of 5 s": (folder / "clips", 10_000),
    }
    jobs = {
        (title, flags, n): partial(run_command, "listen", path, "--json", "-j", n, *flags)
        for title, (path, _) in corpora.items()
        for flags in _MODES
        for n in (1, 2)
    }
    runs_per_s = race(jobs, 1, rounds=3)
    for title, (_, seconds) in corpora.items():
        rows[title] = []
        for flags in _MODES:
            one, two = (seconds * runs_per_s[title, flags, n] for n in (1, 2))
            rows[title] += [f"{one:,.0f}", f"{two:,.0f} ({two / one:.2f}×)"]
    columns = ["One core", "Two", "Speech only, one core", "Two"]
    print_table("Whole runs of `earwise listen`, × real time", columns, rows)


def report_lengths(scenes: np.ndarray, folder: Path) -> None:
    outputs = {
        "`--json`": ["--json"],
        "`--clips`": ["--clips", folder / "cut"],
        "`--report`": ["--report", folder / "report.html"],
    }
    lengths, rows = {"5 s": 1, "1 h": 720, "10 h": 7200}, {name: [] for name in outputs}
    for count in lengths.values():
        path = _write(folder / "long.wav", (scenes[n % len(scenes)] for n in range(count)))
        for name, flags in outputs.items():
            rows[name].append("{:.1f} s, {:.0f} MB".format(*run_command("listen", path, *flags)))
    print_table("`earwise listen` on 16 kHz WAV: time and peak memory", list(lengths), rows)


def report_live(trials: list[material.Trial]) -> None:
    """Sound goes down a real pipe at its own pace, 10 ms at a time, and the clock times events."""
    command = [sys.executable, "-c", COMMAND, "listen", "-", "--rate", str(RATE_HZ), "--json"]
    samples = (np.hstack([trial.samples for trial in trials]) * 2**15).astype("<i2")
    edges_s = runs(np.hstack([trial.labels for trial in trials])) / FRAMES_PER_S
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        began = time.perf_counter() + 5  # once it has loaded

        def feed() -> None:
            for number, block in enumerate(samples.reshape(-1, HOP), 1):
                time.sleep(max(began + number / FRAMES_PER_S - time.perf_counter(), 0))
                os.write(process.stdin.fileno(), block.tobytes())
            process.stdin.close()

        threading.Thread(target=feed).start()
        events = [(time.perf_counter() - began, json.loads(line)) for line in process.stdout]
    rows = {}
    for side, kind in enumerate(("start", "end")):
        own = [(at_s, e["time_s"]) for at_s, e in events[:-1] if e["event"] == kind]
        at_s, said_s = np.transpose(own)
        at_s -= side * SegmentRules.min_pause_s
        late_s = at_s[:, None] - edges_s[:, side]
        late_s = late_s[np.arange(len(late_s)), np.abs(late_s).argmin(axis=1)]
        held_s = at_s - said_s - (1 - 2 * side) * SegmentRules.padding_s
        rows[f"{len(own)} {kind}s"] = [
            "{:.0f} / {:.0f}".format(*np.percentile(1000 * each, [50, 90]))
            for each in (held_s, late_s[np.abs(late_s) < _LATEST_S])
        ]
    columns = ["From the edge that it reports", "From the labelled edge"]
    print_table("Live delay beyond the minimum pause: median / 90th percentile, ms", columns, rows)


@click.command(help=__doc__)
@corpus_options
def main(speech: list[Path], noise: list[Path], rooms: list[Path]) -> None:
    mixer = SceneMixer(
        [item.sound for item in read_speech(speech, "test")],
        [item.sound for item in read_sounds(noise, "test")],
        read_rooms(rooms, "test"),
    )
    snrs_db = np.random.default_rng(0).uniform(0, 30, 2000)
    scenes = np.array(
        [
            mixer.scene(n, duration_s=5, snr_db=snr_db, reverberant=n % 3 == 0).sound.samples[0]
            for n, snr_db in enumerate(snrs_db)
        ]
    )
    run_command("listen", "--demo")  # so that its kernels are compiled
    with tempfile.TemporaryDirectory() as folder:
        report_corpora(scenes, Path(folder))
        report_lengths(scenes, Path(folder))
    report_live(material.mixtures(speech, noise, rooms, "test", 1)["+10 dB"])


if __name__ == "__main__":
    main()
