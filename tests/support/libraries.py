"""Running a test as in a Blender that lacks some of the libraries for pictures."""

import sys

import pytest

from tilegen.files import openimageio
from tilegen.maps.formats import decoders

LIBRARIES = ["Pillow", "OpenImageIO", "Blender"]


def skip_if_damage_crashes(library, name):
    if (library, name[-4:], sys.platform) == ("Blender", ".exr", "win32"):
        pytest.skip("under Wine, Blender's own reader crashes on a damaged EXR")


def start_from(library, monkeypatch):
    """Hides from tilegen the libraries that it prefers to this one."""
    if library == "OpenImageIO" and not openimageio.MODULE:
        pytest.skip("the bpy package of 4.2 has no OpenImageIO")
    if library != "Pillow":
        monkeypatch.setattr(decoders, "find_spec", lambda name: None)
    if library == "Blender":
        monkeypatch.setattr(openimageio, "MODULE", None)
