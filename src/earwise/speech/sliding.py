"""A classifier of one-second tokens as a detector: it slides along the recording."""

from collections.abc import Iterable, Iterator

import numpy as np

from earwise.codes import tokens
from earwise.codes.classifier import Classifier
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.resampling import resample_blocks
from earwise.sound.samples import RATE_HZ
from earwise.speech.segments import SegmentRules

_HOP = 20  # of the spectrogram's 8 ms frames
_HOP_FRAMES = round(_HOP * tokens.FRAME_S * FRAMES_PER_S)
_HALF_FRAMES = round(tokens.N_FRAMES * tokens.FRAME_S * FRAMES_PER_S / 2)
_PIECE_FRAMES = 3000
_SILENT = 0.02  # a middle so far below its token is silence, where the ear still rings


def slide(
    classifier: Classifier, blocks: Iterable[np.ndarray], n_inputs: int
) -> Iterator[np.ndarray]:
    """A value for each 10 ms, on lines between the tokens' centres; the last pass the end.

    The odds are scaled so that the classifier's own boundary falls at the default threshold.
    """
    shift = np.log(SegmentRules.threshold / (1 - SegmentRules.threshold))
    heard = resample_blocks(blocks, n_inputs, RATE_HZ, classifier.rate_hz)
    waiting, last = [], None
    for raw in tokens.windows(heard, n_inputs, classifier.rate_hz, _HOP):
        odds = 0.5 + 0.5 * np.tanh((classifier.log_odds(tokens.compressed(raw)) + shift) / 2)
        middle = tokens.sizes(raw[:, tokens.N_FRAMES // 4 : -tokens.N_FRAMES // 4])
        values = np.where(middle > _SILENT * tokens.sizes(raw), odds, 0)
        if last is None:
            waiting.append(np.full(_HALF_FRAMES, values[0]))
        else:
            values = np.r_[last, values]
        frames = np.arange(_HOP_FRAMES * (len(values) - 1)) / _HOP_FRAMES
        waiting.append(np.interp(frames, range(len(values)), values))
        last = values[-1]
        if sum(map(len, waiting)) >= _PIECE_FRAMES:
            yield np.concatenate(waiting, dtype=np.float32)
            waiting = []
    yield np.concatenate([*waiting, np.full(tokens.N_FRAMES, last or 0)], dtype=np.float32)
