"""Baking the colour of the user's materials on tiles, roads and water, which takes Cycles."""

from collections.abc import Iterator
from contextlib import contextmanager

import bmesh
import bpy
import numpy as np
from bpy.types import ID, Image, Material, Mesh, Object
from mathutils import Matrix

from ...errors import InputError
from ...files.blender_images import rgba_of
from ...geometry.tile_rect import TileRect
from ...numerics.arrays import Array, transformed
from ..data import attributes
from ..data.material_output import find_output
from ..data.mesh import UV, create_mesh, write_points
from ..data.temporary import silence_output
from ..data.transforms import get_matrix
from ..terrain.terrain import SceneTerrain
from .material_values import find_color_source, find_layer_name, is_own

SWATCH_METRES = 8.0
_SWATCH_PIXELS, _MOST_PIXELS, _SAMPLES = (512, 2048), 4096, 4
_TARGET = "tilegen_bake"
_MATT = {"Metallic": 0, "Transmission Weight": 0, "Specular IOR Level": 0, "Alpha": 1}
"""With these, a Principled BSDF's diffuse colour is its base colour."""


def list_own_slots(obj: Object) -> list[int]:
    slots = enumerate(obj.material_slots)
    return [n for n, slot in slots if is_own(slot.material)]


def _copy_for_baking(material: Material, target: Image) -> Material:
    copy = material.copy()
    if not find_output(copy):  # it has no nodes, but a plain colour
        copy.use_nodes = True
        for node in (each for each in copy.node_tree.nodes if each.type == "BSDF_PRINCIPLED"):
            node.inputs[0].default_value = material.diffuse_color
    tree = copy.node_tree
    for node in (each for each in tree.nodes if each.type == "BSDF_PRINCIPLED"):
        for name, value in _MATT.items():
            for link in node.inputs[name].links:
                tree.links.remove(link)
            node.inputs[name].default_value = value
    tree.nodes.active = node = tree.nodes.new("ShaderNodeTexImage")
    node.image = target
    return copy


@contextmanager
def _temporary_data() -> Iterator[list[ID]]:
    made: list[ID] = []
    try:
        yield made
    finally:
        bpy.data.batch_remove(made)


def _bake(mesh: Mesh, matrix: Array, materials: list[Material | None], size: Array) -> Array:
    """Return linear RGBA over the mesh's active UVs, top row first, clear where no face is."""
    with _temporary_data() as made:
        made += [scene := bpy.data.scenes.new(_TARGET), obj := bpy.data.objects.new(_TARGET, mesh)]
        image = bpy.data.images.new(_TARGET, *size.tolist(), alpha=True, float_buffer=True)
        made.append(image)
        for slot, material in enumerate(materials):
            mesh.materials[slot] = copy = material and _copy_for_baking(material, image)
            made += [copy] if copy else []
        scene.collection.objects.link(obj)
        obj.matrix_world, layer = Matrix(matrix.tolist()), scene.view_layers[0]
        scene.unit_settings.scale_length = bpy.context.scene.unit_settings.scale_length
        chosen = {"selected_objects": [obj], "selected_editable_objects": [obj]}
        try:
            scene.render.engine, scene.cycles.samples = "CYCLES", _SAMPLES
            with bpy.context.temp_override(
                scene=scene, view_layer=layer, active_object=obj, **chosen
            ):
                for kind in ("DIFFUSE", "EMIT"):  # what only glows has no diffuse colour
                    image.pixels.foreach_set(np.zeros(4 * size.prod(), np.float32))
                    with silence_output():
                        bpy.ops.object.bake(
                            type=kind, pass_filter={"COLOR"}, margin=1, use_clear=False
                        )
                    if (pixels := rgba_of(image))[..., :3].any():
                        break
        except (RuntimeError, TypeError) as error:
            names = ", ".join(each.name for each in materials if each)
            raise InputError(
                f"Cycles could not bake {names} ({str(error).strip().splitlines()[-1]}). Switch "
                "it on in Preferences > Add-ons, or take the material off."
            ) from None
        return pixels.clip(0, 1)


def _add_target_uvs(mesh: Mesh, uvs: Array) -> None:
    """Add the UVs to bake over. The materials go on reading those that they did."""
    mesh.uv_layers.active = mesh.uv_layers.new(name=_TARGET, do_init=False)
    corners = attributes.read(mesh, ".corner_vert")[:, 0]
    attributes.overwrite(mesh, _TARGET, uvs[corners], "FLOAT2", "CORNER")


def bake_swatch(material: Material) -> Array:
    """Return its colour over one UV square, which is `SWATCH_METRES` wide."""
    picture = find_color_source(material, "TEX_IMAGE")
    name = (picture and find_layer_name(picture)) or UV
    size = picture.image.size[:] if picture and picture.image else (0, 0)
    with _temporary_data() as made:
        made.append(mesh := create_mesh(_TARGET, 4, np.arange(4)[None]))
        uvs = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
        write_points(mesh, np.insert(uvs * SWATCH_METRES, 2, 0, axis=1))
        mesh.uv_layers.new(name=name, do_init=False)
        attributes.overwrite(mesh, name, uvs, "FLOAT2", "CORNER")
        _add_target_uvs(mesh, uvs)
        mesh.materials.append(None)
        return _bake(mesh, np.eye(4), [material], np.clip(size, *_SWATCH_PIXELS))[..., :3]


def _keep_faces(mesh: Mesh, slots: list[int]) -> None:
    indices = np.zeros(len(mesh.polygons), np.int32)
    mesh.polygons.foreach_get("material_index", indices)
    if len(others := np.flatnonzero(~np.isin(indices, slots))):
        editable = bmesh.new()
        editable.from_mesh(mesh)
        editable.faces.ensure_lookup_table()
        faces = [*map(editable.faces.__getitem__, others.tolist())]
        bmesh.ops.delete(editable, geom=faces, context="FACES")
        editable.to_mesh(mesh)
        editable.free()


def bake_ground(terrain: SceneTerrain, obj: Object, rect: TileRect, per_tile: int) -> Array | None:
    """Return the colour of a tile or of joined ones, as far as it has the user's materials.

    It is RGBA times that share, and its outermost pixels lie on the edges of their rectangle.
    """
    if not (slots := list_own_slots(obj)):
        return None
    with _temporary_data() as made:
        made.append(mesh := obj.data.copy())
        _keep_faces(mesh, slots)
        if not mesh.polygons:
            return None
        tiles, matrix = np.array([rect.columns, rect.rows]), get_matrix(obj)
        size = np.minimum(tiles * per_tile, _MOST_PIXELS) + 1
        points = transformed(terrain.inverse_frame @ matrix, attributes.read(mesh, "position"))
        shares = (
            points[:, :2] / terrain.settings.tile_size - (rect.x, -rect.y - rect.rows)
        ) / tiles
        _add_target_uvs(mesh, (shares * (size - 1) + 0.5) / size)
        own = [slot.material if n in slots else None for n, slot in enumerate(obj.material_slots)]
        pixels = _bake(mesh, matrix, own, size)
    pixels[..., :3] *= pixels[..., 3:]
    return pixels
