"""The report on one recording: a page that holds its sound, its pictures and its labels."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from earwise.base.files import scratch_for
from earwise.errors import EarwiseError
from earwise.listening.labels import FORMATS, in_order, tracks
from earwise.listening.listen import Listening
from earwise.listening.page import encoded, require_page, write_page
from earwise.listening.tiles import Tiles
from earwise.listening.verdict import findings, verdict
from earwise.noise.score import predicted_rating
from earwise.sound.samples import RATE_HZ
from earwise.sound.sources import Progress, already_told, is_pipe, open_source, require_other_than
from earwise.sound.writing import encoding

_BIT_RATES = {0.25: "48k", 1: "32k", 4: "24k", 12: "16k"}  # by the most hours
_CHUNK_BYTES = 3 << 19


def write_report(
    result: Listening, path: str | os.PathLike[str], *, progress: Progress | None = None
) -> None:
    """Write one HTML page that works offline. It holds a copy of the sound, of up to 12 hours.

    Parameters
    ----------
    result : Listening
        Its recording is read a second time, so it must still be where it was.
    path : path
        Ending in `.html` or `.htm`.
    progress : callable, optional
        Called with the seconds read so far and the seconds expected, which may be None.
    """
    require_page(path)
    if result.source is None or result.mix is None or is_pipe(result.source):
        raise EarwiseError("A report needs a result of listen, on a recording that is no pipe.")
    require_other_than(result.source, path)
    speech, record = result.speech, result.to_dict()
    start_s, name = speech.start_s, Path(result.file or "sound")
    tiles = Tiles(len(result.mix), speech.duration_s, float(np.abs(result.mix).max()))
    with scratch_for(path) as scratch:
        sound = scratch / "sound"
        with (
            open_source(result.source, warn=already_told, progress=progress) as recording,
            _compressing(sound, speech.duration_s) as append,
        ):
            recording.limit(start_s, start_s + speech.duration_s)
            for block in recording.blocks(RATE_HZ):
                tiles.hear(block)
                append(result.mix @ block)
        noise = np.c_[result.noise.spans_s, predicted_rating(result.noise.levels_dba)]
        data = {
            "start": start_s,
            "end": start_s + speech.duration_s,
            "speech": speech.segments,
            "tracks": {label: own["speech"] for label, own in tracks(record).items()},
            "segments": [row[:4] for row in in_order(record)],
            "noise": None if result.speech_only else noise.round(2).tolist(),
            "floor": result.noise.intrusiveness if result.noise.measured_in == "floor" else None,
            "room": np.c_[result.room.spans_s, result.room.c50s_db].round(2).tolist(),
        }
        write_page(
            path,
            "report.html",
            name=name.name,
            verdict=verdict(result),
            findings=findings(result),
            warnings=result.warnings,
            worst=result.noise.worst_s,
            by_channel="channels" in record,
            downloads=_downloads(record | {"file": name.name}, scratch / "labels", name.stem),
            data=data | tiles.finish(),
            sound=_chunks(sound) if sound.exists() else None,
        )


def _compressing(path: Path, duration_s: float) -> AbstractContextManager[Callable[..., None]]:
    """MP3 at a constant rate, since every browser plays it, and seeks in it exactly."""
    for hours, rate in _BIT_RATES.items():
        if duration_s <= 3600 * hours:
            return encoding(
                path, "mp3", "libmp3lame", RATE_HZ, "mono", b=rate, compression_level="7"
            )
    return nullcontext(lambda _: None)


def _chunks(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield encoded(chunk)


def _downloads(record: dict[str, Any], scratch: Path, stem: str) -> Iterator[tuple[str, str, str]]:
    for suffix, form in FORMATS.items():
        form.write(scratch, [record], [record["file"]])
        yield form.name, stem + suffix, encoded(scratch.read_bytes())
