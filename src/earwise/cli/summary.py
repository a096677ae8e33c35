"""What `earwise listen` heard, for a person at a terminal."""

import numpy as np
from rich.console import Console
from rich.text import Text

from earwise.cli.terminal import printable
from earwise.listening.digest import N_HEIGHTS, Digest, clock, speech_heights
from earwise.listening.labels import in_order, tracks

_MOST_LISTED = 20
_WIDEST = 96


def print_summary(digest: Digest) -> None:
    console, record = Console(highlight=False, markup=False, soft_wrap=True), digest.record
    width = max(min(console.width - 11, _WIDEST), 20)
    console.print(Text(printable(record["file"]), style="bold"))
    console.print("".join("  " + "\n    ".join(lines) + "\n" for lines in digest.findings))

    marks = ".--===###" if console.options.ascii_only else "·▁▂▃▄▅▆▇█"
    for label, own in tracks(record).items():
        drawn = "".join(marks[n] for n in speech_heights(own["speech"], record, width, N_HEIGHTS))
        line = Text.assemble(f"  {label.replace('channel_', 'ch '):7}", (drawn, "green"))
        line.highlight_words([marks[0]], "dim default")
        console.print(line)
    if record["noise"]["worst_s"]:
        slices = np.arange(width) * len(digest.noise) // width
        heights = np.maximum.reduceat(list(map(int, digest.noise)), slices)
        drawn = "".join((" " + marks[1:])[height] for height in heights)
        console.print(Text.assemble("  noise  ", (drawn.rstrip(), "yellow")))
    first, last = clock(record["start_s"]), clock(record["start_s"] + record["duration_s"])
    console.print(f"{'':9}{first}{last:>{width - len(first)}}\n", style="dim")
    if not (segments := in_order(record)):
        return

    apart = "channels" in record
    header = f"  {'start':>11}{'end':>12}{'length':>11}{'confidence':>12}" + "  channel" * apart
    console.print(header, style="dim")
    for start, end, confidence, channel, _ in segments[:_MOST_LISTED]:
        times = f"  {clock(start):>11}{clock(end):>12}{end - start:>9.2f} s"
        console.print(f"{times}{confidence:>12.2f}" + f"{channel:>9}" * apart)
    if (more := len(segments) - _MOST_LISTED) > 0:
        console.print(f"  and {more:,} more; --json and --labels give them all")
    console.print()
