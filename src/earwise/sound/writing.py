"""Writing sound, as WAV files: of 32-bit floats, which neither clip nor round, or of 16 bits."""

import contextlib
import os
from collections.abc import Callable, Iterator

import av
import numpy as np

from earwise.base.files import replacing, require_suffix
from earwise.errors import EarwiseError


@contextlib.contextmanager
def writing(
    path: str | os.PathLike[str], rate_hz: float, n_channels: int, bits: int = 32
) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that appends (n_channels, n_samples). The file is whole or absent."""
    require_suffix(path, [".wav"])
    if rate_hz % 1:
        raise EarwiseError(
            f"{os.fspath(path)}: a WAV file needs a whole sample rate, not {rate_hz}."
        )
    layout = f"{n_channels} channels"
    with (
        replacing(path) as draft,
        draft.open("wb") as raw,
        av.open(raw, "w", format="wav", options={"rf64": "auto"}) as file,
    ):
        track = file.add_stream(
            "pcm_s16le" if bits == 16 else "pcm_f32le", int(rate_hz), layout=layout
        )
        file.start_encoding()

        def append(block: np.ndarray) -> None:
            if block.size:
                packed = np.ascontiguousarray(block.T, dtype=np.float32).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
                frame.sample_rate = int(rate_hz)
                file.mux(track.encode(frame))

        yield append
        file.mux(track.encode(None))
