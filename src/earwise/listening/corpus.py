"""The jobs that a batch does on each recording, and the files that `listen` writes for all."""

import dataclasses
import math
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from earwise.base.files import make_folder
from earwise.listening import tables
from earwise.listening.batch import Batch
from earwise.listening.digest import Digest
from earwise.listening.labels import require_format
from earwise.sound.cutting import remove_older_clips, write_clips, write_joined
from earwise.sound.sources import Progress, collecting_faults


def hear(
    options: Mapping[str, Any],
    name: str,
    path: Path,
    outputs: dict[str, Path],
    progress: Progress | None,
) -> Digest:
    """A `Job`, given the `options` of `listen`. It may write `clips`, `joined` and `report`."""
    from earwise.listening.listen import listen

    result = dataclasses.replace(listen(path, progress=progress, **options), file=name)
    speech = result.speech
    for kind, output in outputs.items():
        make_folder(output.parent)
        if kind == "report":
            from earwise.listening.report import write_report

            write_report(result, output, progress=progress)
        elif kind == "joined":
            write_joined(path, speech.segments, output)
        else:
            clips = []
            for number, own in enumerate(speech.channels or [speech], 1):
                channel = number if speech.channels else None
                clips += write_clips(path, own.segments, output, channel=channel)
            span_s = speech.start_s, speech.start_s + speech.duration_s if result.part else math.inf
            remove_older_clips(path, output, clips, span_s)
    return result.digest()


def save_features(
    model: Callable[..., Any],
    _name: str,
    path: Path,
    outputs: dict[str, Path],
    progress: Progress | None,
) -> list[str]:
    """A `Job`, once given a `model` whose result can be saved. It returns the warnings."""
    (output,) = outputs.values()
    with collecting_faults() as faults:
        result = model(path, progress=progress)
    make_folder(output.parent)
    result.save(output)
    return faults


def write_all(batch: Batch, table: Path | None, labels: Path | None, overview: Path | None) -> None:
    """Write those that are given, unless the only recording failed."""

    def digests() -> Iterator[Digest]:
        for task, result, error in batch.outcomes():
            digest = (
                Digest(*result) if result else Digest({"file": task.name, "error": error}, [], "")
            )
            if result and overview and "report" in task.outputs:
                page = Path(os.path.relpath(task.outputs["report"], overview.parent))
                digest = digest._replace(page=page.as_posix())
            yield digest

    if batch.failed_alone:
        return
    if table:
        tables.write_records(table, (d.record for d in digests()), tables.HEARD, tables.figures)
    if labels:
        files = batch.succeeded
        heard = (digest.record for digest in digests() if digest.findings)
        require_format(labels, len(files)).write(labels, heard, files)
    if overview:
        from earwise.listening.overview import write_digests

        write_digests(digests(), overview)
