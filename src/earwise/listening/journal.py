"""What a run over a corpus has finished, kept so that the same command can resume."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from earwise.errors import DiskFullError, EarwiseError

# One process holds it, so it needs no shared memory. Each entry is whole or absent after any crash.
_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS finished (path BLOB PRIMARY KEY, stem, mark, result);
    COMMIT;
"""


class Journal:
    """Results by recording, each with a mark of all that it depends on. Without a `path`, it lasts
    only while it is open."""

    def __init__(self, path: Path | None) -> None:
        self._name = os.fspath(path or "The temporary record of results")
        with self._explaining():
            self._database = sqlite3.connect(
                path.absolute() if path else "", 1, isolation_level=None
            )
            self._database.executescript(_SET_UP)

    def close(self) -> None:
        self._database.close()

    def mark(self, recording: str) -> str | None:
        return self._get("mark", recording)

    def result(self, recording: str) -> Any:
        return json.loads(self._get("result", recording))

    def stems(self) -> dict[str, str]:
        """What the outputs of each finished recording were named after."""
        with self._explaining():
            rows = self._database.execute("SELECT path, stem FROM finished WHERE stem NOTNULL")
            return {os.fsdecode(path): os.fsdecode(stem) for path, stem in rows}

    def add(self, recording: str, stem: str, mark: str, result: object) -> None:
        row = os.fsencode(recording), os.fsencode(stem) or None, mark, json.dumps(result)
        with self._explaining():
            self._database.execute("REPLACE INTO finished VALUES (?, ?, ?, ?)", row)

    def _get(self, column: str, recording: str) -> Any:
        query = f"SELECT {column} FROM finished WHERE path = ?"
        with self._explaining():
            return (self._database.execute(query, [os.fsencode(recording)]).fetchone() or [None])[0]

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if (kind := error.sqlite_errorname).startswith("SQLITE_BUSY"):
                fault = "another earwise is writing the same outputs"
            elif kind.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                fault = "this record of finished recordings is damaged; delete it to start anew"
            else:
                fault = f"cannot be written: {error}"
            full = kind.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
            raise (DiskFullError if full else EarwiseError)(f"{self._name}: {fault}.") from None
