"""Small experiments, and the searchlight done the slow way."""

import numpy as np
from scipy import stats
from scipy.spatial.distance import pdist

from earwise import brain
from earwise.studies.planted import grid

N_LAGS = 4
LAGS_S = (0, 0.03)


def experiment(seed=0, n_conditions=9, n_subjects=3, n_models=2, folds=()):
    """Three frames of random models, and noise at 200 Hz on the grid."""
    rng, names = np.random.default_rng(seed), [f"w{n}" for n in range(n_conditions)]
    models = [
        brain.ModelRdms(f"m{n}", names, [pdist(f) for f in rng.normal(size=(3, n_conditions, 4))])
        for n in range(n_models)
    ]
    subjects = [
        brain.Responses(rng.normal(size=(*folds, n_conditions, 64, 15)), names, np.arange(15) / 200)
        for _ in range(n_subjects)
    ]
    return models, subjects, grid()


def slow_rdms(data, space, distance="correlation"):
    """By patch and window."""
    return np.array(
        [
            [
                pdist(data[:, p, 2 * j : 2 * j + 5].reshape(len(data), -1), distance)
                for j in range(6)
            ]
            for p in space.patches
        ]
    )


def spearman(a, b):
    return np.corrcoef(stats.rankdata(a), stats.rankdata(b))[0, 1]


def over_lags(n_patches, score):
    """The mean over frames of `score(patch, window, frame)`."""
    return np.array(
        [
            [np.mean([score(v, k + lag, k) for k in range(3)]) for lag in range(N_LAGS)]
            for v in range(n_patches)
        ]
    )
