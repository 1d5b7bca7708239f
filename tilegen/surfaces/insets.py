"""The surfaces of an inset: the tiles' own round its rim, and their rock where that is bare."""

from collections.abc import Mapping

import numpy as np

from ..geometry.insets import BARE, DARK, Inset
from ..look.channels import COLOR, ROCK, SURFACE_PREFIX, TINT, TYPE_PREFIX
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, smoothstep
from ..numerics.filters import bilinear_at
from ..query.tile_meshes import TileMesh
from .catalogue import SURFACES

FLOOR_FROM = 0.72, 0.92
"""The upward part of the normal between which rock comes to be covered by what falls from it."""
FLOOR = {"gravel": 0.42, "scree": 0.2, "soil": 0.38}
_DARKEST = 0.45
"""The share of its colour that is left far inside, for renderers whose sky light passes rock."""


def _sample_tiles(
    world: World, points: Array, tiles: Mapping[TileKey, TileMesh], names: list[str]
) -> dict[str, Array]:
    """Return those of these layers that any of the tiles has, at points over or under them."""
    places = (points[:, :2] * (1, -1) / world.settings.tile_size).clip(0)
    keys = np.minimum(places.astype(int), (world.columns - 1, world.rows - 1))
    found: dict[str, Array] = {}
    for key, tile in tiles.items():
        at = np.flatnonzero((keys == key).all(axis=1))
        x, y = ((places[at] - key) * world.settings.resolution).T
        for name in names if len(at) else ():
            if (own := tile.layer(name)) is not None:
                values = found.setdefault(name, np.zeros((len(points), own.shape[1]), np.float32))
                for channel, plane in enumerate(own.T.copy()):
                    values[at, channel] = bilinear_at(plane.reshape(tile.points.shape[:2]), x, y)
    return found


def cover_inset(world: World, inset: Inset, tiles: Mapping[TileKey, TileMesh]) -> dict[str, Array]:
    """Return the layers that the ground's material reads, as (vertices, components) by name."""
    weights = [SURFACE_PREFIX + name for name in SURFACES]
    weights += [TYPE_PREFIX + kind.name for kind in world.types if kind.texture]
    layers = _sample_tiles(world, inset.points, tiles, [COLOR, ROCK, TINT, *weights])
    bare, dark = inset.vertices[:, [BARE]], inset.vertices[:, [DARK]]
    floor, light = smoothstep(*FLOOR_FROM, inset.normals[:, 2:]), 1 - (1 - _DARKEST) * dark
    layers |= {name: layers[name] * (1 - bare) for name in layers.keys() & weights}
    if TINT in layers:
        for name, share in {"rock": 1 - floor, **{k: v * floor for k, v in FLOOR.items()}}.items():
            layers[SURFACE_PREFIX + name] = layers.get(SURFACE_PREFIX + name, 0) + bare * share
        layers[TINT] += bare * (light * (1, 1, 1, 0) - layers[TINT])
    if ROCK in layers:
        layers[ROCK][:, :3] *= light
        layers[COLOR][:, :3] += bare * (layers[ROCK] - layers[COLOR])[:, :3]
    return layers
