"""Workers that are Blenders themselves, for a Blender whose Python cannot write pictures alone.

Only a Linux distribution's Blender is like that. See `files/openimageio.py`.
"""

import multiprocessing.spawn
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..files.images import openimageio

# multiprocessing calls it as it would Python: OPTIONS -c CODE --multiprocessing-fork
_AS_PYTHON = """#!/bin/sh
while [ "$1" != -c ]; do shift; done
code="import sys; sys.argv[1:] = ['$3']; $2"
exec {blender} -b --factory-startup --python-expr "$code" >/dev/null
"""


@contextmanager
def able_to_write_pictures() -> Iterator[None]:
    """Within this, start processes as Blenders if plain Python could not write a picture."""
    bpy = sys.modules.get("bpy")
    if not (bpy and bpy.app.binary_path) or openimageio():
        yield
        return
    python = multiprocessing.spawn.get_executable()
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "python"
        script.write_text(_AS_PYTHON.format(blender=shlex.quote(bpy.app.binary_path)), "utf-8")
        script.chmod(0o700)
        multiprocessing.set_executable(str(script))
        try:
            yield
        finally:
            multiprocessing.set_executable(python)
