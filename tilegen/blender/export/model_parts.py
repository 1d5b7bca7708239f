"""A model's meshes and colours, in the form that the exporters take."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from bpy.types import Image, Material, Mesh, Object

from ...errors import listed
from ...export.mesh_data import ExportMaterial, Primitive, palette
from ...export.names import safe_name
from ...export.stones import as_stone
from ...files.blender_images import rgba_of
from ...geometry.rays import unit
from ...look.channels import ROCK
from ...numerics.arrays import Array
from ...project.colors import Color, linear_bytes, srgb_bytes, to_linear
from ..data import attributes
from ..data.family import Children
from ..data.model_forms import find_forms
from ..data.models import list_family_parts
from ..data.transforms import get_matrix
from ..terrain.evaluated_mesh import evaluate_mesh, read_corner_normals, read_triangles
from . import material_values
from .baking import bake_swatch
from .material_values import MESH_COLORS, find_color_source, is_own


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


def _read_corner_colors(mesh: Mesh, corners: Array, name: str) -> Array | None:
    """Return those of the attribute with this name, or else of the one that is rendered."""
    layers = mesh.color_attributes
    if not (layer := layers.get(name or layers.default_color_name) or layers.active_color):
        return None
    if layer.domain == "POINT":
        corners = attributes.read(mesh, ".corner_vert")[corners, 0]
    return attributes.read(mesh, layer.name)[corners, :3]


def _read_stored_pixels(node: Any) -> Array | None:
    """Return an image node's RGBA as stored, top row first, or None if its file is missing."""
    try:
        return rgba_of(node.image) if node.image else None
    except ValueError:
        return None


