"""The lengths by which the look of a world is measured."""

from ..maps.world import World


def look_size(world: World) -> float:
    """Return the metres of which the ground's grain, ripples and wet ground are shares.

    They stay near their size in life however large a tile is.
    """
    return min(max(world.life_size, 100), 256) * world.settings.landscape_scale


def look_height(world: World) -> float:
    """Return the metres of which beaches, shallows and the snow and tree lines are shares.

    On a small, low map they shrink, or each would span all of its heights.
    """
    settings = world.settings
    return min(look_size(world), max(settings.tile_size, settings.height_scale / 3))
