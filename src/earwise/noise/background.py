"""From a survey of a recording to the powers of its noise and of its speech."""

from typing import NamedTuple

import numpy as np

from earwise.noise.survey import AUDIBLE, VOICE, Survey

_FEWEST_FRAMES = 50
_LEAST_SPEECH = 0.05  # of the power while there is speech, however strong the pauses are
_CLEAN_DIPS = 10**-2.5  # clean speech dips at least this far under its mean


class Background(NamedTuple):
    noise: np.ndarray  # the survey's three powers
    speech: float | None  # its power while active, without the noise
    in_pauses: bool  # or else the noise is the floor
    pauses: np.ndarray  # the stretches that count


def find_background(survey: Survey) -> Background:
    """Choose between the pauses and the floor, for a recording that is not all silence."""
    pauses = np.sort(np.concatenate(survey.pauses), order="start")
    speech = np.concatenate(survey.speech)
    floor, mixed = np.mean(survey.floors, axis=0), _mean(speech)[VOICE] if len(speech) else 0
    sounding = pauses["power"][:, AUDIBLE] > 0
    if survey.given is not None:
        in_pauses = len(pauses) > 0
    elif pauses["frames"][sounding].sum() >= _FEWEST_FRAMES or (sounding.any() and not mixed):
        in_pauses = True  # digital silence before or after is padding, and no part of them
        pauses = pauses[
            (pauses["start"] >= survey.first_sound) & (pauses["start"] <= survey.last_sound)
        ]
    else:  # any pauses are digital silence: was the speech clean, or was noise cut out with them?
        in_pauses = pauses["frames"].sum() >= _FEWEST_FRAMES and floor[VOICE] < _CLEAN_DIPS * mixed
    noise = _mean(pauses) if in_pauses else floor
    if not mixed:
        return Background(noise, None, in_pauses, pauses)

    # Means give the true level, until a loud event in a pause swallows it. Medians do not
    # notice the event, and otherwise fall a little short.
    typical = np.median(pauses["power"][:, VOICE]) if in_pauses else floor[VOICE]
    robust = np.median(speech["power"][:, VOICE]) - typical
    return Background(
        noise, max(mixed - noise[VOICE], robust, _LEAST_SPEECH * mixed), in_pauses, pauses
    )


def _mean(stretches: np.ndarray) -> np.ndarray:
    return np.average(stretches["power"], axis=0, weights=stretches["frames"])
