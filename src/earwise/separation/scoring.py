"""How well a source was separated."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from earwise.errors import EarwiseError


def si_sdr_db(estimate: ArrayLike, reference: ArrayLike) -> float:
    """The scale-invariant ratio of signal to distortion, over all channels; within ±300 dB.

    Parameters
    ----------
    estimate, reference : Sound, or array of shape ([n_channels,] n_samples)
        Of one shape. The reference must not be silent.
    """
    if (
        np.shape(estimate) != np.shape(reference)
        or not np.ptp(np.asarray(reference), axis=-1).any()
    ):
        raise EarwiseError(
            "SI-SDR needs two sounds of one shape, and a reference that is not silent."
        )
    e, s = (np.asarray(x, dtype=float) for x in (estimate, reference))
    e, s = ((x - x.mean(axis=-1, keepdims=True)).ravel() for x in (e, s))
    signal = e @ s / (s @ s) * s
    ratio = signal @ signal / max(np.square(e - signal).sum(), 1e-30 * (e @ e), 1e-300)
    return float(10 * np.log10(max(ratio, 1e-30)))


def improvement_db(
    estimates: Iterable[ArrayLike], references: Iterable[ArrayLike], mixture: ArrayLike
) -> float:
    """The mean gain in SI-SDR over the mixture."""
    pairs = zip(estimates, references, strict=True)
    return float(np.mean([si_sdr_db(e, s) - si_sdr_db(mixture, s) for e, s in pairs]))