def _cut_out(pixels: Array, material: Material | None) -> Array:
    """Return linear RGB with the material's opacity as alpha, at the larger of their sizes."""
    found = material_values.find_opacity(material)
    if not found or (stored := _read_stored_pixels(found[0].node)) is None:
        return pixels[..., :3]
    alpha = stored[..., 3] if found[0].name == "Alpha" else stored[..., :3].mean(axis=-1)
    shape = np.maximum(pixels.shape[:2], alpha.shape)
    color, alpha = (
        each[np.ix_(*(np.arange(n) * own // n for n, own in zip(shape, each.shape, strict=False)))]
        for each in (pixels[..., :3], 1 - alpha if found[1] else alpha)
    )
    return np.dstack([color, alpha])


def _read_normals(material: Material | None) -> Array | None:
    found = material_values.find_normal_map(material)
    if not found or (stored := _read_stored_pixels(found[0])) is None:
        return None
    _, strength, is_down = found
    turned = (2 * stored[..., :3] - 1) * (strength, -strength if is_down else strength, 1)
    return linear_bytes(unit(turned) / 2 + 0.5)


def _find_picture(material: Material | None) -> Any:
    """Return the image node whose UVs a material is exported with, or None."""
    opacity = material_values.find_opacity(material)
    normals = material_values.find_normal_map(material)
    others = (opacity and opacity[0].node) or (normals and normals[0])
    return find_color_source(material, "TEX_IMAGE") or others


def _add_plain_values(paint: ExportMaterial, material: Material | None) -> ExportMaterial:
    if not is_own(material):  # ours must be the same as without Blender
        return paint
    values = material_values.read_plain_values(material)
    if (opacity := values.pop("opacity", 1)) < 1:
        values |= {"color": (*paint.color[:3], opacity), "alpha": "BLEND"}
    return replace(paint, **values)


class ModelReader:
    """Converts Blender objects to primitives for export.

    Of a material it keeps the base colour, which is a value, a picture or the mesh's colours. Of
    the user's own, it also keeps plain values, and maps of opacity and normals.
    """

    def __init__(self, children: Children, stone: Color) -> None:
        self._children, self._stone = children, stone
        self._paints: dict[Material | None, ExportMaterial] = {}
        self._baked: dict[Material, tuple[ExportMaterial, Array]] = {}
        self._names, self._on_models = list[str](), set[Material]()

    @property
    def warnings(self) -> list[str]:
        materials = filter(is_own, {*self._paints, *self._on_models})
        names = sorted(m.name for m in materials if not material_values.is_exportable(m))
        reason = "Only plain values, and maps of colour, opacity and normals on UVs, are exported"
        return (
            [f"{reason} of these materials, so bake the rest: {listed(names, 5)}"] if names else []
        )

    def _claim_name(self, wanted: str) -> str:
        self._names.append(safe_name(f"model {wanted}", "model", self._names))
        return self._names[-1]

    def _read_material(self, material: Material | None) -> ExportMaterial:
        name = self._claim_name(material.name if material else "plain")
        picture = find_color_source(material, "TEX_IMAGE")
        color = material_values.read_base_color(material)
        normals = _read_normals(material) if is_own(material) else None
        plain = ExportMaterial(name, color, two_sided=True, normals=normals)
        pixels = read_linear_pixels(picture.image) if picture and picture.image else None
        shown = _cut_out(np.array([[color]]) if pixels is None else pixels, material)
        if pixels is None and shown.shape[2] == 3:
            return plain
        alpha = "MASK" if shown.shape[2] == 4 else "OPAQUE"
        paint = replace(
            plain, color=(1, 1, 1, 1), pixels=srgb_bytes(shown), alpha=alpha, repeats=True
        )
        nodes = _find_picture(material).id_data.nodes
        is_stone = any(node.type == "ATTRIBUTE" and node.attribute_name == ROCK for node in nodes)
        return as_stone(paint, self._stone) if is_stone else paint

    def read_paint(self, material: Material | None) -> tuple[ExportMaterial, Array]:
        """Return a material for export, and the 4 x 4 matrix on the UVs of its picture."""
        if material not in self._paints:
            self._paints[material] = _add_plain_values(self._read_material(material), material)
        picture = _find_picture(material)
        matrix = material_values.read_uv_matrix(picture) if picture else None
        return self._paints[material], np.eye(4) if matrix is None else matrix

    def read_baked(self, material: Material) -> tuple[ExportMaterial, Array]:
        """Return what `read_paint` does, but bake the colour if no format could hold it."""
        if material_values.has_plain_color(material):
            return self.read_paint(material)
        if material not in self._baked:
            pixels, matrix = _cut_out(bake_swatch(material), material), np.eye(4)
            if not _find_picture(material):  # mirrored, so that it repeats
                pixels = np.pad(pixels, ((len(pixels), 0), (0, len(pixels)), (0, 0)), "symmetric")
                matrix = np.diag([0.5, 0.5, 1, 1])
            name, normals = self._claim_name(material.name), _read_normals(material)
            paint = ExportMaterial(
                name, pixels=srgb_bytes(pixels), repeats=True, two_sided=True, normals=normals
            )
            paint = replace(paint, alpha="MASK") if pixels.shape[2] == 4 else paint
            self._baked[material] = _add_plain_values(paint, material), matrix
        return self._baked[material]

    def _read_own(self, material: Material) -> tuple[ExportMaterial, Array]:
        self._on_models.add(material)
        is_baked = material_values.is_worth_baking(material)
        return self.read_baked(material) if is_baked else self.read_paint(material)

    def read_forms(self, model: Object) -> tuple[list[Primitive], list[Primitive]]:
        """Return a model's coarsest level of detail and its collision mesh, in its own space."""
        forms, home = find_forms(model, self._children), get_matrix(model)

        def read(obj: Object) -> Iterator[Primitive]:
            matrix = get_matrix(obj)
            if not obj.parent and obj in forms.light:  # levels are often laid out side by side
                matrix[:3, 3] = home[:3, 3]
            return (part.moved(np.linalg.pinv(home) @ matrix) for part in self.read(obj, True))

        return [*chain(*map(read, forms.light))], [*chain(*map(read, forms.solid))]

    def _read_part(
        self, mesh: Mesh, corners: Array, material: Material | None, name: str
    ) -> Primitive:
        normals, uvs = read_corner_normals(mesh), np.zeros((len(mesh.loops), 2), np.float32)
        paint, matrix = self._read_own(material) if is_own(material) else self.read_paint(material)
        named = (picture := _find_picture(material)) and material_values.find_layer_name(picture)
        rendered = next((each for each in mesh.uv_layers if each.active_render), None)
        if layer := mesh.uv_layers.get(named or "") or rendered or mesh.uv_layers.active:
            uvs = attributes.read(mesh, layer.name)
            uvs = (uvs @ matrix[:2, :2].T + matrix[:2, 3]) * (1, -1) + (0, 1)
        uvs = uvs[corners]
        source = find_color_source(material, *MESH_COLORS)
        needs_palette = (source or not material) and paint.pixels is None
        named = material_values.find_layer_name(source) if source else ""
        if needs_palette and (colors := _read_corner_colors(mesh, corners, named)) is not None:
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
