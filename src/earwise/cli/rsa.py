"""`earwise rsa`."""

import json
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earwise.base.files import make_folder, require_destination
from earwise.cli.options import F, network_option, numbers, seed_option, worker_options
from earwise.cli.terminal import print_table, printable, progress_bar, showing_warnings

if TYPE_CHECKING:
    from earwise.brain import Maps, ModelRdms

_MODEL_FILES = (".npz", ".hdf5", ".h5")


def _choice(flag: str, choices: str, text: str) -> Callable[[F], F]:
    kinds = choices.split()
    return click.option(
        flag, type=click.Choice(kinds), default=kinds[0], show_default=True, help=text
    )


@click.command(short_help="Map models of hearing onto brain recordings.")
@click.argument("subjects", nargs=-1, required=True, metavar="SUBJECT...")
@click.option("--words", metavar="FOLDER", help="A recording for each condition, named after it.")
@click.option(
    "-o", "--output", type=Path, required=True, metavar="FOLDER", help="For maps and pictures."
)
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="FBK, L2 to L7, TRI, spectrogram, cortical, drnl, spikes, wav2vec2:N, whisper:N, or an "
    ".npz or .hdf5 file. Repeat for more. [default: FBK to TRI]",
)
@network_option
@click.option("--look-ahead", is_flag=True, help="Use the poster's network, which hears 60 ms on.")
@click.option("--mesh", metavar="FILE", help="A source space (-src.fif), or an .npz.")
@click.option("--mask", "masks", multiple=True, metavar="LABEL", help="Repeat for more.")
@click.option("--regions", is_flag=True, help="Make each --mask one patch.")
@click.option(
    "--radius", "radius_mm", type=float, metavar="MM", help="[default: 20, or adjacent sensors]"
)
@click.option("--window", "window_s", default=0.025, metavar="SECONDS", show_default=True)
@click.option(
    "--lags",
    "lags_s",
    default="0,0.25",
    callback=numbers,
    metavar="FIRST,LAST",
    show_default=True,
    help="In seconds.",
)
@click.option(
    "--frames", "n_frames", type=int, metavar="N", help="[default: those of the shortest word]"
)
@click.option("--conditions", metavar="FILE", help="Use only those it names, one on each line.")
@_choice("--distance", "correlation euclidean crossnobis", "Between responses.")
@_choice("--whitening", "diagonal full none", "For crossnobis.")
@_choice("--model-distance", "correlation euclidean", "Between activations.")
@click.option("--partial", is_flag=True, help="Partial out the other models from each.")
@click.option("--ceiling", is_flag=True, help="Also find the noise ceilings.")
@_choice("--permute", "signs conditions", "What the test permutes.")
@click.option(
    "--permutations", "n_permutations", type=int, metavar="N", help="[default: 5000, or 199]"
)
@click.option("--across-models", is_flag=True, help="Correct over all models at once.")
@click.option("--alpha", default=0.05, metavar="P", show_default=True)
@seed_option
@worker_options
@click.option("--json", "as_json", is_flag=True, help="Print each model's peak as JSON instead.")
def rsa(
    subjects: tuple[str, ...],
    output: Path,
    mesh: str | None,
    masks: tuple[str, ...],
    regions: bool,
    radius_mm: float | None,
    conditions: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find where and when each model's representation of some words fits the listeners' brains.

    Each SUBJECT is a folder of WORD-lh.stc and WORD-rh.stc files, an -epo.fif or -ave.fif file, an
    .npz, or rsatoolbox's .hdf5. After an interruption, the same command resumes.
    """
    if (masks or regions) and not mesh:
        raise click.UsageError("--mask and --regions need --mesh.")
    if len(options["lags_s"]) != 2:
        raise click.UsageError("--lags takes the first and the last, in seconds, such as 0,0.25.")

    from earwise import brain
    from earwise.base.text import read_lines
    from earwise.brain.space import RADIUS_MM

    make_folder(output)
    require_destination(output / "maps.npz", [*subjects, *options["models"], mesh or ""])
    options["conditions"] = read_lines(conditions) if conditions else None
    with showing_warnings():
        recorded = brain.read_subjects(subjects)
        if mesh:
            radius_mm = RADIUS_MM if radius_mm is None else radius_mm
            space = brain.read_space(mesh, masks, radius_mm=radius_mm, regions=regions)
        else:
            space = brain.space_of(recorded, radius_mm=radius_mm)
        own = ("models", "words", "network", "look_ahead", "model_distance")
        shared = {name: options[name] for name in ("n_frames", "conditions", "jobs")}
        models = _models(**{name: options.pop(name) for name in own}, **shared)
        with progress_bar("searchlight") as progress:
            maps = brain.rsa(
                models,
                recorded,
                space,
                checkpoint=output / "checkpoint.npz",
                progress=progress,
                **options,
            )
        maps.export(output, keep=masks)
    _present(maps, output, options["across_models"], as_json)


def _models(
    models: tuple[str, ...],
    words: str | None,
    network: str | None,
    look_ahead: bool,
    model_distance: Any,
    **options: Any,
) -> list["ModelRdms"]:
    from earwise import brain
    from earwise.phones.network import LAYERS, SpeechNetwork

    given = [n for m in models or LAYERS for n in ([m] if os.path.isfile(m) else m.split(","))]
    files = [name for name in given if name.lower().endswith(_MODEL_FILES)]
    names = [name for name in given if name not in files]
    if bool(names) != bool(words):
        raise click.UsageError("Give --words for models that listen, and not for files alone.")
    if network and look_ahead:
        raise click.UsageError("Give --network or --look-ahead, not both.")
    found = [model for file in files for model in brain.read_models(file, distance=model_distance)]
    if not words:
        return found
    hearer = (
        SpeechNetwork.load(network) if network else SpeechNetwork.default(causal=not look_ahead)
    )
    with progress_bar(Path(words).name or words) as progress:
        options |= {"network": hearer, "distance": model_distance, "progress": progress}
        return brain.model_rdms(words, [name.strip() for name in names], **options) + found


def _present(maps: "Maps", output: Path, across_models: bool, as_json: bool) -> None:
    fits, rows = maps.fits, []
    for peak, ahead_s in zip(maps.peaks, fits.look_ahead_s.tolist(), strict=True):
        if as_json:
            values = peak._asdict() | {"look_ahead_s": ahead_s}
            known = {
                k: None if isinstance(v, float) and not math.isfinite(v) else v
                for k, v in values.items()
            }
            click.echo(json.dumps(known))
        ahead = f"{1000 * ahead_s:g}".replace("inf", "all").replace("nan", "unknown")
        figures = (
            f"{1000 * peak.lag_s:g} {peak.r:.4f} {peak.t:.2f} {peak.p:.2g} {peak.size} {ahead}"
        )
        rows.append([peak.model, peak.place, *figures.split()])
    if as_json:
        return
    columns = ["Model", "Place", "Lag, ms", "r", "t", "p", "Most places", "Ahead, ms"]
    print_table(f"Peaks of fit in {len(fits.subjects)} subjects", columns, rows)
    over = "place, lag and model" if across_models else "place and lag, within each model"
    click.echo(f"p is corrected over {over}, by permuting {maps.permute}.")
    if maps.permute == "signs":
        click.echo("That holds for these words; --permute conditions tests for other words too.")
    click.echo(f"Most places: the most at one lag with a p of {maps.alpha:g} or less.")
    click.echo(printable(f"The maps and pictures are in {output}"))
