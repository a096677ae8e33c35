"""MNE's `.fif` files, through MNE: epochs, evoked responses and source spaces."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from earwise.base.extras import optional
from earwise.brain.space import HEMISPHERES
from earwise.brain.subjects import Responses, Stored
from earwise.errors import EarwiseError

_MOST_FOLDS = 4
_EPOCHS_AT_ONCE = 64
_QUIET = {"verbose": "critical"}


@contextlib.contextmanager
def _reading(path: Path, kind: str) -> Iterator[Any]:
    mne = optional("mne", "brain", f"{path}: reading it")
    try:
        yield mne
    except EarwiseError:
        raise
    except Exception as error:  # MNE's parser lets almost any kind escape
        raise EarwiseError(f"{path}: it holds no {kind} that MNE can read: {error}") from None


class Sensors(Stored):
    """The good data channels of a file of epochs or of evoked responses.

    A condition's trials are dealt in turn to its folds. Where the kinds of sensor are mixed, each
    is divided by its spread over trials, or teslas would count for nothing beside volts.
    """

    def __init__(self, path: Path) -> None:
        self.files, self._evoked = [path], "ave.fif" in path.name.lower()
        with _reading(path, "epochs, and no evoked responses,") as mne:
            if self._evoked:
                evoked = self._averages(mne)
                info, self.times_s = evoked[0].info, evoked[0].times
                self.conditions, self._trials = [e.comment for e in evoked], np.arange(len(evoked))
            else:
                epochs = mne.read_epochs(path, preload=False, **_QUIET)
                info, self.times_s, codes = epochs.info, epochs.times, epochs.events[:, 2]
                present = {name: code for name, code in epochs.event_id.items() if code in codes}
                number = {code: i for i, code in enumerate(present.values())}
                self.conditions, self._trials = list(present), np.array([number[c] for c in codes])
            kinds = dict.fromkeys(("meg", "eeg", "seeg", "ecog", "dbs", "csd"), True)
            self._picks = mne.pick_types(info, ref_meg=False, exclude="bads", **kinds)
            if not len(self._picks):
                raise EarwiseError(f"{path}: it has no good MEG or EEG channels.")
            self._mixed = len(set(info.get_channel_types(self._picks))) > 1
        self.names = [info["ch_names"][i] for i in self._picks]
        places = np.array([info["chs"][i]["loc"][:3] for i in self._picks])
        self.is_meg = np.isin(info.get_channel_types(self._picks), ["mag", "grad"])
        if info["dev_head_t"] is not None:  # MEG is placed in the device's frame, EEG in the head's
            moved = mne.transforms.apply_trans(info["dev_head_t"], places)
            places = np.where((self.is_meg & places.any(axis=1))[:, None], moved, places)
        self.positions_mm = 1000 * places
        n_folds = min(np.bincount(self._trials).min(), _MOST_FOLDS)
        self.shape = (int(n_folds), len(self.conditions), len(self.names), len(self.times_s))

    def _averages(self, mne: Any) -> list[Any]:
        return [e for e in mne.read_evokeds(self.files[0], **_QUIET) if e.kind == "average"]

    def _each_trial(self, picks: np.ndarray) -> Iterator[np.ndarray]:
        with _reading(self.files[0], "data") as mne:
            if self._evoked:
                yield from (each.data[picks] for each in self._averages(mne))
                return
            epochs = mne.read_epochs(self.files[0], preload=False, **_QUIET)
            for first in range(0, len(self._trials), _EPOCHS_AT_ONCE):
                yield from epochs.get_data(item=slice(first, first + _EPOCHS_AT_ONCE), **_QUIET)[
                    :, picks
                ]

    def read(self, locations: np.ndarray, samples: slice, folded: bool) -> np.ndarray:
        n_folds = self.shape[0] if folded else 1
        total = np.zeros((n_folds, self.shape[1], len(locations), len(self.times_s[samples])))
        counts = np.zeros(total.shape[:2], int)
        moments = np.zeros((2, len(locations), self.shape[3]))
        trials = self._each_trial(self._picks[locations])
        for condition, trial in zip(self._trials, trials, strict=True):
            fold = counts[:, condition].argmin()
            total[fold, condition] += trial[:, samples]
            counts[fold, condition] += 1
            if self._mixed:
                moments += [trial, trial**2]
        total /= counts[..., None, None]
        if self._mixed:
            mean, square = moments / len(self._trials)
            spread = np.sqrt(np.maximum(np.nanmean(square - mean**2, axis=1), 0))
            total /= np.where(spread > 0, spread, np.inf)[:, None]
        return total


def read_sensors(path: Path) -> Responses:
    stored = Sensors(path)
    return Responses(
        stored, stored.conditions, stored.times_s, locations=stored.names, name=str(path)
    )


def read_surfaces(path: Path) -> dict[str, dict[str, Any]]:
    """The arguments of `Space.mesh` for each hemisphere of a source space."""
    with _reading(path, "source space") as mne:
        spaces = mne.read_source_spaces(path, **_QUIET)
    if [each["type"] for each in spaces[:2]] != ["surf"] * 2:
        raise EarwiseError(f"{path}: this source space is not the surfaces of two hemispheres.")
    return {
        side: {
            "positions_mm": 1000 * each["rr"],
            "triangles": each["tris"],
            "decimated": (each["vertno"], each["tris" if each["use_tris"] is None else "use_tris"]),
        }
        for side, each in zip(HEMISPHERES, spaces, strict=False)
    }
