"""Building a terrain up to a stage, in place of the one that stands."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Scene, Text

from ..arrays import Key, around
from ..maps.world import World
from ..steps import Progress, Steps
from ..surface.plan import Plan, plan
from ..surface.region import local_points, tile_centre
from ..surface.stages import Stage
from ..surface.variants import Variant
from . import mesh as meshes
from .borders import mend
from .handwork import Handwork, gather_handwork
from .join import split_all
from .material import ground_material
from .record import PROPERTY, Record, store_record
from .terrain import Outcome, SceneTerrain, count, left_alone, list_names
from .tile import Tile, place, tile_name, translation


def _collection(scene: Scene, old: SceneTerrain | None) -> Collection:
    if old and old.members:
        return old.members[0].users_collection[0]
    for collection in scene.collection.children_recursive:
        if collection.get(PROPERTY) == "terrain" and not collection.objects:
            return collection
    collection = bpy.data.collections.new("Terrain")
    collection[PROPERTY] = "terrain"
    scene.collection.children.link(collection)
    return collection


class _Writer:
    """Writes a plan into the old tiles' objects where there are some, and new ones elsewhere."""

    def __init__(self, scene: Scene, old: SceneTerrain | None, record: Record) -> None:
        self.old, self.record, self.settings = old, record, record.world.settings
        self.block = store_record(record)
        self.collection = _collection(scene, old)
        self.old_types = [kind.name for kind in old.record.world.types] if old else []
        resolution = self.settings.resolution
        self.blank = meshes.quad_mesh("blank", (resolution + 1) ** 2, meshes.grid_quads(resolution))
        self.blank.materials.append(ground_material())
        self.spare: list[Mesh | Object | Text] = [self.blank]

    def _object(self, key: Key) -> Object:
        if not (self.old and key in self.old.tiles):
            obj = bpy.data.objects.new(tile_name(key), self.blank.copy())
            obj.data.name = tile_name(key)
            self.collection.objects.link(obj)
            return obj
        tile = self.old.tiles[key]
        self.old.put_back(tile)
        if self.old.settings.resolution != self.settings.resolution:
            self._replace_mesh(tile.obj)
        return tile.obj

    def _replace_mesh(self, obj: Object) -> None:
        old, new = obj.data, self.blank.copy()
        new.materials.clear()
        for material in old.materials:
            new.materials.append(material)
        obj.data = new
        if old.users == 0:
            name, old.name = old.name, "replaced"
            new.name = name
            self.spare.append(old)

    def write(self, key: Key, planned: Plan, handwork: Handwork) -> None:
        settings, world = self.settings, self.record.world
        tile = Tile.claim(self._object(key), key, self.block, planned.variants.get(key, Variant()))
        place(tile.obj, self.record.frame @ translation(tile_centre(key, settings.tile_size)))
        points = local_points(planned.generated[key], settings.tile_size)
        if key in handwork.edits:
            points += handwork.edits[key]
        mesh = tile.mesh
        meshes.write_heights(mesh, meshes.BASE, planned.base[key])
        meshes.write_heights(mesh, meshes.GENERATED, planned.generated[key])
        meshes.write_uvs(mesh, key, (world.columns, world.rows), settings.resolution)
        meshes.write_layers(mesh, planned.layers(key), self.old_types)
        meshes.write_points(mesh, points)
        meshes.write_normals(mesh, planned.normals(key))

    def retire_old(self, handwork: Handwork) -> list[Object]:
        """Remove tiles that the map no longer has. Returns those that were kept for their edits."""
        kept = []
        if old := self.old:
            for key, tile in old.placed.items():
                if self.record.world.contains(key):
                    tile.obj[PROPERTY]["terrain"] = self.block
                elif key in handwork.edits or key not in old.tiles:
                    del tile.obj[PROPERTY]
                    kept.append(tile.obj)
                else:
                    self.spare += [tile.obj, tile.mesh] if tile.mesh.users == 1 else [tile.obj]
            for obj in old.joined:
                obj[PROPERTY]["terrain"] = self.block
        bpy.data.batch_remove(self.spare)
        if old and old.block.users == 0:
            bpy.data.texts.remove(old.block)
        return kept


def generate(
    scene: Scene, old: SceneTerrain | None, world: World, stage: Stage, keep_edits: bool = True
) -> Steps[Outcome]:
    """Build `world`, whose levels are those painted, up to a stage."""
    occupied: set[Key] = set()
    if old:
        old, occupied = split_all(old)
        occupied |= old.placed.keys() - old.tiles.keys()
    handwork = gather_handwork(old if keep_edits else None, world)
    raised = replace(world, level=handwork.level)
    planned = yield from plan(raised, stage, handwork.variants)

    record = Record(raised, stage, world.level, old.frame if old else np.eye(4))
    warnings = left_alone(old.damaged(world.keys) + old.joined) if old else []
    writer = _Writer(scene, old, record)
    for done, key in enumerate(world.keys):
        if done % 16 == 0:
            yield Progress("Writing tiles", done / len(world.keys))
        if key not in occupied:
            writer.write(key, planned, handwork)
    if outside := writer.retire_old(handwork):
        warnings.append(f"Outside the map, but kept for their edits: {list_names(outside)}")

    message = f"Built {count(len(world.keys))} ({world.columns} x {world.rows})"
    if edited := [key for key in handwork.edits if world.contains(key)]:
        terrain = SceneTerrain(scene, writer.block)
        if stage >= Stage.STITCH:
            mend(terrain, around(edited), world.settings if stage == Stage.BLUR else None)
        terrain.refresh_normals(edited)
        message += f", keeping hand edits on {count(len(edited))}"
    return Outcome(message, warnings)
