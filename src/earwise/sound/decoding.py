"""Decoding the sound track of any audio or video file, block by block."""

import contextlib
import io
import os
from collections.abc import Callable, Iterator
from typing import Any

import av
import numpy as np

from earwise.errors import EarwiseError
from earwise.sound.sound import require_channels, require_finite, require_rate

_BLOCK_VALUES = 1 << 18  # samples of all channels together
_SHORTEST_GAP_S = 0.1  # time stamps jitter by less than this
_LONGEST_GAP_S = 3600.0  # a longer jump is a change of clock, not missing sound
_OPTIONS = {
    "protocol_whitelist": "none",  # so that a playlist cannot send FFmpeg to other files or hosts
}
_LIVE_OPTIONS = {"max_size": "512", "max_probe_packets": "1", "analyzeduration": "1"}
_LIVE_OPTIONS |= {"ignore_length": "1"}
_UNSTAMPED = {"mp3", "aac", "ac3"}  # formats where only its size tells how long damage lasts
_EXACT_LENGTH = {"flac", "ogg"}  # formats whose stated length can be trusted


class Decoder:
    """One pass over a file. Times are those that a player shows.

    A packet that is missing or does not decode becomes silence of its length, and `warn` is told.
    With `live`, an open stream and its first bytes, `path` is only a name, and no sound waits.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        warn: Callable[[str], None],
        live: tuple[Any, bytes] | None = None,
    ) -> None:
        self.name, self._live = os.fspath(path), live
        self._warn = warn
        self._resources = contextlib.ExitStack()
        self._lost_samples = 0
        self._first_lost_s = 0.0
        self._n_samples = 0
        self._ends_badly = False
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._resources.close()

    def _file(self) -> tuple[Any, bytes]:
        file = self._resources.enter_context(_Nameless(io.FileIO(self.name)))
        return file, file.peek(12)

    def _open(self) -> None:
        try:
            file, start = self._live or self._file()
        except IsADirectoryError:
            raise EarwiseError(
                f"{self.name}: cannot be read: it is a folder with no recordings."
            ) from None
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise EarwiseError(f"{self.name}: cannot be read: {reason}.") from None
        if not start:
            raise EarwiseError(f"{self.name}: the file is empty (0 bytes).")
        self._piped = bool(self._live) or not file.seekable()  # its header cannot know its length
        options = _LIVE_OPTIONS if self._live else {}
        if start[8:12] == b"WAVE" and not self._live:
            # Small packets cost more than their decoding, and a large first one has to be searched
            # for other codecs, which costs more than decoding a short file.
            size = np.clip(os.fstat(file.fileno()).st_size // 64, 8192, 32768)
            options = {"max_size": str(size), "max_probe_packets": "1"}
        try:
            self._container = self._resources.enter_context(
                av.open(file, "r", metadata_errors="replace", options=_OPTIONS | options)
            )
        except (av.FFmpegError, OSError):
            known = start.startswith((b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS", b"ID3", b"caff"))
            fault = (
                "the file is incomplete or damaged: its header or index cannot be read. "
                "Copy or export it again"
                if known or start[4:8] == b"ftyp"
                else "this is not audio or video in a format that earwise can read"
            )
            if self._live:
                fault = "it cannot be decoded as it comes. For bare samples, give their rate"
            raise EarwiseError(f"{self.name}: {fault}.") from None

        tracks = self._container.streams.audio
        if not tracks:
            raise EarwiseError(f"{self.name}: the file has no sound track.")
        self._track = next((t for t in tracks if t.disposition & t.disposition.default), tracks[0])
        if len(tracks) > 1:
            self._warn(
                f"The file has {len(tracks)} sound tracks; only number "
                f"{tracks.index(self._track) + 1} was used."
            )
        codec = self._track.codec_context
        if codec is None or not codec.sample_rate or not codec.layout.nb_channels:
            raise EarwiseError(
                f"{self.name}: the sound track cannot be decoded: it is damaged, or its codec is "
                "not supported."
            )
        self.rate_hz: int = codec.sample_rate
        self.n_channels: int = codec.layout.nb_channels
        self._layout, form = codec.layout, codec.format.name if codec.format else ""
        fine = form.startswith(("s32", "s64")) or codec.name.startswith(("pcm_f", "wavpack"))
        self.bits = 32 if fine else 16  # that a copy needs; lossy codecs only compute in floats
        require_rate(self.rate_hz, self.name)
        require_channels(self.n_channels, self.name)
        duration = self._container.duration
        self.expected_s: float | None = duration / av.time_base if duration else None

    def blocks(self) -> Iterator[np.ndarray]:
        """Yield float32 arrays, shape (n_channels, n_samples), with a full scale of 1."""
        pieces: list[np.ndarray] = []
        start = 0
        for piece in self._pieces():
            pieces.append(piece)
            self._n_samples += len(piece)
            if (self._n_samples - start) * self.n_channels >= (1 if self._live else _BLOCK_VALUES):
                yield self._join(pieces, start)
                pieces, start = [], self._n_samples
        if self._n_samples == self._lost_samples:
            fault = "none of its sound can be decoded" if self._n_samples else "it has no samples"
            if self._live:
                fault = "none of its sound came; a format like M4A cannot be read from a pipe"
            raise EarwiseError(f"{self.name}: the file has a sound track, but {fault}.")
        if pieces:
            yield self._join(pieces, start)
        self._report_damage()

    def _join(self, pieces: list[np.ndarray], start: int) -> np.ndarray:
        block = np.ascontiguousarray(np.concatenate(pieces).T)
        require_finite(block, self.rate_hz, self.name, start)
        return block

    def _pieces(self) -> Iterator[np.ndarray]:
        """The sound in order, as arrays of shape (n_samples, n_channels)."""
        converter, converting = av.AudioResampler(), None
        due_s = (self._container.start_time or 0) / av.time_base
        length_s, seconds_per_tick = 0.0, float(self._track.time_base or 0)
        unstamped, bytes_read = self._container.format.name in _UNSTAMPED, 0
        for packet in self._packets():
            try:
                frames = self._track.codec_context.decode(packet)
            except av.FFmpegError:
                self._ends_badly = True
                if packet is not None:
                    length_s = (packet.duration or 0) * seconds_per_tick or length_s
                    lost_s = length_s
                    if unstamped and bytes_read:
                        lost_s = packet.size / bytes_read * self._n_samples / self.rate_hz
                    yield from self._silence(min(lost_s, _LONGEST_GAP_S))
                    due_s += length_s
                continue
            if packet is not None:
                self._ends_badly, bytes_read = packet.is_corrupt, bytes_read + packet.size
            for frame in frames:
                time_s = due_s if frame.pts is None else frame.pts * seconds_per_tick
                if _SHORTEST_GAP_S < time_s - due_s < _LONGEST_GAP_S:
                    yield from self._silence(time_s - due_s)
                length_s = frame.samples / frame.sample_rate
                due_s = time_s + length_s

                form = (frame.format.name, frame.layout, frame.sample_rate)
                if form != converting:  # at the start, and where recordings were joined
                    yield from self._convert(converter, None)
                    converter = av.AudioResampler("flt", self._layout, self.rate_hz, threads=1)
                    converting = form
                yield from self._convert(converter, frame)
        yield from self._convert(converter, None)

    def _packets(self) -> Iterator[Any]:
        """The track's packets, then `None` to drain the decoder."""
        try:
            yield from (packet for packet in self._container.demux(self._track) if packet.size)
        except OSError as error:
            raise EarwiseError(f"{self.name}: cannot be read: {error.strerror}.") from None
        except av.FFmpegError:
            self._ends_badly = True
        yield None

    def _convert(self, converter: Any, frame: Any) -> list[np.ndarray]:
        try:
            converted = converter.resample(frame)
        except av.FFmpegError:
            raise EarwiseError(
                f"{self.name}: its channels change at {self._n_samples / self.rate_hz:.2f} s in a "
                "way that cannot be followed. Split the file there."
            ) from None
        size = self.n_channels
        return [
            np.frombuffer(part.planes[0], np.float32, part.samples * size).reshape(-1, size)
            for part in converted
        ]

    def _silence(self, length_s: float) -> Iterator[np.ndarray]:
        if not self._lost_samples:
            self._first_lost_s = self._n_samples / self.rate_hz
        length, most = round(length_s * self.rate_hz), _BLOCK_VALUES // self.n_channels
        self._lost_samples += length
        for start in range(0, length, most):
            yield np.zeros((min(most, length - start), self.n_channels), dtype=np.float32)

    def _report_damage(self) -> None:
        lost_s = self._lost_samples / self.rate_hz
        if lost_s and self._track.codec_context.name.startswith("amr"):
            self._warn(
                f"The background was not kept: AMR leaves out the pauses, so {lost_s:.2f} s "
                "were taken as silence."
            )
            return
        if lost_s:
            self._warn(
                f"{lost_s:.2f} s of sound are missing or damaged and were taken as silence, "
                f"first at {self._first_lost_s:.2f} s."
            )
        held_s = self._n_samples / self.rate_hz
        # Ogg states when its track ends, and a capture from a stream may start at any time.
        ticks = (self._track.duration or 0) - max(self._track.start_time or 0, 0)
        lacking_s = ticks * float(self._track.time_base or 0) - held_s
        if lacking_s > _SHORTEST_GAP_S and self._container.format.name in _EXACT_LENGTH:
            self._warn(
                f"The file is cut short or damaged: it holds {held_s:.2f} s, which is "
                f"{lacking_s:.2f} s less than it states. Times after any damage may be early."
            )
        elif self._ends_badly and not self._piped:
            self._warn(
                "The file may be cut short, not properly finished, or joined from unlike parts; "
                f"the {held_s:.2f} s that could be read were used."
            )


class _Nameless(io.BufferedReader):
    """An open file that hides its name, so that FFmpeg goes by content and sees no URL."""

    name = "recording"
