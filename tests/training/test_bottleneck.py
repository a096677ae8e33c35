import numpy as np
import pytest

torch = pytest.importorskip("torch")

import earwise  # noqa: E402
from earwise.base.networks import session  # noqa: E402
from earwise.studies.phonetics import SHIPPED  # noqa: E402
from tests.material import RATE, phrase  # noqa: E402
from training import bottleneck, optimise  # noqa: E402
from training.aligned_speech import FRAME  # noqa: E402
from training.bottleneck_network import Bottleneck, export  # noqa: E402


def test_a_folder_becomes_a_network_and_an_interruption_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(bottleneck, "_HOURS", 0.08)
    monkeypatch.setattr(optimise, "_CHECKPOINT_STEPS", 10)
    settings = {"width": 16, "targets": 130, "fewest_frames": 20, "steps": 20, "batch": 512}
    whole = bottleneck.train(SHIPPED, tmp_path / "a", causal=True, **settings)

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(optimise, "print", interrupt, raising=False)  # just after a checkpoint
        bottleneck.train(SHIPPED, tmp_path / "b", causal=True, **settings)
    assert len(list(tmp_path.glob("b/*/*.pt"))) == 1
    bottleneck.train(SHIPPED, tmp_path / "b", causal=True, **settings).save(tmp_path / "n.npz")
    resumed = earwise.SpeechNetwork.load(tmp_path / "n.npz")
    sound = earwise.Sound(phrase("john"), RATE)
    a, b = (network.layers(sound)["TRI"].values for network in (whole, resumed))
    assert (a.shape[1], resumed.causal) == (130, True)
    np.testing.assert_allclose(a, b, atol=1e-6)


def test_the_posters_size_learns_and_exports(tmp_path, monkeypatch):
    monkeypatch.setattr(optimise, "_WARM_UP_STEPS", 1)
    monkeypatch.setattr(bottleneck, "_HELD_OUT_FRAMES", 256)
    rng, frames = np.random.default_rng(0), np.zeros(2000, FRAME)
    classes = rng.integers(4, size=40).repeat(50)
    frames["bands"], frames["target"] = rng.normal(8, 2, (4, 40))[classes], 1999 * classes
    torch.manual_seed(0)
    network = Bottleneck(1000, 6000, causal=False)
    bottleneck.fit(network, frames, frames, 64, 12, tmp_path / "checkpoint.pt")

    windows = frames["bands"][25::50, None].repeat(13, axis=1).astype(np.float32)
    exported = session(export(network)).run(["L6", "L7", "TRI"], {"windows": windows})
    assert [layer.shape[1] for layer in exported] == [1000, 26, 6000]
    assert -exported[2][range(40), frames["target"][25::50]].mean() < np.log(6000) - 1.5
    expected = network(torch.from_numpy(windows))[-1].detach()
    np.testing.assert_allclose(exported[2], expected, atol=0.05)  # its weights are float16
