"""The horizon's surfaces, which are those of the types along the edge.

It has no trees. Its woods are ground of their colour, which is all that shows from afar.
"""

import numpy as np

from ..look import channels
from ..look.channels import COLOR, ROCK, SOIL, SURFACE_PREFIX, TINT, TYPE_PREFIX
from ..look.sizes import look_height
from ..look.vertex_layers import slope_of
from ..maps.world import World
from ..numerics.arrays import Array, coarsened, smoothstep
from ..project.climates import AUTUMN
from ..project.colors import linear
from ..project.dictionary import TerrainType
from ..project.names import PLANTS, SHRUBS
from ..surfaces.weights import surface_layers
from .ground import Beyond

_LOST_SLOPE_SHARE = 0.7  # of the edge's slope, which the large cells cannot show
_CLOSED_CANOPY = 110  # trees to a hectare
_TREE_SLOPES = 42, 30  # degrees, for no trees and for all
_CANOPY_TINT, _AUTUMN_TINT = (0.33, 0.46, 0.36), (0.62, 0.46, 0.33)
_WINTER_TINT = 0.55, 0.56, 0.57
_CANOPY_FROM = 0.25  # in the units of `ground.py`. Nearer to the map, it would look like a stain.


def _count_trees(kind: TerrainType) -> float:
    """Return how many grown trees a hectare of it has, away from water."""
    trees = (e for e in kind.scatter if e.model in PLANTS and e.model not in SHRUBS)
    return sum(e.density for e in trees if e.max_size > 0.7 and not (e.max_water or e.at_edges))


def _weigh_types(beyond: Beyond) -> dict[int, Array]:
    index = beyond.world.ground_types[beyond.tiles]
    return {n: beyond.spread.average(index == n).clip(1e-4) for n in np.unique(index).tolist()}


def _weigh_woods(beyond: Beyond, weights: dict[int, Array], slope: Array, snowy: Array) -> Array:
    world = beyond.world
    trees = sum(_count_trees(world.types[index]) * each for index, each in weights.items())
    share = np.minimum(
        trees * world.settings.scatter * (1 - world.climate.bare) / _CLOSED_CANOPY, 1
    )
    groves = beyond.sample_relief(0.8, 5) - 0.4 * beyond.hills
    woods = smoothstep(-0.3, 0.3, groves + 3.4 * np.sqrt(share) - 2.2) * np.minimum(20 * share, 1)
    woods *= smoothstep(*_TREE_SLOPES, slope) * smoothstep(0.3, 0, snowy)
    return woods * smoothstep(0, _CANOPY_FROM, beyond.away)


def _measure_snow(world: World, heights: Array, mottle: Array) -> Array:
    if (line := world.settings.snow_level) is None:
        return np.zeros_like(heights)
    return smoothstep(-0.2, 0.2, (heights - line) / look_height(world) + 0.025 * mottle)


def _steepen(beyond: Beyond, normals: Array) -> Array:
    """Return normals as steep as the ground would be with all its detail, which bares its rock."""
    lost = _LOST_SLOPE_SHARE * beyond.steepness * np.exp(0.3 * beyond.sample_relief(0.45, 6))
    slope = np.hypot(np.hypot(normals[:, 0], normals[:, 1]) / normals[:, 2], lost)
    return np.column_stack([slope, 0 * slope, 0 * slope + 1]).astype(np.float32)


def cover_ground(beyond: Beyond, heights: Array, normals: Array, river: Array) -> dict[str, Array]:
    """Return the attributes that the ground's material reads. The first ring has the edge's own."""
    world, weights = beyond.world, _weigh_types(beyond)
    mottle, normals = beyond.knolls, _steepen(beyond, normals)
    soil, rock = np.zeros((2, len(heights), 4), np.float32)
    soil[:, 3] = _measure_snow(world, heights, mottle)
    for index, weight in weights.items():
        kind = world.types[index]
        rock += weight[:, None] * np.array(
            [*linear(kind.rock)[:3], kind.rock_slope / 90], np.float32
        )
    types = {TYPE_PREFIX + world.types[index].name: each for index, each in weights.items()}
    given = types | {SOIL: soil, ROCK: rock, channels.MOTTLE: mottle, channels.RIVER: river}
    given[channels.CURVATURE] = (0.3 * beyond.hills).clip(-1, 1)
    layers = surface_layers(world, given.get, heights, normals)

    woods = _weigh_woods(beyond, weights, slope_of(normals), soil[:, 3])
    woods *= smoothstep(0.01, 0.03, (heights - world.sea) / look_height(world)) * (1 - river)
    canopy = np.array(_AUTUMN_TINT if world.settings.season == AUTUMN else _CANOPY_TINT, np.float32)
    canopy = np.array(_WINTER_TINT, np.float32) if world.is_frozen else canopy
    for name in (TINT, COLOR):
        layers[name][:, :3] *= 1 + woods[:, None] * (canopy - 1)
    layers |= {ROCK: rock} | {
        TYPE_PREFIX + kind.name: types[TYPE_PREFIX + kind.name]
        for kind in world.types
        if kind.texture and TYPE_PREFIX + kind.name in types
    }
    layers = {name: coarsened(each) for name, each in layers.items()}
    count, own = len(beyond.edge.points), beyond.edge.layers
    for name in (layers.keys() | own.keys()) - types.keys() if own else ():
        if name.startswith(SURFACE_PREFIX) or name in own:
            layers.setdefault(name, np.zeros_like(heights))[:count] = own.get(name, 0)
    return layers
