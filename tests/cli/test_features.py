import matplotlib.image
import numpy as np
import pytest
import soundfile

import earwise
from tests.material import DATA, RATE


@pytest.fixture
def tone(tmp_path):
    soundfile.write(
        tmp_path / "tone.wav", 0.5 * np.sin(2 * np.pi * 300 * np.arange(RATE) / RATE), RATE
    )
    return tmp_path / "tone.wav"


def test_arrays_carry_their_axes_and_the_options(earwise_command, tone):
    options = [
        "--rate",
        8000,
        "--frame",
        0.004,
        "--tau",
        0,
        "--hair-cell",
        "sigmoid",
        "--sigmoid-scale",
        0.5,
    ]
    assert (
        earwise_command("features", "spectrogram", tone, *options).stdout
        == "tone.spectrogram.npz\n"
    )
    expected = earwise.auditory_spectrogram(
        tone, rate_hz=8000, frame_s=0.004, tau_s=0, hair_cell="sigmoid", sigmoid_scale=0.5
    )
    saved = np.load("tone.spectrogram.npz")
    assert saved["format_version"] == 1
    for name in ("values", "times_s", "frequencies_hz", "frame_s"):
        np.testing.assert_array_equal(saved[name], getattr(expected, name))


def test_a_low_tone_is_bright_near_the_bottom_of_the_picture(earwise_command, tone):
    assert earwise_command("features", "spectrogram", tone, "-o", "a.PNG").exit_code == 0
    image = matplotlib.image.imread("a.PNG")
    column = image[30:-90, image.shape[1] // 2, :3].sum(axis=1)  # inside the axes
    assert column.argmax() > 0.8 * len(column)


def test_files_of_the_same_name_do_not_collide(earwise_command, tmp_path, tone):
    for folder in ("x", "y"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.wav").write_bytes(tone.read_bytes())
    done = earwise_command(
        "features", "spectrogram", "x", "gone.wav", "y", "-o", "out", "--format", "npy"
    )
    assert done.exit_code == 1
    assert [np.load(path).shape for path in tmp_path.glob("out/[xy]/a.*.npy")] == [(125, 128)] * 2


@pytest.mark.parametrize(
    "options",
    [["-o", "tone.wav"], ["-o", "x" * 300 + ".npz"], ["--format", "gif"], ["--frame", "0"]],
)
def test_bad_options_write_nothing(earwise_command, tmp_path, tone, options):
    done = earwise_command("features", "spectrogram", tone, *options)
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert list(tmp_path.iterdir()) == [tone]


def test_spikes_with_a_users_kernels_and_calibration(earwise_command, tone):
    kernels = earwise.Kernels.gammatones(12)
    kernels.save("mine.npz")
    options = ["--kernels", "mine.npz", "--level", 50, "--threshold", 45, "--exact"]
    assert earwise_command("features", "spikes", tone, *options).stdout == "tone.spikes.npz\n"
    expected = earwise.spike_code(
        tone, kernels=kernels, level_db_spl=50, threshold_db=45, exact=True
    )
    np.testing.assert_array_equal(
        earwise.SpikeCode.load("tone.spikes.npz").amplitude, expected.amplitude
    )
    assert earwise_command("features", "spikes", tone, "-o", "a.png", *options).exit_code == 0
    assert matplotlib.image.imread("a.png").std() > 0


def test_spikes_never_replace_their_kernels(earwise_command, tone):
    earwise.Kernels.gammatones(4).save("k.npz")
    assert (
        earwise_command("features", "spikes", tone, "--kernels", "k.npz", "-o", "./k.npz").exit_code
        == 1
    )
    assert len(earwise.Kernels.load("k.npz")) == 4


def test_drnl_writes_the_pattern_with_its_attenuation(earwise_command, tmp_path):
    options = "--loop", "--level", 48, "--channels", 12, "--high", 4000
    assert earwise_command("features", "drnl", DATA / "john.opus", *options).exit_code == 0
    expected = earwise.drnl(
        DATA / "john.opus",
        attenuation_db=earwise.EfferentLoop(),
        frequencies_hz=np.geomspace(100, 4000, 12),
        level_db_spl=48,
    )
    with np.load(tmp_path / "john.drnl.npz") as saved:
        for name in ("values", "attenuation_db", "frequencies_hz", "times_s"):
            np.testing.assert_array_equal(saved[name], getattr(expected, name))
    assert earwise_command("features", "drnl", DATA / "john.opus", "-o", "a.png").exit_code == 0
    assert (
        "Nyquist" in earwise_command("features", "drnl", DATA / "john.opus", "--high", 8000).stderr
    )
