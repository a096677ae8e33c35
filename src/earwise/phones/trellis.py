"""Viterbi and forward-backward over any sparse graph of states."""

import math
from typing import NamedTuple

import numpy as np

from earwise.base.jit import kernel

_EXACT_CELLS = 20_000_000  # frames times nodes; a larger trellis is searched within a beam
_BEAM, _WIDENING = 600.0, 4
_NEGLIGIBLE = 25.0  # paths this far below the best, in natural logs, are left out of the sums


class Graph(NamedTuple):
    """Nodes that each emit as one state, joined by arcs. All weights are log probabilities."""

    states: np.ndarray  # for each node, its column of the log likelihoods
    starts: np.ndarray  # for each node, the weight of beginning there,
    ends: np.ndarray  # and of ending there
    sources: np.ndarray  # for each arc, in order of target
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def dense(cls, start: np.ndarray, transitions: np.ndarray) -> "Graph":
        """An ordinary HMM, from its initial probabilities and its transition matrix."""
        targets, sources = np.nonzero(transitions.T)
        with np.errstate(divide="ignore"):
            starts, weights = np.log(start), np.log(transitions[sources, targets])
        return cls(np.arange(len(start)), starts, np.zeros(len(start)), sources, targets, weights)


class Posteriors(NamedTuple):
    log_likelihood: float  # over all paths
    shares: np.ndarray  # shape (n_frames, n_states): the probability of each state
    arc_counts: np.ndarray  # the expected number of uses of each arc


class _Trellis(NamedTuple):
    """The best score of every node within the beam, frame after frame."""

    scores: np.ndarray
    bounds: np.ndarray  # for each frame: the first node, one past the last, where node 0 would be
    first_arcs: np.ndarray  # where each node's incoming arcs begin


class NoPathError(Exception):
    """No path through the graph lasts as long as the frames."""


def viterbi(graph: Graph, log_likelihoods: np.ndarray) -> tuple[float, np.ndarray]:
    """The log likelihood of the best path, and its node at each frame."""
    trellis, score, last = _search(graph, log_likelihoods)
    return score, _trace(graph.sources.astype(np.uint32), graph.weights, *trellis, last)


def posteriors(graph: Graph, log_likelihoods: np.ndarray) -> Posteriors:
    trellis = _search(graph, log_likelihoods)[0]
    shares, counts = np.zeros(log_likelihoods.shape, np.float32), np.zeros(len(graph.weights))
    arcs = graph.sources.astype(np.uint32), graph.weights
    _sum_backward(graph.states, graph.ends, *arcs, log_likelihoods, *trellis)
    total = _share_out(graph.states, graph.starts, *arcs, log_likelihoods, *trellis, shares, counts)
    return Posteriors(total, shares, counts)


def _search(graph: Graph, log_likelihoods: np.ndarray) -> tuple[_Trellis, float, int]:
    n_frames, n_nodes = len(log_likelihoods), len(graph.states)
    if not n_frames or graph.states.max() >= log_likelihoods.shape[1]:
        raise ValueError(f"The log likelihoods have the wrong shape, {log_likelihoods.shape}.")
    first_arcs = np.searchsorted(graph.targets, np.arange(n_nodes + 1)).astype(np.uint32)
    reach = np.tile(np.arange(n_nodes), (2, 1))
    np.minimum.at(reach[0], graph.sources, graph.targets)
    np.maximum.at(reach[1], graph.sources, graph.targets)
    beam = math.inf if n_frames * n_nodes <= _EXACT_CELLS else _BEAM
    while True:
        bounds = np.zeros((n_frames, 3), dtype=np.int64)
        arcs = first_arcs, graph.sources.astype(np.uint32), graph.weights
        scores, final, pruned = _best_forward(
            graph.states, graph.starts, *arcs, reach, log_likelihoods, beam, bounds
        )
        final += graph.ends
        if final.max() > -math.inf:
            return _Trellis(scores, bounds, first_arcs), float(final.max()), int(final.argmax())
        if not pruned:
            raise NoPathError
        beam *= _WIDENING


