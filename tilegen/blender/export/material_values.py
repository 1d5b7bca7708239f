"""Reading from a material's nodes what the mesh formats can hold."""

from typing import Any, TypeGuard

import numpy as np
from bpy.types import Material
from mathutils import Matrix

from ...numerics.arrays import Array
from ..data.material_output import find_output, is_only_volume
from ..data.mesh import UV
from ..data.record import PROPERTY

MESH_COLORS = "ATTRIBUTE", "VERTEX_COLOR"
_COLOR_SOURCES = "RGB", *MESH_COLORS


def is_own(material: Material | None) -> TypeGuard[Material]:
    """Return whether it is the user's, and not tilegen's."""
    return bool(material and PROPERTY not in material)


def _find_upstream(socket: Any, kinds: tuple[str, ...]) -> Any:
    """Return the nearest node of one of these kinds that feeds the socket, or None."""
    front, seen = [socket], set()
    while front:
        nodes = [link.from_node for inlet in front for link in inlet.links]
        if nearest := next((node for node in nodes if node.type in kinds), None):
            return nearest
        front = [inlet for node in nodes if node not in seen for inlet in node.inputs]
        seen.update(nodes)
    return None


def find_bsdf(material: Material | None) -> Any:
    """Return the Principled or Diffuse BSDF nearest to the material's output, or None."""
    output = find_output(material)
    return _find_upstream(output.inputs[0], ("BSDF_PRINCIPLED", "BSDF_DIFFUSE")) if output else None


def find_color_source(material: Material | None, *kinds: str) -> Any:
    """Return the nearest node of one of these kinds that feeds the base colour, or None."""
    return _find_upstream(node.inputs[0], kinds) if (node := find_bsdf(material)) else None


def _shares_uvs(picture: Any, material: Material | None) -> bool:
    """Return whether a picture is read at the same UVs as the colour. Only one set is exported."""
    color = find_color_source(material, "TEX_IMAGE") or picture
    names = {find_layer_name(each) or UV for each in (color, picture)}
    return len(names) == 1 and _has_mapping(picture, read_uv_matrix(color))


def _has_mapping(picture: Any, matrix: Array | None) -> bool:
    own = read_uv_matrix(picture)
    return own is matrix if own is None or matrix is None else np.allclose(own, matrix)


def find_opacity(material: Material | None) -> tuple[Any, bool] | None:
    """Return the output of the picture that cuts a material out, and whether white is clear."""
    if not (bsdf := find_bsdf(material)):
        return None
    inlets = [(bsdf.inputs["Alpha"], False)] if "Alpha" in bsdf.inputs else []
    for mix in (each for each in bsdf.id_data.nodes if each.type == "MIX_SHADER"):
        kinds = [(link := _get_link(each)) and link.from_node.type for each in mix.inputs[1:]]
        if "BSDF_TRANSPARENT" in kinds and mix.outputs[0].is_linked:
            inlets.append((mix.inputs[0], kinds[1] == "BSDF_TRANSPARENT"))
    for inlet, is_inverted in inlets:
        if (picture := _find_upstream(inlet, ("TEX_IMAGE",))) and _shares_uvs(picture, material):
            direct = _get_link(inlet).from_socket
            by_alpha = picture.outputs["Alpha"].is_linked and direct != picture.outputs["Color"]
            is_inverted ^= bool(_find_upstream(inlet, ("INVERT",)))
            return picture.outputs["Alpha" if by_alpha else "Color"], is_inverted
    return None


def find_normal_map(material: Material | None) -> tuple[Any, float, bool] | None:
    """Return the picture of a material's normals, their strength, and whether green points down."""
    bsdf = find_bsdf(material)
    node = bsdf and _find_upstream(bsdf.inputs["Normal"], ("NORMAL_MAP",))
    if not (node and node.space == "TANGENT"):
        return None
    picture = _find_upstream(node.inputs["Color"], ("TEX_IMAGE",))
    if not (picture and _shares_uvs(picture, material)):
        return None
    # Artists turn DirectX's green over with an Invert node or with curves.
    is_down = _find_upstream(node.inputs["Color"], ("INVERT", "CURVE_RGB"))
    is_down = is_down or getattr(node, "convention", "") == "DIRECTX"
    return picture, node.inputs["Strength"].default_value, bool(is_down)


