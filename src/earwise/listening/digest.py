"""What is kept of each recording of a corpus. Nothing here loads a model."""

import math
from typing import Any, NamedTuple

import numpy as np

Record = dict[str, Any]
"""What `Listening.to_dict` gives; or for a recording that failed, its `file` and the `error`."""

N_SLICES, N_HEIGHTS = 240, 8


class Digest(NamedTuple):
    """All that the outputs of a corpus need, as plain data."""

    record: Record
    findings: list[list[str]]
    noise: str  # the worst in each of `N_SLICES`: 1 to `N_HEIGHTS`, or 0 where no pause shows it
    page: str = ""  # where its report is, from the overview


def clock(seconds: float) -> str:
    """As m:ss.cc, or h:mm:ss.cc from an hour on."""
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{hundredths / 100:05.2f}"


def speech_s(record: Record) -> float:
    return round(sum(end - start for start, end in record["speech"]), 3)


def speech_heights(segments: list[Any], record: Record, width: int, n_heights: int) -> np.ndarray:
    """For each slice of time, 0 for no speech, and up to `n_heights` for ever more."""
    times_s = np.r_[0, np.ravel(segments) - record["start_s"], record["duration_s"]]
    spoken_s = np.r_[0, np.cumsum(np.diff(times_s) * (np.arange(len(times_s) - 1) % 2))]
    edges_s = np.linspace(0, record["duration_s"], width + 1)
    share = np.diff(np.interp(edges_s, times_s, spoken_s)) / np.diff(edges_s)
    return np.ceil(share.round(6) * n_heights).astype(int)


def noise_heights(shares: np.ndarray, ratings: np.ndarray) -> str:
    """`Digest.noise`, from where each pause begins and ends as shares of the whole."""
    heights = np.zeros(N_SLICES, dtype=int)
    for (start, end), rating in zip(N_SLICES * shares, ratings, strict=True):
        covered = heights[int(start) : math.ceil(end)]
        covered[:] = np.maximum(covered, 1 + round((5 - rating) / 4 * (N_HEIGHTS - 1)))
    return "".join(map(str, heights))
