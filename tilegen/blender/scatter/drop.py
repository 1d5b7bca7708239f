"""The user's own objects: dropping them onto the ground, and keeping them there."""

from collections.abc import Collection

import numpy as np
from bpy.types import Object

from ...errors import InputError
from ...geometry.tile_rect import TileRect
from ...numerics.arrays import Array, TileKey
from ...query.tile_meshes import TiledTerrain
from ..data import journal
from ..data.family import list_ancestors
from ..data.models import read_outline
from ..data.outcome import Outcome, count, name_in_warning
from ..data.tile import SCATTER_KEY, get_block
from ..data.transforms import get_matrix, place
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain

KEPT = "tilegen_above_ground"
"""The property of an object that stays on the ground: its origin's height above it, in metres."""
_SUNK = np.array([0, 0, 1])
"""How far an origin may lie under a cave's floor, and still belong to that."""


class Floors:
    """A cave's floor or the topmost ground, read for a few tiles at a time."""

    def __init__(self, terrain: SceneTerrain) -> None:
        self._terrain_reader, self._near = TerrainReader(terrain), dict[TileKey, TiledTerrain]()

    def _read_near(self, point: Array) -> TiledTerrain:
        reader, world = self._terrain_reader, self._terrain_reader.world
        last_tile = world.columns - 1, world.rows - 1
        x, y = np.clip(reader.terrain.find_key(point), 0, last_tile).tolist()
        if (x, y) not in self._near:
            rect = TileRect(x, y, 1, 1, world.settings.resolution).widened(1, world)
            self._near[x, y] = reader.read_ground(rect)
        return self._near[x, y]

    def is_roofed(self, point: Array) -> bool:
        """Return whether a point lies in a cave or a tunnel."""
        top, floor = self._read_near(point).elevation(*point[:2]), self.find_height(point)
        return floor is not None and bool(top > floor + _SUNK[2])

    def find_height(self, point: Array) -> float | None:
        ground = self._read_near(point)
        # Within rock, what lies below is nothing, or the back of a roof.
        is_free = ground.normal(*point + _SUNK)[2] > 0
        height = float(ground.elevation(*(point + _SUNK if is_free else point[:2])))
        return None if np.isnan(height) else height


def _stand_on_ground(obj: Object, floor: Floors, height: float) -> bool:
    """Move an object's origin to `height` above the ground. Return False if there is none."""
    matrix = get_matrix(obj)
    if (ground := floor.find_height(matrix[:3, 3])) is None:
        return False
    if abs(matrix[2, 3] - ground - height) > 1e-3:
        matrix[2, 3] = ground + height
        place(obj, matrix)
    return True


def _pick_users_objects(selected: list[Object]) -> list[Object]:
    """Return the selected objects that are neither part of a terrain nor carried by another."""
    objects = {o for o in selected if not (get_block(o) or SCATTER_KEY in o or o.library)}
    if not objects:
        raise InputError("No object of yours is selected. Select those to put on the ground.")
    return [
        obj for obj in selected if obj in objects and not objects.intersection(list_ancestors(obj))
    ]


def drop_objects(
    terrain: SceneTerrain, selected: list[Object], keep: bool, by_origin: bool
) -> Outcome:
    """Put the selected objects on the ground, by their lowest points or by their origins.

    With `keep`, they follow later changes of the ground.
    """
    floor, missed, objects = Floors(terrain), [], _pick_users_objects(selected)
    for obj in objects:
        heights = np.empty(0) if by_origin else read_outline(obj)[:, 2]
        height = -float(heights.min()) if len(heights) else 0.0
        if not _stand_on_ground(obj, floor, height):
            missed.append(obj)
        elif keep or KEPT in obj:
            journal.set_property(obj, KEPT, height if keep else None)
    warnings = name_in_warning("Not over the terrain, so left alone", missed)
    what = f"Put {count(len(objects) - len(missed), 'object')} on the ground"
    return Outcome(f"{what}, to stay there" if keep else what, warnings)


def keep_on_ground(terrain: SceneTerrain, keys: Collection[TileKey]) -> None:
    """Put the objects marked `KEPT` back on the ground, after these tiles have changed."""
    kept = [obj for obj in terrain.bystanders if KEPT in obj and not obj.library]
    if kept:
        floor = Floors(terrain)
        for obj in sorted(kept, key=lambda obj: len(list_ancestors(obj))):
            if terrain.find_key(get_matrix(obj)[:3, 3]) in keys:
                _stand_on_ground(obj, floor, obj[KEPT])
