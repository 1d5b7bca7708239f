"""Running a test as in a Blender that lacks some of the libraries for pictures."""

import pytest

from tilegen.files import openimageio
from tilegen.maps.formats import decoders

LIBRARIES = ["Pillow", "OpenImageIO", "Blender"]


def start_from(library, monkeypatch):
    """Hides from tilegen the libraries that it prefers to this one."""
    if library == "OpenImageIO" and not openimageio.MODULE:
        pytest.skip("the bpy package of 4.2 has no OpenImageIO")
    if library != "Pillow":
        monkeypatch.setattr(decoders, "find_spec", lambda name: None)
    if library == "Blender":
        monkeypatch.setattr(openimageio, "MODULE", None)
