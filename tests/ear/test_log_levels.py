import numpy as np
import pytest

from earwise.ear.early import EarParams
from earwise.ear.log_levels import SILENCE, Bands, LogLevels
from earwise.speech.hearing import EAR
from tests.material import RATE, phrase, ragged


def hear(bands, blocks, n_inputs=1):
    levels = LogLevels(bands, n_inputs)
    return np.vstack([*map(levels.process, blocks), levels.finish()])


def at_the_full_rate(filters, samples):
    ear = EarParams(frame_s=0.01, filters=filters).design(RATE)
    slope = np.diff(samples, prepend=samples[0])
    frames = np.vstack(list(ear.hear([slope[None]], 1)))
    return np.log(frames / (2 * np.sin(np.pi * ear.frequencies_hz / RATE)) + np.exp(SILENCE))


def test_one_band_is_the_ear_itself():
    samples, filters = phrase("john")[:16_000], range(2, 129, 2)
    found = hear(Bands.design([filters], filters_per_channel=2), [samples[None]])
    np.testing.assert_allclose(found, at_the_full_rate(filters, samples), atol=0.01)


@pytest.mark.parametrize("tone_hz", [190, 415, 440, 1010, 1100, 2450])
def test_lower_rates_hear_a_tone_as_the_full_rate_does(tone_hz):
    tone = np.sin(2 * np.pi * tone_hz * np.arange(RATE) / RATE)
    expected = at_the_full_rate(range(-2, 92), tone)[50:].mean(axis=0)
    found = hear(EAR, [tone[None]])[50:, : len(expected)].mean(axis=0)
    near = expected > expected.max() - 2.3  # within 20 dB of the peak, they agree to 1 dB
    np.testing.assert_allclose(found[near], expected[near], atol=0.115)


@pytest.mark.parametrize("tone_hz", [1650, 3100, 3700, 5600, 7000, 7700])
def test_high_tones_do_not_fold_into_low_channels(tone_hz):
    """They stay 45 dB under what a tone of the same slope gives in its own channel."""

    def heard(hz):
        slope = 2 * np.sin(np.pi * EAR.frequencies_hz / RATE)
        tone = np.sin(2 * np.pi * hz * np.arange(RATE) / RATE) / np.sin(np.pi * hz / RATE)
        return hear(EAR, [tone[None]])[50:].mean(axis=0) + np.log(slope)

    assert heard(tone_hz)[EAR.frequencies_hz < tone_hz / 2].max() < heard(800).max() - 5.2


@pytest.mark.parametrize("seed", range(5))
def test_blocks_change_no_bit_and_channels_add(seed):
    both = np.float32([phrase("john")[:20_037], phrase("cori")[:20_037]])
    whole = hear(EAR, [both], 2)
    assert whole.shape == (126, 128)
    np.testing.assert_array_equal(hear(EAR, ragged(both, seed), 2), whole)
    apart = [hear(EAR, [row[None]]) for row in both]
    np.testing.assert_allclose(whole[5:], np.logaddexp(*apart)[5:], atol=1e-4)


def test_an_offset_is_silent_to_the_last_frame():
    np.testing.assert_allclose(hear(EAR, [np.full((1, 1000), 0.3)]), SILENCE, atol=0.2)
