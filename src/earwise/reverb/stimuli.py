"""Stimuli for Watkins' experiments: a test word and its context, each in a room of its own."""

import functools
from dataclasses import dataclass

import numpy as np

from earwise.errors import EarwiseError
from earwise.phones.lexicon import LexiconSource, as_lexicon, words_of
from earwise.phones.recogniser import Recogniser
from earwise.phones.transcript import Transcript
from earwise.reverb.hearing import LEVEL_DB_SPL
from earwise.sound.calibration import PASCALS_DB_SPL, require_level, to_pascals
from earwise.sound.rooms import arrival, synthetic_room, with_clarity
from earwise.sound.samples import one_channel, rms
from earwise.sound.sound import Sound
from earwise.sound.sources import Source, blaming, name_of

N_STEPS = 11
CLARITIES_DB = {"near": 18.0, "far": 2.0}  # Watkins' room, at 0.32 and 10 m
_RT60_S = 0.96
_LONGEST_S = 600.0


@dataclass(frozen=True, eq=False, init=False)
class Carrier:
    """A dry utterance, and the times of the test word in it.

    Parameters
    ----------
    source : Sound or path
        Its strongest channel is used.
    start_s, vowel_s, end_s : float
        Where the word starts, where its vowel starts, and where it ends.
    """

    sound: Sound
    start_s: float
    vowel_s: float
    end_s: float

    def __init__(self, source: Source, start_s: float, vowel_s: float, end_s: float) -> None:
        sound = _short_channel(source)
        if not (0 <= start_s <= vowel_s < end_s <= sound.duration_s and end_s - start_s >= 0.02):
            raise EarwiseError(
                f"{name_of(source)}: the word's start, vowel and end must come in that order, "
                f"within its {sound.duration_s:.3f} s and 20 ms or more apart; got {start_s:g}, "
                f"{vowel_s:g} and {end_s:g} s."
            )
        vars(self).update(sound=sound, start_s=start_s, vowel_s=vowel_s, end_s=end_s)

    @classmethod
    def aligned(
        cls, source: Source, text: str, word: str, *, lexicon: LexiconSource = None
    ) -> "Carrier":
        """Find the times of `word` by aligning the utterance with its transcript, `text`."""
        place, words = place_of(word, text), as_lexicon(lexicon)
        Transcript.parse(text, words)  # an unknown word is no fault of the recording
        sound = _short_channel(source)
        with blaming(source):
            alignment = Recogniser.default().align(sound, text, lexicon=words)
        _, start_s, end_s = alignment.words[place]
        inside = [phone for phone in alignment.phones if start_s <= phone.start_s < end_s]
        vowel_s = next((p.start_s for p in inside if p.label[0] in "AEIOU"), start_s)
        with blaming(source):
            return cls(sound, start_s, vowel_s, end_s)

    @property
    def marks(self) -> np.ndarray:
        """The three times, in samples."""
        times_s = np.array([self.start_s, self.vowel_s, self.end_s])
        return np.round(times_s * self.sound.rate_hz).astype(int)

    def resample(self, rate_hz: float) -> "Carrier":
        """The same utterance at another sample rate."""
        sound = self.sound.resample(rate_hz)
        return Carrier(sound, self.start_s, self.vowel_s, min(self.end_s, sound.duration_s))

    def at_level(self, level_db_spl: float = LEVEL_DB_SPL) -> "Carrier":
        """The utterance in pascals, with this RMS level."""
        require_level(level_db_spl, "level_db_spl")
        return self._with(self.sound.samples * (to_pascals(level_db_spl) / rms(self.sound.samples)))

    def _with(self, pascals: np.ndarray) -> "Carrier":
        sound = Sound(pascals, self.sound.rate_hz, full_scale_db_spl=PASCALS_DB_SPL)
        return Carrier(sound, self.start_s, self.vowel_s, self.end_s)

    def continuum(
        self, other: "Carrier", *, n_steps: int = N_STEPS, level_db_spl: float = LEVEL_DB_SPL
    ) -> list["Carrier"]:
        """Impose the envelope of `other`'s word on this one's, more deeply at each step.

        Step 0 is this utterance. All steps are in pascals, with the gain that puts step 0 at
        `level_db_spl`.
        """
        if not 2 <= n_steps <= 1000:
            raise EarwiseError(f"A continuum takes 2 to 1,000 steps, got {n_steps}.")
        first, last = self.at_level(level_db_spl), other.at_level(level_db_spl)
        samples, word = first.sound.samples[0], np.arange(self.marks[0], self.marks[2])
        theirs = _envelope(last.sound)
        warped = np.interp(np.interp(word, self.marks, other.marks), np.arange(len(theirs)), theirs)
        ratio = np.ones(len(samples))
        ratio[word] = np.clip(warped / _envelope(first.sound)[word], 0.1, 4)
        return [self._with(samples * ratio**depth) for depth in np.linspace(0, 1, n_steps)]

    def in_rooms(
        self,
        context: Source,
        test: Source,
        *,
        reverse: bool = False,
        low_pass_hz: float | None = None,
    ) -> Sound:
        """The word through the impulse response `test`, and the rest through `context`.

        Each response is taken from its direct sound on, and scaled to unit energy, so the word's
        times and level stay as they were. The sound keeps the tail that follows the utterance.

        Parameters
        ----------
        context, test : Sound or path
            `watkins_room` makes the usual two.
        reverse : bool
            Run the responses backwards, so that echoes come before their sound.
        low_pass_hz : float, optional
            The corner of an eighth-order Butterworth filter.
        """
        from scipy.signal import fftconvolve

        rate_hz, (start, _, end) = self.sound.rate_hz, self.marks
        samples = low_passed(self.sound.samples[0], low_pass_hz, rate_hz)
        word = np.pad(samples[start:end], (start, len(samples) - end))
        responses = [_response(room, rate_hz) for room in (context, test)]
        total = np.zeros(len(samples) + (0 if reverse else max(map(len, responses)) - 1))
        for part, h in zip((samples - word, word), responses, strict=True):
            wet = fftconvolve(part, h[::-1])[len(h) - 1 :] if reverse else fftconvolve(part, h)
            total[: len(wet)] += wet
        return Sound(total, rate_hz, full_scale_db_spl=self.sound.full_scale_db_spl)


