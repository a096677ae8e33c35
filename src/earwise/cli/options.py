"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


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


def room_options(command: F) -> F:
    """What the experiments on reverberation share."""
    for flag, text in (
        ("--lexicon", "Words that the dictionary lacks, each followed by its phones."),
        ("--far", "An impulse response. [default: noise with a C50 of 2 dB]"),
        ("--near", "An impulse response. [default: noise with a C50 of 18 dB]"),
    ):
        command = click.option(flag, metavar="FILE", help=text)(command)
    return command


def numbers(_context: object, _option: object, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give numbers with commas between them.") from None
