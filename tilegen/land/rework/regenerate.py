"""New ridges and valleys for a few tiles of a carved world.

The rim, the streams and the lake shores stay as they are, so water that crossed the tiles still
runs downhill and meets its neighbours' rivers. The ground between them gets another landform, and
is carved anew. Types with a form of their own, such as dunes, are shaken instead.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...geometry.symmetry import without_creases
from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, clamped, saturated, smoothstep
from ...numerics.filters import bilinear, blur, edge_mask, grow, padded
from ...numerics.mirror import Flip
from ...numerics.noise import derive_seed, fractal
from ...numerics.sample_grid import SampleGrid
from ...steps import Steps, finish
from ..blend.blending import BlendedMaps, DetailSeed, fields
from ..blend.bounds import bounds
from ..blend.terraces import add_terraces, without_terraces
from ..blend.uncarved import Sampler, is_blended, sampler
from ..drainage.carve import Boundary, CarvedRelief, Carving, GridLevel, carve, without_cliffs
from ..drainage.envelope import ReliefEnvelope, envelope_grid, local_envelope
from ..drainage.flow import Flow
from ..drainage.grids import densities
from ..drainage.hillslopes import streams, with_hillslopes
from ..drainage.rivers_and_lakes import least_rise
from ..drainage.stream_power import CarveDomain, jitter, silt_up
from ..landscape import Land, Water
from .history import Round
from .landforms import Landform, Site, landform, landform_share, large_part
from .rim_fit import eased_to, meet, meet_nearby

STREAM_AREA = 0.45
"""Streams that drain more square tiles than this are kept."""
_THROUGH_AREA = 1.2
"""The same for a landform, which needs more room. Such streams all come from other tiles."""
_COARSEST = 10
"""Only grids with more cells per tile are solved. Larger features are settled by the rim."""
_SHAKE = 0.4
_COARSEST_ON_A_LANDFORM = 20
_INLET_AREA = 0.12
"""A stream that brings this many square tiles in over the rim is never dammed by a landform."""
_MARGIN = 2
_FLOOR_WIDTH, _FLOOR_SLOPE = 0.12, 4
"""A flood plain's greatest half-width in tiles, and its slope in local reliefs to the tile."""


def _with_floors(old: Land, streams: Array) -> Array:
    """Return the mask of the streams with their beds' sides and their flood plains added."""
    rect, heights = old.rect, old.heights
    relief = blur(np.abs(heights - blur(heights, 0.2 * rect.resolution)), 0.2 * rect.resolution)
    is_level = np.hypot(*np.gradient(heights)) * rect.resolution < _FLOOR_SLOPE * relief
    floors = grow(streams, 1 if rect.resolution >= 32 else 0)
    for _ in range(round(_FLOOR_WIDTH * rect.resolution)):
        floors = floors | grow(floors) & is_level
    return floors


