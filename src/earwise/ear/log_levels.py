"""The logarithm of an auditory spectrogram, as the networks take it.

The cochlear filters have constant Q, so a low filter needs few samples: at half the sample rate,
the filter an octave higher takes its place, for half the work.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from earwise.base.jit import inline, kernel
from earwise.base.simd import LANES, even_lanes, fma, load_at, splat, store_at
from earwise.ear.cochlea import FILTERS_PER_OCTAVE
from earwise.ear.early import N_STATES, RUN, EarParams, hear_block
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.samples import HOP, RATE_HZ

SILENCE = -60.0  # the level of digital silence; all levels here are natural logarithms

_FRAMES_PER_RUN = 32  # so that the samples stay in the cache
_REACH = 9  # of the filter that halves the rate, which is over 50 dB down from 0.34 of the old rate
_TAPS = (np.sinc(np.arange(1, _REACH + 1, 2) / 2) * np.kaiser(21, 5.2)[11::2] / 2).astype(
    np.float32
)
_PAST = 2 * _REACH


@dataclass(frozen=True, eq=False)
class Bands:
    """A linear ear in bands from the top down, each at half the rate of the one before."""

    frequencies_hz: np.ndarray  # of the channels, from low to high
    coefficients: np.ndarray  # of every band's groups of filters
    edges: np.ndarray  # each band's first group, and then the number of groups
    decays: np.ndarray  # of each band's integrators
    lanes: np.ndarray  # where each channel is found among the groups' outputs
    gains: np.ndarray  # each channel's, which undo the slope and the lower rate

    @classmethod
    def design(cls, bands: Sequence[Sequence[int]], filters_per_channel: int = 1) -> "Bands":
        """Each band numbers its filters as at `RATE_HZ`, and ends where the one before began.

        Filters that lie further apart than `filters_per_channel` fill several channels alike.
        """
        ears = [
            EarParams(
                frame_s=1 / FRAMES_PER_S, filters=[k + halvings * FILTERS_PER_OCTAVE for k in band]
            ).design(RATE_HZ >> halvings)
            for halvings, band in enumerate(bands)
        ]
        edges = np.r_[0, np.cumsum([len(ear.coefficients) for ear in ears])]
        channels = [
            (edges[halvings] * LANES + lane, ears[halvings].frequencies_hz[lane], 2**halvings)
            for halvings in reversed(range(len(bands)))
            for lane, (low, high) in enumerate(itertools.pairwise(bands[halvings]))
            for _ in range((high - low) // filters_per_channel)
        ]
        lanes, frequencies_hz, sparseness = map(np.array, zip(*channels, strict=True))
        return cls(
            frequencies_hz,
            np.concatenate([ear.coefficients for ear in ears]),
            edges,
            np.array([ear.decay for ear in ears]),
            lanes.astype(np.uint32),
            (sparseness / (2 * np.sin(np.pi * frequencies_hz / RATE_HZ))).astype(np.float32),
        )


class LogLevels:
    """Turns the blocks of one sound at `RATE_HZ` into the log of what `bands` hear.

    The ear gets the slope of the waveform, which has no DC offset and little rumble; each
    channel is then divided by the gain that the slope gave it.
    """

    def __init__(self, bands: Bands, n_inputs: int) -> None:
        self._design = bands.coefficients, bands.edges, bands.decays, bands.lanes, bands.gains
        self._memory = np.zeros((n_inputs, len(bands.coefficients), N_STATES, LANES), np.float32)
        self._past = np.zeros((n_inputs, len(bands.decays), _PAST), np.float32)
        self._waiting = np.zeros((n_inputs, 1 + HOP), np.float32)  # after the last that was heard
        self._n_samples = 0

    def process(self, block: np.ndarray) -> np.ndarray:
        """From float32 (n_inputs, n_samples) to (n_frames, n_channels)."""
        if len(block) != len(self._memory):
            raise ValueError(f"block needs {len(self._memory)} rows, got shape {block.shape}.")
        if not self._n_samples and block.size:
            self._waiting[:, 0] = block[:, 0]
        state = self._waiting, self._n_samples % HOP, self._past, self._memory
        levels = _hear_bands(np.ascontiguousarray(block, np.float32), *self._design, *state)
        self._n_samples += block.shape[1]
        return np.log(levels, out=levels)

    def finish(self) -> np.ndarray:
        """The last frame, completed by holding the last sample, if the sound ended inside one."""
        last = self._waiting[:, self._n_samples % HOP, None]
        return self.process(last.repeat(-self._n_samples % HOP, axis=1))


@kernel
def _hear_bands(
    block: np.ndarray,
    coefficients: np.ndarray,
    edges: np.ndarray,
    decays: np.ndarray,
    lanes: np.ndarray,
    gains: np.ndarray,
    waiting: np.ndarray,
    n_waiting: int,
    past: np.ndarray,
    memory: np.ndarray,
) -> np.ndarray:
    """The whole frames of what was waiting and `block`; the rest is left waiting."""
    n_frames = (n_waiting + block.shape[1]) // HOP
    levels = np.empty((n_frames, len(lanes)), np.float32)
    heard = np.empty((_FRAMES_PER_RUN, len(coefficients) * LANES), np.float32)
    lines = np.zeros((2, _PAST + min(n_frames, _FRAMES_PER_RUN) * HOP + 2 * LANES), np.float32)
    neighbours = np.empty((RUN, LANES), np.float32)
    for first in range(0, n_frames, _FRAMES_PER_RUN):
        count = min(n_frames - first, _FRAMES_PER_RUN)
        heard[:count].fill(0)
        for source in range(len(block)):
            row = block[source, max(first * HOP - n_waiting, 0) :]
            _slope(waiting[source], 0 if first else n_waiting, row, lines[0, _PAST:], count * HOP)
            for band in range(len(decays)):
                hop, line, low, high = HOP >> band, lines[band % 2], edges[band], edges[band + 1]
                hear_block(
                    line[_PAST : _PAST + count * hop],
                    coefficients[low:high],
                    (hop, 0, 0.0, 0.0, decays[band], False),
                    0,
                    memory[source, low:high],
                    neighbours,
                    heard,
                    low,
                )
                if band + 1 < len(decays):
                    _halve(past[source, band], line, count * hop, lines[1 - band % 2, _PAST:])
        for frame in range(count):
            for channel in range(len(lanes)):
                value = gains[channel] * heard[frame, lanes[channel]]
                levels[np.uintp(first + frame), channel] = value + np.float32(1e-26)
    kept = 0 if n_frames else n_waiting
    for source in range(len(block)):
        for n, sample in enumerate(block[source, max(n_frames * HOP - n_waiting, 0) :]):
            waiting[source, 1 + kept + n] = sample
    return levels


@inline
def _slope(waiting: np.ndarray, n_waiting: int, row: np.ndarray, out: np.ndarray, n: int) -> None:
    """`n` differences, of the waiting samples and then of `row`, whose last is remembered."""
    for i in range(n_waiting):
        out[i] = waiting[i + 1] - waiting[i]
    out[n_waiting], rest = row[0] - waiting[n_waiting], out[n_waiting + 1 :]
    for i in range(n - n_waiting - 1):
        rest[i] = row[i + 1] - row[i]
    waiting[0] = row[n - n_waiting - 1]


@inline
def _halve(past: np.ndarray, line: np.ndarray, n: int, out: np.ndarray) -> None:
    """Every second of the `n` samples after `_PAST` in `line`, through a half-band filter."""
    for i in range(_PAST):
        line[i], past[i] = past[i], line[n + i]
    for i in range(0, n, 2 * LANES):  # the last may pass the end, where there is room
        store_at(out, i // 2, even_lanes(_smoothed(line, i), _smoothed(line, i + LANES)))


@inline
def _smoothed(line: np.ndarray, start: int) -> Any:
    middle = start + _REACH
    total = splat(0.5) * load_at(line, middle)
    for k in range(len(_TAPS)):
        pair = load_at(line, middle - 1 - 2 * k) + load_at(line, middle + 1 + 2 * k)
        total = fma(splat(_TAPS[k]), pair, total)
    return total
