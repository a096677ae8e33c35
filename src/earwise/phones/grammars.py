"""What may be said, as graphs of phones, and those graphs in tied triphone states."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from earwise.phones.lexicon import PHONES, Pronunciation
from earwise.phones.transcript import STATES_PER_PHONE
from earwise.phones.trellis import Graph

_SILENCE = 0
_UNSEEN_COUNT = 0.2  # added to each pair of phones


class Grammar(NamedTuple):
    """Nodes that are each one phone. Weights are log probabilities."""

    phones: list[int]
    starts: dict[int, float]
    ends: Iterable[int]
    arcs: list[tuple[int, int, float]]


def bigram(sentences: Iterable[np.ndarray]) -> np.ndarray:
    """The log probability of each phone (column) after each other, from sequences of them."""
    counts = np.full((len(PHONES), len(PHONES)), _UNSEEN_COUNT)
    for said in sentences:
        np.add.at(counts, (said[:-1], said[1:]), 1)
    return np.log(counts / counts.sum(axis=1, keepdims=True))


def phone_loop(weights: np.ndarray) -> Grammar:
    """Any phones in any order; `weights` are those of one after another."""
    every = range(len(PHONES))
    starts = {phone: float(weights[_SILENCE, phone]) for phone in every} | {_SILENCE: 0.0}
    arcs = [(a, b, float(weights[a, b])) for a in every for b in every if a or b]
    return Grammar(list(every), starts, every, arcs)


def word_loop(
    words: Sequence[Pronunciation], weight: float, *, single: bool
) -> tuple[Grammar, np.ndarray]:
    """Words with optional pauses, and for each node the word that it ends, or -1.

    Words share the nodes of the phones that they begin with. Each costs `weight`.
    """
    phones, finished, arcs = [_SILENCE, _SILENCE], [-1, -1], []
    before, after = 0, 1  # the pauses
    shared: dict[Pronunciation, int] = {}
    firsts, lasts = [], []
    for number, word in enumerate(words):
        for length in range(1, len(word) + 1):
            if length < len(word) and word[:length] in shared:
                continue
            node = len(phones)
            phones.append(PHONES.index(word[length - 1]))
            finished.append(number if length == len(word) else -1)
            if length == 1:
                firsts.append(node)
            else:
                arcs.append((shared[word[: length - 1]], node, 0.0))
            if length < len(word):
                shared[word[:length]] = node
        lasts.append(len(phones) - 1)
    leading = [before] if single else [before, after, *lasts]
    arcs += [(last, first, weight) for last in leading for first in firsts]
    arcs += [(last, after, 0.0) for last in lasts]
    starts = {before: 0.0} | dict.fromkeys(firsts, weight)
    ends = [after, *lasts] if single else [before, after, *lasts]
    return Grammar(phones, starts, ends, arcs), np.array(finished)


class _Models(NamedTuple):
    """A phone's distinct models. Each serves all pairs of its left and right neighbours."""

    leaves: np.ndarray  # shape (n_models, STATES_PER_PHONE)
    lefts: np.ndarray  # shape (n_models, n_phones)
    rights: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray) -> "_Models":
        leaves, which = np.unique(table.reshape(len(table), -1).T, axis=0, return_inverse=True)
        serves = which.reshape(table.shape[1:]) == np.arange(len(leaves))[:, None, None]
        return cls(leaves, serves.any(axis=2), serves.any(axis=1))


def in_states(grammar: Grammar, leaves: np.ndarray, stay: np.ndarray) -> tuple[Graph, np.ndarray]:
    """The graph to search, and for each of its nodes the grammar's node.

    Each phone becomes every model that its possible neighbours call for, and a model is joined only
    to the neighbours that it serves. `stay` is the probability that a leaf lasts another frame.
    """
    by_phone = [_Models.of(t) for t in leaves.reshape(len(PHONES), -1, *leaves.shape[1:])]
    phones, ends = grammar.phones, list(grammar.ends)
    on_left, on_right = np.zeros((2, len(phones), len(PHONES)), bool)
    on_left[list(grammar.starts), _SILENCE] = on_right[ends, _SILENCE] = True
    for a, b, _ in grammar.arcs:
        on_right[a, phones[b]] = on_left[b, phones[a]] = True

    models = []
    for phone, left, right in zip(phones, on_left, on_right, strict=True):
        every = by_phone[phone]
        needed = every.lefts[:, left].any(axis=1) & every.rights[:, right].any(axis=1)
        models.append(_Models(*(part[needed] for part in every)))
    counts = [len(each.leaves) for each in models]
    firsts = np.cumsum([0, *counts])

    def entries(node: int, after: int) -> np.ndarray:
        return STATES_PER_PHONE * (firsts[node] + np.flatnonzero(models[node].lefts[:, after]))

    def exits(node: int, before: int) -> np.ndarray:
        chosen = firsts[node] + np.flatnonzero(models[node].rights[:, before])
        return STATES_PER_PHONE * (chosen + 1) - 1

    states = np.concatenate([each.leaves.ravel() for each in models])
    nodes = np.arange(len(states))
    onward = nodes[(nodes + 1) % STATES_PER_PHONE > 0]
    joins = [(nodes, nodes, np.log(stay[states])), (onward, onward + 1, np.zeros(len(onward)))]
    for a, b, weight in grammar.arcs:
        out, into = exits(a, phones[b]), entries(b, phones[a])
        pairs = out.repeat(len(into)), np.tile(into, len(out))
        joins.append((*pairs, np.full(len(pairs[0]), weight)))
    sources, targets, weights = map(np.concatenate, zip(*joins, strict=True))
    weights[len(nodes) :] += np.log1p(-stay[states[sources[len(nodes) :]]])

    starting, ending = np.full((2, len(nodes)), -math.inf)
    for node, weight in grammar.starts.items():
        starting[entries(node, _SILENCE)] = weight
    for node in ends:
        ending[exits(node, _SILENCE)] = 0
    order = np.argsort(targets, kind="stable")
    graph = Graph(states, starting, ending, sources[order], targets[order], weights[order])
    return graph, np.arange(len(phones)).repeat(STATES_PER_PHONE * np.array(counts))
