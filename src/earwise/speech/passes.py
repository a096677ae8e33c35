"""Running a detector's networks over a sound of any length, in bounded memory.

Both passes cut the sound at fixed places of their own. The networks therefore do the same
arithmetic, to the bit, wherever the caller's blocks are cut.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from earwise.ear.log_levels import LogLevels
from earwise.sound.samples import HOP
from earwise.speech.detector import Detector
from earwise.speech.hearing import EAR, N_CHANNELS, adapt, initial_adaptation
from earwise.speech.timing import DELAY, HISTORY, STEP, TAIL

_STEPS_PER_RUN = 128
_WINDOW_STEPS = 768  # 31 s are judged at a time,
_AHEAD_STEPS = 96  # by listening backwards from 3.8 s beyond them


class ForwardPass:
    """Hears one sound from its start, and gives one of the forward network's outputs."""

    def __init__(self, detector: Detector, n_inputs: int, output: str, steps_per_run: int) -> None:
        self._levels, self._adaptation = LogLevels(EAR, n_inputs), initial_adaptation()
        self._session, self._outputs = detector.forward, [output, "next_hidden", "next_cell"]
        self._window = np.zeros((HISTORY + STEP * steps_per_run, N_CHANNELS), dtype=np.float32)
        self._filled = HISTORY
        shapes = {argument.name: argument.shape for argument in self._session.get_inputs()}
        self._inputs = {name: np.zeros(shapes[name], np.float32) for name in ("hidden", "cell")}

    def push(self, block: np.ndarray) -> list[np.ndarray]:
        """The outputs of the runs that `block`, at the ear's rate, completes."""
        return self._hear(self._levels.process(block))

    def finish(self) -> list[np.ndarray]:
        """The remaining outputs, which reach past the end of the sound."""
        outputs = self._hear(self._levels.finish())
        outputs += self._take(np.zeros((TAIL, N_CHANNELS), dtype=np.float32))
        if self._filled >= HISTORY + STEP:
            outputs.append(self._run(self._filled - (self._filled - HISTORY) % STEP))
        return outputs

    def _hear(self, levels: np.ndarray) -> list[np.ndarray]:
        adapt(levels, self._adaptation)
        return self._take(levels)

    def _take(self, features: np.ndarray) -> list[np.ndarray]:
        window, outputs = self._window, []
        while (room := len(window) - self._filled) <= len(features):
            window[self._filled :], features = features[:room], features[room:]
            outputs.append(self._run(len(window)))
            window[:HISTORY], self._filled = window[-HISTORY:], HISTORY
        window[self._filled : self._filled + len(features)] = features
        self._filled += len(features)
        return outputs

    def _run(self, n_frames: int) -> np.ndarray:
        inputs = self._inputs
        inputs["features"] = self._window[None, None, :n_frames]
        output, inputs["hidden"], inputs["cell"] = self._session.run(self._outputs, inputs)
        return output


def both_passes(
    detector: Detector, blocks: Iterable[np.ndarray], n_inputs: int
) -> Iterator[np.ndarray]:
    """A probability for each frame of a whole sound; the last pass its end."""

    def codes() -> Iterator[np.ndarray]:
        forward = ForwardPass(detector, n_inputs, "code", _STEPS_PER_RUN)
        for block in blocks:
            yield from forward.push(block)
        yield from forward.finish()

    for number, piece in enumerate(_with_hindsight(detector, codes())):
        yield piece if number else piece[DELAY:]


def _with_hindsight(detector: Detector, codes: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Turn the forward pass's codes into probabilities, `STEP` for each."""

    def judge(code: np.ndarray) -> np.ndarray:
        return detector.backward.run(None, {"code": code})[0].ravel()

    waiting = None
    for code in codes:
        waiting = code if waiting is None else np.concatenate([waiting, code])
        while len(waiting) >= _WINDOW_STEPS + _AHEAD_STEPS:
            yield judge(waiting[: _WINDOW_STEPS + _AHEAD_STEPS])[: _WINDOW_STEPS * STEP]
            waiting = waiting[_WINDOW_STEPS:]
    if waiting is not None:
        yield judge(waiting)


def probability_of(detector: Detector, samples: np.ndarray) -> np.ndarray:
    """For each whole frame of one channel in memory, at the ear's rate."""
    block = np.asarray(samples[None], dtype=np.float32)
    return np.concatenate(list(both_passes(detector, [block], 1)))[: len(samples) // HOP]
