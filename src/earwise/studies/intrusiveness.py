"""Ullmann and Bourlard (2015): spike density as a measure of how intrusive a noise is.

Counts are mean spikes per second over the middle 0.8 s of 1 s of sound, at 60 dB SPL unless stated.
"""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from earwise.codes.kernels import Kernels
from earwise.codes.spikes import spike_code
from earwise.ear.gammatone import erb_hz
from earwise.ear.weighting import a_weighting_gain
from earwise.sound.calibration import to_pascals
from earwise.sound.samples import RATE_HZ, at_level
from earwise.sound.scenes import coloured_noise
from earwise.sound.sound import Sound
from earwise.studies.claims import Claim, Study, stepping
from earwise.studies.noise_ratings import Comparison, rating_claims
from earwise.studies.ratings import read_ratings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rng = np.random.Generator
_TIME_S = np.arange(RATE_HZ) / RATE_HZ
_REPEATS = 4  # narrow bands of noise differ a good deal from one second to the next


def reproduce(
    ratings: str | os.PathLike[str] | None = None,
    *,
    progress: Callable[[float, float], None] | None = None,
) -> Study:
    """Check every claim. Two of them need `ratings`, a table of rated clips."""
    sets = {} if ratings is None else read_ratings(ratings)
    checks = (
        _linear_in_db,
        _white_is_worst,
        _strong_first,
        _weighting_curve,
        _bandwidth,
        _dictionary,
    )
    advance = stepping(progress, len(checks) + sum(map(len, sets.values())))
    claims = []
    for seed, check in enumerate(checks):
        claims.append(check(np.random.default_rng(seed)))
        advance()
    comparisons = [Comparison.measure(name, clips, advance) for name, clips in sets.items()]
    return Study(claims + rating_claims(comparisons), [c.table() for c in comparisons])


def _count(samples: np.ndarray, level_db: float = 60, kernels: Kernels | None = None) -> float:
    times_s = spike_code(at_level(samples, level_db), kernels=kernels).times_s
    return float(np.count_nonzero((times_s >= 0.1) & (times_s < 0.9)) / 0.8)


def _band(rng: Rng, centre_hz: float, erbs: float) -> np.ndarray:
    inside = (
        np.abs(np.fft.rfftfreq(RATE_HZ, 1 / RATE_HZ) - centre_hz) <= erbs * erb_hz(centre_hz) / 2
    )
    return np.fft.irfft(np.fft.rfft(rng.standard_normal(RATE_HZ)) * inside)


def _band_count(rng: Rng, centre_hz: float, erbs: float) -> float:
    return float(np.mean([_count(_band(rng, centre_hz, erbs)) for _ in range(_REPEATS)]))


def _listed(counts: Any) -> str:
    return "; ".join(f"{count:,.0f}" for count in counts)


def _lines(
    lines: dict[str, tuple[Any, Any]], style: str = "o-", **settings: Any
) -> Callable[["Axes"], None]:
    def draw(ax: "Axes") -> None:
        for label, (x, y) in lines.items():
            ax.plot(x, y, style, label=label)
        ax.set(**{"ylabel": "Spikes per second"} | settings)
        ax.legend()

    return draw


def _linear_in_db(rng: Rng) -> Claim:
    levels_db, noise = range(40, 81, 10), rng.standard_normal(RATE_HZ)
    counts = [_count(noise, level_db) for level_db in levels_db]
    fit = np.corrcoef(levels_db, counts)[0, 1] ** 2
    return Claim(
        "linear-in-db",
        "The spike count grows linearly with level in dB (R² > 0.98)",
        "Logarithmic changes in energy give linear changes in count",
        f"White noise at 40 to 80 dB: {_listed(counts)} spikes/s; R² = {fit:.3f}",
        bool(fit > 0.98),
        _lines({"White noise": (levels_db, counts)}, xlabel="Level (dB SPL)"),
    )


def _white_is_worst(rng: Rng) -> Claim:
    sounds = {
        "White noise": coloured_noise(RATE_HZ, rng, 0),
        "Pink noise": _above_50_hz(coloured_noise(RATE_HZ, rng, 1)),
        "1 kHz tone": np.sin(2 * np.pi * 1000 * _TIME_S),
    }
    white, pink, tone = counts = list(map(_count, sounds.values()))
    sizes = {
        name: np.sort(np.abs(spike_code(at_level(x, 60)).amplitude))[::-1]
        for name, x in sounds.items()
    }
    curves = {
        name: (np.arange(len(a)), 20 * np.log10(a / to_pascals(0))) for name, a in sizes.items()
    }
    return Claim(
        "white-is-worst",
        "White noise takes more spikes than pink noise, and that more than a tone",
        "White noise is a worst case",
        f"White, pink, 1 kHz tone: {_listed(counts)} spikes/s",
        white > pink > tone,
        _lines(curves, "-", xlabel="Spikes, largest first", ylabel="Amplitude (dB re 20 µPa)"),
    )


def _above_50_hz(samples: np.ndarray) -> np.ndarray:
    return np.fft.irfft(np.fft.rfft(samples) * (np.fft.rfftfreq(len(samples), 1 / RATE_HZ) >= 50))


