"""The one driver of drainage, for Generate, Regenerate, Update and regions.

`carve` samples the maps, finds the relief envelope, solves for the relief on ever finer grids,
turns that into ground, and lays water on it. What lies around the tiles is a `Boundary`:

    Boundary            the map's edge, for Generate
    CoarsePass          the whole world's coarse grids, for a region (batch/coarse_pass.py)
    _StandingLand       the old land and its rivers, for Update (land/rework/update.py)
    _KeptStreams        the old rim, streams and shores, for Regenerate (land/rework/regenerate.py)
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
from ..blend.blending import BlendedMaps, DetailSeed
from ..blend.bounds import bounds, limit, may_carve, sink_into
from ..blend.cliffs import Cliffs
from ..blend.terraces import add_terraces
from ..blend.uncarved import Sampler, sampler
from ..landscape import Land, Water
from .coasts import with_coasts
from .envelope import ReliefEnvelope, whole_envelope
from .fans import Fan, fan_deposits, find_fans
from .flood_plains import with_flood_plains
from .grids import MARGIN, carving_grid, densities
from .hillslopes import streams, with_hillslopes
from .lay_water import watered
from .stream_power import CarveDomain, refine
from .threshold import ThresholdSolver

_FAN_DENSITIES = (7, 20)
"""Cells per tile between which a grid is searched for fans."""
_SMALL_AREA_DENSITY = 20
"""Grids coarser than this may hold painted areas that the grid before could not see."""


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

    def domains(self, wanted: Iterable[float]) -> Iterator[CarveDomain]:
        """Yield the domain on a grid of each of these densities, and last on the full grid."""
        for grid in (carving_grid(self.rect, each) for each in wanted):
            yield self.envelope.domain(grid, *finish(self.sample(grid)))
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


class GridLevel(NamedTuple):
    """One grid of the coarse-to-fine solution."""

    domain: CarveDomain
    before: Callable[[Array | None], Array]
    """Returns the relief to start from, given the coarser grid's on this one, if there is one."""
    after: Callable[[Array], Array] = lambda relief: relief
    """Returns the relief to go on with, given the solver's."""


def starting_relief(domain: CarveDomain, refined: Array | None) -> Array:
    """Return the coarser grid's relief within this grid's envelope and coast, or a plateau."""
    grid, most = domain.grid, domain.max_relief
    if refined is None:
        return 0.4 * most * ~domain.outlets
    relief = np.minimum(refined, 1.2 * most)
    if grid.cell > 1 / _SMALL_AREA_DENSITY:
        relief = np.maximum(relief, 1.4 * (most - blur(most, 0.3 / grid.cell)))
    relief *= smoothstep(0.45, 0.95, blur(~domain.outlets | edge_mask(grid.shape), 0.6))
    return relief


def free_levels(domains: Iterable[CarveDomain]) -> Iterator[GridLevel]:
    """Yield levels on which nothing holds the relief but its envelope."""
    return (GridLevel(each, partial(starting_relief, each)) for each in domains)


class Boundary:
    """How carved tiles meet what is around them. This one is the map's edge, which holds nothing.

    `carve` calls the methods in the order in which they stand here.
    """

    margin = MARGIN
    """Cells by which the full grid reaches past the tiles."""
    most_passes = 16
    finds_fans = True

    def dice(self, world: World) -> DetailSeed:
        return DetailSeed(world.settings.seed)

    def context(self, world: World, rect: TileRect) -> TileRect:
        """Return the tiles whose maps are read."""
        return rect

    def envelope(self, world: World, context: TileRect, sample: Sampler) -> ReliefEnvelope:
        return whole_envelope(world, context, sample)

    def levels(self, carving: Carving) -> Iterable[GridLevel]:
        """Return the grids to solve on, coarsest first. There may be none."""
        return free_levels(carving.domains(densities(carving.rect.resolution)))

    def start(self) -> CarvedRelief | None:
        """Return the result of coarser grids, if those are already solved."""
        return None

    def ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        """Return the heights before water is run over them."""
        assert carved
        heights = yield from carved_heights(carving, carved)
        return np.where(may_carve(carving.world, carved.grid) > 0, heights, carving.uncarved)

    def water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        """Return the final heights, with river beds cut and hollows silted up, and their water."""
        world, basins = carving.world, carving.envelope.in_basin(carving.domain.grid)
        no_lakes = np.zeros_like(heights)
        return watered(world, carving.domain, heights, basins, no_lakes, 0)


def without_cliffs(world: World, domain: CarveDomain) -> CarveDomain:
    """Return the domain with slopes for cliffs, which the solver and the laws would wear down."""
    if not world.sharp.any():
        return domain
    return replace(domain, base_level=domain.base_level - Cliffs(world, domain.grid).step())


