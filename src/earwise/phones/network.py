"""The bottleneck network of Wingfield et al.: its layers, and recognition with it."""

import functools
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earwise.base.archive import fields_of, load_archive, save_archive
from earwise.base.arguments import require_choice
from earwise.base.blocks import with_margins
from earwise.base.networks import session
from earwise.ear.mel import FBK_BANDS, WINDOW, fbk
from earwise.errors import EarwiseError
from earwise.phones.grammars import in_states, phone_loop, word_loop
from earwise.phones.lexicon import PHONES, SILENCE, LexiconSource, as_lexicon, vocabulary_of
from earwise.phones.recogniser import Span
from earwise.phones.transcript import STATES_PER_PHONE
from earwise.phones.trellis import Graph, NoPathError, viterbi
from earwise.phones.tying import SHAPE, phone_starts
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.samples import HOP, RATE_HZ, mono
from earwise.sound.sources import Source, name_of

LAYERS = ("FBK", "L2", "L3", "L4", "L5", "L6", "L7", "TRI")
BIGRAM_WEIGHT = 3.5  # of a grammar against the sound; chosen on held-out talkers
MOST_WORDS = 2_000

_FORMAT = "speech network", 1
_FRAMES_AT_ONCE = 1024
_PIECE, _MARGIN = 2_400, 200  # frames: a long sound is searched in overlapping pieces


def reach(causal: bool) -> tuple[int, int]:
    """How many frames before and after its own a frame's input needs: nine, with their deltas."""
    return (9, 0) if causal else (6, 6)


def on_frames(aligned: np.ndarray, n_frames: int) -> np.ndarray:
    """`Alignment.states`, which are centred on 10i ms, at the centres of the network's frames."""
    return aligned[1 : n_frames + 1]


class Layer(NamedTuple):
    """What a model makes of a sound, frame by frame.

    Attributes
    ----------
    values : ndarray, shape (n_frames, n_units)
        Frame k is the 25 ms from 10k ms on.
    look_ahead_s : float
        How much sound after the end of its frame an activation depends on.
    """

    values: np.ndarray
    look_ahead_s: float


