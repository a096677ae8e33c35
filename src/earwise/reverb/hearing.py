"""What the room network hears."""

import numpy as np

from earwise.ear.early import EarParams
from earwise.ear.log_levels import RATE_HZ, LogLevels

# Higher than the speech detector's ear, since C50 counts every hertz alike: 196 to 7,040 Hz.
_EAR = EarParams(frame_s=0.01, filters=range(2, 129, 2)).design(RATE_HZ)
N_CHANNELS = len(_EAR.frequencies_hz)

LEVEL_DB_SPL = 48.0  # of speech in the efferent ear: its threshold is then just under an "s"
DRIEST_DB = 30.0  # the speech that the network learned from had about this much room of its own


def room_levels(samples: np.ndarray) -> np.ndarray:
    """From one channel of float32 at `RATE_HZ` to log levels, shape (n_frames, `N_CHANNELS`)."""
    return LogLevels(_EAR, 1).process(samples[None])
