import dataclasses

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from earwise import brain
from earwise.brain.ranks import standardise_ranks
from earwise.errors import EarwiseError, EarwiseWarning
from tests.brain.material import LAGS_S, experiment, over_lags, slow_rdms, spearman

ROUNDING = 1e-3  # float32 may swap two near ties, which moves a short RDM's correlation this much


def test_the_reference_searchlight(shared):
    ref = np.load(shared / "reference/brain/searchlight.npz")
    names = list(map(str, range(24)))
    space = brain.Space.mesh(ref["positions_mm"], ref["triangles"], radius_mm=8, straight=True)
    subject = brain.Responses(ref["data"], names, np.arange(49) / 200)
    models = [
        brain.ModelRdms.from_activations(str(n), dict(zip(names, a.swapaxes(0, 1), strict=True)))
        for n, a in enumerate(ref["activations"])
    ]
    found = brain.searchlight(models, subject, space, lags_s=(0, 0.15)).r[0]
    np.testing.assert_allclose(found, ref["lag_map"], atol=1e-4)
    for i, window in enumerate((0, 3, 22)):
        rdms = brain.patch_rdms(subject, space, window / 100)[[0, 9, 49]]
        np.testing.assert_allclose(rdms, ref["example_rdms"][:, i], atol=1e-5)
    single = [
        brain.ModelRdms(f"{m.name} {k}", names, r) for m in models for k, r in enumerate(m.rdms)
    ]
    rho = brain.searchlight(single, subject, space, lags_s=(0, 0.22)).r[0]
    np.testing.assert_allclose(rho, ref["rho"].reshape(64, 23, -1).transpose(2, 0, 1), atol=5e-4)
    tied = brain.ModelRdms("tied", names, ref["tied_model"])
    rho = brain.searchlight(tied, subject, space, lags_s=(0, 0.22), distance="euclidean").r
    np.testing.assert_allclose(rho[0, 0], ref["rho_tied"], atol=5e-4)


def test_the_reference_crossnobis(shared):
    ref = np.load(shared / "reference/brain/crossnobis.npz")
    np.testing.assert_allclose(brain.crossnobis(ref["patterns"]), ref["rdm_identity"], atol=1e-10)
    whitened = brain.crossnobis(ref["patterns"], ref["precision"])
    np.testing.assert_allclose(whitened, ref["rdm_whitened"], atol=1e-10)


@pytest.mark.parametrize("n_conditions", [3, 7, 16, 17, 41])
@pytest.mark.parametrize("distance", ["correlation", "euclidean"])
def test_maps_equal_those_of_scipy(n_conditions, distance):
    (model,), (subject,), space = experiment(n_conditions, n_conditions, 1, 1)
    rdms = slow_rdms(subject.data, space, distance)
    expected = over_lags(64, lambda v, j, k: spearman(rdms[v, j], model.rdms[k]))
    found = brain.searchlight(model, subject, space, lags_s=LAGS_S, distance=distance)
    np.testing.assert_allclose(found.r[0, 0], expected, atol=ROUNDING)


@pytest.mark.parametrize("distance", ["correlation", "euclidean"])
def test_units_offsets_and_the_order_of_conditions_change_nothing(distance):
    models, (subject,), space = experiment(n_subjects=1)
    order = np.random.default_rng(0).permutation(9)
    names = [f" W{n}" for n in order]
    other = brain.Responses(1e-15 * (subject.data[order] + 1e4), names, subject.times_s)
    r = brain.searchlight(models, [subject, other], space, lags_s=LAGS_S, distance=distance).r
    np.testing.assert_allclose(r[0], r[1], atol=ROUNDING)


@pytest.mark.parametrize("seed", range(24))
def test_ranks_with_ties_outliers_and_both_zeros(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([2, 15, 17, 1000, 20_000]))
    draw = [rng.standard_normal, rng.standard_cauchy, lambda n: rng.integers(-2, 3, n) * -1.0]
    row = np.r_[draw[seed % 3](n), 0.0, -0.0, 1].round(seed % 5).astype(np.float32)
    expected = stats.rankdata(row).astype(float) - (len(row) + 1) / 2
    found = standardise_ranks(row[None].copy())[0]
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-7)


