"""Time `earwise listen` as users run it: on corpora, on hours, with a report, and live.

It needs 3 GB of disk, and Linux.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.material import Material, Trial
from benchmarks.tables import print_table
from benchmarks.timing import COMMAND, race, run_command, write_sound
from earwise.sound.activity import FRAMES_PER_S, runs
from earwise.sound.samples import HOP, RATE_HZ
from earwise.speech.segments import SegmentRules

_MODES = ((), ("--speech-only",))
_LATEST_S = 0.5  # an event later than this after a label's edge is not about that edge


def _report_corpora(scenes: np.ndarray, folder: Path) -> None:
    """`scenes` are 2,000 of 5 s."""
    long, rows = write_sound(folder / "long.wav", scenes), {}
    for number, scene in enumerate(scenes):
        write_sound(folder / f"clips/{number}.wav", [scene])
    for number, some in enumerate(scenes[:1200].reshape(200, -1)):
        write_sound(folder / f"files/{number}.wav", [some])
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


def _report_lengths(scenes: np.ndarray, folder: Path) -> None:
    outputs = {
        "`--json`": ["--json"],
        "`--clips`": ["--clips", folder / "cut"],
        "`--report`": ["--report", folder / "report.html"],
    }
    lengths, rows = {"1 h": 720, "10 h": 7200}, {name: [] for name in outputs}
    for count in lengths.values():
        path = write_sound(folder / "long.wav", (scenes[n % len(scenes)] for n in range(count)))
        for name, flags in outputs.items():
            rows[name].append("{:.1f} s, {:.0f} MB".format(*run_command("listen", path, *flags)))
    print_table("`earwise listen` on 16 kHz WAV: time and peak memory", list(lengths), rows)


def _report_live(trials: list[Trial]) -> None:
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


def report(material: Material) -> None:
    mixer = material.mixer
    snrs_db = np.random.default_rng(0).uniform(0, 30, 2000)
    scenes = np.array(
        [
            mixer.scene(n, duration_s=5, snr_db=snr_db, reverberant=n % 3 == 0).sound.samples[0]
            for n, snr_db in enumerate(snrs_db)
        ]
    )
    run_command("listen", "--demo")  # so that its kernels are compiled
    with tempfile.TemporaryDirectory() as folder:
        _report_corpora(scenes, Path(folder))
        _report_lengths(scenes, Path(folder))
    _report_live(replace(material, scenes=1).mixtures["+10 dB"])
