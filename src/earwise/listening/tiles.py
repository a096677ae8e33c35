"""An auditory spectrogram of any length as small pictures, at several magnifications."""

import io
import math
from typing import Any

import numpy as np
from PIL import Image

from earwise.ear.early import EarParams
from earwise.listening.page import encoded
from earwise.sound.samples import RATE_HZ

_MOST_COLUMNS, _TILE_COLUMNS, _COARSER = 200_000, 2048, 4
_FINEST_S, _DETAILED_S = 0.005, 600  # up to that length, all 128 channels are drawn
_STEPS_PER_DB, _TOP_DB, _RANGES_DB = 2, 20, (25, 55)
_COLOURS = [
    (8, 8, 24),
    (52, 24, 98),
    (140, 40, 118),
    (226, 84, 78),
    (251, 170, 84),
    (255, 250, 200),
]


class Tiles:
    """Hears blocks at 16 kHz, and keeps one byte for each point."""

    def __init__(self, n_channels: int, duration_s: float, gain: float) -> None:
        frame_s = _FINEST_S * math.ceil(duration_s / _FINEST_S / _MOST_COLUMNS)
        filters = range(0, 129, 1 if duration_s <= _DETAILED_S else 2)
        self._ear = EarParams(frame_s=frame_s, tau_s=0, filters=filters).design(RATE_HZ)
        self._state, self._gain = self._ear.initial_state(n_channels), gain
        self._codes: list[np.ndarray] = []

    def hear(self, block: np.ndarray) -> None:
        frames, self._state = self._ear.process(block, self._state)
        self._keep(frames)

    def _keep(self, frames: np.ndarray) -> None:
        level_db = 20 * np.log10(frames * self._gain + 1e-20)
        self._codes.append(np.clip(255 + _STEPS_PER_DB * (level_db - _TOP_DB), 0, 255).astype("u1"))

    def finish(self) -> dict[str, Any]:
        """The `layers` from fine to coarse, and the heights of some frequencies, from 0 to 1."""
        self._keep(self._ear.finish(self._state))
        codes, column_s, layers = np.vstack(self._codes), self._ear.hop / RATE_HZ, []
        self._codes.clear()
        low, top = np.percentile(codes[:: len(codes) // 4000 + 1], [3, 99.9])
        depth = np.clip(top - low, *np.multiply(_RANGES_DB, _STEPS_PER_DB))
        stops = np.linspace(0, depth, len(_COLOURS)) + max(top - depth, 0)
        palette = np.transpose([np.interp(range(256), stops, c) for c in np.transpose(_COLOURS)])
        picture = Image.fromarray(np.ascontiguousarray(codes.T[::-1]))
        while True:
            starts = range(0, picture.width, _TILE_COLUMNS)
            tiles = [_tile(picture, start, palette.astype("u1")) for start in starts]
            layers.append(
                {"column_s": column_s, "tile_s": column_s * _TILE_COLUMNS, "tiles": tiles}
            )
            if len(tiles) == 1:
                break
            picture, column_s = picture.reduce((_COARSER, 1)), column_s * _COARSER
        octaves, marks = np.log2(self._ear.frequencies_hz), (250, 500, 1000, 2000, 4000)
        heights = np.interp(np.log2(marks), octaves, (np.arange(len(octaves)) + 0.5) / len(octaves))
        return {"layers": layers, "frequencies": list(zip(marks, heights.tolist(), strict=True))}


def _tile(picture: Image.Image, start: int, palette: np.ndarray) -> str:
    part = picture.crop((start, 0, min(start + _TILE_COLUMNS, picture.width), picture.height))
    Image.fromarray(palette[np.asarray(part)]).save(file := io.BytesIO(), "JPEG", quality=70)
    return f"data:image/jpeg;base64,{encoded(file.getvalue())}"
