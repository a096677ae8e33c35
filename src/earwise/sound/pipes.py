"""Sound from a pipe, as soon as it arrives."""

import contextlib
import re
import wave
from collections.abc import Callable, Iterator
from typing import IO, Any

import av
import numpy as np

from earwise.base.arguments import require_choice
from earwise.errors import EarwiseError
from earwise.sound.decoding import Decoder
from earwise.sound.sound import require_channels, require_rate
from earwise.sound.sources import Recording

_WIDTHS = {"s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4, "f64le": 8, "s16be": 2}
_WIDTHS |= dict.fromkeys(("u8", "mulaw", "alaw"), 1)
_HEAD_BYTES, _MOST_BYTES = 22, 1 << 16
_SIGNATURE = re.compile(
    rb"RIF[FX]|RF64|BW64|riff\.|FORM|caff|\.snd|NIST_1A|fLaC|OggS|wvpk|MAC |ID3[\2-\4]|#!AMR"
    rb"|FLV\x01|\x1aE\xdf\xa3|0&\xb2u\x8ef|\0\0\x01\xba[!D]|\0...ftyp",
    re.DOTALL,
)
# Formats that have no header, by how each frame begins. Bare samples may begin so by chance.
_FRAME_STARTS = {
    "mp3": rb"\xff[\xe2-\xe5\xf2-\xf5\xfa-\xfd]",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "ac3": rb"\x0bw",
}
_FRAMES_BYTES, _FEWEST_FRAMES, _TRANSPORT_PACKET_BYTES = 8192, 3, 188
_ENDLESS_BYTES = 2**31 - 2**16  # recorders put a length of 2 GB or more in a live header


class _Pipe:
    """Gives whatever has come, where a buffered file would wait for all that was asked for."""

    name = "recording"

    def __init__(self, stream: IO[bytes]) -> None:
        self._read, self.head, self.patient = getattr(stream, "read1", stream.read), b"", False
        self.peek(_HEAD_BYTES)

    def peek(self, size: int) -> bytes:
        """Wait until `head` holds so much, or all that there is."""
        self.head += self._exactly(size - len(self.head))
        return self.head

    def read(self, size: int) -> bytes:
        data, self.head = self.head[:size], self.head[size:]
        return data + self._exactly(size - len(data)) if self.patient else data or self._read(size)

    def _exactly(self, size: int) -> bytes:
        data = b""
        while len(data) < size and (more := self._read(size - len(data))):
            data += more
        return data


@contextlib.contextmanager
def open_pipe(
    stream: IO[bytes],
    name: str,
    warn: Callable[[str], None],
    raw: tuple[int, int, str] | None = None,
) -> Iterator[Recording]:
    """`raw` is the rate, channels and encoding of bare samples; what is not bare is decoded."""
    pipe, most = _Pipe(stream), float("inf")
    if not pipe.head:
        raise EarwiseError(f"{name}: it ended before any sound came.")
    if pipe.head[:4] + pipe.head[8:16] + pipe.head[20:22] == b"RIFFWAVEfmt \x01\x00":
        # FFmpeg would search the first 64 kB of plain WAV for S/PDIF, which is a wait of 2 s.
        raw, most = _wav_header(pipe, name)
    elif not raw or _is_coded(pipe):
        with contextlib.closing(Decoder(name, warn, live=(pipe, pipe.head))) as file:
            yield Recording(name, file.rate_hz, file.n_channels, None, file.blocks(), warn)
        return
    rate_hz, n_channels, encoding = raw
    require_rate(rate_hz, name)
    require_channels(n_channels, name)
    require_choice("The encoding", encoding, _WIDTHS)
    yield Recording(name, rate_hz, n_channels, None, _raw(pipe, n_channels, encoding, most), warn)


def _is_coded(pipe: _Pipe) -> bool:
    """Whether it begins with a known header, or with an unbroken run of coded frames."""
    if pipe.head.startswith(b"G"):
        data = pipe.peek(_FRAMES_BYTES)
        return set(data[::_TRANSPORT_PACKET_BYTES]) == set(b"G") and len(set(data)) > 100
    for codec, start in _FRAME_STARTS.items():
        if re.match(start, pipe.head):
            parser: Any = av.CodecContext.create(codec, "r")
            starts = [bytes(frame)[:2] for frame in parser.parse(pipe.peek(_FRAMES_BYTES))]
            return len(starts) >= _FEWEST_FRAMES and set(starts) == {pipe.head[:2]}
    return bool(_SIGNATURE.match(pipe.head))


def _wav_header(pipe: Any, name: str) -> tuple[tuple[int, int, str], float]:
    pipe.patient = True
    try:
        with wave.open(pipe) as header:
            n_channels, width, rate_hz, n_frames, *_ = header.getparams()
    except (wave.Error, EOFError, RuntimeError):
        raise EarwiseError(f"{name}: its WAV header is incomplete or damaged.") from None
    pipe.patient, n_bytes = False, n_frames * n_channels * width
    encoding = "u8" if width == 1 else f"s{8 * width}le"
    return (rate_hz, n_channels, encoding), n_bytes if 0 < n_bytes < _ENDLESS_BYTES else np.inf


def _raw(pipe: _Pipe, n_channels: int, encoding: str, most: float) -> Iterator[np.ndarray]:
    codec: Any = av.CodecContext.create(f"pcm_{encoding}", "r")
    codec.layout, codec.sample_rate = "mono", 16_000  # the channels stay interleaved
    converter, size, data = av.AudioResampler("flt", threads=1), n_channels * _WIDTHS[encoding], b""
    while most and (more := pipe.read(int(min(_MOST_BYTES, most)))):
        data, most = data + more, most - len(more)
        if whole := len(data) // size * size:
            for frame in codec.decode(av.Packet(data[:whole])):
                for part in converter.resample(frame):
                    yield part.to_ndarray().reshape(-1, n_channels).T
            data = data[whole:]
