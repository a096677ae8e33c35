"""Time-varying loudness by ISO 532-1 (Zwicker's method), as a block-wise stage at 48 kHz.

The standard's steps run at 2 kHz, on frames of 24 samples. It states them in decibels; here they
stay in powers, which spares a logarithm and an exponential for every band of every frame.
"""

import functools
import math

import numpy as np

from earwise.base.jit import kernel
from earwise.base.simd import LANES, fma, if_above, load, maximum, splat, store
from earwise.ear import iso532_tables as tables
from earwise.errors import EarwiseError
from earwise.sound.calibration import REFERENCE_PA

RATE_HZ = 48_000
VALUES_PER_S = 500
_FRAME = 24
_FRAMES_PER_VALUE = RATE_HZ // VALUES_PER_S // _FRAME
_WIDTH = 2 * LANES  # the 28 third octaves, or the 21 critical bands, and spare lanes
_N_CRITICAL = len(tables.THRESHOLDS_DB)
_CENTRES_HZ = 1000 * 10 ** ((np.arange(28) - 16) / 10)
_THIRD_OCTAVE_Q = 4.32


def _powers(levels_db: np.ndarray) -> np.ndarray:
    return 10 ** (levels_db / 10)


def _band_coefficients() -> np.ndarray:
    smoothing = 1 - np.exp(-1.5 * np.minimum(_CENTRES_HZ, 1000) / RATE_HZ)
    rows = np.vstack([tables.BAND_POLES.T, tables.BAND_GAINS / REFERENCE_PA, smoothing])
    return np.pad(rows, ((0, 0), (0, _WIDTH - 28))).ravel()


def _two_capacitor_step() -> tuple[float, ...]:
    rates, vectors = np.linalg.eig(np.array([[-680, 80], [40, -40]]) / 3 / RATE_HZ)
    return tuple((vectors * np.exp(rates) @ np.linalg.inv(vectors)).real.ravel().tolist())


_BANDS = _band_coefficients()
_LOW_LIMITS = _powers(tables.LOW_RANGES_DB[:, None] - tables.LOW_CORRECTIONS_DB)
_LOW_GAINS = _powers(tables.LOW_CORRECTIONS_DB)
_LOW_GROUPS = np.repeat(range(3), [6, 3, 2])
_TO_EXCITATION = _powers(-tables.BAND_CORRECTIONS_DB)
_SCALES = 0.0635 * _powers(tables.THRESHOLDS_DB / 4)
_OO, _OV, _VO, _VV = _two_capacitor_step()
_EDGES, _RANGES, _SLOPES = tables.UPPER_EDGES_BARK, tables.SLOPE_RANGES, tables.SLOPES


