"""The whole world's valleys, rivers and lakes on a coarse grid, which every region refines."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from itertools import pairwise

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.blend.blended_maps import BlendedMaps
from ..land.blend.blending import DetailSeed, blend_ground
from ..land.blend.surveyed import shape_surveyed
from ..land.blend.uncarved import Sampler
from ..land.drainage.carve import (
    Boundary,
    CarvedRelief,
    Carving,
    GridTask,
    plan_free_grids,
    solve_relief,
)
from ..land.drainage.dams import mark_basins, open_dams
from ..land.drainage.domain import CarveDomain
from ..land.drainage.envelope import ReliefEnvelope, find_whole_envelope, make_envelope_grid
from ..land.drainage.fans import Fan
from ..land.drainage.grids import list_densities, make_carving_grid
from ..land.drainage.lay_water import Routing, fill_courses, route_site, route_with_tilt
from ..land.drainage.water_site import WaterSite
from ..land.landscape import Water
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.filters import edge_mask, grow
from ..numerics.sample_grid import PaintedArea, SampleGrid
from ..steps import Steps, finish
from .outflows import dam_low_shores, lead_along_trails, lead_away_from_lakes

_FINEST_DENSITY = 9
_ENVELOPE_FIELDS = ("down", "up", "lake_bed", "leeway", "smoothness")
_STEPS_INTO_WINDOW = 3  # that a river is followed before it is poured in, lest it run straight out
_MARGIN_TILES, _FAN_MARGIN_TILES = 1.5, 3  # around a region, of the coarse grids and of fans
_LONGEST_STEP_TILES = 0.3  # between two points of a spring's way

Stored = dict[str, Array]
"""Arrays by name, as they are kept in an .npz file."""


def _list_coarse_densities(world: World) -> list[float]:
    """Return the cells per tile of the grids that the coarse pass solves."""
    return [d for d in list_densities(world.settings.resolution) if d < _FINEST_DENSITY]


def _read_survey(world: World, domain: CarveDomain, maps: BlendedMaps) -> CarvedRelief | None:
    heights = open_dams(world, domain, shape_surveyed(world, domain.grid, maps).heights)
    return CarvedRelief(domain.grid, heights - domain.base_level, [])


def run_coarse_pass(world: World) -> Steps[Stored]:
    """Solve the whole map's coarse grids. Return the envelope, relief, flow, lakes and fans.

    They are the grids that Generate itself solves, so that the valleys are the same.
    """
    whole, seed = TileRect.of(world), world.settings.seed

    def sample(grid: SampleGrid) -> Steps[tuple[BlendedMaps, Array]]:
        return blend_ground(world, grid, DetailSeed(seed))

    envelope = find_whole_envelope(world, whole, sample)
    grids = [make_carving_grid(whole, density) for density in _list_coarse_densities(world)]
    domains = [envelope.make_domain(grid, *finish(sample(grid))) for grid in grids]
    if world.survey:
        carved = _read_survey(world, domains[-1], finish(sample(grids[-1]))[0])
    else:
        carved = yield from solve_relief(world, plan_free_grids(domains), Boundary())
    assert carved
    grid, relief, fans = carved
    domain = domains[-1].remove_pools()
    heights = domain.base_level + relief
    site = WaterSite.of_carving(world, domain, heights, mark_basins(envelope, grid, heights))
    routing = yield from route_site(replace(site, edge=edge_mask(grid.shape)))
    relief, flow = relief + (routing.ground - heights), routing.flow
    heights, water = yield from fill_courses(routing)
    return {name: getattr(envelope, name) for name in _ENVELOPE_FIELDS} | {
        "relief": relief,
        "area": water.area,
        "receiver": flow.receiver.reshape(grid.shape).astype(np.int32),
        "lakes": np.where(water.lake_depth > 0, heights + water.lake_depth, -np.inf),
        "fans": np.array([(*astuple(f.apex), f.roughness, f.seed) for f in fans]).reshape(-1, 5),
    }


def _find_window(grid: SampleGrid, region: TileRect, margin: float) -> tuple[slice, slice]:
    """Return the slices of the grid that cover a rectangle and `margin` tiles around it."""
    rows = np.searchsorted(grid.y, (region.y - margin, region.y + region.rows + margin))
    columns = np.searchsorted(grid.x, (region.x - margin, region.x + region.columns + margin))
    return slice(*rows), slice(*columns)


def _trace_springs(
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
    for _ in range(_STEPS_INTO_WINDOW):
        ways = np.vstack([ways, receiver[ways[-1]]])[:, np.isin(receiver[ways[-1]], opened)]
    area = np.broadcast_to(stored["area"].take(ways[0]), ways.shape)
    return np.stack([grid.x[ways % width], grid.y[ways // width], area], axis=-1)


def _find_nearest_cells(places: Array, grid: SampleGrid) -> tuple[Array, ...]:
    """Return the (rows, columns) of the cells nearest to these (x, y) places."""
    return tuple(
        np.clip(np.rint((places[..., n] - axis[0]) / grid.cell).astype(int), 0, len(axis) - 1)
        for n, axis in ((1, grid.y), (0, grid.x))
    )


def _pour_springs(springs: Array, grid: SampleGrid) -> Array:
    """Return a grid of inflow, with each spring's area added at the end of its way."""
    inflow = np.zeros(grid.shape, np.float32)
    np.add.at(inflow, _find_nearest_cells(springs[-1], grid), springs[-1, :, 2])
    return inflow


