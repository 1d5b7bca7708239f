"""Carrying attributes and materials from the tiles' meshes, or parts, to a joined mesh and back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
from bpy.types import Material, Mesh

from ...numerics.arrays import Array
from . import attributes, journal
from .user_data import list_visible

_ELEMENTS = {"POINT": "vertices", "EDGE": "edges", "FACE": "polygons", "CORNER": "loops"}


def _list_carried(mesh: Mesh) -> dict[str, tuple[str, str]]:
    """Return (data type, domain) by name for the attributes that are carried over."""
    readable = (a for a in list_visible(mesh) if a.data_type in attributes.FORMATS)
    return {a.name: (a.data_type, a.domain) for a in readable if a.name != "material_index"}


def _index_in_joined(joined: Mesh, parts: list[Mesh], domain: str) -> Array | None:
    """Return the joined mesh's number for each vertex or edge of the parts. Faces keep theirs."""
    if not (name := {"POINT": ".corner_vert", "EDGE": ".corner_edge"}.get(domain)):
        return None
    starts = np.cumsum([0, *_count_elements(parts, domain)])
    corners = [attributes.read(part, name)[:, 0] + starts[n] for n, part in enumerate(parts)]
    numbers = np.empty(starts[-1], np.int32)
    numbers[np.concatenate(corners)] = attributes.read(joined, name)[:, 0]
    return numbers


def _count_elements(parts: list[Mesh], domain: str) -> list[int]:
    return [len(getattr(part, _ELEMENTS[domain])) for part in parts]


def split_by_part(values: Array, parts: list[Mesh], domain: str) -> list[Array]:
    """Split values that run through all the parts into one array for each part."""
    return np.split(values, np.cumsum(_count_elements(parts, domain))[:-1])


def _read_parts(parts: list[Mesh], name: str, data_type: str, domain: str) -> Array:
    """Return an attribute as (elements, components), part after part; 0 where it is missing."""
    layout = attributes.FORMATS[data_type]
    values = np.zeros((sum(_count_elements(parts, domain)), layout.components), layout.dtype)
    for part, section in zip(parts, split_by_part(values, parts, domain), strict=True):
        attribute = part.attributes.get(name)
        if attribute and (attribute.data_type, attribute.domain) == (data_type, domain):
            section[...] = attributes.read(part, name)
    return values


def weld_values(values: Array, vertex: Array) -> Array:
    """Return the parts' point values as the joined mesh's. `vertex` is each one's index in it."""
    result = np.empty((vertex.max() + 1, values.shape[-1]), values.dtype)
    result[vertex] = values
    return result


def ensure_slot(mesh: Mesh, material: Material | None) -> int:
    """Return the index of a material's slot on the mesh, adding one if there is none."""
    if material not in list(mesh.materials):
        journal.on_rollback(mesh.materials.pop)
        mesh.materials.append(material)
    return list(mesh.materials).index(material)


def _read_slots(mesh: Mesh) -> Array:
    indices = _read_parts([mesh], "material_index", "INT", "FACE").ravel()
    return np.minimum(indices, max(len(mesh.materials) - 1, 0))


def _translate_slots(target: Mesh, source: Mesh, indices: Array) -> Array:
    """Translate the source's material indices to the target's, adding slots as needed."""
    materials = list(source.materials) or [None]
    used, inverse = np.unique(indices, return_inverse=True)
    return np.array([ensure_slot(target, materials[index]) for index in used])[inverse]


def _write_slots(mesh: Mesh, indices: Array) -> None:
    if not np.array_equal(indices, _read_slots(mesh)):
        attributes.write(mesh, "material_index", indices, "INT", "FACE")


def copy_to_joined(parts: list[Mesh], joined: Mesh) -> None:
    """Copy the parts' attributes, UV maps and face materials to the joined mesh."""
    kinds = {name: kind for part in parts for name, kind in _list_carried(part).items()}
    find_indices = cache(partial(_index_in_joined, joined, parts))
    for layer in parts[0].uv_layers:
        joined.uv_layers.new(name=layer.name, do_init=False)
    for name, (data_type, domain) in kinds.items():
        values = _read_parts(parts, name, data_type, domain)
        if (numbers := find_indices(domain)) is not None:
            values = weld_values(values, numbers)
        attributes.write(joined, name, values, data_type, domain)
    joined.attributes.active_color_name = parts[0].attributes.active_color_name
    joined.attributes.default_color_name = parts[0].attributes.default_color_name
    indices = [_translate_slots(joined, part, _read_slots(part)) for part in parts]
    _write_slots(joined, np.concatenate(indices))


@contextmanager
def carry_changes(parts: list[Mesh], joined: Mesh, names: Sequence[str]) -> Iterator[None]:
    """Give a joined mesh what is meanwhile written to these number layers of its parts' points.

    Values that were painted on the joined mesh stay.
    """
    numbers = _index_in_joined(joined, parts, "POINT")
    assert numbers is not None

    def read_welded(name: str) -> Array:
        return weld_values(_read_parts(parts, name, "FLOAT", "POINT"), numbers)

    earlier = {name: read_welded(name) for name in names}
    yield
    for name, before in earlier.items():
        shown, after = _read_parts([joined], name, "FLOAT", "POINT"), read_welded(name)
        if (changed := (after != before) & (shown == before)).any():
            attributes.write(joined, name, np.where(changed, after, shown), "FLOAT")


def copy_changes_back(joined: Mesh, parts: list[Mesh]) -> None:
    """Copy the attribute values and face materials that changed on a joined mesh to its parts.

    Unchanged values are left, since the copies of a welded vertex may have differed before.
    """
    find_indices = cache(partial(_index_in_joined, joined, parts))
    for name, (data_type, domain) in _list_carried(joined).items():
        stored = at_join = _read_parts(parts, name, data_type, domain)
        now = attributes.read(joined, name)
        if (numbers := find_indices(domain)) is not None:
            now, at_join = now[numbers], weld_values(stored, numbers)[numbers]
        pieces = (split_by_part(values, parts, domain) for values in (stored, now, now != at_join))
        for part, old, new, changed in zip(parts, *pieces, strict=True):
            if changed.any():
                attributes.write(part, name, np.where(changed, new, old), data_type, domain)
    for part, slots in zip(parts, split_by_part(_read_slots(joined), parts, "FACE"), strict=True):
        _write_slots(part, _translate_slots(part, joined, slots))
