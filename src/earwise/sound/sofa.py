"""Reading head-related impulse responses from a SOFA (AES69) file."""

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earwise.errors import EarwiseError, EarwiseWarning
from earwise.sound.sound import require_rate

_CONVENTION = "SimpleFreeFieldHRIR"
_MOST_VALUES = 200_000_000
_LONGEST_DELAY_S = 0.1


class Measurements(NamedTuple):
    responses: np.ndarray  # shape (n_directions, 2, n_taps); the left ear is first
    delays: np.ndarray  # shape (n_directions, 2), in samples
    towards: np.ndarray  # unit vectors, shape (n_directions, 3): forward, left, up
    rate_hz: float


def unit_vectors(azimuth_deg: Any, elevation_deg: Any) -> np.ndarray:
    azimuth, elevation = np.radians(azimuth_deg), np.radians(elevation_deg)
    flat = np.cos(elevation)
    return np.stack(
        np.broadcast_arrays(flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)),
        axis=-1,
    )


def read_sofa(path: str | os.PathLike[str]) -> Measurements:
    import h5py

    name = os.fspath(path)
    try:
        raw = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise EarwiseError(f"{name}: cannot be read: {error.strerror}.") from None
    try:
        with raw, h5py.File(raw) as file:
            if (convention := _text(file.attrs["SOFAConventions"])) != _CONVENTION:
                raise EarwiseError(
                    f"{name}: its SOFA convention is {convention!r}, not {_CONVENTION}."
                )
            if any(
                file[key].size > _MOST_VALUES
                for key in ("Data.IR", "Data.Delay", "SourcePosition", "ReceiverPosition")
            ):
                raise EarwiseError(f"{name}: it holds more than {_MOST_VALUES:,} values.")
            responses = np.array(file["Data.IR"], dtype=np.float32)
            delays = np.broadcast_to(file["Data.Delay"][...], responses.shape[:2])
            rate_hz = float(np.ravel(file["Data.SamplingRate"])[0])
            towards = np.broadcast_to(_towards(file["SourcePosition"]), (len(responses), 3))
            if "ListenerView" in file:  # turn so that the listener faces forward
                x, y, _ = _towards(file["ListenerView"]).T
                turned = (towards[:, 0] + 1j * towards[:, 1]) * np.exp(-1j * np.arctan2(y, x))
                towards = np.c_[turned.real, turned.imag, towards[:, 2]]
            second_is_left = _towards(file["ReceiverPosition"])[1, 1] > 0
            sound = np.isfinite(responses).all() and np.isfinite(towards).all() and responses.any()
            if not (sound and responses.ndim == 3 and responses.shape[1] == 2):
                raise ValueError
            if not np.all((delays >= 0) & (delays <= _LONGEST_DELAY_S * rate_hz)):
                raise ValueError
    except EarwiseError:
        raise
    except (OSError, KeyError, IndexError, TypeError, ValueError):
        raise EarwiseError(
            f"{name}: this is not a SOFA file of two ears, or it is damaged."
        ) from None
    require_rate(rate_hz, name)

    # Files mislabel their ears, so the sound decides: a source is louder in the nearer ear.
    left, right = np.log(np.square(responses).sum(axis=2) + 1e-30).T
    if (left - right) @ towards[:, 1] < 0:
        if second_is_left:
            return Measurements(responses[:, ::-1], delays[:, ::-1], towards, rate_hz)
        message = f"{name}: its azimuths run clockwise, against SOFA's rule, and were negated."
        warnings.warn(message, EarwiseWarning, stacklevel=3)
        towards = towards * (1, -1, 1)
    return Measurements(responses, delays, towards, rate_hz)


def _text(value: Any) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _towards(positions: Any) -> np.ndarray:
    rows = np.array(positions, dtype=float).reshape(len(positions), 3, -1)[..., 0]
    if _text(positions.attrs.get("Type", "cartesian")).lower() == "spherical":
        return unit_vectors(rows[:, 0], rows[:, 1])
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
