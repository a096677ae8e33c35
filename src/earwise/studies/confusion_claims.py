"""The poster's claims about confusion tables: its own, and our recognisers'."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from earwise.reverb.confusions import chi_squared, phi_squared
from earwise.studies import four_words, poster_tables
from earwise.studies.claims import Claim, Table
from earwise.studies.poster_tables import CONDITIONS, LISTENERS, WORDS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMES = ["–".join(condition) for condition in CONDITIONS]
_LIKE_LISTENERS = 0.1
_N_COMPARISONS = 5  # not printed; it is the Bonferroni factor that gives the printed p


def phis(table: np.ndarray) -> np.ndarray:
    """Each row's Φ² against the listeners, shape (condition, word)."""
    rows = zip(LISTENERS.reshape(-1, 4), table.reshape(-1, 4), strict=True)
    return np.reshape([phi_squared(*pair) for pair in rows], (-1, 4))


def _correct(table: np.ndarray) -> np.ndarray:
    return 100 * np.trace(table, axis1=1, axis2=2) / table.sum(axis=(1, 2))


def _false_sirs(table: np.ndarray) -> np.ndarray:
    return table[:, 1:, 0].sum(axis=1)


def _compensates(table: np.ndarray) -> bool:
    (near_near, near_far, far_far), false = _correct(table), _false_sirs(table)
    return bool(near_near > far_far > near_far and false[1] > max(false[0], false[2]))


def _described(table: np.ndarray) -> str:
    percents = ", ".join(f"{n} {x:.0f}%" for n, x in zip(_NAMES, _correct(table), strict=True))
    return f"{percents} correct; false 'sir' {', '.join(map(str, _false_sirs(table)))}"


def printed_claims() -> list[Claim]:
    """These recompute the poster's statements from the counts that it prints."""
    from scipy.special import chdtrc

    efferent, selection = phis(poster_tables.EFFERENT), phis(poster_tables.SELECTION)
    printed = np.array([poster_tables.EFFERENT_PHI, poster_tables.SELECTION_PHI])
    worst = np.abs(printed - [efferent, selection]).max()
    same, apart = phi_squared([3, 1, 0, 0], [3, 1, 0, 0]), phi_squared([3, 1, 0, 0], [0, 0, 2, 2])
    errors = LISTENERS.sum(axis=(1, 2)) - np.trace(LISTENERS, axis1=1, axis2=2)
    false = _false_sirs(LISTENERS)
    among_stops = LISTENERS[2, 1:, 1:].sum() - np.trace(LISTENERS[2, 1:, 1:])
    sirs = LISTENERS[1:, :, 0].sum(axis=1)
    chi = chi_squared(np.c_[sirs, LISTENERS[1:].sum(axis=(1, 2)) - sirs])
    p = _N_COMPARISONS * chdtrc(1, chi)
    return [
        Claim(
            "phi-squared",
            "The 24 printed Φ² follow from the printed counts, and Φ² runs from 0 to 1",
            "24 values to four places",
            f"Largest difference {worst:.6f}; identical rows {same:g}; disjoint rows {apart:g}",
            bool(worst <= 0.00005 and np.allclose([same, apart], [0, 1])),
        ),
        Claim(
            "listeners-compensate",
            "Listeners err more on a far word, and less again when its context is far too",
            "Errors reduced when the context was similarly reverberated",
            f"From the printed counts: {_described(LISTENERS)}",
            _compensates(LISTENERS),
        ),
        Claim(
            "errors-are-sir",
            "Most of the listeners' errors at near–far are 'sir'",
            "Most",
            f"From the printed counts: {false[1]} of {errors[1]}",
            bool(false[1] > errors[1] / 2),
        ),
        Claim(
            "stops-stay-confused",
            "At far–far, listeners confuse 'skur', 'spur' and 'stir' more than they hear 'sir'",
            "Confusions persisted",
            f"From the printed counts: {among_stops} among those words, against {false[2]}",
            bool(among_stops > false[2]),
        ),
        Claim(
            "significance",
            "Listeners say 'sir' less at far–far than at near–far",
            "χ² = 8.007, p = 0.023",
            f"From the printed counts: χ² = {chi:.3f}; p = {p:.3f}, if corrected for 5 comparisons",
            bool(round(chi, 3) == 8.007 and round(p, 3) == 0.023),
        ),
        Claim(
            "printed-selection-fits",
            "The poster's near/far recogniser resembles listeners, in every row",
            "Φ² < 0.1",
            f"From the printed counts: the largest Φ² is {selection.max():.4f}",
            bool(selection.max() < _LIKE_LISTENERS),
        ),
        Claim(
            "printed-efferent-misfits",
            "The poster's efferent recogniser does not, in most rows",
            "A lack of similarity",
            f"From the printed counts: {np.sum(efferent > _LIKE_LISTENERS)} of 12 Φ² exceed 0.1",
            bool(np.mean(efferent > _LIKE_LISTENERS) > 0.5),
        ),
    ]


