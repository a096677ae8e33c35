"""Heads: the filters from each direction to the two ears, measured or analytic."""

import math
import os
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earwise.errors import EarwiseError
from earwise.sound.sofa import Measurements, read_sofa, unit_vectors

MOST_ERROR_DEG = 15.0
_RADIUS_S = 0.0875 / 343  # the time that sound takes to cross half a head
_ANALYTIC_S = 0.005
_LEAD_S = 0.0015  # room for the ringing before a delay that falls between samples


class Direction(NamedTuple):
    """Azimuth runs anticlockwise from straight ahead, so 90° is left; elevation is upwards."""

    azimuth_deg: float
    elevation_deg: float = 0.0

    def __str__(self) -> str:
        return f"{self.azimuth_deg:g}°" + f" at {self.elevation_deg:g}° up" * bool(
            self.elevation_deg
        )


Bearing = float | tuple[float, float]
"""An azimuth, or an azimuth and an elevation, in degrees."""


def as_direction(bearing: Bearing) -> Direction:
    values = np.ravel(bearing)
    fits = (
        values.dtype.kind in "iuf"
        and len(values) in (1, 2)
        and np.all(np.abs(values) <= (360, 90)[: len(values)])
    )
    if not fits:
        raise EarwiseError(
            "A direction is an azimuth from -360 to 360 degrees, or that and an elevation from -90 "
            f"to 90; got {bearing!r}."
        )
    return Direction(*map(float, values))


def angle_deg(a: Direction, b: Direction) -> float:
    return math.degrees(math.acos(np.clip(unit_vectors(*a) @ unit_vectors(*b), -1, 1)))


@dataclass(frozen=True, eq=False, repr=False)
class Head:
    """The filters from each direction to the two ears.

    `Head()` is analytic: a sphere with pinna echoes. `Head.load` reads a measured one. A `bearing`
    is an azimuth, or an (azimuth, elevation), in degrees; 90 is left.
    """

    measured: Measurements | None = None
    name: str = "the analytic head"

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Head":
        """Read a SOFA file of the convention SimpleFreeFieldHRIR."""
        return cls(read_sofa(path), os.fspath(path))

    def nearest(self, bearing: Bearing) -> tuple[Direction, float]:
        """The direction that stands for `bearing`, and the angle between them in degrees."""
        direction = as_direction(bearing)
        if self.measured is None:
            return direction, 0.0
        x, y, z = self.measured.towards[self._number(direction)]
        found = Direction(
            *(np.degrees([np.arctan2(y, x), np.arcsin(np.clip(z, -1, 1))]).round(2) + 0).tolist()
        )
        return found, round(angle_deg(direction, found), 2)

    def covers(self, bearing: Bearing) -> bool:
        """Whether the head has a direction within 15° of `bearing`."""
        return self.nearest(bearing)[1] <= MOST_ERROR_DEG

    def transfer(self, bearing: Bearing, frequencies_hz: np.ndarray) -> np.ndarray:
        """The complex gains to the left and right ears, shape (2, n_frequencies)."""
        direction, (nearest, error_deg) = as_direction(bearing), self.nearest(bearing)
        if self.measured is None:
            return _analytic(direction, frequencies_hz)
        if error_deg > MOST_ERROR_DEG:
            raise EarwiseError(
                f"{self.name}: nothing was measured near {direction}; the nearest direction is "
                f"{nearest}, {error_deg:.0f}° away. Choose another direction, or another head."
            )
        responses, delays, _, rate_hz = self.measured
        number, cycles = self._number(direction), frequencies_hz / rate_hz
        gains = np.polynomial.polynomial.polyval(np.exp(-2j * np.pi * cycles), responses[number].T)
        return gains * np.exp(-2j * np.pi * np.outer(delays[number], cycles)) * (cycles <= 0.5)

    def responses(self, bearing: Bearing, rate_hz: float) -> np.ndarray:
        """The impulse responses at any rate, with their gain kept; shape (2, n_taps)."""
        length_s = _ANALYTIC_S
        if self.measured:
            length_s = (
                self.measured.responses.shape[2] + self.measured.delays.max()
            ) / self.measured.rate_hz
        n_taps = 2 * math.ceil((length_s + 2 * _LEAD_S) * rate_hz / 2)
        frequencies_hz = np.fft.rfftfreq(n_taps, 1 / rate_hz)
        fade = np.clip((0.5 - frequencies_hz / rate_hz) * 40, 0, 1)  # or it would ring at Nyquist
        gains = self.transfer(bearing, frequencies_hz) * np.sin(np.pi / 2 * fade) ** 2
        return np.roll(np.fft.irfft(gains), round(_LEAD_S * rate_hz), axis=1)

    def _number(self, direction: Direction) -> int:
        assert self.measured
        return int(np.argmax(self.measured.towards @ unit_vectors(*direction)))


HeadSource = Head | str | os.PathLike[str] | None


def as_head(head: HeadSource) -> Head:
    return head if isinstance(head, Head) else Head() if head is None else Head.load(head)


def _analytic(direction: Direction, frequencies_hz: np.ndarray) -> np.ndarray:
    """The shadow and delay of a sphere (Brown and Duda 1998), then two echoes from the pinna.

    The echoes are our own caricature. The first makes a notch that climbs from 6 to 11 kHz with
    elevation, and the second ripples the spectrum differently in front and behind.
    """
    forward, left, up = unit_vectors(*direction)
    facing = np.array([[left], [-left]])
    incidence, s = np.arccos(np.clip(facing, -1, 1)), 2j * np.pi * frequencies_hz
    treble = 1.05 + 0.95 * np.cos(incidence * 180 / 150)
    shadow = (1 + treble * s * _RADIUS_S / 2) / (1 + s * _RADIUS_S / 2)
    delay_s = _RADIUS_S * (1 + np.where(facing > 0, -facing, incidence - np.pi / 2))
    first_s = (66 - 20 * up - 6 * facing) * 1e-6
    second_s = (230 + 70 * forward + 25 * facing) * 1e-6
    pinna = 1 + 0.6 * np.exp(-s * first_s) - (0.4 + 0.1 * forward) * np.exp(-s * second_s)
    return shadow * np.exp(-s * delay_s) * pinna / (1.2 - 0.1 * forward)
