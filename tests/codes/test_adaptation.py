import functools
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, signal
from scipy.special import expit

import earwise
from earwise import EarwiseError, Sound, Strfs
from earwise.codes import gabor_energy, plasticity
from earwise.codes.tokens import class_tokens
from tests.material import RATE, conversation, covered, phrase

TIME_S = np.arange(12 * RATE) / RATE


def wind(seed):
    rng = np.random.default_rng(seed)
    gusts = np.interp(TIME_S, np.arange(13), rng.uniform(0.3, 1, 13))
    return gusts * signal.lfilter([0.2], [1, -0.9], rng.standard_normal(len(TIME_S)))


def birds(seed, gain=0.0):
    rng = np.random.default_rng(seed)
    cycle = (TIME_S * rng.uniform(5, 7)) % 1
    chirps = np.sin(2 * np.pi * np.cumsum(rng.uniform(4500, 5500) - 1200 * cycle) / RATE)
    return 0.2 * chirps * (cycle < 0.5) + gain * wind(seed + 50)


def sounds(make, seeds, *args):
    return [Sound(make(seed, *args), RATE) for seed in seeds]


def small_problem(seed, n_stimuli, n_bins, n_filters):
    rng = np.random.default_rng(seed)
    labels = np.where(np.arange(n_stimuli) % 2, 1.0, -1.0)
    stimuli = (
        np.abs(rng.normal(0.3 * labels[:, None] * rng.normal(size=n_bins) + 0.5)) / n_bins**0.5
    )
    return stimuli, labels, rng.random((n_filters, n_bins)) ** 4


def test_descent_reaches_the_minimum_that_a_general_optimiser_finds():
    stimuli, labels, default = small_problem(0, 40, 6, 3)

    def cost(x):
        w, filters = x[:4], x[4:].reshape(3, 6)
        loss = -np.log(expit(labels * (w[0] + stimuli @ filters.T @ w[1:]))).mean()
        return w @ w / 2 + 100 * loss + 10 * np.sum((filters - default) ** 2) / 2

    found = plasticity.retune(stimuli, labels, default, 100, 10)
    best = optimize.minimize(
        cost,
        np.r_[0, 1, 1, 1, default.ravel()],
        bounds=[(None, None)] + [(0, None)] * 21,
        tol=1e-14,
    )
    assert np.sum(found.filters == 0) > 0  # so the clipping is tested
    np.testing.assert_allclose(np.r_[found.weights, found.filters.ravel()], best.x, atol=1e-3)


@pytest.mark.parametrize(
    ("seed", "c", "stiffness"), [(0, 100, 100), (1, 100, 10), (2, 1000, 30), (3, 1, 1)]
)
def test_equations_6_and_7_hold(seed, c, stiffness):
    stimuli, labels, default = small_problem(seed, 120, 80, 10)
    w, filters, _ = plasticity.retune(stimuli, labels, default, c, stiffness)
    ensemble = np.c_[np.ones(120), stimuli @ filters.T]
    errors = labels * (1 - expit(labels * (ensemble @ w)))
    np.testing.assert_allclose(
        filters,
        np.maximum(default + c / stiffness * np.outer(w[1:], errors @ stimuli / 120), 0),
        atol=1e-6,
    )
    np.testing.assert_allclose(
        w, np.maximum(c * errors @ ensemble / 120, [-np.inf] + [0] * 10), atol=1e-6
    )


def test_a_users_fields_mean_the_same_on_any_grid():
    def sampled(frame_s, octaves):
        t, f = np.ogrid[-0.2:0.2:frame_s, -2.5:2.5:octaves]
        field = np.exp(-((t / 0.05) ** 2) - (f / 0.6) ** 2) * np.cos(2 * np.pi * (8 * t + 0.75 * f))
        return np.abs(Strfs([field], frame_s=frame_s, channel_octaves=octaves).transfers()[0])

    np.testing.assert_allclose(sampled(0.005, 0.1), sampled(0.0125, 0.25), atol=5e-4)
    assert np.unravel_index(sampled(0.005, 0.1)[:64].argmax(), (64, 32)) == (8, 4)


@pytest.mark.parametrize("seed", [None, 0, 1])
def test_gabor_energies_against_direct_convolution(seed):
    token = class_tokens(Sound(phrase("cori"), RATE), RATE, "", 1)[0]
    bank = gabor_energy.default_bank()[::3]
    if seed is not None:
        a, b, tilt = (
            np.random.default_rng(seed).uniform([0.7, 0.7, -0.07], [1.4, 1.4, 0.07], (20, 3)).T
        )
        bank = replace(
            bank,
            width_s=a * bank.width_s,
            width_octaves=b * bank.width_octaves,
            tilt_rad=tilt,
            gain=a,
        )
    ours = gabor_energy.energies(gabor_energy.boxes(bank), token[None])[..., 0]
    t, f = np.ogrid[-192:193, -127:128]
    for k, (rate, scale, _, wt, wf, tilt, gain) in enumerate(
        zip(*vars(bank).values(), strict=True)
    ):
        s, x = t * 0.008, f / 24
        envelope = np.exp(
            -(
                (s * np.cos(tilt) + x * np.sin(tilt)) ** 2 / wt**2
                + (x * np.cos(tilt) - s * np.sin(tilt)) ** 2 / wf**2
            )
            / 2
        )
        field = (
            gain
            / (2 * np.pi * wt * wf)
            * envelope
            * np.exp(2j * np.pi * (rate * s + scale * x))
            * 0.008
            / 24
        )
        response = signal.fftconvolve(np.tile(token, (5, 1)), field, "same")[256:384]
        expected = np.abs(response).reshape(128, 8, 16).mean(axis=(0, 2))
        # The box and its few points are approximations.
        assert np.linalg.norm(ours[k] - expected) < 0.05 * np.linalg.norm(expected), k


