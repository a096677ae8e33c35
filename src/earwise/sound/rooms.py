"""Room impulse responses: making them, measuring them, and putting sound through them."""

import numpy as np

from earwise.errors import EarwiseError

EARLY_S = 0.05  # what arrives within this of the direct sound helps a listener
DIRECT_S = 0.0025
_MID_BAND_HZ = (354, 1414)  # the octaves at 500 and 1,000 Hz


def reverberate(samples: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Convolve with an impulse response scaled to unit energy, keeping the length."""
    from scipy.signal import fftconvolve

    response = (room / np.linalg.norm(room)).astype(samples.dtype)
    return fftconvolve(samples, response[: len(samples)])[: len(samples)]


def synthetic_room(
    rng: np.random.Generator, rate_hz: int, *, rt60_s: float, tail_db: float
) -> np.ndarray:
    """A direct sound at sample 0, then noise that decays by 60 dB in `rt60_s`.

    `tail_db` is the energy of the tail over that of the direct sound.
    """
    time_s = np.arange(round(rt60_s * rate_hz)) / rate_hz
    response = rng.standard_normal(len(time_s)) * 10 ** (-3 * time_s / rt60_s)
    response[time_s < rng.uniform(0.002, 0.012)] = 0  # before the first reflection
    response *= 10 ** (tail_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def arrival(room: np.ndarray) -> int:
    """Where the direct sound begins: the first sample within 20 dB of the largest."""
    return int(np.argmax(np.abs(room) > 0.1 * np.abs(room).max()))


def clarity_db(room: np.ndarray, rate_hz: float) -> float:
    """C50: the energy up to 50 ms after the direct sound over the rest, at all frequencies."""
    early, late = np.split(np.square(room, dtype=float), [arrival(room) + round(EARLY_S * rate_hz)])
    return float(10 * np.log10(early.sum() / late.sum())) if late.any() else np.inf


def with_clarity(
    room: np.ndarray, rate_hz: float, c50_db: float, *, tail_from_s: float = DIRECT_S
) -> np.ndarray:
    """Scale the tail of a response so that its C50 is `c50_db`.

    Scaling all but the direct sound is like walking towards the source or away from it, and cannot
    go below the C50 of the tail alone. Scaling from `EARLY_S` reaches any value.
    """
    edges = arrival(room) + np.round(np.array([tail_from_s, EARLY_S]) * rate_hz).astype(int)
    head, early, late = (part.sum() for part in np.split(np.square(room, dtype=float), edges))
    spare = late * 10 ** (c50_db / 10) - early
    if spare <= 0:
        raise EarwiseError(f"No scaling of this room's tail gives a C50 of {c50_db:g} dB.")
    return np.r_[room[: edges[0]], float(head / spare) ** 0.5 * room[edges[0] :]]


def decay_time_s(room: np.ndarray, rate_hz: float) -> float:
    """The reverberation time of the tail, from 354 to 1,414 Hz.

    This is Schroeder's backward integral, fitted from -5 to -25 dB and extended to 60. The direct
    sound is left out, so the distance from the source does not count.
    """
    from scipy import signal

    tail = room[arrival(room) + round(DIRECT_S * rate_hz) :]
    band = signal.sosfilt(signal.butter(3, _MID_BAND_HZ, "band", fs=rate_hz, output="sos"), tail)
    remaining = np.cumsum(np.square(band[::-1]))[::-1]
    fitted = np.flatnonzero(
        (remaining <= remaining[0] / 10**0.5) & (remaining > remaining[0] / 10**2.5)
    )
    if len(fitted) < 2:
        return 0.0
    return float(-6 / np.polyfit(fitted / rate_hz, np.log10(remaining[fitted]), 1)[0])
