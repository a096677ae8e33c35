"""`earwise listen`."""

import dataclasses
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from earwise.base.files import make_folder
from earwise.base.parallel import Workers
from earwise.cli.batch import given_paths, running
from earwise.cli.options import F, calibration_options, corpus_options, seconds
from earwise.cli.terminal import clear_bars, complain
from earwise.listening import DEMO
from earwise.sound.calibration import KnownLevels
from earwise.speech.segments import SegmentRules

_OF_RAW = ("rate_hz", "n_channels", "encoding")
_OF_LIVE = ("as_json", "threshold", "min_speech_s", "min_pause_s", "padding_s", "model", *_OF_RAW)


def _rule(flag: str, name: str, metavar: str, text: str) -> Callable[[F], F]:
    shown = f"{getattr(SegmentRules, name) or 'no limit'}"
    shown += ", or 0 live" * (name == "min_speech_s")
    return click.option(flag, name, type=float, metavar=metavar, help=f"{text} [default: {shown}]")


@click.command(short_help="Find the speech in recordings; judge noise and room.")
@click.argument("paths", nargs=-1, metavar="PATH...")
@click.option("--demo", is_flag=True, help="Listen to a short noisy recording that is built in.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line instead.")
@click.option(
    "-o", "--output", type=Path, metavar="FILE", help="Write a line for each: .jsonl or .csv."
)
@click.option(
    "--labels",
    type=Path,
    metavar="FILE",
    help="Write the segments: .rttm, .csv, .TextGrid, or .txt for Audacity.",
)
@click.option(
    "--report",
    metavar="PATH",
    help="Write an .html page with a player, or for several recordings an overview. A folder "
    "gets both.",
)
@click.option("--clips", metavar="FOLDER", help="Write each segment as a WAV file.")
@click.option("--joined", metavar="PATH", help="Write all the speech as one .wav; or a folder.")
@click.option("--start", "start_s", callback=seconds, metavar="TIME", help="As 90, or 1:30.")
@click.option("--end", "end_s", callback=seconds, metavar="TIME", help="Hear only up to here.")
@click.option("--each-channel", is_flag=True, help="Give each channel's own segments.")
@click.option("--speech-only", is_flag=True, help="Leave out noise and room, which is quicker.")
@_rule("--threshold", "threshold", "P", "The probability that speech must reach.")
@_rule("--min-speech", "min_speech_s", "SECONDS", "Drop speech shorter than this.")
@_rule("--max-speech", "max_speech_s", "SECONDS", "Split longer speech at its best pauses.")
@_rule("--min-pause", "min_pause_s", "SECONDS", "Bridge pauses shorter than this.")
@_rule("--padding", "padding_s", "SECONDS", "Add this to both ends of each segment.")
@calibration_options
@click.option("--model", metavar="FILE", help="Use another detector than the built-in one.")
@corpus_options
@click.option("--rate", "rate_hz", type=int, metavar="HZ", help="The pipe holds bare samples.")
@click.option("--channels", "n_channels", type=int, metavar="N", help="Of those. [default: 1]")
@click.option("--encoding", metavar="NAME", help="s16le (default), f32le, u8, mulaw and others.")
@click.pass_context
def listen(context: click.Context, /, paths: tuple[str, ...], **options: Any) -> None:
    """Find the speech in audio or video files, or folders of them; judge their noise and room.

    A PATH of - reads a pipe, and prints each start and end of speech as it happens.

    Without a calibration, the speech is taken to be at 79 dB SPL. A run over many recordings that
    writes any output resumes when it is repeated. The exit status is not zero if any failed.
    """
    live = "-" in paths
    if live and len(paths) > 1:
        raise click.UsageError("Give - alone, without other recordings.")
    for option in context.command.params:
        if option.name not in options:
            continue
        if context.get_parameter_source(option.name) is ParameterSource.DEFAULT:
            del options[option.name]
        elif live and option.name not in _OF_LIVE:
            raise click.UsageError(f"{option.opts[-1]} needs a whole recording, not a live pipe.")
        elif not live and option.name in _OF_RAW:
            raise click.UsageError(f"{option.opts[-1]} describes bare samples in a pipe; give -.")
    if live:
        from earwise.cli.live import print_events

        print_events(options.pop("as_json", False), **options)
    else:
        _listen_to_files([str(DEMO), *paths] if options.pop("demo", 0) else list(paths), **options)


def _listen_to_files(
    paths: list[str],
    *,
    lists: tuple[str, ...] = (),
    as_json: bool = False,
    output: Path | None = None,
    labels: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> None:
    from earwise.listening.batch import Task, stamp
    from earwise.listening.corpus import hear, write_all
    from earwise.listening.digest import Digest
    from earwise.listening.plan import plan_listening
    from earwise.sound.sources import require_range

    places = {kind: options.pop(kind, None) for kind in ("report", "clips", "joined")}
    for kind in (SegmentRules, KnownLevels):  # refuse bad values once, not for each recording
        kind(**{f.name: options[f.name] for f in dataclasses.fields(kind) if f.name in options})
    require_range(options.get("start_s", 0), options.get("end_s"))
    model = options.get("model", "")
    work = plan_listening(given_paths(paths, lists), lists, model, output, labels, **places)
    settings = sorted(options.items()), model and stamp(model)
    if model:
        from earwise.speech.models import as_detector

        options["model"] = as_detector(model)
    for folder in work.folders:
        make_folder(folder)

    def show(task: Task, result: Any) -> None:
        digest = Digest(*result)
        for warning in digest.record["warnings"]:
            complain("warning", f"{task.name}: {warning}")
        if as_json:
            clear_bars()
            click.echo(json.dumps(digest.record))
        elif not (work.journal and (output or work.overview)):
            from earwise.cli.summary import print_summary

            clear_bars()
            print_summary(digest)

    job, workers = functools.partial(hear, options), Workers(jobs, scheduler)
    with running(job, work.tasks, settings, work.journal, workers, show) as batch:
        write_all(batch, output, labels, work.overview)