def test_partial_correlation_is_that_of_the_residuals():
    models, (subject,), space = experiment(n_subjects=1, n_models=3)
    rdms = slow_rdms(subject.data, space)

    def partial(v, j, k):
        others = np.column_stack([np.ones(36), *(stats.rankdata(m.rdms[k]) for m in models[1:])])
        both = stats.rankdata([rdms[v, j], models[0].rdms[k]], axis=1).T
        return np.corrcoef((both - others @ np.linalg.lstsq(others, both, rcond=None)[0]).T)[0, 1]

    found = brain.searchlight(models, subject, space, lags_s=LAGS_S, partial=True)
    np.testing.assert_allclose(found.r[0, 0], over_lags(64, partial), atol=ROUNDING)


def test_ceilings_correlate_each_subject_with_the_mean_ranks():
    models, subjects, space = experiment(n_conditions=6, n_subjects=4)
    ranks = stats.rankdata([slow_rdms(s.data, space) for s in subjects], axis=-1)
    found = brain.searchlight(models, subjects, space, lags_s=LAGS_S, ceiling=True).ceiling
    for bound, left_out in zip(found[:, 0], (1, 0), strict=True):

        def score(v, j, _, left_out=left_out):
            here = ranks[:, v, j]
            return np.mean([spearman(own, here.sum(axis=0) - left_out * own) for own in here])

        np.testing.assert_allclose(bound[:8], over_lags(8, score), atol=1e-6)


def test_shuffles_are_searchlights_with_relabelled_models():
    models, subjects, space = experiment()
    found = brain.searchlight(models, subjects, space, lags_s=LAGS_S, n_shuffles=2, seed=5).shuffled
    orders = np.random.default_rng(5).permuted(np.tile(range(9), (2, 1)), axis=1)
    for maxima, order in zip(found, orders, strict=True):
        rdms = [squareform(squareform(r)[np.ix_(order, order)]) for r in models[1].rdms]
        moved = dataclasses.replace(models[1], rdms=rdms)
        r = brain.searchlight(moved, subjects, space, lags_s=LAGS_S).r
        assert maxima[1] == pytest.approx(r.mean(axis=0).max(), abs=1e-5)


@pytest.mark.parametrize("whitening", ["none", "diagonal"])
def test_crossnobis_patches_follow_the_definition(whitening):
    _, (subject,), space = experiment(n_subjects=1, folds=(3,))
    spread = np.random.default_rng(1).uniform(0.2, 5, 64)
    subject = dataclasses.replace(subject, residuals=[spread, -spread])
    patch, scale = space.patches[21], spread if whitening == "diagonal" else np.ones(64)
    x = (subject.data / scale[:, None])[:, :, patch, :5].reshape(3, 9, -1)
    a, b = np.triu_indices(9, 1)
    delta = x[:, a] - x[:, b]
    expected = sum((delta[f] * delta[g]).mean(1) for f in range(3) for g in range(3) if f != g) / 6
    found = brain.patch_rdms(subject, space, 0, distance="crossnobis", whitening=whitening)[21]
    factor = 1 if whitening == "diagonal" else expected @ expected / (found @ expected)
    np.testing.assert_allclose(found * factor, expected, atol=1e-5)


def test_full_whitening_finds_a_signal_under_shared_noise():
    rng, names = np.random.default_rng(0), list("abcdefghijkl")
    signal = rng.normal(size=(12, 6, 30))
    noise = 5 * rng.normal(size=(4, 12, 1, 30)) + 0.3 * rng.normal(size=(4, 12, 6, 30))
    subject = brain.Responses(signal + noise, names, np.arange(30) / 200)
    space = brain.Space.regions({"all": range(6)})
    truth = pdist((signal - signal.mean(axis=1, keepdims=True))[..., :5].reshape(12, -1))
    full, diagonal = (
        spearman(
            brain.patch_rdms(subject, space, 0, distance="crossnobis", whitening=how)[0], truth
        )
        for how in ("full", "diagonal")
    )
    assert (full > 0.8, diagonal < 0.5) == (True, True)


