"""Where each detector goes wrong: by room, talker, language and level."""

from collections import defaultdict
from dataclasses import replace

from benchmarks.detectors import contenders
from benchmarks.material import SCENE_S, Material, Trial, error_percent
from benchmarks.tables import print_table
from earwise.sound.rooms import decay_time_s
from earwise.sound.scenes import RATE_HZ, SceneMixer, Talk
from training.corpus import read_speech

_SNR_DB = -5
_COMPARED = ("earwise", "Silero", "FireRedVAD")


def report(material: Material) -> None:
    """Every row has the same noises, all recorded ones, in the same order."""
    detectors, mixer, rows = contenders(material.detector), material.mixer, {}

    def score(row: str, mixer: SceneMixer, gain_db: float = 0, *, room: bool = False) -> None:
        trials = [
            Trial.of(
                replace(mixer, noises=[mixer.noises[seed % len(mixer.noises)]]).scene(
                    seed, duration_s=SCENE_S, snr_db=0 if room else _SNR_DB, reverberant=room
                )
            )
            for seed in range(2 * material.scenes)
        ]
        heard = [trial.samples * 10 ** (gain_db / 20) for trial in trials]
        errors = [error_percent(trials, list(map(detectors[d].scores, heard))) for d in _COMPARED]
        rows[row] = [*(f"{error:.1f}" for error in errors), f"{errors[0] / min(errors[1:]):.2f}"]

    for gain_db in (0, -25, -50):
        score(f"Level: peaks {6 - gain_db} dB under full scale", mixer, gain_db)
    for room in sorted(mixer.rooms, key=lambda room: decay_time_s(room, RATE_HZ)):
        title = f"Room of {decay_time_s(room, RATE_HZ):.1f} s, at 0 dB"
        score(title, replace(mixer, rooms=[room]), room=True)
    groups = {"Sex": material.said_by("sex"), "Corpus": material.said_by("source")}
    groups["Language"] = material.said_by("language") | _other_languages(material)
    for kind, named in groups.items():
        for name, said in named.items():
            score(f"{kind}: {name}", replace(mixer, utterances=said))
    print_table(f"Equal error rate at {_SNR_DB} dB, %", [*_COMPARED, "Over the better peer"], rows)


def _other_languages(material: Material) -> dict[str, list[Talk]]:
    said = defaultdict(list)
    for item in read_speech([material.languages] if material.languages else [], None):
        said[item.group].append(item.sound)
    return said
