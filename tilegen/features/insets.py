"""Cutting the courses' hollows and the painted holes out of finished ground.

That depends on the ground as it stands, hand edits included, so it follows each change as water
does. The height stack stays as it is, so removing a hollow gives the ground back exactly.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..geometry.insets import Inset, join_insets
from ..geometry.tile_rect import TileRect
from ..maps.world import World
from ..memo import Memo, OwnedMemo
from ..numerics.arrays import Array, TileKey, around, connected_groups
from ..query.tile_meshes import TileMesh
from . import ALL_KINDS
from .common.course import Course
from .common.footprints import find_course_tiles, find_tiles_along
from .common.hollows import Hole, Hollow
from .hollows.ground import Ground
from .hollows.meshing import build_inset

_STEPS_ACROSS, _STEP_METRES = 5, (0.4, 0.9)
"""The samples across the smallest cave, and the least and most metres between two."""
_HOLLOWS = OwnedMemo[Sequence[Hollow]]()
_BUILT = Memo[tuple[Array, Inset]](64)
ReadGrids = Callable[[Iterable[TileKey]], Mapping[TileKey, TileMesh]]


class Cuts(NamedTuple):
    masks: dict[TileKey, Array]
    """The vertices that are cut out, for each tile that has any."""
    inset: Inset

    def apply(self, pieces: Mapping[TileKey, TileMesh], size: float) -> dict[TileKey, TileMesh]:
        """Return the tiles, which are so many metres wide, with their cuts and their insets."""
        parts = self.inset.split_by_tile(size)
        return {
            key: replace(piece, cut=self.masks.get(key), inset=parts.get(key))
            for key, piece in pieces.items()
        }


def _list_hollows(course: Course) -> Sequence[Hollow]:
    return _HOLLOWS.recall(course, None, partial(ALL_KINDS[course.kind].list_hollows, course))


def select_hollow(courses: Iterable[Course]) -> list[Course]:
    return [course for course in courses if _list_hollows(course)]


def _place_hollows(world: World, courses: Iterable[Course]) -> list[tuple[Hollow, Set[TileKey]]]:
    """Return each hollow with its tiles, which for a tunnel are few of its road's."""
    placed = list[tuple[Hollow, Set[TileKey]]]()
    for course in courses:
        for hollow in _list_hollows(course):
            tiles = find_course_tiles(world, course)
            if not isinstance(hollow, Hole):
                tiles &= find_tiles_along(world, hollow.line, float(course["reach"].max()))
            placed.append((hollow, tiles))
    return placed


def find_hollow_tiles(world: World, courses: Iterable[Course]) -> set[TileKey]:
    return set[TileKey]().union(*(tiles for _, tiles in _place_hollows(world, courses)))


def _choose_step(world: World) -> float:
    """Return one step for the whole world, so that regions agree on their borders."""
    caves = (each for each in world.features if each.kind == "cave")
    least = min((min(each.widths.min(), each["height"]) for each in caves), default=np.inf)
    return float(np.clip(least / _STEPS_ACROSS, *_STEP_METRES))


def cut_hollows(
    world: World,
    courses: Iterable[Course],
    read: ReadGrids,
    painted: Set[TileKey],
    frozen: Set[TileKey] = frozenset(),
    within: TileRect | None = None,
) -> Cuts:
    """Return what the courses and the holes on the `painted` tiles cut out.

    `read` gives tiles as plain grids. `frozen` ones keep their cuts, and get no others.
    """
    placed = _place_hollows(world, courses)
    whole, masks, insets = within or TileRect.of(world), dict[TileKey, Array](), []
    keys = around(set(painted).union(frozen, *(tiles for _, tiles in placed))) & set(whole.keys)
    for group in map(set, connected_groups(keys)):
        own = [hollow for hollow, tiles in placed if tiles & group]
        rect, tiles = TileRect.enclosing(group, whole.resolution), read(group)
        ground = Ground(world, rect, tiles, frozen, _choose_step(world))
        shapes = (tuple(np.asarray(values).tobytes() for values in hollow) for hollow in own)
        build = partial(build_inset, ground, own)
        cut, inset = _BUILT.recall((*shapes, ground.compute_stamp()), build)
        masks |= {key: mask for key in tiles if (mask := cut[rect.window(key)]).any()}
        insets.append(inset)
    return Cuts(masks, join_insets(insets))
