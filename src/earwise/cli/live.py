"""`earwise listen -`: printing the starts and ends of speech in a pipe."""

import json
import os
import signal
import sys
from typing import Any

import click

from earwise.cli.terminal import handling, showing_warnings
from earwise.listening.digest import clock
from earwise.speech.events import speech_events


def print_events(as_json: bool, **options: Any) -> None:
    """Until the pipe ends, or Ctrl-C, which is how a microphone's stream is meant to end."""
    if not sys.stdin or sys.stdin.isatty():
        raise click.UsageError("- reads sound from a pipe, such as: ffmpeg ... | earwise listen -")

    def end_the_stream(number: int, _: object) -> None:
        """So that what has come is still judged, and every start has its end."""
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        signal.signal(number, signal.SIG_DFL)

    with handling(end_the_stream, signal.SIGINT, signal.SIGTERM), showing_warnings():
        for event in speech_events(sys.stdin.buffer, **options):
            line = f"{event.kind:5} {clock(event.time_s)}"
            click.echo(json.dumps(event.to_dict()) if as_json else line)
