"""Where sources lie between two channels, and how each spreads there.

A place, at one frequency, is a Stokes vector m: the 2 × 2 covariance of unit trace
[[1 + m₂, m₀ + i m₁], [m₀ - i m₁, 1 - m₂]] / 2. Its length is 1 for a point source in free field,
and less in a room. Arrays of places have shape (n_sources, n_bins, 3).
"""

import numpy as np

from earwise.ear.spectra import N_BINS

MOST_SOURCES = 8
_POINT = 1 - 2e-4  # no place is sharper than this
_VOTING_BINS = slice(6, 130)  # 94 Hz to 2 kHz, where all heads are alike
_SHARPNESS = 10
_ONSET_POWER, _OLD_SHARE = 3, 0.4  # sound that is not new still counts for a little
_TELLING_BIN = 38  # below 600 Hz, all directions begin to look alike
_LEAST_PEAK = 0.04  # of the highest
_ROUNDS, _NEIGHBOURS, _SPEECH_BINS = 12, 30, 200
_ON_THE_SPOT = 0.999


def places_of(pairs: np.ndarray) -> np.ndarray:
    """From complex (2, ...) to unit Stokes vectors, (..., 3); silence gives 0."""
    left, right = pairs / (np.abs(pairs).max(axis=0) + np.finfo(np.float32).tiny * 1e6)
    cross, a, b = 2 * left * right.conj(), np.abs(left) ** 2, np.abs(right) ** 2
    return (np.stack([cross.real, cross.imag, a - b], axis=-1) / (a + b + 1e-20)[..., None]).astype(
        np.float32
    )


def votes_for(spectra: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """How near each bin lies to each candidate, shape (n_candidates, n_bins, n_frames).

    `candidates` are complex gains, shape (2, n_candidates, n_bins). Level differences count half,
    since heads differ more in them than in delay.
    """
    heard, gains = (pairs[..., _VOTING_BINS] for pairs in (spectra, candidates))
    powers = np.square(np.abs(heard)).sum(axis=0)
    weights = (powers / (powers.mean(axis=0) + 1e-30)) ** 0.25
    weights *= np.minimum(np.arange(N_BINS)[_VOTING_BINS] / _TELLING_BIN, 1) ** 2
    weights *= _onsets(powers) ** _ONSET_POWER
    bins, wanted = (places_of(x / np.sqrt(np.abs(x) + 1e-30)) for x in (heard, gains))
    nearness = wanted.transpose(1, 0, 2) @ bins.transpose(1, 2, 0)
    return (np.exp(_SHARPNESS * (nearness - 1)) * weights.T[:, None]).swapaxes(0, 1)


def _onsets(powers: np.ndarray) -> np.ndarray:
    """The share of each bin's power that is new. Onsets come straight from the source."""
    from scipy.ndimage import uniform_filter1d

    now = uniform_filter1d(powers, 3, axis=1).clip(1e-30)
    past = np.pad(now, ((5, 0), (0, 0)), mode="edge")
    before = np.max([past[lag : lag + len(now)] for lag in range(4)], axis=0)
    return np.maximum(1 - before / now, _OLD_SHARE)


def locate(votes: np.ndarray, n_sources: int) -> tuple[list[int], float]:
    """The candidates that together lie nearest most bins, and the votes that they win."""
    flat, chosen = votes.reshape(len(votes), -1), list[int]()
    for _ in range(3 * n_sources):  # add each, and then move each in turn, twice
        chosen = chosen[len(chosen) == n_sources :]
        totals = np.maximum(flat, flat[chosen].max(axis=0, initial=0)).sum(axis=1)
        totals[chosen] = -1
        chosen.append(int(totals.argmax()))
    return chosen, float(totals.max())


def clear_peaks(votes: np.ndarray) -> list[int]:
    """Each moment votes for its best candidate. These are the tally's peaks, clearest first."""
    from scipy.ndimage import gaussian_filter1d, uniform_filter1d
    from scipy.signal import find_peaks

    moments = uniform_filter1d(votes.sum(axis=1), 5, axis=1)
    leads = moments.max(axis=0) - moments.mean(axis=0)
    tally = np.bincount(moments.argmax(axis=0), leads, len(votes))
    tally = np.pad(gaussian_filter1d(tally, 1.1, mode="constant"), 1)
    peaks, found = find_peaks(tally, prominence=_LEAST_PEAK * tally.max())
    return (peaks[np.argsort(-found["prominences"])][:MOST_SOURCES] - 1).tolist()


def sharpness(places: np.ndarray) -> float:
    """Near 1 for point sources in free field, and near 0 for sound from all around."""
    return float(np.median(np.linalg.norm(places[:, _TELLING_BIN:_SPEECH_BINS], axis=2)))


def fitted_places(spectra: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The places that the sound itself shows, starting from `expected`, which win if they fit.

    This is EM for a mixture of complex angular Gaussians at each frequency. Sources keep their
    identity across frequencies because neighbouring bins share their guess of who is active.
    """
    from scipy.ndimage import gaussian_filter1d, uniform_filter1d

    bins = places_of(spectra).transpose(1, 0, 2).copy()  # (n_bins, n_frames, 3)
    across, heard = bins.transpose(0, 2, 1).copy(), np.expand_dims(bins.any(axis=2), 1)
    turns = np.exp(1j * np.arctan2(expected[..., 1], expected[..., 0]))
    places = expected * np.linspace(0.95, 0.65, expected.shape[1], dtype=np.float32)[:, None]
    prior = np.float32(1)
    for _ in range(_ROUNDS):
        by_bin = places.swapaxes(0, 1)
        nearness = 1 / (1 - by_bin @ across)
        chances = prior * (1 - np.square(by_bin).sum(axis=2, keepdims=True)) * nearness * nearness
        chances /= chances.sum(axis=1, keepdims=True)
        prior = (
            uniform_filter1d(chances, _NEIGHBOURS, axis=0)
            + chances[:_SPEECH_BINS].mean(axis=0)
            + 0.04
        )
        weights = chances * nearness * heard
        means = (weights @ bins / (weights.sum(axis=2, keepdims=True) + 1e-20)).swapaxes(0, 1)
        cross = gaussian_filter1d((means[..., 0] + 1j * means[..., 1]) / turns, 1.5, axis=1) * turns
        level = gaussian_filter1d(means[..., 2], 1.5, axis=1)
        places = (_POINT * np.stack([cross.real, cross.imag, level], axis=-1)).astype(np.float32)

    lengths = np.linalg.norm(places, axis=2, keepdims=True) + 1e-20
    ours, theirs = (
        np.sum((m.swapaxes(0, 1) @ across).max(axis=1) > _ON_THE_SPOT)
        for m in (places / lengths, expected)
    )
    if theirs >= 0.9 * ours and sharpness(places) > 0.9:
        return _POINT * expected
    # Other sources blur a place too, and that matters most where the place itself is sharp.
    blur = 1 - lengths
    return places / lengths * np.minimum(1 - blur * np.minimum(0.3 + 6 * blur, 1), _POINT)
