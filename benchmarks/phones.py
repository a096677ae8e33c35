"""The bottleneck network's accuracy, beside earwise's own Gaussian HMM."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import earwise
from benchmarks.material import Material
from benchmarks.scoring import edits
from benchmarks.tables import print_table
from earwise.phones.corpus import Transcribed, read_corpus
from earwise.phones.features import mfcc
from earwise.phones.grammars import in_states, phone_loop
from earwise.phones.network import BIGRAM_WEIGHT, on_frames
from earwise.phones.transcript import STATES_PER_PHONE
from earwise.phones.trellis import viterbi
from earwise.phones.tying import UNTIED, phone_starts
from earwise.sound.samples import mono
from training.aligned_speech import Aligned, align

Decoder = Callable[[Path], np.ndarray]


def gaussian_states(path: Path) -> np.ndarray:
    """The Gaussian HMM, given the network's bigram."""
    recogniser, bigram = earwise.Recogniser.default(), earwise.SpeechNetwork.default().bigram
    graph, _ = in_states(phone_loop(BIGRAM_WEIGHT * bigram), UNTIED, recogniser.phones.stay)
    scores = recogniser.models[0].log_likelihoods(mfcc(mono(path)))
    return on_frames(graph.states[viterbi(graph, scores)[1]], len(scores))


def _said(states: np.ndarray) -> list[str]:
    return [str(phone) for phone in states[phone_starts(states)] // STATES_PER_PHONE if phone]


def scores(decode: Decoder, speech: Sequence[Aligned]) -> tuple[float, float]:
    """The phone error rate and the share of frames with the right phone, in percent."""
    n_errors, right = 0, []
    for path, _, states in speech:
        heard = decode(path)[: len(states)]
        n_errors += edits(_said(states), _said(heard))
        right.append(heard // STATES_PER_PHONE == states // STATES_PER_PHONE)
    n_phones = sum(len(_said(each.states)) for each in speech)
    return 100 * n_errors / n_phones, 100 * np.concatenate(right).mean()


def _word_accuracy(network: earwise.SpeechNetwork, words: list[Transcribed]) -> float:
    vocabulary = sorted({each.text.lower() for each in words})
    heard = [network.words(each.path, vocabulary, single=True)[0].label for each in words]
    return 100 * np.mean([a == b.text.lower() for a, b in zip(heard, words, strict=True)])


def report(material: Material) -> None:
    """On the first folder's test split, and its subfolder `digits`, which is never trained on."""
    corpus = [each for each in read_corpus(material.speech[0]) if each.text]
    tests = [each for each in corpus if each.kept_for_tests]
    speech = align([each for each in tests if "librispeech" in each.path.parts])
    words = [
        [each for each in tests if "commands" in each.path.parts],
        [each for each in corpus if "digits" in each.path.parts],
    ]
    networks = {"Network": False, "Causal network": True}
    rows = {"Gaussian HMM": [*(f"{s:.1f}" for s in scores(gaussian_states, speech)), "", ""]}
    for name, causal in networks.items():
        network = earwise.SpeechNetwork.default(causal=causal)
        figures = [*scores(network.states, speech), *(_word_accuracy(network, w) for w in words)]
        rows[name] = [f"{figure:.1f}" for figure in figures]
    columns = [
        "Phone errors",
        "Frames right",
        f"{len(words[0])} commands",
        f"{len(words[1])} digits",
    ]
    print_table(f"Recognition of {len(speech)} utterances, %", columns, rows)
