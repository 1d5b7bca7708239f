"""A picture's colour profile, such as the Display P3 that a Mac or an iPad saves with."""

import io
import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ...files.text import read_start
from ...numerics.arrays import Array
from .decoders import open_with_pillow


def _has_profile(path: Path) -> bool:
    return path.is_file() and bool(re.search(rb"iCCP|cICP|acsp", read_start(path, 2**16)))


def is_profile_ignored(path: Path) -> bool:
    """Return whether a picture has a profile, and there is no Pillow to apply it."""
    return _has_profile(path) and not find_spec("PIL")


def apply_profile(colors: Array, path: Path) -> Array:
    """Return (n, 3) 8-bit colours of a picture in sRGB, or as they are if it has no RGB profile."""
    if not find_spec("PIL"):
        return colors
    from PIL import Image, ImageCms

    try:
        with open_with_pillow(path, ["PNG", "JPEG", "TIFF"]) as picture:
            profile = io.BytesIO(picture.info.get("icc_profile") or b"")
        row = Image.fromarray(colors[None].astype(np.uint8))
        return np.array(ImageCms.profileToProfile(row, profile, ImageCms.createProfile("sRGB")))[
            0
        ].astype(int)
    except (ValueError, TypeError, ImageCms.PyCMSError):
        return colors
