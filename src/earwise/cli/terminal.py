"""Messages and progress bars, on standard error, and signals."""

import contextlib
import signal
import sys
import time
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import click

from earwise.errors import EarwiseWarning

_PATIENCE_S = 0.5  # work that ends sooner shows no bar
_COLOURS = {"error": "red", "warning": "yellow"}
_BARS: list[Any] = []


def printable(text: str) -> str:
    """`text` on one line, with what a terminal would obey or cannot show written as escapes."""
    shown = "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def complain(kind: str, message: str) -> None:
    heading = click.style(f"{kind}:", fg=_COLOURS.get(kind), bold=True)
    clear_bars(err=True)
    click.echo(f"{heading} {printable(message)}", err=True)


def clear_bars(err: bool = False) -> None:
    """Call before printing, if that may go to the terminal. A bar's next step draws it again."""
    for bar in _BARS if err or sys.stdout.isatty() else ():
        if bar.live.is_started:
            bar.stop()


def print_table(title: str, columns: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    whole = (Column(name, overflow="fold") for name in columns)
    table = Table(*whole, title=printable(title), box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in rows:
        table.add_row(*map(printable, row))
    Console(highlight=False, markup=False, emoji=False).print(table)


@contextlib.contextmanager
def handling(handler: Callable[..., object], *signals: int) -> Iterator[None]:
    usual = {number: signal.signal(number, handler) for number in signals}
    try:
        yield
    finally:
        for number, before in usual.items():
            signal.signal(number, before)


@contextlib.contextmanager
def showing_warnings() -> Iterator[None]:
    """Print warnings as they come, each on one line."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", EarwiseWarning)
        warnings.showwarning = lambda message, *_: complain("warning", str(message))
        yield


@contextlib.contextmanager
def progress_bar(name: str) -> Iterator[Callable[..., None] | None]:
    """Give a `progress` callback, if there is a terminal to draw on."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,  # or results would go to the terminal, and not to a file
        redirect_stderr=False,
    )
    task, began = bar.add_task(printable(name), total=None), time.monotonic()

    def update(done_s: float, expected_s: float | None, title: str | None = None) -> None:
        total = expected_s and max(expected_s, done_s)
        bar.update(task, completed=done_s, total=total, description=title)
        if time.monotonic() - began > _PATIENCE_S:
            bar.start()

    _BARS.append(bar)
    try:
        yield update
    finally:
        _BARS.remove(bar)
        if bar.live.is_started:
            bar.stop()
