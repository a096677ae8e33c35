"""The dual-resonance nonlinear (DRNL) filter bank and its hair cells, as a block-wise stage.

The filters are Lopez-Poveda and Meddis's (2001), with the Auditory Modeling Toolbox's default
parameters. Efferent attenuation acts at the input of the nonlinear path (Ferry and Meddis 2007).
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from earwise.base.jit import inline, kernel
from earwise.base.simd import (
    DOUBLE_LANES,
    fma,
    if_above,
    load,
    magnitude,
    maximum,
    splat_double,
    square_root,
    store,
)
from earwise.ear.efferent import (
    WINDOW_FRAMES,
    EfferentLoop,
    attenuation_on,
    mean_to_peak,
)
from earwise.errors import EarwiseError

FRAME_S = 0.01
THRESHOLD_DB, RANGE_DB = -95.0, 40.0  # of the hair cell, re 1 m/s
MOST_CHANNELS = 2_000
_LOWEST_HZ = 20.0

# Each parameter is 10**p * CF**m; these are p and m.
_LINEAR = {"centre": (-0.06762, 1.01679), "width": (0.03728, 0.78563)}
_NONLINEAR = {"centre": (-0.05252, 1.01650), "width": (-0.03193, 0.77426)}
_GAINS = {"g": (4.20405, -0.47909), "a": (1.40298, 0.81916), "b": (1.61912, -0.81867)}

_N_STATES = 33  # two for each of 15 sections, then three sums under the halves of the window
_RISING, _FALLING, _RISEN = 30, 31, 32
_WHISPER = 1e-40  # added to the input, so that no state ever decays into slow subnormal numbers


def log_spaced(n_channels: int = 80, low_hz: float = 100, high_hz: float = 7500) -> np.ndarray:
    if not 1 <= n_channels <= MOST_CHANNELS:
        raise EarwiseError(f"The DRNL takes 1 to {MOST_CHANNELS:,} channels, got {n_channels}.")
    if not 0 < low_hz <= high_hz < math.inf:
        raise EarwiseError(
            f"The channels must run upwards from above 0 Hz, got {low_hz:g} to {high_hz:g} Hz."
        )
    return np.geomspace(low_hz, high_hz, n_channels)


def _path(
    laws: dict[str, tuple[float, float]], frequencies_hz: np.ndarray, rate_hz: float
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """A path's five coefficients, and the gains left out of a gammatone and a low-pass section."""
    centre, width = (2 * np.pi * 10**p * frequencies_hz**m / rate_hz for p, m in laws.values())
    radius, delay = np.exp(-width), np.exp(-1j * centre)
    q = radius * np.cos(centre)
    resonance = np.abs((1 - 2 * q * delay + (radius * delay) ** 2) / (1 - q * delay))
    k = np.tan(centre / 2)
    scale = 1 / (1 + math.sqrt(2) * k + k * k)
    feedback = [2 * (1 - k * k) * scale, (math.sqrt(2) * k - 1 - k * k) * scale]
    return [2 * q, -(radius**2), -q, *feedback], resonance, k * k * scale


class DrnlState(NamedTuple):
    """What carries over from one block to the next."""

    memory: np.ndarray  # shape (n_inputs, n_groups, _N_STATES, DOUBLE_LANES)
    envelope: np.ndarray  # the last second of the pattern, summed over channels, as a ring
    n_samples: int


class Response(NamedTuple):
    """What one block gave. Frames are those that it completed."""

    pattern: np.ndarray  # shape (n_frames, n_channels)
    attenuation_db: np.ndarray  # shape (n_frames,)
    velocity: np.ndarray  # shape (n_inputs, n_samples, n_channels); no samples unless asked for


