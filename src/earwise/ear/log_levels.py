"""The logarithm of an auditory spectrogram, as the networks take it."""

import numpy as np

from earwise.base.jit import kernel
from earwise.ear.early import Ear

RATE_HZ = 16_000
SILENCE = -60.0  # the level of digital silence; all levels here are natural logarithms


class LogLevels:
    """Turns the blocks of one sound into the log of what `ear`, designed for `RATE_HZ`, hears.

    The ear gets the slope of the waveform, which has no DC offset and little rumble; each
    channel is then divided by the gain that the slope gave it.
    """

    def __init__(self, ear: Ear, n_inputs: int) -> None:
        self._ear, self._state = ear, ear.initial_state(n_inputs)
        self._slope_gain = (2 * np.sin(np.pi * ear.frequencies_hz / RATE_HZ)).astype(np.float32)
        self._last: np.ndarray | None = None

    def process(self, block: np.ndarray) -> np.ndarray:
        """From float32 (n_inputs, n_samples) to (n_frames, n_channels)."""
        if self._last is None and block.size:
            self._last = block[:, 0].copy()
        if self._last is not None:
            block = _slope(np.ascontiguousarray(block), self._last)
        frames, self._state = self._ear.process(block, self._state)
        return self._log(frames)

    def finish(self) -> np.ndarray:
        return self._log(self._ear.finish(self._state))

    def _log(self, frames: np.ndarray) -> np.ndarray:
        levels = frames / self._slope_gain
        levels += np.float32(1e-26)
        return np.log(levels, out=levels)


@kernel
def _slope(block: np.ndarray, last: np.ndarray) -> np.ndarray:
    out = np.empty(block.shape, dtype=np.float32)
    if block.shape[1]:
        for source in range(len(block)):
            row, slope = block[source], out[source]
            slope[0], last[source] = row[0] - last[source], row[-1]
            for n in range(len(row) - 1):
                slope[n + 1] = row[n + 1] - row[n]
    return out
