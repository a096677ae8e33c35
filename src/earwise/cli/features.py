"""`earwise features`."""

import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from earwise.base.parallel import Workers
from earwise.cli.batch import given_paths, running
from earwise.cli.options import F, calibration_options, corpus_options, numbers
from earwise.cli.terminal import clear_bars, complain, printable
from earwise.errors import EarwiseError

_RATE = click.option(
    "--rate", "rate_hz", type=float, metavar="HZ", help="The model's sample rate. [default: 16000]"
)


@click.group(short_help="Write the output of an auditory model.")
def features() -> None:
    """Write the output of an auditory model, as arrays or a picture."""


def _files(formats: str) -> Callable[[F], F]:
    """The arguments of `_write_each`."""
    text = f"A file ({formats}), or a folder for NAME.KIND.FORMAT. [default: this folder]"
    paths = click.argument("paths", nargs=-1, metavar="PATH...")
    output = click.option("-o", "--output", default=".", metavar="PATH", help=text)
    extension = click.option(
        "--format", "extension", default="npz", metavar="FORMAT", help="In a folder. [default: npz]"
    )
    index = click.option(
        "--index", type=Path, metavar="FILE", help="List what was written: .jsonl or .csv."
    )
    as_json = click.option("--json", "as_json", is_flag=True, help="Print that list as JSON.")
    return lambda command: paths(output(extension(index(as_json(corpus_options(command))))))


@features.command(short_help="The auditory spectrogram of Chi, Ru and Shamma.")
@_files(".npz, .npy, .png, .svg or .pdf")
@_RATE
@click.option("--frame", "frame_s", type=float, metavar="SECONDS", help="[default: 0.008]")
@click.option(
    "--tau",
    "tau_s",
    type=float,
    metavar="SECONDS",
    help="The time constant; 0 takes each frame's mean. [default: 0.008]",
)
@click.option("--hair-cell", metavar="KIND", help="linear (default), half-wave, step or sigmoid.")
@click.option("--sigmoid-scale", type=float, help="Where the sigmoid saturates. [default: 0.1]")
def spectrogram(**options: Any) -> None:
    """Write the auditory spectrogram of audio or video files, or of folders of them."""
    from earwise.ear.maps import SUFFIXES
    from earwise.ear.spectrogram import auditory_spectrogram

    _write_each("spectrogram", auditory_spectrogram, SUFFIXES, **options)


@features.command(short_help="Spikes, by matching pursuit.")
@_files(".npz, .png, .svg or .pdf")
@click.option("--kernels", metavar="FILE", help="Saved by Kernels.save. [default: 32 gammatones]")
@click.option(
    "--threshold",
    "threshold_db",
    type=float,
    metavar="DB",
    help="The smallest spike. [default: 30]",
)
@click.option(
    "--exact", is_flag=True, help="Keep every correlation exact, at a tenth of the speed or less."
)
@calibration_options
def spikes(kernels: str | None, **options: Any) -> None:
    """Code audio or video files, or folders of them, as spikes.

    Without a calibration, samples are taken to be pascals: full scale is 94 dB SPL.
    """
    from earwise.codes.kernels import as_kernels
    from earwise.codes.spikes import SUFFIXES, spike_code

    if kernels and os.path.realpath(kernels) == os.path.realpath(options["output"]):
        raise EarwiseError(f"{kernels}: these are the kernels to be read; choose another output.")
    _write_each(
        "spikes", spike_code, SUFFIXES, kernels=as_kernels(kernels), read=kernels, **options
    )


@features.command(short_help="The excitation pattern of the efferent (DRNL) ear.")
@_files(".npz, .npy, .png, .svg or .pdf")
@click.option(
    "--attenuation", type=float, metavar="DB", help="Fixed efferent attenuation. [default: 0]"
)
@click.option(
    "--loop", is_flag=True, help="Or set it from the mean-to-peak ratio of the last second."
)
@click.option("--channels", default=80, show_default=True, help="Log-spaced.")
@click.option("--low", default=100.0, metavar="HZ", show_default=True, help="The lowest channel.")
@click.option("--high", default=7500.0, metavar="HZ", show_default=True, help="The highest.")
@_RATE
@calibration_options
def drnl(
    attenuation: float | None, loop: bool, channels: int, low: float, high: float, **options: Any
) -> None:
    """Write the excitation pattern of audio or video files, or of folders of them.

    Without a calibration, samples are taken to be pascals: full scale is 94 dB SPL.
    """
    from earwise.ear.dual_resonance import log_spaced
    from earwise.ear.efferent import EfferentLoop
    from earwise.ear.excitation import drnl
    from earwise.ear.maps import SUFFIXES

    if loop and attenuation is not None:
        raise click.UsageError("Give --attenuation or --loop, not both.")
    options["attenuation_db"] = EfferentLoop() if loop else attenuation
    _write_each("drnl", drnl, SUFFIXES, frequencies_hz=log_spaced(channels, low, high), **options)


@features.command(short_help="The rate-scale analysis of auditory cortex.")
@_files(".npz, .npy, .png, .svg or .pdf")
@click.option(
    "--rates", "rates_hz", callback=numbers, metavar="HZ,...", help="[default: 2,4,8,16,32]"
)
@click.option(
    "--scales",
    "scales_per_octave",
    callback=numbers,
    metavar="N,...",
    help="Cycles per octave. [default: 0.25,0.5,1,2,4,8]",
)
@click.option("--edge-filters", is_flag=True, help="Make the outermost low-pass and high-pass.")
@click.option(
    "--average", "average_s", type=float, metavar="SECONDS", help="[default: the whole sound]"
)
@click.option("--full", is_flag=True, help="Keep every frame's complex response: 8 MB a second.")
@_RATE
def cortical(**options: Any) -> None:
    """Write the mean responses of cortical filters to audio or video files, or folders of them."""
    from earwise.codes.cortical import cortical
    from earwise.ear.maps import SUFFIXES

    _write_each("cortical", cortical, SUFFIXES, **options)


def _write_each(
    kind: str,
    model: Callable[..., Any],
    suffixes: tuple[str, ...],
    paths: tuple[str, ...],
    output: str,
    extension: str,
    index: Path | None,
    as_json: bool,
    lists: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    read: str | None = None,
    **settings: Any,
) -> None:
    """Save what `model` makes of each recording. Settings that are None keep its defaults."""
    from earwise.listening import tables
    from earwise.listening.batch import Task, stamp
    from earwise.listening.corpus import save_features
    from earwise.listening.plan import plan_features

    work = plan_features(given_paths(paths, lists), lists, index, kind, output, extension, suffixes)
    chosen = {name: value for name, value in settings.items() if value is not None}

    def record(task: Task, warnings: list[str], error: str | None = None) -> dict[str, Any]:
        written = {"output": str(task.outputs[kind]), "warnings": warnings}
        return {"file": task.name} | ({"error": error} if error else written)

    def show(task: Task, warnings: list[str]) -> None:
        for warning in warnings:
            complain("warning", f"{task.name}: {warning}")
        line = json.dumps(record(task, warnings)) if as_json else printable(str(task.outputs[kind]))
        clear_bars()
        click.echo(line)

    marks = [(n, np.asarray(v).tolist()) for n, v in sorted(chosen.items()) if n != "kernels"]
    marks.append(("kernels", read and (read, stamp(read))))
    job = functools.partial(save_features, functools.partial(model, **chosen))
    with running(job, work.tasks, marks, work.journal, Workers(jobs, scheduler), show) as batch:
        if index and not batch.failed_alone:
            tables.write_records(index, (record(*each) for each in batch.outcomes()), ["output"])
