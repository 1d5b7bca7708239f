"""Reading and writing a mesh's attributes as numpy arrays."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Mesh

from ...numerics.arrays import Array
from . import journal


class AttributeFormat(NamedTuple):
    """How `foreach_get` and `foreach_set` exchange one of Blender's attribute types."""

    field: str
    components: int
    dtype: Any


FORMATS = {
    "FLOAT": AttributeFormat("value", 1, np.float32),
    "INT": AttributeFormat("value", 1, np.int32),
    "INT8": AttributeFormat("value", 1, np.int32),
    "BOOLEAN": AttributeFormat("value", 1, bool),
    "INT16_2D": AttributeFormat("value", 2, np.int16),
    "INT32_2D": AttributeFormat("value", 2, np.int32),
    "QUATERNION": AttributeFormat("value", 4, np.float32),
    "FLOAT2": AttributeFormat("vector", 2, np.float32),
    "FLOAT_VECTOR": AttributeFormat("vector", 3, np.float32),
    "FLOAT_COLOR": AttributeFormat("color", 4, np.float32),
    "BYTE_COLOR": AttributeFormat("color", 4, np.float32),
}


def read(mesh: Mesh, name: str) -> Array:
    """Return an attribute's values as an (elements, components) array."""
    attribute = mesh.attributes[name]
    layout = FORMATS[attribute.data_type]
    values = np.empty((len(attribute.data), layout.components), layout.dtype)
    attribute.data.foreach_get(layout.field, values.ravel())
    return values


def count_components(mesh: Mesh, name: str) -> int:
    """Return how many numbers an attribute has at each vertex, or 0 if it has none to read."""
    attribute = mesh.attributes.get(name)
    layout = attribute and attribute.domain == "POINT" and FORMATS.get(attribute.data_type)
    return layout.components if layout else 0


def keep(mesh: Mesh, name: str) -> None:
    """Save the attribute in the journal, so that a rollback restores it."""

    def save() -> journal.Undo:
        attribute = mesh.attributes.get(name)
        if attribute is None or attribute.data_type not in FORMATS:
            return partial(remove, mesh, name)
        return partial(write, mesh, name, read(mesh, name), attribute.data_type, attribute.domain)

    journal.keep(mesh, name, save)


def write(mesh: Mesh, name: str, values: Array, data_type: str, domain: str = "POINT") -> None:
    """Create or replace an attribute, saving its old state in the journal first."""
    keep(mesh, name)
    overwrite(mesh, name, values, data_type, domain)


def overwrite(mesh: Mesh, name: str, values: Array, data_type: str, domain: str = "POINT") -> None:
    """Create or replace an attribute. The caller must have told the journal how to undo it."""
    attribute = mesh.attributes.get(name)
    if attribute and (attribute.data_type, attribute.domain) != (data_type, domain):
        mesh.attributes.remove(attribute)
        attribute = None
    attribute = attribute or mesh.attributes.new(name, data_type, domain)
    layout = FORMATS[data_type]
    attribute.data.foreach_set(layout.field, np.ascontiguousarray(values, layout.dtype).ravel())


def remove(mesh: Mesh, name: str) -> None:
    """Remove the attribute if it exists, saving it in the journal first."""
    if attribute := mesh.attributes.get(name):
        keep(mesh, name)
        mesh.attributes.remove(attribute)
