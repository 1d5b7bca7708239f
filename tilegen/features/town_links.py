"""The roads that join painted towns: a minimum spanning tree of those that land connects."""

from functools import lru_cache

import numpy as np

from ..geometry.drawn import flipped
from ..geometry.symmetry import flips, symmetric
from ..land.blend.blending import DetailSeed, blend_ground
from ..look.lanes import SETTLED, Lanes
from ..maps.world import World
from ..numerics.arrays import Array, connected_groups, key_mask, marked_keys
from ..numerics.filters import reached
from ..numerics.sample_grid import SampleGrid
from ..project.feature_settings import Feature, parse_feature
from ..steps import finish

_MOST_TOWNS, _FARTHEST = 64, 32
"""The largest towns that are linked, and the tiles that a link may span."""
_MAX_GRADE, _NARROWEST, _WIDEST = 15, 2, 6
"""A link's grade in per cent, and the limits of its width in metres."""
_CLEAR_LANES = 0.35
"""Lanes show in full where the town's weight is this much over `SETTLED`."""
_OFF_LANE_COST = 20
"""The metres of detour that are worth one metre nearer to a lane."""
_SAME_PLACE = 0.3
"""Metres."""


def _find_gate(world: World, town: list[tuple[int, int]], towards: complex) -> complex:
    """Return a place in the middle of one of a town's lanes, on its side towards another town.

    Lanes fade out towards a town's edge, so the place is where they still show in full.
    """
    size, lanes = world.settings.tile_size, Lanes.of(world.type_of(town[0]), world.settings.seed)
    assert lanes
    centres = np.array(town) + 0.5
    x, y = centres[np.abs(centres @ (1, -1j) * size - towards).argmin()]
    steps = np.linspace(-0.45, 0.45, 91)
    grid = SampleGrid(x + steps, y + steps, 0.01)
    weights = finish(blend_ground(world, grid, DetailSeed(0), with_heights=False))[0].weights
    weight = weights.get(int(world.type_index[town[0][::-1]]), np.zeros(grid.shape))
    faded = np.maximum(min(SETTLED + _CLEAR_LANES, weight.max()) - weight, 0)
    off_lane = symmetric(
        world, grid, lambda part: lanes.distance(part.x * size, part.y[:, None] * size)
    )
    places = (grid.x - 1j * grid.y[:, None]) * size
    cost = _OFF_LANE_COST * (np.maximum(off_lane - lanes.half_width / 4, 0) + faded * size)
    return complex(places.ravel()[(cost + np.abs(places - towards)).argmin()])


def _find_spanning_forest(apart: Array) -> list[tuple[int, int]]:
    """Return the edges of a minimum spanning forest, by Kruskal's method."""
    group, edges = np.arange(len(apart)), []
    for code in np.argsort(apart, axis=None, kind="stable")[: np.isfinite(apart).sum()].tolist():
        one, other = divmod(code, len(apart))
        if group[one] != group[other]:
            group[group == group[other]] = group[one]
            edges.append((one, other))
    return edges


@lru_cache(maxsize=4)
def link_towns(world: World) -> list[Feature]:
    """Return a road for each link. In a symmetric world, their images give the other links."""
    if not world.settings.link_towns or world.direct:
        return []
    land = world.level > world.sea
    settled = world.per_tile([Lanes.of(kind, 0) is not None for kind in world.types]) & land
    towns = sorted(connected_groups(marked_keys(settled)), key=len, reverse=True)[:_MOST_TOWNS]
    if len(towns) < 2:
        return []
    size = world.settings.tile_size
    middles = np.array([(np.mean(town, axis=0) + 0.5) @ (1, -1j) * size for town in towns])
    apart = np.abs(middles[:, None] - middles).round(3)
    for n, town in enumerate(towns):
        island = reached(key_mask(town, land.shape), land)
        apart[n, [not island[each[0][::-1]] for each in towns]] = np.inf
    apart[apart > _FARTHEST * size] = np.inf
    links, taken = [], list[Array]()
    for one, other in _find_spanning_forest(apart):
        pair = np.sort(middles[[one, other]].round(1))
        if any(np.allclose(pair, each, 0, _SAME_PLACE) for each in taken):
            continue
        taken += [np.sort(flipped(world, pair, flip).round(1)) for flip in flips(world)]
        ends = (
            _find_gate(world, towns[one], middles[other]),
            _find_gate(world, towns[other], middles[one]),
        )
        for flip in flips(world):  # a link to a town's own image must be its own image too
            if abs(flipped(world, middles[[one]], flip)[0] - middles[other]) < _SAME_PLACE:
                ends = ends[0], complex(flipped(world, np.array(ends), flip)[0])
        name = "town link " + " to ".join("{}-{}".format(*towns[n][0]) for n in (one, other))
        width = min(max(round(0.6 * size / 25.6, 1), _NARROWEST), _WIDEST)
        table = {"kind": "road", "points": [[e.real, e.imag] for e in ends], "route": "auto"}
        links.append(parse_feature(name, table | {"width": width, "max_grade": _MAX_GRADE}, name))
    return sorted(links, key=lambda link: link.name)
