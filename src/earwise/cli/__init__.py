"""The `earwise` command. Each command imports what it needs only when it runs."""

import atexit
import gc
import os
import sys
from typing import Any

import click

from earwise.base.files import DISK_FULL
from earwise.cli.adapt import adapt
from earwise.cli.dictionary import dictionary
from earwise.cli.features import features
from earwise.cli.listen import listen
from earwise.cli.reproduce import reproduce
from earwise.cli.rsa import rsa
from earwise.cli.separate import separate
from earwise.cli.stimuli import stimuli
from earwise.cli.terminal import complain
from earwise.errors import EarwiseError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EarwiseError as error:
            complain("error", str(error))
            sys.exit(1)
        except OSError as error:
            if error.errno not in DISK_FULL:
                raise
            complain("error", f"The results cannot be printed: {error.strerror}.")
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again as it ends
            sys.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="earwise", prog_name="earwise")
def main() -> None:
    """Machine listening built on models of human hearing."""
    atexit.register(gc.freeze)  # collecting Numba's objects at the end takes a third of a second


main.add_command(listen)
main.add_command(adapt)
main.add_command(separate)
main.add_command(dictionary)
main.add_command(features)
main.add_command(rsa)
main.add_command(stimuli)
main.add_command(reproduce)
