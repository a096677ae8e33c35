"""Rebuild the general dictionary for speech, from a folder of clean speech.

Only the training split is used, less any talker who is also in a subfolder `lossless`: separation
is scored on those.
"""

from pathlib import Path

import click

from earwise.codes.dictionary import GENERAL, learn_dictionary
from training.corpus import entries


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    scored = {entry.group for entry in entries(folder, None) if "lossless" in entry.path.parts}
    by_talker = {
        e.group: e.path
        for e in entries(folder, "train", by_group=True)
        if "librispeech" in e.path.parts and e.group not in scored
    }
    learn_dictionary(by_talker.values(), method="nmf", n_atoms=160).save(GENERAL)
    print(f"{GENERAL}: {len(by_talker)} talkers")


if __name__ == "__main__":
    main()
