"""A model's meshes and colours, in the form that the exporters take."""

from dataclasses import replace

import numpy as np
from bpy.types import Image, Material, Mesh, Object

from ...errors import listed
from ...export.mesh_data import ExportMaterial, Primitive, palette
from ...export.names import safe_name
from ...export.stand_ins import as_stone
from ...geometry.rays import unit
from ...look.channels import ROCK
from ...numerics.arrays import Array
from ...project.colors import Color, srgb_bytes, to_linear
from ..data import attributes
from ..data.family import Children
from ..data.record import PROPERTY
from ..scatter.models import family_parts
from ..terrain.evaluated_mesh import evaluate_mesh, read_corner_normals, read_triangles
from .material_values import base_color, is_whole, plain_values, surface_node, upstream, uv_matrix


def linear_pixels(image: Image) -> Array | None:
    """Return an image as linear RGBA, top row first, or None if its file is missing."""
    width, height = image.size
    if not width * height or image.channels != 4:
        return None
    pixels = np.empty((height, width, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if not image.is_float:
        pixels[..., :3] = to_linear(pixels[..., :3])
    return pixels[::-1]


def _materials(obj: Object, mesh: Mesh) -> list[Material | None]:
    """Return the evaluated mesh's materials. Nodes can give it more than the object has."""
    found = [each and each.original for each in mesh.materials] or [None]
    for number, slot in enumerate(obj.material_slots[: len(found)]):
        found[number] = slot.material if slot.link == "OBJECT" else found[number]
    return found


def _corner_colors(mesh: Mesh, corners: Array) -> Array | None:
    if not (layer := mesh.color_attributes.active_color):
        return None
    if layer.domain == "POINT":
        corners = attributes.read(mesh, ".corner_vert")[corners, 0]
    return attributes.read(mesh, layer.name)[corners, :3]


def _with_values(paint: ExportMaterial, material: Material | None) -> ExportMaterial:
    if not material or PROPERTY in material:  # ours must be the same as without Blender
        return paint
    values = plain_values(material)
    if (opacity := values.pop("opacity", 1)) < 1:
        values |= {"color": (*paint.color[:3], opacity), "alpha": "BLEND"}
    return replace(paint, **values)


class ModelReader:
    """Converts Blender objects to primitives for export.

    Of a material it keeps the base colour, which is a value, a picture or the mesh's colours, and
    the plain values of the user's own.
    """

    def __init__(self, children: Children, stone: Color) -> None:
        self._children, self._stone = children, stone
        self._paints: dict[Material | None, ExportMaterial] = {}
        self._names: list[str] = []

    @property
    def warnings(self) -> list[str]:
        own = (each for each in self._paints if each and PROPERTY not in each)
        names = sorted(each.name for each in own if not is_whole(each))
        reason = "Only plain values and one colour picture on UVs are exported of these materials"
        return [f"{reason}, so bake the rest: {listed(names, 5)}"] if names else []

    def _name(self, wanted: str) -> str:
        self._names.append(safe_name(f"model {wanted}", "model", self._names))
        return self._names[-1]

    def _paint(self, material: Material | None) -> ExportMaterial:
        if material not in self._paints:
            node, name = surface_node(material), self._name(material.name if material else "plain")
            paint = ExportMaterial(name, base_color(material), two_sided=True)
            picture = upstream(node.inputs[0], ("TEX_IMAGE",)) if node else None
            if picture and picture.image and (pixels := linear_pixels(picture.image)) is not None:
                others = node.id_data.nodes
                is_cut_out = "Alpha" in node.inputs and node.inputs["Alpha"].is_linked
                is_cut_out |= picture.outputs["Alpha"].is_linked and any(
                    each.type == "BSDF_TRANSPARENT" for each in others
                )
                shown = srgb_bytes(pixels[..., : 3 + is_cut_out])
                alpha = "MASK" if is_cut_out else "OPAQUE"
                paint = ExportMaterial(
                    name, pixels=shown, alpha=alpha, repeats=True, two_sided=True
                )
                if any(each.type == "ATTRIBUTE" and each.attribute_name == ROCK for each in others):
                    paint = as_stone(paint, self._stone)
            self._paints[material] = _with_values(paint, material)
        return self._paints[material]

    def _part(self, mesh: Mesh, corners: Array, material: Material | None, name: str) -> Primitive:
        normals, uvs = read_corner_normals(mesh), np.zeros((len(mesh.loops), 2), np.float32)
        paint, node = self._paint(material), surface_node(material)
        if mesh.uv_layers.active:
            uvs = attributes.read(mesh, mesh.uv_layers.active.name)
            picture = upstream(node.inputs[0], ("TEX_IMAGE",)) if node else None
            if picture and (matrix := uv_matrix(picture)) is not None:
                uvs = uvs @ matrix[:2, :2].T + matrix[:2, 3]
            uvs = uvs * (1, -1) + (0, 1)
        uvs = uvs[corners]
        shows_colors = not material or (
            node and upstream(node.inputs[0], ("ATTRIBUTE", "VERTEX_COLOR"))
        )
        colors = _corner_colors(mesh, corners) if shows_colors and paint.pixels is None else None
        if colors is not None:
            pixels, swatches = palette(colors.mean(axis=1))
            paint = ExportMaterial(self._name(f"{name} colors"), pixels=pixels, two_sided=True)
            paint = _with_values(paint, material)
            uvs = swatches[:, None].repeat(3, axis=1)
        points = attributes.read(mesh, "position")[
            attributes.read(mesh, ".corner_vert")[corners, 0]
        ]
        columns = np.concatenate([points, unit(normals[corners]), uvs], axis=-1).reshape(-1, 8)
        vertices, which = np.unique(columns + 0.0, axis=0, return_inverse=True)
        return Primitive(
            vertices[:, :3], vertices[:, 3:6], vertices[:, 6:], which.reshape(-1, 3), paint
        )

    def read(self, model: Object, alone: bool = False) -> list[Primitive]:
        """Return a primitive for each material of each of the model's parts, in its own space.

        Its children are among them, unless it is read `alone`.
        """
        found = []
        for obj, matrix in family_parts(model, {} if alone else self._children):
            with evaluate_mesh(obj, with_instances=True) as mesh:
                if not (mesh and mesh.polygons):
                    continue
                materials = _materials(obj, mesh)
                corners = read_triangles(mesh, "loops")
                slots = np.minimum(
                    read_triangles(mesh, "material_index", 1)[:, 0], len(materials) - 1
                )
                for slot in np.unique(slots).tolist():
                    part = self._part(mesh, corners[slots == slot], materials[slot], obj.name)
                    found.append(part.moved(matrix))
        return found
