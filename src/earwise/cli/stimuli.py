"""`earwise stimuli`."""

import itertools
from pathlib import Path

import click

from earwise.base.files import make_folder, require_destination
from earwise.cli.options import room_options
from earwise.cli.terminal import printable


@click.command(short_help="Make stimuli for experiments on reverberation.")
@click.argument("recordings", nargs=-1, required=True, metavar="FIRST [LAST]")
@click.option("-o", "--output", type=Path, required=True, metavar="FOLDER")
@click.option("--text", help="What is said, with {} for the test word.")
@click.option("--word", "words", multiple=True, help="The test word; once for each recording.")
@click.option(
    "--times",
    type=(float, float, float),
    multiple=True,
    metavar="START VOWEL END",
    help="Or the test word's times in seconds; once for each recording.",
)
@room_options
@click.option("--reverse", is_flag=True, help="Also make each with the rooms run backwards.")
@click.option(
    "--low-pass", "corners_hz", type=float, multiple=True, metavar="HZ", help="Repeat for more."
)
@click.option("--level", default=48.0, metavar="DB", show_default=True, help="In dB SPL.")
def stimuli(
    recordings: tuple[str, ...],
    output: Path,
    text: str | None,
    words: tuple[str, ...],
    times: tuple[tuple[float, float, float], ...],
    near: str | None,
    far: str | None,
    lexicon: str | None,
    reverse: bool,
    corners_hz: tuple[float, ...],
    level: float,
) -> None:
    """Write a test word and its context as WAV files, dry and in each pairing of two rooms.

    Two recordings make an 11-step continuum, such as from "sir" to "stir". Samples are pascals:
    an RMS of 1 is 94 dB SPL.
    """
    by_text = bool(text and "{}" in text and len(words) == len(recordings) and not times)
    if len(recordings) > 2 or not (by_text or (len(times) == len(recordings) and not words)):
        raise click.UsageError(
            "Give one or two recordings, and for each either --times, or --word with a --text "
            "that has {}."
        )
    from earwise.phones.lexicon import Lexicon
    from earwise.reverb.stimuli import Carrier, low_pass, two_rooms

    if text and by_text:
        carriers = [
            Carrier.aligned(path, text.replace("{}", word), word, lexicon=Lexicon(lexicon))
            for path, word in zip(recordings, words, strict=True)
        ]
    else:
        carriers = [Carrier(path, *when) for path, when in zip(recordings, times, strict=True)]
    first, rate_hz = carriers[0], carriers[0].sound.rate_hz
    steps = {Path(recordings[0]).stem: first.at_level(level)}
    if len(carriers) > 1:
        steps = {
            f"step{n:02}": s for n, s in enumerate(first.continuum(carriers[1], level_db_spl=level))
        }
    rooms = two_rooms(near, far, rate_hz)
    for corner_hz in corners_hz:
        low_pass(corner_hz, rate_hz)
    conditions = {
        f"{context}-{test}" + ".reversed" * backwards + (f".{hz:g}Hz" if hz else ""): (
            rooms[context],
            rooms[test],
            backwards,
            hz,
        )
        for context, test, backwards, hz in itertools.product(
            rooms, rooms, [False, True][: 1 + reverse], corners_hz or [None]
        )
    }
    paths = {(s, c): output / f"{s}.{c}.wav" for s in steps for c in ("dry", *conditions)}
    make_folder(output)
    for path in paths.values():
        require_destination(path, [*recordings, *filter(None, (near, far))])
    for (step, condition), path in paths.items():
        sound = steps[step].sound
        if condition in conditions:
            context, test, backwards, hz = conditions[condition]
            sound = steps[step].in_rooms(context, test, reverse=backwards, low_pass_hz=hz)
        sound.save(path)
        click.echo(printable(str(path)))
