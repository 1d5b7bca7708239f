"""Drainage over a whole world."""

import math
from dataclasses import replace
from itertools import chain

import numpy as np

from ..arrays import Array, smoothstep
from ..erosion.drainage import DENSITIES, Carver, Ground, chance, refine
from ..erosion.fans import Fan, fan_deposits, find_fans
from ..erosion.flow import Flow
from ..erosion.water import run_water
from ..generators.contract import Site
from ..generators.noise import noise
from ..grids import blur, edge_mask
from ..maps.world import World
from ..steps import Progress, Steps, finish
from .blend import Fields
from .bounds import bounds, limit, sink_into
from .land import Land
from .region import Region
from .room import Room, Sampler, may_carve, whole_room
from .shelves import add_shelves

_FAN_DENSITIES = (7, 20)
_SMALL_PATCH_DENSITY = 20
_MARGIN = 3
"""Cells beyond the map on every grid. Rivers end there, so the map's edge is no wall."""


def _site(world: World, density: float) -> Site:
    x, y = (
        np.arange(-_MARGIN, math.ceil(count * density) + _MARGIN + 1) / density
        for count in (world.columns, world.rows)
    )
    return Site(x, y, 1 / density)


def _lifts(
    world: World, sample: Sampler, finest: Ground, room: Room
) -> Steps[tuple[Array, list[Fan]]]:
    seed, resolution = world.settings.seed, world.settings.resolution
    # The coarse grids are the same at any resolution, and so are the valleys.
    sites = [_site(world, each) for each in DENSITIES if each < resolution / 1.35]
    coarse = (room.ground(site, *finish(sample(site))) for site in sites)
    lift, coarser = np.zeros(0), None
    fans: list[Fan] = []
    for ground in chain(coarse, [finest]):
        site = ground.site
        yield Progress("Carving valleys", 0.6 * finest.site.cell / site.cell)
        if coarser:
            land = ~ground.outlets | edge_mask(site.shape)
            lift = np.minimum(refine(lift, coarser, site, seed), 1.2 * ground.span)
            if site.cell > 1 / _SMALL_PATCH_DENSITY:  # patches that coarser grids could not see
                lift = np.maximum(lift, 1.4 * (ground.span - blur(ground.span, 0.3 / site.cell)))
            lift *= smoothstep(0.45, 0.95, blur(land, 0.6))
        else:
            lift = 0.4 * ground.span * ~ground.outlets
        lift, coarser = Carver(ground, seed, ground is finest).settle(lift), site
        if _FAN_DENSITIES[0] < 1 / site.cell < _FAN_DENSITIES[1]:
            fans = find_fans(ground, lift, seed)
    return lift, fans


def _flow_over(heights: Array, outlets: Array, carved: Array, site: Site, seed: int) -> Flow:
    """Level ground is given a faint tilt, or a river would cross it in a zigzag."""
    if carved.min() < 1:
        lie = blur(heights, 0.4 / site.cell) - heights + 0.5 * noise(site, 0.7, seed)
        heights = heights + 0.02 * (1 - carved) * lie
    return Flow.over(heights, outlets, chance(site, seed))


def _open_water(world: World, site: Site, maps: Fields, lake_depth: Array) -> Array:
    """Cover for painted water that neither the sea nor a lake has filled: a painted river."""
    resolution = world.settings.resolution
    lakes = lake_depth[_MARGIN : -_MARGIN - 1, _MARGIN : -_MARGIN - 1] > 0
    filled = (
        lakes.reshape(world.rows, resolution, world.columns, resolution).mean(axis=(1, 3)) > 0.3
    )
    running = world.inland_water & ~filled
    if not running.any():
        return np.zeros_like(lake_depth)
    return smoothstep(0.5, 0.95, maps.share_of(world, site, running))


def carve(world: World, sample: Sampler) -> Steps[Land]:
    site = _site(world, world.settings.resolution)
    maps, uncarved = yield from sample(site)
    room = whole_room(world, sample)
    ground = room.ground(site, maps, uncarved)
    lift, fans = yield from _lifts(world, sample, ground, room)

    yield Progress("Carving valleys", 0.85)
    heights = ground.bottom + np.minimum(room.rounded(site, lift), 1.4 * ground.span)
    carved = may_carve(world, site)
    low, high = bounds(world, site)
    deposits, headroom = fan_deposits(heights, ground, fans), np.maximum(high - heights, 0)
    heights += carved * deposits * headroom / (np.hypot(deposits, headroom) + 1e-6)
    heights = sink_into(heights, low, high, 0.1 / site.cell, carved)
    heights = limit(add_shelves(world, site, maps, heights), low, high, 0.06 * ground.span)
    heights = np.where(carved > 0, heights, uncarved)
    outlets = edge_mask(site.shape, _MARGIN + 1) | (heights <= world.sea)
    flow = _flow_over(heights, outlets, carved, site, world.settings.seed)
    drained, water = run_water(flow, heights, ground, room.in_basin(site))
    heights = np.clip(np.where(carved > 0, drained, heights), low, high)
    water = replace(
        water, river=np.maximum(water.river, _open_water(world, site, maps, water.lake_depth))
    )

    inside = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    weights = {index: weight[inside] for index, weight in maps.weights.items()}
    return Land(Region.of(world), heights[inside], weights, water.part(inside))
