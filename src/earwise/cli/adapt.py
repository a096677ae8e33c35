"""`earwise adapt`."""

from pathlib import Path
from typing import Any

import click

from earwise.base.files import require_model_destination
from earwise.cli.options import seed_option
from earwise.cli.terminal import printable, progress_bar, showing_warnings
from earwise.sound.folders import find_recordings


@click.command(short_help="Retune the speech detector to your own noise.")
@click.argument("paths", nargs=-1, required=True, metavar="NOISE...")
@click.option(
    "-o", "--output", type=Path, required=True, metavar="MODEL", help="For listen --model."
)
@click.option(
    "--speech", multiple=True, metavar="PATH", help="Clean speech to mix in. [default: built in]"
)
@click.option(
    "--labels",
    multiple=True,
    metavar="PATH",
    help="Where the recordings hold speech: .rttm, .TextGrid, Audacity .txt or .csv, or a folder.",
)
@click.option(
    "--retune",
    type=click.Choice(["filters", "read-out", "both"]),
    default="both",
    show_default=True,
)
@click.option("--model", metavar="FILE", help="Start from another detector than the built-in one.")
@seed_option
def adapt(
    paths: tuple[str, ...],
    output: Path,
    speech: tuple[str, ...],
    labels: tuple[str, ...],
    **options: Any,
) -> None:
    """Retune the detector from 15 s or more of background: files, or folders of them.

    Recordings that --labels describes may hold speech too, and it is learned as labelled. If
    retuning does not help, MODEL is the detector that it started from.
    """
    from earwise.sound.pairing import label_files, pair_labels
    from earwise.speech.adapting import MIXED, adapt

    recordings, voices, files = find_recordings(paths), find_recordings(speech), label_files(labels)
    require_model_destination(output, [*recordings, *voices, *map(str, files)])
    labelled = pair_labels(recordings, files)
    background = [path for path in recordings if path not in labelled]
    with showing_warnings(), progress_bar("adapting") as progress:
        detector = adapt(
            background,
            labelled=labelled,
            speech=voices or None,
            progress=progress,
            **options,
        )
    detector.save(output)

    click.echo(f"{'Equal error rate, on sound it did not fit':<44}{'before':>8}{'after':>8}")
    for name, (before, after) in detector.errors.items():
        click.echo(f"  {name:<42}{before:>8.1%}{after:>8.1%}")
    if MIXED in detector.errors and not voices:
        click.echo("The voices were synthetic. Real ones gain less, unless you give --speech.")
    if detector.helped:
        click.echo(
            printable(f"Wrote the retuned detector. Use it with: earwise listen --model {output}")
        )
    else:
        click.echo(printable(f"Retuning did not help, so {output} holds the original detector."))
