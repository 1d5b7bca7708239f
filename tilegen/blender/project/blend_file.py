"""Opening and saving .blend files for the command line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ...errors import InputError
from ...files.atomic import outputs, writing
from ...files.text import read_start
from ..data.temporary import silence_output
from .panel_settings import note_folder

_SEAL = ".tilegen as written"


def start_empty() -> None:
    """Replace the open file with an empty one that renders at 1280 x 720."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.resolution_x, bpy.context.scene.render.resolution_y = 1280, 720


def open_blend(path: Path) -> None:
    read_start(path, 1)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()))
    except RuntimeError:
        raise InputError(
            f"{path}: Blender {bpy.app.version_string} cannot open it. "
            "Check that it is a whole .blend file, from this version or an older one."
        ) from None


def is_as_written(path: Path) -> bool | None:
    """Return whether a .blend was last saved by the command line, or None if it cannot be read."""
    if bpy.data.filepath and path.samefile(bpy.data.filepath):
        return _SEAL in bpy.data.lattices
    known = set(bpy.data.libraries)
    try:  # Blender crashes later if the names are listed within `temp_data`
        with silence_output(), bpy.data.libraries.load(str(path.absolute())) as (held, _):
            return _SEAL in held.lattices
    except (RuntimeError, OSError):
        return None
    finally:
        bpy.data.batch_remove(set(bpy.data.libraries) - known)


@contextmanager
def _sealing(is_sealed: bool) -> Iterator[None]:
    """Put a mark into the file that any later save leaves out, since nothing uses it."""
    bpy.data.batch_remove([data for data in bpy.data.lattices if data.name == _SEAL])
    seals = [bpy.data.lattices.new(_SEAL)] if is_sealed else []
    for seal in seals:
        seal.use_extra_user = True  # which is not saved
    try:
        yield
    finally:
        bpy.data.batch_remove(seals)


def save_blend(path: Path, is_sealed: bool) -> None:
    """Save the open file, compressed, and keep old versions as Blender would.

    A later run may replace it only if it `is_sealed`.
    """
    real, versions = Path(os.path.realpath(path)), bpy.context.preferences.filepaths.save_version
    backups = [real.with_name(f"{real.name}{n + 1}") for n in range(versions)]
    with outputs() as files, writing(path):
        scratch = str(files.stage(path, backups, in_same_folder=True))
        note_folder(str(path))
        try:
            with silence_output(), _sealing(is_sealed):
                bpy.ops.wm.save_as_mainfile(filepath=scratch, compress=True, copy=True)
            # On a full disk Blender reports success, so the file is read back.
            with bpy.data.temp_data() as data, data.libraries.load(scratch):
                pass
        except (RuntimeError, OSError):
            raise OSError("Blender did not write all of it") from None
