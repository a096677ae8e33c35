"""The whole analysis: models, then the searchlight, then the test."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from earwise.base.arguments import require_choice, require_count
from earwise.brain.fits import searchlight
from earwise.brain.inference import MOST_PERMUTATIONS, N_FLIPS
from earwise.brain.maps import Maps, Permute, require_alpha
from earwise.brain.models import ModelRdms
from earwise.brain.reading import read_subjects, space_of
from earwise.brain.space import Space
from earwise.brain.stages import model_rdms
from earwise.brain.subjects import Subject
from earwise.errors import EarwiseError

_N_PERMUTATIONS = {"signs": N_FLIPS, "conditions": 199}


def rsa(
    models: ModelRdms | Sequence[ModelRdms] | str | os.PathLike[str],
    subjects: Subject | str | os.PathLike[str] | Iterable[Subject | str | os.PathLike[str]],
    space: Space | None = None,
    *,
    permute: Permute = "signs",
    n_permutations: int | None = None,
    across_models: bool = False,
    alpha: float = 0.05,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> Maps:
    """From words or models, and recordings of listeners, to corrected maps.

    Parameters
    ----------
    models : ModelRdms, several, or a folder of words
        A folder is played to the speech network, and its eight layers are the models.
    subjects : Responses, Dissimilarities or paths, as `read_subjects` takes them
    space : Space, optional
        By default the sensors of MNE's files, or else each location as a region.
    permute : "signs" or "conditions"
        Flipping signs asks whether the fit holds in other listeners hearing these words. Shuffling
        conditions asks whether it is more than a chance resemblance among them, and is slower.
    n_permutations : int, optional
        By default 5,000 flips or 199 shuffles.
    across_models : bool
        Correct over all models at once, rather than within each.
    alpha : float
    seed, jobs, **options
        As for `searchlight`.
    """
    require_choice("permute", permute, _N_PERMUTATIONS)
    require_alpha(alpha)
    n = _N_PERMUTATIONS[permute] if n_permutations is None else n_permutations
    require_count("n_permutations", n, 1, MOST_PERMUTATIONS)
    recorded = read_subjects(subjects)
    if permute == "signs" and len(recorded) < 2:
        raise EarwiseError("Flipping signs needs 2 or more subjects; for one, permute conditions.")
    if isinstance(models, str | os.PathLike):
        chosen: dict[str, Any] = {name: options.get(name) for name in ("n_frames", "conditions")}
        models = model_rdms(models, jobs=jobs, **chosen)
    options["n_shuffles"] = n * (permute == "conditions")
    fits = searchlight(
        models, recorded, space or space_of(recorded), seed=seed, jobs=jobs, **options
    )
    return Maps.of(
        fits, alpha=alpha, across_models=across_models, n_permutations=n, seed=seed, jobs=jobs
    )
