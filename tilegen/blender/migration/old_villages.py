"""The villages that 0.1 and 0.2 saved: houses among a tile's items, and lanes painted on it.

Nothing can lay them out again, so they are kept as they are until their town is regenerated.
"""

from collections.abc import Set
from dataclasses import replace

from bpy.types import Mesh, Text

from ...features.towns import list_towns
from ...land.stage import Stage
from ...look.channels import LANE
from ...maps.painted import PaintedMaps
from ...maps.world import OldTowns, World
from ...numerics.arrays import TileKey, around
from ..data import attributes, journal, layers
from ..data.record import TerrainRecord, store_record
from ..features.stored import read_courses
from ..terrain.terrain import SceneTerrain


def note_old_towns(block: Text, record: TerrainRecord) -> PaintedMaps:
    """Return the record's maps with the towns that have villages."""
    if record.stage < Stage.BLUR:
        return record.painted
    tiles = frozenset(key for town in list_towns(record.world) for key in town.tiles)
    drawn, courses = {e.name for e in record.world.features}, read_courses(block).courses
    links = {k: v.feature.points for k, v in courses.items() if k.startswith("town link ")}
    links = {name: points for name, points in links.items() if name not in drawn}
    return replace(record.painted, old_towns=OldTowns(tiles, links))


def keep_lanes(mesh: Mesh) -> None:
    """Have a tile's lanes carried through every rebuild, as an attribute of the user's is."""
    layers.disown_layer(mesh, LANE)


def forget_old_lanes(terrain: SceneTerrain, world: World) -> None:
    """Wipe out the lanes of those old villages that a new world no longer has."""
    gone = around(terrain.record.world.old_towns.tiles - world.old_towns.tiles)
    gone -= terrain.find_locked(gone)
    for key, tile in terrain.find_intact(gone).items():
        if key not in world.old_towns.tiles and LANE in tile.mesh.attributes:
            tile.unshare()
            attributes.remove(tile.mesh, LANE)
        journal.note_reshaped(tile.mesh)


def give_up_old_towns(terrain: SceneTerrain, keys: Set[TileKey]) -> SceneTerrain:
    """Return the terrain with no old village on these tiles, so that Update grows new ones."""
    record, old = terrain.record, terrain.record.world.old_towns
    if not old.tiles & keys:
        return terrain
    painted = replace(record.painted, old_towns=old._replace(tiles=old.tiles - keys))
    forget_old_lanes(terrain, (record := replace(record, painted=painted)).world)
    store_record(record, terrain.block)
    return terrain.read_again()
