"""The one driver of drainage, for Generate, Regenerate, Update and regions.

`carve_land` samples the maps, finds the envelope, solves for the relief on ever finer grids (see
`stream_power.py`), shapes that into hillsides, flood plains and coasts, and lays water on it. At
each step it calls a method of a `Boundary`, which stands for what lies around the tiles:

    Boundary            the map's edge, for Generate
    CoarsePass          the whole world's coarse grids, for a region (batch/coarse_pass.py)
    SurveyedGround      either of those, around a real place (surveyed.py)
    StandingLand        the old land and its rivers, for Update (land/rework/standing_land.py)
    _KeptStreams        the old rim, streams and shores, for Regenerate (land/rework/recarving.py)
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...geometry.symmetry import BAND, roughly_evened, without_creases
from ...geometry.tile_rect import TileRect
from ...laws.contract import CARVING
from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.filters import blur, edge_mask
from ...numerics.mirror import Flip, evened
from ...numerics.sample_grid import SampleGrid
from ...steps import Progress, Steps, as_part, finish
from ..blend.blended_maps import BlendedMaps
from ..blend.blending import DetailSeed
from ..blend.bounds import clamp_softly, find_bounds, find_carvable, shift_into_bounds
from ..blend.cliffs import Cliffs
from ..blend.terraces import add_terraces
from ..blend.uncarved import Sampler, make_sampler
from ..landscape import Land, Water
from .coasts import cut_coasts
from .dams import mark_basins
from .domain import CarveDomain
from .envelope import ReliefEnvelope, find_whole_envelope
from .fans import Fan, deposit_fans, find_fans
from .flood_plains import add_flood_plains
from .grids import MARGIN, list_densities, make_carving_grid, refine_relief
from .hillslopes import route_streams, shape_hillslopes
from .lay_water import lay_water
from .stream_power import StreamPowerSolver
from .water_site import WaterSite

_FAN_DENSITIES = (7, 20)  # between which a grid is searched for fans
_RESAMPLED_DENSITY = 10  # coarser grids read the maps, so that all resolutions share their valleys
_PLATEAU_SHARE, _HIGHEST_START_SHARE = 0.4, 1.2  # of the max relief
_SMALL_AREA_DENSITY = 20  # coarser grids may hold painted areas that the grid before could not see
_SMALL_AREA_TILES, _SMALL_AREA_GAIN = 0.3, 1.4  # the size of those, and how they are raised
_SHORE_BLUR_CELLS, _SHORE_FADE = 0.6, (0.45, 0.95)  # the latter is the share of land nearby
_SHIFT_TILES, _ROUNDING_SHARE = 0.1, 0.06  # for keeping the bounds; the share is of the max relief


@dataclass(frozen=True)
class Carving:
    """What is to be carved. The arrays lie on `domain.grid`, at the full resolution."""

    world: World
    rect: TileRect
    sample: Sampler
    maps: BlendedMaps
    uncarved: Array
    envelope: ReliefEnvelope
    domain: CarveDomain

    def make_domains(self, densities: Iterable[float]) -> Iterator[CarveDomain]:
        """Yield the domain on a grid of each of these densities, and last on the full grid."""
        for grid in (make_carving_grid(self.rect, density) for density in densities):
            # A thin river would fall between the cells of a grid that is resampled.
            if 1 / grid.cell > _RESAMPLED_DENSITY and not self.domain.drawn_rivers.any():
                yield self.domain.coarsen(grid)
            else:
                yield self.envelope.make_domain(grid, *finish(self.sample(grid)))
        yield self.domain


class CarvedRelief(NamedTuple):
    """Metres above the base level on one grid, and the fans that were found so far."""

    grid: SampleGrid
    relief: Array
    fans: list[Fan]


class RoughGround(NamedTuple):
    """The valleys as far as they are solved, for someone who is watching."""

    domain: CarveDomain
    relief: Array


class GridTask(NamedTuple):
    """One grid for the solver, and what is done to the relief before and after it."""

    domain: CarveDomain
    start: Callable[[Array | None], Array]
    """Returns the relief to start from, given the coarser grid's on this one, if there is one."""
    end: Callable[[Array], Array] = lambda relief: relief
    """Returns the relief to go on with, given the solver's."""


