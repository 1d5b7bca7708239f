"""A line round the map, since the horizon hides where it ends."""

from functools import lru_cache
from itertools import compress

import bpy
import numpy as np
from bpy.types import Text

from ..blender.data import journal
from ..blender.data.tile import get_block
from ..blender.paint.canvas import place_in_scene
from ..blender.terrain.selection import find_member
from ..blender.terrain.terrain import SceneTerrain
from ..errors import InputError
from ..geometry.tile_rect import TileRect
from ..numerics.arrays import Array, marked_keys
from ..numerics.filters import edge_mask
from .drawing import Plain, among_the_scene

_COLOR = (1, 1, 1, 0.45)


def trace_map_edge(terrain: SceneTerrain) -> Array:
    """Return the (n, 2, 3) segments in the scene of the standing tiles' outer rims."""
    world = terrain.record.world
    whole, segments = TileRect.of(world), [np.empty((0, 2, 3))]
    keys = terrain.placed.keys() & marked_keys(edge_mask(world.level.shape))
    for (x, y), heights in terrain.read_heights(keys):
        surface = np.maximum(heights, world.sea)
        points = place_in_scene(world, terrain.frame, whole.tile((x, y)), surface)
        rims = points[0], points[-1], points[:, 0], points[:, -1]
        is_outer = y == 0, y == world.rows - 1, x == 0, x == world.columns - 1
        segments += [np.stack([rim[:-1], rim[1:]], 1) for rim in compress(rims, is_outer)]
    return np.concatenate(segments)


@lru_cache(maxsize=1)
def _make_batch(block: Text, version: object) -> Plain | None:
    """`version` only keys the cache."""
    try:
        terrain = SceneTerrain(bpy.context.scene, block)
        has_horizon = terrain.settings.horizon and not terrain.settings.direct
        ends = trace_map_edge(terrain).reshape(-1, 3) if has_horizon else np.empty((0, 3))
    except InputError:  # which the panel shows
        return None
    return Plain("LINES", ends, _COLOR) if len(ends) else None


def forget() -> None:
    _make_batch.cache_clear()


def draw() -> None:
    context = bpy.context
    if not context.space_data.overlay.show_overlays or context.mode != "OBJECT":
        return
    member = find_member(context.scene)
    if member and (block := get_block(member)) and not journal.is_open():
        version = journal.count_commits(), member.matrix_world.copy().freeze()
        if batch := _make_batch(block, version):
            with among_the_scene(is_solid=False):
                batch.draw()