class LoudnessMeter:
    """Takes the blocks of one channel, in pascals. Where they are cut never changes the result."""

    def __init__(self, *, diffuse: bool = False) -> None:
        self._over_threshold = _over_threshold(diffuse)
        self._filters = np.zeros(9 * _WIDTH)
        self._decay = np.zeros((3, _WIDTH), dtype=np.float32)
        self._smoothing = np.zeros(3)
        self._n_samples = 0

    def process(self, pascals: np.ndarray) -> np.ndarray:
        """Sones for each multiple of 2 ms that falls in this block."""
        start, self._n_samples = self._n_samples, self._n_samples + len(pascals)
        first_frame = -(-start // _FRAME)
        powers = np.empty((-(-self._n_samples // _FRAME) - first_frame, _WIDTH))
        _third_octaves(np.ascontiguousarray(pascals, dtype=float), start, self._filters, powers)
        core = _core(powers, self._over_threshold)
        _decay_slowly(core, self._decay)
        sones = _spread(core)
        _smooth(sones, self._smoothing)
        return sones[-first_frame % _FRAMES_PER_VALUE :: _FRAMES_PER_VALUE].copy()


def from_spectra(pascals_squared: np.ndarray, rate_hz: float, hop_s: float) -> np.ndarray:
    """Nearly the same sones, far more quickly, from short-time spectra: (n_frames, n_bins)."""
    powers = pascals_squared @ _band_gains(pascals_squared.shape[1], rate_hz)
    sones = _spread(_core(powers, _over_threshold(False)))
    memory = np.exp(-np.arange(0, 0.28, hop_s) / 0.07)
    slow, share = (np.convolve(x, memory)[: len(sones)] for x in (sones, np.ones(len(sones))))
    return 0.47 * sones + 0.53 * slow / share


@functools.cache
def _band_gains(n_bins: int, rate_hz: float) -> np.ndarray:
    """Of third-order Butterworth bands, over the power of 0 dB SPL."""
    ratios = np.linspace(1, rate_hz / 2, n_bins)[:, None] / _CENTRES_HZ
    gains = 1 / (1 + (_THIRD_OCTAVE_Q * (ratios - 1 / ratios)) ** 6) / REFERENCE_PA**2
    return np.pad(gains, ((0, 0), (0, _WIDTH - len(_CENTRES_HZ))))


@functools.cache
def _over_threshold(diffuse: bool) -> np.ndarray:
    return _powers(diffuse * tables.DIFFUSE_GAINS_DB - tables.EAR_LOSSES_DB - tables.THRESHOLDS_DB)


def _core(powers: np.ndarray, over_threshold: np.ndarray) -> np.ndarray:
    if powers[:, : len(_LOW_GROUPS)].max(initial=0) > _powers(tables.LOW_RANGES_DB[-1]):
        raise EarwiseError(
            "ISO 532-1 does not define loudness above 120 dB SPL in a band under 300 Hz. "
            "Check the calibration."
        )
    return _core_loudness(powers, over_threshold)


@kernel
def _third_octaves(pascals: np.ndarray, start: int, state: np.ndarray, powers: np.ndarray) -> None:
    """Each band's smoothed power over that of 0 dB SPL, at every 24th sample.

    The lowest filters need double precision. Rows at fixed offsets in one array let LLVM
    vectorise across bands.
    """
    c, s, w, frame = _BANDS, state, _WIDTH, 0
    for n in range(len(pascals)):
        x = pascals[n] + (1e-30 if (start + n) % 1021 == 0 else 0.0)  # so none becomes subnormal
        for i in range(w):
            u = x * c[6 * w + i] - c[w + i] * s[w + i] - c[i] * s[i]
            v = u + 2 * s[i] + s[w + i] - c[3 * w + i] * s[3 * w + i] - c[2 * w + i] * s[2 * w + i]
            y = v - s[3 * w + i] - c[5 * w + i] * s[5 * w + i] - c[4 * w + i] * s[4 * w + i]
            band = y - 2 * s[4 * w + i] + s[5 * w + i]
            s[w + i], s[3 * w + i], s[5 * w + i] = s[i], s[2 * w + i], s[4 * w + i]
            s[i], s[2 * w + i], s[4 * w + i] = u, v, y
            s[6 * w + i] += c[7 * w + i] * (band * band + 1e-100 - s[6 * w + i])
            s[7 * w + i] += c[7 * w + i] * (s[6 * w + i] - s[7 * w + i])
            s[8 * w + i] += c[7 * w + i] * (s[7 * w + i] - s[8 * w + i])
        if (start + n) % _FRAME == 0:
            for i in range(w):
                powers[frame, i] = s[8 * w + i] + 1e-12 / REFERENCE_PA**2
            frame += 1


@kernel
def _core_loudness(powers: np.ndarray, over_threshold: np.ndarray) -> np.ndarray:
    """The specific loudness of each critical band before masking spreads."""
    core, critical = np.zeros((len(powers), _WIDTH), dtype=np.float32), np.empty(_N_CRITICAL)
    for frame in range(len(powers)):
        for i in range(_N_CRITICAL):
            critical[i] = powers[frame, i + 8] if i >= 3 else 0.0
        for i in range(len(_LOW_GROUPS)):
            row = 0
            while row < len(_LOW_LIMITS) - 1 and powers[frame, i] > _LOW_LIMITS[row, i]:
                row += 1
            critical[_LOW_GROUPS[i]] += powers[frame, i] * _LOW_GAINS[row, i]
        for i in range(_N_CRITICAL):
            ratio = critical[i] * over_threshold[i]
            growth = math.sqrt(math.sqrt(0.75 + 0.25 * ratio * _TO_EXCITATION[i])) - 1
            core[frame, i] = _SCALES[i] * growth if ratio > 1 and growth > 0 else 0.0
        core[frame, 0] *= min(1.0, 0.4 + 0.32 * core[frame, 0] ** 0.2)
    return core


@kernel
def _decay_slowly(core: np.ndarray, state: np.ndarray) -> None:
    """Forward masking, in place: two capacitors, so that long sounds fade more slowly."""
    charging, leaking = splat(1 - math.exp(-1 / 3600)), splat(math.exp(-1 / 720))
    tiny, zero = splat(1e-12), splat(0)
    for frame in range(len(core)):
        for half in range(2):
            last, out, held = load(state, half), load(state, 2 + half), load(state, 4 + half)
            target = load(core, 2 * frame + half)
            for step in range(1, _FRAME + 1):
                u = fma(target - last, splat(step / _FRAME), last)
                coupled = maximum(fma(splat(_OO), out, splat(_OV) * held), u)
                alone = maximum(out * leaking, u)
                following = fma(splat(_VO), out, splat(_VV) * held)
                following = if_above(following, coupled, coupled, following)
                falling = if_above(out, held, coupled, alone)
                following = if_above(out, held, following, alone)
                held = if_above(out, u, following, fma(charging, u - held, held))
                out = if_above(out, u, falling, u)
            out, held = if_above(out, tiny, out, zero), if_above(held, tiny, held, zero)
            store(state, half, target)
            store(state, 2 + half, out)
            store(state, 4 + half, held)
            store(core, 2 * frame + half, out)


@kernel
def _spread(core: np.ndarray) -> np.ndarray:
    """The area under each frame's pattern, in which every band masks those above along a slope."""
    sones = np.zeros(len(core))
    for frame in range(len(core)):
        area = height = position = 0.0
        for band in range(len(_EDGES)):
            floor, edge = np.float64(core[frame, band]), _EDGES[band]
            if height > floor:
                row = 0
                for i in range(len(_RANGES)):
                    row += _RANGES[i] >= height
                while height > floor and position < edge:
                    slope, end = _SLOPES[row, min(band - 1, 7)], max(_RANGES[row], floor)
                    width = (height - end) / slope
                    if width > edge - position:
                        width = edge - position
                        end = height - slope * width
                    area += width * (height + end) / 2
                    height, position, row = end, position + width, row + 1
                    if end > _RANGES[row - 1]:
                        break
            height = max(height, floor)
            area += height * (edge - position)
            position = edge
        sones[frame] = area
    return sones


@kernel
def _smooth(sones: np.ndarray, state: np.ndarray) -> None:
    """Temporal integration, in place: a mix of 3.5 ms and 70 ms."""
    quickly, slowly = 1 - math.exp(-1 / (0.0035 * RATE_HZ)), 1 - math.exp(-1 / (0.07 * RATE_HZ))
    last, quick, slow = state
    for frame in range(len(sones)):
        for step in range(1, _FRAME + 1):
            value = last + (sones[frame] - last) * (step / _FRAME)
            quick = (1 - quickly) * quick + quickly * value
            slow = (1 - slowly) * slow + slowly * value
        quick, slow = quick * (quick > 1e-12), slow * (slow > 1e-12)
        last, sones[frame] = sones[frame], 0.47 * quick + 0.53 * slow
    state[0], state[1], state[2] = last, quick, slow
