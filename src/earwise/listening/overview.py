"""The report on a corpus: a table of its recordings, the worst first."""

import os
import urllib.parse
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from earwise.listening.digest import Digest, clock, speech_heights
from earwise.listening.page import require_page, write_page
from earwise.listening.tables import figures

if TYPE_CHECKING:
    from earwise.listening.listen import Listening

_STRIP = 40
_CLARITIES_DB, _AS_RATINGS = (-4, 4, 12, 20), (1, 2.5, 4, 5)  # the room, on the noise's scale
_SHOWN = ("duration_s", "intrusiveness", "snr_db", "c50_db")


def write_overview(
    results: "Listening | Iterable[Listening]", path: str | os.PathLike[str]
) -> None:
    """Write one HTML page with a sortable row for each recording. It holds no sound.

    Parameters
    ----------
    results : Listening, or several
    path : path
        Ending in `.html` or `.htm`.
    """
    require_page(path)
    given = results if isinstance(results, Iterable) else [results]
    write_digests((result.digest() for result in given), path)


def write_digests(digests: Iterable[Digest], path: str | os.PathLike[str]) -> None:
    ranked = sorted(map(_row, digests), key=lambda pair: pair[0])
    rows = [row for _, row in ranked]
    shared = os.path.commonprefix([row["file"] for row in rows])  # noqa: RUF071
    for row in rows:  # without the folders that all share, which may be private
        row["file"] = row["file"][shared.rfind(os.sep) + 1 :]
    heard = [row for row in rows if "error" not in row]
    total_s = sum(row["duration_s"] for row in heard)
    counts = {
        "could not be read": len(rows) - len(heard),
        "without speech": sum(not row["share"] for row in heard),
        "with intrusive noise": sum(row["intrusive"] for row in heard),
        "reverberant": sum(row["reverberant"] for row in heard),
    }
    write_page(
        path,
        "overview.html",
        name=f"{len(rows):,} recording{'s' * (len(rows) != 1)}",
        length=clock(total_s),
        speech=clock(sum(row["share"] * row["duration_s"] for row in heard)),
        counts={what: f"{count:,}" for what, count in counts.items() if count},
        data=rows,
    )


def _row(digest: Digest) -> tuple[tuple[float, ...], dict[str, Any]]:
    """First what failed, then what has no speech, then by the worse of noise and room."""
    if "error" in (record := digest.record):
        return (0,), record | {"notes": record["error"]}
    own = figures(record)
    room = 5 if own["c50_db"] is None else np.interp(own["c50_db"], _CLARITIES_DB, _AS_RATINGS)
    row = {name: own[name] for name in _SHOWN} | {
        "file": record["file"] or "Sound",
        "intrusive": round(own["intrusiveness"] or 5) <= 2,
        "reverberant": own["c50_db"] is not None and round(own["c50_db"]) < 12,
        "share": own["speech_s"] / own["duration_s"],
        "strip": "".join(map(str, speech_heights(record["speech"], record, _STRIP, 4))),
        "notes": " ".join(record["warnings"]),
        "page": urllib.parse.quote(os.fsencode(digest.page)),
    }
    return (1 + bool(record["speech"]), *sorted([own["intrusiveness"] or 5, float(room)])), row
