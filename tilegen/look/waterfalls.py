"""Waterfalls, found wherever a river's surface drops steeply, however that came about.

A fall is a few strands side by side, one from each vertex on its lip. A strand is a parabola from
there to a little beyond the foot of the steep water, so it hangs clear of the rock. Where it lands
it has a ring of foam and a dome of spray. Places are complex numbers, x + iy, in metres.
"""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..geometry.strips import NO_STRIPS, Strips, join_strips, make_strip
from ..land.drainage.paths import Paths
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.noise import point_random
from .water_surfaces import NO_WATER, WaterSurface

FALLS = "Waterfalls"
CURTAIN, FOAM_RING, SPRAY = range(3)
"""The bands of `surfaces/white_water.py`'s picture. A fourth is empty."""
BANDS, BAND_MARGIN = 4, 0.04
_STEEP_SLOPE, _LEAST_DROP_METRES = 0.6, 1.5  # the former is rise over run
_LONGEST_RUN_CELLS = 2.5  # of one leap, beyond half of its drop. A longer chute has several.
_OVERSHOOT, _HALF_WIDTH = (0.2, 0.7), 0.95  # in quads; the former is random between the two
_SPREAD = 0.035  # metres to each side, for each metre that it falls
_CLEAR_METRES = 0.06  # above the water, so that the two never lie in one plane
_ALONG = np.array([-0.45, 0, 0.2, 0.4, 0.6, 0.8, 1.03])  # a strand's rows, as shares of its leap
_ACROSS = np.linspace(-1, 1, 4)
_ROUND, _OUTWARDS = np.linspace(0, 1, 9), np.linspace(0, 1, 4)
_PAIRS = np.array(list(combinations(range(4), 2))).T


class Strands(NamedTuple):
    """A value for each strand."""

    lip: Array
    leap: Array  # from the lip to where it lands
    top: Array
    bottom: Array
    size: Array  # the side of the quads that it falls over
    has_pool: Array
    luck: Array  # from 0 to 1, by its place


def _find_steep_quads(world: World, sheet: WaterSurface) -> tuple[Array, Array, Array, Array]:
    """Return the steep quads' corners, which of them are wet, and their steep pairs' slopes.

    The slope is from the first of `_PAIRS` down to the second, and 0 if it is not steep. Last comes
    each quad's side.
    """
    heights = np.maximum(sheet.points[:, 2], world.sea).take(sheet.quads.T)
    quads = sheet.quads[heights.max(axis=0) - heights.min(axis=0) > 0.1]
    corners = sheet.points[quads].astype(float)
    is_wet = (sheet.depth[quads] > 0) | (corners[..., 2] < world.sea)
    corners[..., 2] = np.maximum(corners[..., 2], world.sea)
    places, z = corners[..., 0] + 1j * corners[..., 1], corners[..., 2]
    first, second = _PAIRS
    slope = (z[:, first] - z[:, second]) / (np.abs(places[:, first] - places[:, second]) + 1e-6)
    slope *= is_wet[:, first] & is_wet[:, second] & (np.abs(slope) > _STEEP_SLOPE)
    size = np.abs(places[:, 2] - places[:, 0]) / np.sqrt(2)
    steep = slope.any(axis=1)
    return corners[steep], is_wet[steep], slope[steep], size[steep]


def _label_groups(count: int, one: Array, other: Array) -> Array:
    """Return for each point the least number among all that these links join it to."""
    label = np.arange(count)
    while (label[one] != label[other]).any():
        least = np.minimum(label[one], label[other])
        np.minimum.at(label, one, least)
        np.minimum.at(label, other, least)
        label = label[label]
    return label


