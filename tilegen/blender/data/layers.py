"""The colours, weights and water that tilegen keeps on a tile as point attributes."""

import math
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
from bpy.types import Mesh

from ...erosion.sediment import ATTRIBUTES, BARE_ROCK, RISE, dried, eroded_color
from ...look.channels import (
    CHANNELS,
    COLOR,
    ERODED,
    FEATURE_LAYERS,
    FEATURE_RISE,
    LAKESIDE,
    MOISTURE,
    MOTTLE,
    ROCK,
    TALUS,
    channel_of,
)
from ...numerics.arrays import Array
from ...surfaces.paint import PAINT_LAYERS
from . import attributes, journal
from .mesh import as_grid, cut, grid_side

COLORS = [name for name, channel in CHANNELS.items() if channel.width == 4]
VARYING = [name for name, channel in CHANNELS.items() if channel.varies]
"""A tile that has variants keeps a copy of these as they were without any."""
_BASE = ".tilegen_base_"
_UNERODED = ".tilegen_uneroded_color"
"""This and the base colours are quaternions: as colours they would turn up in exporters."""
_SEDIMENT = {RISE: ERODED, **ATTRIBUTES}
_ERODED_AT = "tilegen_eroded_tile_size"


_LAYERS, CHECKSUMS = "tilegen_layers", "tilegen_checksums"
_FEATURE_CHECKSUMS, _SURFACE_CHECKSUMS = "tilegen_feature_checksums", "tilegen_surface_checksums"


def checksum(values: Array) -> int:
    return int(np.ascontiguousarray(values, np.float32).view(np.uint32).sum(dtype=np.uint32)) >> 1


def _written(mesh: Mesh) -> dict[str, int]:
    """Return the checksums of all the layers that tilegen wrote."""
    groups = CHECKSUMS, _FEATURE_CHECKSUMS, _SURFACE_CHECKSUMS
    return {name: value for each in groups for name, value in mesh.get(each, {}).items()}


def late_names(mesh: Mesh) -> list[str]:
    """Return the names of the layers of features and surfaces, which follow when an action ends."""
    return [*mesh.get(_FEATURE_CHECKSUMS, {}).keys(), *mesh.get(_SURFACE_CHECKSUMS, {}).keys()]


def painted(mesh: Mesh, among: Iterable[str] | None = None) -> list[str]:
    """Return those of tilegen's layers whose values the user has changed."""
    own = names(mesh) if among is None else among
    if not (present := [name for name in own if name in mesh.attributes]):
        return []
    written = _written(mesh)

    def differs(name: str) -> bool:
        if name not in written and name not in names(mesh):  # the user's own, of the same name
            return True
        if mesh.attributes[name].data_type != channel_of(name).data_type:
            return True
        return name in written and written[name] != checksum(attributes.read(mesh, name))

    return list(filter(differs, present))


def _rename(mesh: Mesh, name: str, new: str) -> None:
    if new in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[new])
    mesh.attributes[name].name = new


def set_painting_aside(mesh: Mesh, among: Iterable[str] | None = None) -> None:
    """Keep the layers that the user painted under other names, before they are rewritten."""
    for name in painted(mesh, among):
        stem = f"painted_{name.removeprefix('ground_')}".encode()[:56].decode(errors="ignore")
        free = (f"{stem}.{n:03d}" if n else stem for n in range(len(mesh.attributes) + 1))
        aside = next(each for each in free if each not in mesh.attributes)
        mesh.attributes[name].name = aside
        journal.on_rollback(partial(_rename, mesh, aside, name))
        journal.warn(f"tilegen rewrites {name}, so your painting on it is kept as {stem}")


def names(mesh: Mesh) -> list[str]:
    """Return the names of the layers that tilegen last wrote to the mesh."""
    return list(mesh.get(_LAYERS, ()))


def _write_color(mesh: Mesh, plain: Array, rock: Array) -> dict[str, int]:
    """Write the colour attribute with any erosion's colours on top, and return its checksum."""
    color = plain
    if ERODED in mesh.attributes:
        attributes.write(mesh, _UNERODED, cut(mesh, plain), "QUATERNION")
        color = eroded_color(plain, rock, read_sediment(mesh), mesh[_ERODED_AT])
    elif _UNERODED in mesh.attributes:
        attributes.remove(mesh, _UNERODED)
    attributes.write(mesh, COLOR, cut(mesh, color), "FLOAT_COLOR")
    return {COLOR: checksum(cut(mesh, color))}


