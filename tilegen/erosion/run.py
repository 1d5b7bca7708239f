"""Running the simulator on a rectangle of land. Only the changes are resampled to its vertices."""

import math
from dataclasses import dataclass

import numpy as np

from ..land.landscape import Land
from ..maps.world import World
from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import bilinear, blur, grow
from ..numerics.noise import derive_seed, fractal
from ..project.erosion_settings import ErosionSettings
from .hex_grid import ROW_HEIGHT, HexGrid
from .sediment import FILM, GATHERED, MUD, RISE, ROCK, SAND, WATER, freedom
from .simulator import Bed, Simulator

MAX_CELLS = 5_000_000
"""The most hex cells in a run. On larger land, cells are wider than the vertex spacing."""
_MOUTH = 0.4
"""Tiles out from a river's mouth within which no delta may dam it."""
_NO_POOL = -1e9
_NEGLIGIBLE = 1e-6
"""A change below this many cell widths is rounding, and no reason to rewrite a tile."""


@dataclass(frozen=True)
class ErosionInput:
    """The land to erode. All grids cover the rectangle of `generated`."""

    generated: Land
    heights: Array
    """The current heights, including hand edits and earlier sediment."""
    sediment: Array
    held: Array
    """A mask of the vertices that must not move."""
    drained: Array | None = None
    """A mask of roads, pads and drawn rivers, which carry off all water and sand."""


def _by_type(world: World, land: Land, values: list[float]) -> Array:
    """Return a per-type value at each vertex, blended by type weight. Direct maps get 1."""
    if world.direct:
        return np.ones(land.rect.shape, np.float32)
    grid = land.rect.grid
    by_tile = bilinear(world.per_tile(values).astype(np.float32), grid.x - 0.5, grid.y - 0.5)
    known = sum(land.weights.values(), np.zeros_like(by_tile))
    blended = sum(weight * values[index] for index, weight in land.weights.items())
    return np.where(known > 0.5, blended / np.maximum(known, 0.5), by_tile)


def _hex_grid(world: World, land: Land) -> HexGrid:
    """Return a hex grid about as fine as the land's vertices, with at most about `MAX_CELLS`."""
    rect, apart = land.rect, world.settings.tile_size / world.settings.resolution
    rows = min(rect.shape[0], world.shape[0] - rect.y * rect.resolution)
    columns = min(rect.shape[1], world.shape[1] - rect.x * rect.resolution)
    vertices_per_cell = max(rows * columns / (MAX_CELLS * ROW_HEIGHT), 1)
    cell = apart * math.sqrt(world.aspect * vertices_per_cell)
    return HexGrid((rows, columns), (apart * world.aspect, apart), cell)


