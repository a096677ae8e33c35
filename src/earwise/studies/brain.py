"""Wingfield et al.: the layers of a speech network, against auditory cortex.

The poster's recordings were never published. Recovering what was planted checks the method, and
says nothing of its findings.
"""

import itertools
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from earwise import brain
from earwise.brain.chunks import used_locations
from earwise.errors import EarwiseError
from earwise.phones.network import SpeechNetwork
from earwise.sound.activity import FRAMES_PER_S
from earwise.studies import phonetics, planted, real_brains
from earwise.studies.claims import Claim, Study, Table, stepping

N_NULLS, _N_PLANTED, _N_STRONG = 200, 10, 10
_LAGS_S, _STRENGTH = (0, 0.15), 0.3
_N_WORDS, _N_FRAMES, _N_LAGS = 24, 12, 26
_NEEDS_THEIR_DATA = {
    "hidden-layers-fit-best": "Hidden layers fit left temporal cortex better than FBK and TRI",
    "fit-dips-and-returns": "The fit rises to L3, falls at L4 and L5, and returns at L6 and L7",
    "early-and-late": "FBK fits at 0–70 ms, at the back; hidden layers at 170 ms, further forward",
    "right-is-early": "The right hemisphere fits at 0–120 ms, whatever the layer",
}


