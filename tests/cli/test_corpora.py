import csv
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earwise
from earwise.base.parallel import Workers
from earwise.listening.journal import Journal
from tests.brain.material import LAGS_S, experiment
from tests.material import COMMAND, wait_for, write_corpus


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("[!.]*.*")}


def test_all_cores_give_what_one_gives_and_a_bad_file_is_listed(earwise_command, tmp_path):
    paths = write_corpus(tmp_path / "c", 5)
    (tmp_path / "c/0/=bad.wav").write_text("words")
    for output, jobs in (("one.jsonl", 1), ("two.jsonl", 2), ("two.csv", 2)):
        done = earwise_command("listen", "c", "-o", output, "-j", jobs)
        assert (done.exit_code, done.stdout, done.stderr.count("=bad.wav")) == (1, "", 1)
    found = records("two.jsonl")
    assert found == records("one.jsonl")
    assert "not audio" in found.pop(2)["error"]
    expected = [earwise.listen(path.relative_to(tmp_path)).to_dict() for path in paths]
    assert found == expected
    rows = list(csv.DictReader((tmp_path / "two.csv").read_text().splitlines()))
    assert rows.pop(2)["error"].startswith("this is not audio")
    assert [(r["file"], int(r["n_segments"]), float(r["intrusiveness"])) for r in rows] == [
        (e["file"], len(e["speech"]), e["noise"]["intrusiveness"]) for e in expected
    ]


def test_only_what_changed_is_done_again(earwise_command, tmp_path):
    paths, command = write_corpus(tmp_path / "c", 4), ["listen", "c", "--joined", "s", "-j", 1]
    first = earwise_command(*command, "--json").stdout
    before = stamps(tmp_path / "s")
    again = earwise_command(*command, "--json")
    assert (again.stdout, stamps(tmp_path / "s")) == (first, before)
    assert "4 of 4 recordings were done before" in again.stderr

    paths[0].write_bytes(paths[1].read_bytes())
    (tmp_path / "s/2/00.speech.wav").unlink()
    shutil.copy(paths[1], "c/new.wav")
    assert "2 of 5" in earwise_command(*command).stderr
    changed = {p for p, time in stamps(tmp_path / "s").items() if before.get(p) != time}
    assert changed == {tmp_path / f"s/{name}.speech.wav" for name in ("0/00", "2/00", "new")}
    assert "done before" not in earwise_command(*command, "--padding", 0.2).stderr


@pytest.mark.parametrize("how", ["kill -9", "Ctrl-C", "kill"])
@pytest.mark.parametrize("job", ["listen", "features"])
def test_an_interrupted_run_resumes(earwise_command, start, tmp_path, how, job):
    paths = write_corpus(tmp_path / "c", 36, seconds=12)
    command = {
        "listen": ["listen", "c", "--joined", "out", "-o", "r.jsonl"],
        "features": ["features", "drnl", "c", "-o", "out", "--index", "r.jsonl"],
    }[job] + ["--json", "-j", 2]
    process = start(COMMAND, *command)
    n_printed = len([json.loads(process.stdout.readline()) for _ in range(3)])
    ways = {"kill -9": process.kill, "kill": process.terminate}
    ways.get(how, lambda: os.killpg(process.pid, signal.SIGINT))()
    _, complaints = process.communicate(timeout=60)  # which waits for its workers to end too
    assert not (tmp_path / "r.jsonl").exists()
    if how != "kill -9":
        assert (process.returncode, complaints.count(b"\n")) == (130, 1), complaints
    before = stamps(tmp_path / "out")
    for path in before:
        assert len(soundfile.read(path)[0] if job == "listen" else np.load(path)["values"]) > 1000

    done = earwise_command(*command)
    n_kept = int(done.stderr.split()[1])
    assert (done.exit_code, n_printed <= n_kept < len(paths)) == (0, True)
    after = stamps(tmp_path / "out")
    assert sum(after[path] == time for path, time in before.items()) == n_kept
    assert [tmp_path / record["file"] for record in records("r.jsonl")] == paths
    assert (len(after), list(tmp_path.rglob(".earwise-*"))) == (len(paths), [])


