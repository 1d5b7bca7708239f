"""The output node by which a material is rendered."""

from typing import Any

import bpy
from bpy.types import Material


def find_output(material: Material | None) -> Any:
    has_nodes = material and (bpy.app.version >= (5, 0, 0) or material.use_nodes)
    tree = material.node_tree if material and has_nodes else None
    engines = "CYCLES", "EEVEE"  # an output for the scene's own comes first
    engines = engines if bpy.context.scene.render.engine == "CYCLES" else engines[::-1]
    return next(filter(None, map(tree.get_output_node, engines)), None) if tree else None


def is_only_volume(material: Material | None) -> bool:
    """Return whether the material fills its object with a volume, and has no surface."""
    output = find_output(material)
    return bool(output and output.inputs["Volume"].is_linked and not output.inputs[0].is_linked)
