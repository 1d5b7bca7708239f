"""The roads that join painted towns: a minimum spanning tree of those that land connects."""

from functools import lru_cache

import numpy as np

from ..geometry.drawn import flipped
from ..geometry.symmetry import flips
from ..maps.world import World
from ..numerics.arrays import Array, key_mask
from ..numerics.filters import reached
from ..project.feature_settings import Feature, parse_feature
from .towns import Town, find_heart, list_towns

_MOST_TOWNS, _FARTHEST = 64, 32
"""The largest towns that are linked, and the tiles that a link may span."""
_MAX_GRADE, _NARROWEST, _WIDEST = 15, 2, 6
"""A link's grade in per cent, and the limits of its width in metres."""
_SAME_PLACE = 0.3
"""Metres."""


def _find_end(world: World, town: Town, link: str, end: int) -> complex:
    """Return a town's heart, or else where a link ended in the village that 0.2 saved there."""
    old = world.old_towns
    if link in old.links and old.tiles.intersection(town.tiles):
        return complex(*old.links[link][end])
    return find_heart(world, town)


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
    land, painted = world.level > world.sea, [e for e in list_towns(world) if not e.outline]
    towns = [each.tiles for each in painted[:_MOST_TOWNS]]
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
        name = f"town link {painted[one].name} to {painted[other].name}"
        ends = _find_end(world, painted[one], name, 0), _find_end(world, painted[other], name, -1)
        for flip in flips(world):  # a link to a town's own image must be its own image too
            if abs(flipped(world, middles[[one]], flip)[0] - middles[other]) < _SAME_PLACE:
                ends = ends[0], complex(flipped(world, np.array(ends), flip)[0])
        width = min(max(round(0.6 * size / 25.6, 1), _NARROWEST), _WIDEST)
        table = {"kind": "road", "points": [[e.real, e.imag] for e in ends], "route": "auto"}
        links.append(parse_feature(name, table | {"width": width, "max_grade": _MAX_GRADE}, name))
    return sorted(links, key=lambda link: link.name)
