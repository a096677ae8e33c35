"""How a layer responds to each phone, and whether its responses cluster by articulation."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from earwise.base.arguments import as_pairs, require_choice, require_count, require_seed
from earwise.base.pictures import Pictured, new_axes
from earwise.errors import EarwiseError
from earwise.phones.articulation import FEATURES
from earwise.phones.lexicon import PHONES, LexiconSource, as_lexicon
from earwise.phones.network import LAYERS, SpeechNetwork, on_frames
from earwise.phones.recogniser import Recogniser
from earwise.phones.sammon import sammon
from earwise.phones.transcript import STATES_PER_PHONE
from earwise.phones.tying import phone_starts
from earwise.sound.samples import RATE_HZ, mono
from earwise.sound.sound import Sound
from earwise.sound.sources import Source, blaming

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TOKENS = 20_000  # silhouettes cost their square, so more are sampled
_TOKENS_AT_ONCE = 500


class Clustering(NamedTuple):
    """A lower Davies-Bouldin index, and a higher silhouette, mean tighter classes.

    Each p is the share of shuffles of the classes among the phones that do as well. Shuffling
    tokens instead would reward a layer for merely telling phones apart.
    """

    davies_bouldin: float
    silhouette: float
    p_davies_bouldin: float
    p_silhouette: float


@dataclass(frozen=True, eq=False, repr=False)
class PhoneResponses(Pictured):
    """One layer's mean activation during each spoken phone.

    Attributes
    ----------
    tokens : ndarray, shape (n_tokens, n_units)
    phones : ndarray of str, shape (n_tokens,)
    n_frames : ndarray, shape (n_tokens,)
    """

    tokens: np.ndarray
    phones: np.ndarray
    n_frames: np.ndarray

    def __repr__(self) -> str:
        return "<PhoneResponses: {:,} tokens, {} units>".format(*self.tokens.shape)

    @functools.cached_property
    def means(self) -> dict[str, np.ndarray]:
        """Each phone's mean activation over all its frames, shape (n_units,)."""
        return {
            phone: np.average(self.tokens[own := self.phones == phone], 0, self.n_frames[own])
            for phone in np.unique(self.phones).tolist()
        }

    def sammon(self) -> dict[str, np.ndarray]:
        """Each phone's place on a plane, from the correlation distances between the means."""
        from scipy.spatial.distance import pdist

        points = sammon(np.maximum(pdist(list(self.means.values()), "correlation"), 0))[0]
        return dict(zip(self.means, points, strict=True))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the Sammon map, coloured by manner."""
        ax, places = ax or new_axes(), self.sammon()
        for manner in ("vowel", *dict.fromkeys(FEATURES["manner"].values())):
            own = {
                p: xy for p, xy in places.items() if FEATURES["manner"].get(p, "vowel") == manner
            }
            xs, ys = np.reshape(list(own.values()), (-1, 2)).T
            ax.scatter(xs, ys, s=260, alpha=0.5, label=manner)
            for phone, (x, y) in own.items():
                ax.text(x, y, phone, ha="center", va="center", fontsize="x-small")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, markerscale=0.6)
        ax.set(xticks=[], yticks=[])
        ax.set_aspect("equal", "datalim")
        return ax

    def clustering(self, feature: str, *, n_shuffles: int = 999, seed: int = 0) -> Clustering:
        """Score how tightly the tokens cluster by a feature of their phones.

        Parameters
        ----------
        feature : str
            `place` or `manner` (consonants), `frontness` or `closeness` (vowels), `sonorance`,
            `voicing`, or `phone`, which has no p.
        n_shuffles, seed : int
            For the test, which shuffles the classes among the phones.

        Returns
        -------
        davies_bouldin, silhouette : float
            A lower index, and a higher silhouette, mean tighter classes.
        p_davies_bouldin, p_silhouette : float
            The share of the shuffles that do as well.
        """
        require_choice("feature", feature, [*FEATURES, "phone"])
        require_count("n_shuffles", n_shuffles, 0)
        require_seed(seed)
        rng, classes = np.random.default_rng(seed), FEATURES.get(feature, {p: p for p in PHONES})
        rows = rng.permutation(np.flatnonzero(np.isin(self.phones, list(classes))))[:_MOST_TOKENS]
        present, phone_of = np.unique(self.phones[rows], return_inverse=True)
        names, class_of = np.unique([classes[phone] for phone in present], return_inverse=True)
        if len(names) < 2:
            raise EarwiseError(f"The speech has fewer than two classes of {feature}.")
        scores = _Scores(self.tokens[rows].astype(float), phone_of)
        index, silhouette = scores(class_of)
        if feature == "phone" or not n_shuffles:
            return Clustering(index, silhouette, np.nan, np.nan)
        null = np.array([scores(rng.permutation(class_of)) for _ in range(n_shuffles)])
        reached = np.sum(null * [-1, 1] >= np.array([-index, silhouette]) - 1e-9, axis=0)
        return Clustering(index, silhouette, *((1 + reached) / (1 + n_shuffles)).tolist())


class _Scores:
    """Both scores for any grouping of the phones, from sums over each phone's tokens."""

    def __init__(self, tokens: np.ndarray, phone_of: np.ndarray) -> None:
        tokens = tokens - tokens.mean(axis=0)
        members = np.eye(phone_of.max() + 1)[phone_of]
        self._phone_of, self._counts = phone_of, members.sum(axis=0)
        self._squares, sums = np.square(tokens).sum(axis=1), members.T @ tokens
        self._with_sums, self._between_sums = tokens @ sums.T, sums @ sums.T
        self._distances = np.empty(members.shape)
        for first in range(0, len(tokens), _TOKENS_AT_ONCE):
            some = slice(first, first + _TOKENS_AT_ONCE)
            squared = self._squares[some, None] + self._squares - 2 * tokens[some] @ tokens.T
            np.fill_diagonal(squared[:, some], 0)
            self._distances[some] = np.sqrt(np.maximum(squared, 0)) @ members

    def __call__(self, class_of: np.ndarray) -> tuple[float, float]:
        grouping, own = np.eye(class_of.max() + 1)[class_of], class_of[self._phone_of]
        sizes, cells = self._counts @ grouping, (own, np.arange(len(own)))
        means = (grouping / sizes).T  # from the phones' sums to the classes' centroids
        products = means @ self._between_sums @ means.T
        lengths = products.diagonal()
        squared = self._squares - 2 * (means @ self._with_sums.T)[cells] + lengths[own]
        spread = np.bincount(own, np.sqrt(np.maximum(squared, 0))) / sizes
        apart = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * products, 1e-300))
        np.fill_diagonal(apart, np.inf)
        index = np.max((spread[:, None] + spread) / apart, axis=1).mean()

        distances = means @ self._distances.T
        inside = distances[cells] * sizes[own] / np.maximum(sizes[own] - 1, 1)
        distances[cells] = np.inf
        outside = distances.min(axis=0)
        widths = (outside - inside) / np.maximum(np.maximum(outside, inside), 1e-300)
        return float(index), float(np.mean(widths * (sizes[own] > 1)))


