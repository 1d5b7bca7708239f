"""Finding what the user has added to a tile, and carrying it to a grid of another resolution.

Whatever would not survive the new grid is named as lost.
"""

import re
from collections.abc import Container, Iterator

import numpy as np
from bpy.types import Attribute, Constraint, Mesh, Modifier, Object

from ...erosion.sediment import ATTRIBUTES
from ...geometry import regrid
from ...look.channels import HAND_COLOR
from ...numerics.arrays import Array
from ...numerics.filters import bilinear
from . import attributes
from .layers import list_late_layers, list_layers, list_painted, list_surface_paint
from .mesh import PART, TYPE_MATERIALS, UV, Shape, get_shape
from .record import PROPERTY
from .tile import get_mark

_BOOKKEEPING = re.compile(
    r"position|custom_normal|\.(tilegen_.*|corner_(vert|edge)|edge_verts|(uv_)?select_.*|[ve]s\..*)"
)
"""The grid itself, tilegen's hidden attributes, and what is selected."""
_BINDINGS = "total_levels", "is_bound", "is_bind", "vertex_indices"
_CACHES = "point_cache", "particle_system", "cache_file", "filepath", "canvas_settings"
"""A modifier with a binding or a cache keeps data for each vertex where no script can read it."""
_NEGLIGIBLE_SHARE = 0.25
"""The share of an attribute's range by which a new grid may miss a value and lose no detail."""


def list_visible(mesh: Mesh) -> list[Attribute]:
    """Return the attributes that are more than bookkeeping, including tilegen's layers."""
    return [layer for layer in mesh.attributes if not _BOOKKEEPING.fullmatch(layer.name)]


def _list_added(mesh: Mesh, with_uvs: bool) -> list[Attribute]:
    """Return the attributes that the user added or painted over."""
    written = *list_layers(mesh), *list_late_layers(mesh)
    ours = {*written, *ATTRIBUTES.values()}.difference(list_painted(mesh, written))
    ours |= set() if with_uvs else {UV}
    # Before Blender 4.5, writing normals leaves an attribute of sharp edges that marks none.
    if "sharp_edge" in mesh.attributes and not attributes.read(mesh, "sharp_edge").any():
        ours.add("sharp_edge")
    added = [layer for layer in list_visible(mesh) if layer.name not in ours]
    return added + [mesh.attributes[name] for name in (HAND_COLOR,) if name in mesh.attributes]


def list_targets(user: Modifier | Constraint) -> list[Object]:
    """Return the objects that a modifier or constraint points at."""
    values = (getattr(user, p.identifier) for p in user.bl_rna.properties if p.type == "POINTER")
    return [value for value in values if isinstance(value, Object)]


def list_properties(owner: Object | Mesh) -> list[str]:
    """Return the names of the user's custom properties, less those that add-ons registered."""
    foreign = (name for name in owner.keys() if not name.startswith(PROPERTY))  # noqa: SIM118
    return [name for name in foreign if name not in owner.bl_rna.properties]


def has_additions(obj: Object, with_uvs: bool, but_for: Container[str] = ()) -> bool:
    """Return whether the user gave a tile anything but another shape, or these attributes."""
    mesh, modified = obj.data, not all(map(get_mark, obj.modifiers))
    materials = any(s.material and PROPERTY not in s.material for s in obj.material_slots)
    on_object = obj.vertex_groups or obj.constraints or obj.animation_data or list_properties(obj)
    added = [layer for layer in _list_added(mesh, with_uvs) if layer.name not in but_for]
    on_mesh = mesh.animation_data or list_properties(mesh) or added
    return bool(modified or materials or on_object or on_mesh)


def _locate_edges(mesh: Mesh) -> list[tuple[Array, Array, Array]]:
    """Return (edge numbers, line, place along it) for west-east edges, then north-south ones."""
    ends = attributes.read(mesh, ".edge_verts")
    row, column = np.divmod(ends.min(axis=1), get_shape(mesh)[1])
    across = np.ptp(ends, axis=1) == 1
    return [
        (np.flatnonzero(across), row[across], column[across]),
        (np.flatnonzero(~across), column[~across], row[~across]),
    ]


