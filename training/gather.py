"""Collect freely licensed speech, music and effects from Debian 12 into folders for training.

    python -m training.gather OUT

Needs `apt-get`, `dpkg` and `fluidsynth`, downloads 3 GB, and installs nothing. Writes 16 kHz WAV
files to OUT/speech/TALKER and OUT/noise/FAMILY. Only files under CC0, CC BY, CC BY-SA, MIT or
BSD-like terms are taken, going by each package's copyright file.
"""

import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path

import av
import click
import numpy as np
from scipy.io import wavfile

from earwise.sound.samples import RATE_HZ, mono
from training import instruments

PACKAGES = [
    *(f"asterisk-core-sounds-{language}-g722" for language in ("en", "es", "fr", "it", "ru")),
    "0ad-data", "endless-sky-data", "festvox-ru", "flare-game", "fluid-soundfont-gm",
    "hyperrogue-music", "lomiri-sounds", "megaglest-data", "singularity-music",
    "sonic-pi-samples", "supertuxkart-data", "ufoai-music",
]  # fmt: skip
ARCHIVES = {"0ad": "games/0ad/mods/public/public.zip", "ufoai": "games/ufoai/base/0music.pk3"}

# Patterns below usr/share; each archive above is unpacked there under its short name.
SPEECH = {
    "allison": ["asterisk/sounds/*_Allison/**/*.g722"],
    "june": ["asterisk/sounds/*_June/**/*.g722"],
    "carlo": ["asterisk/sounds/*_Carlo/**/*.g722"],
    "ivrvoice": ["asterisk/sounds/*_IvrvoiceRU/**/*.g722"],
    "shmyrev": ["festival/voices/russian/*/wav/*[05].wav"],
    **{f"0ad-{name}": [f"0ad/audio/voice/{name}/**/*.ogg"] for name in ("greek", "latin")},
    **{f"0ad-{name}": [f"0ad/audio/voice/{name}/**/*.ogg"] for name in ("napatan", "persian")},
}
MUSIC = [
    "0ad/audio/music/*.ogg",
    "ufoai/music/*.ogg",
    "games/singularity/music/**/*.ogg",
    "games/supertuxkart/data/music/*.ogg",
    "games/flare/mods/fantasycore/music/*.ogg",
    "games/megaglest/techs/megapack/factions/*/music/*.ogg",
    "hyperrogue/music/*.ogg",
    "sounds/lomiri/ringtones/*.ogg",
]
EFFECTS = [
    "0ad/audio/ambient/dayscape/**/*.ogg",
    "0ad/audio/ambient/w*/**/*.ogg",
    "0ad/audio/attack/**/*.ogg",
    "0ad/audio/resource/**/*.ogg",
    "0ad/audio/actor/fauna/**/*.ogg",
    "games/megaglest/tilesets/*/sounds/*.*",
    "sonic-pi/samples/*.flac",
    "games/endless-sky/sounds/*.wav",
    "games/flare/mods/*/soundfx/environment/*.ogg",
    *(f"games/flare/mods/*/soundfx/{kind}/*.ogg" for kind in ("powers", "steps", "inventory")),
    "sounds/lomiri/notifications/*.ogg",
]
NOT_SPEECH = ["silence/*", "beep*", "*2tone*", "confbridge-join.*", "confbridge-leave.*",
              "tt-monkeys.*", "*dog*", "dog/*"]  # fmt: skip
MAY_HOLD_VOICES = ["SkyVibe*", "hr3-jungle*", "ambi_choir*", "*voxy*", "*robot*", "*warcry*"]
UNDER_THE_GPL = ["AlexFightmare.*", "Psymong*", "dawn.*", "dbsea.*", "space.*", "ufo[12].*",
                 "klabauter*"]  # fmt: skip
UNREADABLE = ["hr-savino-caribbean.*", "hr-savino-ivory.*", "hr-savino-ocean.*"]  # bad headers
_JOINED_S = 40  # short effects are joined into files of about this length


def unpack(root: Path) -> Path:
    """Download and unpack the packages, unless that was done, and return their usr/share."""
    share = root / "usr/share"
    root.mkdir(parents=True, exist_ok=True)
    for package in PACKAGES:
        if not (share / "doc" / package).exists():
            subprocess.run(["apt-get", "download", package], cwd=root, check=True)
            deb = next(root.glob(f"{package}_*.deb"))
            subprocess.run(["dpkg", "-x", deb, root], check=True)
            deb.unlink()
    for name, path in ARCHIVES.items():
        with zipfile.ZipFile(share / path) as archive:
            archive.extractall(share / name, [n for n in archive.namelist() if n.endswith(".ogg")])
    return share


def read_all(share: Path, patterns: list[str], skip: list[str]) -> Iterator[np.ndarray]:
    """Decode each distinct file that matches."""
    seen = set()
    for path in (path for pattern in patterns for path in sorted(share.glob(pattern))):
        identity = (path.name, path.stat().st_size)
        if identity in seen or not identity[1] or any(map(path.match, skip)):
            continue
        seen.add(identity)
        if path.suffix == ".g722":  # no header, so only the name tells
            with av.open(path, format="g722") as file:
                yield np.hstack([frame.to_ndarray()[0] for frame in file.decode()]) / 32768
        elif path.suffix in (".ogg", ".wav", ".flac"):
            yield mono(path)


def join_short(sounds: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    pending: list[np.ndarray] = []
    for sound in sounds:
        pending.append(sound / (np.abs(sound).max() or 1))
        if sum(map(len, pending)) >= _JOINED_S * RATE_HZ:
            yield np.hstack(pending)
            pending = []
    if pending:
        yield np.hstack(pending)


def write_all(folder: Path, sounds: Iterator[np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    minutes = 0.0
    for number, sound in enumerate(sounds):
        if sound.any():
            scaled = np.round(sound * (30_000 / np.abs(sound).max())).astype(np.int16)
            wavfile.write(folder / f"{number:04}.wav", RATE_HZ, scaled)
            minutes += len(sound) / RATE_HZ / 60
    print(f"{folder}: {minutes:.0f} minutes", flush=True)


@click.command(help=__doc__)
@click.argument("out", type=Path)
def main(out: Path) -> None:
    share = unpack(out / "packages")
    for talker, patterns in SPEECH.items():
        write_all(out / "speech" / talker, read_all(share, patterns, NOT_SPEECH))
    write_all(out / "noise/effects", join_short(read_all(share, EFFECTS, MAY_HOLD_VOICES)))
    music = read_all(share, MUSIC, MAY_HOLD_VOICES + UNDER_THE_GPL + UNREADABLE)
    write_all(out / "noise/music", music)
    write_all(out / "noise/instruments", instruments.perform(share / "sounds/sf2/FluidR3_GM.sf2"))


if __name__ == "__main__":
    main()
