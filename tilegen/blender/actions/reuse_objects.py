"""Passing a terrain's objects on to its next record."""

import bpy
from bpy.types import Collection, Material, Mesh, Object, Scene

from ...geometry.tile_rect import tile_centre, tile_name
from ...numerics.arrays import TileKey, translation
from ..data import journal
from ..data import mesh as meshes
from ..data.outcome import name_in_warning
from ..data.record import PROPERTY, TerrainRecord, store_record
from ..data.tile import Tile, create_collection, release_object, remove_objects
from ..data.transforms import place
from ..data.user_data import has_additions
from ..terrain.overlays import carry_overlays
from ..terrain.spares import keep_spares
from ..terrain.terrain import SceneTerrain
from .carry_over import has_edited_uvs


def _find_collection(scene: Scene, old: SceneTerrain | None) -> Collection:
    """Return the collection for new tiles: the old terrain's, an emptied one, or a new one."""
    if old and (ground := [tile.obj for tile in old.placed.values()] + old.joined):
        return ground[0].users_collection[0]
    for collection in scene.collection.children_recursive:
        if collection.get(PROPERTY) == "terrain" and not collection.objects:
            return collection
    return create_collection(scene.collection, "Terrain")


def find_worked_on(old: SceneTerrain, keys: list[TileKey]) -> set[TileKey]:
    """Return those of these tiles that the user locked, edited or added something to."""
    added = (key for key in keys if has_additions(old.placed[key].obj, has_edited_uvs(old, key)))
    return {*old.find_locked(keys), *old.find_edited(keys), *added}


class ObjectReuse:
    """Stores a build's new record, and fits the old terrain's objects to it.

    Create it before any tile is rewritten, and call `finish` after the last.
    """

    def __init__(self, scene: Scene, old: SceneTerrain | None, record: TerrainRecord) -> None:
        self.old, self.record, self._scene = old, record, scene
        self.collection = _find_collection(scene, old)
        self.joined = old.originals if old else []
        # Looked at now, before any tile is rewritten.
        self._strays = old.strays + [o for o in old.joined if o not in self.joined] if old else []
        rows, columns = record.painted.level.shape
        self._outside = [(x, y) for x, y in old.placed if x >= columns or y >= rows] if old else []
        self._worked_on = find_worked_on(old, self._outside) if old else set()
        if old:
            carry_overlays(old, record.frame)
        self.block = store_record(record, old.block if old else None)
        self._blanks: dict[tuple[meshes.Shape, Material | None], Mesh] = {}

    def make_mesh(self, key: TileKey, material: Material | None = None) -> Mesh:
        """Return a new mesh of this tile's shape, copied from a cached blank."""
        shape = self.record.world.tile_shape(key)
        if (shape, material) not in self._blanks:
            blank = meshes.create_tile_mesh(shape, self.record.settings.resolution + 1)
            if material:  # adding it to each copy would look at every object each time
                blank.materials.append(material)
            self._blanks[shape, material] = blank
        return self._blanks[shape, material].copy()

    def claim(self, obj: Object, key: TileKey) -> Tile:
        """Make the object a tile of the new record, and put it in its place."""
        tile = Tile.claim(obj, key, self.block, self.record.stage)
        centre = tile_centre(key, self.record.settings.tile_size)
        place(obj, self.record.frame @ translation(centre))
        return tile

    def add_tile(self, key: TileKey, material: Material | None = None) -> Tile:
        """Create a tile's object, whose vertices are yet to be placed."""
        obj = bpy.data.objects.new(tile_name(key), self.make_mesh(key, material))
        obj.data.name = tile_name(key)
        self.collection.objects.link(obj)
        return self.claim(obj, key)

    def finish(self) -> list[str]:
        """Remove the tiles that the map no longer has, release strays, and return warnings.

        Tiles that hold work of the user's are kept outside the map.
        """
        journal.remove(self._blanks.values())
        warnings = self._clear_old_objects(self.old) if self.old else []
        keep_spares(self._scene)
        return warnings

    def _clear_old_objects(self, old: SceneTerrain) -> list[str]:
        gone = [old.placed[key].obj for key in self._outside if key not in self._worked_on]
        remove_objects(gone, frees_names=False)
        released = [] if old.has_twin else self._strays
        for obj in released:
            release_object(obj)
        kept = [old.placed[key].obj for key in self._worked_on]
        warnings = name_in_warning("Outside the map, but kept for your work on them", kept)
        reason = "Copied or out of place, so no longer part of the terrain"
        return warnings + name_in_warning(reason, released)
