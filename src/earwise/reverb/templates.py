"""The low-level model: an efferent ear that matches the test word against two templates."""

import itertools
from collections.abc import Mapping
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
from earwise.sound.samples import HOP, RATE_HZ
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

    Returns
    -------
    Boundaries
        Its `boundary` and `attenuation_db` are dicts by (context, test, reverse), such as
        `("near", "far", False)`. A boundary is the number of steps heard as `first`, less 0.5.
    """
    metric_named(metric)
    rooms = two_rooms(near, far, RATE_HZ)
    return Experiment(first, last, rooms, compare_s, level_db_spl).boundaries(metric, far_db)


class Experiment:
    """Every step of a continuum in every condition, rendered once for all metrics."""

    def __init__(
        self,
        first: Carrier,
        last: Carrier,
        rooms: Mapping[str, Sound],
        compare_s: float | None = None,
        level_db_spl: float = LEVEL_DB_SPL,
    ) -> None:
        steps = first.resample(RATE_HZ).continuum(last, level_db_spl=level_db_spl)
        end_s = first.vowel_s if compare_s is None else first.start_s + compare_s
        if not first.start_s + 0.01 <= end_s <= first.sound.duration_s:
            raise EarwiseError(
                "The templates need 10 ms or more of the word, within the utterance: "
                "give compare_s."
            )
        onset, end = (round(time_s * FRAMES_PER_S) for time_s in (first.start_s, end_s))
        self._templates = np.array([frames_of(steps[i].sound, onset, end) for i in (0, -1)])
        skipped = max(onset - WINDOW_FRAMES - _MARGIN_FRAMES, 0)  # frames that nothing hears
        self._onset, self._end = onset - skipped, end - skipped

        def render(step: Carrier, context: str, test: str, reverse: bool) -> Sound:
            samples = step.in_rooms(rooms[context], rooms[test], reverse=reverse).samples
            return Sound(samples[:, skipped * HOP : (end + _MARGIN_FRAMES) * HOP], RATE_HZ)

        conditions = (Condition(*c) for c in itertools.product(rooms, rooms, (False, True)))
        self._stimuli = {c: [render(step, *c) for step in steps] for c in conditions}

    def boundaries(self, metric: Metric, far_db: float = EfferentLoop.far_db) -> Boundaries:
        measure, context = metric_named(metric), (max(self._onset - WINDOW_FRAMES, 0), self._onset)
        cues = {c: measure(frames_of(steps[0], *context)) for c, steps in self._stimuli.items()}
        near, far = (cues[Condition(distance, distance)] for distance in ("near", "far"))
        if not near < far:
            raise EarwiseError(
                f"The {metric} metric of this context is no higher far than near ({far:.2f} "
                f"and {near:.2f}), so it cannot set the loop: give a longer context."
            )
        most_db = max(far_db, EfferentLoop.most_db)
        loop = EfferentLoop(near=near, far=far, far_db=far_db, most_db=most_db)
        held = {condition: loop.attenuation_db(cue) for condition, cue in cues.items()}
        found = {
            condition: sum(self._is_first(step, held[condition]) for step in steps) - 0.5
            for condition, steps in self._stimuli.items()
        }
        return Boundaries(found, held, loop)

    def _is_first(self, stimulus: Sound, attenuation_db: float) -> bool:
        word = frames_of(stimulus, self._onset, self._end, attenuation_db)
        return bool(np.square(word - self._templates).sum(axis=(1, 2)).argmin() == 0)


def frames_of(pascals: Sound, start: int, end: int, attenuation_db: float = 0) -> np.ndarray:
    """Those frames of the excitation pattern, without hearing the rest."""
    first = max(start - _MARGIN_FRAMES, 0)
    piece = pascals.samples[0, first * HOP : (end + _MARGIN_FRAMES) * HOP]
    return pattern_of(piece, attenuation_db)[start - first : end - first]
