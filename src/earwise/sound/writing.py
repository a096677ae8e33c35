"""Writing sound, as WAV files: of 32-bit floats, which neither clip nor round, or of 16 bits."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from earwise.base.files import replacing, require_suffix
from earwise.errors import EarwiseError


@contextlib.contextmanager
def writing(
    path: str | os.PathLike[str], rate_hz: float, n_channels: int, bits: int = 32, comment: str = ""
) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that appends (n_channels, n_samples). The file is whole or absent."""
    require_suffix(path, [".wav"])
    if rate_hz % 1:
        raise EarwiseError(
            f"{os.fspath(path)}: a WAV file needs a whole sample rate, not {rate_hz}."
        )
    codec = "pcm_s16le" if bits == 16 else "pcm_f32le"
    with (
        replacing(path) as draft,
        encoding(draft, "wav", codec, int(rate_hz), f"{n_channels} channels", comment) as append,
    ):
        yield append


@contextlib.contextmanager
def encoding(
    path: Path,
    container: str,
    codec: str,
    rate_hz: int,
    layout: str,
    comment: str = "",
    **options: str,
) -> Iterator[Callable[[np.ndarray], None]]:
    """FFmpeg writes the file itself: through a Python file, a full disk would print tracebacks."""
    settings = {"rf64": "auto"} if container == "wav" else {}
    with av.open(f"file:{path}", "w", container, container_options=settings) as file:
        track: Any = file.add_stream(codec, rate_hz, options, layout=layout)
        file.metadata.update({"comment": comment} if comment else {})
        file.start_encoding()

        def append(block: np.ndarray) -> None:
            if block.size:
                packed = np.ascontiguousarray(block.T, dtype=np.float32).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
                frame.sample_rate = rate_hz
                file.mux(track.encode(frame))

        yield append
        file.mux(track.encode(None))
