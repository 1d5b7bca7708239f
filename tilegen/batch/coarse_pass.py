"""The whole world's valleys, rivers and lakes on a coarse grid, which every region refines."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.blend.blending import BlendedMaps, DetailSeed, blended
from ..land.blend.bounds import may_carve
from ..land.blend.uncarved import Sampler
from ..land.drainage.carve import (
    Boundary,
    CarvedRelief,
    Carving,
    GridLevel,
    free_levels,
    solve_relief,
)
from ..land.drainage.envelope import ReliefEnvelope, envelope_grid, whole_envelope
from ..land.drainage.fans import Fan
from ..land.drainage.grids import carving_grid, densities
from ..land.drainage.lay_water import flow_over, watered, with_links
from ..land.drainage.rivers_and_lakes import run_water
from ..land.landscape import Water
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.filters import edge_mask, grow
from ..numerics.sample_grid import PaintedArea, SampleGrid
from ..steps import Steps, finish

_FINEST_DENSITY = 9
_ENVELOPE_FIELDS = ("down", "up", "lake_bed", "leeway")
_INTO_THE_WINDOW = 3
"""Steps that a river is followed before its water is poured in, lest it run straight back out."""

Stored = dict[str, Array]
"""Arrays by name, as they are kept in an .npz file."""


def coarse_densities(world: World) -> list[float]:
    """Return the cells per tile of the grids that the coarse pass solves."""
    return [each for each in densities(world.settings.resolution) if each < _FINEST_DENSITY]


def run_coarse_pass(world: World) -> Steps[Stored]:
    """Solve the whole map's coarse grids. Return the envelope, relief, flow, lakes and fans.

    They are the grids that Generate itself solves, so that the valleys are the same.
    """
    whole, seed = TileRect.of(world), world.settings.seed

    def sample(grid: SampleGrid) -> Steps[tuple[BlendedMaps, Array]]:
        return blended(world, grid, DetailSeed(seed))

    envelope = whole_envelope(world, whole, sample)
    grids = [carving_grid(whole, each) for each in coarse_densities(world)]
    domains = [envelope.domain(grid, *finish(sample(grid))) for grid in grids]
    carved = yield from solve_relief(world, free_levels(domains), Boundary())
    assert carved
    grid, relief, fans = carved
    domain = domains[-1].without_pools()
    heights = domain.base_level + relief
    flow = flow_over(domain.to_route(heights), domain.outlets, may_carve(world, grid), grid, seed)
    water = finish(run_water(world, flow, heights, domain, envelope.in_basin(grid)))[1]
    return {name: getattr(envelope, name) for name in _ENVELOPE_FIELDS} | {
        "relief": relief,
        "area": water.area,
        "receiver": flow.receiver.reshape(grid.shape).astype(np.int32),
        "lakes": np.where(water.lake_depth > 0, heights + water.lake_depth, -np.inf),
        "fans": np.array([(*astuple(f.apex), f.roughness, f.seed) for f in fans]).reshape(-1, 5),
    }


def _window(grid: SampleGrid, region: TileRect, margin: float) -> tuple[slice, slice]:
    """Return the slices of the grid that cover a rectangle and `margin` tiles around it."""
    rows, columns = (
        slice(*np.searchsorted(axis, (start - margin, start + count + margin)))
        for axis, start, count in (
            (grid.y, region.y, region.rows),
            (grid.x, region.x, region.columns),
        )
    )
    return rows, columns


def _springs(
    stored: Stored, grid: SampleGrid, window: tuple[slice, slice], is_open: Array
) -> Array:
    """Return the streams that enter a window's open cells, as (steps, streams, 3).

    Each is followed for a few steps, with x and y in tiles and its area in square tiles.
    """
    width, rows, columns = len(grid.x), np.arange(len(grid.y)), np.arange(len(grid.x))
    cells = (rows[window[0], None] * width + columns[window[1]]).ravel()
    receiver, opened = stored["receiver"].ravel(), cells[is_open.ravel()]
    sources = cells[~is_open.ravel() & np.isin(receiver[cells], opened)]
    ways = sources[None]
    for _ in range(_INTO_THE_WINDOW):
        ways = np.vstack([ways, receiver[ways[-1]]])[:, np.isin(receiver[ways[-1]], opened)]
    area = np.broadcast_to(stored["area"].take(ways[0]), ways.shape)
    return np.stack([grid.x[ways % width], grid.y[ways // width], area], axis=-1)


def _nearest(places: Array, grid: SampleGrid) -> tuple[Array, ...]:
    """Return the (rows, columns) of the cells nearest to these (x, y) places."""
    return tuple(
        np.clip(np.rint((places[..., n] - axis[0]) / grid.cell).astype(int), 0, len(axis) - 1)
        for n, axis in ((1, grid.y), (0, grid.x))
    )


def _poured(springs: Array, grid: SampleGrid) -> Array:
    """Return a grid of inflow, with each spring's area added at the end of its way."""
    inflow = np.zeros(grid.shape, np.float32)
    np.add.at(inflow, _nearest(springs[-1], grid), springs[-1, :, 2])
    return inflow


