"""What was recorded from one listener."""

import abc
import hashlib
import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from earwise.brain.names import as_names
from earwise.brain.rdms import n_pairs
from earwise.errors import EarwiseError


class Stored(abc.ABC):
    """Responses that stay in `files` until a part of them is needed."""

    shape: tuple[int, ...]  # n_folds, n_conditions, n_locations, n_times
    files: list[Path]

    @abc.abstractmethod
    def read(self, locations: np.ndarray, samples: slice, folded: bool) -> np.ndarray:
        """Part of `shape`. Unless `folded`, it may be the mean of all trials, as one fold."""


@dataclass(frozen=True, eq=False, repr=False)
class _Subject:
    data: Any
    conditions: Any
    times_s: Any
    _: KW_ONLY
    locations: Any = None
    name: str = ""

    def _settle(self, shape: tuple[int, ...], n_locations: int, n_times: int) -> None:
        """Check the axes, and keep them in their usual types."""
        owner, times_s = self.name or type(self).__name__, np.ravel(self.times_s)
        if times_s.dtype.kind not in "iuf":
            raise EarwiseError(f"{owner}: its times must be numbers, in seconds.")
        times_s = times_s.astype(float)
        steps_s = np.diff(times_s)
        if len(times_s) != n_times or not n_times or not np.isfinite(times_s).all():
            raise EarwiseError(f"{owner}: {len(times_s)} times do not fit the shape {shape}.")
        if len(steps_s) and not (steps_s.min() > 0 and np.ptp(steps_s) < 0.1 * steps_s.min()):
            raise EarwiseError(f"{owner}: its times must rise in equal steps.")
        object.__setattr__(self, "times_s", times_s)
        object.__setattr__(self, "conditions", as_names(self.conditions, owner))
        if self.locations is not None:
            object.__setattr__(self, "locations", as_names(self.locations, owner, "locations"))
            if len(self.locations) != n_locations:
                raise EarwiseError(
                    f"{owner}: {len(self.locations)} locations do not fit the shape {shape}."
                )

    def _require_shape(self, fits: bool, form: str) -> None:
        if not fits or getattr(self.data, "dtype", np.dtype(float)).kind not in "iuf":
            raise EarwiseError(
                f"{self.name or type(self).__name__}: needs real numbers with the shape ({form}) "
                f"for {len(self.conditions)} conditions, got {self.data.shape}."
            )

    def samples_in(self, start_s: float, end_s: float) -> slice | None:
        """The samples from `start_s` up to but not at `end_s`; None if the epoch lacks any."""
        times_s = self.times_s
        if len(times_s) == 1:  # no time course: it stands for the window that starts with it
            return slice(0, 1) if math.isclose(start_s, times_s[0], abs_tol=1e-6) else None
        step_s = (times_s[-1] - times_s[0]) / (len(times_s) - 1)
        first, last = (math.ceil((t - times_s[0]) / step_s - 0.01) for t in (start_s, end_s))
        return slice(first, last) if first >= 0 and last <= len(times_s) else None

    def fingerprint(self) -> bytes:
        """A digest that changes when the data do."""
        parts: Iterable[Any] = [self.conditions, self.locations, self.times_s.tolist()]
        digest = hashlib.blake2b(repr(parts).encode())
        if isinstance(self.data, Stored):
            marks = (
                (str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in self.data.files
            )
            digest.update(ascii(list(marks)).encode())
        else:
            for part in self.data:
                digest.update(np.ascontiguousarray(part).data)
        if (residuals := getattr(self, "residuals", None)) is not None:
            digest.update(residuals.tobytes())
        return digest.digest()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}: {self.data.shape}>"


@dataclass(frozen=True, eq=False, repr=False)
class Responses(_Subject):
    """One subject's signed responses. A memory-mapped array is read only as it is needed.

    Parameters
    ----------
    data : array, shape (n_conditions, n_locations, n_times)
        For crossnobis distances, with a first axis of independent folds.
    conditions : sequence of str
    times_s : array, shape (n_times,)
        From the start of each word's sound file.
    locations : sequence of str, optional
        Names, as in `Space.locations`. Without them the data must be in that order, for all of the
        locations or for only those in the mask.
    name : str, optional
    residuals : array, shape (n_residuals, n_locations), optional
        Samples of the noise, for crossnobis distances. By default, the folds' differences at other
        times than the window's.
    """

    _: KW_ONLY
    residuals: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.data, Stored):
            object.__setattr__(self, "data", np.asarray(self.data))
        shape = self.data.shape
        fits = len(shape) in (3, 4) and shape[-3] == len(self.conditions) and all(shape)
        self._require_shape(fits, "[n_folds,] n_conditions, n_locations, n_times")
        self._settle(shape, *shape[-2:])
        if self.residuals is not None:
            object.__setattr__(self, "residuals", noise := np.asarray(self.residuals, dtype=float))
            if noise.shape[1:] != shape[-2:-1] or len(noise) < 2 or not np.isfinite(noise).all():
                raise EarwiseError(
                    f"{self.name or 'Responses'}: residuals must be finite, with the shape "
                    f"(n_residuals, {shape[-2]}); got {noise.shape}."
                )

    @property
    def n_locations(self) -> int:
        """How many sources, sensors or regions were recorded."""
        return int(self.data.shape[-2])

    @property
    def n_folds(self) -> int:
        """How many independent measurements each condition has."""
        return int(self.data.shape[0]) if len(self.data.shape) == 4 else 1

    @property
    def size_at_a_point(self) -> int:
        """How many values it has at one location and time."""
        return self.n_folds * len(self.conditions)

    def read(self, locations: np.ndarray, samples: slice, folded: bool = False) -> np.ndarray:
        """The data at some `locations` and `samples`.

        The shape is (n_folds, n_conditions, n_locations, n_samples). Unless `folded`, the one fold
        is the mean of all.
        """
        if isinstance(self.data, Stored):
            part = self.data.read(locations, samples, folded)
        else:
            part = (self.data if self.data.ndim == 4 else self.data[None])[..., locations, samples]
        return part if folded or len(part) == 1 else part.mean(axis=0, keepdims=True)


@dataclass(frozen=True, eq=False, repr=False)
class Dissimilarities(_Subject):
    """One subject's RDMs, already computed for each region and time.

    Parameters
    ----------
    data : array, shape (n_locations, n_times, n_pairs)
        A window's RDM is the mean of those at its times.
    conditions, times_s, locations, name
        As for `Responses`.
    """

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", np.asarray(self.data))
        shape = self.data.shape
        fits = len(shape) == 3 and shape[2] == n_pairs(len(self.conditions)) and all(shape)
        self._require_shape(fits, "n_locations, n_times, n_pairs")
        self._settle(shape, *shape[:2])

    @property
    def n_locations(self) -> int:
        """How many regions it has."""
        return len(self.data)

    @property
    def size_at_a_point(self) -> int:
        """How many values it has at one location and time."""
        return int(self.data.shape[2])


Subject = Responses | Dissimilarities
