"""`tilegen`, `python build.py` and `blender -b -P build.py`."""

import sys
from collections.abc import Sequence

from ..errors import InputError
from .arguments import parser

BAD_INPUT = 2


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit code."""
    arguments = parser().parse_args(argv)
    from .run import run  # only now, so that --help need not wait for bpy

    try:
        run(arguments)
    except InputError as error:
        print(f"tilegen: {error}", file=sys.stderr)
        return BAD_INPUT
    return 0
