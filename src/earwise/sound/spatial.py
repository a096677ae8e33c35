"""Rendering sources around a head, in free field or in a room."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from earwise.base.arguments import require_choice, require_seed
from earwise.errors import EarwiseError
from earwise.sound.heads import Bearing, Head, HeadSource, as_head
from earwise.sound.rooms import DIRECT_S, arrival
from earwise.sound.samples import one_channel, rms
from earwise.sound.sound import Sound
from earwise.sound.sources import Source

Ears = Literal["left", "right", "both"]
_ECHO_AZIMUTHS = range(0, 360, 15)


@dataclass(frozen=True, eq=False)
class SpatialScene:
    """A mixture, and each source as it reaches the ears; they sum to it."""

    mixture: Sound
    sources: list[Sound]


def ear_rows(ears: Ears) -> slice:
    require_choice("ears", ears, get_args(Ears))
    return {"left": slice(0, 1), "right": slice(1, 2), "both": slice(0, 2)}[ears]


def render(
    sources: Sequence[Source],
    directions: Sequence[Bearing],
    *,
    head: HeadSource = None,
    ears: Ears = "both",
    room: Source | None = None,
    equal_levels: bool = False,
    seed: int = 0,
) -> SpatialScene:
    """Place dry sources around a head, at the first one's rate, for as long as the longest lasts.

    Parameters
    ----------
    sources : sequence of Sound or path
    directions : sequence of azimuth or (azimuth, elevation)
        In degrees; 90 is left.
    head : Head or path of a SOFA file, optional
    ears : {"both", "left", "right"}
    room : Sound or path, optional
        An impulse response. Its direct sound comes from the source, and each later sample from a
        random direction, drawn anew for each source from `seed`.
    equal_levels : bool
        Scale the sources so that all are as strong at the ears as the first.
    seed : int

    Returns
    -------
    SpatialScene
        Its `sources` are each `Sound` as it reaches the ears, and its `mixture` is their sum.
    """
    from scipy.signal import oaconvolve

    require_seed(seed)
    listed = isinstance(sources, list | tuple) and isinstance(directions, Sized)
    if not (listed and 0 < len(sources) == len(directions)):
        raise EarwiseError("Give a list of sources, and a list with a direction for each.")
    rows, filters, rng = ear_rows(ears), as_head(head), np.random.default_rng(seed)
    sounds = list(map(one_channel, sources))
    rate_hz = sounds[0].rate_hz
    dry = [sound.resample(rate_hz).samples[0] for sound in sounds]
    echoes = None if room is None else one_channel(room).resample(rate_hz).samples[0]
    images, length = [], max(map(len, dry))
    for samples, direction in zip(dry, directions, strict=True):
        responses = filters.responses(direction, rate_hz)
        if echoes is not None:
            responses = _in_room(responses, echoes, filters, rate_hz, rng)
        padded = np.pad(samples, (0, length - len(samples)))
        images.append(oaconvolve(padded[None], responses[rows], axes=1)[:, :length])
    if equal_levels:
        images = [image * (rms(images[0]) / (rms(image) or 1)) for image in images]
    return SpatialScene(Sound(sum(images), rate_hz), [Sound(image, rate_hz) for image in images])


def _in_room(
    direct: np.ndarray, room: np.ndarray, head: Head, rate_hz: float, rng: np.random.Generator
) -> np.ndarray:
    from scipy.signal import fftconvolve

    room = room[arrival(room) :] / np.linalg.norm(room)
    around = [direct, *(head.responses(a, rate_hz) for a in _ECHO_AZIMUTHS if head.covers(a))]
    whence = rng.integers(min(1, len(around) - 1), len(around), len(room))
    whence[: round(DIRECT_S * rate_hz)] = 0
    parts = [fftconvolve([room * (whence == n)], h, axes=1) for n, h in enumerate(around)]
    return np.sum(parts, axis=0)
