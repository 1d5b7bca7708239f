"""Which promises about play must be measured again, and which a change of ground would break."""

from collections.abc import Mapping, Set
from dataclasses import replace

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...numerics.filters import grow
from ...numerics.polylines import along, divisions
from ...playtest.field import PlayField
from ...playtest.solids import NO_BOXES
from ...query.tile_meshes import TileMesh
from ..common.contract import Verdict
from ..common.course import Course, enclose_line
from ..common.footprints import find_box_tiles, find_tiles_along

_NEAR_METRES = 20  # from which an item may reach a path
_ROAD_QUADS = 2


def may_have_changed(world: World, course: Course, verdict: Verdict, keys: Set[TileKey]) -> bool:
    """Return whether these tiles' new ground or items can matter. A whole way stays whole."""
    if course.kind == "route" and not verdict.met:
        return bool(keys)
    if course.kind == "boundary" or not (verdict.met and verdict.path):
        return bool(keys & find_box_tiles(world, enclose_line(course.line, _NEAR_METRES)))
    line = np.array(verdict.path)[:, :2] @ (1, 1j)
    line = along(line, divisions(line, _NEAR_METRES)) if np.ptp(line) else line
    return bool(keys & find_tiles_along(world, line, _NEAR_METRES))


def raise_ground(field: PlayField, rises: Mapping[TileKey, Array]) -> PlayField:
    """Return it with some tiles reshaped. Roads keep their beds, and items are yet to come."""
    settings = field.world.settings

    def raise_tile(key: TileKey, piece: TileMesh) -> TileMesh:
        places = field.ways[:, :2] / (settings.tile_size, -settings.tile_size) - key
        places = places[((places >= 0) & (places <= 1)).all(axis=1)] * settings.resolution
        is_bed = np.zeros(rises[key].shape, bool)
        is_bed[tuple(np.rint(places).astype(int).T[::-1])] = True
        rise = rises[key] * ~grow(is_bed, _ROAD_QUADS)
        return replace(piece, points=piece.points + rise[..., None] * (0, 0, 1))

    pieces = {k: raise_tile(k, e) for k in rises if (e := field.read_piece(k)) and e.is_grid}
    return replace(
        field,
        read_piece=lambda key: pieces.get(key) or field.read_piece(key),
        read_boxes=lambda key: NO_BOXES if key in pieces else field.read_boxes(key),
    )