def find_layer_name(node: Any) -> str:
    """Return the name of the UV map or the colours that a node reads; empty for the usual."""
    if node.type == "TEX_IMAGE":
        node = _find_upstream(node.inputs[0], ("UVMAP", "ATTRIBUTE"))
    keys = {"UVMAP": "uv_map", "ATTRIBUTE": "attribute_name", "VERTEX_COLOR": "layer_name"}
    return getattr(node, keys[node.type]) if node else ""


def read_base_color(material: Material | None) -> tuple[float, ...]:
    if node := find_bsdf(material):
        swatch = find_color_source(material, "RGB")
        return tuple((swatch.outputs[0] if swatch else node.inputs[0]).default_value)
    return tuple(material.diffuse_color) if material else (0.8, 0.8, 0.8, 1)


def read_plain_values(material: Material) -> dict[str, Any]:
    """Return the `ExportMaterial` fields that a material sets directly, and alpha as `opacity`."""
    node = find_bsdf(material)
    if not node:
        return {"roughness": material.roughness, "metallic": material.metallic}
    if node.type != "BSDF_PRINCIPLED":
        return {}
    given = {socket.name: socket.default_value for socket in node.inputs if not socket.is_linked}
    names = {"roughness": "Roughness", "metallic": "Metallic", "opacity": "Alpha"}
    values: dict[str, Any] = {k: min(max(given[v], 0), 1) for k, v in names.items() if v in given}
    glow = np.multiply(given.get("Emission Color", (0,) * 4)[:3], given.get("Emission Strength", 0))
    return values | {"emission": tuple((glow.clip(0) / max(glow.max(), 1)).tolist())}


def _get_link(socket: Any) -> Any:
    return socket.links[0] if socket.is_linked else None


def read_uv_matrix(picture: Any) -> Array | None:
    """Return the 4 x 4 matrix on the UVs that a picture is read at; None if it uses no UVs."""
    link, matrix = _get_link(picture.inputs[0]), Matrix()
    if link and (node := link.from_node).type == "MAPPING":
        if node.vector_type != "POINT" or any(socket.is_linked for socket in node.inputs[1:]):
            return None
        matrix = Matrix.LocRotScale(*(socket.default_value for socket in node.inputs[1:4]))
        link = _get_link(node.inputs[0])
    is_uv = picture.projection == "FLAT" and (
        not link or link.from_socket.name == "UV" or link.from_node.type == "ATTRIBUTE"
    )
    return np.array(matrix) if is_uv else None


def _is_plain_picture(node: Any) -> bool:
    return bool(node.image and node.image.size[0]) and read_uv_matrix(node) is not None


def has_plain_color(material: Material) -> bool:
    """Return whether its colour is one BSDF's value, picture on UVs, or colours of the mesh."""
    if not (output := find_output(material)):
        return True
    node, link = find_bsdf(material), _get_link(output.inputs[0])
    if not (node and link.from_node == node):
        return False
    if not (source := (link := _get_link(node.inputs[0])) and link.from_node):
        return True
    return (
        _is_plain_picture(source) if source.type == "TEX_IMAGE" else source.type in _COLOR_SOURCES
    )


def is_worth_baking(material: Material) -> bool:
    """Return whether a square of UVs is truer to a model's colour than its nearest picture is."""
    if has_plain_color(material) or is_only_volume(material):
        return False
    if not (bsdf := find_bsdf(material)):
        return True
    link, picture = _get_link(bsdf.inputs[0]), find_color_source(material, "TEX_IMAGE")
    if not link or link.from_node == picture or find_color_source(material, *MESH_COLORS):
        return False
    return not picture or _has_mapping(picture, np.eye(4))


def is_exportable(material: Material) -> bool:
    """Return whether it has only plain values, and colour, opacity and normal maps at UVs."""
    if not (output := find_output(material)):
        return True
    if not has_plain_color(material) or any(socket.is_linked for socket in output.inputs[1:]):
        return False
    node = find_bsdf(material)
    if (transmission := node.inputs.get("Transmission Weight")) and transmission.default_value:
        return False
    opacity, normals = find_opacity(material), find_normal_map(material)
    pictures = {"Alpha": opacity and opacity[0].node, "Normal": normals and normals[0]}
    linked = [pictures.get(socket.name) for socket in node.inputs[1:] if socket.is_linked]
    return all(each and _is_plain_picture(each) for each in linked)
