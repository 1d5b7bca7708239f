"""The user's own objects on the terrain, as export meshes."""

from collections.abc import Collection, Iterable

import numpy as np
from bpy.types import Object

from ...export.mesh_data import ExportMesh
from ...export.names import safe_name
from ...numerics.arrays import Array, TileKey, translation
from ..data.outcome import list_names
from ..data.transforms import get_shown_matrix, to_metres
from ..promises.scenery import Scenery, is_marker
from .model_parts import ModelReader
from .properties import read_properties

_UNRENDERED_WITHOUT_FACES = "EMPTY", "ARMATURE", "LATTICE", "CAMERA", "CURVE"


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
    """Reads the scenery of some tiles, and notes what it had to leave out."""

    def __init__(self, scenery: Scenery, reader: ModelReader) -> None:
        self._on_tile, self._reader = scenery.on_tile, reader
        self._meshes: dict[object, ExportMesh] = {}
        self._faceless: set[Object] = set()

    def _read_mesh(self, obj: Object, shape: Array) -> ExportMesh:
        """Return an object's export mesh, read once for all its linked duplicates."""
        same = obj if obj.modifiers else obj.instance_collection or obj.data or obj
        shared = same, *(slot.material for slot in obj.material_slots), shape.round(5).tobytes()
        if shared not in self._meshes:
            taken = [mesh.name for mesh in self._meshes.values()]
            moved = [part.moved(shape) for part in self._reader.read(obj, alone=True)]
            self._meshes[shared] = ExportMesh(safe_name(f"object {obj.name}", "", taken), moved)
        return self._meshes[shared]

    def __call__(self, keys: Iterable[TileKey]) -> list[ExportMesh]:
        placed: dict[ExportMesh, list[tuple[Array, Object]]] = {}
        for obj in (obj for key in sorted(keys) for obj in self._on_tile.get(key, ())):
            matrix, shape = to_metres() @ get_shown_matrix(obj), np.eye(4)
            if not is_marker(obj):
                matrix, shape = _split_matrix(matrix)
            if (mesh := self._read_mesh(obj, shape)).parts or is_marker(obj):
                placed.setdefault(mesh, []).append((matrix, obj))
            elif obj.type not in _UNRENDERED_WITHOUT_FACES:
                self._faceless.add(obj)
        return [
            ExportMesh(
                mesh.name,
                mesh.parts,
                np.array([matrix for matrix, _ in own]),
                True,
                [read_properties(obj)[0] for _, obj in own],
            )
            for mesh, own in placed.items()
        ]

    def list_warnings(self, keys: Collection[TileKey]) -> list[str]:
        """Name what is seen on these tiles but was not exported, or not as it is seen."""
        exported = [obj for key in keys for obj in self._on_tile.get(key, ())]
        emitting = [
            o for o in exported if o.particle_systems or o.instance_type in ("VERTS", "FACES")
        ]
        moving = [obj for obj in exported if obj.animation_data and obj.animation_data.action]
        private = [obj for obj in exported if read_properties(obj)[1]]
        reasons = {
            "An export holds only faces, so these are left out": list(self._faceless),
            "Exported without their particles": emitting,
            "Exported as they stand in this frame, without their animation": moving,
            "Exported without the custom properties that hold a path or data": private,
        }
        return [f"{why}: {list_names(objects)}" for why, objects in reasons.items() if objects]
