import tracemalloc

import numpy as np
import pytest

import earwise
from earwise import EarwiseError, Sound, Spectrogram
from earwise.codes import rate_scale
from tests.material import DATA, RATE, conversation


def error(ours, expected):
    return np.linalg.norm(ours - expected) / np.linalg.norm(expected)


def spectrogram(values):
    return Spectrogram(np.float32(values), 185 * 2 ** (np.arange(values.shape[1]) / 24), 0.008)


@pytest.fixture
def nsl(shared):
    folder = shared / "reference/cortex"
    return {
        k: v
        for name in ("inputs", "spectrogram", "cortical")
        for k, v in np.load(folder / f"{name}.npz").items()
    }


@pytest.mark.parametrize("key", ["bandpass", "edges"])
def test_complex_responses_match_nsl(nsl, key):
    options = {
        "rates_hz": [4, 8, 16],
        "scales_per_octave": [0.5, 2],
        "edge_filters": key == "edges",
    }
    stored = earwise.cortical(spectrogram(nsl["excerpt"]), full=True, **options)
    assert error(stored.values[..., ::4], nsl[key]) < 1e-6
    heard = earwise.auditory_spectrogram(Sound(nsl["speech_16k"], RATE)).values[25:75]
    assert (
        error(earwise.cortical(spectrogram(heard), full=True, **options).values[..., ::4], nsl[key])
        < 0.01
    )


def test_mean_magnitudes_match_nsl(nsl):
    expected = nsl["speech_mean_magnitude"]
    assert (
        error(earwise.cortical(spectrogram(nsl["speech_16k_linear"])).mean_magnitude, expected)
        < 1e-6
    )
    assert error(earwise.cortical(Sound(nsl["speech_16k"], RATE)).values[:, :, 0], expected) < 0.01


@pytest.mark.parametrize(("rate_hz", "scale"), [(4, 1), (-16, 0.5), (8, 4)])
def test_a_ripple_drives_its_own_filter_most(rate_hz, scale):
    time_s, octaves = np.ogrid[:4:0.008, : 128 / 24 - 0.01 : 1 / 24]
    result = earwise.cortical(
        spectrogram(1 + np.sin(2 * np.pi * (rate_hz * time_s + scale * octaves)))
    )
    middle = result.mean_magnitude[..., 64]
    best = np.unravel_index(middle.argmax(), middle.shape)
    assert (result.scales_per_octave[best[0]], result.rates_hz[best[1]]) == (scale, rate_hz)
    assert middle.max() == pytest.approx(0.5, abs=0.04)  # the ripple's half in that quadrant


@pytest.mark.parametrize("n_frames", [4097, 7300])
def test_long_sounds_in_pieces_are_close_to_one_transform(monkeypatch, n_frames):
    heard = earwise.auditory_spectrogram(Sound(conversation()[0], RATE)).values
    long = spectrogram(np.resize(heard[100:], (n_frames, 128)))
    options = {"rates_hz": [2, 32], "scales_per_octave": [1]}
    pieces = earwise.cortical(long, full=True, **options)
    means = earwise.cortical(long, average_s=2.4, **options)
    edges = np.round(means.edges_s / 0.008).astype(int)
    expected = np.add.reduceat(np.abs(pieces.values), edges[:-1], axis=2) / np.diff(edges)[:, None]
    assert error(means.values, expected) < 1e-5
    assert error(means.mean_magnitude, pieces.mean_magnitude) < 1e-5
    monkeypatch.setattr(rate_scale, "_WHOLE_FRAMES", 8192)
    assert error(pieces.values, earwise.cortical(long, full=True, **options).values) < 0.003


def test_memory_does_not_grow_with_length():
    peaks = []
    for seconds in (70, 280):
        sound = Sound(np.resize(conversation()[0], seconds * RATE), RATE)
        tracemalloc.start()
        earwise.cortical(sound, rates_hz=[4])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize("n_samples", [1, 200])
@pytest.mark.parametrize("gain", [0, 1e-15, 1e11])
def test_tiny_sounds_and_extreme_gains(n_samples, gain):
    values = [earwise.cortical(Sound(np.full(n_samples, g), RATE)).values for g in (gain, 1.0)]
    np.testing.assert_allclose(
        values[0], gain * values[1], rtol=0.01, atol=1e-4 * gain * values[1].max()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rates_hz": [8, 4]}, "rates, rising"),
        ({"rates_hz": [100]}, "at most 62.5"),
        ({"scales_per_octave": []}, "1 to 64 scales"),
        ({"scales_per_octave": [1], "edge_filters": True}, "2 to 64 scales"),
        ({"average_s": 0}, "above 0"),
        (
            {"full": True, "rates_hz": np.arange(1, 61), "scales_per_octave": np.arange(1, 60) / 5},
            "2 GB",
        ),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(EarwiseError, match=message):
        earwise.cortical(Sound(np.ones(4 * RATE), RATE), **options)


def test_the_command(earwise_command, tmp_path):
    earwise_command("features", "cortical", DATA / "cori.opus", "--rates", "4,8", "--average", 1)
    expected = earwise.cortical(DATA / "cori.opus", rates_hz=[4, 8], average_s=1)
    with np.load(tmp_path / "cori.cortical.npz") as saved:
        # The command works on one thread, and a matrix product rounds otherwise on several.
        np.testing.assert_allclose(saved["values"], expected.values, rtol=1e-5)
        assert saved["rates_hz"].tolist() == [-4, -8, 4, 8]
    assert earwise_command("features", "cortical", DATA / "cori.opus", "-o", "a.png").exit_code == 0
