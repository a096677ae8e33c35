"""Finding speech as the sound arrives."""

import numpy as np
from numpy.typing import ArrayLike

from earwise.errors import EarwiseError
from earwise.sound.resampling import LiveResampler
from earwise.sound.samples import RATE_HZ
from earwise.sound.sound import as_array, as_block, is_channels_last, require_finite, require_rate
from earwise.speech.models import Model, as_network
from earwise.speech.passes import ForwardPass
from earwise.speech.timing import DELAY, frames_in

_NAME = "SpeechStream"
_NOTHING = np.zeros(0, dtype=np.float32)


class SpeechStream:
    """The probability of speech in live sound, less than 100 ms behind it.

    Joined together, the results of `push` and `close` hold one value for each 10 ms, as
    `Speech.probability` does. They do not depend on the sizes of the blocks.

    Parameters
    ----------
    rate_hz : int
        The sample rate of the blocks.
    model : Detector or path, optional
        Another detector than the one that ships.
    """

    def __init__(self, rate_hz: float, *, model: Model = None) -> None:
        require_rate(rate_hz, _NAME)
        if rate_hz % 1:
            raise EarwiseError(f"{_NAME}: the sample rate must be whole, got {rate_hz} Hz.")
        self.rate_hz = int(rate_hz)
        self._detector = as_network(model, "follow live sound")
        self._n_samples = 0
        self._next_frame = -DELAY
        self._channels_last = self._closed = False
        self._start(n_channels=1)
        # Compile and load now, or the first block of real sound would come late.
        self._forward.push(np.zeros((1, RATE_HZ // 10), dtype=np.float32))

    @property
    def duration_s(self) -> float:
        """How much sound has been pushed."""
        return self._n_samples / self.rate_hz

    def _start(self, n_channels: int) -> None:
        self._n_channels = n_channels
        self._forward = ForwardPass(self._detector, n_channels, "live", steps_per_run=1)
        native = self.rate_hz == RATE_HZ
        self._resampler = None if native else LiveResampler(n_channels, self.rate_hz, RATE_HZ)

    def push(self, samples: ArrayLike) -> np.ndarray:
        """Take the next block, and return the probabilities that it made final.

        `samples` is anything that `Sound` takes, of any length. The first block fixes the number
        of channels and the order of the axes, so with channels last it needs over 8 samples. A
        block that is refused changes nothing.
        """
        if self._closed:
            raise EarwiseError(f"{_NAME}: the stream is closed; make a new one for more sound.")
        array = as_array(samples)
        if not array.size:
            return _NOTHING
        channels_last = self._channels_last if self._n_samples else is_channels_last(array)
        block = as_block(array.T if channels_last else array, _NAME)
        require_finite(block, self.rate_hz, _NAME, self._n_samples)
        if not self._n_samples:
            self._channels_last = channels_last
            self._start(len(block))
        elif len(block) != self._n_channels:
            raise EarwiseError(
                f"{_NAME}: the first block had {self._n_channels} channels, and this one, with "
                f"shape {array.shape}, has {len(block)}."
            )
        self._n_samples += block.shape[1]
        if self._resampler:
            block = self._resampler.process(block)
        return self._release(self._forward.push(block))

    def close(self) -> np.ndarray:
        """End the sound, and return the probabilities that were still held back."""
        if self._closed:
            return _NOTHING
        self._closed = True
        outputs = self._forward.push(self._resampler.process(None)) if self._resampler else []
        owed = frames_in(self._n_samples, self.rate_hz) - max(self._next_frame, 0)
        return self._release(outputs + self._forward.finish())[:owed]

    def _release(self, outputs: list[np.ndarray]) -> np.ndarray:
        if not outputs:
            return _NOTHING
        probability = np.concatenate(outputs, axis=None)
        before_the_start = max(-self._next_frame, 0)
        self._next_frame += len(probability)
        return probability[before_the_start:]
