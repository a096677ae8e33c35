"""The low-level model: an efferent ear that matches the test word against two templates."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earwise.ear.efferent import WINDOW_FRAMES, EfferentLoop
from earwise.ear.excitation import pattern_of
from earwise.errors import EarwiseError
from earwise.reverb.context import Metric, metric_named
from earwise.reverb.hearing import LEVEL_DB_SPL
from earwise.reverb.stimuli import Carrier, two_rooms
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.scenes import HOP, RATE_HZ
from earwise.sound.sound import Sound
from earwise.sound.sources import Source

_MARGIN_FRAMES = 10  # in which the ear's filters forget a cut


class Condition(NamedTuple):
    context: str
    test: str
    reverse: bool = False


@dataclass(frozen=True)
class Boundaries:
    """Where a continuum's answers change, for each (context, test, reverse).

    Attributes
    ----------
    boundary : dict
        The number of steps heard as the first word, less 0.5: from -0.5 to 10.5.
    attenuation_db : dict
        What the context set, and the ear held through the word.
    loop : EfferentLoop
        With the metric of this carrier's own near and far contexts as its anchors.
    """

    boundary: dict[Condition, float]
    attenuation_db: dict[Condition, float]
    loop: EfferentLoop


def category_boundaries(
    first: Carrier,
    last: Carrier,
    *,
    near: Source | None = None,
    far: Source | None = None,
    metric: Metric = "mean-to-peak",
    far_db: float = EfferentLoop.far_db,
    compare_s: float | None = None,
    level_db_spl: float = LEVEL_DB_SPL,
) -> Boundaries:
    """Run Watkins' experiment on the model, with the continuum from `first` to `last`.

    Parameters
    ----------
    first, last : Carrier
        Such as "sir" and "stir". The dry ends of their continuum are the templates.
    near, far : Sound or path, optional
        Impulse responses, in place of `watkins_room`'s.
    metric : {"mean-to-peak", "tails"}
        What drives the attenuation: the poster's ratio, or how slowly sounds die away.
    far_db : float
        The attenuation after a far context.
    compare_s : float, optional
        Compare this much of the word, and not the part before its vowel.
    level_db_spl : float
    """
    measure = metric_named(metric)
    steps = first.resample(RATE_HZ).continuum(last, level_db_spl=level_db_spl)
    rooms = two_rooms(near, far, RATE_HZ)
    end_s = first.vowel_s if compare_s is None else first.start_s + compare_s
    if not first.start_s + 0.01 <= end_s <= first.sound.duration_s:
        raise EarwiseError(
            "The templates need 10 ms or more of the word, within the utterance: give compare_s."
        )
    onset, end = (round(time_s * FRAMES_PER_S) for time_s in (first.start_s, end_s))
    templates = np.array([frames_of(steps[i].sound, onset, end) for i in (0, -1)])

    def render(step: Carrier, condition: Condition) -> Sound:
        return step.in_rooms(
            rooms[condition.context], rooms[condition.test], reverse=condition.reverse
        )

    conditions = [Condition(*c) for c in itertools.product(rooms, rooms, (False, True))]
    since = max(onset - WINDOW_FRAMES, 0)
    cues = {c: measure(frames_of(render(steps[0], c), since, onset)) for c in conditions}
    anchors = {distance: cues[Condition(distance, distance)] for distance in rooms}
    if not anchors["near"] < anchors["far"]:
        raise EarwiseError(
            f"The {metric} metric of this context is no higher far than near ({anchors['far']:.2f} "
            f"and {anchors['near']:.2f}), so it cannot set the loop: give a longer context."
        )
    loop = EfferentLoop(**anchors, far_db=far_db, most_db=max(far_db, EfferentLoop.most_db))
    held = {condition: loop.attenuation_db(cue) for condition, cue in cues.items()}

    def is_first(step: Carrier, condition: Condition) -> bool:
        word = frames_of(render(step, condition), onset, end, held[condition])
        return np.square(word - templates).sum(axis=(1, 2)).argmin() == 0

    found = {c: sum(bool(is_first(step, c)) for step in steps) - 0.5 for c in conditions}
    return Boundaries(found, held, loop)


def frames_of(pascals: Sound, start: int, end: int, attenuation_db: float = 0) -> np.ndarray:
    """Those frames of the excitation pattern, without hearing the rest."""
    first = max(start - _MARGIN_FRAMES, 0)
    piece = pascals.samples[0, first * HOP : (end + _MARGIN_FRAMES) * HOP]
    return pattern_of(piece, attenuation_db)[start - first : end - first]
