"""The confusion tables printed by Beeston, Brown and Watkins, for speech below 4 kHz.

Each has shape (condition, word spoken, answer), in the order of `CONDITIONS` and `WORDS`.
"""

import numpy as np

CONDITIONS = (("near", "near"), ("near", "far"), ("far", "far"))  # context, test word
WORDS = ("sir", "skur", "spur", "stir")

LISTENERS = np.array([
    [[19, 0, 0, 1], [0, 20, 0, 0], [0, 1, 18, 1], [0, 0, 0, 20]],
    [[18, 0, 0, 2], [3, 15, 0, 2], [7, 2, 10, 1], [8, 1, 1, 10]],
    [[16, 1, 1, 2], [0, 16, 0, 4], [2, 1, 14, 3], [1, 0, 0, 19]],
])  # fmt: skip
EFFERENT = np.array([
    [[16, 0, 1, 3], [0, 13, 1, 6], [0, 3, 11, 6], [0, 1, 2, 17]],
    [[5, 12, 0, 3], [1, 12, 3, 4], [1, 14, 5, 0], [2, 4, 3, 11]],
    [[11, 3, 2, 4], [3, 12, 1, 4], [1, 10, 7, 2], [5, 5, 1, 9]],
])  # fmt: skip
SELECTION = np.array([
    [[16, 0, 0, 4], [0, 19, 0, 1], [1, 0, 17, 2], [1, 1, 1, 17]],
    [[18, 0, 1, 1], [3, 17, 0, 0], [5, 1, 14, 0], [8, 3, 0, 9]],
    [[14, 1, 2, 3], [2, 16, 0, 2], [3, 0, 16, 1], [0, 0, 0, 20]],
])  # fmt: skip

# Φ² of each row against the listeners, as printed.
EFFERENT_PHI = np.array([
    [0.0564, 0.2121, 0.1565, 0.0811], [0.4887, 0.1250, 0.4042, 0.1612],
    [0.0731, 0.1143, 0.2558, 0.3060],
])  # fmt: skip
SELECTION_PHI = np.array([
    [0.0514, 0.0256, 0.0590, 0.0811], [0.0333, 0.0531, 0.0583, 0.0513],
    [0.0167, 0.0667, 0.0583, 0.0256],
])  # fmt: skip
