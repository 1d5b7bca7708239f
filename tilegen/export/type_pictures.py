"""The terrain types' own textures, read without Blender."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from ..files.text import read_start
from ..maps.texture_folder import read_map
from ..maps.world import World
from ..numerics.arrays import Array
from ..project.project_file import relocated


def list_type_pictures(world: World) -> dict[str, Path]:
    """Return the texture's file for each type on the map that has one."""
    kinds = (world.types[index] for index in world.types_within())
    return {kind.name: Path(relocated(kind.texture)) for kind in kinds if kind.texture}


@lru_cache(maxsize=16)
def _read_picture(path: Path, stamp: object) -> Array:
    channels = read_map(path, is_color=True)
    return np.broadcast_to(np.moveaxis(channels, 0, -1), (*channels.shape[1:], 3))


def read_type_pictures(world: World) -> dict[str, Array]:
    """Return those textures in linear colour. Raise InputError if one cannot be read."""
    pictures = {}
    for name, path in list_type_pictures(world).items():
        read_start(path, 1)  # to name a missing file
        pictures[name] = _read_picture(path, (path.stat().st_mtime_ns, path.stat().st_size))
    return pictures
