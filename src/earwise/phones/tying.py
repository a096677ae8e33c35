"""Tied triphone states: which states sound alike enough, given their neighbours, to share a target.

The method is that of Young, Odell and Woodland (1994). A table of leaves has the shape `SHAPE`:
state, phone on the left, phone on the right.
"""

import heapq
from collections.abc import Iterable

import numpy as np

from earwise.phones.articulation import FEATURES
from earwise.phones.lexicon import PHONES
from earwise.phones.transcript import N_STATES, STATES_PER_PHONE

SHAPE = (N_STATES, len(PHONES), len(PHONES))
UNTIED = np.broadcast_to(np.arange(N_STATES)[:, None, None], SHAPE)
"""The table of a model that ignores context."""


def phone_starts(states: np.ndarray) -> np.ndarray:
    """The frames at which a phone begins, even if it follows itself."""
    phones, parts = np.divmod(states, STATES_PER_PHONE)
    return np.flatnonzero(np.r_[True, (np.diff(phones) != 0) | (np.diff(parts) < 0)])


def triphones(states: np.ndarray) -> np.ndarray:
    """Each frame's flat index in a table of leaves. Silence lies beyond both ends."""
    starts = phone_starts(states)
    said = np.pad(states[starts] // STATES_PER_PHONE, 1)
    lengths = np.diff(starts, append=len(states))
    return np.ravel_multi_index(
        (states, said[:-2].repeat(lengths), said[2:].repeat(lengths)), SHAPE
    )


def _questions() -> np.ndarray:
    """Sets of phones, a row each: every articulatory class, the vowels, and each phone alone."""
    sets = [
        [classes.get(phone) == name for phone in PHONES]
        for classes in FEATURES.values()
        for name in dict.fromkeys(classes.values())
    ]
    return np.vstack([sets, [p in FEATURES["frontness"] for p in PHONES], np.eye(len(PHONES))]) > 0


def _fit(moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The log likelihood, less a constant, of frames under their own diagonal Gaussian."""
    n = np.maximum(moments[..., :1], 1)
    mean, square = np.split(moments[..., 1:] / n, 2, axis=-1)
    return -moments[..., 0] / 2 * np.log(np.maximum(square - mean**2, floor)).sum(axis=-1)


def tie_states(
    aligned: Iterable[tuple[np.ndarray, np.ndarray]], n_leaves: int, fewest_frames: int
) -> np.ndarray:
    """Grow a tree for each state of each phone, always making the split that gains most.

    `aligned` gives each utterance's frames and their states. There are fewer than `n_leaves` if no
    more splits leave `fewest_frames` on both sides. Silence ignores its neighbours.
    """
    totals: np.ndarray | None = None
    for frames, states in aligned:
        rows = np.c_[np.ones(len(frames)), frames, np.square(frames)]
        totals = np.zeros((UNTIED.size, rows.shape[1])) if totals is None else totals
        np.add.at(totals, triphones(states), rows)
    assert totals is not None
    moments, whole = totals.reshape(*SHAPE, -1), totals.sum(axis=0)
    mean, square = np.split(whole[1:] / whole[0], 2)
    floor, questions = 0.01 * (square - mean**2) + 1e-12, _questions()
    leaves = UNTIED.copy()
    splits: list[tuple[float, int, int, int]] = []

    def consider(state: int, leaf: int) -> None:
        inside = leaves[state] == leaf
        held = moments[state] * inside[..., None]
        yes = np.vstack([questions @ held.sum(axis=1), questions @ held.sum(axis=0)])
        no = held.sum(axis=(0, 1)) - yes
        gains = _fit(yes, floor) + _fit(no, floor) - _fit(yes[0] + no[0], floor)
        gains[np.minimum(yes[:, 0], no[:, 0]) < max(fewest_frames, 1)] = -np.inf
        if gains[best := int(gains.argmax())] > 0:
            heapq.heappush(splits, (-gains[best], leaf, state, best))

    for state in range(STATES_PER_PHONE, N_STATES):
        consider(state, state)
    for new in range(N_STATES, n_leaves):
        if not splits:
            break
        _, leaf, state, best = heapq.heappop(splits)
        about_right, question = divmod(best, len(questions))
        answers = questions[question] if about_right else questions[question][:, None]
        leaves[state][(leaves[state] == leaf) & answers] = new
        consider(state, leaf)
        consider(state, new)
    return leaves.astype(np.int16)
