"""Timing functions and commands."""

import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

COMMAND = """
import sys
from earwise.cli import main
try:
    main()
finally:
    print(*(x.split()[1] for x in open("/proc/self/status") if "VmHWM" in x), file=sys.stderr)
"""


def race(jobs: dict[str, Callable[[], object]], amount: float, rounds: int = 5) -> dict[str, float]:
    """The median `amount` per second of each job, after a warm-up; they take turns."""
    times_s: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            times_s[name].append(time.perf_counter() - began)
    return {name: amount / float(np.median(times[1:])) for name, times in times_s.items()}


def run_command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of a whole run of `earwise`. Memory is read on Linux."""
    command, began = [sys.executable, "-c", COMMAND, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, int(done.stderr.split()[-1]) * 1024 / 1e6
