"""One job over many recordings: in parallel, past the bad ones, and resuming where it stopped."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from earwise.base.files import remove_drafts
from earwise.base.parallel import Workers
from earwise.errors import DiskFullError, EarwiseError
from earwise.listening.journal import Journal
from earwise.sound.sources import Progress, is_pipe

_BYTES_AT_ONCE = 2_000_000
_CRASHED = "it stops the process that reads it, perhaps for lack of memory."


class Task(NamedTuple):
    """A recording, and the files or folders of its own that the job writes, by their kind."""

    name: str  # as the user gave it
    outputs: dict[str, Path]
    stem: str = ""  # what those in output folders are named after


class Outcome(NamedTuple):
    task: Task
    result: Any  # plain data; None if it failed
    error: str | None  # without the recording's name


Job = Callable[[str, Path, dict[str, Path], Progress | None], Any]
"""From a recording's name, its whole path and those of its outputs, to plain data."""


class Batch:
    """`settings` are all that the results depend on, besides the recordings; see `stamp`."""

    def __init__(self, job: Job, tasks: Sequence[Task], settings: object, journal: Journal) -> None:
        self._job, self.tasks, self._journal = job, tasks, journal
        self._settings = ascii((metadata.version("earwise"), settings))
        self._here, self._errors = Path.cwd(), dict[int, str]()
        self._stamps = [stamp(task.name) for task in tasks]
        self._left = {
            number
            for number, task in enumerate(tasks)
            if not (mark := journal.mark(task.name)) or mark != self._mark(number)
        }
        self.n_resumed = self.n_done

    @property
    def n_done(self) -> int:
        return len(self.tasks) - len(self._left)

    @property
    def n_failed(self) -> int:
        return len(self._errors)

    @property
    def succeeded(self) -> list[str]:
        """The names of the recordings that did not fail, after `run`."""
        return [task.name for number, task in enumerate(self.tasks) if number not in self._errors]

    @property
    def failed_alone(self) -> bool:
        """Whether the only recording failed, so that there is nothing to list."""
        return self.n_failed == len(self.tasks) == 1

    def run(self, workers: Workers, progress: Progress | None) -> Generator[Outcome, None, None]:
        """Each task's outcome in order, as soon as all before it are known.

        `progress` is told of bytes, or for a single recording on this machine, of its seconds.
        """
        numbers, n_shown = sorted(self._left), 0
        remove_drafts(path for n in numbers for path in self.tasks[n].outputs.values())
        if any(is_pipe(self.tasks[number].name) for number in numbers):
            workers = Workers(1)  # no other process could open it
        alone = len(numbers) == 1 and not workers.scheduler
        work = functools.partial(_attempt, self._job, self._here, progress if alone else None)
        sizes = [1 + (self._stamps[number] or [0])[0] for number in numbers]
        n_bytes, total = 0, sum(sizes)
        # Sending small files one by one would cost a twentieth of the time.
        at_once = max(min(_BYTES_AT_ONCE // max(sizes, default=1), len(sizes) // 200, 8), 1)
        finished = workers.isolated(work, [self.tasks[number] for number in numbers], at_once)
        with contextlib.closing(finished):
            while n_shown < len(self.tasks):
                if n_shown not in self._left:
                    yield self._outcome(n_shown)
                    n_shown += 1
                    continue
                place, answer = next(finished)
                self._keep(numbers[place], *answer or (None, _CRASHED))
                n_bytes += sizes[place]
                if progress and not alone:
                    progress(n_bytes, total)
            list(finished)  # let the workers end in their own time

    def outcomes(self) -> Iterator[Outcome]:
        """All of them again, after `run`."""
        return map(self._outcome, range(len(self.tasks)))

    def _keep(self, number: int, result: Any, error: str | None) -> None:
        if error is None:
            task = self.tasks[number]
            self._journal.add(task.name, task.stem, self._mark(number), result)
        else:
            self._errors[number] = error  # and the next run tries it again
        self._left.remove(number)

    def _outcome(self, number: int) -> Outcome:
        task, error = self.tasks[number], self._errors.get(number)
        return Outcome(task, None if error else self._journal.result(task.name), error)

    def _mark(self, number: int) -> str:
        task = self.tasks[number]
        outputs = [(kind, os.fspath(path), stamp(path)) for kind, path in task.outputs.items()]
        facts = self._settings, self._stamps[number] or os.urandom(8), outputs
        return hashlib.blake2b(ascii(facts).encode(), digest_size=16).hexdigest()


def stamp(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    """The size and time of a file, or of a folder's clips. A pipe has none."""
    with contextlib.suppress(OSError, ValueError):
        files = Path(path).glob("*.wav") if os.path.isdir(path) else [Path(path)]
        found = [file.stat() for file in files]
        if not is_pipe(path):
            return sum(each.st_size for each in found), sum(each.st_mtime_ns for each in found)
    return None


def _attempt(job: Job, here: Path, progress: Progress | None, task: Task) -> tuple[Any, str | None]:
    """A worker may have another current folder, so it goes by whole paths."""
    path, outputs = here / task.name, {kind: here / each for kind, each in task.outputs.items()}
    try:
        return job(task.name, path, outputs, progress), None
    except DiskFullError:
        raise
    except EarwiseError as error:
        return None, str(error).removeprefix(f"{path}: ")
    except Exception as error:  # a fault of earwise's own must not end a run of days
        return None, f"earwise failed on it: {error!r}."
