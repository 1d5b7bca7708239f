"""A model's meshes and colours, in the form that the exporters take."""

from dataclasses import replace

import numpy as np
from bpy.types import Image, Material, Mesh, Object

from ...errors import listed
from ...export.mesh_data import ExportMaterial, Primitive, palette
from ...export.names import safe_name
from ...export.stand_ins import as_stone
from ...files.blender_images import rgba_of
from ...geometry.rays import unit
from ...look.channels import ROCK
from ...numerics.arrays import Array
from ...project.colors import Color, srgb_bytes, to_linear
from ..data import attributes
from ..data.family import Children
from ..data.models import list_family_parts
from ..data.record import PROPERTY
from ..terrain.evaluated_mesh import evaluate_mesh, read_corner_normals, read_triangles
from . import material_values
from .material_values import find_color_source


def read_linear_pixels(image: Image) -> Array | None:
    """Return an image as linear RGBA, top row first, or None if its file is missing."""
    try:
        pixels = rgba_of(image)
    except ValueError:
        return None
    if not image.is_float:
        pixels[..., :3] = to_linear(pixels[..., :3])
    return pixels


def list_materials(obj: Object, mesh: Mesh) -> list[Material | None]:
    """Return the evaluated mesh's materials. Nodes can give it more than the object has."""
    materials = [material and material.original for material in mesh.materials] or [None]
    for number, slot in enumerate(obj.material_slots[: len(materials)]):
        materials[number] = slot.material if slot.link == "OBJECT" else materials[number]
    return materials


def _read_corner_colors(mesh: Mesh, corners: Array) -> Array | None:
    if not (layer := mesh.color_attributes.active_color):
        return None
    if layer.domain == "POINT":
        corners = attributes.read(mesh, ".corner_vert")[corners, 0]
    return attributes.read(mesh, layer.name)[corners, :3]


def _add_plain_values(paint: ExportMaterial, material: Material | None) -> ExportMaterial:
    if not material or PROPERTY in material:  # ours must be the same as without Blender
        return paint
    values = material_values.read_plain_values(material)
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
        materials = (material for material in self._paints if material and PROPERTY not in material)
        names = sorted(m.name for m in materials if not material_values.is_exportable(m))
        reason = "Only plain values and one colour picture on UVs are exported of these materials"
        return [f"{reason}, so bake the rest: {listed(names, 5)}"] if names else []

    def _claim_name(self, wanted: str) -> str:
        self._names.append(safe_name(f"model {wanted}", "model", self._names))
        return self._names[-1]

    def _read_material(self, material: Material | None) -> ExportMaterial:
        name = self._claim_name(material.name if material else "plain")
        picture = find_color_source(material, "TEX_IMAGE")
        if not (picture and picture.image) or (pixels := read_linear_pixels(picture.image)) is None:
            return ExportMaterial(name, material_values.read_base_color(material), two_sided=True)
        inputs, nodes = material_values.find_bsdf(material).inputs, picture.id_data.nodes
        has_clear_part = any(node.type == "BSDF_TRANSPARENT" for node in nodes)
        is_cut_out = "Alpha" in inputs and inputs["Alpha"].is_linked
        is_cut_out |= picture.outputs["Alpha"].is_linked and has_clear_part
        shown, alpha = srgb_bytes(pixels[..., : 3 + is_cut_out]), "MASK" if is_cut_out else "OPAQUE"
        paint = ExportMaterial(name, pixels=shown, alpha=alpha, repeats=True, two_sided=True)
        is_stone = any(node.type == "ATTRIBUTE" and node.attribute_name == ROCK for node in nodes)
        return as_stone(paint, self._stone) if is_stone else paint

    def read_paint(self, material: Material | None) -> tuple[ExportMaterial, Array]:
        """Return a material for export, and the 4 x 4 matrix on the UVs of its picture."""
        if material not in self._paints:
            self._paints[material] = _add_plain_values(self._read_material(material), material)
        picture = find_color_source(material, "TEX_IMAGE")
        matrix = material_values.read_uv_matrix(picture) if picture else None
        return self._paints[material], np.eye(4) if matrix is None else matrix

    def _read_part(
        self, mesh: Mesh, corners: Array, material: Material | None, name: str
    ) -> Primitive:
        normals, uvs = read_corner_normals(mesh), np.zeros((len(mesh.loops), 2), np.float32)
        paint, matrix = self.read_paint(material)
        if mesh.uv_layers.active:
            uvs = attributes.read(mesh, mesh.uv_layers.active.name)
            uvs = (uvs @ matrix[:2, :2].T + matrix[:2, 3]) * (1, -1) + (0, 1)
        uvs = uvs[corners]
        shows_colors = not material or find_color_source(material, "ATTRIBUTE", "VERTEX_COLOR")
        needs_palette = shows_colors and paint.pixels is None
        if needs_palette and (colors := _read_corner_colors(mesh, corners)) is not None:
            pixels, swatches = palette(colors.mean(axis=1))
            name = self._claim_name(f"{name} colors")
            paint = _add_plain_values(ExportMaterial(name, pixels=pixels, two_sided=True), material)
            uvs = swatches[:, None].repeat(3, axis=1)
        corner_vertices = attributes.read(mesh, ".corner_vert")[corners, 0]
        points = attributes.read(mesh, "position")[corner_vertices]
        columns = np.concatenate([points, unit(normals[corners]), uvs], axis=-1).reshape(-1, 8)
        vertices, which = np.unique(columns + 0.0, axis=0, return_inverse=True)
        points, normals, uvs = np.split(vertices, (3, 6), axis=1)
        return Primitive(points, normals, uvs, which.reshape(-1, 3), paint)

    def read(self, model: Object, alone: bool = False) -> list[Primitive]:
        """Return a primitive for each material of each of the model's parts, in its own space.

        Its children are among them, unless it is read `alone`.
        """
        primitives = []
        for obj, matrix in list_family_parts(model, {} if alone else self._children):
            with evaluate_mesh(obj, with_instances=True) as mesh:
                if not (mesh and mesh.polygons):
                    continue
                materials = list_materials(obj, mesh)
                corners = read_triangles(mesh, "loops")
                slots = read_triangles(mesh, "material_index", 1)[:, 0]
                slots = np.minimum(slots, len(materials) - 1)
                for slot in np.unique(slots).tolist():
                    part = self._read_part(mesh, corners[slots == slot], materials[slot], obj.name)
                    primitives.append(part.moved(matrix))
        return primitives
