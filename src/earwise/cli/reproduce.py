"""`earwise reproduce`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from earwise.base.files import make_folder
from earwise.cli.options import F, head_option, network_option, room_options, seed_option
from earwise.cli.terminal import print_table, printable, progress_bar, showing_warnings

if TYPE_CHECKING:
    from earwise.studies.claims import Study

_VERDICTS = {
    True: ("holds", "green"),
    False: ("does not hold", "red"),
    None: ("not tested", "yellow"),
}
_SPEECH = click.option(
    "--speech", metavar="FOLDER", help="Clean speech: a subfolder, or a file, for each talker."
)


@click.group(short_help="Check a paper's claims by running its model.")
def reproduce() -> None:
    """Check a paper's claims by running its model."""


def _study(command: F) -> F:
    """The options that `_run` takes."""
    figures = click.option(
        "--figures", type=Path, metavar="FOLDER", help="Also draw the claims, as ID.png."
    )
    as_json = click.option(
        "--json", "as_json", is_flag=True, help="Print the claims as a JSON list instead."
    )
    return figures(as_json(command))


@reproduce.command(short_help="Spike density and noise (Ullmann and Bourlard).")
@click.option("--ratings", metavar="CSV", help="Rated clips: the columns path, rating and ci95.")
@_study
def intrusiveness(**options: Any) -> None:
    """Check Ullmann and Bourlard's claims for spike density as a measure of noise."""
    from earwise.studies import intrusiveness

    _run("intrusiveness", intrusiveness.reproduce, **options)


@reproduce.command(short_help="Compensation for reverberation (Beeston, Brown and Watkins).")
@click.option(
    "--utterances", metavar="FOLDER", help="With an index.csv: file, voice, context, word, text."
)
@room_options
@click.option(
    "--low-pass",
    "low_pass_hz",
    default=4000.0,
    metavar="HZ",
    show_default=True,
    help="For the four-word task.",
)
@_study
def reverberation(lexicon: str | None, **options: Any) -> None:
    """Check Beeston, Brown and Watkins' claims for two models of compensation for reverberation."""
    from earwise.phones.lexicon import Lexicon
    from earwise.studies import reverberation

    _run("reverberation", reverberation.reproduce, lexicon=Lexicon(lexicon), **options)


@reproduce.command(short_help="Adaptive receptive fields (Bellur, Carlin and Elhilali).")
@_SPEECH
@click.option("--noise", metavar="FOLDER", help="Recordings without speech.")
@seed_option
@_study
def adaptation(**options: Any) -> None:
    """Check Bellur, Carlin and Elhilali's claims for receptive fields that adapt to a task."""
    from earwise.studies import adaptation

    _run("adaptation", adaptation.reproduce, **options)


@reproduce.command(short_help="Sparse separation (Pearlmutter, Asari and Zador).")
@_SPEECH
@head_option
@_study
def separation(**options: Any) -> None:
    """Check Pearlmutter, Asari and Zador's claims for separating sources with one ear."""
    from earwise.studies import separation

    _run("separation", separation.reproduce, **options)


@reproduce.command(short_help="A speech network and the brain (Wingfield et al.).")
@click.option("--speech", metavar="FOLDER", help="English with transcripts, by unseen talkers.")
@click.option(
    "--brain", "data", metavar="FOLDER", help="With baek/, images92.npz and mesh.npz, or some."
)
@network_option
@_study
def brain(**options: Any) -> None:
    """Check Wingfield et al.'s claims for a speech network's layers and auditory cortex."""
    from earwise.studies import brain

    _run("brain", brain.reproduce, **options)


def _run(
    name: str, check: Callable[..., "Study"], figures: Path | None, as_json: bool, **options: Any
) -> None:
    if figures:
        make_folder(figures)
    with showing_warnings(), progress_bar(name) as progress:
        study = check(progress=progress, **options)
    _present(study, figures, as_json)


def _present(study: "Study", figures: Path | None, as_json: bool) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    from earwise.base.pictures import save_picture

    for claim in study.claims:
        if figures and claim.draw:
            save_picture(figures / f"{claim.id}.png", claim.draw)
    if as_json:
        click.echo(json.dumps([claim.to_dict() for claim in study.claims]))
        return
    console = Console(highlight=False, markup=False, emoji=False)
    for claim in study.claims:
        console.print(Text.assemble((f"{claim.id}: ", "bold"), _VERDICTS[claim.holds]))
        lines = [claim.claim, f"Published: {claim.published}", f"Measured: {claim.measured}"]
        console.print(Padding("\n".join(map(printable, lines)), (0, 0, 1, 2), expand=False))
    for table in study.tables:
        print_table(table.title, table.columns, table.rows)
