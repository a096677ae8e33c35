import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from earwise.cli import main
from tests.material import RATE, SHARED, conversation


def pytest_configure():
    """The workers that share out the tests would each start a thread for every core."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


@pytest.fixture(scope="session")
def shared():
    """Third-party recordings and reference outputs, which are not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference material in ../shared")
    return SHARED


@pytest.fixture
def earwise_command(tmp_path, monkeypatch):
    """Run the command in an empty folder; an exception that it lets through fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*args, stdin=None, **settings):
        args = [os.fspath(arg) if isinstance(arg, Path) else str(arg) for arg in args]
        return CliRunner(**settings).invoke(main, args, stdin, catch_exceptions=False)

    return run


@pytest.fixture
def talk(tmp_path):
    soundfile.write(tmp_path / "talk.wav", conversation()[0], RATE)
    return tmp_path / "talk.wav"


@pytest.fixture
def start(tmp_path):
    """Start a Python program in the test's folder. Whatever is left of it is killed afterwards."""
    started = []

    def begin(code, *args, **settings):
        command = [sys.executable, "-c", code, *map(str, args)]
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        settings = {"cwd": tmp_path, "start_new_session": True} | pipes | settings
        started.append(subprocess.Popen(command, **settings))
        return started[-1]

    yield begin
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(BrokenPipeError), process:
            pass