def _strong_first(rng: Rng) -> Claim:
    kernels, n_trials, n_in_order = Kernels.gammatones(), 20, 0
    for _ in range(n_trials):
        planted, samples = rng.choice(len(kernels), 3, replace=False), np.zeros(RATE_HZ // 4)
        onsets = rng.permutation(3) * 800 + rng.integers(0, 200, 3)
        for m, onset, level_db in zip(planted, onsets, (100, 80, 60), strict=True):
            samples[onset : onset + kernels.lengths[m]] += (
                to_pascals(level_db) * kernels.waveforms[m]
            )
        code = spike_code(Sound(samples, RATE_HZ), exact=True)
        n_in_order += np.array_equal([code.kernel[:3], code.onset[:3]], [planted, onsets])
    sizes = np.abs(
        spike_code(at_level(rng.standard_normal(RATE_HZ // 4), 50), exact=True).amplitude
    )
    return Claim(
        "strong-first",
        "Strong sounds are coded first: kernels planted 20 dB apart emerge loudest first",
        "Greedy decomposition captures high-energy sounds first",
        f"In order in {n_in_order} of {n_trials} trials; in white noise the amplitude still rises "
        f"on {np.mean(np.diff(sizes) > 0):.0%} of steps",
        n_in_order == n_trials,
        _lines(
            {"White noise at 50 dB": (np.arange(len(sizes)), sizes)},
            "-",
            xlabel="Step",
            ylabel="Amplitude (Pa)",
            yscale="log",
        ),
    )


def _itu_468_db(f: np.ndarray) -> np.ndarray:
    """The noise weighting of ITU-R BS.468, 0 dB at 1 kHz."""
    real = np.polyval([-4.737338981e-24, 2.043828334e-15, -1.363894795e-7, 1], f**2)
    imaginary = f * np.polyval([1.306612257e-19, -2.118150888e-11, 5.559488023e-4], f**2)
    return 18.2 + 20 * np.log10(1.246332638e-4 * f / np.hypot(real, imaginary))


def _weighting_curve(rng: Rng) -> Claim:
    centres_hz = np.array([125.0, 250, 500, 1000, 2000, 4000, 6000])
    counts = np.array([_band_count(rng, hz, 1) for hz in centres_hz])
    curves = {
        "ITU-R 468": _itu_468_db(centres_hz),
        "A-weighting": 20 * np.log10(a_weighting_gain(centres_hz)),
    }
    itu, a = (np.corrcoef(np.log(counts), curve)[0, 1] for curve in curves.values())
    curves["Spike count"] = 20 * np.log10(counts / counts[3])
    return Claim(
        "weighting-curve",
        "The count for ERB-wide noise resembles a noise weighting curve (r > 0.9)",
        "Similar to noise weighting curves",
        f"At 0.125 to 6 kHz: {_listed(counts)} spikes/s; "
        f"r = {itu:.2f} with ITU-R 468, {a:.2f} with curve A",
        bool(max(itu, a) > 0.9),
        _lines(
            {name: (centres_hz, db) for name, db in curves.items()},
            xlabel="Centre frequency (Hz)",
            ylabel="dB from 1 kHz",
            xscale="log",
        ),
    )


def _bandwidth(rng: Rng) -> Claim:
    erbs = [0.25, 0.5, 1, 2, 4, 8]
    counts = np.array([_band_count(rng, 1000, width) for width in erbs])
    flat = counts[:3].max() / counts[:3].min()
    return Claim(
        "bandwidth",
        "The count is flat within 10% up to one auditory bandwidth, and then rises",
        "Count increases above the auditory bandwidth",
        f"¼ to 8 ERB at 1 kHz: {_listed(counts)} spikes/s",
        bool(flat < 1.1 and np.all(np.diff(counts[2:]) > 0) and counts[-1] > 1.1 * counts[2]),
        _lines({"Noise at 1 kHz": (erbs, counts)}, xlabel="Bandwidth (ERB)", xscale="log"),
    )


def _dictionary(rng: Rng) -> Claim:
    noises = [_above_50_hz(coloured_noise(RATE_HZ, rng, exponent)) for exponent in (0, 1, 2)]
    noises += [_band(rng, hz, erbs) for hz, erbs in ((250, 2), (1000, 1), (2000, 6), (4000, 3))]
    noises += [
        noises[1] * np.sin(4 * np.pi * _TIME_S) ** 4,
        _above_50_hz((_TIME_S * 100) % 1),
        _above_50_hz(rng.random(RATE_HZ) < 0.002),
    ]
    sounds = [(noise, level_db) for noise in noises for level_db in (45, 65)]
    default = [_count(*sound) for sound in sounds]
    others = {
        "64 kernels": Kernels.gammatones(64),
        "1.5 ERB wide": Kernels.gammatones(bandwidth=1.5),
        "16 kernels": Kernels.gammatones(16),
    }
    counts = {
        name: [_count(*sound, kernels) for sound in sounds] for name, kernels in others.items()
    }
    r = {name: np.corrcoef(default, values)[0, 1] for name, values in counts.items()}
    return Claim(
        "dictionary",
        "Counts hardly depend on the dictionary (r > 0.98 with the default, for each of three)",
        "Robust to changes in dictionary design",
        f"Over {len(sounds)} noises: "
        + "; ".join(f"{name} r = {value:.3f}" for name, value in r.items()),
        bool(min(r.values()) > 0.98),
        _lines(
            {name: (default, values) for name, values in counts.items()},
            "o",
            xlabel="Spikes per second with 32 gammatones",
        ),
    )