def solve_relief(
    world: World, levels: Iterable[GridLevel], boundary: Boundary, flips: Sequence[Flip] = ()
) -> Steps[CarvedRelief | None]:
    """Run the stream-power solver on each level, starting from the one before."""
    seed, finest_cell = boundary.dice(world).seed, 1 / world.settings.resolution
    carved = boundary.start()
    for domain, before, after in levels:
        grid, fans = domain.grid, carved.fans if carved else []
        yield (progress := Progress(CARVING, 0.6 * (finest_cell / grid.cell) ** 0.6))
        relief = before(refine(carved.relief, carved.grid, grid, seed) if carved else None)
        solver = ThresholdSolver(
            without_cliffs(world, domain), seed, finest=grid.cell < 1.01 * finest_cell
        )
        relief = solver.start(relief)
        for _ in range(passes := solver.passes(boundary.most_passes)):
            yield progress
            paths = solver.routed(relief)
            yield progress
            relief = solver.advance(relief, paths, passes)
        relief = roughly_evened(world, grid, after(relief), flips)
        yield progress._replace(sight=RoughGround(domain, relief))
        if boundary.finds_fans and _FAN_DENSITIES[0] < 1 / grid.cell < _FAN_DENSITIES[1]:
            fans = find_fans(domain, relief, seed)
        carved = CarvedRelief(grid, relief, fans)
    return carved


def _fanned(carving: Carving, heights: Array, fans: list[Fan]) -> Array:
    """Return the metres that the fans add, which stay under the upper bound."""
    world, grid = carving.world, carving.domain.grid
    if not fans:
        return np.zeros_like(heights)
    deposits = fan_deposits(heights, carving.domain, fans)
    room = np.maximum(bounds(world, grid)[1] - heights, 0)
    return may_carve(world, grid) * deposits * room / (np.sqrt(deposits**2 + room**2) + 1e-6)


def _by_laws(carving: Carving, carved: CarvedRelief) -> Steps[Array]:
    """Return the ground with its hillsides and flood plains. The fans come first."""
    world, maps = carving.world, carving.maps
    domain = without_cliffs(world, carving.domain)
    cliffs = carving.domain.base_level - domain.base_level if world.sharp.any() else 0
    fans = _fanned(carving, domain.base_level + carved.relief, carved.fans)
    domain, seed = replace(domain, base_level=domain.base_level + fans), world.settings.seed
    heights = domain.base_level + carved.relief
    yield Progress(CARVING, 0.63)
    flow, area = streams(world, maps, domain, heights, seed)
    shaping = with_hillslopes(world, maps, domain, heights, flow, area, seed)
    heights = yield from as_part(shaping, 0.65, 0.8)
    yield Progress(CARVING, 0.8)
    return with_flood_plains(world, maps, domain, heights, flow, area) + cliffs


def carved_heights(carving: Carving, carved: CarvedRelief) -> Steps[Array]:
    """Return the solver's relief as ground with terraces and coasts, within the painted bounds."""
    world, domain, grid = carving.world, carving.domain, carved.grid
    heights = yield from _by_laws(carving, carved)
    yield Progress(CARVING, 0.85)
    heights = without_creases(heights, grid, domain.flips)
    low, high = bounds(world, grid)
    heights = sink_into(heights, low, high, 0.1 / grid.cell, may_carve(world, grid))
    terraced = add_terraces(world, grid, carving.maps, heights)
    heights = limit(terraced, low, high, 0.06 * domain.max_relief)
    yield Progress(CARVING, 0.87)
    heights = clamped(with_coasts(world, carving.maps, grid, heights), low, high)
    return np.where(domain.trunk, domain.base_level, heights)


def carve(
    world: World, rect: TileRect, boundary: Boundary, flips: Sequence[Flip] = ()
) -> Steps[Land]:
    """Return the tiles' land with its valleys, rivers and lakes, ready to be copied by `flips`."""
    context = boundary.context(world, rect)
    grid = carving_grid(rect, rect.resolution, boundary.margin)
    sample = yield from sampler(world, context, boundary.dice(world))
    maps, uncarved = yield from sample(grid)
    yield Progress(CARVING, 0)
    envelope = boundary.envelope(world, context, sample)
    yield Progress(CARVING, 0)
    domain = replace(envelope.domain(grid, maps, uncarved), flips=flips)
    yield Progress(CARVING, 0)
    carving = Carving(world, rect, sample, maps, uncarved, envelope, domain)

    carved = yield from solve_relief(world, boundary.levels(carving), boundary, flips)
    heights = yield from boundary.ground(carving, carved)
    heights = evened(heights, flips, BAND * rect.resolution)
    del carved  # the largest maps are short of memory while water is routed
    yield Progress(CARVING, 0.9)
    heights, water = yield from boundary.water(carving, heights)

    rows, columns = (slice(boundary.margin, boundary.margin + count) for count in rect.shape)
    weights = {index: weight[rows, columns] for index, weight in maps.weights.items()}
    return Land(rect, heights[rows, columns], weights, water.part((rows, columns)))
