"""Sums over overlapping patches, with the additions that they have in common made once."""

from dataclasses import dataclass

import numpy as np

_FEWEST_USES = 10  # of a partial sum: rarer ones would crowd the cache for little gain
_MOST_TERMS = 5_000  # planning takes their square in memory


@dataclass(frozen=True, eq=False)
class SharedSums:
    """Terms are the locations, and after them the partial sums. Nothing is ever subtracted, so one
    very strong location cannot spoil the patches that lack it.

    Attributes
    ----------
    members : ndarray, shape (n_patches, n_locations)
        1 where a patch holds a location.
    pairs : ndarray, shape (n_partial_sums, 2)
        The two earlier terms that each partial sum adds.
    terms, firsts : ndarray
        Patch p is the sum of `terms[firsts[p] : firsts[p + 1]]`.
    """

    members: np.ndarray
    pairs: np.ndarray
    terms: np.ndarray
    firsts: np.ndarray

    @classmethod
    def plan(cls, members: np.ndarray) -> "SharedSums":
        """Round after round, join the pairs of terms that most often occur together."""
        uses, pairs = members.T.astype(np.float32), []
        while 1 < len(common := np.flatnonzero(uses.sum(axis=1) >= _FEWEST_USES)) < _MOST_TERMS:
            together = uses[common] @ uses[common].T
            np.fill_diagonal(together, 0)
            enough, joined = max(_FEWEST_USES, together.max() / 2), []
            for a in np.argsort(-together.max(axis=1), kind="stable"):
                if together[a, b := together[a].argmax()] >= enough:
                    joined.append(both := uses[common[a]] * uses[common[b]])
                    pairs.append(common[[a, b]])
                    uses[pairs[-1]] -= both
                    together[[a, b]] = together[:, [a, b]] = 0
            if not joined:
                break
            uses = np.vstack([uses, *joined])
        patches, terms = np.nonzero(uses.T)
        firsts = np.searchsorted(patches, np.arange(len(members) + 1))
        indices = (np.array(a, np.uint32) for a in (np.reshape(pairs, (-1, 2)), terms, firsts))
        return cls(members.astype(float), *indices)
