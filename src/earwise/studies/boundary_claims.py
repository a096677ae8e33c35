"""The poster's claims about the sir–stir continuum and the efferent ear."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, get_args

import numpy as np

from earwise.errors import EarwiseError
from earwise.reverb.context import Metric
from earwise.reverb.selection import context_value
from earwise.reverb.stimuli import Carrier
from earwise.reverb.templates import Boundaries, Condition, Experiment, frames_of
from earwise.sound.activity import FRAMES_PER_S
from earwise.sound.sound import Sound
from earwise.studies.claims import Claim, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Pair = tuple[Carrier, Carrier]
Results = Mapping[Metric, Sequence[Boundaries]]

_CONDITIONS = [("near", "near"), ("near", "far"), ("far", "near"), ("far", "far")]
_FAR_DB = 9


def find_boundaries(
    pairs: Sequence[Pair], rooms: Mapping[str, Sound], advance: Callable[[], None]
) -> Results:
    """Each metric's results, over the pairs whose contexts can set its loop."""
    results: dict[Metric, list[Boundaries]] = {metric: [] for metric in get_args(Metric)}
    for pair in pairs:
        with suppress(EarwiseError):
            experiment = Experiment(*pair, rooms)
            for metric, found in results.items():
                with suppress(EarwiseError):
                    found.append(experiment.boundaries(metric))
        advance()
    if not all(results.values()):
        raise EarwiseError("No context sounds more reverberant far than near; check the rooms.")
    return results


def _column(found: Sequence[Boundaries], *condition: str, reverse: bool = False) -> np.ndarray:
    return np.array(
        [each.boundary[Condition(condition[0], condition[1], reverse)] for each in found]
    )


def _mean_db(found: Sequence[Boundaries], *condition: str, reverse: bool) -> float:
    key = Condition(condition[0], condition[1], reverse)
    return float(np.mean([each.attenuation_db[key] for each in found]))


def boundary_claims(results: Results) -> list[Claim]:
    found = results["mean-to-peak"]
    near_near, near_far, _, far_far = (_column(found, *c) for c in _CONDITIONS)
    return [
        Claim(
            "near-far-rise",
            "A far test word is heard more as 'sir': the mean boundary rises by a step or more",
            "The boundary shifts up",
            f"From {near_near.mean():.1f} at near–near to {near_far.mean():.1f} at near–far; it "
            f"rises for {np.sum(near_far > near_near)} of {len(found)} continua",
            bool(near_far.mean() - near_near.mean() >= 1),
            _boundary_plot(results),
        ),
        Claim(
            "far-far-compensation",
            "A far context brings it back by a step or more (the 9 dB that it sets are fitted)",
            "The boundary shifts back",
            f"From {near_far.mean():.1f} at near–far to {far_far.mean():.1f} at far–far; it falls "
            f"for {np.sum(far_far < near_far)} of {len(found)} continua",
            bool(near_far.mean() - far_far.mean() >= 1),
        ),
        _reversal("reversal-abolishes", "the mean-to-peak ratio", found),
        _reversal("reversal-abolishes-by-tails", "the tails at offsets", results["tails"]),
    ]


def _reversal(name: str, driver: str, found: Sequence[Boundaries]) -> Claim:
    near, far = (_column(found, context, "far", reverse=True) for context in ("near", "far"))
    error = np.std(near - far) / np.sqrt(len(found))
    return Claim(
        name,
        f"Driven by {driver}, a reversed far context moves the boundary by under a step",
        "Compensation is abolished",
        f"Reversed: {near.mean():.1f} at near–far, {far.mean():.1f} at far–far (standard error of "
        f"the difference {error:.1f}); the far context sets "
        f"{_mean_db(found, 'far', 'far', reverse=True):.1f} dB, against {_FAR_DB} dB forwards",
        bool(abs(near.mean() - far.mean()) < 1),
    )


