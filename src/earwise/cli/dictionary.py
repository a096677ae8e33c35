"""`earwise dictionary`."""

from pathlib import Path
from typing import Any

import click

from earwise.base.files import require_model_destination
from earwise.cli.options import seed_option
from earwise.cli.terminal import printable, progress_bar, showing_warnings
from earwise.sound.folders import find_recordings


@click.command(short_help="Learn what a source sounds like, for `separate`.")
@click.argument("paths", nargs=-1, required=True, metavar="EXAMPLE...")
@click.option("-o", "--output", type=Path, required=True, metavar="FILE")
@click.option(
    "--method", type=click.Choice(["exemplars", "nmf"]), default="exemplars", show_default=True
)
@click.option(
    "--atoms", "n_atoms", type=int, metavar="N", help="[default: 400 exemplars, or 50 for nmf]"
)
@click.option(
    "--frames", "n_frames", default=3, metavar="N", show_default=True, help="In each atom."
)
@seed_option
def dictionary(paths: tuple[str, ...], output: Path, **options: Any) -> None:
    """Learn a dictionary from dry recordings of one source alone: files, or folders of them."""
    from earwise.codes.dictionary import learn_dictionary

    recordings = find_recordings(paths)
    require_model_destination(output, recordings)
    with showing_warnings(), progress_bar("learning") as progress:
        learned = learn_dictionary(recordings, progress=progress, **options)
    learned.save(output)
    click.echo("{}\t{} atoms of {} frames".format(printable(str(output)), *learned.atoms.shape))
