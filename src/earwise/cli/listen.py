"""`earwise listen`."""

import dataclasses
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from earwise.cli.batch import each_recording, require_destination
from earwise.cli.options import F, calibration_options
from earwise.cli.terminal import complain
from earwise.sound.calibration import KnownLevels
from earwise.sound.folders import find_recordings
from earwise.speech.segments import SegmentRules


def _rule(flag: str, name: str, metavar: str, text: str) -> Callable[[F], F]:
    default = getattr(SegmentRules, name)
    return click.option(flag, name, default=default, metavar=metavar, help=text, show_default=True)


@click.command(short_help="Find the speech in recordings; judge noise and room.")
@click.argument("paths", nargs=-1, metavar="PATH...")
@click.option("--demo", is_flag=True, help="Listen to a short noisy recording that is built in.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line instead.")
@click.option(
    "--labels",
    type=Path,
    metavar="FILE",
    help="Also write the segments: .rttm, .csv, .TextGrid, or .txt for Audacity.",
)
@_rule("--threshold", "threshold", "P", "The probability that speech must reach.")
@_rule("--min-speech", "min_speech_s", "SECONDS", "Drop speech shorter than this.")
@_rule("--min-pause", "min_pause_s", "SECONDS", "Bridge pauses shorter than this.")
@_rule("--padding", "padding_s", "SECONDS", "Add this to both ends of each segment.")
@calibration_options
@click.option("--model", metavar="FILE", help="Use another detector than the built-in one.")
def listen(
    paths: tuple[str, ...],
    demo: bool,
    as_json: bool,
    labels: Path | None,
    model: str | None,
    **options: Any,
) -> None:
    """Find the speech in audio or video files, or folders of them; judge their noise and room.

    Without a calibration, the speech is taken to be at 79 dB SPL. The exit status is not zero if
    any recording failed.
    """
    if not paths and not demo:
        raise click.UsageError("Give a recording, or try --demo.")
    for settings in (SegmentRules, KnownLevels):  # refuse bad values once, not for each recording
        settings(**{field.name: options[field.name] for field in dataclasses.fields(settings)})

    from earwise.cli.summary import print_summary
    from earwise.listening.labels import require_format, write_labels
    from earwise.listening.listen import DEMO, listen
    from earwise.noise.intrusiveness import Noise
    from earwise.speech.detect import Speech
    from earwise.speech.models import as_detector

    recordings = find_recordings([DEMO, *paths] if demo else paths)
    if labels:
        require_format(labels, len(recordings))
        require_destination(labels, recordings)
    options["model"] = as_detector(model)

    heard = []
    for result in each_recording(recordings, lambda p, bar: listen(p, progress=bar, **options)):
        for warning in result.warnings:
            complain("warning", f"{result.file}: {warning}")
        if as_json:
            click.echo(json.dumps(result.to_dict()))
        else:
            print_summary(result)
        # Labels need only the segments; over a corpus, the rest would be nearly all the memory.
        speech = Speech(result.speech.segments, np.zeros(0), result.duration_s)
        heard.append(dataclasses.replace(result, speech=speech, noise=Noise()))
    if labels and heard:
        write_labels(heard, labels)
    sys.exit(int(len(heard) < len(recordings)))
