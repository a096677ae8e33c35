import itertools

import numpy as np
import pytest

import earwise
from benchmarks.scoring import edits
from earwise.ear.mel import fbk
from earwise.errors import EarwiseError
from earwise.phones.corpus import read_corpus
from earwise.phones.grammars import in_states, phone_loop
from earwise.phones.lexicon import PHONES
from earwise.phones.trellis import viterbi
from earwise.phones.tying import SHAPE, tie_states, triphones
from earwise.sound.samples import mono
from earwise.studies.phonetics import SHIPPED
from tests.material import RATE, phrase


def test_the_reference_filter_bank(shared):
    folder = shared / "data/brain/baek"
    found = fbk(mono(folder / "stimuli/m1_i42_p13.flac"))
    np.testing.assert_allclose(found, np.load(folder / "expected.npz")["fbk_example"], atol=1e-4)


@pytest.mark.parametrize("causal", [False, True])
def test_each_layer_looks_exactly_as_far_ahead_as_it_says(causal):
    network, first = earwise.SpeechNetwork.default(causal=causal), phrase("john")[:9000]
    second = np.r_[first[: 400 + 30 * 160], phrase("cori")[5200:9000]]  # frames to 30 are the same
    a, b = (network.layers(earwise.Sound(x, RATE)) for x in (first, second))
    assert [layer.values.shape[1] for layer in a.values()][::6] == [40, 26]
    np.testing.assert_allclose(a["TRI"].values.sum(axis=1), 1, atol=1e-4)
    for name, (values, look_ahead_s) in a.items():
        assert look_ahead_s == (0 if causal or name == "FBK" else 0.06)
        changed = (values != b[name].values).any(axis=1)
        assert changed.argmax() == 31 - round(100 * look_ahead_s)


@pytest.mark.parametrize("causal", [False, True])
def test_sentences_by_unheard_voices_are_recognised(causal):
    network, n_errors, n_phones = earwise.SpeechNetwork.default(causal=causal), 0, 0
    for path, text, *_ in read_corpus(SHIPPED)[::5]:
        said = earwise.Recogniser.default().align(path, text).phones
        said, heard = (
            [s.label for s in x if s.label != "SIL"] for x in (said, network.phones(path))
        )
        n_errors, n_phones = n_errors + edits(said, heard), n_phones + len(said)
    assert n_errors / n_phones < 0.4


def test_words_come_with_their_times_and_long_sounds_have_no_seams():
    path, text, *_ = read_corpus(SHIPPED)[0]
    said, network = (
        earwise.Recogniser.default().align(path, text).words,
        earwise.SpeechNetwork.default(),
    )
    vocabulary = f"{text} elephant purple mountain"
    heard = network.words(path, vocabulary)
    assert edits([w.label for w in said], [w.label for w in heard]) <= 1
    said, heard = ([w for w in words if len(w.label) > 3] for words in (said, heard))
    np.testing.assert_allclose([w[1:] for w in heard], [w[1:] for w in said], atol=0.1)
    often = earwise.Sound(np.tile(np.pad(mono(path), 2400), 25), RATE)
    assert [w.label for w in network.words(often, vocabulary) if len(w.label) > 3] == [
        w.label for w in said
    ] * 25
    assert len(network.words(path, vocabulary, single=True)) == 1


def test_the_search_scores_a_path_by_its_triphones():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=(2, 40))
    leaves = 4 * np.arange(120)[:, None, None] + 2 * groups[0][:, None] + groups[1]
    leaves[:3] = leaves[:3, :1, :1]
    graph, owners = in_states(phone_loop(np.zeros((40, 40))), leaves, np.full(480, 0.5))
    nodes = viterbi(graph, rng.normal(size=(90, 480)).astype(np.float32))[1]
    states = 3 * owners[nodes] + nodes % 3
    np.testing.assert_array_equal(graph.states[nodes], leaves.ravel()[triphones(states)])


def test_tying_finds_the_context_that_changes_the_sound():
    rng, aligned = np.random.default_rng(0), []
    for left, right in itertools.product(["M", "N", "NG", "P", "T", "K"], repeat=2):
        phones = np.array([PHONES.index(p) for p in (left, "AA", right)])
        states = (3 * phones[:, None] + range(3)).repeat(10)
        frames = rng.normal(size=(90, 2))
        frames[30:40] += 5 * (left in "MNG")
        aligned.append((frames, states))
    leaves, onset = tie_states(aligned, 121, 20), 3 * PHONES.index("AA")
    assert (leaves.shape, leaves.max()) == (SHAPE, 120)
    after = {p: leaves[onset, PHONES.index(p), 0] for p in ("M", "N", "NG", "P", "T", "K")}
    assert after["M"] == after["N"] == after["NG"] != after["P"] == after["T"] == after["K"]
    assert tie_states(aligned, 500, 181).max() == 119


def test_bad_requests():
    network = earwise.SpeechNetwork.default()
    with pytest.raises(EarwiseError, match="shorter than one frame"):
        network.layers(earwise.Sound(np.ones(399), RATE))
    with pytest.raises(EarwiseError, match="too short to recognise"):
        network.words(earwise.Sound(phrase("john")[:800], RATE), "elephant", single=True)
    with pytest.raises(EarwiseError, match="'glorbix' is not in"):
        network.words(earwise.Sound(phrase("john"), RATE), ["glorbix"])


def test_transcripts_are_found_in_each_layout(tmp_path):
    (tmp_path / "7").mkdir()
    for name in ("7/19-7-1.flac", "7/b.wav", "7/c.wav"):
        (tmp_path / name).touch()
    (tmp_path / "7/7.trans.txt").write_text("19-7-1 ONE TWO\r\n")
    (tmp_path / "7/b.txt").write_text("three\n", "utf-16")
    assert [each.text for each in read_corpus(tmp_path)] == ["ONE TWO", "three", ""]
    assert read_corpus(tmp_path)[0].talker == "19"
    (tmp_path / "index.csv").write_text("Path;Transcript;split\n7/c.wav;four;DEV\n")
    assert read_corpus(tmp_path) == [(tmp_path / "7/c.wav", "four", "7", True)]
