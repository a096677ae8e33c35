"""The L1 solver beside its peers."""

import numpy as np
import spams
from sklearn.linear_model import Lasso

import earwise
from benchmarks.material import Material
from benchmarks.tables import print_table
from benchmarks.talkers import Talkers
from benchmarks.timing import race
from earwise.ear.spectra import Spectra
from earwise.sound.scenes import RATE_HZ


def report(material: Material) -> None:
    """Non-negative codes of 100 frames of unit norm, with a penalty of 0.01."""
    talkers, head, rows, penalty = Talkers(material.speech[0]), earwise.Head(), {}, 0.01
    scene, who, azimuths = talkers.scene(0, head, "left", False, False)
    frames = np.abs(Spectra(RATE_HZ).analyse(scene.mixture.samples[0]))[5:205:2].astype(float)
    frames /= np.linalg.norm(frames, axis=1, keepdims=True)
    gains = [np.abs(head.transfer(a, Spectra(RATE_HZ).frequencies_hz)[0]) for a in azimuths]
    for options in ({"method": "nmf"}, {"n_atoms": 400}):
        atoms = np.vstack(
            [
                talkers.dictionary(w, n_frames=1, **options).atoms[:, 0] * g
                for w, g in zip(who, gains, strict=True)
            ]
        )
        columns = np.asfortranarray((atoms / np.linalg.norm(atoms, axis=1, keepdims=True)).T)
        descent = Lasso(
            penalty / len(columns),
            fit_intercept=False,
            positive=True,
            precompute=True,
            max_iter=100_000,
        )
        jobs = {
            "earwise": lambda d=columns: (
                earwise.SparseCoder(d, signed=False).encode(frames, penalty=penalty).coefficients
            ),
            "SPAMS": lambda d=columns: (
                spams.lasso(
                    np.asfortranarray(frames.T), D=d, lambda1=penalty, pos=True, numThreads=1
                )
                .toarray()
                .T
            ),
            "scikit-learn": lambda d=columns, fit=descent.fit: fit(d, frames.T).coef_,
        }
        speeds = race(jobs, len(frames), rounds=3)
        costs = [
            np.square(frames - (c := job()) @ columns.T).sum() / 2 + penalty * c.sum()
            for job in jobs.values()
        ]
        rows["{} × {:,}".format(*columns.shape)] = [
            *(f"{s:,.0f}" for s in speeds.values()),
            f"{costs[0] / min(costs[1:]) - 1:+.0e}",
        ]
    print_table("L1 solver, frames per second", [*jobs, "Our objective over the best peer's"], rows)
