"""The analysis on public recordings: MEG during spoken words, and 92 images in IT cortex."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from earwise import brain
from earwise.brain.array_files import read_arrays
from earwise.phones.network import SpeechNetwork
from earwise.studies.claims import Claim

_N_FRAMES = 27
_LEVELS = list("12345")


class Meg(NamedTuple):
    """Of Baek et al. (2025). `r` is by subject, contrast, region and lag."""

    model_rdms: np.ndarray
    r: np.ndarray
    test: brain.GroupTest
    before_the_sound: brain.GroupTest
    contrasts: list[str]
    regions: list[str]


def analyse_meg(folder: Path) -> Meg:
    """FBK against each listener's own five sounds, averaged over two voices."""
    meg = read_arrays(
        folder / "meg_rdms.npz", ["rdms", "times_ms", "contrasts", "regions", "stimuli"]
    )
    signs = None
    if (folder / "expected.npz").exists():
        signs = read_arrays(folder / "expected.npz", ["signs"])["signs"]
    regions, network = meg["regions"].tolist(), SpeechNetwork.default()
    bands = {
        stem: network.layers(folder / "stimuli" / f"{stem}.flac", "FBK")["FBK"].values[:_N_FRAMES]
        for stem in np.unique(meg["stimuli"]).tolist()
    }
    space, models, fits, early = brain.Space.regions(regions), [], [], []
    for subject, contrast in np.ndindex(meg["rdms"].shape[:2]):
        voices = [
            brain.ModelRdms.from_activations(
                "FBK", {level: bands[stem] for level, stem in zip(_LEVELS, stems, strict=True)}
            )
            for stems in meg["stimuli"][subject, contrast]
        ]
        models.append(rdms := np.mean([voice.rdms for voice in voices], axis=0))
        heard = brain.Dissimilarities(
            meg["rdms"][subject, contrast], _LEVELS, meg["times_ms"] / 1000
        )
        fits.append(
            brain.searchlight(brain.ModelRdms("FBK", _LEVELS, rdms), heard, space, jobs=1).r
        )
        frames = [brain.ModelRdms(str(k), _LEVELS, rdm) for k, rdm in enumerate(rdms)]
        early.append(
            brain.searchlight(frames, heard, space, lags_s=(-0.2, -0.03), jobs=1).r.mean(axis=1)
        )

    axes = meg["rdms"].shape[:2]
    r, before = (np.reshape(each, (*axes, len(regions), -1)) for each in (fits, early))
    tests = [brain.group_test(each, signs=signs) for each in (r, before)]
    model_rdms = np.reshape(models, (*axes, _N_FRAMES, -1))
    return Meg(model_rdms, r, tests[0], tests[1], meg["contrasts"].tolist(), regions)


def meg_claims(folder: Path) -> list[Claim]:
    meg = analyse_meg(folder)
    at = meg.contrasts.index("phoneme"), meg.regions.index("L-PAC")
    t, p, control = meg.test.t[at], meg.test.p[at], meg.before_the_sound.p.min()
    return [
        Claim(
            "real-meg",
            "In Baek et al.'s MEG, FBK fits left primary auditory cortex (p < 0.01), and nothing "
            "fits before the sound. Five conditions check the method; they cannot rank models",
            "FBK fits left posterior temporal cortex, in other recordings",
            f"Peak t = {t.max():.3f} at {10 * t.argmax()} ms, mean r = "
            f"{meg.r.mean(axis=0)[at][t.argmax()]:.4f}, p = {p[t.argmax()]:.4f}, in {len(meg.r)} "
            f"listeners; before the sound, the least p is {control:.2f}",
            bool(p[t.argmax()] < 0.01 and control > 0.05),
        )
    ]


def image_claims(path: Path) -> list[Claim]:
    images = read_arrays(path, ["monkey_it", "human_it", "human_it_runs"])
    pearson = float(brain.compare(images["monkey_it"], images["human_it"], "pearson"))
    spearman = float(brain.compare(images["monkey_it"], images["human_it"]))
    lower, upper = brain.noise_ceiling(images["human_it_runs"].mean(axis=1))
    return [
        Claim(
            "images-92",
            "Monkey and human IT cortex represent 92 images alike (Kriegeskorte et al. 2008)",
            "r = 0.49",
            f"Pearson's r = {pearson:.4f} and Spearman's {spearman:.4f}; the humans' noise ceiling "
            f"is {lower:.6f} to {upper:.6f}",
            round(pearson, 2) == 0.49,
        )
    ]