def phone_responses(
    utterances: Iterable[tuple[Source, str]],
    layers: str | Sequence[str] = LAYERS,
    *,
    network: SpeechNetwork | None = None,
    lexicon: LexiconSource = None,
) -> dict[str, PhoneResponses]:
    """Align transcribed speech, and average each layer within each phone but silence.

    Parameters
    ----------
    utterances : iterable of (source, transcript)
    layers : str, or a sequence of them
        As for `SpeechNetwork.layers`.
    network : SpeechNetwork, optional
        Another than the one that ships.
    lexicon : Lexicon, or what makes one, optional

    Returns
    -------
    dict of PhoneResponses
        By the layer's name.
    """
    network, words, aligned = network or SpeechNetwork.default(), as_lexicon(lexicon), []
    for source, text in as_pairs(utterances, "utterances", "(recording, transcript)"):
        sound = Sound(mono(source), RATE_HZ)
        with blaming(source):
            aligned.append((sound, Recogniser.default().align(sound, text, lexicon=words).states))
    return responses_to(aligned, network, layers)


def responses_to(
    aligned: Iterable[tuple[Sound, np.ndarray]], network: SpeechNetwork, layers: str | Sequence[str]
) -> dict[str, PhoneResponses]:
    """`phone_responses` for sounds with their `Alignment.states`."""
    tokens: dict[str, list[np.ndarray]] = {}
    said, lengths = [], []
    for sound, states in aligned:
        for name, (values, _) in network.layers(sound, layers).items():
            starts = phone_starts(own := on_frames(states, len(values)))
            counts, phones = np.diff(starts, append=len(own)), own[starts] // STATES_PER_PHONE
            means = np.add.reduceat(values, starts) / counts[:, None].astype(np.float32)
            tokens.setdefault(name, []).append(means[phones > 0])
        if tokens:
            said.append(phones[phones > 0])
            lengths.append(counts[phones > 0])
    if not said:
        raise EarwiseError("There are no utterances, or no layers.")
    names, n_frames = np.array(PHONES)[np.concatenate(said)], np.concatenate(lengths)
    return {name: PhoneResponses(np.vstack(each), names, n_frames) for name, each in tokens.items()}