@functools.cache
def fitted(kind):
    settings = {} if kind is earwise.LinearPlasticity else {"n_generations": 3, "population": 5}
    return kind(**settings).fit(sounds(birds, range(2), 0.3), sounds(wind, range(2)))


@pytest.mark.parametrize("kind", ["LinearPlasticity", "GaborRetuning", "CombinedAdaptation"])
def test_each_estimator_tells_birds_from_wind_and_works_as_a_detector(
    kind, tmp_path, earwise_command
):
    model, new = fitted(getattr(earwise, kind)), sounds(birds, [7, 8], 0.3) + sounds(wind, [7, 8])
    assert model.predict(new).tolist() == [True, True, False, False]
    model.save(tmp_path / "m.npz")
    np.testing.assert_array_equal(
        earwise.Classifier.load(tmp_path / "m.npz").decision_function(new[::3]),
        model.decision_function(new[::3]),
    )

    scene = Sound(np.r_[wind(9), wind(10), birds(9, 0.3), np.zeros(3 * RATE)], RATE)
    speech = earwise.detect_speech(scene, model=model)
    assert len(speech.probability) == 3900
    np.testing.assert_allclose(
        covered([(0, 23), (24.5, 35.5), (37.5, 39)], speech.segments), [0, 1, 0], atol=0.1
    )
    scene.save(tmp_path / "a.wav")
    assert earwise_command("listen", "a.wav", "--model", "m.npz").exit_code == 0
    assert len(earwise.listen(Sound(birds(3)[:2000], RATE), model=model).speech.probability) == 13
    with pytest.raises(EarwiseError, match="cannot follow live sound"):
        earwise.SpeechStream(RATE, model=model)


def test_adapted_fields_keep_their_magnitudes():
    model = fitted(earwise.LinearPlasticity)
    assert model.residual_ < 1e-5
    assert np.abs(model.filters_ - model.default_filters_).max() > 1e-4
    np.testing.assert_allclose(np.abs(np.fft.fft2(model.strfs_.fields)), model.filters_, atol=2e-3)


def test_a_search_improves_and_resumes_to_the_same_result(tmp_path):
    def run(stop=None, seed=0, **settings):
        def progress(done, _):
            if done == stop:
                raise KeyboardInterrupt

        model = earwise.GaborRetuning(
            n_generations=5, population=5, seed=seed, rate_hz=8000, **settings
        )
        talk = conversation()[0]
        return model.fit(
            Sound(talk, RATE),
            sounds(wind, [0]),
            Sound(20 * talk[: len(TIME_S)] + wind(2)[: len(talk)], RATE),
            sounds(wind, [1]),
            progress=progress,
        )

    whole = run()
    assert np.all(np.diff(whole.d_primes_) >= 0)
    assert whole.d_primes_[-1] > whole.d_primes_[0]
    with pytest.raises(KeyboardInterrupt):
        run(stop=2, checkpoint=tmp_path / "search.npz")
    resumed = run(checkpoint=tmp_path / "search.npz")
    np.testing.assert_array_equal(resumed.d_primes_, whole.d_primes_)
    np.testing.assert_array_equal(resumed.bank_.gain, whole.bank_.gain)
    with pytest.raises(EarwiseError, match="other sounds or settings"):
        run(seed=1, checkpoint=tmp_path / "search.npz")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: earwise.LinearPlasticity().predict([]), "call fit first"),
        (
            lambda: earwise.LinearPlasticity().fit(Sound(phrase("john"), RATE), []),
            "targets: there is too little",
        ),
        (lambda: earwise.LinearPlasticity().fit(Sound(0 * TIME_S, RATE), []), "silent"),
        (lambda: earwise.GaborRetuning(rate_hz=44100).fit([], []), "8000 or 16000"),
        (lambda: Strfs(np.ones((4, 4)), frame_s=0.01, channel_octaves=0.1), "n_fields, n_frames"),
        (lambda: Strfs(np.zeros((1, 4, 4)), frame_s=0.01, channel_octaves=0.1), "field 0 is all 0"),
        (lambda: Strfs(np.ones((1, 4, 4)), frame_s=10, channel_octaves=0.1), "seconds"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(EarwiseError, match=message):
        call()
