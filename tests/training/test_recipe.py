import numpy as np
import pytest
import soundfile

from earwise.sound.rooms import clarity_db
from tests.material import RATE, VOICES, phrase, white_noise
from training.channels import record
from training.corpus import entries, read_rooms, read_sounds, read_speech
from training.recipe import Recipe
from training.spaces import random_space


def test_no_talker_is_in_two_splits_and_labelled_recordings_are_in_none(tmp_path):
    rows = [f"{n}.wav,t{n // 3},{'dev' if n >= 270 else 'train'}" for n in range(300)]
    (tmp_path / "index.csv").write_text("\n".join(["path,talker,split", *rows, "m.wav,m,train"]))
    (tmp_path / "m.rttm").touch()
    splits = [
        {e.group for e in entries(tmp_path, s, by_group=True)}
        for s in ("train", "validation", "test")
    ]
    assert all(splits)
    assert sum(map(len, splits)) == len(set.union(*splits)) == 100
    assert splits[2] == {f"t{n}" for n in range(90, 100)}


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    sounds = {f"speech/{voice}/a.wav": phrase(voice) for voice in VOICES}
    sounds["noise/steady/a.wav"] = white_noise(2, 60)
    sounds["rooms/a.wav"] = white_noise(0.3, 60) * np.geomspace(1, 1e-3, 4800)
    for name, samples in sounds.items():
        (root / name).parent.mkdir(parents=True)
        soundfile.write(root / name, samples, RATE)
    return Recipe(
        read_speech([root / "speech"], None),
        read_sounds([root / "noise"], None),
        read_rooms([root / "rooms"], "train"),
    )


@pytest.mark.parametrize("seed", range(36))
def test_every_scene_is_whole_finite_and_fixed_by_its_seed(recipe, seed):
    def make():
        rng = np.random.default_rng(seed)
        scene = list(recipe.scenes(400, rng))[seed % 9]
        return record(scene, rng), scene.labels

    samples, labels = make()
    assert (samples.shape, labels.shape, samples.dtype) == ((4 * RATE,), (400,), np.float32)
    assert np.abs(samples).max() < 1
    np.testing.assert_array_equal(make()[0], samples)


@pytest.mark.parametrize("seed", range(20))
def test_every_space_is_finite_and_has_a_possible_decay(recipe, seed):
    response, rt60_s = random_space(recipe.rooms, np.random.default_rng(seed))
    assert np.isfinite(response).all()
    assert 0.03 < rt60_s < 12
    assert clarity_db(response, RATE) > -15