def ear_claims(pairs: Sequence[Pair], rooms: Mapping[str, Sound]) -> list[Claim]:
    near, far = ratios = [
        np.array(
            [context_value(c.in_rooms(room, room), c.start_s, "mean-to-peak") for c, _ in pairs]
        )
        for room in (rooms["near"], rooms["far"])
    ]
    plain, attenuated = np.transpose([_dips(pair, rooms["far"]) for pair in pairs])
    return [
        Claim(
            "ratio-rises",
            "The mean-to-peak ratio rises with reverberation (sign test, p < 0.01)",
            "It increases",
            f"Higher far than near for {np.sum(far > near)} of {len(pairs)} contexts",
            _mostly(far > near),
        ),
        Claim(
            "ratio-values",
            "The ratio is within 0.05 of the poster's, near and far; its envelope is not stated",
            "0.19 near and 0.32 far",
            f"{np.nanmean(near):.2f} near and {np.nanmean(far):.2f} far, in the excitation",
            bool(np.allclose(np.nanmean(ratios, axis=1), [0.19, 0.32], atol=0.05)),
        ),
        Claim(
            "dips-recovered",
            "Attenuation deepens the gap in a far–far 'stir' (sign test, p < 0.01)",
            "It helps to recover dips",
            f"The gap over the peak of the 's' goes from {plain.mean():.2f} to "
            f"{attenuated.mean():.2f} with {_FAR_DB} dB; it falls for {np.sum(attenuated < plain)} "
            f"of {len(pairs)} words",
            _mostly(attenuated < plain),
        ),
    ]


def _mostly(outcomes: np.ndarray) -> bool:
    from scipy.special import bdtrc

    return bool(bdtrc(outcomes.sum() - 1, len(outcomes), 0.5) < 0.01)


def _dips(pair: Pair, far: Sound) -> list[float]:
    """The summed pattern at the gap over that at the 's', unattenuated and attenuated.

    Both places are found in the dry word: the gap is its deepest fall before the vowel.
    """
    stir = pair[0].continuum(pair[1])[-1]
    start, end = (round(time_s * FRAMES_PER_S) for time_s in (stir.start_s, stir.vowel_s))
    dry = frames_of(stir.sound, start, end + 1).sum(axis=1)
    gap = int(np.argmax(np.maximum.accumulate(dry) - dry))
    peak, wet = int(np.argmax(dry[: gap + 1])), stir.in_rooms(far, far)
    sums = [frames_of(wet, start, end + 1, db).sum(axis=1) for db in (0, _FAR_DB)]
    return [float(total[gap] / (total[peak] or 1)) for total in sums]


def boundary_table(results: Results) -> Table:
    rows = [
        [
            f"{metric}, {'reversed' if reverse else 'forwards'}",
            *(
                f"{_column(found, *c, reverse=reverse).mean():.1f} "
                f"({_mean_db(found, *c, reverse=reverse):.0f} dB)"
                for c in _CONDITIONS
            ),
        ]
        for metric, found in results.items()
        for reverse in (False, True)
    ]
    columns = ["", *("–".join(condition) for condition in _CONDITIONS)]
    return Table("Mean category boundary (and attenuation)", columns, rows)


def _boundary_plot(results: Results) -> Callable[["Axes"], None]:
    panels: dict[str, tuple[Metric, bool]] = {
        "Forwards": ("mean-to-peak", False),
        "Reversed, by the ratio": ("mean-to-peak", True),
        "Reversed, by the tails": ("tails", True),
    }

    def draw(ax: "Axes") -> None:
        for number, (title, (metric, reverse)) in enumerate(panels.items()):
            for context, colour in (("near", "C0"), ("far", "C1")):
                each = np.array(
                    [_column(results[metric], context, t, reverse=reverse) for t in ("near", "far")]
                )
                ax.errorbar(
                    [2 * number, 2 * number + 1],
                    each.mean(axis=1),
                    each.std(axis=1) / np.sqrt(each.shape[1]),
                    fmt=f"{colour}o-",
                    capsize=3,
                    label=None if number else f"{context} context",
                )
            ax.text(2 * number + 0.5, 10.8, title, ha="center")
        ax.set_xticks(range(6), ["near", "far"] * 3)
        ax.set(xlabel="Test word", ylabel="Category boundary (± standard error)", ylim=(-0.5, 11.7))
        ax.legend(loc="lower right")

    return draw
