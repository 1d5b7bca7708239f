"""The user's own objects on the terrain, as export meshes."""

from collections.abc import Collection, Iterable, Iterator

import bpy
import numpy as np
from bpy.types import LayerCollection, Object

from ...export.mesh_data import ExportMesh
from ...export.names import safe_name
from ...numerics.arrays import Array, TileKey, transformed, translation
from ..data.family import list_ancestors
from ..data.feature_curve import FEATURE
from ..data.outcome import list_names
from ..data.record import PROPERTY
from ..data.tile import SCATTER_KEY
from ..data.transforms import get_shown_matrix
from ..data.user_data import list_targets
from ..playtest.profiles import PROFILE
from ..scatter.drop import KEPT
from ..scatter.models import list_parts
from ..terrain.terrain import SceneTerrain
from .model_parts import ModelReader

_OUR_MARKS = PROPERTY, SCATTER_KEY, FEATURE, PROFILE


def _list_rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
        for child in layer.children:
            yield from _list_rendered(child)


def _split_matrix(matrix: Array) -> tuple[Array, Array]:
    """Split a matrix into one for the exported node, and one to apply to the mesh's vertices.

    A node cannot hold shear, and engines' collision cannot be mirrored or scaled unequally.
    """
    turn, sizes, before = np.linalg.svd(matrix[:3, :3])
    if np.ptp(sizes) < 1e-5 * sizes[0] and np.linalg.det(matrix) > 0:
        return matrix, np.eye(4)
    shape = np.eye(4)  # never quite flat, or it would have no normals
    shape[:3, :3] = turn * np.maximum(sizes, 1e-6 * max(sizes[0], 1)) @ before
    return translation(matrix[:3, 3]), shape


class OwnObjects:
    """The rendered objects that are kept on the ground or parented to a tile, and their children.

    Children are exported with the tile under their topmost such parent, so that no chunk holds half
    a castle.
    """

    def __init__(
        self, terrain: SceneTerrain, reader: ModelReader, scattered: Collection[Object]
    ) -> None:
        """`scattered` are the models and the items made real, which the scatter exports."""
        self._terrain, self._reader = terrain, reader
        self._on_tile: dict[TileKey, list[Object]] = {}
        self._loose: list[Object] = []
        self._meshes: dict[object, ExportMesh] = {}
        self._faceless: set[Object] = set()
        shown = set(_list_rendered(bpy.context.view_layer.layer_collection))
        ground = set(terrain.members)
        modifiers = (m for obj in (*terrain.members, *terrain.bystanders) for m in obj.modifiers)
        cutters = {target for m in modifiers if m.type == "BOOLEAN" for target in list_targets(m)}
        for obj in sorted(shown.intersection(terrain.bystanders) - cutters, key=lambda o: o.name):
            lineage = [obj, *list_ancestors(obj)]
            if any(mark in obj for mark in _OUR_MARKS) or any(o in scattered for o in lineage):
                continue
            if held := [link for link in lineage if KEPT in link or link.parent in ground]:
                self._on_tile.setdefault(self._find_tile_under(held[-1]), []).append(obj)
            elif list_parts(obj):
                self._loose.append(obj)

    def _find_tile_under(self, obj: Object) -> TileKey:
        """Return the tile under an object, or the nearest if it hangs over the map's edge."""
        world = self._terrain.record.world
        x, y = self._terrain.find_key(get_shown_matrix(obj)[:3, 3])
        return min(max(x, 0), world.columns - 1), min(max(y, 0), world.rows - 1)

    def _read_mesh(self, obj: Object, shape: Array) -> ExportMesh:
        """Return an object's export mesh, read once for all its linked duplicates."""
        same = obj if obj.modifiers else obj.instance_collection or obj.data
        shared = same, *(slot.material for slot in obj.material_slots), shape.round(5).tobytes()
        if shared not in self._meshes:
            taken = [mesh.name for mesh in self._meshes.values()]
            moved = [part.moved(shape) for part in self._reader.read(obj, alone=True)]
            self._meshes[shared] = ExportMesh(safe_name(f"object {obj.name}", "", taken), moved)
        return self._meshes[shared]

    def __call__(self, keys: Iterable[TileKey]) -> list[ExportMesh]:
        placed: dict[ExportMesh, list[Array]] = {}
        for obj in (obj for key in sorted(keys) for obj in self._on_tile.get(key, ())):
            matrix, shape = _split_matrix(get_shown_matrix(obj))
            if (mesh := self._read_mesh(obj, shape)).parts:
                placed.setdefault(mesh, []).append(matrix)
            elif obj.type not in ("EMPTY", "ARMATURE", "LATTICE"):
                self._faceless.add(obj)
        return [ExportMesh(m.name, m.parts, np.array(stack), True) for m, stack in placed.items()]

    def _is_over(self, obj: Object, keys: Collection[TileKey]) -> bool:
        """Return whether its middle is well within these tiles, unlike Blender's default cube's."""
        middle = transformed(get_shown_matrix(obj), np.mean(obj.bound_box, axis=0))
        return all(
            self._terrain.find_key(middle + np.array([e, -e, 0])) in keys for e in (-0.1, 0.1)
        )

    def list_warnings(self, keys: Collection[TileKey]) -> list[str]:
        """Name what is seen on these tiles but was not exported, or not as it is seen."""
        exported = [obj for key in keys for obj in self._on_tile.get(key, ())]
        loose = [obj for obj in self._loose if self._is_over(obj, keys)]
        emitting = [obj for obj in exported if obj.particle_systems]
        moving = [obj for obj in exported if obj.animation_data and obj.animation_data.action]
        reasons = {
            "Not exported, since they are neither kept on the ground nor parented to a tile": loose,
            "An export holds only faces, so these are left out": list(self._faceless),
            "Exported without their particles": emitting,
            "Exported as they stand in this frame, without their animation": moving,
        }
        return [f"{why}: {list_names(objects)}" for why, objects in reasons.items() if objects]
