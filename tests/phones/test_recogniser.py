import csv

import numpy as np
import pytest
from scipy import fft, signal

from earwise import Carrier, EarwiseError, Lexicon, Recogniser, Sound, watkins_room
from earwise.codes.mixtures import Mixtures
from earwise.phones import fitting
from earwise.phones.features import deltas, mfcc
from earwise.phones.lexicon import PHONES
from earwise.phones.transcript import N_STATES, Transcript
from earwise.studies.sir_stir import SHIPPED
from tests.material import RATE, VOICES, in_turn, phrase

TEXT = "Seven yellow boats were moored along the river wall"


def spoken(voice="john"):
    return Sound(phrase(voice), RATE)


def test_mfcc_against_a_frame_by_frame_calculation():
    x = phrase("cori")[:8000].astype(float)
    frames = [np.pad(x / np.sqrt(np.mean(x**2)), 200)[160 * i :][:400] for i in range(50)]
    frames = [signal.lfilter([1, -0.97], 1, np.r_[each[0], each])[1:] for each in frames]
    mel = 1127 * np.log(1 + np.arange(257) * 16000 / 512 / 700)
    edges = np.linspace(0, mel[-1], 28)
    bank = np.array([np.interp(mel, edges[i : i + 3], [0, 1, 0]) for i in range(26)])
    spectra = [abs(np.fft.rfft(each * np.hamming(400), 512)) for each in frames]
    expected = fft.dct(np.log(spectra @ bank.T + 1), norm="ortho")[:, 1:13]
    assert mfcc(x).shape == (50, 36)
    np.testing.assert_allclose(mfcc(x)[:, :12], expected - expected.mean(axis=0), atol=1e-4)


def test_deltas_are_slopes():
    np.testing.assert_allclose(
        deltas(3.0 * np.arange(7)[:, None]).ravel(), [1.5, 2.4, 3, 3, 3, 2.4, 1.5]
    )


def test_training_finds_planted_phones_from_transcripts_alone():
    rng, lexicon = np.random.default_rng(0), Lexicon()
    means, examples = rng.normal(0, 2, (N_STATES, 6)), []
    for _ in range(80):
        words = rng.choice(["sir", "stir", "cat", "tack", "ask"], rng.integers(1, 4))
        phones = ["SIL", *(p for word in words for p in lexicon.pronunciations(word)[0]), "SIL"]
        states = np.add.outer([3 * PHONES.index(phone) for phone in phones], range(3)).ravel()
        frames = means[np.repeat(states, rng.geometric(0.3, len(states)))]
        examples.append(
            fitting.Example(
                frames + rng.normal(0, 0.3, frames.shape),
                Transcript.parse(" ".join(words), lexicon),
            )
        )
    found = fitting.train(examples, 0, None)
    truth = fitting.Phones(
        Mixtures(np.ones((N_STATES, 1)), means[:, None], np.full((N_STATES, 1, 6), 0.09)),
        np.full(N_STATES, 0.7),
    )
    middle = [3 * PHONES.index(phone) + 1 for phone in ("S", "T", "K", "AE", "ER")]
    # Flat starts end in a local optimum, so ask that most are found, and most of the likelihood.
    assert np.median(np.abs(found.mixtures.means[middle, 0] - means[middle])) < 0.1
    flat = fitting.Phones(Mixtures.flat(N_STATES, np.zeros(6), np.full(6, 4)), truth.stay)
    low, ours, high = (fitting.gather(p, examples).log_likelihood for p in (flat, found, truth))
    assert ours > low + 0.75 * (high - low)


def test_word_times_agree_with_a_synthesisers_own(shared):
    folder, errors = shared / "data/sir-stir", []
    with (folder / "index.csv").open() as file:
        for row in csv.DictReader(file):
            if row["voice"].startswith("flite"):
                found = Carrier.aligned(folder / row["file"], row["text"], row["word"])
                errors += [
                    found.start_s - float(row["test_start_s"]),
                    found.vowel_s - float(row["vowel_start_s"]),
                ]
    assert np.percentile(np.abs(errors), 90) < 0.025


