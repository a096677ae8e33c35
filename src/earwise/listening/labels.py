"""Writing segments in the label formats that other tools read."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from earwise.base.files import replacing, require_suffix
from earwise.base.naming import short_names
from earwise.base.text import path_cell, write_table, writing_text
from earwise.errors import EarwiseError
from earwise.listening.digest import Record

if TYPE_CHECKING:
    from earwise.listening.listen import Listening
    from earwise.speech.found import Speech

_AnyPath = str | os.PathLike[str]
_Files = Sequence[str | None]  # of the records, which are read only once
_UNNAMED = "sound"


def tracks(record: Record) -> dict[str, Record]:
    """The `speech` and `confidence` under each label: one in all, or one for each channel."""
    channels = enumerate(record.get("channels", []), 1)
    return {f"channel_{number}": own for number, own in channels} or {"speech": record}


def in_order(record: Record) -> list[tuple[float, float, float, int, str]]:
    """Every segment's start, end, confidence, channel and label."""
    return sorted(
        (start, end, confidence, number, label)
        for number, (label, own) in enumerate(tracks(record).items(), 1)
        for (start, end), confidence in zip(own["speech"], own["confidence"], strict=True)
    )


def _rttm(path: _AnyPath, records: Iterable[Record], files: _Files) -> None:
    names = short_names([file or _UNNAMED for file in files])
    with writing_text(path) as file:
        for name, record in zip(names, records, strict=True):
            file.writelines(
                f"SPEAKER {name or _UNNAMED} {channel} {start:.3f} {end - start:.3f} "
                f"<NA> <NA> {label} {confidence:.3f} <NA>\n"
                for start, end, confidence, channel, label in in_order(record)
            )


def _csv(path: _AnyPath, records: Iterable[Record], _files: _Files) -> None:
    def rows() -> Iterator[list[Any]]:
        for record in records:
            name = path_cell(record["file"] or _UNNAMED)
            for *figures, channel, _ in in_order(record):
                yield [
                    name,
                    *(f"{x:.3f}" for x in figures),
                    channel if "channels" in record else "",
                ]

    write_table(path, ["file", "start_s", "end_s", "confidence", "channel"], rows())


def _audacity(path: _AnyPath, records: Iterable[Record], _files: _Files) -> None:
    (record,) = records
    with writing_text(path) as file:
        file.writelines(f"{a:.3f}\t{b:.3f}\t{label}\n" for a, b, *_, label in in_order(record))


def _textgrid(path: _AnyPath, records: Iterable[Record], _files: _Files) -> None:
    from praatio import textgrid

    (record,), grid = records, textgrid.Textgrid()
    end_s = round(record["start_s"] + record["duration_s"], 6)
    for label, own in tracks(record).items():
        intervals = [(start, end, "speech") for start, end in own["speech"]]
        grid.addTier(textgrid.IntervalTier(label, intervals, 0, end_s))
    with replacing(path) as draft:
        grid.save(str(draft), format="long_textgrid", includeBlankSpaces=True)


class Format(NamedTuple):
    name: str
    write: Callable[[_AnyPath, Iterable[Record], _Files], None]
    holds_many: bool


FORMATS = {
    ".rttm": Format("RTTM", _rttm, holds_many=True),
    ".csv": Format("CSV", _csv, holds_many=True),
    ".txt": Format("Audacity labels", _audacity, holds_many=False),
    ".TextGrid": Format("Praat TextGrid", _textgrid, holds_many=False),
}


def require_format(path: _AnyPath, n_recordings: int) -> Format:
    """The format that `path` names, if it can hold so many recordings."""
    suffix = require_suffix(path, FORMATS)
    if n_recordings != 1 and not FORMATS[suffix].holds_many:
        raise EarwiseError(
            f"{os.fspath(path)}: a {suffix} file holds one recording, not {n_recordings}. "
            "Use .rttm or .csv."
        )
    return FORMATS[suffix]


def write_labels(results: "Listening | Speech | Iterable[Listening]", path: _AnyPath) -> None:
    """Write the speech segments for other tools.

    Parameters
    ----------
    results : Listening or Speech, or several Listenings
    path : path
        Its extension chooses the format. `.rttm` and `.csv` hold any number of recordings;
        `.TextGrid` and Audacity's `.txt` hold one.
    """
    given = results if isinstance(results, Iterable) else [results]
    records: list[Record] = [{"file": None} | each.to_dict() for each in given]
    require_format(path, len(records)).write(path, records, [each["file"] for each in records])
