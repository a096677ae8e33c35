import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn import metrics

import earwise
from earwise.phones.articulation import FEATURES
from earwise.phones.corpus import read_corpus
from earwise.phones.lexicon import PHONES
from earwise.phones.sammon import sammon
from earwise.studies.phonetics import SHIPPED


@pytest.mark.parametrize("seed", range(4))
def test_points_on_a_plane_are_mapped_without_stress(seed):
    points = np.random.default_rng(seed).normal(size=(20, 2))[[0, *range(20)]]
    found, stress = sammon(pdist(points))
    assert stress < 1e-10
    np.testing.assert_allclose(pdist(found), pdist(points), atol=1e-6)


def tokens(seed, by_manner=0):
    """Phones far apart from one another, and so from any class only if `by_manner`."""
    rng = np.random.default_rng(seed)
    manners = np.unique([FEATURES["manner"].get(p, "") for p in PHONES], return_inverse=True)[1]
    centres = 3 * rng.normal(size=(40, 5)) + by_manner * rng.normal(size=(6, 5))[manners]
    said = rng.integers(1, 40, 400)
    values = centres[said] + rng.normal(size=(400, 5))
    return earwise.PhoneResponses(values, np.array(PHONES)[said], np.ones(400))


@pytest.mark.parametrize("feature", [*FEATURES, "phone"])
def test_scores_equal_scikit_learns(feature):
    responses, classes = tokens(0), FEATURES.get(feature, {p: p for p in PHONES})
    kept = np.isin(responses.phones, list(classes))
    data = responses.tokens[kept], [classes[p] for p in responses.phones[kept]]
    expected = metrics.davies_bouldin_score(*data), metrics.silhouette_score(*data)
    assert responses.clustering(feature, n_shuffles=0)[:2] == pytest.approx(expected, abs=1e-7)


def test_telling_phones_apart_earns_no_p():
    p = [tokens(seed).clustering("manner", n_shuffles=99).p_davies_bouldin for seed in range(30)]
    assert 0.35 < np.mean(p) < 0.65
    assert tokens(0, by_manner=20).clustering("manner", n_shuffles=99)[2:] == (0.01, 0.01)


def test_the_bottleneck_clusters_by_manner_and_sonorance():
    utterances = [(each.path, each.text) for each in read_corpus(SHIPPED)[::2]]
    responses = earwise.phone_responses(utterances, "L7")["L7"]
    for feature in ("manner", "sonorance"):
        assert max(responses.clustering(feature, n_shuffles=199)[2:]) < 0.05
    places = responses.sammon()
    assert np.linalg.norm(places["S"] - places["Z"]) < np.linalg.norm(places["S"] - places["AA"])
