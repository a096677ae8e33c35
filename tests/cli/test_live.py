import io
import json
import os
import signal
import subprocess

import av
import numpy as np
import pytest
import soundfile

import earwise
from earwise.sound.pipes import open_pipe
from earwise.sound.sources import collecting_faults
from earwise.speech.segments import SegmentRules
from tests.material import COMMAND, RATE, conversation, ragged, write_media


def events_of(samples, rate=RATE, blocks=None, **options):
    events = earwise.SpeechEvents(rate, **options)
    return [e for block in blocks or [samples] for e in events.push(block)] + events.close()


def times(events):
    return [event.time_s for event in events]


class Trickle(io.RawIOBase):
    """A pipe that gives a few bytes at a time, and knows how many it has given."""

    def __init__(self, data):
        self.data, self.given = data, 0

    def read(self, size):
        part = self.data[self.given :][: min(size, 101)]
        self.given += len(part)
        return part


def test_events_come_soon_and_where_the_speech_is():
    samples, spans = conversation()
    events = events_of(
        samples, blocks=np.array_split(samples, len(samples) // 160), min_pause_s=0.3
    )
    assert [event.kind for event in events] == ["start", "end"] * 3
    np.testing.assert_allclose(times(events), np.ravel(spans), atol=0.2)
    found = np.reshape([event[1:] for event in events], (3, 2, 2))
    waited_s = found[..., 1] - found[..., 0] - [0.05, 0.3 - 0.05]  # less padding and pause
    assert 0.05 <= waited_s.min() <= waited_s.max() <= 0.15
    assert (found[:, 1, 1] - np.array(spans)[:, 1]).max() <= 0.3 + 0.15
    assert times(events_of(samples, blocks=ragged(samples, 0), min_pause_s=0.3)) == times(events)


@pytest.mark.parametrize("seed", range(30))
def test_without_padding_or_pauses_events_are_the_segments_of_the_same_probabilities(seed):
    rng = np.random.default_rng(seed)
    probability = np.repeat(rng.choice([0.1, 0.9, 0.99], 80), rng.integers(1, 9, 80))
    rules = {"min_speech_s": rng.choice([0, 0.1]), "min_pause_s": 0, "padding_s": 0}
    events = earwise.SpeechEvents(RATE, **rules)
    events._stream._n_samples = 160 * len(probability)
    found = times(events._follow(probability) + events._end())
    assert (
        found
        == np.ravel(SegmentRules(**rules).segments(probability, len(probability) / 100)).tolist()
    )


def test_padded_segments_never_overlap_or_leave_the_sound():
    samples = conversation()[0][RATE:-RATE]
    found = times(events_of(samples, padding_s=0.7))
    assert (found == sorted(found), found[0], found[-1] <= len(samples) / RATE) == (True, 0, True)


@pytest.mark.parametrize(
    ("encoding", "subtype"),
    [("s16le", "PCM_16"), ("s24le", "PCM_24"), ("f32le", "FLOAT"), ("u8", "PCM_U8"),
     ("mulaw", "ULAW")],
)  # fmt: skip
@pytest.mark.parametrize("container", ["RAW", "WAV"])
def test_bare_samples_and_wav_are_heard_as_they_come(encoding, subtype, container):
    stereo = np.c_[np.zeros(len(conversation()[0])), 0.5 * conversation()[0]][RATE // 2 :]
    soundfile.write(file := io.BytesIO(), stereo, RATE, subtype, format=container)
    raw = {"rate_hz": RATE, "n_channels": 2, "encoding": encoding} if container == "RAW" else {}
    pipe, found = Trickle(file.getvalue()), []
    for event in earwise.speech_events(pipe, min_pause_s=0.3, **raw):
        assert pipe.given / len(pipe.data) * len(stereo) / RATE < event.heard_s + 0.03
        found.append(event.time_s)
    np.testing.assert_allclose(found, times(events_of(stereo, min_pause_s=0.3)), atol=0.1)


@pytest.mark.parametrize(
    ("codec", "container"),
    [("flac", "flac"), ("libmp3lame", "mp3"), ("libopus", "ogg"), ("libopus", "webm"),
     ("aac", "adts"), ("mp2", "mpegts")],
)  # fmt: skip
def test_coded_streams(earwise_command, tmp_path, codec, container):
    path = write_media(tmp_path / "x", [(0, conversation()[0])], codec, container=container)
    done = earwise_command("listen", "-", "--json", "--min-pause", 0.3, stdin=path.read_bytes())
    found = [json.loads(line)["time_s"] for line in done.stdout.splitlines()]
    np.testing.assert_allclose(found, np.ravel(conversation()[1]), atol=0.25)
    assert (done.exit_code, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "start", [b"\xff\xfb\x90\x64", b"\xff\xf1P\x80", b"\x0bw\0\0", b"G@\0\x10"]
)
def test_bare_samples_may_begin_like_a_coded_frame(start):
    data = start + (conversation()[0][: 2 * RATE] * 2**14).astype("<i2").tobytes()
    with open_pipe(Trickle(data), "pipe", pytest.fail, (RATE, 1, "s16le")) as recording:
        heard = np.hstack(list(recording.unread))[0]
    np.testing.assert_array_equal(heard * 2**15, np.frombuffer(data, "<i2"))


@pytest.mark.parametrize(
    ("codec", "container"),
    [("libmp3lame", "mp3"), ("mp2", "mp2"), ("aac", "adts"), ("ac3", "ac3"), ("mp2", "mpegts"),
     ("mp2", "mpeg"), ("aac", "flv"), ("pcm_s16be", "au"), ("pcm_s16le", "w64"),
     ("pcm_s16be", "aiff"), ("pcm_s16le", "wav"), ("flac", "flac"), ("libopus", "webm")],
)  # fmt: skip
def test_a_known_format_overrules_a_wrong_rate(tmp_path, codec, container):
    path = write_media(tmp_path / "x", [(0, conversation()[0][:96_000])], codec, 48_000, container)
    with open_pipe(Trickle(path.read_bytes()), "pipe", print, (8_000, 2, "u8")) as recording:
        heard = np.hstack(list(recording.unread))
    assert (recording.rate_hz, heard.shape) == (48_000, (1, pytest.approx(96_000, abs=3_000)))


def test_a_streams_faults_can_be_collected(tmp_path):
    samples = conversation()[0]
    path = write_media(tmp_path / "x.ts", [(0, samples[:RATE]), (2, samples[:RATE])], "mp2")
    with collecting_faults() as faults, path.open("rb") as stream:
        list(earwise.speech_events(stream))
    assert "missing or damaged" in faults[0]


def test_the_command_prints_while_the_pipe_is_open_and_ends_cleanly_on_ctrl_c(start):
    process = start(COMMAND, "listen", "-", "--rate", RATE, stdin=subprocess.PIPE)
    process.stdin.write((conversation()[0][: 3 * RATE // 2] * 2**14).astype("<i2").tobytes())
    process.stdin.flush()
    assert process.stdout.readline().startswith((b"start 0:00.9", b"start 0:01.0"))
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 0
    assert (process.stdout.read().split()[0], process.stderr.read()) == (b"end", b"")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [(b"", [], "before any sound"), (b"no sound " * 999, [], "give their rate"),
     (b"RIFF0000WAVEfmt \x10\0\0\0\x01\0", [], "header is incomplete"),
     (b"00", ["--rate", 16], "1,000 to 768,000"), (b"00", ["--channels", 2], "rate too"),
     (b"00", ["--rate", RATE, "--channels", 999], "1 to 64"),
     (b"00", ["--rate", RATE, "--encoding", "mp3"], "one of s16le"),
     (b"\xff" * 800, ["--rate", RATE, "--encoding", "f32le"], "NaN"),
     (b"00", ["--report", "a.html"], "--report needs a whole recording")],
)  # fmt: skip
def test_bad_streams(earwise_command, data, options, message):
    done = earwise_command("listen", "-", *options, stdin=data)
    assert (done.exit_code > 0, done.stdout, message in done.stderr) == (True, "", True)


@pytest.mark.parametrize("piped", [False, True])
def test_a_playlist_opens_nothing(earwise_command, tmp_path, talk, piped):
    write_media(tmp_path / "part.ts", [(0, conversation()[0])], "mp2")
    lists = [
        "ffconcat version 1.0\nfile talk.wav\n",
        f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{tmp_path}/part.ts\n#EXT-X-ENDLIST\n",
    ]
    for text, name in zip(lists, ("a.wav", "a.m3u8"), strict=True):
        (tmp_path / name).write_text(text)
        with av.open(name) as followed:  # left to itself, FFmpeg does follow it
            assert next(followed.decode(audio=0)).samples
        done = earwise_command("listen", "-" if piped else name, stdin=text.encode())
        assert (done.exit_code, done.stdout) == (1, "")