def reproduce(
    speech: str | os.PathLike[str] | None = None,
    *,
    data: str | os.PathLike[str] | None = None,
    network: str | os.PathLike[str] | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Study:
    """`speech` has transcribed English; `data` any of `baek/`, `images92.npz` and `mesh.npz`."""
    hearer = SpeechNetwork.load(network) if network else SpeechNetwork.default()
    parts = {name: Path(data or "", name) for name in ("baek", "images92.npz", "mesh.npz")}
    given = {name: path for name, path in parts.items() if data and os.path.exists(path)}
    if data and not given:
        raise EarwiseError(f"{os.fspath(data)}: it has none of {', '.join(parts)}.")
    advance = stepping(progress, N_NULLS + 2 * _N_PLANTED + 5 * _N_STRONG + 60)

    spoken = phonetics.read_speech(speech or phonetics.SHIPPED)
    claims, clustering = phonetics.clustering_claims(spoken, hearer)
    advance(40)
    space = brain.read_space(given["mesh.npz"]) if "mesh.npz" in given else planted.grid()
    real_layers, resemblance = _real_layers(spoken, hearer, space)
    advance(20)
    claims += [_planted(advance), real_layers, null_claim(advance), _chance_resemblance(advance)]
    if "baek" in given:
        claims += real_brains.meg_claims(given["baek"])
    if "images92.npz" in given:
        claims += real_brains.image_claims(given["images92.npz"])
    lacking = "This needs the original recordings, which are not public"
    claims += [Claim(key, text, "Stated", lacking, None) for key, text in _NEEDS_THEIR_DATA.items()]
    return Study(claims, [clustering, resemblance])


def _recovered(maps: brain.Maps, number: int, plant: planted.Plant, within: int = 0) -> bool:
    """Whether the greatest mean r is in its region, `within` frames of its lag, and sure."""
    row, lag = np.unravel_index(maps.r[number].argmax(), maps.r[number].shape)
    return bool(
        row in plant.rows and abs(lag - plant.lag) <= within and maps.p[number, row, lag] < 0.01
    )


def _planted(advance: Callable[..., None]) -> Claim:
    n_found = n_false = 0
    for seed in range(_N_PLANTED):
        models, subjects, plants = planted.three_layers(_STRENGTH, seed)
        maps = brain.rsa(models, subjects, planted.grid(), lags_s=_LAGS_S, jobs=1)
        n_found += sum(_recovered(maps, number, plant) for number, plant in enumerate(plants))
        n_false += int(maps.significant[2].any())
        advance(2)
    return Claim(
        "planted-recovered",
        "Random layers that are planted in simulated listeners peak in their region, at their lag, "
        "with p < 0.01",
        "A check of the method",
        f"{n_found} of {2 * _N_PLANTED}; a layer planted nowhere is found in "
        f"{n_false} of {_N_PLANTED}",
        n_found == 2 * _N_PLANTED,
        maps.plot_sizes,
    )


def null_claim(advance: Callable[..., None]) -> Claim:
    n_false = n_uncorrected = 0
    for seed in range(1000, 1000 + N_NULLS):
        models, subjects, _ = planted.three_layers(0, seed)
        maps = brain.rsa(models[0], subjects, planted.grid(), lags_s=_LAGS_S, jobs=1)
        n_false += int(maps.significant.any())
        n_uncorrected += int(maps.t.max() > 1.833)  # one-tailed 5%, with 9 degrees of freedom
        advance()
    return Claim(
        "null-controlled",
        f"With nothing planted, 3 to 19 of {N_NULLS} simulations have any p ≤ 0.05",
        "A check of the method",
        f"{n_false} of {N_NULLS}; without the correction, {n_uncorrected}",
        3 <= n_false <= 19,
    )


def _chance_resemblance(advance: Callable[..., None]) -> Claim:
    found = np.zeros((2, 3), int)
    for seed in range(2000, 2000 + _N_STRONG):
        models, subjects, _ = planted.three_layers(1, seed)
        for counts, permute in zip(found, ("signs", "conditions"), strict=True):
            options = {"lags_s": _LAGS_S, "permute": permute, "seed": seed, "jobs": 1}
            counts += brain.rsa(models, subjects, planted.grid(), **options).significant.any((1, 2))  # type: ignore[arg-type]
        advance(5)
    return Claim(
        "chance-resemblance",
        "Beside strong signals, the poster's sign flips find a layer that is planted nowhere more "
        "often than shuffling the conditions does, and shuffling misses no planted one",
        "Not discussed",
        f"The absent layer is found in {found[0, 2]} of {_N_STRONG} by flips, and {found[1, 2]} by "
        f"shuffles, which find {found[1, :2].sum()} of {2 * _N_STRONG} planted ones",
        bool(found[0, 2] > found[1, 2] and found[1, :2].sum() == 2 * _N_STRONG),
    )


def _word_layers(spoken: phonetics.Spoken, network: SpeechNetwork) -> dict[str, np.ndarray]:
    """Each layer at the start of different words, shape (n_frames, n_words, n_units)."""
    words: dict[str, dict[str, np.ndarray]] = {}
    for sound, alignment in spoken:
        layers = network.layers(sound)
        for word, start_s, end_s in alignment.words:
            first = round(start_s * FRAMES_PER_S)
            if (end_s - start_s) * FRAMES_PER_S > _N_FRAMES + 3:
                words[word] = {
                    n: each.values[first : first + _N_FRAMES] for n, each in layers.items()
                }
            if len(words) == _N_WORDS:
                return {n: np.stack([each[n] for each in words.values()], axis=1) for n in layers}
    raise EarwiseError(f"The speech has fewer than {_N_WORDS} different words of 0.15 s or more.")


def _real_layers(
    spoken: phonetics.Spoken, network: SpeechNetwork, space: brain.Space
) -> tuple[Claim, Table]:
    layers, positions_mm = _word_layers(spoken, network), space.positions_mm[used_locations(space)]
    rows = space.rows_of("lh") if len(space.rows_of("lh")) else np.arange(len(positions_mm))
    forwards = rows[np.argsort(positions_mm[rows, np.ptp(positions_mm[rows], axis=0).argmax()])]
    back, *_, front = np.array_split(forwards, 4)
    plants = {}
    for name, region, lag in (("FBK", back, 3), ("L7", front, 17)):
        values = layers[name] - layers[name].mean(axis=2, keepdims=True)
        values /= values.std(axis=2, keepdims=True)  # what a correlation distance sees
        values -= values.mean(axis=1, keepdims=True)
        plants[name] = planted.Plant(values / values.std(), region, lag)
    subjects = planted.listeners(
        positions_mm, list(plants.values()), _STRENGTH, _N_LAGS, np.random.default_rng(0)
    )
    maps = brain.rsa([planted.as_model(*each) for each in layers.items()], subjects, space)

    # Layers resemble one another, so each also fits where the other is. A difference does not.
    names, peaks, sure = list(layers), [], []
    for name, other in itertools.permutations(plants):
        difference = maps.contrast(name, other)
        row, lag = np.unravel_index(difference.r[0].argmax(), difference.r.shape[1:])
        where = "in" if row in plants[name].rows else "outside"
        peaks.append(
            f"{name} − {other} peaks {where} {name}'s region at {10 * lag} ms "
            f"(p = {difference.p[0, row, lag]:.3f})"
        )
        sure.append(_recovered(difference, 0, plants[name], 1))
    best = [
        names[maps.r[:, plant.rows, plant.lag].mean(axis=1).argmax()] for plant in plants.values()
    ]
    claim = Claim(
        "layers-recovered",
        "FBK is planted at the back at 30 ms, and L7 in front at 170 ms. Each fits there better "
        "than any other layer, and its lead over the other peaks there, within 10 ms (p < 0.01)",
        "The poster's pattern, planted: a check of the method",
        f"{'; '.join(peaks)}. The best layers there are {' and '.join(best)}; "
        f"{maps.significant.any(axis=(1, 2)).sum()} of {len(names)} are significant somewhere",
        best == list(plants) and all(sure),
        maps.plot,
    )
    cells = [
        [name, *(f"{r:.2f}" for r in row)]
        for name, row in zip(names, maps.fits.resemblance, strict=True)
    ]
    return claim, Table("Spearman's correlation between the layers' RDMs", ["", *names], cells)
