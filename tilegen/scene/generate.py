"""Building a terrain up to a stage, in place of the one that stands."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Scene

from ..arrays import Key, around
from ..maps.world import World
from ..steps import Progress, Steps
from ..surface.plan import Plan, plan
from ..surface.region import local_points, tile_centre
from ..surface.seams import with_open_borders
from ..surface.stages import Stage
from . import mesh as meshes
from .borders import mend
from .handwork import Handwork, gather_handwork
from .join import originals, parked, split_for_rebuild
from .material import Materials
from .outcome import Outcome, count, left_alone, list_names
from .record import PROPERTY, Record, store_record
from .terrain import SceneTerrain
from .tile import Tile, place, release, remove_objects, tile_name, translation
from .water import write_water


def _collection(scene: Scene, old: SceneTerrain | None) -> Collection:
    if old and (ground := [tile.obj for tile in old.placed.values()] + old.joined):
        return ground[0].users_collection[0]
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
        self.still_joined = originals(old) if old else []
        self.strays = (
            old.strays + [obj for obj in old.joined if obj not in self.still_joined] if old else []
        )
        self.block = store_record(record)
        self.collection = _collection(scene, old)
        self.materials = Materials(record.world)
        resolution = self.settings.resolution
        self.blank = meshes.quad_mesh("blank", (resolution + 1) ** 2, meshes.grid_quads(resolution))
        self.spare: list[Mesh] = [self.blank]

    def _object(self, key: Key) -> Object:
        if not (self.old and key in self.old.tiles):
            obj = bpy.data.objects.new(tile_name(key), self.blank.copy())
            obj.data.name = tile_name(key)
            self.collection.objects.link(obj)
            return obj
        tile = self.old.tiles[key]
        self.old.put_back(tile)
        if self.old.settings.resolution != self.settings.resolution:
            self.spare += meshes.replace_mesh(tile.obj, self.blank.copy())
        return tile.obj

    def write(self, key: Key, planned: Plan, handwork: Handwork) -> None:
        settings, world = self.settings, self.record.world
        tile = Tile.claim(self._object(key), key, self.block, self.record.stage)
        tile.set_history(handwork.histories.get(key, ()))
        place(tile.obj, self.record.frame @ translation(tile_centre(key, settings.tile_size)))
        points = local_points(planned.generated[key], settings.tile_size)
        if key in handwork.edits:
            points += handwork.edits[key]
        mesh = tile.mesh
        meshes.write_heights(mesh, meshes.BASE, planned.base[key])
        meshes.write_heights(mesh, meshes.GENERATED, planned.generated[key])
        # The user may have unwrapped it, so UVs that still fit the map are left as they are.
        resized = self.old is not None and self.old.record.world.level.shape != world.level.shape
        if resized or meshes.UV not in mesh.uv_layers:
            meshes.write_uvs(mesh, key, (world.columns, world.rows), settings.resolution)
        normals = planned.normals(key)
        layers = planned.layers(key, normals)
        meshes.write_layers(mesh, layers)
        self.materials.assign(mesh, layers)
        meshes.write_points(mesh, points)
        meshes.write_normals(mesh, normals)

    def retire_old(self, handwork: Handwork) -> list[Object]:
        """Remove tiles that the map no longer has. Returns those that were kept for their edits."""
        kept, gone = [], []
        if old := self.old:
            for key, tile in old.placed.items():
                if self.record.world.contains(key):
                    tile.obj[PROPERTY]["terrain"] = self.block
                elif key in handwork.edits or key not in old.tiles:
                    kept.append(tile.obj)
                else:
                    gone.append(tile.obj)
            for obj in self.still_joined:
                obj[PROPERTY]["terrain"] = self.block
            # A copy of the whole terrain lives on as a terrain; single copies become plain objects.
            if len(self.strays) > max(len(old.placed) / 2, 1):
                self.strays = []
        for obj in kept + self.strays:
            release(obj)
        remove_objects(gone)
        bpy.data.batch_remove(self.spare)
        if old and old.block.users == 0:
            bpy.data.texts.remove(old.block)
        return kept


def _close_edits(terrain: SceneTerrain, edited: list[Key]) -> None:
    """Mend only the borders that are open: blurring the rest again would wear the edits down."""
    if terrain.record.stage >= Stage.STITCH:
        points = {key: terrain.points(key) for key in around(edited) if key in terrain.tiles}
        blur = terrain.settings if terrain.record.stage == Stage.BLUR else None
        mend(terrain, with_open_borders(points), blur)
    terrain.refresh_normals(edited)


def generate(
    scene: Scene, old: SceneTerrain | None, world: World, stage: Stage, keep_edits: bool = True
) -> Steps[Outcome]:
    """Build `world`, whose levels are those painted, up to a stage."""
    old = split_for_rebuild(old) if old else None
    handwork = gather_handwork(old if keep_edits else None, world)
    raised = replace(world, level=handwork.level)
    planned = yield from plan(raised, stage, handwork.histories)

    record = Record(raised, stage, world.level, old.frame if old else np.eye(4))
    writer = _Writer(scene, old, record)
    untouchable = (old.damaged(world.keys) if old else []) + writer.still_joined
    occupied = {tile.key for obj in writer.still_joined for tile in parked(obj)}
    occupied |= old.placed.keys() - old.tiles.keys() if old else set()
    warnings = left_alone(untouchable) + writer.materials.warnings
    for done, key in enumerate(world.keys):
        if done % 16 == 0:
            yield Progress("Writing tiles", done / len(world.keys))
        if key not in occupied:
            writer.write(key, planned, handwork)
    write_water(old, writer.block, writer.collection, planned.land)
    if outside := writer.retire_old(handwork):
        warnings.append(f"Outside the map, but kept for their edits: {list_names(outside)}")

    message = f"Built {count(len(world.keys))} ({world.columns} x {world.rows})"
    if edited := [key for key in handwork.edits if world.contains(key)]:
        _close_edits(SceneTerrain(scene, writer.block), edited)
        message += f", keeping hand edits on {count(len(edited))}"
    return Outcome(message, warnings)
