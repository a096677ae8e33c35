"""Synthetic voices. Piper, Flite and eSpeak NG, which spells for Kokoro, are separate programs.

    pip install piper-tts huggingface-hub; apt install flite espeak-ng

Piper's voices and Kokoro are downloaded from huggingface.co. They draw their own random numbers, so
each run speaks a little differently.
"""

import functools
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from earwise.base.networks import session
from earwise.sound.samples import mono
from earwise.sound.sound import Sound

PIPER = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
}
FLITE = ("awb", "kal16", "rms", "slt")
_KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"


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


@functools.cache
def _kokoro() -> tuple[bytes, dict[str, int]]:
    model, tokens = (
        Path(hf_hub_download(_KOKORO, name)) for name in ("onnx/model.onnx", "tokenizer.json")
    )
    return model.read_bytes(), json.loads(tokens.read_bytes())["model"]["vocab"]


def say_with_kokoro(voice: Path, line: str, speed: float) -> np.ndarray:
    """`voice` is a `.bin` file of styles, one for each length of line."""
    model, numbers = _kokoro()
    spell = ["espeak-ng", "-q", "--ipa", "-v", "en-gb" if voice.stem[0] == "b" else "en-us", line]
    clauses = subprocess.run(spell, capture_output=True, text=True, check=True).stdout.strip()
    phonemes = [numbers[p] for p in clauses.replace("\n", ", ") + line[-1] if p in numbers]
    style = np.fromfile(voice, np.float32).reshape(-1, 1, 256)[len(phonemes)]
    inputs = {
        "input_ids": np.array([[0, *phonemes, 0]]),
        "style": style,
        "speed": np.float32([speed]),
    }
    return mono(Sound(session(model).run(None, inputs)[0].ravel(), 24_000))
