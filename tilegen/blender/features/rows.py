"""Standing the meshes of rows, yards and fields on the tiles as they are."""

from collections.abc import Set

import numpy as np

from ...features.common.course import Courses
from ...features.common.footprints import find_course_tiles
from ...features.meshes import build_grounded, select_grounded
from ...geometry.strips import NO_STRIPS
from ...geometry.tile_rect import TileRect
from ...look.coverings import FIELDS, ROWS, YARDS
from ...maps.world import World
from ...numerics.arrays import TileKey
from ...query.tile_meshes import TiledTerrain
from ..look.strip_objects import write_strip_objects
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .stored import read_courses


def find_row_tiles(world: World, courses: Courses) -> set[TileKey]:
    own = select_grounded(courses.values())
    return set[TileKey]().union(*(find_course_tiles(world, each) for each in own))


def write_rows(reader: TerrainReader, courses: Courses) -> None:
    world, meshes = reader.world, dict.fromkeys((ROWS, YARDS, FIELDS), NO_STRIPS)
    if keys := find_row_tiles(reader.world, courses):
        rect = TileRect.enclosing(keys, world.settings.resolution)
        ground = TiledTerrain(reader.read_pieces(keys), rect, world, np.eye(4))
        meshes = build_grounded(world, courses.values(), ground)
    write_strip_objects(reader.terrain, reader.collection, meshes)


def follow_with_rows(terrain: SceneTerrain, keys: Set[TileKey]) -> None:
    """Stand the rows on the ground again, if any is on these tiles."""
    reader, courses = TerrainReader(terrain), read_courses(terrain.block).courses
    if reader.holders and keys & find_row_tiles(reader.world, courses):
        write_rows(reader, courses)