def start_free_relief(domain: CarveDomain, coarser: Array | None) -> Array:
    """Return the coarser grid's relief within this grid's envelope and coast, or else a plateau."""
    grid, max_relief = domain.grid, domain.max_relief
    if coarser is None:
        return _PLATEAU_SHARE * max_relief * ~domain.outlets
    relief = np.minimum(coarser, _HIGHEST_START_SHARE * max_relief)
    if grid.cell > 1 / _SMALL_AREA_DENSITY:
        small_areas = max_relief - blur(max_relief, _SMALL_AREA_TILES / grid.cell)
        relief = np.maximum(relief, _SMALL_AREA_GAIN * small_areas)
    is_land = ~domain.outlets | edge_mask(grid.shape)
    relief *= smoothstep(*_SHORE_FADE, blur(is_land, _SHORE_BLUR_CELLS))
    return relief


def plan_free_grids(domains: Iterable[CarveDomain]) -> Iterator[GridTask]:
    """Yield tasks in which nothing holds the relief but its envelope."""
    return (GridTask(domain, partial(start_free_relief, domain)) for domain in domains)


class Boundary:
    """How carved tiles meet what is around them. This one is the map's edge, which holds nothing.

    `carve_land` calls the methods in the order in which they stand here.
    """

    margin = MARGIN  # cells by which the full grid reaches past the tiles
    most_passes = 16  # of the solver, on any one grid
    finds_fans = True

    def choose_context(self, world: World, rect: TileRect) -> TileRect:
        """Return the tiles whose maps are read."""
        return rect

    def choose_detail_seed(self, world: World) -> DetailSeed:
        return DetailSeed(world.settings.seed)

    def find_envelope(self, world: World, context: TileRect, sample: Sampler) -> ReliefEnvelope:
        return find_whole_envelope(world, context, sample)

    def plan_grids(self, carving: Carving) -> Iterable[GridTask]:
        """Return the grids to solve on, coarsest first. There may be none."""
        return plan_free_grids(carving.make_domains(list_densities(carving.rect.resolution)))

    def get_solved_relief(self) -> CarvedRelief | None:
        """Return the result of coarser grids, if those are already solved."""
        return None

    def make_ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        """Return the heights before water is run over them."""
        assert carved
        heights = yield from finish_ground(carving, carved)
        return np.where(find_carvable(carving.world, carved.grid) > 0, heights, carving.uncarved)

    def add_water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        """Return the final heights, with river beds cut and hollows silted up, and their water."""
        basins = mark_basins(carving.envelope, carving.domain.grid, heights)
        return lay_water(WaterSite.of_carving(carving.world, carving.domain, heights, basins))


def remove_cliffs(world: World, domain: CarveDomain) -> CarveDomain:
    """Return the domain with slopes for cliffs, which the solver and the laws would wear down."""
    if not world.sharp.any():
        return domain
    return replace(domain, base_level=domain.base_level - Cliffs(world, domain.grid).find_steps())


def solve_relief(
    world: World, tasks: Iterable[GridTask], boundary: Boundary, flips: Sequence[Flip] = ()
) -> Steps[CarvedRelief | None]:
    """Run the stream power solver on each grid, starting from the result of the one before."""
    seed, finest_cell = boundary.choose_detail_seed(world).seed, 1 / world.settings.resolution
    carved = boundary.get_solved_relief()
    for domain, start, end in tasks:
        grid, fans = domain.grid, carved.fans if carved else []
        yield (progress := Progress(CARVING, 0.6 * (finest_cell / grid.cell) ** 0.6))
        relief = start(refine_relief(carved.relief, carved.grid, grid, seed) if carved else None)
        is_finest = grid.cell < 1.01 * finest_cell
        solver = StreamPowerSolver(remove_cliffs(world, domain), seed, is_finest)
        relief = solver.add_bumps(relief)
        for _ in range(passes := solver.count_passes(boundary.most_passes)):
            yield progress
            paths = solver.route_water(relief)
            yield progress
            relief = solver.run_pass(relief, paths, passes)
        relief = roughly_evened(world, grid, end(relief), flips)
        yield progress._replace(sight=RoughGround(domain, relief))
        if boundary.finds_fans and _FAN_DENSITIES[0] < 1 / grid.cell < _FAN_DENSITIES[1]:
            fans = find_fans(domain, relief, seed)
        carved = CarvedRelief(grid, relief, fans)
    return carved


