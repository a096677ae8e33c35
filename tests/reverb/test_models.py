import csv

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import earwise
from earwise import Carrier, EarwiseError, Selector, Sound, phi_squared, watkins_room
from earwise.reverb.context import tails
from earwise.studies import poster_tables
from earwise.studies.confusion_claims import phis
from earwise.studies.sir_stir import SHIPPED, read_items


@pytest.fixture(scope="module")
def items():
    return read_items(SHIPPED, earwise.Lexicon())


def test_the_posters_tables_and_all_its_phi_squared(shared):
    tables = {
        "human": poster_tables.LISTENERS,
        "efferent": poster_tables.EFFERENT,
        "model_selection": poster_tables.SELECTION,
    }
    with (shared / "reference/reverberation/poster_tables.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 36
    for row in rows:
        table = tables[row["source"]]
        at = (
            poster_tables.CONDITIONS.index((row["context"], row["test"])),
            poster_tables.WORDS.index(row["word"]),
        )
        assert table[at].tolist() == [int(row[f"n_{word}"]) for word in poster_tables.WORDS]
        assert phis(table)[at] == pytest.approx(float(row["phi2_printed"] or 0), abs=0.00005)


@pytest.mark.parametrize("seed", range(5))
def test_phi_squared_is_chi_squared_over_n_whatever_the_models_total(seed):
    rows = np.random.default_rng(seed).multinomial(16, [0.25] * 4, 2) + 1
    expected = chi2_contingency(rows, correction=False).statistic / 40
    assert phi_squared([*rows[0], 0], [*7 * rows[1], 0]) == pytest.approx(expected)
    with pytest.raises(EarwiseError, match="not all 0"):
        phi_squared(rows[0], [0] * 4)


def test_tails_tell_a_decay_from_its_reverse():
    pattern = np.tile(np.linspace(40, 0, 41), 3)[:, None]  # 1 dB a frame
    assert tails(pattern) == pytest.approx(1 - 4 / 40)
    assert tails(pattern[::-1]) < 0.5


def test_boundaries_agree_with_the_prototypes_means(shared):
    folder = shared / "data/sir-stir"
    carriers = {
        (i.voice, i.word): i.carrier
        for i in read_items(folder, earwise.Lexicon())
        if i.context == "carrier"
    }
    pilot = np.genfromtxt(
        shared / "reference/reverberation/sir_stir_pilot.csv",
        delimiter=",",
        names=True,
        dtype=None,
        encoding="utf-8",
    )
    rooms = {name: folder / f"room_{name}.flac" for name in ("near", "far")}
    found = [
        earwise.category_boundaries(carriers[v, "sir"], carriers[v, "stir"], **rooms)
        for v in pilot["voice"]
    ]
    anchors = [(each.loop.near, each.loop.far) for each in found]
    np.testing.assert_allclose(anchors, np.c_[pilot["mpr_near"], pilot["mpr_far"]], atol=0.02)
    for context, test in poster_tables.CONDITIONS:
        ours = np.mean([each.boundary[context, test, False] for each in found])
        # One voice jumping from end to end of the scale moves a mean by 1.2.
        assert ours == pytest.approx(pilot[f"forward_{context}_{test}"].mean(), abs=1.3)


def test_without_rooms_the_boundary_is_inside_the_continuum_and_moves_with_attenuation(items):
    sir, stir = (i.carrier for i in items if (i.voice, i.context) == ("rms", "carrier"))
    found = earwise.category_boundaries(sir, stir, near=Sound([1.0], 16_000))
    assert 2 < found.boundary["near", "near", False] < 8
    assert found.attenuation_db["far", "far", False] == pytest.approx(9)
    assert found.boundary["far", "near", False] < found.boundary["near", "near", False]
    with pytest.raises(EarwiseError, match="no higher far than near"):
        earwise.category_boundaries(sir, stir, near=watkins_room("far"), far=watkins_room("near"))


def test_the_default_selector_is_the_fit_to_the_shipped_utterances(items):
    carriers = [item.carrier for item in items if item.context != "carrier"]
    near, far = (
        [(c.in_rooms(room, room, low_pass_hz=4000), c.start_s) for c in carriers]
        for room in map(watkins_room, ("near", "far"))
    )
    fitted = Selector.fit(near, far)
    assert (fitted.middle, fitted.spread) == pytest.approx(
        (Selector.middle, Selector.spread), abs=0.01
    )


def test_the_selector_recovers_a_known_logistic_curve():
    rng = np.random.default_rng(0)  # for two normal classes, spread = variance / distance
    found = Selector.from_values(*rng.normal([[0.4], [0.6]], 0.1, (2, 20_000)), metric="tails")
    assert (found.middle, found.spread) == pytest.approx((0.5, 0.05), abs=0.002)


def test_alpha_follows_the_context_alone(items):
    carrier: Carrier = next(i.carrier for i in items if (i.voice, i.context) == ("slt", "carrier"))
    near, far = map(watkins_room, ("near", "far"))
    alphas = [
        Selector().alpha(carrier.in_rooms(*rooms, low_pass_hz=4000), carrier.start_s)
        for rooms in ((near, near), (near, far), (far, near))
    ]
    np.testing.assert_allclose(alphas[0], alphas[1], atol=1e-3)
    assert len(set(alphas[0][round(100 * carrier.start_s) :])) == 1
    assert alphas[0][-1] > 0.5 > alphas[2][-1]
