from functools import partial

import numpy as np
import pytest

import earwise
from tests.material import RATE, phrase


@pytest.mark.parametrize(
    "hear",
    [
        earwise.auditory_spectrogram,
        earwise.cortical,
        partial(earwise.drnl, level_db_spl=60),
        partial(earwise.drnl, level_db_spl=60, keep_velocity=True),
    ],
)
def test_a_saved_result_opens_whole(hear, tmp_path):
    result = hear((phrase("john")[:8000], RATE))
    result.save(tmp_path / "a.npz")
    again = type(result).load(tmp_path / "a.npz")
    np.testing.assert_equal(vars(again), vars(result))
    assert repr(again) == repr(result)


def test_another_kind_of_result_is_refused(tmp_path):
    earwise.auditory_spectrogram((phrase("john")[:8000], RATE)).save(tmp_path / "a.npz")
    with pytest.raises(earwise.EarwiseError, match="not an earwise cortical response"):
        earwise.Cortical.load(tmp_path / "a.npz")
