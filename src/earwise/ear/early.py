"""The early auditory model of Chi, Ru and Shamma (2005) as a block-wise stage.

Cochlear filters, hair cells, lateral inhibition and leaky integration run in one pass.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from earwise.base.arguments import require_choice
from earwise.base.jit import inline, kernel
from earwise.base.simd import (
    LANES,
    fma,
    half_tanh,
    if_above,
    load,
    magnitude,
    maximum,
    next_lanes,
    splat,
    store,
)
from earwise.ear.cochlea import centre_frequencies_hz, filter_coefficients
from earwise.errors import EarwiseError

HairCell = Literal["linear", "half-wave", "step", "sigmoid"]
_LINEAR, _HALF_WAVE, _STEP, _SIGMOID = range(4)

_MEMBRANE_TAU_S = 0.0005
_LONGEST_FRAME_S = 60.0
_N_COEFFICIENTS = 13
N_STATES = 8  # two for each section, the membrane, the integrator
RUN = 256  # most samples between checks for vanishing state
_VANISHED = 1e-20  # state below this becomes zero, since subnormal arithmetic is very slow


@dataclass(frozen=True, kw_only=True)
class EarParams:
    """The model's settings; `earwise.auditory_spectrogram` describes them.

    `filters` numbers the cochlear filters, 24 to the octave. Each channel is the difference
    between a filter and the next, so there is one channel fewer than there are filters.
    """

    frame_s: float = 0.008
    tau_s: float = 0.008
    hair_cell: HairCell = "linear"
    sigmoid_scale: float = 0.1
    filters: Sequence[int] = range(129)

    def __post_init__(self) -> None:
        if not 0 < self.frame_s <= _LONGEST_FRAME_S:
            raise EarwiseError(
                f"frame_s must be above 0 and at most {_LONGEST_FRAME_S:g} seconds, "
                f"got {self.frame_s}."
            )
        if not 0 <= self.tau_s < math.inf:
            raise EarwiseError(f"tau_s must be 0 seconds or more, got {self.tau_s}.")
        require_choice("hair_cell", self.hair_cell, get_args(HairCell))
        if not 1e-12 <= self.sigmoid_scale <= 1e12:
            raise EarwiseError(
                f"sigmoid_scale must be between 1e-12 and 1e12, got {self.sigmoid_scale}."
            )

    def design(self, rate_hz: float) -> "Ear":
        hop = math.floor(self.frame_s * rate_hz + 0.5)
        if hop < 1:
            raise EarwiseError(f"frame_s is {self.frame_s}, under one sample at {rate_hz:g} Hz.")
        n_filters = len(self.filters)
        padded = np.pad(filter_coefficients(self.filters), ((0, 0), (0, -n_filters % LANES)))
        grouped = padded.reshape(_N_COEFFICIENTS, -1, LANES).swapaxes(0, 1)
        return Ear(
            frequencies_hz=centre_frequencies_hz(self.filters, rate_hz)[:-1],
            coefficients=np.ascontiguousarray(grouped, dtype=np.float32),
            hop=hop,
            hair_cell=get_args(HairCell).index(self.hair_cell),
            slope=0.5 / self.sigmoid_scale,
            membrane_decay=math.exp(-1 / (_MEMBRANE_TAU_S * rate_hz)),
            decay=math.exp(-1 / (self.tau_s * rate_hz)) if self.tau_s else 1.0,
            frame_mean=not self.tau_s,
        )


class EarState(NamedTuple):
    """What carries over from one block to the next."""

    memory: np.ndarray  # shape (n_inputs, n_groups, N_STATES, LANES)
    position: int  # samples already taken into the current frame


@dataclass(frozen=True, eq=False)
class Ear:
    """The model at one sample rate; safe to share between threads."""

    frequencies_hz: np.ndarray
    coefficients: np.ndarray
    hop: int
    hair_cell: int
    slope: float
    membrane_decay: float
    decay: float
    frame_mean: bool

    def initial_state(self, n_inputs: int) -> EarState:
        shape = (n_inputs, len(self.coefficients), N_STATES, LANES)
        return EarState(np.zeros(shape, dtype=np.float32), 0)

    def process(self, block: np.ndarray, state: EarState) -> tuple[np.ndarray, EarState]:
        """Hear one block. Where blocks are cut never changes the result.

        Parameters
        ----------
        block : ndarray, shape (n_inputs, n_samples)
            The recording's channels. Each has an ear of its own, and their outputs are added.
        state : EarState
            From `initial_state` or the previous call; left unchanged.

        Returns
        -------
        frames : ndarray, shape (n_frames, n_channels)
            The frames that this block completed, low frequencies first.
        state : EarState
        """
        block = np.ascontiguousarray(block, dtype=np.float32)
        memory = state.memory.copy()
        if block.ndim != 2 or (len(block), len(self.coefficients)) != memory.shape[:2]:
            raise ValueError(f"block needs shape ({len(memory)}, n_samples), got {block.shape}.")
        n_frames, position = divmod(state.position + block.shape[1], self.hop)
        frames = np.zeros((n_frames, len(self.coefficients) * LANES), dtype=np.float32)
        settings = (
            self.hop, self.hair_cell, self.slope, self.membrane_decay, self.decay, self.frame_mean
        )  # fmt: skip
        neighbours = np.empty((RUN, LANES), dtype=np.float32)
        for samples, own in zip(block, memory, strict=True):
            hear_block(
                samples, self.coefficients, settings, state.position, own, neighbours, frames, 0
            )
        return frames[:, : len(self.frequencies_hz)], EarState(memory, position)

    def finish(self, state: EarState) -> np.ndarray:
        """The last frame, completed with zeros, if the sound ended inside one."""
        padding = np.zeros((len(state.memory), -state.position % self.hop), dtype=np.float32)
        return self.process(padding, state)[0]

    def hear(self, blocks: Iterable[np.ndarray], n_inputs: int) -> Iterator[np.ndarray]:
        """The frames of a whole sound, as its blocks complete them."""
        state = self.initial_state(n_inputs)
        for block in blocks:
            frames, state = self.process(block, state)
            yield frames
        yield self.finish(state)


@kernel
def hear_block(
    block: np.ndarray,
    coefficients: np.ndarray,
    settings: tuple[int, int, float, float, float, bool],
    position: int,
    memory: np.ndarray,
    neighbours: np.ndarray,
    frames: np.ndarray,
    first_group: int,
) -> None:
    """Add what one input completes to `frames`, from `first_group` on; update `memory`.

    Groups of 16 filters take turns over a short run of samples, from the top down. Each leaves
    its output in `neighbours`, where the group below finds the filter that inhibits its last.
    """
    hop, hair_cell, slope, membrane_decay, decay, frame_mean = settings
    n_groups, zero = len(coefficients), splat(0)
    start = frame = 0
    while start < len(block):
        length = min(len(block) - start, hop - position, RUN - position % RUN)
        position += length
        for n in range(length):
            store(neighbours, n, zero)
        for group in range(n_groups - 1, -1, -1):
            # Whole arrays and offsets: each view would count its references.
            c, m, i, j = coefficients, memory, group * _N_COEFFICIENTS, group * N_STATES
            direct = load(c, i)
            ub0, ub1, ua1, ua2 = load(c, i + 1), load(c, i + 2), load(c, i + 3), load(c, i + 4)
            vb0, vb1, va1, va2 = load(c, i + 5), load(c, i + 6), load(c, i + 7), load(c, i + 8)
            wb0, wb1, wa1, wa2 = load(c, i + 9), load(c, i + 10), load(c, i + 11), load(c, i + 12)
            u1, u2, v1, v2 = load(m, j), load(m, j + 1), load(m, j + 2), load(m, j + 3)
            w1, w2, membrane, total = load(m, j + 4), load(m, j + 5), load(m, j + 6), load(m, j + 7)

            for n in range(length):
                x = splat(block[np.uintp(start + n)])
                u1, u2 = fma(ua1, u1, fma(ua2, u2, x)), u1
                v1, v2 = fma(va1, v1, fma(va2, v2, x)), v1
                w1, w2 = fma(wa1, w1, fma(wa2, w2, x)), w1
                y = fma(ub0, u1, fma(ub1, u2, fma(wb1, w2, direct * x)))
                y = y + fma(wb0, w1, fma(vb0, v1, vb1 * v2))
                if hair_cell != _LINEAR:
                    if hair_cell == _SIGMOID:
                        y = half_tanh(y * splat(slope))  # lateral inhibition cancels any offset
                    else:
                        y = if_above(y, zero, splat(1) if hair_cell == _STEP else y, zero)
                    y = membrane = fma(splat(membrane_decay), membrane, y)
                contrast = y - next_lanes(y, load(neighbours, n))
                store(neighbours, n, y)
                total = fma(splat(decay), total, maximum(contrast, zero))

            if position == hop:
                value = total / splat(hop) if frame_mean else total
                index = frame * (frames.shape[1] // LANES) + first_group + group
                store(frames, index, load(frames, index) + value)
                total = zero if frame_mean else total
            for row, value in enumerate((u1, u2, v1, v2, w1, w2, membrane, total)):
                store(m, j + row, value)
            if position == hop or position % RUN == 0:  # never where a block merely ends
                _forget_vanished(m, j)
        start += length
        if position == hop:
            position, frame = 0, frame + 1


@inline
def _forget_vanished(memory: np.ndarray, start: int) -> None:
    """Zero what has died away. A section's two states go together, or it would ring for ever."""
    zero = splat(0)
    for i, j in ((0, 1), (2, 3), (4, 5), (6, 6), (7, 7)):
        first, second = start + i, start + j
        a, b = load(memory, first), load(memory, second)
        size = magnitude(a) + magnitude(b)
        store(memory, first, if_above(splat(_VANISHED), size, zero, a))
        store(memory, second, if_above(splat(_VANISHED), size, zero, b))