def _fit_fans(carving: Carving, heights: Array, fans: list[Fan]) -> Array:
    """Return the metres that the fans add, thinned so that they stay under the upper bound."""
    world, grid = carving.world, carving.domain.grid
    if not fans:
        return np.zeros_like(heights)
    deposits = deposit_fans(heights, carving.domain, fans)
    room = np.maximum(find_bounds(world, grid)[1] - heights, 0)
    return find_carvable(world, grid) * deposits * room / (np.sqrt(deposits**2 + room**2) + 1e-6)


def _shape_valleys(carving: Carving, carved: CarvedRelief) -> Steps[Array]:
    """Return the ground with fans, hillsides and flood plains. Streams cut into the fans."""
    world, maps = carving.world, carving.maps
    domain = remove_cliffs(world, carving.domain)
    cliffs = carving.domain.base_level - domain.base_level if world.sharp.any() else 0
    fans = _fit_fans(carving, domain.base_level + carved.relief, carved.fans)
    domain, seed = replace(domain, base_level=domain.base_level + fans), world.settings.seed
    heights = domain.base_level + carved.relief
    yield Progress(CARVING, 0.63)
    flow, area = route_streams(world, maps, domain, heights, seed)
    shaping = shape_hillslopes(world, maps, domain, heights, flow, area, seed)
    heights = yield from as_part(shaping, 0.65, 0.8)
    yield Progress(CARVING, 0.8)
    return add_flood_plains(world, maps, domain, heights, flow, area) + cliffs


def finish_ground(carving: Carving, carved: CarvedRelief) -> Steps[Array]:
    """Return the solver's relief as ground with terraces and coasts, within the painted bounds."""
    world, domain, grid = carving.world, carving.domain, carved.grid
    heights = yield from _shape_valleys(carving, carved)
    yield Progress(CARVING, 0.85)
    heights = without_creases(heights, grid, domain.flips)
    (low, high), carvable = find_bounds(world, grid), find_carvable(world, grid)
    heights = shift_into_bounds(heights, low, high, _SHIFT_TILES / grid.cell, carvable)
    heights = add_terraces(world, grid, carving.maps, heights)
    heights = clamp_softly(heights, low, high, _ROUNDING_SHARE * domain.max_relief)
    yield Progress(CARVING, 0.87)
    heights = clamped(cut_coasts(world, carving.maps, grid, heights), low, high)
    return np.where(domain.drawn_rivers, domain.base_level, heights)


def carve_land(
    world: World, rect: TileRect, boundary: Boundary, flips: Sequence[Flip] = ()
) -> Steps[Land]:
    """Return the tiles' land with its valleys, rivers and lakes, ready to be copied by `flips`."""
    context = boundary.choose_context(world, rect)
    grid = make_carving_grid(rect, rect.resolution, boundary.margin)
    sample = yield from make_sampler(world, context, boundary.choose_detail_seed(world))
    maps, uncarved = yield from sample(grid)
    yield Progress(CARVING, 0)
    envelope = boundary.find_envelope(world, context, sample)
    yield Progress(CARVING, 0)
    domain = replace(envelope.make_domain(grid, maps, uncarved), flips=flips)
    yield Progress(CARVING, 0)
    carving = Carving(world, rect, sample, maps, uncarved, envelope, domain)

    carved = yield from solve_relief(world, boundary.plan_grids(carving), boundary, flips)
    heights = yield from boundary.make_ground(carving, carved)
    heights = evened(heights, flips, BAND * rect.resolution)
    del carved  # the largest maps are short of memory while water is routed
    yield Progress(CARVING, 0.9)
    heights, water = yield from boundary.add_water(carving, heights)

    rows, columns = (slice(boundary.margin, boundary.margin + count) for count in rect.shape)
    weights = {index: weight[rows, columns] for index, weight in maps.weights.items()}
    return Land(rect, heights[rows, columns], weights, water.part((rows, columns)))