@dataclass(frozen=True, eq=False, repr=False)
class SpeechNetwork:
    """Five hidden layers and a bottleneck between a filter bank and tied triphone states.

    Attributes
    ----------
    causal : bool
        Whether it hears nothing beyond each frame. Otherwise it looks 60 ms ahead.
    leaves : ndarray, shape (120, 40, 40)
        The target of each state, by the phones on its left and right.
    priors, stay : ndarray, shape (n_targets,)
        Each target's share of the training frames, and the probability that it lasts another.
    bigram : ndarray, shape (40, 40)
        The log probability of each phone after each other.
    """

    graph_onnx: bytes
    causal: bool
    leaves: np.ndarray
    priors: np.ndarray
    stay: np.ndarray
    bigram: np.ndarray

    @classmethod
    def default(cls, *, causal: bool = False) -> "SpeechNetwork":
        """One of the two that ship."""
        return _shipped(causal)

    @property
    def look_ahead_s(self) -> float:
        """How much sound after a frame's end its activations depend on."""
        return reach(self.causal)[1] / FRAMES_PER_S

    def layers(self, source: Source, names: str | Sequence[str] = LAYERS) -> dict[str, Layer]:
        """Play a sound to the network, and give the activations of some layers.

        Parameters
        ----------
        source : path, Sound, or (samples, rate_hz)
        names : str, or a sequence of them
            `FBK` is the filter bank, `L2` to `L6` are hidden, `L7` is the bottleneck, and `TRI`
            holds the probabilities of the targets.

        Returns
        -------
        dict of Layer
            By name; each one's `values` have the shape (n_frames, n_units).
        """
        names = [names] if isinstance(names, str) else names
        for name in names:
            require_choice("A layer", name, LAYERS)
        bands, hidden = _bands(source), [name for name in names if name != "FBK"]
        found = {"FBK": Layer(bands, 0.0)}
        batches = zip(*self._run(bands, hidden), strict=True) if hidden else []
        for name, parts in zip(hidden, batches, strict=True):
            values = np.vstack(parts)
            found[name] = Layer(np.exp(values) if name == "TRI" else values, self.look_ahead_s)
        return {name: found[name] for name in names}

    def phones(self, source: Source) -> list[Span]:
        """Recognise phones with no lexicon, as (label, start_s, end_s). Pauses are `SIL`."""
        states = self.states(source)
        return [Span(PHONES[states[i] // STATES_PER_PHONE], *s) for i, s in _phone_spans(states)]

    def states(self, source: Source) -> np.ndarray:
        """The states that `phones` finds, shape (n_frames,); numbered as in `Alignment.states`."""
        graph, owners = self._loop
        nodes = self._search(graph, source)
        return STATES_PER_PHONE * owners[nodes] + nodes % STATES_PER_PHONE

    def words(
        self,
        source: Source,
        vocabulary: str | Iterable[str],
        *,
        single: bool = False,
        lexicon: LexiconSource = None,
    ) -> list[Span]:
        """Recognise words, as (label, start_s, end_s).

        Parameters
        ----------
        source : path, Sound, or (samples, rate_hz)
        vocabulary : str, or several
            The words that may be said; up to 2,000.
        single : bool
            There is exactly one word, and not any number.
        lexicon : Lexicon, or what makes one, optional
        """
        words = vocabulary_of(vocabulary)
        if not 1 <= len(words) <= MOST_WORDS:
            raise EarwiseError(f"vocabulary needs 1 to {MOST_WORDS:,} words, got {len(words):,}.")
        known = as_lexicon(lexicon)
        said = tuple((word, way) for word in words for way in known.pronunciations(word))
        graph, phones, finished = _word_graph(self, said, single)
        nodes = self._search(graph, source, whole=single)
        found, start_s = [], None
        for first, span in _phone_spans(
            STATES_PER_PHONE * phones[nodes] + nodes % STATES_PER_PHONE
        ):
            if PHONES[phones[nodes[first]]] != SILENCE:
                start_s = span[0] if start_s is None else start_s
            if (word := finished[nodes[first]]) >= 0 and start_s is not None:
                found.append(Span(said[word][0], start_s, span[1]))
                start_s = None
        return found

    def log_likelihoods(self, bands: np.ndarray) -> Iterator[np.ndarray]:
        """From FBK frames, shape (n_frames, 40), to the hybrid HMM's scores.

        They come in batches of shape (n, n_targets): the log of each posterior over its prior.
        """
        log_priors = np.log(self.priors).astype(np.float32)
        return (posteriors - log_priors for (posteriors,) in self._run(bands, ["TRI"]))

    def _run(self, bands: np.ndarray, names: list[str]) -> Iterator[list[np.ndarray]]:
        padded = np.pad(bands.astype(np.float32), (reach(self.causal), (0, 0)), "edge")
        shape = (sum(reach(self.causal)) + 1, FBK_BANDS)
        windows = np.lib.stride_tricks.sliding_window_view(padded, shape)[:, 0]
        for first in range(0, len(windows), _FRAMES_AT_ONCE):
            batch = np.ascontiguousarray(windows[first : first + _FRAMES_AT_ONCE])
            yield session(self.graph_onnx).run(names, {"windows": batch})

    def _search(self, graph: Graph, source: Source, whole: bool = False) -> np.ndarray:
        bands = _bands(source)
        size = len(bands) + 2 * _MARGIN if whole else _PIECE
        anywhere, n_done = np.zeros(len(graph.states)), 0
        path: list[np.ndarray] = []
        for scores, kept in with_margins(self.log_likelihoods(bands), size, _MARGIN):
            n_done += kept.stop - kept.start
            within = graph._replace(
                starts=anywhere if path else graph.starts,
                ends=anywhere if n_done < len(bands) else graph.ends,
            )
            try:
                path.append(viterbi(within, scores)[1][kept])
            except NoPathError:
                raise EarwiseError(f"{name_of(source)}: it is too short to recognise.") from None
        return np.concatenate(path)

    @functools.cached_property
    def _loop(self) -> tuple[Graph, np.ndarray]:
        return in_states(phone_loop(BIGRAM_WEIGHT * self.bigram), self.leaves, self.stay)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz`, for `load` or `earwise rsa --network`."""
        graph = {"graph_onnx": np.frombuffer(self.graph_onnx, "u1")}
        save_archive(path, *_FORMAT, fields_of(self) | graph)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SpeechNetwork":
        """Read a file that `save` wrote."""
        return load_archive(path, *_FORMAT, cls._from_arrays)

    @classmethod
    def _from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "SpeechNetwork":
        graph, causal, leaves, priors, stay, bigram = (arrays[f.name] for f in fields(cls))
        n_targets = session(graph.tobytes()).get_outputs()[-1].shape[-1]
        shapes = (leaves.shape, priors.shape, stay.shape, bigram.shape)
        if shapes != (SHAPE, (n_targets,), (n_targets,), SHAPE[1:]):
            raise ValueError("wrong shapes")
        if not (leaves.min() >= 0 and leaves.max() < n_targets and leaves.dtype.kind == "i"):
            raise ValueError("wrong targets")
        return cls(graph.tobytes(), bool(causal), leaves, priors, stay, bigram)


def shipped_path(causal: bool) -> Path:
    return Path(__file__).with_name("causal.npz" if causal else "bottleneck.npz")


@functools.cache
def _shipped(causal: bool) -> SpeechNetwork:
    return SpeechNetwork.load(shipped_path(causal))


@functools.lru_cache(maxsize=2)
def _word_graph(
    network: SpeechNetwork, said: tuple[tuple[str, tuple[str, ...]], ...], single: bool
) -> tuple[Graph, np.ndarray, np.ndarray]:
    """The graph, and for each node its phone, and the entry of `said` that the phone ends."""
    weight = -BIGRAM_WEIGHT * math.log(len(said))
    grammar, finished = word_loop([way for _, way in said], weight, single=single)
    graph, owners = in_states(grammar, network.leaves, network.stay)
    return graph, np.array(grammar.phones)[owners], finished[owners]


def _bands(source: Source) -> np.ndarray:
    if not len(bands := fbk(mono(source))):
        raise EarwiseError(f"{name_of(source)}: it is shorter than one frame of 25 ms.")
    return bands


def _phone_spans(states: np.ndarray) -> list[tuple[int, tuple[float, float]]]:
    """The first frame and the times of each phone. A frame stands for its middle 10 ms."""
    firsts = phone_starts(states)
    edges_s = ((np.r_[firsts, len(states)] * HOP + (WINDOW - HOP) / 2) / RATE_HZ).tolist()
    return list(zip(firsts.tolist(), itertools.pairwise(edges_s), strict=True))
