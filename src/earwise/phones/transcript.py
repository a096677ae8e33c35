"""The graph of all the ways in which a transcript can be said."""

import math
from dataclasses import dataclass

import numpy as np

from earwise.errors import EarwiseError
from earwise.phones.lexicon import PHONES, SILENCE, Lexicon, Pronunciation, words_of
from earwise.phones.trellis import Graph

STATES_PER_PHONE = 3
N_STATES = STATES_PER_PHONE * len(PHONES)
_FIRST_STATES = {phone: STATES_PER_PHONE * number for number, phone in enumerate(PHONES)}
_PAUSE_AT_ENDS, _PAUSE_WITHIN = 0.7, 0.1  # probabilities
_START = -1

Ways = list[tuple[int, float]]  # nodes to come from, each with the log probability of doing so


@dataclass(frozen=True, eq=False)
class Transcript:
    """Each phone is three states from left to right, and a pause may come between any words.

    Attributes
    ----------
    words : list of str
        Every pronunciation of every choice of word, by its spelling.
    owners : ndarray, shape (n_nodes,)
        The index in `words` that each node belongs to; -1 in a pause.
    shortest : int
        The fewest frames in which it can be said.
    """

    words: list[str]
    owners: np.ndarray
    shortest: int
    _branches: Graph  # with the probabilities of the choices, and none for staying or leaving

    @classmethod
    def parse(cls, text: str, lexicon: Lexicon) -> "Transcript":
        places = words_of(text)
        if not places:
            raise EarwiseError(f"The transcript {text!r} has no words.")
        words: list[str] = []
        nodes: list[tuple[int, int]] = []  # state, owner
        arcs: list[tuple[int, int, float]] = []

        def chain(phones: Pronunciation, owner: int, ways: Ways, chance: float) -> Ways:
            ways = [(node, weight + math.log(chance)) for node, weight in ways]
            for state in (_FIRST_STATES[p] + i for p in phones for i in range(STATES_PER_PHONE)):
                arcs.extend((way, len(nodes), weight) for way, weight in [*ways, (len(nodes), 0)])
                ways = [(len(nodes), 0)]
                nodes.append((state, owner))
            return ways

        def pause(ways: Ways, chance: float) -> Ways:
            skipping = [(node, weight + math.log1p(-chance)) for node, weight in ways]
            return skipping + chain((SILENCE,), -1, ways, chance)

        ways, n_phones = [(_START, 0.0)], 0
        for number, choices in enumerate(places):
            before, ways = pause(ways, _PAUSE_WITHIN if number else _PAUSE_AT_ENDS), []
            said = [(word, phones) for word in choices for phones in lexicon.pronunciations(word)]
            for word, phones in said:
                ways += chain(phones, len(words), before, 1 / len(choices))
                words.append(word)
            n_phones += min(len(phones) for _, phones in said)
        ways = pause(ways, _PAUSE_AT_ENDS)

        states, owners = np.array(nodes).T.copy()
        sources, targets, weights = map(np.array, zip(*arcs, strict=True))
        starts, ends = np.full((2, len(nodes)), -np.inf)
        inner = sources != _START
        starts[targets[~inner]] = weights[~inner]
        ends[[node for node, _ in ways]] = [weight for _, weight in ways]
        graph = Graph(states, starts, ends, sources[inner], targets[inner], weights[inner])
        return cls(words, owners, STATES_PER_PHONE * n_phones, graph)

    def graph(self, stay: np.ndarray) -> Graph:
        """With the probability that each state lasts another frame."""
        graph = self._branches
        staying = stay[graph.states[graph.sources]]
        chances = np.where(graph.sources == graph.targets, staying, 1 - staying)
        return graph._replace(weights=graph.weights + np.log(chances))

    def require_room(self, n_frames: int, name: str) -> None:
        if n_frames < self.shortest:
            raise EarwiseError(
                f"{name}: the transcript is too long for its audio: "
                f"{self.shortest // STATES_PER_PHONE} phones take at least "
                f"{self.shortest / 100:.2f} s, and there are {n_frames / 100:.2f} s."
            )
