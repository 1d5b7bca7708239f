"""The boundaries by which Update moves a patch's ground with its maps. See `update.py`."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.filters import bilinear, blur, grow, padded
from ...numerics.sample_grid import SampleGrid
from ...steps import Steps, finish
from ..blend.bounds import find_bounds, find_carvable
from ..blend.mirrored import blend_symmetric_ground
from ..blend.surveyed import shape_surveyed
from ..blend.terraces import add_terraces, remove_terraces
from ..blend.uncarved import make_sampler
from ..drainage.carve import (
    Boundary,
    CarvedRelief,
    Carving,
    GridTask,
    finish_ground,
    start_free_relief,
)
from ..drainage.dams import mark_basins
from ..drainage.domain import CarveDomain
from ..drainage.envelope import find_whole_envelope
from ..drainage.grids import MARGIN, list_densities, make_carving_grid
from ..drainage.surveyed import SurveyCarver
from ..landscape import Water
from .lifts import weigh_scars
from .patch import Patch
from .steepness import estimate_carved_step, find_steepest_step, limit_steps

FLAT_STEP_METRES = 0.05  # between vertices that count as flat
_CONTEXT_TILES = 2  # around the patch, in which its lakes' basins are looked for
_MOST_RELIEF_GAIN = 1.6  # the most that the old valleys' depths are multiplied by
_CHANGE_BLUR_TILES = 0.12
_FRESH_CHANGE = 0.2, 0.45  # the change at which fresh carving begins, and at which it is complete
_LEAST_FRESH_SHARE = 0.05  # unless some vertex has more of it, nothing is carved
_WHOLLY_FRESH_SHARE = 0.3  # from which a vertex takes the newly carved ground alone
_SHORE_METRES, _SHORE_TILES = 3, 0.15  # that ground must move across the sea's level, and how near
_RESURVEYED_TILES = 0.0005, 0.003  # that a survey must differ by to count, and to count fully
_FREED_SHARE = 0.01  # by which ground must become more carvable, to have been flattened
_LEAST_CELLS = 12  # along a patch. The land around it has settled the valleys of coarser grids.


def _is_held_back(patch: Patch, wanted: Array, step: float) -> bool:
    """Return whether a changed tile's own rim is held far from the `wanted` heights, as by a lock.

    It is far if climbing to them by `step` metres a vertex would take over a quarter of a tile.
    Generate would not climb so far, so the caller must not expect a step as steep as the maps ask.
    """
    rim = patch.changed & patch.held & grow(~patch.held)
    distance = np.abs(wanted - patch.held_heights)[rim]
    return bool((distance > step * patch.land.rect.resolution / 4).any())


def _add_margin(values: Array) -> Array:
    """Pad a grid over the patch's vertices by the margin that `carve_land` works with."""
    return padded(values, MARGIN)


