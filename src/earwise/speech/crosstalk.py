"""Telling a channel's own talker from what leaks into it from another channel.

The detector is deaf to level, so it takes even a faint echo for speech. A leak gives itself away
by rising and falling with the louder channel, at a fixed delay.
"""

import numpy as np

from earwise.sound.samples import HOP

_LONGEST_DELAY, _SPREAD = 50, 15  # frames; an echo also lingers for about the second
_LEAST_APART = 4.0  # in power: channels that are closer than 6 dB both have the talker
_MARGIN = 3.0  # over the usual leak, which is stronger for some sounds than for others
_LEAST_LIKENESS, _LEAST_Z, _FEWEST_FRAMES = 0.2, 6, 50
_MOST_FRAMES = 60_000  # of evidence


class Powers:
    """A follower that keeps the power of each channel's slope in each 10 ms."""

    def __init__(self, n_channels: int) -> None:
        self._rest, self.frames = np.zeros((n_channels, 0), np.float32), [np.zeros((n_channels, 0))]

    def hear(self, block: np.ndarray) -> None:
        samples = np.hstack([self._rest, block])
        whole = samples.shape[1] // HOP * HOP
        slope = np.diff(samples[:, :whole].reshape(len(samples), whole // HOP, HOP))
        self.frames.append(np.einsum("cfn,cfn->cf", slope, slope))
        self._rest = samples[:, whole:]

    def follow(self, probability: np.ndarray) -> None:
        pass


def without_leaks(probability: np.ndarray, powers: Powers, threshold: float) -> np.ndarray:
    """`probability`, by channel and frame, with 0 wherever another channel explains the sound."""
    from scipy import ndimage

    power = np.hstack(powers.frames)
    power = np.pad(power, ((0, 0), (0, probability.shape[1] - power.shape[1])), "edge")
    power += 1e-12 * power.max() + 1e-300
    smooth, rises = ndimage.uniform_filter1d(power, _SPREAD, mode="nearest"), np.diff(np.log(power))
    cleaned, spoken = probability.copy(), probability >= threshold
    for other, own in np.argwhere(~np.eye(len(power), dtype=bool)):
        louder = spoken[other] & (smooth[other] > _LEAST_APART * smooth[own])
        frames = np.flatnonzero(louder[: -_LONGEST_DELAY - 1])[:_MOST_FRAMES]
        if not spoken[own].any() or (delay := _delay(rises[other], rises[own], frames)) is None:
            continue
        leak = np.median(smooth[own, frames + delay] / smooth[other, frames])
        source = np.pad(smooth[other], (delay, 0), "edge")[: power.shape[1]]
        source = ndimage.maximum_filter1d(source, 2 * _SPREAD + 1, origin=_SPREAD // 2)
        cleaned[own, smooth[own] < min(_MARGIN * leak, 2 / _LEAST_APART) * source] = 0
    return cleaned


def _delay(source: np.ndarray, echo: np.ndarray, frames: np.ndarray) -> int | None:
    """How many frames later `echo` follows `source`, if it does."""
    if len(frames) < _FEWEST_FRAMES:
        return None
    led, later = source[frames], (echo[frames + delay] for delay in range(_LONGEST_DELAY + 1))
    likeness = [led @ x / (np.linalg.norm(led) * np.linalg.norm(x) + 1e-30) for x in later]
    sure = max(likeness) > max(_LEAST_LIKENESS, _LEAST_Z / len(frames) ** 0.5)
    return int(np.argmax(likeness)) if sure else None
