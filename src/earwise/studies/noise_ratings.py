"""Measures of noise against listeners' ratings, and the two claims that rest on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from earwise.base.pictures import plain
from earwise.errors import EarwiseError
from earwise.noise.evaluation import N_COEFFICIENTS, Agreement, agreement, p_value, rmse_star
from earwise.noise.intrusiveness import intrusiveness
from earwise.studies.claims import Claim, Table
from earwise.studies.ratings import RatedClip

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DENSITY, SCORE = "Spike density, D5", "earwise's score"
RIVALS = {"Level, dB(A)": "level_dba", "Mean loudness": "loudness_sone", "Loudness, N5": "n5_sone"}
_MEASURES = {
    **RIVALS,
    DENSITY: "spikes_per_s",
    "Spike density, D95": "least_spikes_per_s",
    SCORE: "intrusiveness",
}
_RESAMPLES = 500


@dataclass(frozen=True)
class Comparison:
    """Several measures of one set of clips."""

    name: str
    clips: Sequence[RatedClip]
    values: dict[str, np.ndarray]

    @classmethod
    def measure(
        cls, name: str, clips: Sequence[RatedClip], advance: Callable[[], None] = lambda: None
    ) -> "Comparison":
        """Measure each clip from its file alone, in the pauses that the detector finds."""
        rows = []
        for clip in clips:
            noise = intrusiveness(clip.path, code_everything=True)
            rows.append([getattr(noise, attribute) for attribute in _MEASURES.values()])
            if None in rows[-1]:
                raise EarwiseError(f"{clip.path}: it is silent, or too loud to measure.")
            advance()
        return cls(name, clips, dict(zip(_MEASURES, np.array(rows).T, strict=True)))

    @property
    def ratings(self) -> np.ndarray:
        return np.array([clip.rating for clip in self.clips])

    @property
    def ci95(self) -> np.ndarray:
        return np.array([clip.ci95 for clip in self.clips])

    def fit(self, measure: str, chosen: np.ndarray | slice = slice(None)) -> Agreement:
        rising = measure.endswith("score")
        return agreement(
            self.values[measure][chosen], self.ratings[chosen], self.ci95[chosen], rising=rising
        )

    def table(self) -> Table:
        """Intervals come from redrawing whole conditions, since the clips of one are alike."""
        conditions = np.array([clip.condition for clip in self.clips])
        groups = [np.flatnonzero(conditions == name) for name in dict.fromkeys(conditions)]
        picks = np.random.default_rng(0).integers(len(groups), size=(_RESAMPLES, len(groups)))
        draws = [np.concatenate([groups[i] for i in pick]) for pick in picks]
        density, rows = self.fit(DENSITY), []
        for measure in self.values:
            fit = self.fit(measure)
            redrawn = [self.fit(measure, d).rmse_star for d in draws if len(d) > N_COEFFICIENTS]
            low, high = np.percentile(redrawn, [2.5, 97.5])
            p = (
                f"{p_value(density, fit, n_comparisons=len(RIVALS)):.3f}"
                if measure in RIVALS
                else ""
            )
            rows.append(
                [
                    measure,
                    f"{fit.rmse_star:.3f}",
                    f"{low:.3f}–{high:.3f}",
                    f"{fit.rmse:.3f}",
                    f"{fit.pearson_r:.3f}",
                    p,
                ]
            )
            if measure.endswith("score"):
                errors = self.ratings - self.values[measure]
                star, rmse = (rmse_star(errors, widths, 0) for widths in (self.ci95, 0 * errors))
                rows.append([f"{measure}, unmapped", f"{star:.3f}", "", f"{rmse:.3f}", "", ""])
        columns = ["Measure", "rmse*", "95% interval", "rmse", "r", "p, D5 is better"]
        return Table(f"{self.name}: {len(self.clips)} clips", columns, rows)


def rating_claims(comparisons: Sequence[Comparison]) -> list[Claim]:
    tracking, beating, tracks, beats = [], [], [], []
    for comparison in comparisons:
        density, rivals = comparison.fit(DENSITY), {name: comparison.fit(name) for name in RIVALS}
        p = max(p_value(density, rival, n_comparisons=len(RIVALS)) for rival in rivals.values())
        errors = ", ".join(f"{name} {fit.rmse_star:.3f}" for name, fit in rivals.items())
        tracking.append(f"{comparison.name}: r = {density.pearson_r:.3f}")
        beating.append(
            f"{comparison.name}: rmse* {density.rmse_star:.3f} against {errors}; p = {p:.3f}"
        )
        tracks.append(density.pearson_r > 0.9)
        beats.append(p < 0.01)

    def draw(ax: "Axes") -> None:
        for comparison in comparisons:
            x, fitted = comparison.values[DENSITY], comparison.fit(DENSITY).predicted
            ax.scatter(x, comparison.ratings, s=12, label=plain(comparison.name))
            ax.plot(np.sort(x), fitted[np.argsort(x)])
        ax.set(xlabel="D5 (spikes/s)", ylabel="Mean rating")
        ax.legend()

    lacking = "Needs rated clips (--ratings); the authors' own are not public"
    return [
        Claim(
            "tracks-ratings",
            "Spike density follows listeners' ratings (r > 0.9 after mapping, in every set)",
            "Highly correlated",
            "; ".join(tracking) or lacking,
            all(tracks) if comparisons else None,
            draw if comparisons else None,
        ),
        Claim(
            "beats-level-and-loudness",
            "Spike density predicts ratings better than dB(A) and loudness (p < 0.01, in any set)",
            "Errors of 0.087, 0.117 and 0.231, against 0.191, 0.206 and 0.197 for the best rival",
            "; ".join(beating) or lacking,
            any(beats) if comparisons else None,
        ),
    ]
