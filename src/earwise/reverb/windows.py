"""Following the detector through a recording, to keep a bounded sample of its speech."""

from typing import NamedTuple

import numpy as np

from earwise.base.sampling import Sample
from earwise.sound.activity import FRAMES_PER_S, cover_times
from earwise.sound.samples import HOP
from earwise.speech.segments import SegmentRules

_WINDOW, _SHORTEST_REST = 1000, 300  # frames; a shorter rest joins the last window
_BEFORE, _AFTER = 30, 150  # frames kept around a window's speech: the tails come after it
_LEAST_SPEECH = 30
_FEWEST, _MOST, _FRAMES_PER_WINDOW = 2, 24, 5000


class Window(NamedTuple):
    start: int  # in frames
    samples: np.ndarray  # of the channel where the speech is strongest
    speech: np.ndarray  # a flag for each frame


class SpeechWindows:
    """Cuts the recording every 10 s. The more speech a window has, the likelier it is kept."""

    def __init__(self, n_channels: int) -> None:
        self._blocks = [np.zeros((n_channels, 0), dtype=np.float32)]
        self._probability = np.zeros(0, dtype=np.float32)
        self._first = 0  # the frame at which those two begin
        self._sample = Sample[Window](_MOST)

    def hear(self, block: np.ndarray) -> None:
        self._blocks.append(block)

    def follow(self, probability: np.ndarray) -> None:
        self._probability = np.concatenate([self._probability, probability])
        samples = np.hstack(self._blocks)
        while self._n_known(samples) >= _WINDOW + _SHORTEST_REST:
            samples = self._take(samples, _WINDOW)
        self._blocks = [samples]

    def finish(self) -> list[tuple[Window, float]]:
        """The sample in order of time, each with the frames of speech that it stands for."""
        samples = np.hstack(self._blocks)
        self._take(samples, self._n_known(samples))
        drawn = self._sample.draw(np.clip(self._first / _FRAMES_PER_WINDOW, _FEWEST, _MOST))
        drawn.sort(key=lambda item: item[0].start)
        return [(window, count * window.speech.sum()) for window, count in drawn]

    def _n_known(self, samples: np.ndarray) -> int:
        return min(len(self._probability), samples.shape[1] // HOP)

    def _take(self, samples: np.ndarray, n_frames: int) -> np.ndarray:
        """Offer the next window, and return the samples that follow it."""
        segments = SegmentRules().segments(self._probability[:n_frames], n_frames / FRAMES_PER_S)
        speech = cover_times(segments, n_frames)
        if len(spoken := np.flatnonzero(speech)) >= _LEAST_SPEECH:
            first, last = max(spoken[0] - _BEFORE, 0), min(spoken[-1] + _AFTER, n_frames)
            kept, speech = samples[:, first * HOP : last * HOP], speech[first:last]
            window = Window(self._first + first, kept[_talker(kept, speech)].copy(), speech)
            self._sample.offer(window, len(spoken))
        self._first, self._probability = self._first + n_frames, self._probability[n_frames:]
        return samples[:, n_frames * HOP :]


def _talker(samples: np.ndarray, speech: np.ndarray) -> int:
    """The channel whose power swings most during the speech; a steady noise may be louder."""
    if len(samples) == 1:
        return 0
    slope = np.diff(samples.reshape(len(samples), -1, HOP))
    power = np.einsum("cfn,cfn->cf", slope, slope)[:, speech]
    low, high = np.percentile(power, [10, 90], axis=1).astype(float)
    return int(np.argmax(high / (low + 1e-4 * high.max() + 1e-300)))