def recogniser_claims(tables: Mapping[str, np.ndarray]) -> list[Claim]:
    ours, efferent = tables[four_words.ESTIMATED], tables[four_words.EFFERENT]
    mean, seen, theirs = (
        phis(table).mean() for table in (ours, tables[four_words.ON_TEST_MATERIAL], efferent)
    )
    return [
        Claim(
            "mismatch-confuses",
            "The near/far recogniser does best at near–near and worst at near–far, where it most "
            "often hears a false 'sir' (α from the context; test voice left out)",
            _described(poster_tables.SELECTION),
            _described(ours),
            _compensates(ours),
            _bars({"Listeners": LISTENERS, **tables}),
        ),
        Claim(
            "selection-fits",
            "Our near/far recogniser resembles listeners (mean Φ² < 0.1; test voice left out)",
            f"Mean Φ² {poster_tables.SELECTION_PHI.mean():.3f}, adapted on the test material",
            f"Mean Φ² {mean:.3f}; {seen:.3f} when adapted on the test material",
            bool(mean < _LIKE_LISTENERS),
        ),
        Claim(
            "efferent-fits-worse",
            "Our efferent recogniser is further from listeners than the near/far one",
            f"Mean Φ² {poster_tables.EFFERENT_PHI.mean():.3f}",
            f"Mean Φ² {theirs:.3f}; {_described(efferent)}",
            bool(theirs > mean),
        ),
    ]


def confusion_tables(tables: Mapping[str, np.ndarray]) -> list[Table]:
    """An overview of every recogniser, then the poster's two in full."""
    overview = [
        [name, *(f"{x:.0f}" for x in _correct(table)), f"{phis(table).mean():.3f}"]
        for name, table in {"Listeners": LISTENERS, **tables}.items()
    ]
    shown = [Table("Four words: percent correct", ["", *_NAMES, "Mean Φ²"], overview)]
    for name in (four_words.ESTIMATED, four_words.EFFERENT):
        rows = [
            [_NAMES[c] * (w == 0), WORDS[w], *map(str, tables[name][c, w]), f"{phi:.3f}"]
            for (c, w), phi in np.ndenumerate(phis(tables[name]))
        ]
        shown.append(Table(f"{name}: answers", ["", "Spoken", *WORDS, "Φ²"], rows))
    return shown


def _bars(tables: Mapping[str, np.ndarray]) -> Callable[["Axes"], None]:
    def draw(ax: "Axes") -> None:
        width = 0.8 / len(tables)
        for number, (name, table) in enumerate(tables.items()):
            places = np.arange(3) - 0.4 + width * (number + 0.5)
            ax.bar(places, _correct(table), width, label=name)
        ax.set_xticks(range(3), _NAMES)
        ax.set(xlabel="Context–test word", ylabel="Percent correct", ylim=(0, 100))
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return draw
