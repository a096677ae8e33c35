"""Showing a batch of recordings as it runs."""

import contextlib
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earwise.base.parallel import Workers
from earwise.cli.terminal import complain, handling, progress_bar
from earwise.errors import EarwiseError

if TYPE_CHECKING:
    from earwise.listening.batch import Batch, Job, Task

_STDIN = {"-": "/dev/stdin"}
_LOGGING_S = 30  # between lines of progress, where there is no terminal


def given_paths(paths: Sequence[str], lists: Sequence[str]) -> list[str]:
    from earwise.sound.folders import listed_recordings

    if not paths and not lists:
        raise click.UsageError("Give a recording, a folder or a --list.")
    return [*paths, *(path for each in lists for path in listed_recordings(_STDIN.get(each, each)))]


@contextlib.contextmanager
def running(
    job: "Job",
    tasks: Sequence["Task"],
    settings: object,
    journal: Path | None,
    workers: Workers,
    show: Callable[["Task", Any], None],
) -> Iterator["Batch"]:
    """Run the batch and `show` each result, then give it for the outputs that need them all.

    The program ends after that, with a status of 1 if any recording failed.
    """
    from earwise.listening.batch import Batch
    from earwise.listening.journal import Journal

    with contextlib.closing(Journal(journal)) as kept:
        batch = Batch(job, tasks, settings, kept)
        if batch.n_resumed:
            complain("note", f"{batch.n_resumed:,} of {len(tasks):,} recordings were done before.")
        try:
            with handling(signal.default_int_handler, signal.SIGTERM):
                _follow(batch, workers, show)
                yield batch
        except (KeyboardInterrupt, EarwiseError) as cause:
            if not journal:
                raise
            failed = isinstance(cause, EarwiseError)
            reason = cause if failed else f"Stopped after {_count(batch)}."
            complain("error", f"{reason} The same command goes on from there.")
            sys.exit(1 if failed else 130)
    if batch.n_failed and journal:
        complain("note", f"{batch.n_failed:,} of {len(tasks):,} recordings failed.")
    sys.exit(int(batch.n_failed > 0))


def _count(batch: "Batch") -> str:
    return f"{batch.n_done:,} of {len(batch.tasks):,} recordings"


def _follow(batch: "Batch", workers: Workers, show: Callable[["Task", Any], None]) -> None:
    alone, logged_at = len(batch.tasks) == 1, time.monotonic()
    with progress_bar(Path(batch.tasks[0].name).name) as bar:

        def progress(done: float, total: float | None) -> None:
            nonlocal logged_at
            if bar:
                bar(done, total, None if alone else _count(batch))
            elif not alone and time.monotonic() > logged_at + _LOGGING_S:
                complain("note", f"{_count(batch)} are done.")
                logged_at = time.monotonic()

        with contextlib.closing(batch.run(workers, progress)) as outcomes:
            for task, result, error in outcomes:
                if error:
                    complain("error", f"{task.name}: {error}")
                else:
                    show(task, result)