@dataclass(frozen=True, eq=False)
class Drnl:
    """The bank at one sample rate; safe to share between threads."""

    frequencies_hz: np.ndarray
    rate_hz: float
    coefficients: np.ndarray
    window: np.ndarray  # shape (2, hop): the rising and the falling half

    @classmethod
    def design(cls, frequencies_hz: np.ndarray, rate_hz: float) -> "Drnl":
        cf = frequencies_hz
        if cf.ndim != 1 or not 1 <= len(cf) <= MOST_CHANNELS or not np.all(cf >= _LOWEST_HZ):
            raise EarwiseError(
                f"The DRNL takes a list of 1 to {MOST_CHANNELS:,} frequencies, from "
                f"{_LOWEST_HZ:g} Hz up."
            )
        p, m = _NONLINEAR["centre"]
        if cf.max() >= (highest_hz := (rate_hz / 2 / 10**p) ** (1 / m)):
            raise EarwiseError(
                f"A DRNL channel at {cf.max():,.0f} Hz would pass the Nyquist limit: at a rate of "
                f"{rate_hz:,.0f} Hz the highest is {math.floor(highest_hz):,} Hz. Lower the "
                "channels, or raise the model's rate."
            )
        g, a, b = (10**p * cf**m for p, m in _GAINS.values())
        linear, resonance, passing = _path(_LINEAR, cf, rate_hz)
        linear.append(g * resonance**2 * passing**4)
        nonlinear, resonance, passing = _path(_NONLINEAR, cf, rate_hz)
        before, after = resonance**3, resonance**3 * passing**3
        nonlinear += [a * before * after, b * before**0.25 * after]
        rows = np.pad([*linear, *nonlinear], ((0, 0), (0, -len(cf) % DOUBLE_LANES)))
        grouped = rows.reshape(len(rows), -1, DOUBLE_LANES).swapaxes(0, 1)
        hop = round(FRAME_S * rate_hz)
        window = np.hanning(2 * hop + 1)[:-1].reshape(2, hop) / hop
        return cls(cf, rate_hz, np.ascontiguousarray(grouped), window)

    @property
    def hop(self) -> int:
        return self.window.shape[1]

    def initial_state(self, n_inputs: int) -> DrnlState:
        memory = np.zeros((n_inputs, len(self.coefficients), _N_STATES, DOUBLE_LANES))
        return DrnlState(memory, np.zeros(WINDOW_FRAMES), 0)

    def process(
        self,
        stapes: np.ndarray,
        state: DrnlState,
        attenuation: np.ndarray | EfferentLoop,
        keep_velocity: bool = False,
    ) -> tuple[Response, DrnlState]:
        """Hear one block. Where blocks are cut never changes the result.

        Parameters
        ----------
        stapes : ndarray, shape (n_inputs, n_samples)
            In metres per second. Each input has an ear of its own; the pattern is the stronger.
        state : DrnlState
            From `initial_state` or the previous call; left unchanged.
        attenuation : ndarray or EfferentLoop
            In dB, for each frame from the start of the sound; the last value holds from then on.
        """
        stapes, memory = np.ascontiguousarray(stapes, dtype=float), state.memory.copy()
        if stapes.ndim != 2 or (len(stapes), len(self.coefficients)) != memory.shape[:2]:
            raise ValueError(f"stapes needs shape ({len(memory)}, n_samples), got {stapes.shape}.")
        envelope, end = state.envelope.copy(), state.n_samples + stapes.shape[1]
        frames = np.arange(state.n_samples // self.hop, end // self.hop + 1)
        if isinstance(attenuation, EfferentLoop):
            applied, line = np.full(len(frames), np.nan), attenuation.line
        else:
            applied, line = attenuation.take(frames, mode="clip").astype(float), (0.0, 0.0, 0.0)
        n_channels, width = len(self.frequencies_hz), len(self.coefficients) * DOUBLE_LANES
        pattern = np.empty((len(frames) - 1, n_channels), dtype=np.float32)
        velocity = np.empty((len(stapes), stapes.shape[1] if keep_velocity else 0, width))
        _hear(
            stapes,
            self.coefficients,
            self.window,
            line,
            state.n_samples,
            memory,
            envelope,
            np.empty((self.hop, DOUBLE_LANES)),
            applied,
            pattern,
            velocity,
        )
        response = Response(pattern, applied[:-1], velocity[..., :n_channels])
        return response, DrnlState(memory, envelope, end)


@inline
def _gammatone(x: Any, state: Any, c: Any) -> Any:
    w = fma(c[0], state[0], fma(c[1], state[1], x))
    return fma(c[2], state[0], w), (w, state[0])


@inline
def _low_pass(x: Any, state: Any, c: Any) -> Any:
    w = fma(c[3], state[0], fma(c[4], state[1], x))
    return w + fma(splat_double(2), state[0], state[1]), (w, state[0])


@inline
def _five(c: np.ndarray, first: int) -> Any:
    return (
        load(c, first),
        load(c, first + 1),
        load(c, first + 2),
        load(c, first + 3),
        load(c, first + 4),
    )


@inline
def _recall(m: np.ndarray, first: int) -> Any:
    """The states of three sections."""
    i = 2 * first
    return (
        (load(m, i), load(m, i + 1)),
        (load(m, i + 2), load(m, i + 3)),
        (load(m, i + 4), load(m, i + 5)),
    )


@inline
def _keep(m: np.ndarray, first: int, states: Any) -> None:
    for section in range(3):
        store(m, 2 * (first + section), states[section][0])
        store(m, 2 * (first + section) + 1, states[section][1])


@inline
def _filter(
    samples: np.ndarray, gain: float, c: np.ndarray, m: np.ndarray, out: np.ndarray
) -> None:
    """Put the velocity of 8 channels in `out`, in three loops whose states fit the registers."""
    path, slope, root_gain = _five(c, 6), load(c, 11), load(c, 12)
    u, v, w = _recall(m, 0)
    for n in range(len(samples)):
        x, u = _gammatone(splat_double(gain * samples[n] + _WHISPER), u, path)
        x, v = _gammatone(x, v, path)
        x, w = _gammatone(x, w, path)
        limit = root_gain * square_root(square_root(magnitude(x)))
        x = maximum(slope * x, splat_double(0) - limit)
        store(out, n, if_above(x, limit, limit, x))
    _keep(m, 0, (u, v, w))

    (u, v, w), (r, s, t) = _recall(m, 3), _recall(m, 6)
    for n in range(len(samples)):
        x, u = _gammatone(load(out, n), u, path)
        x, v = _gammatone(x, v, path)
        x, w = _gammatone(x, w, path)
        x, r = _low_pass(x, r, path)
        x, s = _low_pass(x, s, path)
        x, t = _low_pass(x, t, path)
        store(out, n, x)
    _keep(m, 3, (u, v, w))
    _keep(m, 6, (r, s, t))

    path, linear_gain = _five(c, 0), load(c, 5)
    (u, v, w), (r, s, t) = _recall(m, 9), _recall(m, 12)
    for n in range(len(samples)):
        x, u = _gammatone(splat_double(samples[n] + _WHISPER), u, path)
        x, v = _gammatone(x, v, path)
        x, w = _low_pass(x, w, path)
        x, r = _low_pass(x, r, path)
        x, s = _low_pass(x, s, path)
        x, t = _low_pass(x, t, path)
        store(out, n, fma(linear_gain, x, load(out, n)))
    _keep(m, 9, (u, v, w))
    _keep(m, 12, (r, s, t))


@kernel
def _hear(
    stapes: np.ndarray,
    coefficients: np.ndarray,
    window: np.ndarray,
    line: tuple[float, float, float],
    n_before: int,
    memory: np.ndarray,
    envelope: np.ndarray,
    moving: np.ndarray,
    attenuation_db: np.ndarray,
    pattern: np.ndarray,
    velocity: np.ndarray,
) -> None:
    """Fill `pattern` and `velocity`, and update the state. The loop fills in each NaN of dB."""
    n_groups, hop, zero = len(coefficients), window.shape[1], splat_double(0)
    start = frame = 0
    while start < stapes.shape[1]:
        n_heard, position = divmod(n_before + start, hop)
        length = min(stapes.shape[1] - start, hop - position)
        if np.isnan(attenuation_db[frame]):
            attenuation_db[frame] = attenuation_on(mean_to_peak(envelope[:n_heard]), *line)
        gain = 10 ** (-attenuation_db[frame] / 20)
        for source in range(len(stapes)):
            for group in range(n_groups):
                m = memory[source, group]
                _filter(
                    stapes[source, start : start + length], gain, coefficients[group], m, moving
                )
                rising, falling = load(m, _RISING), load(m, _FALLING)
                for n in range(length):
                    rectified = maximum(load(moving, n), zero)
                    rising = fma(splat_double(window[0, position + n]), rectified, rising)
                    falling = fma(splat_double(window[1, position + n]), rectified, falling)
                store(m, _RISING, rising)
                store(m, _FALLING, falling)
                for n in range(length if velocity.shape[1] else 0):
                    store(velocity[source], (start + n) * n_groups + group, load(moving, n))
        start += length
        if position + length == hop:
            envelope[n_heard % WINDOW_FRAMES] = _end_frame(memory, pattern[frame])
            frame += 1


@inline
def _end_frame(memory: np.ndarray, levels: np.ndarray) -> float:
    """Turn the hair cells' sums into one frame of `levels`, and return its total."""
    total = 0.0
    for channel in range(len(levels)):
        group, lane = divmod(channel, DOUBLE_LANES)
        strongest = 1e-30
        for source in range(len(memory)):
            sums = memory[source, group]
            strongest = max(strongest, sums[_RISEN, lane] + sums[_FALLING, lane])
            sums[_RISEN, lane] = sums[_RISING, lane]
            sums[_RISING, lane] = 0
            sums[_FALLING, lane] = 0
        levels[channel] = min(max(20 * math.log10(strongest) - THRESHOLD_DB, 0.0), RANGE_DB)
        total += levels[channel]
    return total