def _list_trails(springs: Array, grid: SampleGrid) -> Array:
    """Return the flat indices of the cells on the springs' ways, as (steps, springs)."""
    steps = round(_LONGEST_STEP_TILES / grid.cell) + 2
    places = np.concatenate([np.linspace(*pair, steps) for pair in pairwise(springs)])
    return np.ravel_multi_index(_find_nearest_cells(places, grid), grid.shape)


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
        envelope_samples = make_envelope_grid(TileRect.of(world), 0)
        grid = make_carving_grid(TileRect.of(world), _list_coarse_densities(world)[-1])
        of_envelope = _find_window(envelope_samples, region, _MARGIN_TILES)
        near, tight = (_find_window(grid, region, tiles) for tiles in (_MARGIN_TILES, grid.cell))
        inside = ~edge_mask(grid.part(*tight).shape)
        (x, y), reach = stored["fans"].T[:2], _FAN_MARGIN_TILES
        beside = (x > region.x - reach) & (x < region.x + region.columns + reach)
        beside &= (y > region.y - reach) & (y < region.y + region.rows + reach)
        fans = [
            Fan(PaintedArea(*row[:3]), row[3], int(row[4]))
            for row in stored["fans"][beside].tolist()
        ]
        return cls(
            envelope_samples.part(*of_envelope),
            [stored[name][of_envelope].copy() for name in _ENVELOPE_FIELDS],
            CarvedRelief(grid.part(*near), stored["relief"][near].copy(), fans),
            grow(stored["lakes"][near]),
            _trace_springs(stored, grid, tight, inside),
            _trace_springs(stored, grid, tight, inside & np.isinf(stored["lakes"][tight])),
        )

    def get_solved_relief(self) -> CarvedRelief:
        return self.coarse

    def find_envelope(self, world: World, context: TileRect, sample: Sampler) -> ReliefEnvelope:
        return ReliefEnvelope(world, self.envelope_samples, *self.envelope_fields)

    def plan_grids(self, carving: Carving) -> Iterable[GridTask]:
        finer = (d for d in list_densities(carving.rect.resolution) if d >= _FINEST_DENSITY)
        domains = carving.make_domains(finer)
        fed = (replace(d, inflow=_pour_springs(self.springs, d.grid)) for d in domains)
        return plan_free_grids(fed)

    def make_ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        inflow = _pour_springs(self.springs, carving.domain.grid)
        fed = replace(carving, domain=replace(carving.domain, inflow=inflow))
        return super().make_ground(fed, carved)

    def _find_source_heights(self, grid: SampleGrid) -> Array:
        """Return each lake's height at the cell where its outflow is poured in; elsewhere -inf."""
        springs, sources = self.springs_below_lakes, np.full(grid.shape, -np.inf, np.float32)
        lake_heights = self.lakes[_find_nearest_cells(springs[0], self.coarse.grid)]
        np.maximum.at(sources, _find_nearest_cells(springs[-1], grid), lake_heights)
        return sources

    def add_water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        """Lay the coarse pass's lakes, and rivers that are fed from beyond the window."""
        world, grid, springs = carving.world, carving.domain.grid, self.springs_below_lakes
        x, y = (np.rint(axis).astype(int) for axis in grid.indices_in(self.coarse.grid))
        lake_height = self.lakes.take(y, axis=0, mode="clip").take(x, axis=1, mode="clip")
        lakes = np.maximum(lake_height - heights, 0).astype(np.float32) * (heights > world.sea)
        heights = dam_low_shores(world, grid, heights, lakes)
        is_lake, surface, zeros = lakes > 0, heights + lakes, np.zeros_like(heights)
        site = WaterSite.of_carving(world, carving.domain, heights, is_lake & False)
        site = replace(site, old=Water(zeros, zeros, lakes, zeros), old_surface=surface)
        site = replace(site, stale=~is_lake, frozen=is_lake, sinks=site.sinks | is_lake)
        routed = carving.domain.add_detour(surface)
        flow = route_with_tilt(site, routed, site.edge | site.sinks | (heights <= world.sea))
        ends = np.where(is_lake, surface, -np.inf), self._find_source_heights(grid)
        flow = lead_away_from_lakes(flow, routed, *ends, grid, world.settings.seed)
        is_river = springs[0, :, 2] > world.river_area
        flow = lead_along_trails(flow, _list_trails(springs[:, is_river], grid))
        inflow = _pour_springs(springs[:1, is_river], grid)
        site = replace(site, inflow=inflow + _pour_springs(springs[:, ~is_river], grid))
        routing = Routing(site, heights, is_lake, np.full_like(heights, -np.inf), given_flow=flow)
        return (yield from fill_courses(routing))