def write_layers(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Write the attributes that tilegen owns, and remove those that this tile no longer has."""
    set_painting_aside(mesh, {**dict.fromkeys(names(mesh)), **layers})
    checksums = _write_color(mesh, layers[COLOR], layers.get(ROCK, BARE_ROCK))
    for name in set(names(mesh)).difference(layers):
        attributes.remove(mesh, name)
    for name, values in layers.items():
        if name != COLOR:
            own = np.ascontiguousarray(cut(mesh, values), np.float32)
            attributes.write(mesh, name, own, channel_of(name).data_type)
            checksums[name] = checksum(own)
    journal.set_property(mesh, CHECKSUMS, checksums)
    journal.set_property(mesh, _LAYERS, list(layers))
    colors = mesh.attributes
    journal.assign(
        colors,
        active_color_name=colors.active_color_name or COLOR,
        default_color_name=colors.default_color_name or COLOR,
    )


def read_layer(mesh: Mesh, name: str, shape: tuple[int, ...]) -> Array:
    """Return a point attribute as a grid, or zeros if it is missing or its kind was changed."""
    if name in mesh.attributes and mesh.attributes[name].data_type in attributes.FORMATS:
        values = attributes.read(mesh, name)
        if values.shape == (len(mesh.vertices), math.prod(shape[2:])):
            return as_grid(mesh, values)
    return np.zeros(shape, np.float32)


def _uneroded(mesh: Mesh, name: str) -> str:
    """Return the name of the attribute that holds a layer as it was before erosion."""
    return _UNERODED if name == COLOR and _UNERODED in mesh.attributes else name


def read_base_layer(mesh: Mesh, name: str, shape: tuple[int, ...]) -> Array:
    """Return a layer as it was before any variant or erosion."""
    stored = _BASE + name if _BASE + name in mesh.attributes else _uneroded(mesh, name)
    return read_layer(mesh, stored, shape)


def _read_whole(mesh: Mesh, name: str, stored: str = "") -> Array:
    """Read a channel as a full tile's grid, from the attribute `stored` if one is given."""
    side, width = grid_side(mesh), channel_of(name).width
    return read_layer(mesh, stored or name, (side, side, width) if width > 1 else (side, side))


def read_layers(mesh: Mesh) -> dict[str, Array]:
    """Return the layers as `write_layers` was given them, without the erosion's colours."""
    return {name: _read_whole(mesh, name, _uneroded(mesh, name)) for name in names(mesh)}


def read_sediment(mesh: Mesh) -> Array:
    """Return the tile's (n, n, 5) erosion depths in metres, or zeros if it is not eroded."""
    return np.stack([_read_whole(mesh, name) for name in _SEDIMENT.values()], axis=-1)


def store_sediment(mesh: Mesh, sediment: Array, tile_size: float) -> None:
    """Store the erosion depths, or remove their attributes if all are zero.

    The caller moves the vertices and renews the colours.
    """
    is_eroded = bool(sediment.any())
    for channel, name in _SEDIMENT.items():
        if is_eroded:
            attributes.write(mesh, name, cut(mesh, sediment[..., channel]), "FLOAT")
        else:
            attributes.remove(mesh, name)
    journal.set_property(mesh, _ERODED_AT, tile_size if is_eroded else None)


def _store(mesh: Mesh, group: str, layers: Mapping[str, Array]) -> None:
    """Write a group of layers, and remove those of it that are no longer given."""
    before = dict(mesh.get(group, {}))
    set_painting_aside(mesh, sorted({*layers, *before}))
    checksums = {name: checksum(each) for name, each in layers.items()}
    for name in before.keys() - layers.keys():
        attributes.remove(mesh, name)
    for name, values in layers.items():
        attributes.write(mesh, name, values, channel_of(name).data_type)
    if checksums != before:
        journal.set_property(mesh, group, checksums or None)


def store_features(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Store the drawn features' rise and layers, as grids."""
    own = {name: cut(mesh, each) for name, each in layers.items()}
    if FEATURE_RISE in own:
        attributes.write(mesh, FEATURE_RISE, own.pop(FEATURE_RISE), "FLOAT")
    else:
        attributes.remove(mesh, FEATURE_RISE)
    _store(mesh, _FEATURE_CHECKSUMS, own)


def store_surfaces(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Store the surfaces' weights and tint, and their colour unless the user has painted that."""
    _store(mesh, _SURFACE_CHECKSUMS, {name: each for name, each in layers.items() if name != COLOR})
    if COLOR in layers and not painted(mesh, [COLOR]):
        attributes.write(mesh, COLOR, layers[COLOR], "FLOAT_COLOR")
        checksums = dict(mesh.get(CHECKSUMS, {})) | {COLOR: checksum(layers[COLOR])}
        journal.set_property(mesh, CHECKSUMS, checksums)


def flat_layer(mesh: Mesh, name: str) -> Array | None:
    """Return a point attribute as (n,), or tilegen's colours as (n, 4); None if there is none.

    Of any other colour, it is the red.
    """
    own = mesh.attributes.get(name)
    if not (own and own.domain == "POINT" and own.data_type in attributes.FORMATS):
        return None
    values = attributes.read(mesh, name)
    if name in COLORS:
        return values if values.shape[1] == 4 else None
    return None if is_foreign(mesh, name) else values[:, 0].astype(np.float32, copy=False)


def has_color(mesh: Mesh, name: str) -> bool:
    """Return whether `flat_layer` would find one of tilegen's colours."""
    own = mesh.attributes.get(name)
    layout = own and own.domain == "POINT" and attributes.FORMATS.get(own.data_type)
    return bool(layout and layout.components == 4)


def paint_names(mesh: Mesh) -> list[str]:
    """Return the names of the layers on which the user has painted surfaces."""
    found = (mesh.attributes.get(name) for name in PAINT_LAYERS.values())
    return [each.name for each in found if each and each.domain == "POINT"]


def stored_features(mesh: Mesh) -> dict[str, Array]:
    """Return what `store_features` was given."""
    own = (FEATURE_RISE, *mesh.get(_FEATURE_CHECKSUMS, {}))
    return {name: _read_whole(mesh, name) for name in own if name in mesh.attributes}


def is_foreign(mesh: Mesh, name: str) -> bool:
    """Return whether the user's own attribute has the name of a drawn feature's layer."""
    return name in FEATURE_LAYERS and name not in mesh.get(_FEATURE_CHECKSUMS, {})


def _uneroded_colors(mesh: Mesh) -> tuple[Array, Array]:
    """Return the colours of the ground and of the rock, as they were before erosion."""
    rock = _read_whole(mesh, ROCK) if ROCK in mesh.attributes else BARE_ROCK
    return _read_whole(mesh, COLOR, _uneroded(mesh, COLOR)), rock


def color_with(mesh: Mesh, sediment: Array, tile_size: float) -> Array:
    """Return the colours that the tile would have with this sediment."""
    return eroded_color(*_uneroded_colors(mesh), sediment, tile_size)


def renew_color(mesh: Mesh) -> None:
    """Rewrite the colours to match the stored sediment."""
    colors = _uneroded_colors(mesh)
    set_painting_aside(mesh, [COLOR])
    checksums = dict(mesh.get(CHECKSUMS, {})) | _write_color(mesh, *colors)
    journal.set_property(mesh, CHECKSUMS, checksums)


def dry_up(mesh: Mesh, moved: Array, tile_size: float) -> None:
    """Remove the erosion's water and mud where the ground has `moved`, in metres."""
    if ERODED in mesh.attributes and moved.any():
        store_sediment(mesh, dried(read_sediment(mesh), moved, tile_size), tile_size)


def keep_as_base(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Store the layers that variants change as the tile's base, unless it already has them."""
    if MOTTLE in layers:  # a variant may bring those that are left out as 0
        layers = dict.fromkeys((MOISTURE, LAKESIDE, TALUS), 0 * layers[MOTTLE]) | dict(layers)
    for name in VARYING:
        if name in layers and _BASE + name not in mesh.attributes:
            data_type = "QUATERNION" if name in COLORS else "FLOAT"
            attributes.write(mesh, _BASE + name, layers[name], data_type)


def forget_base(mesh: Mesh, which: Iterable[str] = VARYING) -> None:
    """Remove the stored base copies of these layers."""
    for name in which:
        attributes.remove(mesh, _BASE + name)


def back_to_base(mesh: Mesh) -> None:
    """Restore the layers from before any variant, and remove their stored copies."""
    kept = {
        name: _read_whole(mesh, name, _BASE + name)
        for name in VARYING
        if _BASE + name in mesh.attributes
    }
    empty = {name for name in (MOISTURE, LAKESIDE, TALUS) if name in kept and not kept[name].any()}
    write_layers(mesh, {k: v for k, v in (read_layers(mesh) | kept).items() if k not in empty})
    forget_base(mesh)
