"""Options that several commands share."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

seed_option = click.option(
    "--seed", default=0, type=click.IntRange(0), show_default=True, help="Of every random choice."
)
head_option = click.option(
    "--head", metavar="SOFA", help="Measured head filters. [default: an analytic head]"
)
network_option = click.option(
    "--network", metavar="FILE", help="Another speech network than the built-in one."
)


def calibration_options(command: F) -> F:
    """The keywords of `earwise.sound.calibration.KnownLevels`."""
    for flag, name, text in (
        ("--speech-level", "speech_db_spl", "Or the level of the speech while it is active."),
        ("--level", "level_db_spl", "Or the level of the whole recording."),
        (
            "--full-scale",
            "full_scale_db_spl",
            "Calibration: the dB SPL of samples with an RMS of 1.",
        ),
    ):
        command = click.option(flag, name, type=float, metavar="DB", help=text)(command)
    return command


def worker_options(command: F) -> F:
    """The arguments of `earwise.base.parallel.Workers`."""
    jobs = click.option(
        "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Cores to use. [default: all]"
    )
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Work on the Dask cluster of this scheduler."
    )
    return jobs(scheduler(command))


def corpus_options(command: F) -> F:
    """How many recordings are named, and who works on them."""
    text = "A text file with a path on each line."
    listed = click.option("--list", "lists", multiple=True, metavar="FILE", help=text)
    return listed(worker_options(command))


def room_options(command: F) -> F:
    """What the experiments on reverberation share."""
    for flag, text in (
        ("--lexicon", "Words that the dictionary lacks, each followed by its phones."),
        ("--far", "An impulse response. [default: noise with a C50 of 2 dB]"),
        ("--near", "An impulse response. [default: noise with a C50 of 18 dB]"),
    ):
        command = click.option(flag, metavar="FILE", help=text)(command)
    return command


def seconds(_context: object, _option: object, text: str | None) -> float | None:
    if text is None:
        return None
    if not re.fullmatch(r"(\d{1,9}:){0,2}(\d{1,9}([.,]\d*)?|\.\d+)", text := text.strip()):
        raise click.BadParameter("give seconds, M:SS or H:MM:SS.")
    return sum(float(x) * 60**n for n, x in enumerate(text.replace(",", ".").split(":")[::-1]))


def numbers(_context: object, _option: object, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give numbers with commas between them.") from None
