"""The colours, weights and water that tilegen keeps on a tile as point attributes."""

import math
import zlib
from collections.abc import Iterable, Mapping

import numpy as np
from bpy.types import Mesh

from ..arrays import Array
from ..surface.paint import COLOR, FLOW, LAKE_DEPTH, ROCK, SLOPE, SOIL
from . import attributes, journal
from .mesh import UV, as_grid, cut

PAINTED = "painted_color"
COLORS = (COLOR, SOIL, ROCK)
VARYING = (*COLORS, FLOW, SLOPE, LAKE_DEPTH)
"""A tile that has variants keeps a copy of these as they were without any."""
_BASE = ".tilegen_base_"
_LAYERS, _COLOR_CHECKSUM = "tilegen_layers", "tilegen_color_checksum"


def _checksum(values: Array) -> str:
    return str(zlib.crc32(np.ascontiguousarray(values, np.float32).data))


def _is_painted(mesh: Mesh) -> bool:
    written = mesh.get(_COLOR_CHECKSUM)
    return COLOR in mesh.attributes and written not in (
        None,
        _checksum(attributes.read(mesh, COLOR)),
    )


def has_user_data(mesh: Mesh) -> bool:
    own = {*names(mesh), UV, "position", "custom_normal", "material_index", "sharp_edge"}
    return _is_painted(mesh) or any(a.name[0] != "." and a.name not in own for a in mesh.attributes)


def _set_painting_aside(mesh: Mesh) -> None:
    """The colours are about to be rewritten. If the user painted on them, theirs stay as a copy."""
    colors = mesh.attributes
    if _is_painted(mesh):
        names = (f"{PAINTED}.{n:03d}" if n else PAINTED for n in range(len(colors) + 1))
        name = next(name for name in names if name not in colors)
        colors[COLOR].name = name

        def rename_back() -> None:
            attributes.remove(mesh, COLOR)
            mesh.attributes[name].name = COLOR

        journal.on_rollback(rename_back)


def names(mesh: Mesh) -> list[str]:
    return list(mesh.get(_LAYERS, ()))


def write_layers(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Write the attributes that tilegen owns, and remove those that this tile no longer has."""
    _set_painting_aside(mesh)
    for name in set(names(mesh)).difference(layers):
        attributes.remove(mesh, name)
    for name, values in layers.items():
        attributes.write(
            mesh, name, cut(mesh, values), "FLOAT_COLOR" if values.ndim == 3 else "FLOAT"
        )
    journal.set_property(mesh, _LAYERS, list(layers))
    journal.set_property(mesh, _COLOR_CHECKSUM, _checksum(cut(mesh, layers[COLOR])))
    colors = mesh.attributes
    journal.assign(
        colors,
        active_color_name=colors.active_color_name or COLOR,
        default_color_name=colors.default_color_name or COLOR,
    )


def read_layer(mesh: Mesh, name: str, shape: tuple[int, ...]) -> Array:
    """Zeros where the tile has no such attribute, or the user changed its kind."""
    if name in mesh.attributes and mesh.attributes[name].data_type in attributes.LAYOUTS:
        values = attributes.read(mesh, name)
        if values.shape == (len(mesh.vertices), math.prod(shape[2:])):
            return as_grid(mesh, values)
    return np.zeros(shape, np.float32)


def read_base_layer(mesh: Mesh, name: str, shape: tuple[int, ...]) -> Array:
    return read_layer(mesh, _BASE + name if _BASE + name in mesh.attributes else name, shape)


def _read_whole(mesh: Mesh, name: str) -> Array:
    side = round(len(mesh.vertices) ** 0.5)
    return read_layer(mesh, name, (side, side, 4) if name.endswith(COLORS) else (side, side))


def read_layers(mesh: Mesh) -> dict[str, Array]:
    return {name: _read_whole(mesh, name) for name in names(mesh)}


def keep_as_base(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    for name in VARYING:
        if name in layers and _BASE + name not in mesh.attributes:
            # As colours, they would turn up in exporters.
            data_type = "QUATERNION" if name in COLORS else "FLOAT"
            attributes.write(mesh, _BASE + name, layers[name], data_type)


def forget_base(mesh: Mesh, which: Iterable[str] = VARYING) -> None:
    for name in which:
        attributes.remove(mesh, _BASE + name)


def back_to_base(mesh: Mesh) -> None:
    kept = {
        name: _read_whole(mesh, _BASE + name) for name in VARYING if _BASE + name in mesh.attributes
    }
    write_layers(mesh, read_layers(mesh) | kept)
    forget_base(mesh)
