"""Running tasks on every core of this machine, or on a Dask cluster."""

import atexit
import concurrent.futures
import contextlib
import functools
import gc
import logging
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from earwise.base.arguments import require_count
from earwise.base.extras import optional
from earwise.errors import EarwiseError

T = TypeVar("T")
R = TypeVar("R")

_CONNECTING_S, _WAITING_FOR_WORKERS_S = 10, 600
_ORPHAN_CHECK_S = 0.1


class _WorkerDiedError(EarwiseError):
    pass


@dataclass(frozen=True)
class Workers:
    """`jobs` cores of this machine, by default all; or the cluster of a Dask `scheduler`."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            require_count("jobs", self.jobs, 1)

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Generator[R, None, None]:
        """The results in order. On this machine they share its memory, in threads."""
        with self._backend("threading"):
            yield from _run(function, tasks, self.jobs or -1, "generator")

    def isolated(
        self, function: Callable[[T], R], tasks: Sequence[T], at_once: int = 1
    ) -> Generator[tuple[int, R | None], None, None]:
        """Each task's number and result, as they finish, from other processes.

        The result is None for a task that kills its worker even when it runs alone. One task, or
        one job, runs in this process. A worker takes `at_once` tasks at a time.
        """
        import joblib

        left = dict(enumerate(tasks))
        n_jobs = -1 if self.scheduler else min(self.jobs or joblib.cpu_count(), len(left))

        def attempt(numbers: Iterable[int], begun: list[int]) -> Iterator[tuple[int, R]]:
            def noted() -> Iterator[tuple[int, T]]:
                for number in numbers:
                    begun.append(number)
                    yield number, left[number]

            work = functools.partial(_numbered, function)
            with contextlib.suppress(_WorkerDiedError), self._backend("loky"):
                order, spawns = "generator_unordered", not self.scheduler
                for number, result in _run(work, noted(), n_jobs, order, at_once, spawns=spawns):
                    del left[number]
                    yield number, result

        while left:
            begun: list[int] = []
            yield from attempt(list(left), begun)
            for suspect in [number for number in begun if number in left]:
                yield from attempt([suspect], [])
                if suspect in left:
                    del left[suspect]
                    yield suspect, None

    @contextlib.contextmanager
    def _backend(self, local: str) -> Iterator[None]:
        import joblib
        from threadpoolctl import threadpool_limits

        with contextlib.ExitStack() as stack:
            stack.enter_context(threadpool_limits(1))
            settings: dict[str, Any] = {"backend": local}
            if self.scheduler:
                stack.enter_context(_cluster(self.scheduler))
                settings = {"backend": "dask", "wait_for_workers_timeout": _WAITING_FOR_WORKERS_S}
            elif local == "loky":
                stack.enter_context(_stopping_quietly())
                settings |= {"inner_max_num_threads": 1}
                settings |= {"initializer": _serve, "initargs": (os.getpid(),)}
            stack.enter_context(joblib.parallel_config(**settings))
            try:
                yield
            except concurrent.futures.BrokenExecutor:
                raise _WorkerDiedError("A worker died, perhaps for lack of memory.") from None


def _run(
    function: Callable[[T], R],
    tasks: Iterable[T],
    n_jobs: int,
    order: str,
    at_once: int = 1,
    *,
    spawns: bool = False,
) -> Iterator[R]:
    import joblib

    # Bound arguments travel with each task. Dask would otherwise leave them on one worker, and
    # lose them if it died.
    calls = (joblib.delayed(functools.partial(function, task))() for task in tasks)
    with _ignoring_ctrl_c() if spawns else contextlib.nullcontext():
        results = joblib.Parallel(
            n_jobs, return_as=order, batch_size=at_once, pre_dispatch=f"{4 * at_once}*n_jobs"
        )(calls)
    try:
        for result in results:  # noqa: UP028, since `yield from` would close it before `finally`
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # that an interruption wasted some
            results.close()


@contextlib.contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers that start meanwhile inherit this, and so print no traceback while they import."""
    usual = signal.getsignal(signal.SIGINT)
    may_change = usual is not None and threading.current_thread() is threading.main_thread()
    if may_change:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        if may_change:
            signal.signal(signal.SIGINT, usual)


def _numbered(function: Callable[[T], R], task: tuple[int, T]) -> tuple[int, R]:
    return task[0], function(task[1])


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it, however it ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_ORPHAN_CHECK_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    atexit.register(gc.freeze)  # or it would spend a third of a second collecting as it ends
    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _stopping_quietly() -> Iterator[None]:
    """When it is interrupted, joblib's manager thread may look for a task that it has dropped."""

    def report(failure: Any) -> None:
        if (failure.exc_type, failure.thread.name) != (KeyError, "ExecutorManagerThread"):
            usual(failure)

    usual, threading.excepthook = threading.excepthook, report
    try:
        yield
    finally:
        threading.excepthook = usual


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[None]:
    distributed = optional("distributed", "cluster", "A cluster")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its faults are raised too
    try:
        client = distributed.Client(address, timeout=_CONNECTING_S)
    except (OSError, ValueError):
        raise EarwiseError(
            f"{address}: no Dask scheduler answers there. Its address is like tcp://HOST:8786."
        ) from None
    try:
        with client:
            yield
    except distributed.KilledWorker:
        raise _WorkerDiedError("A task killed every worker that tried it.") from None
    except (concurrent.futures.CancelledError, TimeoutError, distributed.comm.CommClosedError):
        raise EarwiseError(f"{address}: the scheduler was lost, or it has no workers.") from None
