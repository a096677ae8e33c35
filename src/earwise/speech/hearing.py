"""What the detector hears: a log auditory spectrogram, adapted to level and background."""

import numpy as np

from earwise.base.jit import kernel
from earwise.base.simd import LANES, fma, lanes_max, load, maximum, splat, store
from earwise.ear.log_levels import SILENCE, Bands, LogLevels

# 174 to 7,040 Hz. Above 2.6 kHz no harmonics are resolved, and fewer filters lose nothing.
_TOP = [*range(91, 111, 2), *range(111, 127, 3)]
EAR = Bands.design([_TOP, range(60, 92), range(29, 61), range(-2, 30)])
N_CHANNELS = len(EAR.frequencies_hz)

_LOWEST_PEAK = np.float32(SILENCE + 20)  # so that silence is never taken for the loudest sound
_FLOOR = np.float32(-9)  # from 78 dB below the recent peak, everything sounds the same
_PEAK_FALL = np.float32(0.0015)  # in each frame: 1.3 dB/s
_BACKGROUND_FRAMES = np.float32(200)  # the time constant of each channel's mean
_ADAPTED = np.float32(0.8)  # the share of that mean that is taken away
_CENTRE, _SCALE, _ONE = np.float32(0.6), np.float32(0.8), np.float32(1)


def features_of(samples: np.ndarray) -> np.ndarray:
    """For a whole sound of one channel; shape (n_frames, `N_CHANNELS`)."""
    levels = LogLevels(EAR, 1).process(np.asarray(samples[None], dtype=np.float32))
    adapt(levels, initial_adaptation())
    return levels


def initial_adaptation() -> np.ndarray:
    """Each channel's background, then the recent peak, then the frames heard."""
    return np.r_[np.zeros(N_CHANNELS), SILENCE, 0].astype(np.float32)


@kernel
def adapt(levels: np.ndarray, state: np.ndarray) -> None:
    """Turn `levels` into the network's features, and update `state`, both in place.

    Levels are taken from the recent peak of all channels, so gain cancels. Each channel then loses
    most of its own recent mean, so a steady background, and any colouring, fades away.
    """
    peak, heard, floor = state[-2], state[-1], splat(_FLOOR)
    for number in range(len(levels)):
        frame = levels[number]
        before, loudest = peak, splat(max(peak - _PEAK_FALL, _LOWEST_PEAK))
        for group in range(N_CHANNELS // LANES):
            loudest = maximum(load(frame, group), loudest)
        peak, heard = lanes_max(loudest), min(heard + _ONE, _BACKGROUND_FRAMES)
        step, shift = splat(_ONE / heard), splat(before - peak)
        for group in range(N_CHANNELS // LANES):
            level = maximum(load(frame, group) - splat(peak), floor)
            mean = maximum(load(state, group) + shift, floor)
            mean = fma(step, level - mean, mean)
            store(state, group, mean)
            store(frame, group, splat(_SCALE) * (level - splat(_ADAPTED) * mean + splat(_CENTRE)))
    state[-2], state[-1] = peak, heard