@pytest.mark.parametrize("whitening", ["diagonal", "full"])
def test_whitened_noise_has_no_distances(whitening):
    rng, space, means = np.random.default_rng(0), brain.Space.regions({"all": range(12)}), []
    for _ in range(300):
        subject = brain.Responses(rng.normal(size=(2, 5, 12, 40)), "abcde", np.arange(40) / 200)
        rdms = brain.patch_rdms(subject, space, 0.1, distance="crossnobis", whitening=whitening)
        means.append(rdms.mean())
    assert abs(np.mean(means)) < 3 * stats.sem(means) < 0.03


def test_any_division_of_the_work_and_any_interruption_give_the_same_maps(tmp_path, monkeypatch):
    models, subjects, space = experiment()
    whole = brain.searchlight(models, subjects, space, lags_s=LAGS_S, jobs=1).r
    small = {"fits._MOST_PATCHES": 10, "jobs._STRETCH_VALUES": 3000, "jobs._CHECKPOINT_S": -1}
    for name, value in small.items():
        monkeypatch.setattr(f"earwise.brain.{name}", value)
    options, seen = {"lags_s": LAGS_S, "checkpoint": tmp_path / "c.npz", "jobs": 2}, []

    def interrupt(done, _):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        brain.searchlight(models, subjects, space, progress=interrupt, **options)
    r = brain.searchlight(
        models, subjects, space, progress=lambda n, _: seen.append(n), **options
    ).r
    assert seen[0] == 5
    np.testing.assert_allclose(r, whole, atol=ROUNDING)
    reversed_r = brain.searchlight(models, subjects[::-1], space, **options).r
    np.testing.assert_array_equal(reversed_r, r[::-1])


def test_negative_lags():
    models, (subject,), space = experiment(n_subjects=1)
    early = dataclasses.replace(subject, times_s=subject.times_s - 0.02)
    found = brain.searchlight(models, early, space, lags_s=(-0.02, 0.01))
    np.testing.assert_array_equal(found.lags_s, [-0.02, -0.01, 0, 0.01])
    np.testing.assert_array_equal(
        found.r, brain.searchlight(models, subject, space, lags_s=LAGS_S).r
    )


def test_constant_frames_are_skipped_and_reported():
    (model,), subjects, space = experiment(n_models=1)
    flat = dataclasses.replace(model, rdms=[*model.rdms[:2], np.ones(36)])
    with pytest.warns(EarwiseWarning, match="m0: skipping frames 2"):
        found = brain.searchlight(flat, subjects, space, lags_s=LAGS_S)
    expected = brain.searchlight(model, subjects, space, lags_s=LAGS_S, n_frames=2)
    np.testing.assert_allclose(found.r, expected.r)


def _with(data, where, value):
    data = data.copy()
    data[where] = value
    return data


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: {"conditions": ["cat", *s.conditions[1:]]}, "lacks the conditions 'w0'.*'cat'"),
        (lambda s: {"data": s.data[:, :60]}, "has 60 locations, but the mesh has 64"),
        (lambda s: {"locations": range(1, 65)}, "another mesh.*'64'"),
        (lambda s: {"data": _with(s.data, (4, 7, 6), np.nan)}, "'w4' is NaN.* at '7', 30 ms"),
        (lambda s: {"data": _with(s.data, 2, 3.3)}, "condition 'w2' is constant at '0', 0 ms"),
        (lambda s: {"times_s": s.times_s - 0.01}, "lag of 30 ms.*50 to 75 ms.*-10 to 60 ms"),
    ],
)
def test_faults_are_named(change, message):
    models, (subject,), space = experiment(n_subjects=1)
    subject = dataclasses.replace(subject, name="Ann", **change(subject))
    with pytest.raises(EarwiseError, match=f"^Ann: .*{message}"):
        brain.searchlight(models, subject, space, lags_s=LAGS_S)


def test_patches_follow_the_cortex_and_stay_in_the_mask(shared):
    mesh = np.load(shared / "data/brain/mesh.npz")
    space = brain.read_space(shared / "data/brain/mesh.npz")
    expected = np.r_[mesh["lh_patch_sizes"], mesh["rh_patch_sizes"]]
    assert list(map(len, space.patches)) == expected.tolist()
    with pytest.warns(EarwiseWarning, match="every location.*millimetres"):
        brain.Space.mesh(mesh["lh_white_mm"] / 1000, mesh["lh_triangles"], mask=mesh["lh_mask"])
