"""What a tile carries beside its shape: colour and type weights."""

import numpy as np

from ..arrays import Array, Key
from ..maps.dictionary import Color
from ..maps.world import World
from .stages import Land

COLOR = "ground_color"
TYPE_PREFIX = "type_"


def linear(color: Color) -> Array:
    """An sRGB colour as linear RGBA."""
    value = np.array([*color, 255]) / 255
    curve = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return curve.astype(np.float32)


def tile_layers(world: World, key: Key, land: Land | None) -> dict[str, Array]:
    """The tile's point attributes by name. Unfinished tiles wear the terrain map's colours."""
    side = world.settings.resolution + 1
    if land is None or not land.weights:
        kind = world.type_of(key)
        return {
            COLOR: np.tile(linear(kind.color if land is None else kind.ground), (side, side, 1)),
            TYPE_PREFIX + kind.name: np.ones((side, side), np.float32),
        }
    window = land.region.window(key)
    weights = {index: grid[window] for index, grid in land.weights.items() if grid[window].any()}
    palette = np.array([linear(world.types[index].ground) for index in weights])
    layers = {TYPE_PREFIX + world.types[index].name: weight for index, weight in weights.items()}
    return {COLOR: np.stack(list(weights.values()), axis=-1) @ palette} | layers
