"""How the network's steps line up with the ear's 10 ms frames.

Step j sees frames `STEP * j - HISTORY` to `STEP * (j + 1) - 1`, and judges the `STEP` frames from
`STEP * j - DELAY` on. Frames before the start or after the end of the sound are zeros.
"""

from earwise.sound.activity import FRAMES_PER_S

STEP = 4
HISTORY = 9
DELAY = 5
TAIL = 3 * STEP  # zeros after the end: enough to judge the last frame, and one more


def frames_in(n_samples: int, rate_hz: float) -> int:
    """How many frames cover a sound; the last may reach past its end."""
    return int(-(-n_samples * FRAMES_PER_S // rate_hz))
