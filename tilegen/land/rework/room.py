"""How far a variant may raise or lower the old ground, given what must not move.

The new ground may differ from a held point by at most the slope s. So it must lie between

    floor = max(h - s d)        ceiling = min(h + s d)

taken over all held points, where h is such a point's height and d the distance to it. The space
between the two is the room. It follows the ridges and notches of the rim, not its square outline.
Near the rim it is narrowed further, since a change there that is not small and gradual would
outline the tile.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, Window
from ...numerics.filters import bilinear_at, blur, cones, distances, edge_mask, grow
from ...numerics.sample_grid import SampleGrid
from ..blend.bounds import find_bounds
from ..drainage.flow import route_water, silt_up
from ..patterns import Noise

_DENSITY = 16  # cells per tile of the grid that the room is measured on
_REACH_TILES = 0.7  # within which a held point limits the ground
_STEEPEST_SLOPE, _VALLEY_FLOOR_SLOPE = 2.1, 0.12  # ranges per tile
_OVER_OLD_SLOPE = 1.2  # the slope s is at least this many times the old ground's
_STEEPENING_SHARE = 0.3  # of the steepest slope, which any side of a valley may gain
_RIM_BEND = 8.0  # at d tiles from the rim, the ground moves by at most this many ranges times d²
_RIM_MARGIN_TILES = 0.025  # where d starts
_RIM_WOBBLE, _RIM_WOBBLE_SHARE = Noise(94, wavelength=0.6), 0.2  # varies d
_DEEPEST_SHARE = 0.38  # of the range. Sinking further would leave the rim as a wall.
_UNDER_BOUND_SHARE, _OVER_SEA_SHARE = 0.02, 0.04  # of the range, kept clear


class Site(NamedTuple):
    """The old ground that a landform is set into, as grids over its vertices."""

    rect: TileRect
    heights: Array
    rim: Array  # a mask of what is held for the neighbours' sake
    held: Array  # a mask of all that must not move: the rim, rivers and shores
    courses: Array  # a mask of where water must still get through, so that the ground may only sink


class Room(NamedTuple):
    """The old ground, and the lowest and highest that the new may be, on a coarse grid."""

    places: Array
    ground: Array
    floor: Array
    ceiling: Array
    slope: Array  # the slope s for a variant of usual strength, in metres per tile

    def crop(self, window: Window) -> "Room":
        """Return the part of the room within these rows and columns."""
        return Room(*(grid[window] for grid in self))

    def find_summit(self, middle: complex, size: float) -> tuple[complex, float]:
        """Return the place and height of the old ground's highest point within a square."""
        offsets = self.places - middle
        inside = np.maximum(np.abs(offsets.real), np.abs(offsets.imag)) < 0.51 * size
        highest = np.where(inside, self.ground, -np.inf).argmax()
        return complex(self.places.flat[highest]), float(self.ground.flat[highest])

    def sample(self, values: Array, places: Array) -> Array:
        """Return one of the room's grids, interpolated at these places."""
        cells = (places - self.places[0, 0]) / (self.places[0, 1] - self.places[0, 0]).real
        return bilinear_at(values, cells.real, cells.imag)


def measure_room(
    world: World, site: Site, span: Array, boldness: float, seed: int
) -> tuple[SampleGrid, Room]:
    """Return a coarse grid over the site, and the room on it.

    `span` is the dispersion's range in metres. A `boldness` over 1 allows steeper, larger changes.
    """
    rect, density = site.rect, min(_DENSITY, site.rect.resolution)
    grid = replace(rect, resolution=density).grid
    columns, rows = (np.rint(axis).astype(int) for axis in grid.indices_in(rect.grid))
    rings, coarse = round(_REACH_TILES * density), np.ix_(rows, columns)
    half_cell = rect.resolution // density // 2
    held, courses = (grow(mask, half_cell)[coarse] for mask in (site.held, site.courses))
    ground, span, ignored = site.heights[coarse], span[coarse] + np.float32(1e-3), np.float32(-1e9)
    old_step = blur(np.hypot(*np.gradient(ground)), 2)
    max_step = np.maximum(boldness * _STEEPEST_SLOPE * span / density, _OVER_OLD_SLOPE * old_step)
    from_rim = blur(distances(site.rim[coarse], rings), 1) / density - _RIM_MARGIN_TILES
    from_rim = np.maximum(from_rim, 0) * np.exp(_RIM_WOBBLE_SHARE * _RIM_WOBBLE.sample(grid, seed))
    max_change = boldness * span * np.minimum(_RIM_BEND * from_rim**2, 1)
    low, high = find_bounds(world, grid)

    ceiling = -cones(np.where(held | courses, -ground, ignored), max_step, rings)
    # Valley sides that are already that steep may steepen a little, or they could never rise.
    extra_step = _STEEPENING_SHARE * _STEEPEST_SLOPE * span / density
    steepened = ground + extra_step * distances(held | courses, density // 4)
    ceiling = np.minimum(np.maximum(ceiling, steepened), ground + max_change)
    ceiling = np.maximum(np.minimum(ceiling, high - _UNDER_BOUND_SHARE * span), ground)

    outlets = held | edge_mask(grid.shape)
    floor = cones(np.where(outlets, ground, ignored), max_step, rings)
    floor = np.maximum(floor, ground - np.minimum(max_change, _DEEPEST_SHARE * boldness * span))
    lowest_dry = np.maximum(low, np.float32(world.sea) + _OVER_SEA_SHARE * span)
    floor = np.minimum(np.maximum(floor, lowest_dry), ground)
    if world.settings.drainage:  # a valley must lie above some place that its water can leave by
        flow, everywhere = route_water(floor, outlets, grid, seed), np.ones_like(floor)
        rise = _VALLEY_FLOOR_SLOPE * span / density
        floor = np.minimum(silt_up(flow, floor, rise, everywhere, everywhere), ground)
    places = grid.x + 1j * grid.y[:, None]
    return grid, Room(places, ground, floor, ceiling, max_step * density / boldness)
