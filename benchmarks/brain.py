"""The searchlight and TFCE beside mne-rsa, MNE and the tfce package."""

import tempfile
import warnings
from pathlib import Path

import mne
import mne_rsa
import numpy as np
import tfce
from scipy import sparse

import earwise
from benchmarks.material import Material
from benchmarks.tables import print_races, print_table
from benchmarks.timing import race, run_command
from earwise import brain
from earwise.brain.chunks import used_locations
from earwise.brain.source_files import write_estimate
from earwise.sound.samples import RATE_HZ, mono
from earwise.studies.phonetics import SHIPPED

_N_MODELS, _N_SUBJECTS, _N_LAGS, _N_PEER_PATCHES = 108, 16, 26, 8


def _searchlights(space: brain.Space, n_conditions: int) -> dict[str, float]:
    """Each patch is 25 samples of its vertices. Our time includes ranking the models."""
    rng, used, n_windows = np.random.default_rng(0), used_locations(space), 12
    data = rng.standard_normal((n_conditions, len(used), 10 * n_windows + 15), np.float32)
    names = list(map(str, range(n_conditions)))
    rdms = [brain.rdm(rng.standard_normal((n_conditions, 26))) for _ in range(_N_MODELS)]
    models = [brain.ModelRdms(str(n), names, rdm) for n, rdm in enumerate(rdms)]
    subject = brain.Responses(data, names, np.arange(data.shape[2]) / 1000)
    rows = np.linspace(0, len(space.names) - 1, _N_PEER_PATCHES).astype(int)
    near = np.ones((len(used), len(used)))
    for row in rows:
        near[row, np.searchsorted(used, space.patches[row])] = 0
    window, found = data[:, :, :25], {}

    def ours() -> None:
        lags_s = (0, (n_windows - 1) / 100)
        found["ours"] = brain.searchlight(models, subject, space, lags_s=lags_s, jobs=1).r

    def theirs() -> None:
        patches = mne_rsa.searchlight(window.shape, dist=near, spatial_radius=0.5, sel_series=rows)
        found["theirs"] = mne_rsa.rsa_array(window, rdms, patches, rsa_metric="spearman")

    runs = race({"earwise": ours, "mne-rsa": theirs}, 1, 3)
    np.testing.assert_allclose(found["ours"][0, :, rows, 0], found["theirs"].T, atol=1e-3)
    return {
        "earwise": runs["earwise"] * n_windows * len(space.names),
        "mne-rsa": runs["mne-rsa"] * len(rows),
    }


def _flips(space: brain.Space, smooth: bool) -> dict[str, float]:
    rng, n = np.random.default_rng(0), len(space.names)
    r = rng.standard_normal((_N_SUBJECTS, n, _N_LAGS))
    touching = sparse.coo_array((np.ones(len(space.edges)), space.edges.T), (n, n))
    touching = sparse.csr_matrix(touching + touching.T)
    for _ in range(4 * smooth):
        r = np.array([touching @ each + each + np.roll(each, 1, axis=1) for each in r])
    graph = sparse.csr_matrix(mne.stats.combine_adjacency(touching, _N_LAGS))
    counts, flat = {"earwise": 1000, "MNE": 20, "tfce": 300}, r.reshape(_N_SUBJECTS, -1)

    def package() -> None:
        """It is given our quick way to the t-maps, and a batch of them at a time."""
        signs = rng.choice([-1.0, 1.0], (counts["tfce"], _N_SUBJECTS))
        means = signs @ flat / _N_SUBJECTS
        t = means / np.sqrt((np.square(flat).mean(axis=0) - means**2) / (_N_SUBJECTS - 1))
        tfce.tfce(t.T, adjacency=graph, two_sided=False, n_jobs=1).max(axis=0)

    jobs = {
        "earwise": lambda: brain.group_test(r, space.edges, n_permutations=1000, jobs=1),
        "MNE": lambda: mne.stats.spatio_temporal_cluster_1samp_test(
            r.swapaxes(1, 2),
            threshold={"start": 0, "step": 0.1},
            adjacency=touching,
            tail=1,
            n_permutations=counts["MNE"],
        ),
        "tfce": package,
    }
    return {name: rate * counts[name] for name, rate in race(jobs, 1, 3).items()}


def _whole(mesh: dict[str, np.ndarray], n_words: int) -> str:
    """`earwise rsa` on one core, from files: eight layers, 27 frames, 540 samples at 1 kHz."""
    rng, vertices = np.random.default_rng(0), mesh["lh_mask"]
    speech = np.hstack([mono(path) for path in sorted(SHIPPED.glob("*.opus"))])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "mesh.npz", **mesh)
        for part in ("words", *(subjects := ["s1", "s2"])):
            (folder / part).mkdir()
        for word in range(n_words):
            samples = speech[rng.integers(len(speech) - 4600) :][:4600] + rng.normal(0, 1e-3, 4600)
            earwise.Sound(samples, RATE_HZ).save(folder / f"words/{word}.wav")
            for subject in subjects:
                data = rng.standard_normal((len(vertices), 540), np.float32)
                write_estimate(folder / subject / f"{word}-lh.stc", vertices, 0, 0.001, data)
        places = ["--words", folder / "words", "--mesh", folder / "mesh.npz", "-o", folder / "out"]
        seconds, peak_mb = run_command("rsa", *(folder / s for s in subjects), *places, "-j", 1)
    return f"{seconds:.0f} s, {peak_mb:,.0f} MB"


def report(material: Material) -> None:
    if not material.mesh:
        return
    warnings.simplefilter("ignore")
    mne.set_log_level("error")
    left = {name: each for name, each in np.load(material.mesh).items() if name.startswith("lh_")}
    space = brain.Space.mesh(left["lh_white_mm"], left["lh_triangles"], mask=left["lh_mask"])
    races = {f"{n} conditions": _searchlights(space, n) for n in (40, 400)}
    print_races(f"Patches a second, against {_N_MODELS} models", races)
    races = {"White maps": _flips(space, False), "Smooth maps": _flips(space, True)}
    print_races(f"Sign flips a second, {_N_SUBJECTS} × {len(space.names)} × {_N_LAGS}", races)
    cells = [_whole(left, n) for n in (40, 400)]
    print_table("`earwise rsa`", ["40 words", "400 words"], {"Two subjects": cells})
