"""Separating a whole recording, in bounded memory."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from earwise.base.blocks import with_margins
from earwise.base.sampling import Sample
from earwise.ear.spectra import Spectra
from earwise.errors import EarwiseError
from earwise.separation.magnitudes import AnySolver
from earwise.separation.plans import Plan, make_plan
from earwise.separation.request import Dictionaries, Request, request
from earwise.sound.heads import Bearing, Direction, HeadSource
from earwise.sound.sound import Sound
from earwise.sound.sources import (
    Progress,
    Recording,
    Source,
    already_told,
    as_sound,
    is_pipe,
    open_source,
)
from earwise.sound.spatial import Ears

_PIECE_FRAMES, _MARGIN_FRAMES = 512, 16
_SAMPLE_PIECES, _SAMPLE_FRAMES = 8, 128  # 16 s in all
_LOWEST_RATE_HZ = 4_000


@dataclass(frozen=True, eq=False)
class Separation:
    """The sources of a mixture. It is also a sequence of them.

    Attributes
    ----------
    sources : list of Sound
        Each as it reached the microphones, with the mixture's length, rate and channels. They sum
        to the mixture.
    directions : list of (azimuth_deg, elevation_deg) or None
        Those given, or those found. None where no head was used.
    direction_errors_deg : list of float
        From each direction to the nearest one that the head has.
    ears : {"both", "left", "right"}
    unmet_share : float
        For the solver "l1": the share of frames that could not be fitted within the noise bound.
    """

    sources: list[Sound]
    directions: list[Direction | None]
    direction_errors_deg: list[float] = field(repr=False)
    ears: Ears
    unmet_share: float = field(repr=False)

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, number: int) -> Sound:
        return self.sources[number]


def separate(
    source: Source,
    *,
    directions: Sequence[Bearing] | None = None,
    dictionaries: Dictionaries = None,
    n_sources: int | None = None,
    head: HeadSource = None,
    ears: Ears | None = None,
    solver: AnySolver = "kl",
    noise: float = 0.1,
    expectation: Sequence[float] | None = None,
    progress: Progress | None = None,
) -> Separation:
    """Separate a mixture of sources that stay in place, heard with one ear or two.

    Parameters
    ----------
    source : Sound or path
        One channel, or two with the left first.
    directions : sequence of azimuth or (azimuth, elevation), optional
        In degrees; 90 is left. Without them, they are found.
    dictionaries : Dictionary or path, or a sequence of them, optional
        One for each source, or one for all. By default, the general one for speech.
    n_sources : int, optional
        Without this, or anything else that tells it, the sources are counted.
    head : Head or path of a SOFA file, optional
    ears : {"both", "left", "right"}, optional
        By default both, if the channels differ. One channel is the left ear, unless "right".
    solver : {"kl", "l1", "l1-exact", "l2"}
    noise : float
        For "l1": the share of each frame's norm that may stay unexplained.
    expectation : sequence of float, optional
        How much each source is expected; 2 halves its cost.
    progress : callable, optional
        Called with the seconds done so far and the seconds expected, which may be None.
    """
    asked = request(
        directions=directions, dictionaries=dictionaries, n_sources=n_sources, head=head, ears=ears,
        solver=solver, noise=noise, expectation=expectation,
    )  # fmt: skip
    with separating(source, asked, progress) as (recording, plan, blocks):
        pieces = list(zip(*blocks, strict=True))
    level = recording.full_scale_db_spl
    sources = [
        Sound(np.hstack(each), recording.rate_hz, full_scale_db_spl=level) for each in pieces
    ]
    errors = asked.errors_deg(plan.directions)
    return Separation(sources, plan.directions, errors, plan.ears, plan.unmet_share)


@contextlib.contextmanager
def separating(
    source: Source, asked: Request, progress: Progress | None
) -> Iterator[tuple[Recording, Plan, Iterator[np.ndarray]]]:
    """Read a sample and plan; then give blocks of shape (n_sources, n_channels, n_samples)."""
    source = as_sound(source) if is_pipe(source) else source
    with open_source(source) as recording:
        name, spectra = recording.name, Spectra(recording.rate_hz)
        if recording.n_channels > 2 or recording.rate_hz < _LOWEST_RATE_HZ:
            raise EarwiseError(
                f"{name}: it has {recording.n_channels} channels at {recording.rate_hz:g} Hz; "
                f"separating takes one or two, at {_LOWEST_RATE_HZ:,} Hz or more."
            )
        sample = _sample(recording, spectra.hop)
        offsets = sample.mean(axis=1, keepdims=True)
        heard = spectra.analyse(sample - offsets)
        plan = make_plan(asked, heard, spectra.frequencies_hz, name, recording.warn)

    def blocks(recording: Recording) -> Iterator[np.ndarray]:
        size, margin = _PIECE_FRAMES * spectra.hop, _MARGIN_FRAMES * spectra.hop
        for piece, kept in with_margins(recording.blocks(recording.rate_hz), size, margin, axis=1):
            parts = plan.split(spectra.analyse(piece - offsets))
            images = spectra.synthesise(parts, piece.shape[1])[..., kept]
            rest = piece[:, kept] - images.sum(axis=0)  # the offsets, and rounding
            yield images + rest / np.float32(len(images))

    with open_source(source, warn=already_told, progress=progress) as recording:
        yield recording, plan, blocks(recording)


def _sample(recording: Recording, hop: int) -> np.ndarray:
    """Pieces from all over the recording, end to end, favouring its louder parts a little."""
    sample = Sample[tuple[int, np.ndarray]](_SAMPLE_PIECES)
    pieces = with_margins(recording.blocks(recording.rate_hz), _SAMPLE_FRAMES * hop, 0, axis=1)
    for number, (piece, _) in enumerate(pieces):
        sample.offer((number, piece.copy()), float(piece[:, ::7].std(axis=1).max()) ** 0.5 + 1e-30)
    drawn = dict(item for item, _ in sample.draw(_SAMPLE_PIECES))
    if not drawn:
        raise EarwiseError(f"{recording.name}: it has no samples.")
    return np.hstack([drawn[number] for number in sorted(drawn)])