@kernel
def _best_forward(
    states: np.ndarray,
    starts: np.ndarray,
    first_arcs: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    reach: np.ndarray,
    emitted: np.ndarray,
    beam: float,
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Fill `bounds`. Return the trellis, each node's last score, and whether the beam cut any."""
    n_nodes, used, pruned = len(states), 0, False
    scores = np.empty(len(emitted) * (n_nodes if beam == math.inf else 64) + n_nodes)
    before, now = np.full(n_nodes, -math.inf), np.empty(n_nodes)
    low, high = 0, n_nodes
    for t in range(len(emitted)):
        top, row = -math.inf, emitted[t]
        for node in range(low, high):
            best = starts[node] if t == 0 else -math.inf
            for arc in range(first_arcs[node], first_arcs[node + 1]):
                best = max(best, before[sources[arc]] + weights[arc])
            now[node] = best = best + row[states[node]]
            top = max(top, best)
        if used + high - low > len(scores):
            grown = np.empty(2 * len(scores))
            for i in range(used):
                grown[i] = scores[i]
            scores = grown
        first, last, next_low, next_high = n_nodes, 0, n_nodes, 0
        for node in range(low, high):
            if now[node] > top - beam:
                first, last = min(first, node), node + 1
                next_low = min(next_low, reach[0, node])
                next_high = max(next_high, reach[1, node] + 1)
            else:
                pruned |= now[node] > -math.inf
                now[node] = -math.inf
            before[node] = now[node]
        for node in range(first, last):
            scores[used + node - first] = now[node]
        bounds[t, 0], bounds[t, 1], bounds[t, 2] = first, last, used - first
        used, low, high = used + max(last - first, 0), next_low, next_high
    return scores, before, pruned


@kernel
def _trace(
    sources: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    bounds: np.ndarray,
    first_arcs: np.ndarray,
    node: int,
) -> np.ndarray:
    path = np.empty(len(bounds), dtype=np.int64)
    path[-1] = node
    for t in range(len(bounds) - 2, -1, -1):
        low, high, base = bounds[t]
        best = -math.inf
        for arc in range(first_arcs[path[t + 1]], first_arcs[path[t + 1] + 1]):
            if low <= sources[arc] < high and scores[base + sources[arc]] + weights[arc] > best:
                best, path[t] = scores[base + sources[arc]] + weights[arc], sources[arc]
    return path


@kernel
def _sum_backward(
    states: np.ndarray,
    ends: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    emitted: np.ndarray,
    scores: np.ndarray,
    bounds: np.ndarray,
    first_arcs: np.ndarray,
) -> None:
    """Replace each score by the log probability of all that follows its node.

    The best score so far plus the sum to come tells which nodes matter, so only those few cost
    any exponentials.
    """
    rest = ends.copy()
    for t in range(len(bounds) - 1, -1, -1):
        low, high, base = bounds[t]
        top = -math.inf
        for node in range(low, high):
            top = max(top, scores[base + node] + rest[node])
        for node in range(low, high):
            matters = scores[base + node] + rest[node] > top - _NEGLIGIBLE
            scores[base + node] = rest[node] if matters else -math.inf
        if t == 0:
            break
        first, last, earlier = bounds[t - 1]
        for node in range(first, last):
            rest[node] = 0.0
        for node in range(low, high):
            if scores[base + node] > -math.inf:
                ahead = scores[base + node] + emitted[t, states[node]] - top
                for arc in range(first_arcs[node], first_arcs[node + 1]):
                    source = sources[arc]
                    if first <= source < last:
                        below = scores[earlier + source] + weights[arc] + ahead  # 0 at most
                        rest[source] += math.exp(below) if below > -_NEGLIGIBLE else 0.0
        for node in range(first, last):
            reached = rest[node] > 0
            rest[node] = (
                math.log(rest[node]) + top - scores[earlier + node] if reached else -math.inf
            )


@kernel
def _share_out(
    states: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    emitted: np.ndarray,
    rests: np.ndarray,
    bounds: np.ndarray,
    first_arcs: np.ndarray,
    shares: np.ndarray,
    arc_counts: np.ndarray,
) -> float:
    """Pass the probability of each node on along its arcs, and return the log likelihood."""
    low, high, base = bounds[0]
    total = -math.inf
    for node in range(low, high):
        total = np.logaddexp(total, starts[node] + emitted[0, states[node]] + rests[base + node])
    before, now = np.zeros(len(states)), np.zeros(len(states))
    first = last = earlier = 0
    for t in range(len(bounds)):
        low, high, base = bounds[t]
        for node in range(low, high):
            share = 0.0
            if rests[base + node] > -math.inf:
                ahead = rests[base + node] + emitted[t, states[node]]
                share = math.exp(starts[node] + ahead - total) if t == 0 else 0.0
                for arc in range(first_arcs[node], first_arcs[node + 1]):
                    source = sources[arc]
                    if first <= source < last and before[source] > 0:
                        chance = weights[arc] + ahead - rests[earlier + source]
                        if chance > -_NEGLIGIBLE:
                            flow = before[source] * math.exp(min(chance, 0.0))
                            arc_counts[arc] += flow
                            share += flow
                shares[t, states[node]] += share
            now[node] = share
        before, now, first, last, earlier = now, before, low, high, base
    return total
