import itertools

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from scipy.special import logsumexp
from scipy.stats import norm

from earwise.codes.mixtures import Mixtures
from earwise.phones import trellis
from earwise.phones.lexicon import Lexicon
from earwise.phones.transcript import N_STATES, Transcript
from earwise.phones.trellis import Graph, NoPathError, posteriors, viterbi


def random_model(seed, n_states=6, n_gaussians=3, n_dimensions=4, offset=0):
    rng = np.random.default_rng(seed)
    model = GMMHMM(n_states, n_gaussians, init_params="", n_iter=1, random_state=seed)
    links = rng.random((n_states, n_states)) * (rng.random((n_states, n_states)) < 0.6)
    links += np.eye(n_states) + np.roll(np.eye(n_states), 1, axis=1)
    model.startprob_ = np.full(n_states, 1 / n_states)
    model.transmat_ = links / links.sum(1)[:, None]
    model.weights_ = rng.dirichlet(np.ones(n_gaussians) * 5, n_states)
    model.means_ = rng.normal(offset, 1.5, (n_states, n_gaussians, n_dimensions))
    model.covars_ = rng.uniform(0.3, 2, model.means_.shape)
    mixtures = Mixtures(model.weights_, model.means_, model.covars_)
    return model, mixtures, Graph.dense(model.startprob_, model.transmat_), model.sample(600)[0]


@pytest.mark.parametrize(("seed", "offset"), [(0, 0), (1, 0), (2, 1000)])
def test_decoding_and_one_round_of_training_match_hmmlearn(seed, offset):
    model, mixtures, graph, frames = random_model(seed, offset=offset)
    scores = mixtures.log_likelihoods(frames)
    best, path = viterbi(graph, scores)
    expected, expected_path = model.decode(frames)
    assert best == pytest.approx(expected, rel=1e-6)  # the densities are in single precision
    np.testing.assert_array_equal(path, expected_path)

    found = posteriors(graph, scores)
    total, shares = model.score_samples(frames)
    assert found.log_likelihood == pytest.approx(total, rel=1e-6)
    np.testing.assert_allclose(found.shares, shares, atol=1e-4)

    old_means = model.means_.copy()
    model.fit(frames)
    new = mixtures.updated(mixtures.count(frames, found.shares), floor=1e-9, prior_frames=1e-9)
    np.testing.assert_allclose(new.weights, model.weights_, atol=1e-4)
    np.testing.assert_allclose(new.means, model.means_, atol=1e-3)
    # hmmlearn takes its variances around the means of the round before.
    np.testing.assert_allclose(
        new.variances + (new.means - old_means) ** 2, model.covars_, atol=2e-3
    )
    leaving = np.bincount(graph.sources, found.arc_counts)[graph.sources]
    expected = model.transmat_[graph.sources, graph.targets]
    np.testing.assert_allclose(found.arc_counts / leaving, expected, atol=1e-4)


def test_densities_far_out_in_the_tails():
    _, mixtures, _, frames = random_model(3)
    frames = 40 * frames[:50]
    each = norm.logpdf(frames[:, None, None], mixtures.means, mixtures.variances**0.5).sum(axis=3)
    expected = logsumexp(each + np.log(mixtures.weights), axis=2)
    np.testing.assert_allclose(mixtures.log_likelihoods(frames), expected, rtol=1e-5)


@pytest.mark.parametrize("spread", [1, 2000])
def test_a_forced_path_against_every_way_of_cutting_it(spread):
    """With scores thousands apart, scaled probabilities would lose the only legal paths."""
    scores = np.random.default_rng(0).normal(0, spread, (9, 4)).astype(np.float32)
    links = 0.5 * (np.eye(4) + np.eye(4, k=1))
    graph = Graph.dense(np.eye(4)[0], links)._replace(ends=np.r_[[-np.inf] * 3, 0])
    paths = [
        np.searchsorted(cuts, range(9), "right") for cuts in itertools.combinations(range(1, 9), 3)
    ]
    totals = [scores[range(9), path].sum(dtype=float) + 8 * np.log(0.5) for path in paths]
    assert viterbi(graph, scores)[0] == pytest.approx(max(totals))
    found = posteriors(graph, scores)
    assert found.log_likelihood == pytest.approx(logsumexp(totals))
    chances = np.exp(totals - logsumexp(totals))
    np.testing.assert_allclose(found.shares, np.tensordot(chances, np.eye(4)[paths], 1), atol=1e-6)
    with pytest.raises(NoPathError):
        viterbi(graph, scores[:3])


@pytest.mark.parametrize("beam", [600.0, 0.01], ids=["wide", "so narrow that it must widen"])
def test_a_beam_finds_the_planted_path(monkeypatch, beam):
    rng = np.random.default_rng(0)
    graph = Transcript.parse("the quick brown fox " * 20, Lexicon()).graph(np.full(N_STATES, 0.6))
    planted = viterbi(graph, rng.normal(size=(2000, N_STATES)).astype(np.float32))[1]
    scores = np.float32(
        10 * np.eye(N_STATES)[graph.states[planted]] + rng.normal(size=(2000, N_STATES))
    )
    scores[-9:] = 0  # nothing at the end tempts the best path to finish
    exact, sums = viterbi(graph, scores), posteriors(graph, scores)
    monkeypatch.setattr(trellis, "_EXACT_CELLS", 0)
    monkeypatch.setattr(trellis, "_BEAM", beam)
    np.testing.assert_array_equal(viterbi(graph, scores)[1][:-20], exact[1][:-20])
    np.testing.assert_allclose(
        posteriors(graph, scores).shares[:-20], sums.shares[:-20], atol=0.01 if beam > 1 else 1
    )
