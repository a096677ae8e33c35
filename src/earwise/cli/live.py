"""`earwise listen -`: printing the starts and ends of speech in a pipe."""

import json
import os
import signal
import sys
from typing import Any

import click

from earwise.cli.terminal import showing_warnings
from earwise.listening.digest import clock
from earwise.speech.events import speech_events


def print_events(as_json: bool, **options: Any) -> None:
    """Until the pipe ends, or Ctrl-C, which is how a microphone's stream is meant to end."""
    if sys.stdin.isatty():
        raise click.UsageError("- reads sound from a pipe, such as: ffmpeg ... | earwise listen -")

    def end_the_stream(*_: object) -> None:
        """So that what has come is still judged, and every start has its end."""
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, end_the_stream)
    try:
        with showing_warnings():
            for event in speech_events(sys.stdin.buffer, **options):
                line = f"{event.kind:5} {clock(event.time_s)}"
                click.echo(json.dumps(event.to_dict()) if as_json else line)
    finally:
        signal.signal(signal.SIGINT, usual)