class ErosionRun:
    """Sets up a `Simulator` for some land, and converts its state back to sediment channels."""

    def __init__(
        self, world: World, exposed: ErosionInput, weather: ErosionSettings, walls: bool
    ) -> None:
        self._world, self._exposed, land = world, exposed, exposed.generated
        self._seed = derive_seed(world.settings.seed, 61)
        self.hex_grid = _hex_grid(world, land)
        self.is_coarse = self.hex_grid.cell > 1.05 * math.sqrt(math.prod(self.hex_grid.spacing))
        wander = fractal(land.rect.grid, self._seed, 0.53, 3, 0.6)
        self._freedom = freedom(exposed.held, land.rect.resolution, wander)
        self._wet = land.water.depth > 0 if land.water else np.zeros_like(exposed.held)
        self._rivers = land.water.river_depth > 0 if land.water else self._wet
        if exposed.drained is not None:
            self._rivers = self._rivers | exposed.drained
        self._pool = np.full(land.rect.shape, max(world.sea, _NO_POOL), np.float32)
        if land.water:
            np.copyto(self._pool, land.heights + land.water.depth, where=self._wet)
        self._first_sand = self._cells(exposed.sediment[..., SAND]) * ~self.hex_grid.border
        self.simulator = Simulator(self.hex_grid, self._bed(), weather, self._seed, walls)
        self.simulator.state.sand[:] = self._first_sand
        state, before = self.simulator.state, exposed.sediment
        water = before[..., WATER] + before[..., GATHERED]
        for depth, first in (state.water, water), (state.mud, before[..., MUD]):
            depth[:] = self._cells(first) * ~self.hex_grid.border

    def _cells(self, grid: Array, is_ground: bool = False) -> Array:
        rows, columns = self.hex_grid.shape
        return self.hex_grid.sample(grid[:rows, :columns], is_ground)

    def _bed(self) -> Bed:
        """Return the simulator's fixed inputs, with noise added to the heights and the hardness."""
        world, land, heights = self._world, self._exposed.generated, self._exposed.heights
        grid, cell = land.rect.grid, self.hex_grid.cell
        in_tiles = cell / world.settings.tile_size
        # On a perfectly even slope rills run side by side. Bumps, which only the simulator feels,
        # and uneven rock make them join.
        slope = blur(np.hypot(*np.gradient(heights, *self.hex_grid.spacing)), 3)
        bumps = fractal(grid, derive_seed(self._seed, 1), 30 * in_tiles, 4, 0.6)
        bumps *= cell * np.minimum(slope, 1.5) * smoothstep(0.02, 0.2, slope)
        hardness = np.exp(0.3 * fractal(grid, derive_seed(self._seed, 2), 17 * in_tiles, 4, 0.9))
        hardness *= _by_type(world, land, [kind.hardness for kind in world.types])
        # Wear fades out towards held ground, and stops near water so that its shores hold.
        softness = self._freedom * ~grow(self._wet, 3) / hardness
        return Bed(
            self._cells(heights + bumps, True) - self._first_sand,
            self._cells(softness),
            self._cells(_by_type(world, land, [kind.rain for kind in world.types])),
            self._cells(self._pool),
            self._swept(),
        )

    def _swept(self) -> Array | None:
        """Return the cells that rivers keep clear: their beds, and the water off their mouths."""
        if not self._rivers.any():
            return None
        land = self._exposed.generated
        mouths = grow(self._rivers, max(round(_MOUTH * land.rect.resolution), 2))
        swept = grow(self._rivers) | (mouths & (land.heights < self._pool))
        return np.flatnonzero(self._cells(swept.astype(np.float32)) > 0.25)

    def _grid(self, cells: Array) -> Array:
        grid = self.hex_grid.to_grid(cells)
        grid *= np.abs(grid) > _NEGLIGIBLE * self.hex_grid.cell
        more = np.subtract(self._freedom.shape, grid.shape)
        return np.pad(grid, [(0, more[0]), (0, more[1])], "edge")

    def sediment(self) -> Array:
        """Return each vertex's sediment channels: the earlier ones plus this run's work so far."""
        state, before, free = self.simulator.state, self._exposed.sediment, self._freedom
        laid, worn = self._grid(state.sand - self._first_sand) * free, self._grid(state.worn) * free
        laid *= ~self._rivers
        if self._exposed.drained is not None:
            worn *= ~self._exposed.drained
        after = np.empty_like(before)
        after[..., RISE] = before[..., RISE] + (laid - worn)
        after[..., SAND] = np.maximum(before[..., SAND] + laid, 0)
        after[..., ROCK] = before[..., ROCK] + worn
        # The sea, lakes and rivers have surfaces of their own.
        ashore = self.simulator.ground >= self.simulator.bed.pool
        for depth, channel in (state.water, WATER), (state.mud, MUD):
            now = blur(self._grid(depth * ashore), 0.7)  # or a stream one cell wide is beaded
            after[..., channel] = before[..., channel] * (1 - free) + now * free * ~self._rivers
        after[..., GATHERED] = before[..., GATHERED] * (1 - free)
        if self._world.settings.drainage:  # else there is no other water, and it stays a colour
            gathered = np.maximum(after[..., WATER] - FILM, 0) * (free > 0)
            after[..., WATER] -= gathered
            after[..., GATHERED] += gathered
        return after
