"""Giving a rebuilt tile the stored form of its neighbours, while it wears a classic material.

That material mixes soil, rock, snow, lanes and rivers, and reads no surfaces. Solid view and
exports show `ground_color`, so with surfaces a rebuilt tile would stand out there as a square.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from bpy.types import Material

from ...look import channels
from ...look.ground_colors import DIRT, SNOW, SNOW_SLIDES_AT
from ...numerics.arrays import TileKey, smoothstep
from ...project.colors import linear
from ..data.layers import list_layers, read_layers, write_layers
from ..data.record import PROPERTY
from ..terrain.terrain import SceneTerrain

_RIVER_WATER = linear((46, 86, 94))


def _is_classic(material: Material | None) -> bool:
    nodes = material.node_tree.nodes if material and PROPERTY in material else ()
    return any(getattr(node, "attribute_name", "") == channels.SOIL for node in nodes)


def recolor_classic_tiles(terrain: SceneTerrain, keys: Iterable[TileKey]) -> None:
    """Give those of these tiles that were just rebuilt the classic colours, and no surfaces."""
    is_classic = cache(_is_classic)
    for tile in terrain.find_intact(keys).values():
        is_worn = tile.mesh.materials and is_classic(tile.mesh.materials[0])
        if not is_worn or tile.locked or channels.MOTTLE not in list_layers(tile.mesh):
            continue
        layers = read_layers(tile.mesh)
        del layers[channels.MOTTLE]  # without it, no surfaces are laid
        color, rock, slope = (layers[e] for e in (channels.SOIL, channels.ROCK, channels.SLOPE))
        snow = smoothstep(0.4, 0.6, color[..., 3]) * smoothstep(6, -6, slope - SNOW_SLIDES_AT)
        for cover, share in (
            (rock, smoothstep(-7, 7, slope - 90 * rock[..., 3])),
            (SNOW, snow),
            (DIRT, smoothstep(0.42, 0.53, layers.get(channels.LANE, 0 * slope))),
            (_RIVER_WATER, smoothstep(0.3, 0.6, layers.get(channels.RIVER, 0 * slope))),
        ):
            color = color + (cover - color) * share[..., np.newaxis]
        color[..., 3] = 1
        write_layers(tile.mesh, layers | {channels.COLOR: color})
