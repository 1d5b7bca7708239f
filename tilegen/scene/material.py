"""The ground's material."""

import bpy
from bpy.types import Material

from ..surface.paint import COLOR
from .record import PROPERTY


def ground_material() -> Material:
    """The one already in the file, with any changes the user made to it, or a new one."""
    for material in bpy.data.materials:
        if material.get(PROPERTY) == "ground":
            return material
    material = bpy.data.materials.new("Ground")
    material[PROPERTY] = "ground"
    material.diffuse_color = (0.25, 0.3, 0.12, 1)
    material.roughness = 0.9
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    tree = material.node_tree
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Roughness"].default_value = 0.9
    color = tree.nodes.new("ShaderNodeVertexColor")
    color.layer_name = COLOR
    color.location = (shader.location.x - 220, shader.location.y)
    tree.links.new(color.outputs["Color"], shader.inputs["Base Color"])
    return material