def _trails(springs: Array, grid: SampleGrid) -> Array:
    """Return the springs' areas along their ways to where they are poured in."""
    area = np.zeros(grid.shape, np.float32)
    places = np.linspace(springs[:-1], springs[1:], round(0.3 / grid.cell) + 2)
    np.maximum.at(area, _nearest(places, grid), places[..., 2])
    return area


@dataclass(frozen=True)
class CoarsePass(Boundary):
    """The part of the coarse pass that one window of tiles is carved within."""

    finds_fans = False

    envelope_samples: SampleGrid
    envelope_fields: list[Array]
    coarse: CarvedRelief
    lakes: Array
    """The heights of the lakes' surfaces on the grid of `coarse`; -inf where there is none."""
    springs: Array
    """Where rivers enter the window."""
    springs_below_lakes: Array
    """As `springs`, but lakes swallow their inflow, and a river that leaves one is a spring."""

    @classmethod
    def cut(cls, stored: Stored, world: World, region: TileRect) -> "CoarsePass":
        """Return the part of the stored coarse pass that a rectangle of tiles needs."""
        envelope_samples = envelope_grid(TileRect.of(world), 0)
        grid = carving_grid(TileRect.of(world), coarse_densities(world)[-1])
        of_envelope, near = _window(envelope_samples, region, 1.5), _window(grid, region, 1.5)
        tight = _window(grid, region, grid.cell)
        inside = ~edge_mask(grid.part(*tight).shape)
        x, y = stored["fans"].T[:2]
        beside = (x > region.x - 3) & (x < region.x + region.columns + 3)
        beside &= (y > region.y - 3) & (y < region.y + region.rows + 3)
        fans = [
            Fan(PaintedArea(*own[:3]), own[3], int(own[4]))
            for own in stored["fans"][beside].tolist()
        ]
        return cls(
            envelope_samples.part(*of_envelope),
            [stored[name][of_envelope].copy() for name in _ENVELOPE_FIELDS],
            CarvedRelief(grid.part(*near), stored["relief"][near].copy(), fans),
            grow(stored["lakes"][near]),
            _springs(stored, grid, tight, inside),
            _springs(stored, grid, tight, inside & np.isinf(stored["lakes"][tight])),
        )

    def start(self) -> CarvedRelief:
        return self.coarse

    def envelope(self, world: World, context: TileRect, sample: Sampler) -> ReliefEnvelope:
        return ReliefEnvelope(world, self.envelope_samples, *self.envelope_fields)

    def levels(self, carving: Carving) -> Iterable[GridLevel]:
        finer = (each for each in densities(carving.rect.resolution) if each >= _FINEST_DENSITY)
        domains = carving.domains(finer)
        return free_levels(replace(d, inflow=_poured(self.springs, d.grid)) for d in domains)

    def ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        inflow = _poured(self.springs, carving.domain.grid)
        fed = replace(carving, domain=replace(carving.domain, inflow=inflow))
        return super().ground(fed, carved)

    def _levels_left(self, grid: SampleGrid) -> Array:
        """Return each lake's level at the cell where its outflow is poured in; elsewhere -inf."""
        springs, left = self.springs_below_lakes, np.full(grid.shape, -np.inf, np.float32)
        levels = self.lakes[_nearest(springs[0], self.coarse.grid)]
        np.maximum.at(left, _nearest(springs[-1], grid), levels)
        return left

    def water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        world, grid, springs = carving.world, carving.domain.grid, self.springs_below_lakes
        x, y = (np.rint(each).astype(int) for each in grid.indices_in(self.coarse.grid))
        levels = self.lakes.take(y, axis=0, mode="clip").take(x, axis=1, mode="clip")
        lakes = np.maximum(levels - heights, 0).astype(np.float32) * (heights > world.sea)
        no_basins, inflow = np.zeros(grid.shape, bool), _poured(springs, grid)
        left = self._levels_left(grid)
        heights, water = yield from watered(
            world, carving.domain, heights, no_basins, lakes, inflow, left
        )
        if (outflow := _trails(springs, grid)).max() > world.river_area:
            water = with_links(world, water, outflow, outflow > world.river_area, grid.cell)
        return heights, water
