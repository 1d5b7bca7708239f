"""Which cells rivers run through: where they rise, and which old ones are no longer fed."""

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import edge_mask, grow, reached
from .flow import Flow
from .river_beds import find_half_widths
from .water_site import WaterSite

_SPRING_REACH_TILES, _SPRING_CENTRING = 0.3, 0.3  # from a tile's middle, and the pull towards that
# Shares of the least area of a river. An old one runs on less than a new one needs to rise, so that
# water does not come and go with every small change.
_LASTING_SHARE, _SWOLLEN_RATIO = 0.4, 2.5
_WIDEST_CELLS = 24


def _place_springs(site: WaterSite) -> Array:
    """Return a mask with a cell near the middle of each pond, and those along painted rivers."""
    world, grid, half_width = site.world, site.grid, site.painted_half_width
    springs = np.zeros(grid.shape, bool)
    y, x = np.nonzero(world.still_water)
    steps = np.linspace(-_SPRING_REACH_TILES, _SPRING_REACH_TILES, 7)
    south, east = (offsets.ravel() for offsets in np.meshgrid(steps, steps, indexing="ij"))
    rows, columns = (
        np.rint((tiles[:, None] + 0.5 + offsets - axis[0]) / grid.cell).astype(int)
        for tiles, offsets, axis in ((y, south, grid.y), (x, east, grid.x))
    )
    on_grid = ((rows >= 0) & (rows < len(grid.y)) & (columns >= 0) & (columns < len(grid.x))).all(1)
    rows, columns = rows[on_grid], columns[on_grid]
    weight = site.domain.steering.painted_water[rows, columns]
    best = np.arange(len(rows)), (weight - _SPRING_CENTRING * (south**2 + east**2)).argmax(axis=1)
    springs[rows[best], columns[best]] = True
    if half_width.any():  # the detour is a trench, which is deepest along their middles
        trench = np.where(half_width > 0, -site.domain.steering.detour, 0)
        across, down = np.zeros((2, *grid.shape), bool)
        across[:, 1:-1] = (trench[:, 1:-1] > trench[:, 2:]) & (trench[:, 1:-1] >= trench[:, :-2])
        down[1:-1] = (trench[1:-1] > trench[2:]) & (trench[1:-1] >= trench[:-2])
        springs |= (across | down) & (trench > 0.97 * grow(trench, 2))
    return springs


def find_rivers(
    site: WaterSite, flow: Flow, area: Array, kept: Array, standing: Array
) -> tuple[Array, Array]:
    """Return the areas with what springs add, and a mask of the cells on the rivers' lines.

    `standing` marks the lakes and outlets, in which no spring is needed.
    """
    world, old, least = site.world, site.old, np.float32(site.world.river_area)
    is_large = area > least
    if site.carved.all():
        rises = is_large
    else:
        was_river = old.river_depth > 0
        is_swollen = is_large & (area > _SWOLLEN_RATIO * grow(old.area, 3))
        if is_swollen.any():
            is_swollen &= flow.accumulate(site.carved) > 0
        rises = site.carved & is_large | is_swollen
        rises |= was_river & (kept | ~site.carved) & (area > _LASTING_SHARE * least)
        rises |= was_river & site.frozen & (old.area > least) & ~site.sinks
    if world.inland_water.any():
        rises = rises | _place_springs(site) & ~standing & (site.carved | site.was_wet)
    if rises is is_large:
        return area, is_large
    below = flow.accumulate(rises)
    if (lacking := rises & ~is_large & (below == 1)).any():
        area = area + least * (flow.accumulate(lacking) > 0)
    return area, below > 0


def find_dried_rivers(
    site: WaterSite, kept: Array, is_river: Array, area: Array, is_lake: Array
) -> Array:
    """Return a mask of the old rivers that a change has left without water.

    A cell still has some if it drains into a river's line within about that river's width.
    """
    is_old = kept & (site.old.river_depth > 0) & ~site.frozen
    if not is_old.any():
        return is_old
    near_line = is_river & ~edge_mask(area.shape) | grow(site.frozen & site.was_wet) & is_old
    width = 2 * find_half_widths(site, grow(np.maximum(site.old.area, area), 3)) + 3
    width = np.minimum(np.maximum(width, 2 * site.painted_half_width + 3), _WIDEST_CELLS)
    rows, columns = np.nonzero(is_old & ~edge_mask(area.shape))
    down, across = (steps.ravel() - 1 for steps in np.indices((3, 3)))
    near = rows[:, None] + down, columns[:, None] + across
    slack = np.float32(0.1 * site.world.settings.landscape_scale)
    surface = np.where(site.was_wet, site.old_surface, -np.inf)
    drains = surface[near] <= surface[rows, columns, None] + slack
    drains |= near_line[near]
    left = np.where(near_line, width, 0)
    for _ in range(int(left.max())):
        left[rows, columns] = np.maximum(left[rows, columns], (left[near] * drains).max(axis=1) - 1)
    is_dry = is_old & (left <= 0) & (site.domain.steering.painted_water < 0.2)
    return reached(grow(site.stale | is_lake | is_river & ~kept, 2), is_dry)
