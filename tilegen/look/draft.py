"""Quick pictures of land that is not built yet: under the brush, and while Generate works."""

from dataclasses import dataclass

import numpy as np

from ..geometry.normals import height_normals
from ..geometry.tile_rect import TileRect
from ..land.blend.blending import DetailSeed
from ..land.blend.kernel import spread_tiles
from ..land.blend.mirrored import blend_symmetric_ground
from ..land.drainage.carve import RoughGround
from ..maps.world import World
from ..numerics.arrays import Array, marked_keys, smoothstep
from ..numerics.filters import bilinear, grow
from ..numerics.noise import fill_range, fractal
from ..project.colors import to_srgb
from ..steps import finish
from .water_surfaces import darkness, water_color

_MOST_POINTS, _PLAN_POINTS = 70_000, 17_000
_TOWARDS_LIGHT = np.array([-0.45, -0.35, 0.82], np.float32)


@dataclass(frozen=True)
class Draft:
    rect: TileRect
    heights: Array
    """In metres, with the sea's surface over its bed."""
    colors: Array
    """Lit sRGB. Its alpha fades out towards the land that stays."""


def _retyped(old: World, new: World) -> Array:
    was, now = (each.per_tile([kind.name for kind in each.types]) for each in (old, new))
    return (was != now) | (old.below != new.below) | (old.above != new.above)


def draft(old: World, new: World, ground: Array) -> Draft | None:
    """Return the draft of where two worlds differ, or None if they do not.

    `ground` is the old world's heights on a coarse grid. It rises with the blended level, and gives
    way to plain noise where the type or the dispersion is new.
    """
    retyped = _retyped(old, new)
    if not (changed := retyped | (np.abs(old.level - new.level) > 1e-6)).any():
        return None
    whole = TileRect(0, 0, old.columns, old.rows, (len(ground) - 1) // old.rows)
    rect = TileRect.enclosing(marked_keys(changed), whole.resolution).widened(1, old)
    grid, level = rect.grid, spread_tiles(new.level, rect.grid)
    heights = ground[whole.window(rect)] + level - spread_tiles(old.level, grid)
    relief = fill_range(fractal(grid, new.settings.seed, 1.7, 3))
    below, above = (spread_tiles(each, grid) for each in new.spread)
    fresh = level + relief * np.where(relief < 0, below, above)
    heights += smoothstep(0, 0.5, spread_tiles(retyped, grid)) * (fresh - heights)

    return _lit(new, rect, heights, smoothstep(0, 0.1, spread_tiles(changed, grid)))


def whole_draft(world: World, rough: RoughGround | None, most: int = _MOST_POINTS) -> Draft | None:
    """Return the draft of a whole map: uncarved, or with the valleys that are solved so far.

    Return None if those are too coarse to improve on the uncarved one.
    """
    side = int(np.clip((most / world.level.size) ** 0.5, 1, 16))
    rect = TileRect(0, 0, world.columns, world.rows, side)
    if rough is None:
        detail = DetailSeed(world.settings.seed)
        heights = finish(blend_symmetric_ground(world, rect.grid, detail))[1]
    elif rough.domain.grid.cell < 2 / side:
        solved = rough.domain.base_level + rough.relief
        heights = bilinear(solved, *rect.grid.indices_in(rough.domain.grid))
    else:
        return None
    return _lit(world, rect, heights, np.ones_like(heights))


def draw_plan(world: World) -> Array:
    """Return a small sRGBA picture of a map from above, with its towns in their map colour."""
    whole = whole_draft(world, None, _PLAN_POINTS)
    assert whole
    pixels = whole.colors
    pixels[..., :3] = (1.3 * pixels[..., :3]).clip(0, 1)
    for index in (index for index, kind in enumerate(world.types) if kind.is_village):
        is_town = whole.rect.cover(marked_keys(world.type_index == index))
        pixels[is_town & ~grow(~is_town), :3] = np.divide(world.types[index].color, 255)
    return pixels


def _lit(world: World, rect: TileRect, heights: Array, alpha: Array) -> Draft:
    grid = rect.grid
    tints = np.array([kind.ground for kind in world.types])[world.type_index] / 255
    colors = np.stack([spread_tiles(tints[..., channel], grid) for channel in range(3)], axis=-1)
    normals = height_normals(heights, world.settings.tile_size / rect.resolution)
    colors *= (0.2 + 0.8 * np.maximum(normals @ _TOWARDS_LIGHT, 0))[..., None]
    wet = heights < world.sea
    colors[wet] = to_srgb(water_color(darkness(world.sea - heights[wet], world))[:, :3])
    return Draft(rect, np.maximum(heights, world.sea), np.dstack([colors, alpha]))
