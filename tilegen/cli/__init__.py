"""The command line, as run by `tilegen`, `python build.py` and `blender -b -P build.py`."""

import argparse
import io
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib.util import find_spec

from ..errors import InputError
from ..maps.tile_counts import TooManyTiles
from .arguments import parser
from .merge import run_merge
from .regions import export_regions, is_asked_for, is_needed

BAD_INPUT, _BROKEN_PROMISE, _INTERRUPTED = 2, 3, 130


def _report_check(arguments: argparse.Namespace, broken: list[str]) -> int:
    """List the broken promises if `--check` asks for that, and return the exit code."""
    if arguments.check:
        print(*broken or ["Every promise is kept"], sep="\n")
    return _BROKEN_PROMISE if arguments.check and broken else 0


def _run(arguments: argparse.Namespace, goes_on: bool) -> int:
    """Build in Blender, or export in regions if that is asked for or the map is too large."""
    if is_asked_for(arguments) or is_needed(arguments):
        return _report_check(arguments, export_regions(arguments))
    if not find_spec("bpy"):
        raise InputError(
            f"this needs Blender's module bpy, which Python {sys.version.split()[0]} lacks here. "
            "Run it in Blender, as blender -b -P build.py -- ARGUMENTS. Without bpy, tilegen can "
            "only export in regions, as with --export gltf --jobs 1."
        )
    from .run import run  # only now, so that nothing else need wait for bpy

    try:
        return _report_check(arguments, run(arguments, goes_on))
    except TooManyTiles as error:
        raise InputError(f"{error} Or export it in regions, with --export alone.") from None


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit code."""
    # On Windows, redirected output has a code page that lacks most of the world's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if (arguments := parser().parse_args(argv)).merge:
            return run_merge(*arguments.merge)
        return _run(arguments, goes_on=argv is not None)
    except InputError as error:
        print(f"tilegen: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenExecutor:
        print("tilegen: a worker died. Run again to resume, with fewer --jobs.", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(f"tilegen: stopped. {interrupt}".rstrip(), file=sys.stderr)
        return _INTERRUPTED
