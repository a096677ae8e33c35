"""What the room network hears."""

import numpy as np

from earwise.ear.log_levels import Bands, LogLevels

_EAR = Bands.design([range(2, 129, 2)], filters_per_channel=2)  # 196 to 7,040 Hz
N_CHANNELS = len(_EAR.frequencies_hz)

LEVEL_DB_SPL = 48.0  # of speech in the efferent ear: its threshold is then just under an "s"
DRIEST_DB = 30.0  # the speech that the network learned from had about this much room of its own


def room_levels(samples: np.ndarray) -> np.ndarray:
    """From one channel of float32 at 16 kHz to log levels, shape (n_frames, `N_CHANNELS`)."""
    return LogLevels(_EAR, 1).process(samples[None])
