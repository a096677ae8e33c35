import numpy as np
import pytest
from scipy import optimize

import earwise
from earwise import Dictionary, EarwiseError, Sound, SparseCoder, WaveformModel
from earwise.codes import nmf
from earwise.codes.lasso import lasso
from tests.material import RATE, conversation, phrase


def problem(seed, n_rows, n_columns, kind):
    rng = np.random.default_rng(seed)
    atoms = rng.standard_normal((n_columns, n_rows))
    if kind != "signed":
        atoms = np.abs(atoms) + 3 * (kind == "alike")
    if kind == "repeated":
        atoms[1::2] = atoms[::2][: n_columns // 2]
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    return atoms, rng.random((6, n_columns)) ** 8 @ atoms + 0.01 * rng.standard_normal((6, n_rows))


CASES = [
    (s, *shape, kind)
    for s, shape in enumerate([(30, 7), (8, 50), (64, 192), (1, 3)])
    for kind in ("signed", "positive", "alike", "repeated")
]


def assert_optimal(atoms, signals, codes, penalties, signed):
    slopes, lam = (signals - codes @ atoms) @ atoms.T, np.reshape(penalties, (-1, 1))
    assert np.all((np.abs(slopes) if signed else slopes) <= lam + 1e-7)
    np.testing.assert_allclose(np.where(codes, slopes - lam * np.sign(codes), 0), 0, atol=1e-7)
    assert signed or np.all(codes >= 0)


@pytest.mark.parametrize("penalty", [1e-5, 0.01, 0.5, 100])
@pytest.mark.parametrize("case", CASES)
def test_the_penalised_code_meets_the_conditions_of_optimality(case, penalty):
    atoms, signals = problem(*case)
    codes, _ = lasso(atoms, signals, signed=case[3] == "signed", penalty=penalty, noise=0)
    assert_optimal(atoms, signals, codes, penalty, case[3] == "signed")


@pytest.mark.parametrize("noise", [0.002, 0.1, 0.9])
@pytest.mark.parametrize("case", CASES)
def test_the_bound_is_just_met_or_else_the_fit_is_the_closest(case, noise):
    (atoms, signals), signed = problem(*case), case[3] == "signed"
    codes, penalties = lasso(atoms, signals, signed=signed, penalty=None, noise=noise)
    sizes, met = np.linalg.norm(signals, axis=1), penalties > 0
    left = np.linalg.norm(signals - codes @ atoms, axis=1) / sizes
    columns = np.hstack([atoms.T, -atoms.T][: 1 + signed])
    closest = np.array([optimize.nnls(columns, y, maxiter=100_000)[1] for y in signals]) / sizes
    np.testing.assert_array_equal(met, closest < noise)
    np.testing.assert_allclose(left, np.maximum(noise, closest), rtol=1e-4)
    assert np.all(left[met] <= noise)
    assert_optimal(atoms, signals[met], codes[met], penalties[met], signed)


def test_the_three_solvers_on_a_case_worked_by_hand():
    coder = SparseCoder([[10, 0, 1], [0, 1, 1]])  # the third is as cheap as either, at unit norm
    np.testing.assert_allclose(coder.encode([1, 1], "l1-exact").coefficients, [0, 0, 1], atol=1e-9)
    np.testing.assert_allclose(coder.encode([1, 1], "l2").coefficients, [0.05, 0.5, 0.5])
    np.testing.assert_allclose(
        coder.encode([1, 1], noise=0.25).coefficients, [0, 0, 0.75], atol=1e-6
    )
    expecting = SparseCoder([[10, 0, 1], [0, 1, 1]], expectation=[2, 2, 1])
    np.testing.assert_allclose(
        expecting.encode([1, 1], "l1-exact").coefficients, [0.1, 1, 0], atol=1e-9
    )
    assert coder.encode([0, 0]).met
    with pytest.raises(EarwiseError, match="equality is infeasible"):
        SparseCoder([[1, 1], [0, 1]], signed=False).encode([-1, 1], "l1-exact")


def test_receptive_fields_are_the_slopes_of_the_code():
    rng = np.random.default_rng(0)
    coder = SparseCoder(rng.standard_normal((8, 20)) * rng.uniform(1, 5, 20))
    y = rng.standard_normal(8)
    codes = coder.encode(y + 1e-5 * np.vstack([np.zeros(8), np.eye(8)]), "l1-exact").coefficients
    np.testing.assert_allclose(
        coder.receptive_fields(codes[0]), (codes[1:] - codes[0]).T / 1e-5, atol=1e-4
    )


def test_the_waveform_model_recovers_each_source():
    rng = np.random.default_rng(1)
    features, filters = rng.standard_normal((64, 49)), rng.standard_normal((3, 16))
    sources = [
        np.convolve(h, features[j] * size)
        for h, j, size in zip(filters, (5, 5, 9), (1, -2, 0.5), strict=True)
    ]
    model = WaveformModel(features, filters)
    np.testing.assert_allclose(model.mix(model.encode(sum(sources))), sources, atol=1e-6)


def test_factorising_never_raises_the_divergence_and_finds_planted_atoms():
    rng = np.random.default_rng(0)
    atoms = np.kron(np.eye(4), np.ones(5)) / 5
    frames = np.float32(20 * rng.random((200, 4)) ** 3 @ atoms)
    results = [nmf.factorise(frames, 4, n, np.random.default_rng(1)) for n in (*range(1, 15), 300)]
    assert np.all(np.diff([nmf.divergence(frames, a @ q) for a, q in results]) < 0)
    np.testing.assert_allclose(sorted(results[-1][1].tolist(), key=np.argmax), atoms, atol=0.01)


@pytest.mark.parametrize("method", ["exemplars", "nmf"])
def test_a_dictionary_is_seeded_deaf_to_gain_and_saved_whole(method, tmp_path):
    def learn(gain, seed=0):
        return earwise.learn_dictionary(
            Sound(gain * conversation()[0], RATE), method=method, n_atoms=12, n_frames=2, seed=seed
        )

    learned = learn(1)
    np.testing.assert_allclose(learn(2**-12).atoms, learned.atoms, atol=1e-6)
    assert not np.allclose(learn(1, seed=1).atoms, learned.atoms)
    learned.save(tmp_path / "d.npz")
    np.testing.assert_array_equal(Dictionary.load(tmp_path / "d.npz").atoms, learned.atoms)


def test_exemplars_are_the_spectra_of_the_loud_frames():
    tone = np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE)
    hum = 1e-3 * np.sin(2 * np.pi * 125 * np.arange(3 * RATE) / RATE)
    atoms = earwise.learn_dictionary(Sound(np.r_[tone, hum], RATE), n_atoms=40, n_frames=1).atoms
    assert set(atoms[:, 0].argmax(axis=1)) == {64}
    assert len(earwise.learn_dictionary(Sound(phrase("cori"), RATE), n_atoms=500).atoms) == 500


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: earwise.learn_dictionary(Sound(np.zeros(RATE), RATE)), "only silence"),
        (lambda: earwise.learn_dictionary([], n_frames=99), "1 to 15 frames"),
        (lambda: Dictionary(np.ones((3, 513))), "needs shape"),
        (lambda: Dictionary(-np.ones((3, 1, 513))), "not negative"),
        (lambda: SparseCoder(np.eye(3)).encode([1, 2]), "3 values each"),
        (lambda: SparseCoder(np.eye(3)).encode([1, 2, np.nan]), "NaN"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(EarwiseError, match=message):
        call()
