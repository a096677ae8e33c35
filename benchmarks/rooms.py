"""The blind estimates of a room."""

import contextlib

import numpy as np

import earwise
from benchmarks.material import Material
from benchmarks.tables import print_table, with_interval
from earwise.sound.rooms import DIRECT_S, EARLY_S, decay_time_s, with_clarity
from earwise.sound.samples import RATE_HZ
from earwise.sound.scenes import excerpt, mix, pick, take_turns

_SNRS_DB = {"30 to 50 dB": (30, 50), "20 to 30": (20, 30), "10 to 20": (10, 20), "0 to 10": (0, 10)}
_N_SCENES = 200


def report_clarity(material: Material) -> None:
    """10 s of one talker, with C50 drawn evenly from 0 to 25 dB, or with no room."""
    rng, noises, rooms = np.random.default_rng(0), material.mixer.noises, material.mixer.rooms
    sentences = [item for item in material.said if len(item.sound.labels) > 200]

    def judged(room: np.ndarray | None, snr_db: float) -> earwise.Room:
        talker = pick(sentences, rng).group
        said = [item.sound for item in sentences if item.group == talker]
        talk = take_turns(lambda: pick(said, rng), 1000, rng, mean_pause_s=0.2, level_sd_db=1)
        noise = excerpt(pick(noises, rng), len(talk.samples), rng)
        return earwise.reverberation(mix(talk, noise, snr_db, room).sound)

    def trial(tail_from_s: float, snr_db: float) -> tuple[float, float, float]:
        while True:
            c50_db = rng.uniform(0, 25)
            with contextlib.suppress(earwise.EarwiseError):  # this room cannot be so unclear
                room = pick(rooms, rng)
                found = judged(with_clarity(room, RATE_HZ, c50_db, tail_from_s=tail_from_s), snr_db)
                ratio = (found.rt60_s or np.nan) / decay_time_s(room, RATE_HZ)
                return (
                    np.nan if found.c50_db is None else found.c50_db - c50_db,
                    ratio,
                    found.c50_error_db or np.nan,
                )

    rows: dict[str, list[str]] = {}
    for limits in _SNRS_DB.values():
        direct, late = (
            np.array([trial(s, rng.uniform(*limits)) for _ in range(_N_SCENES)])
            for s in (DIRECT_S, EARLY_S)
        )
        errors, ratios, expected = np.vstack([direct, late]).T
        dry = np.array([judged(None, rng.uniform(*limits)).c50_db for _ in range(_N_SCENES)], float)
        cells = {
            "C50, mean absolute error in dB: all but the direct sound scaled": with_interval(
                np.abs(direct[:, 0])
            ),
            "The same, scaled from 50 ms on": with_interval(np.abs(late[:, 0])),
            "C50, mean error in dB": f"{np.nanmean(errors):+.1f}",
            "Mean `c50_error_db`": f"{np.nanmean(expected):.1f}",
            "No C50 given": f"{np.isnan(errors).mean():.0%}",
            "Reverberation time, median error": f"{np.nanmedian(np.abs(ratios - 1)):.0%}",
            "No reverberation time given": f"{np.isnan(ratios).mean():.0%}",
            "With no room added, share called dry": f"{np.mean(dry >= 19.5):.0%}",
        }
        for name, cell in cells.items():
            rows.setdefault(name, []).append(cell)
    print_table("The room from 10 s of speech, by SNR", list(_SNRS_DB), rows)