def _streams_and_shores(
    world: World, old: Land, water: Water, maps: BlendedMaps, least_area: float
) -> Array:
    """Return a mask of the streams, river banks and lake shores, which must not move."""
    lake = water.lake_depth > 0
    banks = grow(water.river > 0.3, old.rect.resolution // 32) & (maps.water_share(world) < 0.5)
    running = ((water.area > least_area) | banks) & ~lake & (old.heights > world.sea)
    running = _with_floors(old, running)
    return running | grow(water.river_depth > 0) | (grow(lake) & grow(~lake))


def _inlets(old: Land, water: Water, held: Array, ends: Array, seed: int) -> Array:
    """Return a mask of the courses of the small streams that come in over the held rim."""
    ring = held & grow(~held)
    ends = ends | held & ~ring | edge_mask(held.shape)
    flow = Flow.over(old.heights, ends, jitter(old.rect.grid, seed))
    return flow.accumulate((ring & (water.area > _INLET_AREA)).astype(np.float32)) > 0


def _grid(fine: SampleGrid, density: float) -> SampleGrid:
    """Return a grid over the same ground and a little more, so that no river ends at the rim."""
    x, y = (
        axis[0] + np.arange(-_MARGIN, round((axis[-1] - axis[0]) * density) + _MARGIN + 1) / density
        for axis in (fine.x, fine.y)
    )
    return SampleGrid(x, y, 1 / density)


def _as_rough_as(old: Array, new: Array, cell: float) -> Array:
    """Return the new relief, but the old where that was smoother: on fans, floors and shores."""
    was, now = (blur(np.abs(relief - blur(relief, 1.5)), 0.09 / cell) for relief in (old, new))
    return old + smoothstep(0.1, 0.75, was / (now + 1e-6)) * (new - old)


def _level(
    domain: CarveDomain, old: Array, kept: Array, density: float, seed: int, is_landform: bool
) -> GridLevel:
    """Return a level that is drawn back towards the `old` relief where that is `kept`.

    If that relief is a landform, the level keeps its large shape everywhere.
    """
    fine = domain.grid
    grid, finest = _grid(fine, density), density == 1 / fine.cell
    reach = int(0.4 * grid.cell / fine.cell)
    masks = (grow(mask, reach).astype(np.float32) for mask in (kept, domain.outlets))

    def moved(values: Array) -> Array:
        return padded(values, _MARGIN) if finest else bilinear(values, *grid.indices_in(fine))

    held, outlets = (moved(mask) > 0.5 for mask in masks)
    own, was = domain.resampled(grid, outlets, moved), moved(old)

    def drawn_back(relief: Array) -> Array:
        if is_landform:
            relief = relief + large_part(was - relief, grid.cell)
        return np.where(outlets, was, eased_to(relief, was, held, 1))

    def before(refined: Array | None) -> Array:
        if refined is not None:
            return drawn_back(refined)
        if is_landform:
            return was
        jolt = saturated(1.5 * fractal(grid, derive_seed(seed, 21), 0.9, 2, 0.35))
        shake = _SHAKE * jolt * smoothstep(0.6, 0.1, blur(held, max(density / 9, 1)))
        return drawn_back(clamped(was + own.max_relief * shake, 0, own.max_relief))

    return GridLevel(own, before) if finest else GridLevel(own, before, drawn_back)


class _KeptStreams(Boundary):
    """The boundary for Regenerate: it holds the old land's rim, streams and lake shores."""

    margin, most_passes, finds_fans = 0, 2, False

    def __init__(self, old: Land, turn: Round, dice: DetailSeed, held: Array) -> None:
        assert old.water is not None
        self._old, self._water, self._dice, self._kept = old, old.water, dice, held
        self._lake = old.water.lake_depth > 0
        self._turn = turn
        self._landform: Landform | None = None

    def dice(self, world: World) -> DetailSeed:
        return self._dice

    def envelope(self, world: World, context: TileRect, sample: Sampler) -> ReliefEnvelope:
        grid = envelope_grid(context, 1)  # what only the whole map can tell is left out
        maps = fields(world, grid) if is_blended(world) else finish(sample(grid))[0]
        return local_envelope(world, grid, maps)

    def levels(self, carving: Carving) -> Iterable[GridLevel]:
        world, old, grid = carving.world, self._old, carving.domain.grid
        first = finish(sampler(world, old.rect, DetailSeed(world.settings.seed)))
        was = carving.envelope.domain(grid, *finish(first(grid)))
        share = landform_share(world, grid, carving.maps, self._turn.variant.shape)
        self._least_area = STREAM_AREA if share is None else _THROUGH_AREA
        waterways = _streams_and_shores(world, old, self._water, carving.maps, self._least_area)
        waterways |= grow(was.trunk, 2)
        rim, self._kept = self._kept, self._kept | waterways
        self._was = replace(was, outlets=waterways | self._lake | (old.heights <= world.sea))
        self._relief = without_terraces(world, grid, carving.maps, old.heights) - was.base_level
        self._landform = form = None if share is None else self._new_landform(carving, share, rim)
        relief = form.heights - was.base_level if form else self._relief
        coarsest = _COARSEST_ON_A_LANDFORM if form else _COARSEST
        coarse = [each for each in densities(old.rect.resolution) if each > coarsest]
        return (
            _level(self._was, relief, self._kept, density, self._dice.seed, form is not None)
            for density in (*coarse, 1 / grid.cell)
        )

    def _new_landform(self, carving: Carving, share: Array, rim: Array) -> Landform:
        world, was = carving.world, self._was
        courses = _inlets(self._old, self._water, rim, was.outlets, self._dice.seed)
        held = self._kept | was.outlets
        site = Site(carving.rect, was.base_level + self._relief, rim, held, courses)
        return landform(world, self._turn, carving.maps, share, site, carving.domain.flips)

    def _shaped(self, carving: Carving, relief: Array) -> Steps[Array]:
        """Return the solver's relief with its hillsides shaped as Generate's are."""
        domain, seed = without_cliffs(carving.world, self._was), self._dice.seed
        grid, heights = domain.grid, domain.base_level + relief
        flow, area = streams(carving.world, carving.maps, domain, heights, seed)
        area = np.where(domain.outlets, np.maximum(area, self._water.area), area)
        world, maps, form = carving.world, carving.maps, self._landform
        if not form:
            heights = yield from with_hillslopes(world, maps, domain, heights, flow, area, seed)
            return heights - domain.base_level
        wanted = form.heights - carving.domain.base_level
        lifted = partial(form.followed, wanted=wanted + domain.base_level, cell=grid.cell)
        heights = yield from with_hillslopes(world, maps, domain, heights, flow, area, seed, lifted)
        return form.levelled(heights - domain.base_level, wanted)

    def ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        assert carved
        world, old, lake = carving.world, self._old.heights, self._lake
        grid, base_level = carving.domain.grid, carving.domain.base_level
        relief = yield from self._shaped(carving, carved.relief[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN])
        relief = without_creases(relief, grid, carving.domain.flips)
        if not self._landform:
            relief = _as_rough_as(self._relief, relief, grid.cell)
        heights = add_terraces(world, grid, carving.maps, base_level + relief)
        heights = np.where(lake, old + base_level - self._was.base_level, heights)
        if not self._landform and (strength := self._turn.variant.strength) < 1:
            heights = old + strength * (heights - old)
        fitted = meet_nearby if self._landform else meet
        heights = fitted(world, carving.rect, heights, old, self._kept)
        return np.where(lake, np.minimum(heights, old + 0.7 * self._water.lake_depth), heights)

    def water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        yield from ()
        world, domain, grid, was = carving.world, self._was, self._was.grid, self._water
        ends = edge_mask(grid.shape) | self._kept | self._lake | (heights <= world.sea)
        flow = Flow.over(heights, ends, jitter(grid, self._dice.seed))
        area = flow.accumulate(domain.worked * grid.cell**2)
        rise = least_rise(flow, domain, area)
        silted = silt_up(flow, heights, rise, domain.fill_weight, domain.worked)
        heights = np.where(ends, heights, np.minimum(silted, bounds(world, grid)[1]))
        # New streams stay below the size that is kept, so the next variant keeps the same ones.
        area = np.where(ends, was.area, np.minimum(area, np.float32(0.99 * self._least_area)))
        depth = np.where(self._lake, was.lake_depth + (self._old.heights - heights), 0)
        return heights, replace(was, area=area, lake_depth=depth)


def regenerate_land(
    world: World, old: Land, turn: Round, dice: DetailSeed, held: Array, flips: Sequence[Flip]
) -> Steps[Land]:
    """Return another version of `old`, the land as first carved, equal to it where `held`."""
    return carve(world, old.rect, _KeptStreams(old, turn, dice, held), flips)
