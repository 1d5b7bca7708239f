"""The horizon's ground and water, made from the map's edge."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..geometry.triangles import compute_normals
from ..land.stage import Stage
from ..look.water_surfaces import WaterSurface, deep
from ..maps.world import World
from ..numerics.arrays import Array
from .cover import cover_ground
from .edge import Edge
from .ground import Beyond
from .rings import lay_rings
from .rivers import lead_rivers

HORIZON, HORIZON_WATER = "Horizon", "Horizon Water"
PLACE = "horizon_place"
"""The attribute with each vertex's share of the way round, and the number of its ring."""
_VERTICES, _SEA_VERTICES = 43_000, 5000
_MAP_SHARE, _FEWEST_VERTICES = 0.5, 2500  # a small map's horizon has that share of its vertices
_SEA_STEP = 4  # of the edge's vertices to one of the horizon's, if all lie under the sea


@dataclass(frozen=True)
class HorizonGround:
    points: Array
    triangles: Array
    layers: Mapping[str, Array]


def has_horizon(world: World, stage: Stage) -> bool:
    return stage == Stage.BLUR and world.settings.horizon > 0 and not world.direct


def build_horizon(world: World, edge: Edge) -> tuple[HorizonGround, WaterSurface]:
    """Return the ground, less what lies too deep under the sea to be seen, and all the water."""
    settings, at_sea = world.settings, (edge.points[:, 2] < world.sea).mean()
    is_island = at_sea == 1
    step = math.gcd(settings.resolution, _SEA_STEP) if is_island else 1
    side, edge = settings.resolution // step, edge.thin(step)
    quads, quad = (world.columns * side, world.rows * side), settings.tile_size / side
    # Shallows have two layers: the water and its bed.
    usual = _SEA_VERTICES if is_island else _VERTICES / (1 + at_sea)
    usual = min(usual, max(_MAP_SHARE * math.prod(world.shape), _FEWEST_VERTICES))
    most = round(max(usual, 1.8 * len(edge.points)))
    rings = lay_rings(quads, quad, max(settings.horizon, 4 * quad), most)
    beyond = Beyond(world, edge, rings)
    heights, cover, water = lead_rivers(beyond)
    points = np.column_stack([rings.places.real, rings.places.imag, heights]).astype(np.float32)
    normals = compute_normals(points, rings.triangles).astype(np.float32)
    layers = cover_ground(beyond, heights, normals, cover)
    layers[PLACE] = np.column_stack([rings.around, rings.ring]).astype(np.float32)
    depth, triangles = world.sea - heights, rings.triangles
    if np.isfinite(world.sea):
        surface = np.column_stack([points[:, :2], np.full(len(points), world.sea)])
        sea = WaterSurface(surface, triangles[:, (0, 1, 2, 2)], np.minimum(depth, deep(world)))
        water += sea.only((depth[triangles] > 0).any(axis=1))
        triangles = triangles[(depth[triangles] < 1.2 * deep(world)).any(axis=1)]
    points[: len(edge.points)] = edge.points  # which may have been sculpted sideways
    used, numbers = np.unique(triangles, return_inverse=True)
    layers = {name: each[used] for name, each in layers.items()}
    return HorizonGround(points[used], numbers.reshape(-1, 3), layers), water
