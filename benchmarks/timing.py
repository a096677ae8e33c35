"""Timing functions and commands, and writing the files that they are timed on."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

COMMAND = "from earwise.cli import main; main()"
_STATUS = "/proc/self/status"


def race(jobs: dict[Any, Callable[[], object]], amount: float, rounds: int = 5) -> dict[Any, float]:
    """The median `amount` per second of each job, after a warm-up; they take turns."""
    times_s: dict[Any, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            times_s[name].append(time.perf_counter() - began)
    return {name: amount / statistics.median(times[1:]) for name, times in times_s.items()}


def peak_mb(status: str = "") -> float:
    """From what Linux says of a process; by default, of this one."""
    status = status or Path(_STATUS).read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def run_python(
    code: str, *arguments: object, env: dict[str, str] | None = None, stdin: IO | None = None
) -> tuple[float, float]:
    """The seconds and the peak megabytes of a whole process."""
    code = f"import sys\ntry:\n {code}\nfinally:\n sys.stderr.write(open({_STATUS!r}).read())"
    command, began = [sys.executable, "-c", code, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(
        command, stdin=stdin, capture_output=True, text=True, env=os.environ | (env or {})
    )
    if done.returncode:
        raise RuntimeError(f"{arguments} failed: {done.stderr}")
    return time.perf_counter() - began, peak_mb(done.stderr)


def run_command(*arguments: object) -> tuple[float, float]:
    return run_python(COMMAND, *arguments)


def write_sound(
    path: Path,
    pieces: Iterable[Any],
    codec: str = "pcm_s16le",
    rate_hz: int = 16_000,
    layout: str = "mono",
) -> Path:
    """Encode pieces of float32 at 16 kHz."""
    import av

    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w") as file:
        track = file.add_stream(codec, rate_hz, {"compression_level": "9"}, layout=layout)
        for piece in pieces:
            frame = av.AudioFrame.from_ndarray(piece[None], "flt", "mono")
            frame.sample_rate = 16_000
            file.mux(track.encode(frame))
        file.mux(track.encode(None))
    return path