def test_a_full_disk_stops_the_run_and_loses_nothing(earwise_command, tmp_path, monkeypatch):
    paths, command = write_corpus(tmp_path / "c", 4), ["features", "spectrogram", "c", "-o", "out"]
    save, calls = np.savez, iter(range(9))

    def filling(file, **arrays):
        if next(calls) == 2:
            file.write(b"PK half")
            raise OSError(28, os.strerror(28))
        save(file, **arrays)

    monkeypatch.setattr(np, "savez", filling)
    done = earwise_command(*command, "-j", 1)
    assert (done.exit_code, len(stamps(tmp_path / "out"))) == (1, 2)
    assert "No space left on device. The same command goes on" in done.stderr
    assert "2 of 4" in earwise_command(*command, "-j", 1).stderr
    assert [np.load(p)["values"].shape for p in stamps(tmp_path / "out")] == [(375, 128)] * len(
        paths
    )


@pytest.mark.parametrize(
    "output", [["--joined", "a.wav"], ["--clips", "."], ["--report", "a.html"]]
)
def test_a_write_that_fails_midway_leaves_nothing_and_is_one_line(start, tmp_path, talk, output):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)); "
    earwise.listen(talk)  # so that no compiled kernel is still to be stored
    process = start(limit + COMMAND, "listen", "talk.wav", *output)
    _, complaints = process.communicate(timeout=120)
    assert (process.returncode, complaints.count(b"\n")) == (1, 1)
    assert (b"cannot be written: File too large" in complaints, list(tmp_path.iterdir())) == (
        True,
        [talk],
    )


@pytest.mark.parametrize("at_once", [1, 3])
def test_a_task_that_kills_its_worker_fails_alone(at_once):
    def half(number):
        return os._exit(1) if number == 5 else number / 2

    found = list(Workers(2).isolated(half, range(20), at_once))
    assert sorted(found) == [(n, None if n == 5 else n / 2) for n in range(20)]


def test_two_runs_cannot_share_their_outputs(earwise_command, tmp_path):
    write_corpus(tmp_path / "c", 2)
    other = Journal(tmp_path / ".r.csv.earwise")
    assert "another earwise is writing" in earwise_command("listen", "c", "-o", "r.csv").stderr
    other.close()


def test_lists_as_people_save_them(earwise_command, tmp_path):
    write_corpus(tmp_path / "c", 3)
    lines = [
        "# takes",
        "",
        ' "c\\0\\00.wav" ',
        "1/00.wav",
        str(tmp_path / "c/2"),
        "./c/1/00.wav",
        "gone.wav",
    ]
    (tmp_path / "c/list.txt").write_text("\r\n".join(lines), "utf-16")
    done = earwise_command("listen", "--list", "c/list.txt", "--json", "-j", 1)
    found = [Path(json.loads(line)["file"]).absolute() for line in done.stdout.splitlines()]
    assert found == [tmp_path / f"c/{n}/00.wav" for n in range(3)]
    assert done.stderr.startswith("error: gone.wav: cannot be read")
    shutil.copytree("c/1", "1")
    assert "both here and beside" in earwise_command("listen", "--list", "c/list.txt").stderr


def test_a_growing_list_keeps_its_names(earwise_command, tmp_path):
    write_corpus(tmp_path / "c", 4)
    for entries in ("c/0/00.wav\nc/0/01.wav", "c/0/00.wav\nc/0/01.wav\nc/1/00.wav"):
        (tmp_path / "list.txt").write_text(entries)
        done = earwise_command("listen", "--list", "list.txt", "--clips", "cut", "-j", 1)
    assert "2 of 3 recordings were done before" in done.stderr
    assert (
        len(list(tmp_path.glob("cut/c/*/*/*.wav"))) == len(list(tmp_path.glob("cut/**/*.wav"))) > 2
    )


@pytest.mark.parametrize(
    "command",
    [["listen", "--speech-only", "--joined", "out", "--clips", "out"],
     ["features", "spectrogram", "-o", "out"]],
)  # fmt: skip
def test_outputs_keep_their_names_whatever_comes_or_goes(earwise_command, talk, command):
    def written(*paths):
        Path("c/list.txt").write_text("\n".join(paths))
        assert earwise_command(*command, "--list", "c/list.txt", "-j", 1).exit_code == 0
        return {path: time for path, time in stamps(Path("out")).items() if path.is_file()}

    Path("c").mkdir()
    for name in ("c/a.wav", "c/a.mp3"):
        shutil.copy(talk, name)
    alone = written("c/a.wav")
    both = written("c/a.mp3", "c/a.wav")
    assert (alone.items() < both.items(), len(both)) == (True, 2 * len(alone))
    assert written("c/a.mp3") == both
    more = written("c/a.mp3", "c/a.wav", "talk.wav")  # from outside the list's folder
    assert (both.items() < more.items(), len(more)) == (True, 3 * len(alone))


