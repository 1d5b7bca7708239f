"""Carving new ridges and valleys into a few tiles of land that has drainage.

The rim, the streams and the lake shores are kept as they are, so water that crossed the tiles still
runs downhill and meets its neighbours' rivers. The ground between them gets another landform (see
`landforms.py`), and is carved anew without losing that large shape. Where the ground takes no
landform, its old relief is shaken by noise instead.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ...geometry.symmetry import without_creases
from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, clamped, saturated, smoothstep
from ...numerics.filters import bilinear, blur, edge_mask, grow, padded
from ...numerics.mirror import Flip
from ...numerics.sample_grid import SampleGrid
from ...steps import Steps, finish
from ..blend.blended_maps import BlendedMaps, blend_maps
from ..blend.blending import DetailSeed
from ..blend.bounds import find_bounds
from ..blend.terraces import add_terraces, remove_terraces
from ..blend.uncarved import Sampler, is_blended, make_sampler
from ..drainage.carve import Boundary, CarvedRelief, Carving, GridTask, carve_land, remove_cliffs
from ..drainage.domain import CarveDomain
from ..drainage.envelope import ReliefEnvelope, find_local_envelope, make_envelope_grid
from ..drainage.flow import route_water, silt_up
from ..drainage.grids import list_densities
from ..drainage.hillslopes import route_streams, shape_hillslopes
from ..drainage.silt import find_least_rise
from ..landscape import Land, Water
from ..patterns import Noise
from .history import Regeneration
from .landforms import Landform, find_landform_share, make_landform, remove_detail
from .rim_fit import bend_to_held, ease_towards, fade_to_held
from .room import Site

_KEPT_AREA = 0.45  # square tiles: a stream that drains more is kept
_KEPT_AREA_ON_LANDFORM = 1.2  # a landform needs more room. Such streams come from other tiles.
_INLET_AREA = 0.12  # square tiles: a stream that brings more in over the rim is never dammed
_BANK_COVER = 0.3  # the river cover from which a vertex counts as a bank
_PLAIN_HALF_WIDTH_TILES = 0.12  # the most that is kept of a flood plain
_PLAIN_SLOPE = 4  # a flood plain rises less per tile than this many times the local relief
_PLAIN_RELIEF_TILES = 0.2  # over which that relief is measured
_LEAST_DENSITY, _LEAST_DENSITY_ON_LANDFORM = 10, 20  # cells per tile; the rim settles coarser forms
_MARGIN_CELLS = 2  # by which the solver's grids reach past the tiles
_SHAKE, _SHAKE_SHARE = Noise(21, wavelength=0.9, octaves=2, gain=0.35), 0.4  # of the max relief
_SHAKE_CONTRAST = 1.5
_SHAKE_FADE = 0.6, 0.1  # shares of held cells nearby, for no shaking and for all of it
_ROUGHNESS_TILES = 0.09  # over which roughness is averaged
_ROUGHNESS_FADE = 0.1, 0.75  # the old roughness over the new, for the old relief and for the new
_LAKE_BED_RISE_SHARE = 0.7  # of a lake's depth, by which its bed may rise


def _add_flood_plains(old: Land, streams: Array) -> Array:
    """Return the mask of the streams, widened over their beds' sides and the flat ground beside."""
    resolution, heights = old.rect.resolution, old.heights
    reach = _PLAIN_RELIEF_TILES * resolution
    local_relief = blur(np.abs(heights - blur(heights, reach)), reach)
    is_flat = np.hypot(*np.gradient(heights)) * resolution < _PLAIN_SLOPE * local_relief
    plains = grow(streams, 1 if resolution >= 32 else 0)
    for _ in range(round(_PLAIN_HALF_WIDTH_TILES * resolution)):
        plains = plains | grow(plains) & is_flat
    return plains


def mark_water_edges(water: Water) -> Array:
    """Return a mask of the rivers with their banks, and of the lakes' shores."""
    lake = water.lake_depth > 0
    return grow(water.river_depth > 0) | grow(lake) & grow(~lake)


