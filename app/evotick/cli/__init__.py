"""The command line. Commands import their work when called, so that `--help` is quick."""

import sys

from evotick.cli import champions, evolve, firmware, live, replay, study, worlds  # noqa: F401
from evotick.cli.common import app
from evotick_runtime.errors import EvotickError, InputError


def main() -> None:
    try:
        app(prog_name="evotick")
    except EvotickError as error:
        print("\n".join([f"error: {error}", *getattr(error, "__notes__", [])]), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
