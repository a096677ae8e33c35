"""Every feature through each interface that users call: start-up, speed and peak memory.

Each runs in processes of its own, from a 16 kHz WAV file, and starts with nothing compiled.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import earwise
from benchmarks.features import FEATURES
from benchmarks.material import Material
from benchmarks.tables import print_table, rounded
from benchmarks.timing import COMMAND, run_command, run_python, write_sound
from earwise.sound.scenes import RATE_HZ

_LENGTHS_S = (5, 60, 600)
_COMMANDS = {  # IN is the recording, EARS the same from two places, and OUT a new path
    "`listen`": "listen IN",
    "`listen`, 44.1 kHz stereo MP3": "listen MP3",
    "`listen --speech-only`": "listen IN --speech-only",
    "`listen --report`": "listen IN --report OUT.html",
    "`listen --clips`": "listen IN --clips OUT",
    "`listen -`": "listen -",
    **{
        f"`features {kind}`": f"features {kind} IN -o OUT.npz"
        for kind in ("spectrogram", "cortical", "drnl")
    },
    "`features spikes`": "features spikes IN --speech-level 65 -o OUT.npz",
    "`dictionary`": "dictionary IN -o OUT.npz",
    "`separate`, stereo": "separate EARS -o OUT",
}
_STUDIES = ("adaptation", "intrusiveness", "reverberation", "separation", "brain")


def report(material: Material) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seconds in _LENGTHS_S:
            samples = material.samples[: seconds * RATE_HZ]
            write_sound(folder / f"{seconds}.wav", [samples])
            write_sound(folder / f"{seconds}.mp3", [samples], "libmp3lame", 44_100, "stereo")
            talkers = [(np.roll(samples, shift * RATE_HZ), RATE_HZ) for shift in (0, 2)]
            earwise.render(talkers, [50, -30], ears="both").mixture.save(
                folder / f"{seconds}.ears.wav"
            )
        _report_start(folder)
        _report_functions(folder)
        _report_commands(folder)


def _cell(run: tuple[float, float]) -> str:
    return "{:.2f} s, {:.0f} MB".format(*run)


def _usual(*arguments: object) -> tuple[float, float]:
    return tuple(np.median([run_python(*arguments) for _ in range(5)], axis=0))


def _report_start(folder: Path) -> None:
    rows = {
        "Python alone": _usual("pass"),
        "`import earwise`": _usual("import earwise"),
        "`earwise --help`": _usual(COMMAND, "--help"),
    }
    nothing_compiled = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    for title in ("first", "second"):
        run = run_python(COMMAND, "listen", "--demo", env=nothing_compiled)
        rows[f"`earwise listen --demo`, the {title} time"] = run
    run_command("listen", folder / "5.wav")
    rows["`earwise listen` on 5 s"] = _usual(COMMAND, "listen", folder / "5.wav")
    print_table(
        "Start-up", ["Time and peak memory"], {name: [_cell(r)] for name, r in rows.items()}
    )


def _report_functions(folder: Path) -> None:
    rows = {}
    for number, name in enumerate(FEATURES):
        env = {"NUMBA_CACHE_DIR": str(folder / f"compiled{number}")}
        once = (
            "import sys; from benchmarks.features import FEATURES as F; F[sys.argv[1]](sys.argv[2])"
        )
        starts_s = [run_python(once, name, folder / "5.wav", env=env)[0] for _ in range(2)]
        paths = [folder / f"{seconds}.wav" for seconds in _LENGTHS_S]
        printed = subprocess.check_output(
            [sys.executable, "-m", "benchmarks.features", name, *paths], env=os.environ | env
        )
        runs = json.loads(printed.splitlines()[-1])
        speeds = [rounded(s / took_s) for s, (took_s, _) in zip(_LENGTHS_S, runs, strict=False)]
        rows[name] = [
            " / ".join(f"{start_s:.1f}" for start_s in starts_s),
            *speeds,
            *[""] * (len(_LENGTHS_S) - len(speeds)),
            " / ".join(f"{peak_mb:.0f}" for _, peak_mb in runs),
        ]
    columns = ["First / second process, s", *(f"{s} s" for s in _LENGTHS_S), "Peak MB"]
    print_table("Functions and streams: start-up with 5 s of sound, and × real time", columns, rows)


def _report_commands(folder: Path) -> None:
    def run(line: str, seconds: int) -> str:
        out = Path(tempfile.mkdtemp(dir=folder), "out")
        places = {"IN": f"{seconds}.wav", "EARS": f"{seconds}.ears.wav", "MP3": f"{seconds}.mp3"}
        places |= {f"OUT{suffix}": f"{out}{suffix}" for suffix in ("", ".html", ".npz")}
        words = [folder / places[word] if word in places else word for word in line.split()]
        with (folder / places["IN"]).open("rb") as sound:
            return _cell(run_python(COMMAND, *words, stdin=sound))

    rows, lengths_s = {}, _LENGTHS_S[::2]
    for title, line in _COMMANDS.items():
        run(line, lengths_s[0])  # to compile
        rows[title] = [run(line, seconds) for seconds in lengths_s]
    print_table("Whole commands", [f"{seconds} s" for seconds in lengths_s], rows)
    rows = {f"`reproduce {name}`": [_cell(run_command("reproduce", name))] for name in _STUDIES}
    print_table("The studies, with any compiling", ["Time and peak memory"], rows)
