"""Dividing a searchlight into jobs, and adding them up with a checkpoint."""

import contextlib
import hashlib
import math
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from earwise.base.archive import load_archive, save_archive
from earwise.base.parallel import Workers
from earwise.brain.passes import Job, Pass, Sums
from earwise.brain.patches import Matched
from earwise.brain.rdms import n_pairs
from earwise.brain.subjects import Subject
from earwise.errors import EarwiseError

_STRETCH_VALUES, _JOB_DISTANCES = 40e6, 1.5e9  # the second is about ten seconds' work
_CHECKPOINT, _CHECKPOINT_S = ("searchlight checkpoint", 1), 5


def epoch_of(subject: Subject) -> str:
    return f"{1000 * subject.times_s[0]:g} to {1000 * subject.times_s[-1]:g} ms"


def window_samples(subject: Subject, start_s: float, window_s: float) -> slice:
    samples = subject.samples_in(start_s, start_s + window_s)
    if not samples or samples.start >= samples.stop:
        raise EarwiseError(
            f"{subject.name}: its {len(subject.times_s):,} samples from {epoch_of(subject)} do not "
            f"fill the window of {1000 * window_s:g} ms at {1000 * start_s:g} ms."
        )
    return samples


def plan_jobs(
    work: Pass, matched: list[Matched], together: int, frame_s: float, window_s: float
) -> Iterator[Job]:
    """Runs of windows that are short enough to hold in memory, and to lose in an interruption."""
    windows, (n_shuffles, n_conditions) = work.predictions.windows(work.lags), work.shuffles.shape
    n_distances = len(matched[0].space.names) * n_pairs(n_conditions) * (together + n_shuffles / 3)
    for first in range(0, len(matched), together):
        group = matched[first : first + together]
        samples = [
            [window_samples(m.subject, j * frame_s, window_s) for j in windows] for m in group
        ]
        n_values = sum(
            (own[-1].stop - own[0].start) * len(m.columns) * m.subject.size_at_a_point
            for m, own in zip(group, samples, strict=True)
        )
        n_runs = max(n_values / _STRETCH_VALUES, len(windows) * n_distances / _JOB_DISTANCES)
        size = math.ceil(len(windows) / math.ceil(n_runs))
        for run in (slice(start, start + size) for start in range(0, len(windows), size)):
            yield Job(first, group, windows[run], [own[run] for own in samples])


def run_jobs(
    work: Pass,
    jobs: list[Job],
    n_subjects: int,
    workers: Workers,
    checkpoint: str | os.PathLike[str] | None,
    progress: Callable[[float, float], None] | None,
) -> Sums:
    """Add up the jobs in order, so that the sums are the same however they were shared out."""
    sums, n_done, saved_at = work.zeros(n_subjects), 0, time.monotonic()
    mark = _mark(work, jobs) if checkpoint else ""
    if checkpoint and Path(checkpoint).exists():
        saved = load_archive(checkpoint, *_CHECKPOINT, dict)
        if str(saved.get("mark")) == mark:
            sums, n_done = {name: saved[name] for name in sums}, int(saved["n_done"])
    with contextlib.closing(workers.map(work, left := jobs[n_done:])) as results:
        for job, part in zip(left, results, strict=True):
            sums["r"][job.first : job.first + len(job.subjects)] += part["r"]
            sums["shuffled"] += part["shuffled"]
            sums["ceiling"] += part["ceiling"]
            n_done += 1
            if checkpoint and (
                n_done in (1, len(jobs)) or time.monotonic() > saved_at + _CHECKPOINT_S
            ):
                save_archive(checkpoint, *_CHECKPOINT, sums | {"mark": mark, "n_done": n_done})
                saved_at = time.monotonic()
            if progress:
                progress(n_done, len(jobs))
    return sums


def _mark(work: Pass, jobs: list[Job]) -> str:
    """A digest of all that the sums depend on."""
    predictions, subjects = work.predictions, dict.fromkeys(m for j in jobs for m in j.subjects)
    settings = (
        work.lags,
        work.distance,
        work.whitening,
        work.ceiling,
        predictions.inverses is None,
    )
    digest = hashlib.blake2b(
        repr([settings, [(j.first, j.windows, j.samples) for j in jobs]]).encode()
    )
    arrays = [predictions.ranks, predictions.models, predictions.frames, work.shuffles]
    arrays += [array for c in work.chunks for array in (c.rows, c.used, c.sums.members)]
    for array in arrays + [array for m in subjects for array in (m.order, m.columns)]:
        digest.update(array.tobytes())
    for each in subjects:
        digest.update(each.subject.fingerprint())
    return digest.hexdigest()