def find_strands(world: World, rivers: Iterable[WaterSurface]) -> Strands | None:
    """Return the strands of these rivers' falls, in an order that depends on their places alone."""
    corners, is_wet, slope, sizes = _find_steep_quads(world, sum(rivers, NO_WATER))
    if not len(corners):
        return None
    # A surface that was patched has two vertices in one place along the patch's rim.
    points, quads = np.unique(corners.reshape(-1, 3).round(2), axis=0, return_inverse=True)
    quads, count = quads.reshape(-1, 4), len(points)
    places, z, own = points[:, 0] + 1j * points[:, 1], points[:, 2], np.arange(count)
    one, other = quads[:, _PAIRS[0]], quads[:, _PAIRS[1]]
    upper, lower = (np.where(slope > 0, a, b)[slope != 0] for a, b in ((one, other), (other, one)))
    steepness, size = np.abs(slope[slope != 0]), np.zeros(count)
    np.maximum.at(size, quads, sizes[:, None])
    is_joined = is_wet[:, _PAIRS[0]] & is_wet[:, _PAIRS[1]]
    group = _label_groups(count, one[is_joined], other[is_joined])

    onward, order = own.copy(), np.lexsort((lower, steepness))
    onward[upper[order]] = lower[order]  # the steepest is written last
    run = np.maximum(np.abs(places - places[onward]) - (z - z[onward]) / 2, 0)
    cell = world.settings.tile_size / world.settings.resolution
    tier = (Paths(onward).sum_from_outlet(run) // (_LONGEST_RUN_CELLS * cell)).astype(int)
    is_ledge = np.zeros(count, bool)
    is_ledge[onward[tier != tier[onward]]] = True
    foot = Paths(np.where(is_ledge, own, onward)).take_at_outlet(own)[onward]
    is_lip = is_ledge | ~np.isin(own, lower)
    least = _LEAST_DROP_METRES * world.settings.landscape_scale**0.5
    if not (lips := np.flatnonzero(is_lip & (z - z[foot] > least))).size:
        return None

    # The strands of one fall all leap the same way, which is not just one of the grid's eight.
    fall = np.unique(group * (tier.max() + 1) + tier, return_inverse=True)[1]
    way, step = np.zeros(fall.max() + 1, complex), places[lower] - places[upper]
    np.add.at(way, fall[upper], steepness * step / (np.abs(step) + 1e-6))
    way, foot = np.exp(1j * np.angle(way[fall[lips]])), foot[lips]
    names = np.rint(points[lips, :2] * 10).astype(np.int64) @ (1, 1_000_003)
    luck = point_random(names, world.settings.seed)
    reach = np.maximum(((places[foot] - places[lips]) * way.conj()).real, 0.5 * size[lips])
    reach += size[lips] * np.interp(luck, (0, 1), _OVERSHOOT)
    has_pool = onward[foot] == foot
    return Strands(places[lips], way * reach, z[lips], z[foot], size[lips], has_pool, luck)


def _map_to_band(band: int, u: Array, along: Array) -> tuple[Array, Array]:
    """Return the UVs for a part's own, where `along` runs from 0 to 1."""
    return u, (band + BAND_MARGIN + (1 - 2 * BAND_MARGIN) * along) / BANDS


def build_falls(world: World, rivers: Iterable[WaterSurface]) -> Strips:
    """Return the curtains, foam and spray of these rivers' falls, mapped to `white_water`."""
    if not (strands := find_strands(world, rivers)):
        return NO_STRIPS
    lip, leap, top, bottom, size, has_pool, luck = (each[:, None, None] for each in strands)
    drop, way, turn = top - bottom, leap / np.abs(leap), np.floor(luck * 16)
    along, outwards = _ALONG[:, None], _OUTWARDS[:, None]
    fallen = np.maximum(along, 0) ** 2
    # It is rounded across, so that it does not vanish when seen from the side.
    sag = 1 - 0.3 * (_ACROSS**2 - _ACROSS[1] ** 2)
    half = _HALF_WIDTH * size * (0.8 + 0.2 * fallen) * (0.75 + 0.35 * (luck * 7 % 1))
    half = half + _SPREAD * drop * fallen
    places = lip + np.where(along < 0, size * way, leap * sag) * along + 1j * way * half * _ACROSS
    z = top + _CLEAR_METRES * (1 + luck) - drop * fallen
    down = np.linspace(0, 1, len(_ALONG))[:, None]
    curtains = make_strip(places, z, *_map_to_band(CURTAIN, turn + (_ACROSS + 1) / 2, down))

    landing, circle = lip + leap, way * np.exp(2j * np.pi * _ROUND)
    size = np.maximum(size, world.settings.tile_size / world.settings.resolution)
    radius = np.minimum(size + 0.2 * drop, 1.7 * size)
    places = landing + radius * circle * (0.02 + outwards)
    z = bottom + _CLEAR_METRES * (1 + 2 * luck)
    pools = has_pool.ravel()
    u, v = _map_to_band(FOAM_RING, turn + _ROUND, outwards)
    foam = make_strip(places[pools], z[pools], u[pools], v)

    latitude = 1.55 * outwards
    radius = (0.5 * size + np.sqrt(0.3 * drop * size)) * (0.6 + 0.7 * luck)
    radius *= np.where(has_pool, 1, 0.5)
    places = landing + radius * circle * np.cos(latitude)
    z = bottom + radius * (1.25 * np.sin(latitude) - 0.05)
    spray = make_strip(places, z, *_map_to_band(SPRAY, turn + _ROUND, outwards), flip=True)
    width, depth = np.multiply(world.extent, world.settings.tile_size)
    return join_strips([curtains, foam, spray]).finish(width, depth)
