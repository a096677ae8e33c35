"""Synthetic voices. Piper and Flite run as separate programs.

    pip install piper-tts huggingface-hub; apt install flite

Piper's voices are downloaded from huggingface.co. It draws its own random numbers, so each run
speaks a little differently.
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from earwise.sound.scenes import mono

PIPER = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
}
FLITE = ("awb", "kal16", "rms", "slt")


def say(voice: str, lines: Sequence[str], stretch: float = 1) -> list[np.ndarray]:
    """Each line at 16 kHz, lasting `stretch` times as long as usual."""
    with tempfile.TemporaryDirectory() as folder:
        if voice in FLITE:
            for number, line in enumerate(lines):
                options = ["-voice", voice, "--setf", f"duration_stretch={stretch}", "-t", line]
                subprocess.run(["flite", *options, "-o", f"{folder}/{number:04}.wav"], check=True)
        else:
            model, _ = (
                hf_hub_download("rhasspy/piper-voices", f"{PIPER[voice]}.onnx{end}")
                for end in ("", ".json")
            )
            options = ["-m", model, "-d", folder, "--length-scale", str(stretch)]
            piper = [sys.executable, "-m", "piper", *options]
            subprocess.run(piper, input="\n".join(lines), text=True, check=True)
        return [mono(path) for path in sorted(Path(folder).iterdir())]
