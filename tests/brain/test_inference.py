import itertools

import numpy as np
import pytest
from scipy import ndimage, stats

from earwise import brain
from earwise.brain.pictures import widest_lag
from earwise.errors import EarwiseError, EarwiseWarning
from earwise.studies import planted
from earwise.studies.real_brains import analyse_meg
from tests.brain.material import LAGS_S, experiment


def chain(n):
    return np.c_[np.arange(n - 1), np.arange(1, n)]


def slow_tfce(t):
    """Between two neighbouring heights the clusters stay the same, so the integral is a sum."""
    scores, heights = np.zeros(t.shape), np.unique(np.r_[0, t[t > 0]])
    for low, high in itertools.pairwise(heights):
        labels = ndimage.label(t > low)[0]
        scores += (labels > 0) * np.bincount(labels.ravel())[labels] ** 0.5 * (high**3 - low**3) / 3
    return scores


@pytest.mark.parametrize("seed", range(12))
def test_tfce_is_the_exact_integral(seed):
    rng = np.random.default_rng(seed)
    t = (2 * rng.normal(0.3, 1, rng.integers(1, 14, 2))).round(seed % 4)
    np.testing.assert_allclose(brain.tfce(t, chain(len(t))), slow_tfce(t), rtol=1e-9, atol=1e-12)


def test_p_is_the_share_of_all_flips():
    r = np.random.default_rng(0).normal(0.5, 1, (6, 2, 5, 4))
    scores = np.array(
        [
            [slow_tfce(t) for t in stats.ttest_1samp((r.T * signs).T, 0).statistic]
            for signs in itertools.product([1, -1], repeat=6)
        ]
    )
    for across, axes in ((False, (2, 3)), (True, (1, 2, 3))):
        expected = (scores.max(axis=axes, keepdims=True) >= scores[0]).mean(axis=0)
        np.testing.assert_allclose(brain.group_test(r, chain(5), across_models=across).p, expected)
    assert brain.group_test(np.r_[r, r, r] + 50, chain(5), n_permutations=19).p.min() == 1 / 20


def test_the_reference_group_test(shared):
    ref, grid = (np.load(shared / f"reference/brain/{n}.npz") for n in ("group", "searchlight"))
    edges = brain.Space.mesh(grid["positions_mm"], grid["triangles"], radius_mm=8).edges
    stepped, exact = brain.group_test(ref["r"], edges, step=0.1), brain.group_test(ref["r"], edges)
    np.testing.assert_allclose(stepped.t, ref["t"], atol=1e-9)
    np.testing.assert_allclose(stepped.tfce, ref["tfce"], atol=1e-8)
    # MNE counts the unflipped data twice, in place of the pattern with every sign flipped.
    np.testing.assert_allclose(stepped.p, ref["p"], atol=1 / 1024 + 1e-9)
    assert stepped.p.min() == 1 / 1024
    np.testing.assert_allclose(exact.tfce, ref["tfce_exact"], atol=1e-5 * ref["tfce_exact"].max())


def test_real_meg(shared):
    meg, ref = analyse_meg(folder := shared / "data/brain/baek"), np.load(folder / "expected.npz")
    np.testing.assert_allclose(meg.model_rdms, ref["model_rdms"], atol=1e-6)
    np.testing.assert_allclose(meg.test.t, ref["t"], atol=0.02)
    np.testing.assert_allclose(meg.test.p, ref["p"], atol=0.002)
    np.testing.assert_allclose(meg.before_the_sound.p.min(axis=(1, 2)), [0.80, 0.75], atol=0.005)


def test_the_92_images(shared):
    images = np.load(shared / "data/brain/images92.npz")
    both, humans = (images["monkey_it"], images["human_it"]), images["human_it_runs"].mean(axis=1)
    assert brain.compare(*both, "pearson") == pytest.approx(0.4912, abs=5e-5)
    assert brain.compare(*both) == pytest.approx(0.4389, abs=5e-5)
    assert brain.noise_ceiling(humans) == pytest.approx((0.372313, 0.665721), abs=1e-6)
    fits = dict(
        zip(images["model_names"], brain.compare(humans, images["models"]).mean(0), strict=True)
    )
    found = [fits[name] for name in ("animacy", "monkeyIT", "HMAX", "V1")]
    assert found == pytest.approx([0.3862, 0.2963, 0.1599, 0.0265], abs=5e-5)


def test_among_equally_wide_lags_the_pictures_show_the_best_fit():
    r = np.array([[0.1, 0.2, 0.5, 0.9], [0.1, 0.2, 0.4, np.nan]])
    assert (widest_lag(r), widest_lag(r * np.nan)) == (2, None)


def test_what_cannot_be_tested_is_said():
    models, subjects, space = experiment()
    with pytest.warns(EarwiseWarning, match="with 3 subjects and 8 permutations.*0.12"):
        brain.rsa(models, subjects, space, lags_s=LAGS_S)
    with pytest.warns(EarwiseWarning, match="At 2 points all subjects have the same value"):
        assert not brain.group_test(np.ones((5, 2, 1))).t.any()
    with pytest.raises(EarwiseError, match="for one, permute conditions"):
        brain.rsa(models, subjects[0], space)


@pytest.mark.parametrize("permute", ["signs", "conditions"])
def test_planted_layers_are_found_and_the_maps_are_stored_whole(permute, tmp_path):
    models, subjects, plants = planted.three_layers(0.4, 7)
    maps = brain.rsa(
        models, subjects, planted.grid(), lags_s=(0, 0.15), permute=permute, ceiling=True
    )
    for peak, plant in zip(maps.peaks, plants, strict=False):
        assert int(peak.place) in plant.rows
        assert (peak.lag_s, peak.p <= 0.01) == (pytest.approx(plant.lag / 100, abs=0.011), True)
    assert maps.contrast("layer 1", "layer 0").peaks[0].lag_s == pytest.approx(0.11, abs=0.011)
    maps.save(tmp_path / "maps.npz")
    again = brain.Maps.load(tmp_path / "maps.npz")
    assert (again.peaks, again.permute) == (maps.peaks, permute)
    np.testing.assert_array_equal(again.fits.ceiling, maps.fits.ceiling)
    np.testing.assert_array_equal(again.fits.space.patches[9], maps.fits.space.patches[9])
