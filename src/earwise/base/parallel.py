"""Running tasks on every core of this machine, or on a Dask cluster."""

import contextlib
import functools
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from earwise.base.arguments import require_count
from earwise.base.extras import optional

T = TypeVar("T")
R = TypeVar("R")

_CONNECTING_S = 10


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
        import joblib
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1), self._backend():
            # Bound arguments travel with each task. Dask would otherwise leave them on one worker,
            # and lose them if it died.
            calls = (joblib.delayed(functools.partial(function, task))() for task in tasks)
            yield from joblib.Parallel(self.jobs or -1, return_as="generator", batch_size=1)(calls)

    @contextlib.contextmanager
    def _backend(self) -> Iterator[Any]:
        import joblib

        if not self.scheduler:
            with joblib.parallel_config("threading"):
                yield
            return
        with _client(self.scheduler), joblib.parallel_config("dask"):
            yield


def _client(address: str) -> Any:
    return optional("distributed", "cluster", "A cluster").Client(address, timeout=_CONNECTING_S)
