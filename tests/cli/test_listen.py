import json
import os
import subprocess
import sys

import pytest

import earwise
from earwise.cli import terminal
from earwise.listening.digest import clock, speech_heights


def test_the_demo_runs_as_a_program_without_heavy_imports_or_traces_at_home(tmp_path):
    bare = {"HOME": str(tmp_path)}  # ONNX Runtime would keep an ID for its telemetry there
    python = [sys.executable, "-X", "importtime", "-c", "from earwise.cli import main; main()"]
    done = subprocess.run(
        [*python, "listen", "--demo"], capture_output=True, text=True, check=True, env=bare
    )
    assert (done.stderr.count("import time:"), list(tmp_path.iterdir())) == (
        done.stderr.count("\n"),
        [],
    )
    assert "segments" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "matplotlib", "scipy.signal"}


@pytest.mark.parametrize(
    ("flag", "name", "value"),
    [("--threshold", "threshold", 0.01), ("--min-speech", "min_speech_s", 9),
     ("--min-pause", "min_pause_s", 2), ("--padding", "padding_s", 0.3),
     ("--max-speech", "max_speech_s", 1), ("--start", "start_s", 2), ("--end", "end_s", 5),
     ("--full-scale", "full_scale_db_spl", 80), ("--level", "level_db_spl", 50),
     ("--speech-level", "speech_db_spl", 65)],
)  # fmt: skip
def test_each_option_reaches_the_detector(earwise_command, talk, flag, name, value):
    result = json.loads(earwise_command("listen", talk, "--json", flag, value).stdout)
    assert result == earwise.listen(talk, **{name: value}).to_dict()
    assert result != earwise.listen(talk).to_dict()


def test_a_folder_is_searched_and_a_bad_file_does_not_stop_the_rest(
    earwise_command, tmp_path, talk
):
    (tmp_path / "all/deep").mkdir(parents=True)
    for name in ("all/deep/REC001.WAV", "all/REC001.wav"):
        (tmp_path / name).write_bytes(talk.read_bytes())
    for name in ("all/0.wav", "all/notes.txt", "all/._REC001.wav"):
        (tmp_path / name).write_text("not sound")
    done = earwise_command("listen", "all", "--json", "--labels", "all.rttm")
    assert done.exit_code == 1
    assert done.stderr.startswith("error: all/0.wav: ")
    assert done.stderr.splitlines()[1:] == ["note: 1 of 3 recordings failed."]
    assert [json.loads(line)["file"] for line in done.stdout.splitlines()] == [
        "all/REC001.wav", "all/deep/REC001.WAV",
    ]  # fmt: skip
    assert len({line.split()[1] for line in (tmp_path / "all.rttm").read_text().splitlines()}) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--labels", "a.doc"], "extension"), (["--labels", "no/a.csv"], "folder is missing"),
     (["--demo", "--labels", "a.txt"], "one recording"), (["--threshold", "50"], "between 0 and 1"),
     (["--level", "-26"], "impossible"), (["--model", "talk.wav"], "not an earwise detector")],
)  # fmt: skip
def test_bad_options_stop_before_any_work(earwise_command, talk, options, message):
    done = earwise_command("listen", talk, *options)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


def test_labels_never_replace_the_recording(earwise_command, talk):
    before, path = talk.read_bytes(), talk.rename(talk.with_suffix(".txt"))
    assert earwise_command("listen", path, "--labels", "talk.txt").exit_code == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "shown"),
    [("[bold]:smile:.wav", "[bold]:smile:.wav"), ("a\x1b[2J.wav", r"a\x1b[2J.wav"),
     (os.fsdecode(b"caf\xe9.wav"), r"caf\udce9.wav")],
    ids=ascii,
)  # fmt: skip
def test_names_stay_text(earwise_command, talk, name, shown):
    talk.rename(talk.with_name(name))
    assert earwise_command("listen", name, "--labels", "a.csv").stdout.splitlines()[0] == shown


def test_the_summary_fits_a_terminal_without_unicode(earwise_command, talk):
    assert "###..." in earwise_command("listen", talk, charset="ascii").stdout.replace(
        "-", ""
    ).replace("=", "")


def test_timeline_and_clock():
    heights = speech_heights([(1, 3), (4.5, 5), (8.99, 9)], {"start_s": 1, "duration_s": 10}, 10, 4)
    assert "".join(map(str, heights)) == "4402000100"
    assert [clock(s) for s in (0, 59.999, 3723.5)] == ["0:00.00", "1:00.00", "1:02:03.50"]


def test_a_slow_job_shows_a_bar_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "_PATIENCE_S", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.progress_bar("[long].wav") as progress:
        progress(30, 120)
    shown = capsys.readouterr()
    assert "[long].wav" in shown.err
    assert "25%" in shown.err
    assert not shown.out