def _find_waterways(
    world: World, old: Land, water: Water, maps: BlendedMaps, least_area: float
) -> Array:
    """Return a mask of the streams that drain over `least_area`, their banks, and lake shores."""
    lake, banks = water.lake_depth > 0, grow(water.river > _BANK_COVER, old.rect.resolution // 32)
    banks &= maps.sum_water_weights(world) < 0.5
    streams = ((water.area > least_area) | banks) & ~lake & (old.heights > world.sea)
    return _add_flood_plains(old, streams) | mark_water_edges(water)


def _trace_inlets(old: Land, water: Water, rim: Array, outlets: Array, seed: int) -> Array:
    """Return a mask of the courses of the small streams that come in over the rim."""
    inner_ring = rim & grow(~rim)
    outlets = outlets | rim & ~inner_ring | edge_mask(rim.shape)
    flow = route_water(old.heights, outlets, old.rect.grid, seed)
    return flow.accumulate((inner_ring & (water.area > _INLET_AREA)).astype(np.float32)) > 0


def _make_wider_grid(fine: SampleGrid, density: float) -> SampleGrid:
    """Return a grid over the same ground and a little more, so that no river ends at the rim."""
    counts = (round((axis[-1] - axis[0]) * density) for axis in (fine.x, fine.y))
    x, y = (np.arange(-_MARGIN_CELLS, count + _MARGIN_CELLS + 1) / density for count in counts)
    return SampleGrid(fine.x[0] + x, fine.y[0] + y, 1 / density)


def _keep_smooth_ground(old: Array, new: Array, cell: float) -> Array:
    """Return the new relief, but the old where that was smoother: on fans, floors and shores."""
    old_roughness, new_roughness = (
        blur(np.abs(relief - blur(relief, 1.5)), _ROUGHNESS_TILES / cell) for relief in (old, new)
    )
    return old + smoothstep(*_ROUGHNESS_FADE, old_roughness / (new_roughness + 1e-6)) * (new - old)


def _make_grid_task(
    domain: CarveDomain, target: Array, kept: Array, density: float, seed: int, is_landform: bool
) -> GridTask:
    """Return the solver's task at one density, with its relief held to `target` where `kept`.

    If the target is a landform, the solver also keeps its large shape everywhere else.
    """
    fine = domain.grid
    grid, is_finest = _make_wider_grid(fine, density), density == 1 / fine.cell

    def resample(values: Array) -> Array:
        if is_finest:
            return padded(values, _MARGIN_CELLS)
        return bilinear(values, *grid.indices_in(fine))

    # Masks are first widened to nearly a coarse cell, or thin streams would fall between cells.
    masks = (grow(mask, int(0.4 * grid.cell / fine.cell)) for mask in (kept, domain.outlets))
    held, outlets = (resample(mask.astype(np.float32)) > 0.5 for mask in masks)
    domain, target = domain.resample(grid, outlets, resample), resample(target)

    def pull_to_target(relief: Array) -> Array:
        """Return the relief with whatever must be kept of the target put back."""
        if is_landform:
            relief = relief + remove_detail(target - relief, grid.cell)
        return np.where(outlets, target, ease_towards(relief, target, held, 1))

    def start_relief(coarser: Array | None) -> Array:
        """Start from the coarser grid's result, or else from the landform or the shaken relief."""
        if coarser is not None:
            return pull_to_target(coarser)
        if is_landform:
            return target
        freedom = smoothstep(*_SHAKE_FADE, blur(held, max(density / 9, 1)))
        shake = _SHAKE_SHARE * saturated(_SHAKE_CONTRAST * _SHAKE.sample(grid, seed)) * freedom
        return pull_to_target(clamped(target + domain.max_relief * shake, 0, domain.max_relief))

    if is_finest:
        return GridTask(domain, start_relief)
    return GridTask(domain, start_relief, pull_to_target)


@lru_cache(maxsize=4)
def _find_blended_envelope(world: World, rect: TileRect) -> ReliefEnvelope:
    """Return the envelope that all of these tiles' variants share."""
    grid = make_envelope_grid(rect, 1)
    return find_local_envelope(world, grid, blend_maps(world, grid))


class _KeptStreams(Boundary):
    """Makes `carve_land` keep the old land's rim, streams and lake shores, for Regenerate."""

    margin, most_passes, finds_fans = 0, 2, False

    def __init__(self, old: Land, regeneration: Regeneration, seed: DetailSeed, rim: Array) -> None:
        assert old.water is not None
        self._old, self._old_water, self._lake = old, old.water, old.water.lake_depth > 0
        self._regeneration, self._detail_seed, self._rim = regeneration, seed, rim
        self._landform: Landform | None = None

    def choose_detail_seed(self, world: World) -> DetailSeed:
        """Return the variant's seed, in place of the world's."""
        return self._detail_seed

    def find_envelope(self, world: World, context: TileRect, sample: Sampler) -> ReliefEnvelope:
        """Return the envelope that the nearby maps give. The old land supplies the lakes."""
        if is_blended(world):
            return _find_blended_envelope(world, context)
        grid = make_envelope_grid(context, 1)
        return find_local_envelope(world, grid, finish(sample(grid))[0])

    def plan_grids(self, carving: Carving) -> Iterable[GridTask]:
        """Decide what is kept, make the landform, and return the tasks that carve around both."""
        world, old, maps, grid = carving.world, self._old, carving.maps, carving.domain.grid
        sample_old = finish(make_sampler(world, old.rect, DetailSeed(world.settings.seed)))
        domain = carving.envelope.make_domain(grid, *finish(sample_old(grid)))
        share = find_landform_share(world, grid, maps, self._regeneration.variant.shape)
        self._kept_area = _KEPT_AREA if share is None else _KEPT_AREA_ON_LANDFORM
        waterways = _find_waterways(world, old, self._old_water, maps, self._kept_area)
        waterways |= grow(domain.drawn_rivers, 2)
        self._kept = self._rim | waterways
        outlets = waterways | self._lake | (old.heights <= world.sea)
        self._old_domain = domain = replace(domain, outlets=outlets)
        self._old_relief = remove_terraces(world, grid, maps, old.heights) - domain.base_level
        target, least_density, seed = self._old_relief, _LEAST_DENSITY, self._detail_seed.seed
        if share is not None:
            courses = _trace_inlets(old, self._old_water, self._rim, outlets, seed)
            heights, axes = domain.base_level + self._old_relief, carving.domain.flips
            site = Site(carving.rect, heights, self._rim, self._kept | outlets, courses)
            self._landform = make_landform(world, self._regeneration, maps, share, site, axes)
            target = self._landform.heights - domain.base_level
            least_density = _LEAST_DENSITY_ON_LANDFORM
        densities = [d for d in list_densities(old.rect.resolution) if d > least_density]
        return (
            _make_grid_task(domain, target, self._kept, density, seed, share is not None)
            for density in (*densities, 1 / grid.cell)
        )

    def _shape_hillsides(self, carving: Carving, relief: Array) -> Steps[Array]:
        """Return the solver's relief with its hillsides shaped by their laws, as Generate's are."""
        world, maps, landform = carving.world, carving.maps, self._landform
        domain, seed = remove_cliffs(world, self._old_domain), self._detail_seed.seed
        heights = domain.base_level + relief
        flow, area = route_streams(world, maps, domain, heights, seed)
        area = np.where(domain.outlets, np.maximum(area, self._old_water.area), area)
        apply_laws = partial(shape_hillslopes, world, maps, domain, heights, flow, area, seed)
        if not landform:
            return (yield from apply_laws()) - domain.base_level
        wanted, cell = landform.heights - carving.domain.base_level, domain.grid.cell
        impose = partial(landform.impose_shape, wanted=wanted + domain.base_level, cell=cell)
        return landform.flatten((yield from apply_laws(impose)) - domain.base_level, wanted)

    def make_ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        """Return the new ground, which meets all that is kept and leaves the lakes under water."""
        assert carved
        world, old, lake = carving.world, self._old.heights, self._lake
        grid, base_level = carving.domain.grid, carving.domain.base_level
        inside = np.s_[_MARGIN_CELLS:-_MARGIN_CELLS, _MARGIN_CELLS:-_MARGIN_CELLS]
        relief = yield from self._shape_hillsides(carving, carved.relief[inside])
        relief = without_creases(relief, grid, carving.domain.flips)
        if not self._landform:
            relief = _keep_smooth_ground(self._old_relief, relief, grid.cell)
        heights = add_terraces(world, grid, carving.maps, base_level + relief)
        heights = np.where(lake, old + base_level - self._old_domain.base_level, heights)
        if not self._landform and (strength := self._regeneration.variant.strength) < 1:
            heights = old + strength * (heights - old)
        fit_to_held = fade_to_held if self._landform else bend_to_held
        heights = fit_to_held(world, carving.rect, heights, old, self._kept)
        highest_bed = old + _LAKE_BED_RISE_SHARE * self._old_water.lake_depth
        return np.where(lake, np.minimum(heights, highest_bed), heights)

    def add_water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        """Silt up the new ground's hollows, and return it with the old rivers and lakes."""
        yield from ()
        world, domain, old_water = carving.world, self._old_domain, self._old_water
        grid = domain.grid
        outlets = edge_mask(grid.shape) | self._kept | self._lake | (heights <= world.sea)
        flow = route_water(heights, outlets, grid, self._detail_seed.seed)
        area = flow.accumulate(domain.silt_weight * grid.cell**2)
        rise = find_least_rise(flow, domain, area)
        silted = silt_up(flow, heights, rise, domain.fill_weight, domain.silt_weight)
        heights = np.where(outlets, heights, np.minimum(silted, find_bounds(world, grid)[1]))
        # New streams stay below the size that is kept, so the next variant keeps the same ones.
        area = np.minimum(area, np.float32(0.99 * self._kept_area))
        area = np.where(outlets, old_water.area, area)
        depth = np.where(self._lake, old_water.lake_depth + (self._old.heights - heights), 0)
        return heights, replace(old_water, area=area, lake_depth=depth)


def recarve_land(
    world: World,
    base: Land,
    regeneration: Regeneration,
    detail_seed: DetailSeed,
    held: Array,
    axes: Sequence[Flip],
) -> Steps[Land]:
    """Return another version of `base`, the land as first carved, that equals it where `held`."""
    return carve_land(world, base.rect, _KeptStreams(base, regeneration, detail_seed, held), axes)
