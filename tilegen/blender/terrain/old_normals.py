"""Normals in a file that was saved by a Blender on the other side of 4.5."""

from collections.abc import Iterable

from bpy.types import Object

from ..data import mesh as meshes
from ..data.record import PROPERTY
from .refining import grids_of


def _reads_free_normals(obj: Object) -> bool:
    """Return whether it has a modifier of tilegen's, as those from 4.5 on read the attribute."""
    return any(PROPERTY in (getattr(each, "node_group", None) or ()) for each in obj.modifiers)


def adopt_normals(objects: Iterable[Object]) -> None:
    """Store the tiles' normals again in the form that this Blender needs, where they are not."""
    for obj in objects:
        for mesh in (obj.data, *grids_of([obj.data])):  # a refined tile may become its grid again
            is_free = meshes.has_free_normals(mesh)
            if mesh.library or obj.mode != "OBJECT" or is_free == meshes.FREE_NORMALS:
                continue
            if is_free or (mesh.has_custom_normals and _reads_free_normals(obj)):
                meshes.write_normals(mesh, meshes.vertex_normals(mesh))
