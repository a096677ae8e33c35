"""Deciding, from a sample of a mixture, where its sources are and how to part them."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from earwise.codes import nmf
from earwise.ear.spectra import N_BINS
from earwise.errors import EarwiseError
from earwise.separation.magnitudes import MagnitudeModel
from earwise.separation.one_ear import direction_shares, masks, separate_by_masks, unit_bands
from earwise.separation.places import (
    clear_peaks,
    fitted_places,
    locate,
    places_of,
    sharpness,
    votes_for,
)
from earwise.separation.request import Request
from earwise.separation.two_ears import separate_by_places
from earwise.sound.heads import Direction, angle_deg
from earwise.sound.spatial import Ears

_ONE_EAR_AZIMUTHS, _TWO_EAR_AZIMUTHS = range(-150, 181, 30), range(-90, 91, 5)
_LEAST_SHARE = 0.15  # of the activation, for one ear to believe in a third direction
_LONGEST_DELAY_S = 0.002  # between two microphones
_HEAD_FAVOUR = 1.25  # in a room, the wider range of delays gathers more echoes
_LEAST_SHARPNESS = 0.6
_CLOSE_DEG = 10


@dataclass(frozen=True)
class Plan:
    """`split` turns spectra, (n_channels, n_frames, n_bins), into the same for each source."""

    split: Callable[[np.ndarray], np.ndarray]
    directions: list[Direction | None]
    ears: Ears
    models: list[MagnitudeModel]

    @property
    def unmet_share(self) -> float:
        """Of the frames split so far, those that the solver could not fit within its bound."""
        return sum(m.n_unmet for m in self.models) / (sum(m.n_frames for m in self.models) or 1)


def make_plan(
    asked: Request,
    sample: np.ndarray,
    frequencies_hz: np.ndarray,
    name: str,
    warn: Callable[[str], None],
) -> Plan:
    """`sample` holds spectra from all over the mixture."""
    sample = sample[..., :N_BINS] / (np.abs(sample).max() or 1)
    flat = sample.reshape(len(sample), -1)
    strengths = np.linalg.eigvalsh((flat @ flat.conj().T).astype(complex).real)
    has_two = len(sample) == 2 and strengths[0] > 1e-5 * strengths[1]
    if asked.ears == "both" and not has_two and sample.any():
        fault = "its two channels carry one signal" if len(sample) == 2 else "it has one channel"
        raise EarwiseError(f"{name}: {fault}, so there are not two ears to use.")
    wants_two = has_two and asked.ears in (None, "both")
    if wants_two and (plan := _two_ears(asked, sample, frequencies_hz, warn)):
        return plan
    channel = int(np.abs(flat).sum(axis=1).argmax())
    if has_two and asked.ears in ("left", "right"):
        channel = int(asked.ears == "right")
    if asked.shared and not asked.has_head:
        if asked.n_sources is None:
            raise EarwiseError(
                f"{name}: with one ear, its sources cannot be counted. Give a dictionary for "
                "each, a measured head, or a stereo recording."
            )
        warn(
            "With one ear and one dictionary, only the head's colouring parts the sources, and "
            "this head was not measured. A dictionary for each source does better."
        )
    return _one_ear(asked, np.abs(sample[channel]), channel, frequencies_hz)


def _one_ear(
    asked: Request, magnitudes: np.ndarray, channel: int, frequencies_hz: np.ndarray
) -> Plan:
    ears: Ears = "right" if asked.ears == "right" else "left"

    def gains(directions: list[Direction | None]) -> np.ndarray:
        each = [
            np.ones((2, len(frequencies_hz)))
            if d is None
            else asked.head.transfer(d, frequencies_hz)
            for d in directions
        ]
        return np.abs(each)[:, int(ears == "right")]

    directions: list[Direction | None] = [None] * len(asked.dictionaries)
    if asked.directions:
        directions = list(asked.directions)
    elif asked.shared or asked.has_head:
        around = _covered(asked, _ONE_EAR_AZIMUTHS)
        shares = direction_shares(
            magnitudes, asked.atoms(1 if asked.shared else len(directions)), gains([*around])
        )
        chosen = shares.argmax(axis=1)
        if asked.shared:
            count = asked.n_sources or max(int(np.sum(shares > _LEAST_SHARE)), 2)
            chosen = np.sort(np.argsort(-shares[0])[:count])[::-1]
        directions = [around[number] for number in chosen]
    model = MagnitudeModel(
        asked.atoms(len(directions)),
        gains(directions),
        asked.solver,
        asked.expectation,
        asked.noise,
    )
    return Plan(
        functools.partial(separate_by_masks, ear=channel, model=model), directions, ears, [model]
    )


def _covered(asked: Request, azimuths: range) -> list[Direction]:
    found = list(dict.fromkeys(asked.head.nearest(a)[0] for a in azimuths if asked.head.covers(a)))
    if len(found) < (asked.n_sources or 2):
        raise EarwiseError(
            f"{asked.head.name}: it has only {len(found)} directions around the horizon to search."
        )
    return found


def _two_ears(
    asked: Request, sample: np.ndarray, frequencies_hz: np.ndarray, warn: Callable[[str], None]
) -> Plan | None:
    """None if all the sound comes from one place, and the dictionaries can do better alone."""
    directions: list[Direction | None]
    if asked.directions:
        directions, gains = list(asked.directions), _gains(asked, asked.directions, frequencies_hz)
    else:
        directions, gains, n_places = _found(asked, sample, frequencies_hz)
        if n_places == 1 and not asked.shared and asked.ears is None:
            return None
        if n_places == 1:
            warn("All its sound seems to come from one place, so two ears cannot part it.")
    places, atoms = fitted_places(sample, places_of(gains)), asked.atoms(len(directions))
    if sharpness(places) < _LEAST_SHARPNESS:
        warn(
            "Echoes or noise drown the direct sound, so the sources may be miscounted, misplaced "
            "and poorly parted."
        )
    sizes = np.linalg.norm(gains, axis=0)
    if not (asked.directions or asked.shared):
        order = _owners(separate_by_places(sample, places, []), atoms, sizes)
        directions, places, sizes = [directions[i] for i in order], places[order], sizes[order]
    models = [
        MagnitudeModel([q], g[None], asked.solver, None, asked.noise)
        for q, g in zip(atoms, sizes, strict=True)
    ]
    pairs = itertools.combinations(asked.directions or [], 2)
    crowded = not asked.shared and any(angle_deg(*pair) < _CLOSE_DEG for pair in pairs)
    joint = MagnitudeModel(atoms, sizes) if crowded else None

    def split(spectra: np.ndarray) -> np.ndarray:
        start = None
        if joint:  # the ears cannot part these, so the dictionaries must begin
            heard = np.abs(spectra[..., :N_BINS]).sum(axis=0)
            start = masks(heard, joint, heard.shape[1])
        return separate_by_places(spectra, places, models, asked.expectation, start)

    return Plan(split, directions, "both", models)


def _gains(asked: Request, directions: list[Direction], frequencies_hz: np.ndarray) -> np.ndarray:
    return np.stack([asked.head.transfer(d, frequencies_hz) for d in directions], axis=1)


def _found(
    asked: Request, sample: np.ndarray, frequencies_hz: np.ndarray
) -> tuple[list[Direction | None], np.ndarray, int]:
    """The directions and their gains from left to right, and how many places the sound shows.

    Without a measured head, the mixture may be ordinary stereo instead.
    """
    around = _covered(asked, _TWO_EAR_AZIMUTHS)[::-1]
    kinds = [_gains(asked, around, frequencies_hz)]
    if not asked.has_head:
        pan = np.linspace(0, np.pi / 2, 25)[:, None] + np.zeros(len(frequencies_hz))
        delays_s = np.linspace(_LONGEST_DELAY_S, -_LONGEST_DELAY_S, 81)
        lag = np.exp(1j * np.pi * np.outer(delays_s, frequencies_hz))
        kinds += [np.array([np.cos(pan), np.sin(pan)], dtype=complex), np.array([lag, 1 / lag])]
    count = asked.n_sources or 3
    wins = [locate(votes_for(sample, gains)[..., ::2], count)[1] for gains in kinds]
    kind = int(np.argmax([_HEAD_FAVOUR * wins[0], *wins[1:]]))
    votes = votes_for(sample, kinds[kind])
    peaks = clear_peaks(votes)
    n_places = max(len(peaks), 1)
    count = asked.n_sources or n_places
    chosen = sorted(peaks[:count] if len(peaks) >= count else locate(votes, count)[0])
    return [None if kind else around[i] for i in chosen], kinds[kind][:, chosen], n_places


def _owners(images: np.ndarray, atoms: list[np.ndarray], sizes: np.ndarray) -> list[int]:
    """For each dictionary, the source that it explains best."""
    from scipy.optimize import linear_sum_assignment

    misfits = np.zeros((len(atoms), len(images)))
    for j, image in enumerate(images):
        bands = unit_bands(np.linalg.norm(image, axis=0))
        for i, each in enumerate(atoms):
            model = MagnitudeModel([each], sizes[j : j + 1])
            rows = model.rows(bands)[::3]
            misfits[i, j] = nmf.divergence(rows, model.activate(rows, 20) @ model.columns)
    return linear_sum_assignment(misfits)[1].tolist()