def test_sentences_are_placed_between_their_pauses():
    samples, spans = in_turn(map(phrase, VOICES))
    found = Recogniser.default().align(Sound(samples, RATE), ". ".join([TEXT] * 3))
    assert [word.label for word in found.words] == TEXT.lower().split() * 3
    ours = [(found.words[9 * i].start_s, found.words[9 * i + 8].end_s) for i in range(3)]
    np.testing.assert_allclose(ours, spans, atol=0.12)
    assert [phone.label for phone in found.phones[:4]] == ["SIL", "S", "EH", "V"]


@pytest.mark.parametrize("voice", VOICES)
def test_a_choice_of_words_is_decided_by_the_sound(voice):
    text = "nine|seven yellow|purple ships|boats|cars were moored along the river|garden wall"
    found = Recogniser.default().align(spoken(voice), text)
    assert [word.label for word in found.words] == TEXT.lower().split()


def test_alpha_blends_the_log_likelihoods_of_two_models():
    both, frames = Recogniser.default("near-far"), mfcc(phrase("john"))
    alpha = np.linspace(0, 1, len(frames))
    found, (near, far) = both.align(spoken(), TEXT, alpha=alpha), both.models
    blended = alpha[:, None] * near.log_likelihoods(frames) + (
        1 - alpha[:, None]
    ) * far.log_likelihoods(frames)
    emitted = blended[range(len(frames)), found.states].sum()
    assert emitted - 1.5 * len(frames) < found.log_likelihood < emitted  # transitions cost the rest


def test_each_model_prefers_its_own_room():
    both, carrier = Recogniser.default("near-far"), Carrier(spoken(), 1, 1.1, 1.2)
    for distance, own in (("near", 1), ("far", 0)):
        room = watkins_room(distance)
        wet = carrier.in_rooms(room, room, low_pass_hz=4000).samples[:, : len(phrase("john"))]
        scores = [
            both.align(Sound(wet, RATE), TEXT, alpha=a).log_likelihood for a in (own, 1 - own)
        ]
        assert scores[0] > scores[1] + 100


def test_adapting_to_a_voice_helps_with_its_other_words():
    known = [
        (SHIPPED / f"kal16-carrier-{w}.opus", f"OK, next you'll get {w} to click on")
        for w in ("sir", "stir")
    ]
    known += [(SHIPPED / "kal16-1-spur.opus", "nobody wanted spur today")]
    new = SHIPPED / "kal16-3-skur.opus", "we remember skur now"
    default = Recogniser.default()
    assert default.adapt(known).align(*new).log_likelihood > default.align(*new).log_likelihood + 20


def test_training_saving_and_loading(tmp_path):
    pairs = [((spoken(voice), spoken(voice)), TEXT) for voice in VOICES]
    trained = Recogniser.train(pairs, features="auditory", n_gaussians=2)
    trained.save(tmp_path / "r.npz")
    loaded = Recogniser.load(tmp_path / "r.npz")
    assert [model.means.shape for model in loaded.models] == [(120, 2, 39)] * 2
    options = {"alpha": 0.3, "attenuation_db": 5}
    assert (
        loaded.align(spoken(), TEXT, **options).phones
        == trained.align(spoken(), TEXT, **options).phones
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.align(spoken(), TEXT + " glorbix"), "'glorbix' is not in the pronouncing"),
        (lambda r: r.align(spoken(), f"{TEXT} " * 9), "transcript is too long for its audio"),
        (lambda r: r.align(spoken(), "..."), "has no words"),
        (lambda r: r.align(Sound(np.zeros(RATE), RATE), "sir"), "silent"),
        (lambda r: r.align(spoken(), TEXT, alpha=0.5), "near and far models"),
        (lambda r: r.align(spoken(), TEXT, alpha=[1, 1]), "one for each 10 ms"),
        (lambda r: r.align(spoken(), TEXT, attenuation_db=9), "auditory features"),
        (lambda r: r.adapt([]), "no utterances"),
        (lambda r: r.adapt([(spoken(), TEXT)], focus="stir"), "in focus"),
        (lambda r: r.default("near-far").adapt([(spoken(), TEXT)]), r"\(near, far\) pair"),
        (lambda r: r.train([((spoken(), spoken("cori")), TEXT)]), "differ in length"),
        (lambda r: r.train([(spoken(), TEXT)], n_gaussians=3), "power of 2"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(EarwiseError, match=message):
        call(Recogniser.default())
