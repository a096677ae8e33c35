import numpy as np
import pytest
from scipy.spatial.distance import pdist

import earwise
from earwise import brain
from earwise.brain.stages import STAGES
from earwise.errors import EarwiseError, EarwiseWarning
from tests.material import RATE, VOICES, phrase

WORDS = {
    f"{voice} {n}": earwise.Sound(phrase(voice)[n * 6000 :][:5000], RATE)
    for voice in VOICES
    for n in range(2)
}


def test_every_stage_gives_the_same_frames_and_knows_a_repeated_word():
    words = WORDS | {"again": WORDS["cori 1"]}
    models = brain.model_rdms(words, ["l7", *STAGES, "FBK"], distance="euclidean")
    assert [m.name for m in models] == ["L7", *STAGES, "FBK"]
    assert [m.look_ahead_s for m in models] == [0, 0, np.inf, 0, np.inf, 0]
    for model in models:
        assert model.rdms.shape == ((5000 - 400) // 160 + 1, 21)
        assert np.flatnonzero(model.rdms.sum(axis=0) == 0).tolist() == [20]


@pytest.mark.parametrize("name", ["spectrogram", "drnl", "spikes"])
def test_frames_lie_where_they_say(name):
    click = np.zeros(8000)
    click[round(0.2125 * RATE)] = 0.5  # the middle of frame 20
    values = STAGES[name](earwise.Sound(click, RATE)).values
    assert abs(np.argmax(np.sum(values - values[0], axis=1)) - 20) <= 1


def test_a_users_function():
    def raw(sound):
        return sound.samples[0, :4800].reshape(-1, 160)

    model, _ = brain.model_rdms(WORDS, [raw, "FBK"], n_frames=3)
    expected = pdist([raw(sound)[2] for sound in WORDS.values()], "correlation")
    assert (model.name, len(model.rdms)) == ("raw", 3)
    np.testing.assert_allclose(model.rdms[2], expected, atol=1e-6)


def test_faults_in_the_words():
    with pytest.raises(EarwiseError, match="'tiny' lasts 10 ms"):
        brain.model_rdms(WORDS | {"tiny": earwise.Sound(np.ones(160), RATE)})
    with pytest.raises(EarwiseError, match="lacks the conditions 'cat'"):
        brain.model_rdms(WORDS, conditions=["cat", *WORDS])
    with pytest.raises(EarwiseError, match=r"one of FBK, .* got 'L9'"):
        brain.model_rdms(WORDS, "L9")
    late = earwise.Sound(np.r_[np.zeros(600), phrase("john")], RATE)
    with pytest.warns(EarwiseWarning, match="'late' are constant, as in silence, in frames 0, 1"):
        brain.model_rdms(WORDS | {"late": late}, "FBK")


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_pretrained_layers_hear_nothing_after_their_frame(family, tmp_path):
    transformers = pytest.importorskip("transformers")
    if family == "whisper":
        small = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 1}
        heads = {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
        sizes = {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
        network = transformers.WhisperModel(transformers.WhisperConfig(**small, **heads, **sizes))
        features = transformers.WhisperFeatureExtractor()
    else:
        small = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
        config = transformers.Wav2Vec2Config(**small, intermediate_size=16, conv_dim=[8] * 7)
        network, features = (
            transformers.Wav2Vec2Model(config),
            transformers.Wav2Vec2FeatureExtractor(),
        )
    network.save_pretrained(tmp_path)
    features.save_pretrained(tmp_path)
    first = phrase("john")[2000:3600]
    second = np.r_[first[: 400 + 3 * 160], 5 * phrase("cori")[2000:2720]]
    for causal, n_same in ((True, 4), (False, 0)):
        stage = brain.Pretrained(str(tmp_path), [2], causal=causal)
        (a,), (b,) = (stage(earwise.Sound(x, RATE)).values() for x in (first, second))
        assert (a.values == b.values).all(axis=1).tolist() == [k < n_same for k in range(8)]
    (model,) = brain.model_rdms(WORDS, f"{tmp_path}:1", n_frames=2)
    assert (model.rdms.shape, model.look_ahead_s) == ((2, 15), 0)
