"""A trained recogniser of 39 phones and silence: aligning, adapting, and its file."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.archive import fields_of, load_archive, save_archive
from earwise.base.arguments import as_pairs, require_choice
from earwise.codes.mixtures import Mixtures
from earwise.ear.efferent import require_attenuation
from earwise.errors import EarwiseError
from earwise.phones import fitting
from earwise.phones.features import WIDTHS, Features, auditory, mfcc
from earwise.phones.lexicon import PHONES, LexiconSource, as_lexicon, vocabulary_of
from earwise.phones.transcript import N_STATES, STATES_PER_PHONE, Transcript
from earwise.phones.trellis import viterbi
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.samples import mono
from earwise.sound.sources import Source, blaming, name_of

Shipped = Literal["dry", "near-far", "efferent"]
Utterance = tuple[Source | tuple[Source, Source], str]
"""A recording, or its near and far renderings, and its transcript."""

_FORMAT_VERSION = 1


class Span(NamedTuple):
    label: str
    start_s: float
    end_s: float


@dataclass(frozen=True, eq=False)
class Alignment:
    """When each word and phone of a transcript was said.

    Attributes
    ----------
    words : list of (label, start_s, end_s)
        One for each place in the transcript; where it gave a choice, the likeliest word.
    phones : list of (label, start_s, end_s)
        Pauses are `SIL`.
    log_likelihood : float
    states : ndarray, shape (n_frames,)
        The state at each 10 ms: 3 times the phone's index in `PHONES`, plus 0, 1 or 2.
    """

    words: list[Span]
    phones: list[Span] = field(repr=False)
    log_likelihood: float
    states: np.ndarray = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """Monophone hidden Markov models; safe to share between threads.

    One that was trained on pairs of renderings holds a near and a far model, which share their
    states, transitions and mixture weights.

    Attributes
    ----------
    features : {"mfcc", "auditory"}
        Mel cepstra, or those of the efferent ear's excitation pattern.
    phones : (mixtures, stay)
        For each of 120 states, its Gaussian mixture and the probability that it lasts.
    """

    features: Features
    phones: fitting.Phones

    @classmethod
    def default(cls, kind: Shipped = "dry") -> "Recogniser":
        """One that ships: for ordinary speech, or either of the two for speech below 4 kHz."""
        require_choice("kind", kind, get_args(Shipped))
        return _shipped(kind)

    @classmethod
    def train(
        cls,
        utterances: Iterable[Utterance],
        *,
        features: Features = "mfcc",
        n_gaussians: int = 8,
        lexicon: LexiconSource = None,
        progress: Callable[[float, float], None] | None = None,
    ) -> "Recogniser":
        """Learn a new recogniser by Baum-Welch, from transcripts alone.

        Parameters
        ----------
        utterances : iterable of (source, transcript)
            Or of ((near, far), transcript), to learn a near and a far model jointly.
        features : {"mfcc", "auditory"}
        n_gaussians : int
            For each state: a power of 2, up to 64.
        lexicon : Lexicon, or what makes one, optional
        progress : callable, optional
            Called with the rounds done and the rounds in all.
        """
        require_choice("features", features, WIDTHS)
        if n_gaussians not in (powers := [2**n for n in range(7)]):
            raise EarwiseError(f"n_gaussians must be a power of 2 up to 64, got {n_gaussians}.")
        examples = _examples(utterances, features, lexicon, None)
        return cls(features, fitting.train(examples, powers.index(n_gaussians), progress))

    def adapt(
        self,
        utterances: Iterable[Utterance],
        *,
        focus: str | Sequence[str] | None = None,
        lexicon: LexiconSource = None,
    ) -> "Recogniser":
        """A copy that fits new talkers, from a few seconds of their speech or more.

        Parameters
        ----------
        utterances : iterable of (source, transcript)
            For near and far models, of ((near, far), transcript).
        focus : str, or several, optional
            Words, such as "sir stir", that are to be told apart. Their phones are then fitted as
            they sound in those words, and the rest of the speech counts for little.
        lexicon : Lexicon, or what makes one, optional
        """
        return adapted_to(self, adapting_examples(self, utterances, focus, lexicon))

    def align(
        self,
        source: Source,
        text: str,
        *,
        alpha: ArrayLike = 1.0,
        attenuation_db: float = 0.0,
        lexicon: LexiconSource = None,
    ) -> Alignment:
        """Find when each word was said, and choose wherever `text` has words like `sir|stir`.

        Parameters
        ----------
        source : Sound or path
        text : str
        alpha : float, or array with a value for each 10 ms
            For near and far models: the weight, from 0 to 1, of the near one's log likelihood.
        attenuation_db : float
            For auditory features: the ear's efferent attenuation.
        lexicon : Lexicon, or what makes one, optional
        """
        transcript = Transcript.parse(text, as_lexicon(lexicon))
        if np.ndim(attenuation_db):
            raise EarwiseError("attenuation_db must be one number for the whole utterance.")
        require_attenuation(np.array([attenuation_db]))
        if attenuation_db and self.features != "auditory":
            raise EarwiseError("attenuation_db needs a recogniser with auditory features.")
        frames = _frames(source, self.features, transcript, attenuation_db)
        graph = transcript.graph(self.phones.stay)
        log_likelihood, nodes = viterbi(graph, self._blend(frames, np.asarray(alpha, dtype=float)))
        states, owners = graph.states[nodes], transcript.owners[nodes]
        words = [Span(transcript.words[owners[i]], *s) for i, s in _runs(owners) if owners[i] >= 0]
        phones = [
            Span(PHONES[states[i] // STATES_PER_PHONE], *span)
            for i, span in _runs(nodes // STATES_PER_PHONE)
        ]
        return Alignment(words, phones, log_likelihood, states)

    @functools.cached_property
    def models(self) -> list[Mixtures]:
        """The one model, or the near one and the far one."""
        mixtures, width = self.phones.mixtures, WIDTHS[self.features]
        starts = range(0, mixtures.means.shape[2], width)
        return [mixtures.marginal(slice(start, start + width)) for start in starts]

    def _blend(self, frames: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        if alpha.shape not in ((), (len(frames),)) or not np.all((alpha >= 0) & (alpha <= 1)):
            raise EarwiseError(
                f"alpha must be from 0 to 1: one value, or {len(frames):,}, one for each 10 ms."
            )
        near = self.models[0].log_likelihoods(frames)
        if np.all(alpha == 1):
            return near
        if len(self.models) == 1:
            raise EarwiseError("alpha needs a recogniser with near and far models.")
        share = alpha.astype(np.float32).reshape(-1, 1)
        return share * near + (1 - share) * self.models[1].log_likelihoods(frames)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz`, for `load`."""
        arrays = {"features": self.features, "stay": self.phones.stay}
        arrays |= fields_of(self.phones.mixtures)
        save_archive(path, "recogniser", _FORMAT_VERSION, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Recogniser":
        """Read a file that `save` wrote."""
        return load_archive(path, "recogniser", _FORMAT_VERSION, cls._from_arrays)

    @classmethod
    def _from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Recogniser":
        features, stay = arrays["features"].item(), arrays["stay"]
        mixtures = Mixtures(*(arrays[f.name].astype(float) for f in fields(Mixtures)))
        n_states, _, width = mixtures.means.shape
        if (stay.shape, n_states) != ((N_STATES,), N_STATES) or not np.all((stay > 0) & (stay < 1)):
            raise ValueError("wrong states")
        if width / WIDTHS[features] not in (1, 2):
            raise ValueError("wrong width")
        return cls(features, fitting.Phones(mixtures, stay))


def adapting_examples(
    recogniser: Recogniser,
    utterances: Iterable[Utterance],
    focus: str | Sequence[str] | None,
    lexicon: LexiconSource,
) -> Sequence[fitting.Example]:
    """The first half of `Recogniser.adapt`, in which no utterance depends on another."""
    width = recogniser.phones.mixtures.means.shape[2]
    examples = _examples(utterances, recogniser.features, lexicon, width)
    if focus is None:
        return examples
    words = set(vocabulary_of(focus))
    if not any(words.intersection(example.transcript.words) for example in examples):
        raise EarwiseError(f"No transcript has any of the words in focus, {focus!r}.")
    return [fitting.focused(recogniser.phones, example, words) for example in examples]


def adapted_to(recogniser: Recogniser, examples: Sequence[fitting.Example]) -> Recogniser:
    block = WIDTHS[recogniser.features] // 3
    return Recogniser(recogniser.features, fitting.adapt(recogniser.phones, examples, block))


def shipped_path(kind: Shipped) -> Path:
    return Path(__file__).with_name(f"{kind}.npz")


@functools.cache
def _shipped(kind: Shipped) -> Recogniser:
    return Recogniser.load(shipped_path(kind))


def _frames(
    source: Source, features: Features, transcript: Transcript, attenuation_db: float = 0
) -> np.ndarray:
    samples = mono(source)
    if not samples.any():
        raise EarwiseError(f"{name_of(source)}: it is silent, so it cannot match a transcript.")
    frames = mfcc(samples) if features == "mfcc" else auditory(samples, attenuation_db)
    transcript.require_room(len(frames), name_of(source))
    return frames


def _examples(
    utterances: Iterable[Utterance], features: Features, lexicon: LexiconSource, width: int | None
) -> Sequence[fitting.Example]:
    examples, words = [], as_lexicon(lexicon)
    for said, text in as_pairs(utterances, "utterances", "(recording, transcript)"):
        sources = said if isinstance(said, tuple | list) else [said]
        with blaming(sources[0]):
            transcript = Transcript.parse(text, words)
        renderings = [_frames(source, features, transcript) for source in sources]
        width = width or min(len(sources), 2) * WIDTHS[features]
        if len(sources) * WIDTHS[features] != width:
            raise EarwiseError(
                "Near and far models need a (near, far) pair of recordings for every transcript, "
                "and a single model needs one."
            )
        if len(renderings[0]) != len(renderings[-1]):
            raise EarwiseError(
                f"{name_of(sources[0])}: its near and far renderings differ in length."
            )
        examples.append(fitting.Example(np.hstack(renderings), transcript))
    if not examples:
        raise EarwiseError("There are no utterances to learn from.")
    return examples


def _runs(labels: np.ndarray) -> list[tuple[int, tuple[float, float]]]:
    """The first frame and the times of each run of equal labels. Frames are centred on 10i ms."""
    firsts = np.flatnonzero(np.diff(labels, prepend=labels[0] - 1))
    edges_s = (
        np.clip(np.r_[firsts, len(labels)] - 0.5, 0, len(labels) - 1) / FRAMES_PER_S
    ).tolist()
    return list(zip(firsts.tolist(), itertools.pairwise(edges_s), strict=True))
