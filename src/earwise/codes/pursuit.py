"""Matching pursuit over a sound of any length, in bounded memory."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from earwise.base.simd import LANES
from earwise.codes.exact_pursuit import ExactPursuit
from earwise.codes.fast_pursuit import FastPursuit
from earwise.codes.kernels import Kernels
from earwise.errors import EarwiseError
from earwise.sound.calibration import to_pascals
from earwise.sound.samples import RATE_HZ

SPIKE = np.dtype([("kernel", np.int16), ("onset", np.int64), ("amplitude", np.float64)], align=True)
THRESHOLD_DB = 30.0
_MOST_SPIKES_PER_SAMPLE = 16


@functools.lru_cache(maxsize=4)
def _prepared(kernels: Kernels, exact: bool, hasty: bool) -> ExactPursuit | FastPursuit:
    return ExactPursuit(kernels) if exact else FastPursuit(kernels, hasty)


class Encoder:
    """Codes one channel at 16 kHz in fixed blocks, wherever the caller's own are cut.

    Each block starts from the residual that the last one left, so the spikes and the final
    residual always add up to the sound. A kernel may begin before the sound or end after it.
    """

    def __init__(
        self, kernels: Kernels, threshold_db: float, *, exact: bool = False, hasty: bool = False
    ) -> None:
        if not -40 <= threshold_db <= 200:
            raise EarwiseError(f"threshold_db must be from -40 to 200 dB, got {threshold_db}.")
        self._pursue, self._threshold = _prepared(kernels, exact, hasty), to_pascals(threshold_db)
        self._reach = int(kernels.lengths.max()) - 1
        self._block = max(int(self._pursue.block_s * RATE_HZ), 8 * self._reach)
        self._start = -self._reach  # the time of the residual's first sample
        self._residual: np.ndarray = np.zeros(self._reach, dtype=self._pursue.dtype)
        self.n_samples = 0
        self.residual_energy = 0.0
        self.capped = False

    def push(self, pascals: np.ndarray) -> Iterator[np.ndarray]:
        """Yield arrays of `SPIKE`, in the order taken, for the blocks that `pascals` completes."""
        self._residual = np.concatenate([self._residual, pascals], dtype=self._residual.dtype)
        self.n_samples += len(pascals)
        n_settled = self._block + self._reach
        n_onsets = n_settled + 2 * self._reach
        while len(self._residual) >= n_onsets + self._reach + LANES:
            yield self._code(n_onsets, n_settled)
            self._release(self._block)  # the rest may be disturbed by the next block's spikes

    def finish(self) -> np.ndarray:
        """The remaining spikes."""
        n_onsets = len(self._residual)
        self._residual = np.pad(self._residual, (0, self._reach + LANES))
        spikes = self._code(n_onsets, n_onsets)
        self._release(len(self._residual))
        return spikes

    def _code(self, n_onsets: int, n_settled: int) -> np.ndarray:
        out = np.empty(_MOST_SPIKES_PER_SAMPLE * n_onsets, dtype=SPIKE)
        known = self._residual[: n_onsets + self._reach + LANES]
        spikes = out[: self._pursue(known, n_onsets, n_settled, self._threshold, out)].copy()
        spikes["onset"] += self._start
        self.capped |= len(spikes) == len(out)
        return spikes

    def _release(self, n_samples: int) -> None:
        self.residual_energy += float(np.square(self._residual[:n_samples], dtype=float).sum())
        self._residual, self._start = self._residual[n_samples:], self._start + n_samples


def encode(
    pascals: np.ndarray,
    kernels: Kernels,
    threshold_db: float = THRESHOLD_DB,
    *,
    hasty: bool = False,
) -> np.ndarray:
    """The spikes of one channel in memory."""
    encoder = Encoder(kernels, threshold_db, hasty=hasty)
    return np.concatenate([*encoder.push(pascals), encoder.finish()])


def encode_channels(
    blocks: Iterable[np.ndarray], encoders: Sequence[Encoder], warn: Callable[[str], None]
) -> Iterator[tuple[int, np.ndarray]]:
    """Give each channel of `blocks` to its encoder, and yield channel numbers with spikes."""
    for block in blocks:
        for channel, encoder in enumerate(encoders):
            yield from ((channel, spikes) for spikes in encoder.push(block[channel]))
    yield from enumerate(encoder.finish() for encoder in encoders)
    if any(encoder.capped for encoder in encoders):
        warn(
            f"Coding stopped short of the threshold, at {_MOST_SPIKES_PER_SAMPLE} spikes for each "
            "sample. Check the calibration, or raise the threshold."
        )
