"""Score and time earwise beside its peers: every part, or those that are named.

Install the peers from benchmarks/requirements.txt. The folders are those of
`python -m training.detector`; only material that it never trains on is used. What needs an option
that was not given is left out.
"""

import pkgutil
from pathlib import Path
from typing import Any

import click

from benchmarks.material import Material
from earwise.speech.models import as_network
from training.corpus import corpus_options

_PARTS = {  # each is imported only if it runs, and its peers with it
    "detector": "accuracy:report",
    "breakdown": "breakdown:report",
    "noise": "noise:report_accuracy",
    "room": "rooms:report_clarity",
    "adapt": "adaptation:report_adapt",
    "adapt-choices": "adaptation:report_choices",
    "retuning": "adaptation:report_retuning",
    "separation": "separation:report_quality",
    "phones": "phones:report",
    "interfaces": "interfaces:report",
    "detector-speed": "speed:report",
    "model-speed": "models:report",
    "solver": "solver:report",
    "brain": "brain:report",
    "corpora": "corpora:report",
}


@click.command(help=f"{__doc__}\nPARTS: {', '.join(_PARTS)}.")
@click.argument("parts", type=click.Choice(_PARTS), nargs=-1, metavar="[PARTS]...")
@corpus_options
@click.option("--labelled", type=Path, help="Real recordings, each with an RTTM file beside it.")
@click.option("--languages", type=Path, help="Clean speech, with a subfolder for each language.")
@click.option("--music", type=Path, help="Music without voices, which no detector trained on.")
@click.option("--ratings", type=Path, help="A table of clips whose noise listeners rated.")
@click.option("--heads", type=Path, help="SOFA files; separation mixes the subfolder lossless.")
@click.option("--mesh", type=Path, help="A cortex for `earwise rsa`, masked in its left half.")
@click.option("--split", type=click.Choice(["test", "validation"]), default="test")
@click.option("--scenes", default=40, help="For each family of noise in each condition.")
@click.option("--model", type=Path, help="Another detector than the one that ships.")
def main(parts: tuple[str, ...], model: Path | None, **options: Any) -> None:
    material = Material(detector=as_network(model, "be benchmarked"), **options)
    for part in parts or _PARTS:
        pkgutil.resolve_name(f"benchmarks.{_PARTS[part]}")(material)


if __name__ == "__main__":
    main()
