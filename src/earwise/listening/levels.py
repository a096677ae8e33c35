"""Watching a recording's blocks go by: is it silent or clipped, and how to play it."""

from collections.abc import Callable, Iterator

import numpy as np

_FULL_SCALE = 0.97  # mu-law ends at 0.98, and 8 bits at 0.99
_CLIPPED_SHARE = 0.001
_EVERY = 7  # samples, for the channels' agreement


class Levels:
    def __init__(self, n_channels: int) -> None:
        self._lowest, self._highest = np.full(n_channels, np.inf), np.full(n_channels, -np.inf)
        self._products = np.zeros((n_channels, n_channels))

    def watch(
        self, blocks: Iterator[np.ndarray], warn: Callable[[str], None]
    ) -> Iterator[np.ndarray]:
        """Pass `blocks` on, and `warn` after the last."""
        lowest, highest, n_clipped, n_samples = self._lowest, self._highest, 0, 0
        for block in blocks:
            low, high = block.min(axis=1), block.max(axis=1)
            lowest[:], highest[:] = np.minimum(lowest, low), np.maximum(highest, high)
            n_samples += block.shape[1]
            if max(high.max(), -low.min()) >= _FULL_SCALE:  # flat tops, not just tall peaks
                flat = (block[:, 1:] == block[:, :-1]) & (np.abs(block[:, 1:]) >= _FULL_SCALE)
                n_clipped += int(np.count_nonzero(flat.any(axis=0)))
            if len(block) > 1:
                slopes = np.diff(block[:, ::_EVERY])
                self._products += slopes @ slopes.T
            yield block
        if np.all(lowest == highest):
            warn("The recording is silent: its samples never change.")
        # Samples far beyond 1 are in some other unit, which has no known full scale.
        elif n_clipped > _CLIPPED_SHARE * n_samples and max(highest.max(), -lowest.min()) <= 1:
            share = n_clipped / n_samples
            warn(f"The recording is clipped: {share:.1%} of it is flat at full scale.")

    def mix(self) -> np.ndarray:
        """Weights that add the channels to one that is near full scale, with none cancelling."""
        signs = np.where(self._products[self._products.diagonal().argmax()] < 0, -1, 1)
        peaks = np.maximum(self._highest, -self._lowest)
        return (0.9 * signs / max(peaks.sum(), 1e-30)).astype(np.float32)