class StandingLand(Boundary):
    """Makes `carve_land` move the old land with the maps, and carve only where they differ much."""

    most_passes = 6

    def __init__(self, before: World, patch: Patch) -> None:
        self._before, self._patch = before, patch
        self._old, self._held = _add_margin(patch.land.heights), _add_margin(patch.held)
        self.basins = np.zeros_like(patch.held)
        self.held_back = False  # whether the rim keeps the ground far from where the maps want it
        self.max_step = math.inf  # the steepest step that the patch should have, in metres

    def choose_context(self, world: World, rect: TileRect) -> TileRect:
        """Return the tiles whose maps are read: the patch, and enough around it to see basins."""
        return rect.widened(_CONTEXT_TILES, world)

    def _measure_change(self, carving: Carving) -> Array:
        """Move the old ground with the maps, and return the share that must be carved afresh.

        With B the base level, R the max relief, d their change and S the larger of the two R:

            relief = old relief * (1 + dR / S)
            change = (|dR| + |dB| / 2) / S
        """
        before, after, new = self._before, carving.world, carving.domain
        grid, context = new.grid, self.choose_context(after, carving.rect)
        sample = finish(make_sampler(before, context, self.choose_detail_seed(after)))
        maps, uncarved = finish(sample(grid))
        old = find_whole_envelope(before, context, sample).make_domain(grid, maps, uncarved)
        bare = remove_terraces(before, grid, maps, self._old)
        scale = np.maximum(new.max_relief, old.max_relief) + 1e-3 * after.settings.tile_size
        growth = new.max_relief - old.max_relief
        self._relief = (bare - old.base_level) * np.clip(1 + growth / scale, 0, _MOST_RELIEF_GAIN)
        residue = self._old - add_terraces(before, grid, maps, bare)  # removing them is not exact
        moved = new.base_level + self._relief
        self._moved = add_terraces(after, grid, carving.maps, moved) + residue

        change = (np.abs(growth) + 0.5 * np.abs(new.base_level - old.base_level)) / scale
        # Cliffs and beaches were cut for the old shore.
        has_crossed = (self._old > after.sea) != (self._moved > after.sea)
        has_crossed &= (
            np.abs(self._moved - self._old) > _SHORE_METRES * after.settings.landscape_scale
        )
        change = np.maximum(change, grow(has_crossed, round(_SHORE_TILES / grid.cell)))
        change = blur(change, _CHANGE_BLUR_TILES * carving.rect.resolution)
        scars = weigh_scars(before, after, grid, scale)
        return np.maximum(smoothstep(*_FRESH_CHANGE, change), scars)

    def _weigh_lost(self, carving: Carving) -> Array | float:
        """Return the share of the ground whose shape is gone, and which the maps can give again."""
        return 0.0

    def _make_grid_task(self, domain: CarveDomain, fine: SampleGrid) -> GridTask:
        """Return the solver's task on one grid. Only the fresh share of its result is taken."""
        x, y = domain.grid.indices_in(fine)
        kept, fresh_share = bilinear(self._relief, x, y), bilinear(self._fresh_share, x, y)

        def mix_with_kept(relief: Array) -> Array:
            return kept + fresh_share * (relief - kept)

        def start_relief(coarser: Array | None) -> Array:
            return mix_with_kept(start_free_relief(domain, coarser))

        return GridTask(domain, start_relief, mix_with_kept)

    def plan_grids(self, carving: Carving) -> Iterable[GridTask]:
        """Return the solver's tasks, or none if no valley needs to be carved afresh."""
        near_changed = _add_margin(self._patch.weigh_near_changed(carving.world.settings.seed))
        near_unknown = _add_margin(self._patch.weigh_near_unknown())
        near_unknown = np.maximum(near_unknown, self._weigh_lost(carving))
        self._fresh_share = np.maximum(self._measure_change(carving) * near_changed, near_unknown)
        self._moved_share = np.maximum(near_changed, near_unknown)
        self._has_fresh = self._fresh_share.max() > _LEAST_FRESH_SHARE
        return self._plan_fresh_grids(carving) if self._has_fresh else ()

    def _plan_fresh_grids(self, carving: Carving) -> Iterable[GridTask]:
        rect, fine = carving.rect, carving.domain
        side = max(rect.columns, rect.rows)
        densities = (d for d in list_densities(rect.resolution) if d * side > _LEAST_CELLS)
        coarse = (fine.coarsen(make_carving_grid(rect, density)) for density in densities)
        return (self._make_grid_task(domain, fine.grid) for domain in chain(coarse, [fine]))

    def _make_fresh(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        assert carved
        return finish_ground(carving, carved)

    def make_ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        """Mix the moved ground with the freshly carved, fit it to the rim, and ease its steps."""
        world, patch, grid = carving.world, self._patch, carving.domain.grid
        moved, fresh_step = self._moved, 0.0
        if self._has_fresh:
            fresh = yield from self._make_fresh(carving, carved)
            is_fresh = (self._fresh_share > _WHOLLY_FRESH_SHARE) & ~self._held
            fresh_step = find_steepest_step(fresh, is_fresh)  # crags and sea cliffs must stay
            moved += smoothstep(0, _WHOLLY_FRESH_SHARE, self._fresh_share) * (fresh - moved)
        moved = self._old + self._moved_share * (moved - self._old)
        # Towards ground that has become flat, the old valleys fade as Generate's would.
        was_carvable, carvable = find_carvable(self._before, grid), find_carvable(world, grid)
        moved += smoothstep(1, 0, carvable / (was_carvable + 1e-6)) * (carving.uncarved - moved)
        inside = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
        heights = _add_margin(patch.fit_to_rim(world, moved[inside], carving.uncarved[inside]))
        self.basins = mark_basins(carving.envelope, grid, heights)[inside]
        carved_step = estimate_carved_step(carving.domain, np.pad(grow(~patch.held), MARGIN))
        self.max_step = max(patch.steepest_step, carved_step, fresh_step, FLAT_STEP_METRES)
        self.held_back = _is_held_back(patch, self._moved[inside], self.max_step)
        free = np.pad(~patch.held, MARGIN) & (carvable > 0)
        heights = self._ease_steps(carving, heights, free, may_rise=True)
        return self._ease_steps(carving, heights, free, may_rise=False)  # where the bounds held it

    def _ease_steps(self, carving: Carving, heights: Array, free: Array, may_rise: bool) -> Array:
        """Return the heights with no step over `max_step`, as far as their bounds allow."""
        if (eased := limit_steps(heights, free, self.max_step, may_rise)) is heights:
            return heights
        low, high = find_bounds(carving.world, carving.domain.grid)
        return clamped(eased, np.minimum(low, heights), np.maximum(high, heights))

    def add_water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        yield from ()
        assert self._patch.land.water
        return heights, Water(*map(_add_margin, self._patch.land.water))


class StandingSurvey(StandingLand):
    """The same for a survey. Its ground moves as its smooth ground does, and is carved from it."""

    finds_fans = False

    def _measure_change(self, carving: Carving) -> Array:
        before, after, grid = self._before, carving.world, carving.domain.grid
        self._carver = SurveyCarver(carving)
        if not (before.survey and after.survey):
            self._moved = self._old.copy()
            return np.ones_like(self._old)
        seed = self.choose_detail_seed(after)
        maps, _ = finish(blend_symmetric_ground(before, grid, seed, with_heights=False))
        old = shape_surveyed(before, grid, maps)
        self._moved = self._old + self._carver.smooth - old.heights
        resurveyed = np.abs(after.survey.sample(grid) - before.survey.sample(grid))
        is_new = smoothstep(*_RESURVEYED_TILES, resurveyed / after.settings.tile_size)
        # Ground that was imagined follows the maps, and not the survey.
        moved = np.abs(self._carver.smooth - old.heights) / (maps.below + maps.above + 1e-3)
        imagined = np.abs(self._carver.imagined - old.imagined)
        imagined = np.maximum(imagined, old.imagined * smoothstep(*_FRESH_CHANGE, moved))
        return blur(np.maximum(is_new, imagined), _CHANGE_BLUR_TILES * carving.rect.resolution)

    def _weigh_lost(self, carving: Carving) -> Array | float:
        """A town or a plateau that is taken away has flattened the real ground around it too."""
        grid = carving.domain.grid
        freed = find_carvable(carving.world, grid) - find_carvable(self._before, grid)
        is_lost = grow(freed > _FREED_SHARE, round(_CHANGE_BLUR_TILES * carving.rect.resolution))
        return blur(is_lost, _CHANGE_BLUR_TILES * carving.rect.resolution / 2) * ~self._held

    def _plan_fresh_grids(self, carving: Carving) -> Iterable[GridTask]:
        return self._carver.plan_grids()

    def _make_fresh(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        return self._carver.make_ground(carved)

    def make_ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        return super().make_ground(replace(carving, uncarved=self._carver.smooth), carved)
