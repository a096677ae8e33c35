"""Learning kernels from sounds, after Smith and Lewicki (2006)."""

import numbers
from collections.abc import Callable, Iterator

import numpy as np

from earwise.base.jit import kernel
from earwise.codes.kernels import LONGEST_KERNEL, MOST_KERNELS, Kernels, require_affordable
from earwise.codes.pursuit import encode
from earwise.codes.synthesis import add_spikes
from earwise.errors import EarwiseError
from earwise.sound.calibration import PASCALS_DB_SPL
from earwise.sound.samples import RATE_HZ
from earwise.sound.sources import Sounds, each_source, open_source

_EXCERPT = RATE_HZ // 2
_KEPT_EXCERPTS, _BATCH_EXCERPTS = 1200, 8
_RUMBLE_HZ = 40
_FIRST_LENGTH, _SHORTEST = 100, 20
_NEGLIGIBLE = 0.002  # the share of a kernel's energy that each margin may hold
_MOST_DROPPED = 0.9
_SETTLING = 0.3  # the last share of the rounds, in which nothing is shaken up
_ALIKE = 0.9  # kernels that correlate so well are one kernel twice


def learn_kernels(
    examples: Sounds,
    n_kernels: int = 32,
    *,
    n_rounds: int = 200,
    threshold: float = 2.0,
    longest_s: float = 0.064,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Kernels:
    """Learn kernels that code these sounds in few spikes, starting from noise.

    Each round codes 4 s of the sounds and moves every kernel towards what its spikes left behind.
    Kernels grow or shrink at their ends, and unused or repeated ones start again.

    Parameters
    ----------
    examples : Sound, path or folder, or a list of them
        Of more than ten minutes, a random ten are used. Rumble under 40 Hz is left out.
    n_kernels, n_rounds : int
    threshold : float
        The smallest spike, over the RMS of the sound around it. Lower values learn finer detail.
    longest_s : float
        The limit on a kernel's length, at most 0.256 s.
    seed : int
    progress : callable, optional
        Called with the rounds done and `n_rounds`.

    Returns
    -------
    Kernels
        In order of frequency.
    """
    for name, value, low, high in (
        ("n_kernels", n_kernels, 1, MOST_KERNELS),
        ("n_rounds", n_rounds, 1, 1_000_000),
        ("threshold", threshold, 0.05, 20),
        ("longest_s", longest_s, _FIRST_LENGTH / RATE_HZ, LONGEST_KERNEL / RATE_HZ),
    ):
        if not low <= value <= high:
            raise EarwiseError(f"{name} must be from {low:g} to {high:g}, got {value}.")
    if not all(isinstance(n, numbers.Integral) and n >= 0 for n in (n_kernels, n_rounds, seed)):
        raise EarwiseError("n_kernels, n_rounds and seed must be whole numbers, and not negative.")
    require_affordable(n_kernels, n_kernels * round(longest_s * RATE_HZ))
    rng = np.random.default_rng(seed)
    excerpts = _sample(_excerpts(examples), rng)
    longest, threshold_db = round(longest_s * RATE_HZ), PASCALS_DB_SPL + 20 * np.log10(threshold)

    kernels = Kernels(rng.standard_normal((n_kernels, _FIRST_LENGTH)))
    idle = np.zeros(n_kernels, dtype=int)
    for done in range(n_rounds):
        chosen = rng.permutation(len(excerpts))[:_BATCH_EXCERPTS]
        residual = np.hstack([np.pad(excerpts[i], longest) for i in chosen]).astype(float)
        # Where every event is coded in full, two kernels that each blend the same two events
        # leave no residual to learn from. Rounds that keep only the large spikes part them.
        left = 1 - done / n_rounds
        spikes = encode(residual, kernels, threshold_db)
        if left > _SETTLING and len(spikes):
            sizes = np.abs(spikes["amplitude"])
            spikes = spikes[sizes >= np.quantile(sizes, rng.uniform(0, _MOST_DROPPED))]
        which, onset, amplitude = (spikes[name].copy() for name in ("kernel", "onset", "amplitude"))
        add_spikes(
            residual[None], np.zeros(len(spikes), np.uint8), which, onset, -amplitude, kernels
        )

        pull = np.zeros(kernels.padded.shape)
        _correlate_at_spikes(residual, which, onset, amplitude, kernels.lengths, pull)
        energy = np.bincount(which, amplitude**2, n_kernels)
        # A kernel with few spikes moves less, since they say little.
        moved = kernels.padded + min(1, 2 * left) * pull / (energy + 4 * threshold**2)[:, None]
        waveforms = [_resized(w[:n], longest) for w, n in zip(moved, kernels.lengths, strict=True)]

        idle = np.where(energy > 0, 0, idle + 1)
        if left > _SETTLING and done % 5 == 4:
            for m in {*np.flatnonzero(idle >= 5), *_repeated(kernels, energy)}:
                waveforms[m] = _from_residual(residual, rng)
        kernels = Kernels(waveforms)
        if progress:
            progress(done + 1, n_rounds)
    return Kernels(kernels.waveforms[m] for m in np.argsort(kernels.frequencies_hz, kind="stable"))


def _excerpts(examples: Sounds) -> Iterator[np.ndarray]:
    """The half-seconds of every channel that are not silent."""
    for source in each_source(examples):
        with open_source(source) as recording:
            for row in (row for block in recording.blocks(RATE_HZ) for row in block):
                pieces = np.split(row, range(_EXCERPT, len(row), _EXCERPT))
                yield from (p for p in pieces if len(p) >= 2 * _FIRST_LENGTH and np.ptp(p))


def _sample(excerpts: Iterator[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """A random sample, each at an RMS of 1. Rumble goes by FFT: a filter would bend waveforms."""
    kept: list[np.ndarray] = []
    for number, excerpt in enumerate(excerpts):
        place = number if number < _KEPT_EXCERPTS else int(rng.integers(number + 1))
        if place < _KEPT_EXCERPTS:
            mirrored = np.fft.rfft(np.r_[excerpt, excerpt[::-1]].astype(float))
            mirrored[: 2 * len(excerpt) * _RUMBLE_HZ // RATE_HZ + 1] = 0
            clean = np.fft.irfft(mirrored)[: len(excerpt)]
            kept[place : place + 1] = [(clean / clean.std()).astype(np.float32)]
    if not kept:
        raise EarwiseError("There is nothing to learn from: the sounds are silent or too short.")
    return kept


@kernel
def _correlate_at_spikes(
    residual: np.ndarray,
    which: np.ndarray,
    onset: np.ndarray,
    amplitude: np.ndarray,
    lengths: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add, for each kernel, the residual under its spikes times their amplitudes."""
    for i in range(len(onset)):
        if 0 <= onset[i] <= len(residual) - lengths[which[i]]:
            target, under, size = (
                out[which[i], : lengths[which[i]]],
                residual[onset[i] :],
                amplitude[i],
            )
            for n in range(len(target)):
                target[n] += size * under[n]


def _resized(waveform: np.ndarray, longest: int) -> np.ndarray:
    """Keep a tenth of the length at each end beyond all but a negligible share of the energy."""
    share = np.cumsum(waveform**2) / np.sum(waveform**2)
    first, last = np.searchsorted(share, [_NEGLIGIBLE, 1 - _NEGLIGIBLE])
    margin = max((last - first) // 8, _SHORTEST // 2)
    resized = np.pad(waveform, margin)[first : last + 1 + 2 * margin]
    if len(resized) > longest:
        start = np.convolve(resized**2, np.ones(longest), "valid").argmax()
        resized = resized[start : start + longest]
    return resized


def _repeated(kernels: Kernels, energy: np.ndarray) -> np.ndarray:
    """The kernels that are, at some shift, much like one that carries more energy."""
    spectra = np.fft.rfft(kernels.padded, 1 << int(2 * kernels.lengths.max()).bit_length())
    likeness = np.array([np.abs(np.fft.irfft(s * spectra.conj())).max(axis=1) for s in spectra])
    return np.flatnonzero(((likeness > _ALIKE) & (energy > energy[:, None])).any(axis=1))


def _from_residual(residual: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A new kernel: a piece of what is still not coded, more likely where most is left."""
    energy = np.cumsum(residual**4)
    centre = np.searchsorted(energy, rng.random() * energy[-1])
    piece = np.pad(residual, _FIRST_LENGTH // 2)[centre : centre + _FIRST_LENGTH]
    return piece * np.hanning(_FIRST_LENGTH) + 1e-9 * rng.standard_normal(_FIRST_LENGTH)