def test_linked_folders_are_searched_once_and_an_empty_one_fails_alone(earwise_command, tmp_path):
    write_corpus(tmp_path / "c", 2)
    for link, target in {"0/more": "../1", "0/again": "../1", "0/loop": ".", "1/up": ".."}.items():
        (tmp_path / "c" / link).symlink_to(target)
    (tmp_path / "none").mkdir()
    done = earwise_command("listen", "none", "c/0", "--json", "-j", 1)
    found = [json.loads(line)["file"] for line in done.stdout.splitlines()]
    assert (found, done.exit_code) == (["c/0/00.wav", "c/0/again/00.wav"], 1)


def test_no_two_recordings_share_an_output_and_clips_are_not_heard_again(earwise_command, talk):
    for name in ("a/x.wav", "b/x.wav", "b/X.flac", "index.wav"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(talk, name)
    talk.unlink()
    for _ in range(2):
        done = earwise_command("listen", ".", "--clips", "c", "--report", "r", "--json", "-j", 1)
        assert len(done.stdout.splitlines()) == 4
    assert {str(p.parent) for p in Path("c").rglob("*-*.wav")} == {
        "c/a/x", "c/b/x.wav", "c/b/X.flac", "c/index",
    }  # fmt: skip
    assert len(list(Path("r").rglob("*.html"))) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-o", "a.csv", "--labels", "a.csv"], "two outputs"), (["-o", "a.xls"], ".jsonl, .csv"),
     (["--joined", "talk.wav"], "a file to be read"), (["--report", "a.pdf"], ".html"),
     (["--demo", "--joined", "a.wav"], "give a folder"),
     (["--start", 5, "--end", 2], "before the end"),
     (["--start", "1:00"], "before the start at 60 s"), (["--max-speech", 0], "0.1 s or more"),
     (["--scheduler", "nonsense://"], "no Dask scheduler")],
)  # fmt: skip
def test_bad_requests_write_nothing(earwise_command, tmp_path, talk, options, message):
    done = earwise_command("listen", talk.name, *options)
    assert (done.exit_code, done.stderr.count("\n"), message in done.stderr) == (1, 1, True)
    assert list(tmp_path.iterdir()) == [talk]


def test_a_real_cluster_survives_losing_a_worker(earwise_command, start, tmp_path):
    def dask(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", tmp_path / "s.json"]
        local += ["--dashboard-address", "127.0.0.1:0"]
        code = "from dask.__main__ import main; main()"
        with (tmp_path / "dask.log").open("a") as log:
            return start(code, *arguments, *local, cwd=tmp_path / "elsewhere", stderr=log)

    (tmp_path / "elsewhere").mkdir()
    write_corpus(tmp_path / "c", 30, seconds=12)
    dask("scheduler", "--port", 0)
    workers = [dask("worker", "--no-nanny", "--nthreads", 2) for _ in range(3)]
    wait_for(lambda: (tmp_path / "dask.log").read_text().count("Registered to") == 3)
    address = json.loads((tmp_path / "s.json").read_text())["address"]

    process = start(COMMAND, "listen", "c", "-o", "far.jsonl", "--json", "--scheduler", address)
    assert json.loads(process.stdout.readline())["file"] == "c/0/00.wav"
    workers.pop().kill()
    assert process.poll() is None
    assert (process.communicate(timeout=300)[1], process.returncode) == (b"", 0)
    earwise_command("listen", "c", "-o", "near.jsonl")
    assert records("far.jsonl") == records("near.jsonl")

    earwise_command("features", "spectrogram", "c/0", "-o", "far", "--scheduler", address)
    expected = earwise.auditory_spectrogram("c/0/09.wav").values
    np.testing.assert_array_equal(np.load("far/09.spectrogram.npz")["values"], expected)

    def lose_one(done, _):
        if done == 2:
            workers.pop().kill()

    study = experiment(n_subjects=40)
    far = earwise.brain.searchlight(*study, lags_s=LAGS_S, scheduler=address, progress=lose_one)
    np.testing.assert_array_equal(far.r, earwise.brain.searchlight(*study, lags_s=LAGS_S).r)
