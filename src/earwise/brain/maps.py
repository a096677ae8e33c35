"""The result of an analysis: corrected maps of each model's fit over place and lag."""

import dataclasses
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from earwise.base.archive import load_archive, save_archive
from earwise.base.arguments import require_choice
from earwise.base.pictures import Pictured, new_axes
from earwise.brain import pictures
from earwise.brain.enhancement import Enhancer
from earwise.brain.exports import export
from earwise.brain.fits import Fits
from earwise.brain.inference import corrected, group_test, t_of
from earwise.brain.space import Space
from earwise.errors import EarwiseError, EarwiseWarning

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Permute = Literal["signs", "conditions"]

_FORMAT = "brain maps", 1
_FLOAT32_ROUNDING = 1e-5


class Peak(NamedTuple):
    """A model's best fit among those that are significant, or if none is, its least p.

    `size` is the most places that are significant at one lag.
    """

    model: str
    place: str
    lag_s: float
    r: float
    t: float
    p: float
    size: int


@dataclass(frozen=True, eq=False)
class Maps(Pictured):
    """Where and when each model fits. Every map has the shape (n_models, n_patches, n_lags).

    Attributes
    ----------
    fits : Fits
        Each subject's maps, the axes, and any noise ceiling.
    t, tfce : ndarray
        Over subjects; NaN if there is only one.
    p : ndarray
        One-tailed, and corrected over place and lag.
    null : ndarray, shape (n_permutations, n_models)
        The greatest statistic under each permutation, the data as they are first.
    permute : "signs" or "conditions"
        Which permutation; the statistic is `tfce` for the first and `r` for the second.
    alpha : float
        What is significant has a `p` of at most this.
    """

    fits: Fits
    t: np.ndarray = field(repr=False)
    tfce: np.ndarray = field(repr=False)
    p: np.ndarray = field(repr=False)
    null: np.ndarray = field(repr=False)
    permute: Permute
    alpha: float

    @classmethod
    def of(
        cls, fits: Fits, *, alpha: float = 0.05, across_models: bool = False, **options: Any
    ) -> "Maps":
        """Test `fits`: against its shuffles if it has any, and otherwise by `group_test`."""
        require_alpha(alpha)
        if len(fits.shuffled):
            r = fits.r.mean(axis=0)
            null = np.vstack([r.max(axis=(1, 2)), fits.shuffled])
            t = scores = np.full_like(r, np.nan)
            if len(fits.r) > 1:
                enhancer = Enhancer(fits.space.edges, r.shape[1], r.shape[2], options.get("step"))
                t = t_of(fits.r)
                scores = np.array([enhancer.scores(each) for each in t])
            p = corrected(r, null, across_models, _FLOAT32_ROUNDING)
            maps = cls(fits, t, scores, p, null, "conditions", alpha)
        else:
            test = group_test(fits.r, fits.space.edges, across_models=across_models, **options)
            maps = cls(fits, *test, "signs", alpha)
        if alpha * len(maps.null) < 1:
            message = (
                f"Nothing can reach p ≤ {alpha:g}: with {len(fits.r)} subjects and "
                f"{len(maps.null):,} permutations, the least p is {1 / len(maps.null):.2g}."
            )
            warnings.warn(message, EarwiseWarning, stacklevel=2)
        return maps

    @property
    def r(self) -> np.ndarray:
        """The mean correlation over subjects, shape (n_models, n_patches, n_lags)."""
        return self.fits.r.mean(axis=0)

    @property
    def significant(self) -> np.ndarray:
        """Where `p` is at most `alpha`, shape (n_models, n_patches, n_lags)."""
        return self.p <= self.alpha

    def sizes(self, hemisphere: str | None = None) -> np.ndarray:
        """How many places are significant, shape (n_models, n_lags)."""
        rows = self.fits.space.rows_of(hemisphere) if hemisphere else slice(None)
        return self.significant[:, rows].sum(axis=1)

    @property
    def peaks(self) -> list[Peak]:
        """Each model's best significant fit, or if it has none, its least p.

        Each is (model, place, lag_s, r, t, p, size), where `size` is the most places that are
        significant at one lag.
        """
        fits, r, peaks = self.fits, self.r, []
        significant, sizes = self.significant, self.sizes()
        for number, scores in enumerate(self.tfce if self.permute == "signs" else r):
            if (sure := significant[number]).any():
                scores = np.where(sure, r[number], -np.inf)
            row, lag = np.unravel_index(scores.argmax(), scores.shape)
            values = (float(each[number, row, lag]) for each in (r, self.t, self.p))
            where = fits.models[number], fits.space.names[row], float(fits.lags_s[lag])
            peaks.append(Peak._make([*where, *values, int(sizes[number].max())]))
        return peaks

    def contrast(self, better: str, worse: str, **options: Any) -> "Maps":
        """Test where one model fits better than another, by flipping the paired differences.

        `better` and `worse` are the models' names, and `options` are those of `Maps.of`.
        """
        fits = self.fits
        for name in (better, worse):
            require_choice("A model", name, fits.models)
        pair = [fits.models.index(better), fits.models.index(worse)]
        difference = dataclasses.replace(
            fits,
            r=fits.r[:, pair[:1]] - fits.r[:, pair[1:]],
            models=(f"{better} − {worse}",),
            look_ahead_s=fits.look_ahead_s[pair].max(keepdims=True),
            resemblance=np.ones((1, 1)),
            ceiling=None,
            shuffled=np.zeros((0, 1)),
        )
        return Maps.of(difference, alpha=options.pop("alpha", self.alpha), **options)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each model's significant places, at the lag where they are most."""
        pictures.draw_places(ax := ax or new_axes(), self.fits, self.r, self.significant)
        return ax

    def plot_sizes(self, ax: "Axes | None" = None, hemisphere: str | None = None) -> "Axes":
        """Draw the number of significant places against the lag, for `lh`, `rh` or all."""
        pictures.draw_sizes(ax := ax or new_axes(), self.fits, self.sizes(hemisphere), hemisphere)
        return ax

    def plot_peaks(self, ax: "Axes | None" = None, hemisphere: str | None = None) -> "Axes":
        """Draw each model's greatest number of significant places, for `lh`, `rh` or all."""
        rows = self.fits.space.rows_of(hemisphere) if hemisphere else slice(None)
        shown = np.where(self.significant, self.r, np.nan)[:, rows]
        pictures.draw_peaks(ax := ax or new_axes(), self.fits, shown, hemisphere)
        return ax

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to an `.npz`. `export` writes it for other programs."""
        space = {f"space_{name}": value for name, value in self.fits.space.to_arrays().items()}
        arrays = vars(self) | vars(self.fits) | space
        kept = {n: v for n, v in arrays.items() if v is not None and n not in ("fits", "space")}
        save_archive(path, *_FORMAT, kept)

    def export(
        self, folder: str | os.PathLike[str], *, keep: Iterable[str | os.PathLike[str]] = ()
    ) -> None:
        """Write `maps.npz`, tables, the pictures, and on a mesh, `.stc` and `.label` files.

        What an earlier export wrote there for other models or hemispheres is removed, unless it has
        been changed since, or is among the paths to `keep`.
        """
        export(self, folder, keep)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Maps":
        """Read a file that `save` wrote, such as the `maps.npz` of `earwise rsa`."""
        return load_archive(path, *_FORMAT, cls._from_arrays)

    @classmethod
    def _from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Maps":
        fits = Fits(
            arrays["r"],
            tuple(arrays["subjects"].tolist()),
            tuple(arrays["models"].tolist()),
            Space.from_arrays({name.removeprefix("space_"): each for name, each in arrays.items()}),
            arrays["lags_s"],
            arrays["look_ahead_s"],
            arrays["resemblance"],
            arrays.get("ceiling"),
            arrays["shuffled"],
        )
        t, scores, p, null = (arrays[name] for name in ("t", "tfce", "p", "null"))
        return cls(fits, t, scores, p, null, arrays["permute"].item(), float(arrays["alpha"]))


def require_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise EarwiseError(f"alpha must be between 0 and 1, got {alpha}.")