def _regrid_attribute(mesh: Mesh, name: str, shape: Shape) -> list[tuple[Array, Array]]:
    """Return an attribute's grids before and after. Edges have such a pair for each direction."""
    values, domain = attributes.read(mesh, name), mesh.attributes[name].domain
    rows, columns = get_shape(mesh)
    faces = shape[0] - 1, shape[1] - 1
    if name in list_surface_paint(mesh) and values.dtype.kind == "f":  # smoothly, to avoid steps
        old = values.reshape(rows, columns, -1)
        y, x = (np.linspace(0, had - 1, has) for had, has in zip(old.shape, shape, strict=False))
        return [(old, bilinear(old, x, y))]
    if domain == "POINT":
        return [(old := values.reshape(rows, columns, -1), regrid.on_vertices(old, shape))]
    if domain == "FACE":
        return [(old := values.reshape(rows - 1, columns - 1, -1), regrid.on_faces(old, faces))]
    if domain == "CORNER":
        old = values.reshape(rows - 1, columns - 1, 4, -1)
        return [(old, regrid.on_corners(old, faces))]
    pairs = []
    for (edges, line, along), new in zip(_locate_edges(mesh), (shape, shape[::-1]), strict=True):
        old = np.zeros((line.max() + 1, along.max() + 1, values.shape[1]), values.dtype)
        old[line, along] = values[edges]
        pairs.append((old, regrid.on_row_edges(old, (new[0], new[1] - 1))))
    return pairs


def _survives_regridding(mesh: Mesh, attribute: Attribute, shape: Shape) -> bool:
    if attribute.data_type not in attributes.FORMATS:
        return False
    for old, new in _regrid_attribute(mesh, attribute.name, shape):
        negligible = None
        if attribute.name == "material_index":  # each build assigns the types' materials anew
            of_types = list(mesh.get(TYPE_MATERIALS, {}).values())
            slots = [n for n, material in enumerate(mesh.materials) if material in of_types]
            old, new = (np.where(np.isin(grid, slots), 0, grid) for grid in (old, new))
        if old.dtype.kind == "f":
            is_share = attribute.name in (HAND_COLOR, *list_surface_paint(mesh))
            is_share |= "COLOR" in attribute.data_type
            negligible = _NEGLIGIBLE_SHARE * (1 if is_share else float(np.ptp(old))) + 1e-6
        if old.ndim == 4:  # a face's corners are compared by their extremes
            old, new = (np.dstack([grid.min(axis=2), grid.max(axis=2)]) for grid in (old, new))
        if regrid.lost(old, new, negligible).any():
            return False
    return True


def list_regrid_losses(obj: Object, shape: Shape, with_uvs: bool) -> Iterator[str]:
    """Name the user's data on a tile that a grid of this shape could not keep."""
    if obj.vertex_groups:
        yield "vertex groups"
    if obj.data.animation_data:
        yield "mesh animation"
    for modifier in obj.modifiers:
        if modifier.type == "SKIN" or any(getattr(modifier, n, None) for n in _BINDINGS + _CACHES):
            yield f"{modifier.name} data"
    for attribute in _list_added(obj.data, with_uvs):
        if not _survives_regridding(obj.data, attribute, shape):
            yield f'detail in "{attribute.name}"'


def regrid_user_data(old: Mesh, new: Mesh, with_uvs: bool) -> None:
    """Carry the user's attributes, properties and mesh settings onto a tile of another grid."""
    kinds = [(a.name, a.data_type, a.domain) for a in _list_added(old, with_uvs)]
    for name, data_type, domain in kinds:
        grids = [grid for _, grid in _regrid_attribute(old, name, get_shape(new))]
        values = grids[0]
        if domain == "EDGE":
            values = np.empty((len(new.edges), values.shape[2]), values.dtype)
            for (edges, line, along), grid in zip(_locate_edges(new), grids, strict=True):
                values[edges] = grid[line, along]
        attributes.write(new, name, values, data_type, domain)
    for name, value in old.items():
        if name != PART:
            new[name] = value
    for prop in old.bl_rna.properties:
        is_setting = prop.type in ("BOOLEAN", "INT", "FLOAT", "ENUM") and not prop.is_readonly
        if is_setting and prop.identifier.startswith(("use_", "remesh_", "radial_")):
            setattr(new, prop.identifier, getattr(old, prop.identifier))
    for layer in (uvs for uvs in old.uv_layers if uvs.name in new.uv_layers):
        if layer.active:
            new.uv_layers[layer.name].active = True
        if layer.active_render:
            new.uv_layers[layer.name].active_render = True
    new.attributes.active_color_name = old.attributes.active_color_name
    new.attributes.default_color_name = old.attributes.default_color_name
