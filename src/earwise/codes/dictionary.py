"""Dictionaries of magnitude spectra, learned from example sounds."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from earwise.base.archive import load_archive, save_archive
from earwise.base.arguments import require_choice, require_seed
from earwise.codes.nmf import factorise
from earwise.ear.spectra import N_BINS, Spectra, stacked
from earwise.errors import EarwiseError
from earwise.sound.excerpts import excerpts
from earwise.sound.samples import RATE_HZ
from earwise.sound.sources import Sounds, each_source, name_of
from earwise.sound.variations import faster

Method = Literal["exemplars", "nmf"]
GENERAL = Path(__file__).with_name("speech_dictionary.npz")
MOST_ATOMS, MOST_FRAMES = 20_000, 15
_KIND, _FORMAT_VERSION = "dictionary", 1
_DEFAULT_ATOMS = {"exemplars": 400, "nmf": 50}
_MOST_EXCERPTS, _MOST_EXAMPLE_FRAMES = 400, 12_000
_QUIETEST = 1e-4  # frames 40 dB below an excerpt's loudest are dropped
_SPEEDS = (1, 0.97, 1.03, 0.94, 1.06)
_ROUNDS = 200


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Dictionary:
    """What one source can sound like: short runs of magnitude spectra.

    Parameters
    ----------
    atoms : array, shape (n_atoms, n_frames, 513)
        Magnitudes from 0 to 8 kHz, for 64 ms windows 16 ms apart. Each is scaled to sum to 1.
    """

    atoms: np.ndarray

    def __init__(self, atoms: ArrayLike) -> None:
        array = np.asarray(atoms)
        shaped = array.ndim == 3 and array.shape[2] == N_BINS and array.dtype.kind in "iuf"
        if not (shaped and 1 <= len(array) <= MOST_ATOMS and 1 <= array.shape[1] <= MOST_FRAMES):
            raise EarwiseError(
                f"A dictionary needs shape (1 to {MOST_ATOMS:,} atoms, 1 to {MOST_FRAMES} frames, "
                f"{N_BINS}), got {array.dtype} with shape {array.shape}."
            )
        sums = array.sum(axis=(1, 2), keepdims=True, dtype=float)
        if not (array.min() >= 0 and 0 < sums.min() <= sums.max() < np.inf):
            raise EarwiseError("A dictionary's atoms must be finite, not negative, and not all 0.")
        settled = np.allclose(sums, 1, rtol=1e-5)  # so that saving and loading changes no bit
        vars(self)["atoms"] = (array if settled else array / sums).astype(np.float32)
        self.atoms.flags.writeable = False

    def __repr__(self) -> str:
        return "<Dictionary: {} atoms of {} frames>".format(*self.atoms.shape)

    @classmethod
    def default(cls) -> "Dictionary":
        """The one that ships, for talkers of whom there are no examples."""
        return _default()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz`, for `load` or `earwise separate --dictionary`."""
        save_archive(path, _KIND, _FORMAT_VERSION, {"atoms": self.atoms})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Dictionary":
        """Read a file that `save` or `earwise dictionary` wrote."""
        return load_archive(path, _KIND, _FORMAT_VERSION, lambda arrays: cls(arrays["atoms"]))


@functools.cache
def _default() -> Dictionary:
    return Dictionary.load(GENERAL)


def learn_dictionary(
    examples: Sounds,
    *,
    method: Method = "exemplars",
    n_atoms: int | None = None,
    n_frames: int = 3,
    seed: int = 0,
    progress: Callable[[float, float], None] | None = None,
) -> Dictionary:
    """Learn what a source sounds like from dry recordings of it alone.

    Parameters
    ----------
    examples : Sound, path or folder, or a list of them
        Half a minute is enough for a talker.
    method : {"exemplars", "nmf"}
        Frames chosen at random, or non-negative factors. If there are too few frames to choose
        from, the examples are also taken up to 6% faster and slower.
    n_atoms : int, optional
        By default 400 exemplars, or 50 factors.
    n_frames : int
        How many neighbouring frames each atom spans.
    seed : int
    progress : callable, optional
        Called with the rounds of factorisation done, and in all.
    """
    require_choice("method", method, get_args(Method))
    n_atoms = _DEFAULT_ATOMS[method] if n_atoms is None else n_atoms
    if not (1 <= n_atoms <= MOST_ATOMS and 1 <= n_frames <= MOST_FRAMES):
        raise EarwiseError(
            f"A dictionary has 1 to {MOST_ATOMS:,} atoms of 1 to {MOST_FRAMES} frames, not "
            f"{n_atoms} of {n_frames}."
        )
    require_seed(seed)
    sources, rng = each_source(examples), np.random.default_rng(seed)
    sounds = [each.samples for each in excerpts(sources, _MOST_EXCERPTS)[0] if np.ptp(each.samples)]
    if not sounds:
        name = name_of(sources[0]) if len(sources) == 1 else "The examples"
        raise EarwiseError(f"{name}: there is only silence to learn from.")
    if method == "nmf":
        frames = _draw(sounds, n_frames, _MOST_EXAMPLE_FRAMES, rng)
        atoms = factorise(frames / frames.mean(), n_atoms, _ROUNDS, rng, progress)[1]
    else:
        atoms = np.zeros((0, n_frames * N_BINS), dtype=np.float32)
        for speed in _SPEEDS:
            if wanted := n_atoms - len(atoms):
                atoms = np.vstack(
                    [atoms, _draw([faster(x, speed) for x in sounds], n_frames, wanted, rng)]
                )
    return Dictionary(atoms.reshape(len(atoms), n_frames, N_BINS))


def _draw(sounds: list[np.ndarray], depth: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` of the frames that are not quiet, or all of them; stacked, in a random order."""
    spectra, kept, keys = Spectra(RATE_HZ), list[np.ndarray](), np.zeros(0)
    for samples in sounds:
        sizes = np.abs(spectra.analyse((samples - samples.mean()) / np.ptp(samples)))
        powers = np.square(sizes).sum(axis=1)
        rows = stacked(sizes / np.sqrt(powers.mean()), depth)[powers > _QUIETEST * powers.max()]
        keys = np.r_[keys, rng.random(len(rows))]
        order = np.argsort(keys)[:count]
        kept = [kept[i] if i < len(kept) else rows[i - len(kept)].copy() for i in order]
        keys = keys[order]
    return np.array(kept)
