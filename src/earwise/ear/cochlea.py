"""The cochlear filters of the auditory spectrogram.

Each filter is a direct term plus three damped sinusoids, a least-squares fit to the frequency
responses that Chi, Ru and Shamma (2005) used in the NSL toolbox. One set of coefficients serves
every sample rate, so centre frequencies move with the rate.
"""

from collections.abc import Sequence

import numpy as np

FILTERS_PER_OCTAVE = 24

# For each sinusoid, relative to the centre frequency: damping, frequency, cosine and sine weight.
_SINUSOIDS = (
    (0.02304, 1.00682, -0.03814, -0.01114),
    (0.07931, 0.96237, 0.10654, -0.07351),
    (0.21061, 0.79165, -0.02249, 0.14046),
)
_DIRECT = -0.00583


def centre_frequencies_hz(filters: Sequence[int], rate_hz: float) -> np.ndarray:
    """Centre frequencies of the numbered filters; at a rate of 16 kHz, number 30 is at 440 Hz."""
    return 440 * 2 ** ((np.array(filters) - 30) / FILTERS_PER_OCTAVE) * rate_hz / 16_000


def filter_coefficients(filters: Sequence[int]) -> np.ndarray:
    """Design the numbered filters, in double precision.

    Returns
    -------
    ndarray, shape (13, n_filters)
        The direct gain, then b0, b1, -a1 and -a2 for each of three parallel sections
        (b0 + b1/z) / (1 + a1/z + a2/z²).
    """
    centre = 2 * np.pi * centre_frequencies_hz(filters, rate_hz=1)
    rows = [_DIRECT * centre]
    for damping, frequency, cosine, sine in _SINUSOIDS:
        radius, angle = np.exp(-damping * centre), frequency * centre
        rows += [
            centre * cosine,
            -centre * radius * (cosine * np.cos(angle) + sine * np.sin(angle)),
            2 * radius * np.cos(angle),
            -(radius**2),
        ]
    return np.array(rows)
