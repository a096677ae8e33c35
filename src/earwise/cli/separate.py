"""`earwise separate`."""

import contextlib
from pathlib import Path
from typing import Any

import click

from earwise.base.files import make_folder, require_destination
from earwise.cli.options import head_option, numbers
from earwise.cli.terminal import complain, printable, progress_bar, showing_warnings


def _directions(
    _context: object, _option: object, texts: tuple[str, ...]
) -> list[tuple[float, ...]] | None:
    try:
        places = " ".join(texts).replace(",", " ").replace("−", "-").replace("°", "").split()
        return [tuple(map(float, place.split(":"))) for place in places] or None
    except ValueError:
        raise click.BadParameter("give degrees, such as 90,0,-90, or 90:30 for 30 up.") from None


@click.command(short_help="Write each source of a mixture to a file of its own.")
@click.argument("mixture")
@click.option(
    "-o",
    "--output",
    type=Path,
    default=".",
    metavar="FOLDER",
    help="For NAME.1.wav, NAME.2.wav, ... [default: this folder]",
)
@click.option("--sources", "n_sources", type=int, metavar="N", help="How many. [default: counted]")
@click.option(
    "--directions",
    multiple=True,
    callback=_directions,
    metavar="AZ[:EL],...",
    help="In degrees; 90 is left. [default: found]",
)
@click.option(
    "--dictionary",
    "dictionaries",
    multiple=True,
    metavar="FILE",
    help="From `earwise dictionary`; once for each source, or once for all. [default: speech]",
)
@head_option
@click.option(
    "--ears",
    type=click.Choice(["both", "left", "right"]),
    help="[default: both, if the channels differ]",
)
@click.option(
    "--solver", type=click.Choice(["kl", "l1", "l1-exact", "l2"]), default="kl", show_default=True
)
@click.option(
    "--noise", default=0.1, show_default=True, help="The share that l1 may leave unexplained."
)
@click.option(
    "--expect",
    "expectation",
    callback=numbers,
    metavar="N,...",
    help="For each source; 2 halves its cost.",
)
def separate(mixture: str, output: Path, **options: Any) -> None:
    """Separate talkers, or other sources that stay in place, in a mono or stereo recording.

    The files have the mixture's length, rate and channels, and sum to it. A mono recording needs
    a dictionary for each source, or measured head filters.
    """
    from earwise.separation.places import MOST_SOURCES
    from earwise.separation.request import request
    from earwise.separation.separate import separating
    from earwise.sound.marks import is_cut, mark_of, require_replaceable
    from earwise.sound.writing import writing

    inputs = [mixture, *options["dictionaries"], *filter(None, [options["head"]])]
    with (
        showing_warnings(),
        progress_bar(Path(mixture).name) as progress,
        contextlib.ExitStack() as files,
    ):
        asked = request(**options)
        recording, plan, blocks = files.enter_context(separating(mixture, asked, progress))
        possible = [output / f"{Path(mixture).stem}.{n + 1}.wav" for n in range(MOST_SOURCES)]
        paths, mark = possible[: len(plan.directions)], mark_of(mixture)
        make_folder(output)
        for path in paths:
            require_destination(path, inputs)
            require_replaceable(path, mark)
        form = recording.rate_hz, recording.n_channels
        writers = [files.enter_context(writing(path, *form, comment=mark)) for path in paths]
        for block in blocks:
            for append, samples in zip(writers, block, strict=True):
                append(samples)

    heard = "both ears" if plan.ears == "both" else f"the {plan.ears} ear"
    errors_deg = asked.errors_deg(plan.directions)
    for path, direction, error_deg in zip(paths, plan.directions, errors_deg, strict=True):
        where = "" if direction is None else f"from {direction}, "
        where += f"{error_deg:.1f}° off the nearest measured, " * (error_deg >= 0.05)
        click.echo(f"{printable(str(path))}\t{where}by {heard}")
    for older in possible[len(paths) :]:
        if older.is_file() and is_cut(older, mark):  # from a run that found more sources
            older.unlink()
    if plan.unmet_share:
        complain(
            "warning", f"{plan.unmet_share:.0%} of the frames could not be fitted within --noise."
        )
