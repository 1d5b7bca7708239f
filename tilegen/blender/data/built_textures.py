"""Finding the user's textures that are packed into the open file, and so need no folder."""

from contextlib import suppress

import bpy

from ...errors import InputError
from ...maps.texture_folder import OwnTextures
from .record import PROPERTY, read_record


def find_packed_textures(folder: str) -> OwnTextures | None:
    """Return the packed textures from this folder, or None if no terrain was built with it."""
    for block in (text for text in bpy.data.texts if PROPERTY in text):
        with suppress(InputError):  # from a newer tilegen
            if (record := read_record(block)).settings.textures == folder:
                marks = [str(image.get(PROPERTY)) for image in bpy.data.images]
                used = record.painted.textures.items()
                return {name: t for name, t in used if any(m.endswith(t.mark) for m in marks)}
    return None