def place_of(word: str, text: str) -> int:
    """Which of the words of `text` is the test word."""
    places = [i for i, choices in enumerate(words_of(text)) if [choices] == words_of(word)]
    if len(places) != 1:
        raise EarwiseError(f"The test word {word!r} must be in the transcript {text!r} just once.")
    return places[0]


@functools.lru_cache(maxsize=8)
def watkins_room(distance: str, rate_hz: float = 16_000, *, seed: int = 0) -> Sound:
    """An impulse response of decaying noise, with the clarity and decay of Watkins' room.

    Parameters
    ----------
    distance : {"near", "far"}
        0.32 or 10 m, where C50 is 18 or 2 dB. The reverberation time is 0.96 s.
    rate_hz : float
    seed : int
        Each gives another fine structure.
    """
    if distance not in CLARITIES_DB:
        raise EarwiseError(f"distance must be near or far, got {distance!r}.")
    rng = np.random.default_rng([seed, distance == "far"])
    response = synthetic_room(rng, round(rate_hz), rt60_s=_RT60_S, tail_db=0)
    response = with_clarity(response, rate_hz, CLARITIES_DB[distance])
    return Sound(response / np.linalg.norm(response), rate_hz)


def two_rooms(near: Source | None, far: Source | None, rate_hz: float) -> dict[str, Sound]:
    """A user's impulse responses by distance, with `watkins_room` for any that is None."""
    return {
        distance: watkins_room(distance, rate_hz)
        if room is None
        else _short_channel(room).resample(rate_hz)
        for distance, room in (("near", near), ("far", far))
    }


def low_pass(corner_hz: float, rate_hz: float) -> np.ndarray:
    if not 0 < corner_hz < rate_hz / 2:
        raise EarwiseError(
            f"A low-pass corner must be above 0 and below the Nyquist limit of {rate_hz / 2:g} Hz, "
            f"got {corner_hz:g} Hz."
        )
    return _butterworth(8, corner_hz, rate_hz)


def low_passed(samples: np.ndarray, corner_hz: float | None, rate_hz: float) -> np.ndarray:
    from scipy.signal import sosfilt

    if corner_hz is None:
        return samples
    return sosfilt(low_pass(corner_hz, rate_hz), samples).astype(np.float32)


@functools.lru_cache(maxsize=32)
def _butterworth(order: int, corner_hz: float, rate_hz: float) -> np.ndarray:
    from scipy.signal import butter

    return butter(order, corner_hz, fs=rate_hz, output="sos")


def _short_channel(source: Source) -> Sound:
    if (sound := one_channel(source)).duration_s > _LONGEST_S:
        raise EarwiseError(f"{name_of(source)}: stimuli and rooms last {_LONGEST_S:g} s at most.")
    return sound


def _response(room: Source, rate_hz: float) -> np.ndarray:
    response = _short_channel(room).resample(rate_hz).samples[0]
    response = response[arrival(response) :]
    return response / np.linalg.norm(response)


def _envelope(sound: Sound) -> np.ndarray:
    from scipy.signal import sosfiltfilt

    smooth = sosfiltfilt(_butterworth(2, 50, sound.rate_hz), np.abs(sound.samples[0]))
    return np.maximum(smooth, 0.001 * smooth.max())
