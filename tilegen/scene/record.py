"""What a .blend stores about a whole terrain, so that it needs no map file again.

It lives on a hidden text block that every tile points to. So it survives whatever happens to
collections, comes along when tiles are appended, and goes when the last tile does.
"""

import json
from dataclasses import dataclass
from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Text

from ..arrays import Array
from ..maps.dictionary import parse_type
from ..maps.files import FORMAT, check_format
from ..maps.settings import Settings
from ..maps.world import World
from ..surface.stages import Stage

PROPERTY = "tilegen"
_GRIDS = ("type_index", "level", "below", "above")


@dataclass(frozen=True, eq=False)
class Record:
    world: World
    stage: Stage
    painted_level: Array
    """The height map's levels. The world's differ where blockout tiles were raised or lowered."""
    frame: Array
    """The 4 x 4 matrix from the terrain's space to the scene's, when it was last built."""


@lru_cache(maxsize=4)
def _decode(text: str) -> Record:
    stored = json.loads(text)
    check_format(stored["format"], "This terrain")
    world = World(
        Settings.from_keys(stored["settings"]),
        tuple(parse_type(name, table, "This terrain") for name, table in stored["types"].items()),
        *(np.array(stored[name]) for name in _GRIDS),
    )
    stage = Stage[stored["stage"].upper()]
    return Record(world, stage, np.array(stored["painted_level"]), np.array(stored["frame"]))


def read_record(block: Text) -> Record:
    return _decode(block[PROPERTY])


def store_record(record: Record) -> Text:
    """Always a new block: a copy of the scene may share the old one."""
    world = record.world
    stored = {
        "format": FORMAT,
        "stage": record.stage.name.lower(),
        "settings": world.settings.to_keys(),
        "types": {kind.name: kind.table for kind in world.types},
        "painted_level": record.painted_level.tolist(),
        "frame": record.frame.tolist(),
    } | {name: getattr(world, name).tolist() for name in _GRIDS}
    block = bpy.data.texts.new(".tilegen terrain")
    block.use_fake_user = False
    block.write("tilegen keeps a terrain's maps and settings here. Its tiles need this block.")
    block[PROPERTY] = json.dumps(stored, separators=(",", ":"))
    return block
