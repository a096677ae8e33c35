"""What the detector hears: a log auditory spectrogram, adapted to level and background."""

import numpy as np

from earwise.base.jit import kernel
from earwise.ear.early import EarParams
from earwise.ear.log_levels import RATE_HZ, SILENCE, LogLevels

CHANNELS_PER_OCTAVE = 12
EAR = EarParams(frame_s=0.01, filters=range(-6, 122, 2)).design(RATE_HZ)  # 156 to 5,588 Hz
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
    background, peak, heard = state[:N_CHANNELS], state[-2], state[-1]
    for frame in levels:
        before, peak = peak, max(peak - _PEAK_FALL, _LOWEST_PEAK)
        for channel in range(N_CHANNELS):
            peak = max(peak, frame[channel])
        heard = min(heard + _ONE, _BACKGROUND_FRAMES)
        step, shift = _ONE / heard, before - peak
        for channel in range(N_CHANNELS):
            level = max(frame[channel] - peak, _FLOOR)
            mean = max(background[channel] + shift, _FLOOR)
            background[channel] = mean = mean + step * (level - mean)
            frame[channel] = _SCALE * (level - _ADAPTED * mean + _CENTRE)
    state[-2], state[-1] = peak, heard
