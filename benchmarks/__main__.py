"""Score and time earwise beside its peers.

Install the peers from benchmarks/requirements.txt. The folders are those of
`python -m training.detector`; only material that it never trains on is used.
"""

from pathlib import Path

import click
import numpy as np

from benchmarks import accuracy, cortex, material, separation, speed
from benchmarks import noise as noises
from benchmarks import rooms as reverb
from benchmarks.detectors import contenders
from earwise.speech.models import as_network
from training.corpus import Split, corpus_options, read_rooms, read_sounds, read_speech

_PARTS = ("speech", "noise", "room", "adapt", "retuning", "separation", "speed", "models")


@click.command(help=__doc__)
@corpus_options
@click.option("--labelled", type=Path, help="Real recordings, each with an RTTM file beside it.")
@click.option("--music", type=Path, help="Music without voices, which no detector trained on.")
@click.option("--ratings", type=Path, help="A table of clips whose noise listeners rated.")
@click.option("--heads", type=Path, help="SOFA files; separation mixes the subfolder lossless.")
@click.option("--split", type=click.Choice(["test", "validation"]), default="test")
@click.option("--scenes", default=40, help="For each family of noise in each condition.")
@click.option("--model", type=Path, help="Another detector than the one that ships.")
@click.option("--only", type=click.Choice(_PARTS), multiple=True, help="Run just these parts.")
def main(
    speech: list[Path],
    noise: list[Path],
    rooms: list[Path],
    labelled: Path | None,
    music: Path | None,
    ratings: Path | None,
    heads: Path | None,
    split: Split,
    scenes: int,
    model: Path | None,
    only: tuple[str, ...],
) -> None:
    parts, detector = only or _PARTS, as_network(model, "be benchmarked")
    detectors = contenders(detector)
    tests = material.mixtures(speech, noise, rooms, split, scenes)
    if labelled:
        tests["Meetings"] = material.labelled(labelled)
    if "speech" in parts:
        accuracy.report_probabilities(detectors, tests)
        if labelled:
            accuracy.report_turns(detectors, tests["Meetings"])
        accuracy.report_segments(detectors, tests)
        if music:
            accuracy.report_music(detectors, material.hour_of_music(music))
    if "noise" in parts:
        noises.report_sampling(tests)
        if ratings:
            noises.report_ratings(ratings)
    said, sounds = read_speech(speech, split), read_sounds(noise, split)
    if "room" in parts:
        reverb.report_clarity(said, [item.sound for item in sounds], read_rooms(rooms, split))
    if "adapt" in parts:
        cortex.report_adapt(said, sounds, read_speech(speech, "train"))
        if labelled:
            cortex.report_labelled(labelled)
    if "retuning" in parts:
        cortex.report_retuning(read_speech(speech, None), read_sounds(noise, None))
    if heads and "separation" in parts:
        separation.report_quality(separation.Talkers(speech[0]), heads)
    samples = np.hstack([trial.samples for trial in tests["+10 dB"]])
    if "models" in parts:
        reverb.report_drnl(samples)
        reverb.report_hmm(samples)
        cortex.report_filters(samples)
        separation.report_solver(talkers := separation.Talkers(speech[0]))
        separation.report_speed(talkers)
    if "speed" in parts:
        speed.report_whole(detectors, samples)
        speed.report_stream(detector, samples)
        speed.report_spectrogram(samples)
        noises.report_pursuit(samples)
        noises.report_loudness(samples)
        noises.report_functions(samples)
        speed.report_command(samples)


if __name__ == "__main__":
    main()
