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
from ..scatter.models import parts
from ..terrain.terrain import SceneTerrain
from .model_parts import ModelReader

_OUR_MARKS = PROPERTY, SCATTER_KEY, FEATURE, PROFILE


def _rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
        for child in layer.children:
            yield from _rendered(child)


def _split(matrix: Array) -> tuple[Array, Array]:
    """Return a node's matrix, and what the mesh must take in itself.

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

    A family goes with the tile under its eldest, so that no chunk holds half a castle.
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
        shown, ground = set(_rendered(bpy.context.view_layer.layer_collection)), {*terrain.members}
        cutters = {
            target
            for obj in (*terrain.members, *terrain.bystanders)
            for each in obj.modifiers
            if each.type == "BOOLEAN"
            for target in list_targets(each)
        }
        for obj in sorted(shown.intersection(terrain.bystanders) - cutters, key=lambda e: e.name):
            lineage = [obj, *list_ancestors(obj)]
            if any(mark in obj for mark in _OUR_MARKS) or any(e in scattered for e in lineage):
                continue
            if held := [each for each in lineage if KEPT in each or each.parent in ground]:
                self._on_tile.setdefault(self._key(held[-1]), []).append(obj)
            elif parts(obj):
                self._loose.append(obj)

    def _key(self, obj: Object) -> TileKey:
        """Return the tile under an object, or the nearest if it hangs over the map's edge."""
        world, (x, y) = (
            self._terrain.record.world,
            self._terrain.find_key(get_shown_matrix(obj)[:3, 3]),
        )
        return min(max(x, 0), world.columns - 1), min(max(y, 0), world.rows - 1)

    def _mesh(self, obj: Object, shape: Array) -> ExportMesh:
        """Return an object's export mesh, read once for all its linked duplicates."""
        same = obj if obj.modifiers else obj.instance_collection or obj.data
        shared = same, *(slot.material for slot in obj.material_slots), shape.round(5).tobytes()
        if shared not in self._meshes:
            taken = [each.name for each in self._meshes.values()]
            own = [part.moved(shape) for part in self._reader.read(obj, alone=True)]
            self._meshes[shared] = ExportMesh(safe_name(f"object {obj.name}", "", taken), own)
        return self._meshes[shared]

    def __call__(self, keys: Iterable[TileKey]) -> list[ExportMesh]:
        found: dict[ExportMesh, list[Array]] = {}
        for obj in (obj for key in sorted(keys) for obj in self._on_tile.get(key, ())):
            matrix, shape = _split(get_shown_matrix(obj))
            if (mesh := self._mesh(obj, shape)).parts:
                found.setdefault(mesh, []).append(matrix)
            elif obj.type not in ("EMPTY", "ARMATURE", "LATTICE"):
                self._faceless.add(obj)
        return [ExportMesh(m.name, m.parts, np.array(own), True) for m, own in found.items()]

    def _is_over(self, obj: Object, keys: Collection[TileKey]) -> bool:
        """Return whether its middle is over these tiles. Blender's first cube is on a corner."""
        middle = transformed(get_shown_matrix(obj), np.mean(obj.bound_box, axis=0))
        return all(
            self._terrain.find_key(middle + np.array([e, -e, 0])) in keys for e in (-0.1, 0.1)
        )

    def warnings(self, keys: Collection[TileKey]) -> list[str]:
        """Name what is seen on these tiles but was not exported, or not as it is seen."""
        own = [obj for key in keys for obj in self._on_tile.get(key, ())]
        moving = [obj for obj in own if obj.animation_data and obj.animation_data.action]
        said = (
            (
                "Not exported, since they are neither kept on the ground nor parented to a tile",
                [obj for obj in self._loose if self._is_over(obj, keys)],
            ),
            ("An export holds only faces, so these are left out", list(self._faceless)),
            ("Exported without their particles", [obj for obj in own if obj.particle_systems]),
            ("Exported as they stand in this frame, without their animation", moving),
        )
        return [f"{reason}: {list_names(objects)}" for reason, objects in said if objects]
