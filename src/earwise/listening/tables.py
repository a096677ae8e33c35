"""A line for each recording, as JSON Lines or CSV."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from earwise.base.files import require_suffix
from earwise.base.text import path_cell, write_table, writing_text
from earwise.listening.digest import Record, speech_s

SUFFIXES = (".jsonl", ".csv")
HEARD = (
    "duration_s", "speech_s", "n_segments", "intrusiveness", "level_dba", "snr_db", "spikes_per_s",
    "loudness_sone", "c50_db", "rt60_s", "mean_to_peak", "measured_in", "calibration",
)  # fmt: skip


def figures(record: Record) -> Record:
    """Those of `HEARD`, and more, side by side."""
    counts = {"speech_s": speech_s(record), "n_segments": len(record["speech"])}
    return record | counts | record["noise"] | record["room"]


def write_records(
    path: Path,
    records: Iterable[Record],
    columns: Sequence[str],
    flatten: Callable[[Record], Record] = dict,
) -> None:
    """JSON Lines hold each whole, and CSV its `columns`. One that failed has only an `error`."""
    if require_suffix(path, SUFFIXES) == ".jsonl":
        with writing_text(path) as file:
            file.writelines(f"{json.dumps(record)}\n" for record in records)
        return

    def row(record: Record) -> list[Any]:
        cells = {} if "error" in record else flatten(record)
        values = (path_cell(c) if isinstance(c := cells.get(n), str) else c for n in columns)
        notes = " ".join(record.get("warnings", [])), record.get("error")
        return [path_cell(record["file"]), *values, *notes]

    write_table(path, ["file", *columns, "warnings", "error"], map(row, records))
