import numpy as np
import pytest
from scipy import stats

from benchmarks.scoring import edits, onset_losses_s
from earwise.sound.activity import cover_times
from earwise.speech.scoring import away_from_boundaries, equal_error_rate


def test_equal_error_rate_of_two_gaussians():
    labels = np.arange(200_000) % 4 == 0
    scores = np.random.default_rng(0).standard_normal(len(labels)) + 2 * labels
    assert equal_error_rate(scores, labels) == pytest.approx(stats.norm.cdf(-1), abs=0.003)


def test_tied_scores_earn_nothing_from_their_order():
    assert equal_error_rate(np.zeros(100), np.arange(100) >= 50) == 0.5


def test_a_tenth_of_a_second_is_unscored_on_each_side():
    scored = away_from_boundaries(cover_times([(0.5, 2)], 100))
    assert np.flatnonzero(~scored).tolist() == list(range(40, 60))


def test_onsets_count_only_after_a_pause():
    labels = cover_times([(1, 2), (2.1, 3), (4, 5), (6, 7)], 800)
    losses = onset_losses_s(cover_times([(1.07, 2), (3.9, 5)], 800), labels)
    np.testing.assert_allclose(losses, [0.07, 0, np.nan])


@pytest.mark.parametrize(
    ("a", "b", "n"), [("kitten", "sitting", 3), ("flaw", "lawn", 2), ("", "abc", 3), ("ab", "", 2)]
)
def test_edits(a, b, n):
    assert edits(list(a), list(b)) == n
