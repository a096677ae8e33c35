"""Reading a source as sound pressure."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwise.ear.active_level import active_power
from earwise.ear.weighting import Weighting, high_pass
from earwise.errors import EarwiseError
from earwise.sound.calibration import (
    LOUDEST_DB_SPL,
    PASCALS_DB_SPL,
    Calibration,
    KnownLevels,
    to_pascals,
)
from earwise.sound.sources import Progress, Recording, Source, already_told, is_pipe, open_source

AUDIBLE_FROM_HZ = 10.0  # the corner below which nothing counts towards an unweighted level
_HEADROOM = 10  # a full-scale level is an RMS, which peaks may pass


@dataclass(frozen=True)
class Pressure:
    """A calibrated recording that is open for one pass."""

    recording: Recording
    calibration: Calibration

    def blocks(self, rate_hz: float) -> Iterator[np.ndarray]:
        """Pascals, as float64 blocks of shape (n_channels, n_samples)."""
        pascals, name = self.calibration.pascals, self.recording.name
        for block in self.recording.blocks(rate_hz):
            if pascals * float(np.abs(block).max(initial=0)) > _HEADROOM * to_pascals(
                LOUDEST_DB_SPL
            ):
                raise EarwiseError(
                    f"{name}: with full scale at {self.calibration.full_scale_db_spl:.0f} dB SPL "
                    f"it passes {LOUDEST_DB_SPL:g} dB SPL, which is impossible. "
                    "Check its calibration."
                )
            yield np.multiply(block, pascals, dtype=float)
        if not self.recording.n_samples:
            raise EarwiseError(f"{name}: it has no samples.")


@contextlib.contextmanager
def open_pressure(
    source: Source, known: KnownLevels, progress: Progress | None
) -> Iterator[Pressure]:
    """Open `source`; with nothing known, its samples are pascals. A level takes a first pass."""
    calibration = None
    if (level_db_spl := known.level_db_spl) is not None or known.speech_db_spl is not None:
        if is_pipe(source):
            raise EarwiseError(
                f"{source}: a pipe cannot be read twice to find its level; give its full scale."
            )
        with open_source(source, warn=already_told) as recording:
            n_channels, rate_hz = recording.n_channels, recording.rate_hz
            audible = Weighting(high_pass(AUDIBLE_FROM_HZ, rate_hz), n_channels)
            blocks = map(audible.process, recording.blocks(rate_hz))
            if level_db_spl is not None:
                energy = np.max(sum(np.square(block).sum(axis=1) for block in blocks))
                power = float(energy) / max(recording.n_samples, 1)
                calibration = Calibration.matching(
                    power, level_db_spl, "known level", recording.name
                )
            elif known.speech_db_spl is not None:
                power = active_power(blocks, n_channels, rate_hz)
                calibration = Calibration.matching(
                    power, known.speech_db_spl, "speech", recording.name
                )
    with open_source(source, progress=progress) as recording:
        if (
            full_scale := known.or_full_scale(recording.full_scale_db_spl).full_scale_db_spl
        ) is not None:
            calibration = Calibration(full_scale, "full scale")
        yield Pressure(recording, calibration or Calibration(PASCALS_DB_SPL, "assumed"))
