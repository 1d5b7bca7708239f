"""Converting normals between the two forms in which Blender stores them, before and from 4.5."""

from collections.abc import Iterable

from bpy.types import Object

from ..data import mesh as meshes
from ..data.tile import get_mark
from .refining import get_kept_grids


def adopt_normals(objects: Iterable[Object]) -> None:
    """Store the tiles' normals again in the form that this Blender needs, where they are not."""
    for obj in objects:
        # A refined tile may become its grid again.
        for mesh in (obj.data, *get_kept_grids([obj.data])):
            is_free = meshes.has_free_normals(mesh)
            if mesh.library or obj.mode != "OBJECT" or is_free == meshes.FREE_NORMALS:
                continue
            # Blender 4.5 shades with the older form too, but our modifiers read only the newer.
            if is_free or (mesh.has_custom_normals and any(map(get_mark, obj.modifiers))):
                meshes.write_normals(mesh, meshes.read_vertex_normals(mesh))
