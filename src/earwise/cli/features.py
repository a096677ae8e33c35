"""`earwise features`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from earwise.base.files import make_folder, require_suffix, short_names
from earwise.cli.batch import each_recording, require_destination
from earwise.cli.options import F, calibration_options, numbers
from earwise.cli.terminal import printable
from earwise.errors import EarwiseError
from earwise.sound.folders import find_recordings

_RATE = click.option(
    "--rate", "rate_hz", type=float, metavar="HZ", help="The model's sample rate. [default: 16000]"
)


@click.group(short_help="Write the output of an auditory model.")
def features() -> None:
    """Write the output of an auditory model, as arrays or a picture."""


def _files(formats: str) -> Callable[[F], F]:
    """The arguments of `_write_each`."""
    text = f"A file ({formats}), or a folder for NAME.KIND.FORMAT. [default: this folder]"
    paths = click.argument("paths", nargs=-1, required=True, metavar="PATH...")
    output = click.option("-o", "--output", default=".", metavar="PATH", help=text)
    extension = click.option(
        "--format", "extension", default="npz", metavar="FORMAT", help="In a folder. [default: npz]"
    )
    return lambda command: paths(output(extension(command)))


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
    _write_each("spikes", spike_code, SUFFIXES, kernels=as_kernels(kernels), **options)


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
    **settings: Any,
) -> None:
    """Save what `model` makes of each recording. Settings that are None keep its defaults."""
    recordings, place = find_recordings(paths), Path(output)
    if place.suffix and not os.path.isdir(place) and not output.endswith(("/", "\\")):
        if len(recordings) > 1:
            raise EarwiseError(f"{output}: give a folder for {len(recordings)} recordings.")
        targets = {recordings[0]: place}
        require_suffix(place, suffixes)
        require_destination(place, recordings)
    else:
        suffix = require_suffix(f"--format .{extension.lstrip('.')}", suffixes)
        names = zip(recordings, short_names(recordings), strict=True)
        targets = {path: place / f"{name}.{kind}{suffix}" for path, name in names}
        make_folder(place)
    given = {name: value for name, value in settings.items() if value is not None}

    def write(path: str, progress: Any) -> Path:
        model(path, progress=progress, **given).save(targets[path])
        return targets[path]

    n_written = 0
    for target in each_recording(recordings, write):
        click.echo(printable(str(target)))
        n_written += 1
    sys.exit(int(n_written < len(recordings)))
