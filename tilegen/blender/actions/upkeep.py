"""Putting a terrain in order before it is worked on or read, after what Blender did to it."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress

import bpy
from bpy.types import Context, Object, Scene

from ...errors import InputError
from ...geometry.seams import open_borders
from ...land.stage import Stage
from ...steps import Steps, finish
from ..data import journal
from ..data.outcome import Outcome
from ..data.tile import get_block, is_joined, list_parked
from ..migration.belongings import share_out_maps
from ..migration.terrains import list_old_terrains, migrate_terrains
from ..project.panel_settings import follow_moved_folder
from ..terrain.edits import close_edits, close_sculpted
from ..terrain.finding import check_changeable, check_scale, is_linked, require_terrain
from ..terrain.join import unlink
from ..terrain.old_normals import adopt_normals
from ..terrain.reader import TerrainReader
from ..terrain.selection import enter_object_mode, list_objects_in_mode
from ..terrain.settling import find_unwatered, note_flattened
from ..terrain.spares import keep_spares, restore_records
from ..terrain.terrain import SceneTerrain
from .action import follow_reshaped_tiles


def mend_sculpted_tiles(scene: Scene, objects: Iterable[Object]) -> bool:
    """Close the borders around objects that were just sculpted. Return whether any were."""
    by_terrain: dict[object, list[Object]] = {}
    for obj in objects:
        if (block := get_block(obj)) and not is_linked(obj):
            by_terrain.setdefault(block, []).append(obj)
    terrains = ((SceneTerrain(scene, b, tiles[0]), tiles) for b, tiles in by_terrain.items())
    mended = [
        close_sculpted(terrain, tiles) or note_flattened(terrain, terrain.get_keys(tiles))
        for terrain, tiles in terrains
    ]
    return any(mended)


def hide_appended_tiles(scene: Scene) -> bool:
    """Hide again the separate tiles that Blender links into the scene with an appended join."""
    if ".joined " not in "".join(bpy.data.objects.keys()):
        return False
    tiles = {tile.obj for obj in scene.objects if is_joined(obj) for tile in list_parked(obj)}
    shown = [obj for obj in scene.objects if obj in tiles and not is_linked(obj)]
    for obj in shown:
        unlink(obj, obj.users_collection)
    return bool(shown)


def prepare_scene(context: Context) -> None:
    """Within an action, return to Object Mode and mend what was sculpted, appended or deleted."""
    sculpted = list_objects_in_mode(context)
    enter_object_mode(context)
    restore_records(context.scene)
    migrate_terrains()
    hide_appended_tiles(context.scene)
    mend_sculpted_tiles(context.scene, sculpted)


def tidy_scene() -> Steps[Outcome]:
    """Run `prepare_scene` alone, as an action of its own."""
    yield from ()
    prepare_scene(bpy.context)
    return Outcome("")


def require_closed_terrain(context: Context) -> SceneTerrain:
    """Return the terrain for reading, with its borders and water mended after any sculpting.

    A tile that was moved as an object stays apart, since it may yet be moved back.
    """
    terrain = require_terrain(context, read_only=True)
    check_scale(terrain)
    if terrain.record.stage < Stage.STITCH or terrain.block.library:
        return terrain
    reader = TerrainReader(terrain)
    grids = set(reader.find_grids(reader.holders))
    grids -= {key for key, tile in terrain.placed.items() if terrain.get_move(tile) is not None}
    keys = open_borders({key: reader.read_points(key) for key in grids})
    if not any(map(is_linked, terrain.members[:1])):
        keys |= find_unwatered(terrain, grids).keys()
    if keys:
        check_changeable(terrain.members)
        with nullcontext() if journal.is_open() else journal.transaction():
            close_edits(terrain, keys, allowed=grids)
            for joined in terrain.find_joined(keys):
                journal.note_reshaped(joined.data)
            finish(follow_reshaped_tiles(context.scene))
        return terrain.read_again()  # its water's objects may have come or gone
    return terrain


def adapt_opened_file() -> None:
    """Fit a file that was just opened to its folder, to this release and to this Blender."""
    with suppress(InputError):  # the file is from a newer tilegen; every action will say so
        share_out_maps(list_old_terrains())
        follow_moved_folder()
        migrate_terrains(is_opened=True)
    for scene in bpy.data.scenes:
        keep_spares(scene)
    adopt_normals(obj for obj in bpy.data.objects if get_block(obj))
