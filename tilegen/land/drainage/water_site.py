"""Ground that water is to be laid on, with the water that it had and what may be done to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.filters import edge_mask, grow, reached
from ...numerics.sample_grid import SampleGrid
from ..blend.bounds import find_bounds, find_carvable
from ..blend.river_valleys import sample_valleys
from ..landscape import Water
from .domain import CarveDomain
from .grids import MARGIN
from .steering import cover_tiles

FILM_METRES = 0.15  # the least depth of water over ground that may not be cut


@dataclass(frozen=True)
class WaterSite:
    """Grids over the domain's. Freshly carved ground had no water, and is all stale."""

    world: World
    domain: CarveDomain
    heights: Array
    low: Array  # how far beds may cut the ground. It equals the heights where they may not.
    high: Array  # and how far silt and banks may raise it
    old: Water
    old_surface: Array  # the height of the old water, where there was any
    stale: Array  # a mask of where the old water no longer fits
    frozen: Array  # a mask of where ground and water must stay as they are
    carved: Array  # a mask of the new ground, on which hollows silt up and rivers may rise
    basins: Array  # a mask of where a hollow is meant to hold a lake
    edge: Array  # a mask of the map's edge
    sinks: Array  # a mask of any other places that take all water that reaches them
    inflow: Array | float = 0.0  # the area beyond the grid that drains into each cell
    drawn: Array | bool = False  # a mask of the old water that is a drawn river's, and never dries
    mouths: Array | bool = False  # a mask of where those end on dry land
    runoff: Array | float = 0.0  # metres of water that Erode has left
    works: Array | bool = False  # a mask of the roads and pads, which its streams keep off

    @classmethod
    def of_carving(cls, world: World, domain: CarveDomain, heights: Array, basins: Array) -> Self:
        """Return the site of freshly carved ground, whose grid has a margin beyond the map."""
        zeros, nowhere = np.zeros_like(heights), np.zeros(heights.shape, bool)
        low, high = find_room(world, domain.grid, heights)
        old, edge = Water(*[zeros] * 4), edge_mask(heights.shape, MARGIN + 1)
        masks = ~nowhere, nowhere, ~nowhere, basins, edge, mark_drawn_rivers(world, domain)
        return cls(world, domain, heights, low, high, old, heights, *masks)

    @property
    def grid(self) -> SampleGrid:
        return self.domain.grid

    @property
    def cell_metres(self) -> float:
        return self.grid.cell * self.world.settings.tile_size

    @property
    def film(self) -> np.float32:
        return np.float32(FILM_METRES * self.world.settings.landscape_scale)

    @cached_property
    def carvable(self) -> Array:
        return find_carvable(self.world, self.grid)

    @cached_property
    def was_wet(self) -> Array:
        return self.old.depth > 0

    @cached_property
    def keeps_dry(self) -> Array:
        """A mask of the dry types' tiles."""
        if not self.world.dry.any():
            return np.zeros(self.heights.shape, bool)
        return cover_tiles(self.world.dry, self.grid) > 0.99

    @cached_property
    def riverless(self) -> Array:
        """A mask of the tiles of types that have no rivers."""
        return cover_tiles(self.world.riverless, self.grid) > 0.99

    @cached_property
    def painted_half_width(self) -> Array:
        """The half-width in cells of the painted river that each cell lies in, or else 0."""
        if not (
            self.world.painted_rivers.reaches and (near := sample_valleys(self.world, self.grid))
        ):
            return np.zeros_like(self.heights)
        metres = self.cell_metres
        return near.half_width / np.float32(metres) * (near.is_painted & (near.from_bank < metres))

    @cached_property
    def fitting(self) -> Array:
        """A mask of the old water that still fits its ground.

        A lake that is upset anywhere must find its height again. Of that, only the cells beside a
        river are kept, as a weir, since the river's bed lies deeper than the lake's sill.
        """
        if not self.was_wet.any():
            return self.was_wet
        fits = self.was_wet & (self.heights < self.old_surface) & (self.frozen | ~self.stale)
        was_lake = self.old.lake_depth > 0
        weirs = (
            grow(fits & ~was_lake | self.sinks & ~was_lake) & ~self.stale | self.frozen | self.edge
        )
        return fits & (weirs | ~reached(grow(self.stale), was_lake))


def find_room(world: World, grid: SampleGrid, heights: Array) -> tuple[Array, Array]:
    """Return the painted bounds, opened to the heights, and closed on tiles that have no range."""
    (low, high), is_free = find_bounds(world, grid), find_carvable(world, grid) > 0
    return (
        np.where(is_free, np.minimum(low, heights), heights),
        np.where(is_free, np.maximum(high, heights), heights),
    )


def mark_drawn_rivers(world: World, domain: CarveDomain) -> Array:
    """Return a mask of the floors of the drawn rivers, which get their water with the features."""
    valleys = sample_valleys(world, domain.grid)
    return domain.drawn_rivers & ~valleys.is_painted if valleys else domain.drawn_rivers
