"""Carving a survey: adding what is finer than its cells, and nothing else.

The solver runs on the grids that are finer than the cells, and after each the ground is put back
to the survey's at the cells' scale. What it has added is then made as rough as the survey's own
finest relief foretells, so that smooth slopes stay smooth.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.filters import bilinear, blur, edge_mask, grow, keep_coarse, measure_gradient
from ...steps import Steps
from ..blend.bounds import find_bounds
from ..blend.surveyed import shape_surveyed
from ..blend.uncarved import Sampler
from ..landscape import Water
from .carve import Boundary, CarvedRelief, Carving, GridTask, finish_ground, start_free_relief
from .dams import count_quads, open_dams
from .domain import CarveDomain
from .envelope import ReliefEnvelope
from .grids import list_densities, make_carving_grid

# Lengths are in the survey's cells.
_KNOWN_CELLS = 0.55  # the blur that parts what the survey tells from what it cannot
_HILLSIDE_CELLS, _ROUGHNESS_CELLS = 3, 1.5
_FINER_ROUGHNESS = 0.7  # of what is finer than the cells, over that of the finest that they show
_LEAST_ROUGHNESS = 0.01  # of the ground's rise across a cell
_MOST_GAIN = 1.6  # on what the solver adds
_OVERSHOOT = 0.03  # of the relief within a cell. More would put a lip on every cliff.
_LEAST_REFINEMENT = 1.35  # quads to a cell, from which there is room for detail


def _measure_roughness(values: Array, deviation: float) -> Array:
    return np.sqrt(blur(values * values, deviation))


class SurveyCarver:
    """The ground of a survey on one carving's grid."""

    def __init__(self, carving: Carving) -> None:
        world, domain = carving.world, carving.domain
        self.smooth, self.imagined = shape_surveyed(world, domain.grid, carving.maps)
        self._quads = count_quads(world, domain.grid)
        self._painted = carving
        # The solver shapes hillsides between the real valleys' floors and the real ridges.
        reach = round(_HILLSIDE_CELLS * self._quads)
        floor, top = (blur(s * grow(s * self.smooth, reach), reach / 2) for s in (-1, 1))
        floor, top = np.minimum(floor, self.smooth), np.maximum(top, self.smooth)
        is_sea = self.smooth <= world.sea
        domain = replace(
            domain,
            base_level=self._mix(floor, domain.base_level),
            max_relief=self._mix(top - floor, domain.max_relief),
            outlets=np.where(
                self.imagined > 0.5,
                domain.outlets,
                is_sea | domain.drawn_rivers | edge_mask(is_sea.shape),
            ),
        )
        self._carving = replace(carving, domain=domain)

    def _mix(self, real: Array, imagined: Array) -> Array:
        return real + self.imagined * (imagined - real)

    def _make_task(self, domain: CarveDomain) -> GridTask:
        fine = self._carving.domain
        x, y = domain.grid.indices_in(fine.grid)
        wanted, free = (bilinear(e, x, y) for e in (self.smooth - fine.base_level, self.imagined))
        known = _KNOWN_CELLS * count_quads(self._carving.world, domain.grid)

        def put_back(relief: Array) -> Array:
            lost = wanted - relief
            return relief + (1 - free) * (keep_coarse(lost, known) if known > 0.5 else lost)

        def start(coarser: Array | None) -> Array:
            fresh = start_free_relief(domain, coarser)
            return put_back(free * fresh + (1 - free) * (wanted if coarser is None else coarser))

        return GridTask(domain, start, put_back)

    def plan_grids(self) -> Iterable[GridTask]:
        rect, fine = self._carving.rect, self._carving.domain
        least = 0 if self.imagined.any() else rect.resolution / self._quads
        if least * _LEAST_REFINEMENT > rect.resolution:
            return ()
        densities = (d for d in list_densities(rect.resolution) if d > least)
        coarse = (fine.coarsen(make_carving_grid(rect, density)) for density in densities)
        return map(self._make_task, chain(coarse, [fine]))

    def _add_detail(self, solved: Array) -> Array:
        if (quads := self._quads) < _LEAST_REFINEMENT:
            return self.smooth
        added = solved - self.smooth
        added -= keep_coarse(added, _KNOWN_CELLS * quads)
        finest = self.smooth - keep_coarse(self.smooth, 2 * _KNOWN_CELLS * quads)
        wanted = _FINER_ROUGHNESS * _measure_roughness(finest, _ROUGHNESS_CELLS * quads)
        wanted += _LEAST_ROUGHNESS * quads * blur(measure_gradient(self.smooth), quads)
        found = _measure_roughness(added, _ROUGHNESS_CELLS * quads)
        above_sea = np.maximum(self.smooth - self._carving.world.sea, 0)
        gain = wanted / np.hypot(wanted / _MOST_GAIN, found + 1e-6)
        detailed = self.smooth + gain * smoothstep(0, 2 * wanted + 1e-6, above_sea) * added
        low, high = (sign * grow(sign * self.smooth, round(quads)) for sign in (-1, 1))
        slack = _OVERSHOOT * (high - low)
        return np.clip(detailed, low - slack, high + slack)

    def make_ground(self, carved: CarvedRelief | None) -> Steps[Array]:
        world, domain, heights = self._painted.world, self._painted.domain, self.smooth
        if carved:
            solved = yield from finish_ground(self._carving, carved)
            heights = self._mix(self._add_detail(solved), solved)
        heights = clamped(open_dams(world, domain, heights), *find_bounds(world, domain.grid))
        return np.where(domain.drawn_rivers, domain.base_level, heights).astype(np.float32)


class SurveyedGround(Boundary):
    """Makes `carve_land` follow the world's survey, within another boundary."""

    finds_fans = False

    def __init__(self, around: Boundary) -> None:
        self._around = around

    def find_envelope(self, world: World, context: TileRect, sample: Sampler) -> ReliefEnvelope:
        return self._around.find_envelope(world, context, sample)

    def plan_grids(self, carving: Carving) -> Iterable[GridTask]:
        self._carver = SurveyCarver(carving)
        return self._carver.plan_grids()

    def make_ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        return self._carver.make_ground(carved)

    def add_water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        return self._around.add_water(carving, heights)
