"""Following the detector through a recording, to measure its speech and its pauses."""

from collections.abc import Sequence

import numpy as np

from earwise.base.sampling import Sample
from earwise.ear.pressure import AUDIBLE_FROM_HZ
from earwise.ear.weighting import Weighting, a_weighting, high_pass
from earwise.noise.density import WINDOW_FRAMES
from earwise.noise.pauses import SHORTEST, find_pauses
from earwise.sound.activity import FRAMES_PER_S, cover_times, runs
from earwise.sound.samples import HOP, RATE_HZ
from earwise.speech.segments import SegmentRules

# The three powers of each frame. Speech is told from noise without the rumble, whose swings
# from one second to the next can be larger than all of the speech.
AUDIBLE, VOICE, A_WEIGHTED = range(3)
_DESIGNS = (high_pass(AUDIBLE_FROM_HZ, RATE_HZ), high_pass(80, RATE_HZ), a_weighting(RATE_HZ))

STRETCH = np.dtype([("start", np.int64), ("frames", np.int64), ("power", np.float64, 3)])
_STRETCH_FRAMES = 50
_CONTEXT = 300  # frames either side that can change whether one is in a pause
_FLOOR_FRAMES, _FLOOR_PERCENT = 3, 2


class Survey:
    """Keeps sums and a bounded sample as the sound goes by. Of its channels, the strongest counts.

    Attributes
    ----------
    n_frames, total : int, ndarray of shape (3,)
        The frames surveyed, and the sum of each of their powers.
    first_sound, last_sound : float
        The first and last frames that are not digital silence.
    speech, pauses : list of arrays of `STRETCH`
        Each in pieces of up to 0.5 s.
    sample : Sample
        Of the pieces of the pauses.
    floors, dips : list
        For want of pauses: the lowest powers of each half-minute, and its quietest 200 ms.
    """

    def __init__(
        self, n_channels: int, capacity: float, pauses_s: Sequence[tuple[float, float]] | None
    ) -> None:
        self._weightings = [Weighting(sections, n_channels) for sections in _DESIGNS]
        self.given = pauses_s
        self._first = 0  # the frame at which the next three begin
        self._blocks = [np.zeros((n_channels, 0), dtype=np.float32)]
        self._powers = np.zeros((3, n_channels, 0))
        self._probability = np.zeros(0, dtype=np.float32)
        self.n_frames, self.total = 0, np.zeros(3)
        self.first_sound, self.last_sound = np.inf, -np.inf
        self.speech: list[np.ndarray] = []
        self.pauses: list[np.ndarray] = []
        self.sample = Sample[np.ndarray](capacity)
        self.floors: list[np.ndarray] = []
        self.dips = Sample[np.ndarray](capacity)

    def hear(self, block: np.ndarray) -> None:
        self._blocks.append(block)

    def follow(self, probability: np.ndarray) -> None:
        if len(self._probability):  # so these were not the last, which may pass the end
            self._settle(len(self._probability) - _CONTEXT)
        self._probability = np.concatenate([self._probability, probability])

    def finish(self) -> None:
        self._settle(len(self._probability))

    def _settle(self, end: int) -> None:
        """Survey the frames up to `end`, and let go of what is no longer needed as context."""
        samples = np.hstack(self._blocks)
        n_known = min(len(self._probability), samples.shape[1] // HOP)
        self._measure(samples[:, self._powers.shape[2] * HOP : n_known * HOP])
        powers = self._powers.max(axis=1)
        segments = SegmentRules().segments(self._probability[:n_known], n_known / FRAMES_PER_S)
        speech = cover_times(segments, n_known)
        if self.given is None:
            pauses = find_pauses(speech, powers[A_WEIGHTED])
        else:
            pauses = cover_times(self.given, n_known, self._first)
            speech &= ~pauses

        new = slice(self.n_frames - self._first, min(end, n_known))
        self.n_frames += len(speech[new])
        self.total += powers[:, new].sum(axis=1)
        sounding = powers[AUDIBLE] > 0
        heard = new.start + np.flatnonzero(sounding[new])
        self.first_sound = min([self.first_sound, *self._first + heard[:1]])
        self.last_sound = max([self.last_sound, *self._first + heard[-1:]])
        self.speech.append(self._stretches(speech, new, powers))
        self.pauses += [
            self._stretches(pauses & kind, new, powers) for kind in (~sounding, sounding)
        ]
        for start, n_frames, power in self.pauses[-1].tolist():
            if n_frames >= WINDOW_FRAMES + 2:  # a window of density, between two fades
                size = n_frames * power[A_WEIGHTED] ** 0.25  # about as loudness grows
                piece = self._strongest(samples, start - self._first, n_frames)
                self.sample.offer(piece.copy(), size)
        self._take_floor(heard, powers, samples)

        done = max(new.stop - _CONTEXT, 0)
        self._first, self._blocks = self._first + done, [samples[:, done * HOP :]]
        self._powers, self._probability = self._powers[..., done:], self._probability[done:]

    def _measure(self, samples: np.ndarray) -> None:
        pieces = [self._powers]
        for start in range(0, samples.shape[1], 200 * HOP):  # small enough to stay in the cache
            piece = samples[:, start : start + 200 * HOP]
            framed = (w.process(piece).reshape(len(piece), -1, HOP) for w in self._weightings)
            raw = piece.reshape(len(piece), -1, HOP)
            sounding = (raw != raw[..., :1]).any(axis=2)  # in digital silence, filters only ring
            pieces.append(
                np.array([np.einsum("cfn,cfn->cf", x, x) for x in framed]) * sounding / HOP
            )
        self._powers = np.concatenate(pieces, axis=2)

    def _strongest(self, samples: np.ndarray, start: int, n_frames: int) -> np.ndarray:
        channel = self._powers[A_WEIGHTED, :, start : start + n_frames].sum(axis=1).argmax()
        return samples[channel, start * HOP : (start + n_frames) * HOP]

    def _stretches(self, flags: np.ndarray, new: slice, powers: np.ndarray) -> np.ndarray:
        rows = []
        for first, last in (runs(flags[new]) + new.start).tolist():
            count = -(-(last - first) // _STRETCH_FRAMES)
            for i in range(count):
                start, end = (first + (last - first) * j // count for j in (i, i + 1))
                rows.append(
                    (
                        self._first + start,
                        end - start,
                        powers[:, start:end].sum(axis=1) / (end - start),
                    )
                )
        return np.array(rows, dtype=STRETCH)

    def _take_floor(self, frames: np.ndarray, powers: np.ndarray, samples: np.ndarray) -> None:
        """`frames` leave out digital silence, which says nothing of the noise under the speech."""
        if not len(frames):
            return
        window = np.full(min(_FLOOR_FRAMES, len(frames)), 1 / min(_FLOOR_FRAMES, len(frames)))
        short = [np.convolve(row, window, "valid") for row in powers[:, frames]]
        self.floors.append(np.percentile(short, _FLOOR_PERCENT, axis=1))
        if len(frames) >= SHORTEST:
            sums = np.convolve(powers[A_WEIGHTED, frames], np.ones(SHORTEST), "valid")
            sums[frames[SHORTEST - 1 :] - frames[: len(sums)] >= SHORTEST] = np.inf  # broken
            if sums.min() < np.inf:
                gain = (self.floors[-1][A_WEIGHTED] * SHORTEST / sums.min()) ** 0.5
                self.dips.offer(gain * self._strongest(samples, frames[sums.argmin()], SHORTEST), 1)
