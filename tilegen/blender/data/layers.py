"""The colours, weights and water that tilegen keeps on a tile as point attributes, or layers.

The mesh also keeps each layer's checksum, which tells whether the user has painted over it.
"""

import math
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
from bpy.types import Mesh

from ...erosion.sediment import BARE_ROCK, eroded_color
from ...erosion.sediment import LAYERS as SEDIMENT
from ...look import channels
from ...look.channels import (
    AS_CARVED,
    BEDS,
    BEFORE_VARIANTS,
    CHANNELS,
    COLOR,
    ERODED,
    FEATURE_RISE,
    HAND_COLOR,
    ROCK,
    WATER,
    channel_of,
)
from ...look.hand_color import find_painting, lay_over, pack_colors, unpack_colors
from ...numerics.arrays import Array
from ...stored.land import RELAID_PREFIX
from ...surfaces.paint import PAINT_LAYERS
from . import attributes, journal
from .mesh import cut_grid, fill_grid, get_full_side, read_grid

COLORS = [name for name, channel in CHANNELS.items() if channel.width == 4]
VARYING = [name for name, channel in CHANNELS.items() if channel.varies]
"""A tile that has variants keeps a copy of these as they were without any."""
_UNPAINTED = ".tilegen_color"
"""The colour as tilegen made it, packed. Painting is told by the difference from it."""
_UNERODED = ".tilegen_uneroded_color"
"""This and the base colours are quaternions: as colours they would turn up in exporters."""
_ERODED_AT = "tilegen_eroded_tile_size"
_LEFT_OUT_IF_ZERO = channels.MOISTURE, channels.LAKESIDE, channels.TALUS
_STEM_BYTES = 56  # leaves room for a number within Blender's limit on an attribute's name
_LAYERS, CHECKSUMS = "tilegen_layers", "tilegen_checksums"
_FEATURE_CHECKSUMS, _SURFACE_CHECKSUMS = "tilegen_feature_checksums", "tilegen_surface_checksums"
_COLOR_ROLES = "active_color_name", "default_color_name"
_WATER_CHECKSUMS = "tilegen_water_checksums"
_LATE_GROUPS = _FEATURE_CHECKSUMS, _WATER_CHECKSUMS, _SURFACE_CHECKSUMS
CHECKSUM_GROUPS = CHECKSUMS, *_LATE_GROUPS
WATERED = "tilegen_watered"
"""A mesh's checksum of the ground that its water was laid for."""


def compute_checksum(values: Array) -> int:
    """Return the sum of the values' bits, halved to fit a custom property's signed integer."""
    return int(np.ascontiguousarray(values, np.float32).view(np.uint32).sum(dtype=np.uint32)) >> 1


def list_late_layers(mesh: Mesh) -> list[str]:
    """Return the names of the layers of features, relaid water and surfaces, which come last."""
    return [name for group in _LATE_GROUPS for name in mesh.get(group, {})]


def list_painted(mesh: Mesh, among: Iterable[str] | None = None) -> list[str]:
    """Return those of tilegen's layers whose values the user has changed."""
    wanted, existing = list_layers(mesh) if among is None else among, set(mesh.attributes.keys())
    if not (present := [name for name in wanted if name in existing]):
        return []
    written = {
        name: value for group in CHECKSUM_GROUPS for name, value in mesh.get(group, {}).items()
    }

    def is_changed(name: str) -> bool:
        if name not in written and name not in list_layers(mesh):
            return True  # the user made an attribute of the same name
        if mesh.attributes[name].data_type != channel_of(name).data_type:
            return True
        return name in written and written[name] != compute_checksum(attributes.read(mesh, name))

    return list(filter(is_changed, present))


def renew_checksums(mesh: Mesh, painted: Iterable[str]) -> None:
    """Renew a new mesh's checksums once tilegen has remodelled it. Painted layers stay so."""
    for group in (mesh.get(name, {}) for name in CHECKSUM_GROUPS):
        for name in set(group.keys()).intersection(mesh.attributes.keys()).difference(painted):
            group[name] = compute_checksum(attributes.read(mesh, name))


def _rename_attribute(mesh: Mesh, name: str, new: str) -> None:
    if new in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[new])
    mesh.attributes[name].name = new


def _can_lift_painting(mesh: Mesh) -> bool:
    return has_color(mesh, COLOR) and attributes.count_components(mesh, _UNPAINTED) == 1


def _read_unpainted(mesh: Mesh) -> Array:
    return unpack_colors(attributes.read(mesh, _UNPAINTED)[:, 0])


def _read_lifted(mesh: Mesh) -> Array | None:
    return attributes.read(mesh, HAND_COLOR) if has_color(mesh, HAND_COLOR) else None


def read_hand_color(mesh: Mesh) -> Array | None:
    """Return all that was painted on the colour, as in `look/hand_color.py`, if anything was."""
    earlier = _read_lifted(mesh)
    if not (_can_lift_painting(mesh) and list_painted(mesh, [COLOR])):
        return earlier
    shown = attributes.read(mesh, COLOR)
    return find_painting(_read_unpainted(mesh), 0 * shown if earlier is None else earlier, shown)


def _store_color(mesh: Mesh, color: Array, painted: Array | None) -> None:
    """Write tilegen's (n, 4) colour with any painting over it, and renew its checksum."""
    attributes.write(mesh, _UNPAINTED, pack_colors(color), "INT")
    if painted is None:
        attributes.remove(mesh, HAND_COLOR)
    else:
        attributes.write(mesh, HAND_COLOR, painted, "QUATERNION")
        color = lay_over(color, painted)
        if has_color(mesh, COLOR):  # tilegen's alpha is always 1, so any other is the user's
            color[:, 3] = attributes.read(mesh, COLOR)[:, 3]
    attributes.write(mesh, COLOR, color, "FLOAT_COLOR")
    checksums = dict(mesh.get(CHECKSUMS, {})) | {COLOR: compute_checksum(color)}
    journal.set_property(mesh, CHECKSUMS, checksums)


def store_hand_color(mesh: Mesh, painted: Array | None) -> None:
    """Replace all painting on the colour by this, as (n, 4), or by none."""
    if _can_lift_painting(mesh) and (painted is not None or read_hand_color(mesh) is not None):
        _store_color(mesh, _read_unpainted(mesh), painted)


def note_unpainted(mesh: Mesh) -> None:
    """Give an unpainted tile the copy of its colour by which painting is told, if it lacks it."""
    if has_color(mesh, COLOR) and not (_can_lift_painting(mesh) or list_painted(mesh, [COLOR])):
        attributes.write(mesh, _UNPAINTED, pack_colors(attributes.read(mesh, COLOR)), "INT")


def set_painting_aside(mesh: Mesh, among: Iterable[str] | None = None) -> None:
    """Keep what the user painted, before the layers are rewritten.

    Painting on the colour goes on showing. Any other layer is kept under another name.
    """
    for name in list_painted(mesh, among):
        if name == COLOR and _can_lift_painting(mesh):
            _store_color(mesh, _read_unpainted(mesh), read_hand_color(mesh))
            continue
        roles = [role for role in _COLOR_ROLES if getattr(mesh.attributes, role) == name]
        label = f"painted_{name.removeprefix('ground_')}"
        stem = label.encode()[:_STEM_BYTES].decode(errors="ignore")
        free = (f"{stem}.{n:03d}" if n else stem for n in range(len(mesh.attributes) + 1))
        aside = next(candidate for candidate in free if candidate not in mesh.attributes)
        mesh.attributes[name].name = aside
        journal.on_rollback(partial(_rename_attribute, mesh, aside, name))
        journal.assign(mesh.attributes, **dict.fromkeys(roles, COLOR))  # or it would hide the new
        journal.warn(f"tilegen rewrites {name}, so your painting on it is kept as {stem}")


def list_layers(mesh: Mesh) -> list[str]:
    """Return the names of the layers that `write_layers` last wrote to the mesh."""
    return list(mesh.get(_LAYERS, ()))


def disown_layer(mesh: Mesh, name: str) -> None:
    """Leave a layer on the mesh, where `write_layers` will no longer touch it."""
    if name in (names := list_layers(mesh)):
        journal.set_property(mesh, _LAYERS, [each for each in names if each != name])
        checksums = {k: v for k, v in mesh.get(CHECKSUMS, {}).items() if k != name}
        journal.set_property(mesh, CHECKSUMS, checksums or None)


def _write_color(mesh: Mesh, plain: Array, rock: Array) -> None:
    """Write the colour attribute with any erosion's colours and any painting on top."""
    color = plain
    if ERODED in mesh.attributes:
        attributes.write(mesh, _UNERODED, cut_grid(mesh, plain), "QUATERNION")
        color = eroded_color(plain, rock, read_sediment(mesh), mesh[_ERODED_AT])
    else:
        attributes.remove(mesh, _UNERODED)
    _store_color(mesh, cut_grid(mesh, color).reshape(-1, 4), _read_lifted(mesh))


def write_layers(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Write the attributes that tilegen owns, and remove those that this tile no longer has."""
    set_painting_aside(mesh, {**dict.fromkeys(list_layers(mesh)), **layers})
    _write_color(mesh, layers[COLOR], layers.get(ROCK, BARE_ROCK))
    checksums = {COLOR: mesh[CHECKSUMS][COLOR]}
    hidden = WATER if is_relaid(mesh) else ()
    for name in hidden:
        carved = layers.get(name, 0 * layers[COLOR][..., 0])
        attributes.write(mesh, AS_CARVED + name, cut_grid(mesh, carved), "FLOAT")
    for name in set(list_layers(mesh)).difference(layers, hidden):
        attributes.remove(mesh, name)
    for name, values in layers.items():
        if name not in (COLOR, *hidden):
            stored = np.ascontiguousarray(cut_grid(mesh, values), np.float32)
            attributes.write(mesh, name, stored, channel_of(name).data_type)
            checksums[name] = compute_checksum(stored)
    journal.set_property(mesh, CHECKSUMS, checksums)
    journal.set_property(mesh, _LAYERS, list(layers))
    for role in _COLOR_ROLES:
        if not getattr(mesh.attributes, role):
            journal.assign(mesh.attributes, **{role: COLOR})


def read_layer(mesh: Mesh, name: str, shape: tuple[int, ...]) -> Array:
    """Return a point attribute as a grid, or zeros if it is missing or its kind was changed."""
    if attributes.count_components(mesh, name) == math.prod(shape[2:]):
        return read_grid(mesh, name)
    return np.zeros(shape, np.float32)


def _read_own(mesh: Mesh, name: str, shape: tuple[int, ...]) -> Array:
    """Return a layer as `read_layer` does, but the colour without what was painted on it."""
    if name == COLOR and _can_lift_painting(mesh) and read_hand_color(mesh) is not None:
        return fill_grid(mesh, _read_unpainted(mesh))
    return read_layer(mesh, name, shape)


def is_relaid(mesh: Mesh) -> bool:
    """Return whether the water that the tile shows is another than was carved there."""
    return AS_CARVED + channels.FLOW in mesh.attributes


def get_carved_name(mesh: Mesh, name: str) -> str:
    """Return the attribute that has a layer as it was before erosion or relaid water."""
    if name in WATER and is_relaid(mesh):
        return AS_CARVED + name
    return _UNERODED if name == COLOR and _UNERODED in mesh.attributes else name


def read_base_layer(mesh: Mesh, name: str, shape: tuple[int, ...]) -> Array:
    """Return a layer as it was before any variant or erosion."""
    stored = (
        BEFORE_VARIANTS + name
        if BEFORE_VARIANTS + name in mesh.attributes
        else get_carved_name(mesh, name)
    )
    return _read_own(mesh, stored, shape)


def _read_channel(mesh: Mesh, name: str, prefix: str = "") -> Array:
    """Return a layer, or its copy with this prefix, as a full grid without erosion's colours."""
    side, width = get_full_side(mesh), channel_of(name).width
    shape = (side, side, width) if width > 1 else (side, side)
    return _read_own(mesh, get_carved_name(mesh, prefix + name), shape)


def read_layers(mesh: Mesh) -> dict[str, Array]:
    """Return the layers as `write_layers` was given them, without the erosion's colours."""
    return {name: _read_channel(mesh, name) for name in list_layers(mesh)}


def read_sediment(mesh: Mesh) -> Array:
    """Return the tile's (n, n, 6) erosion depths in metres, or zeros if it is not eroded."""
    return np.stack([_read_channel(mesh, name) for name in SEDIMENT], axis=-1)


def store_sediment(mesh: Mesh, sediment: Array, tile_size: float) -> None:
    """Store the erosion depths, or remove their attributes if all are zero.

    The caller moves the vertices and renews the colours.
    """
    is_eroded = bool(sediment.any())
    for channel, name in enumerate(SEDIMENT):
        if is_eroded:
            attributes.write(mesh, name, cut_grid(mesh, sediment[..., channel]), "FLOAT")
        else:
            attributes.remove(mesh, name)
    journal.set_property(mesh, _ERODED_AT, tile_size if is_eroded else None)


def _store_group(mesh: Mesh, group: str, layers: Mapping[str, Array]) -> None:
    """Write layers whose checksums go in the property `group`, and remove the group's others."""
    before = dict(mesh.get(group, {}))
    set_painting_aside(mesh, sorted({*layers, *before}))
    checksums = {name: compute_checksum(values) for name, values in layers.items()}
    for name in before.keys() - layers.keys():
        attributes.remove(mesh, name)
    for name, values in layers.items():
        attributes.write(mesh, name, values, channel_of(name).data_type)
    if checksums != before:
        journal.set_property(mesh, group, checksums or None)


def store_features(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Store the drawn features' rise and layers, as grids."""
    parts = {name: cut_grid(mesh, grid) for name, grid in layers.items()}
    if FEATURE_RISE in parts:
        attributes.write(mesh, FEATURE_RISE, parts.pop(FEATURE_RISE), "FLOAT")
    else:
        attributes.remove(mesh, FEATURE_RISE)
    _store_group(mesh, _FEATURE_CHECKSUMS, parts)


def store_relaid(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Store new beds and the water in them, or without any layers show the carved water again."""
    if not (layers or is_relaid(mesh)):
        if _WATER_CHECKSUMS in mesh:  # those of the mesh that it has replaced
            journal.set_property(mesh, _WATER_CHECKSUMS, None)
        return
    set_painting_aside(mesh, WATER)
    carved = {name: cut_grid(mesh, _read_channel(mesh, name)) for name in WATER}
    checksums = {name: own for name, own in mesh[CHECKSUMS].items() if name not in WATER}
    if layers:
        zeros, shown = 0 * layers[RELAID_PREFIX + channels.FLOW], {}
        for name in WATER:
            attributes.write(mesh, AS_CARVED + name, carved[name], "FLOAT")
            shown[name] = cut_grid(mesh, layers.get(RELAID_PREFIX + name, zeros))
        attributes.write(mesh, BEDS, cut_grid(mesh, layers.get(BEDS, zeros)), "FLOAT")
        _store_group(mesh, _WATER_CHECKSUMS, shown)
    else:
        _store_group(mesh, _WATER_CHECKSUMS, {})
        for name in (BEDS, *(AS_CARVED + each for each in WATER)):
            attributes.remove(mesh, name)
        for name in set(WATER).intersection(list_layers(mesh)):
            attributes.write(mesh, name, carved[name], "FLOAT")
            checksums[name] = compute_checksum(carved[name])
    journal.set_property(mesh, CHECKSUMS, checksums)


def store_surfaces(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Store the surfaces' weights and tint, and their colour."""
    _store_group(mesh, _SURFACE_CHECKSUMS, {name: layers[name] for name in layers if name != COLOR})
    if COLOR in layers and (_can_lift_painting(mesh) or not list_painted(mesh, [COLOR])):
        _store_color(mesh, layers[COLOR], read_hand_color(mesh))


def read_per_vertex(mesh: Mesh, name: str) -> Array | None:
    """Return one of tilegen's colours as (n, 4), or another layer's first component as (n,)."""
    if name in COLORS:
        return attributes.read(mesh, name) if has_color(mesh, name) else None
    if not attributes.count_components(mesh, name) or is_foreign(mesh, name):
        return None
    return attributes.read(mesh, name)[:, 0].astype(np.float32, copy=False)


def has_color(mesh: Mesh, name: str) -> bool:
    return attributes.count_components(mesh, name) == 4


def list_surface_paint(mesh: Mesh) -> list[str]:
    """Return the names of the layers on which the user has painted surfaces."""
    layers = (mesh.attributes.get(name) for name in PAINT_LAYERS.values())
    return [layer.name for layer in layers if layer and layer.domain == "POINT"]


def read_features(mesh: Mesh) -> dict[str, Array]:
    """Return what `store_features` was given."""
    stored = (FEATURE_RISE, *mesh.get(_FEATURE_CHECKSUMS, {}))
    return {name: _read_channel(mesh, name) for name in stored if name in mesh.attributes}


def is_foreign(mesh: Mesh, name: str) -> bool:
    """Return whether the user's own attribute has the name of a drawn feature's layer."""
    return name in channels.FEATURE_LAYERS and name not in mesh.get(_FEATURE_CHECKSUMS, {})


def renew_color(mesh: Mesh) -> None:
    """Rewrite the colours to match the stored sediment."""
    rock = _read_channel(mesh, ROCK) if ROCK in mesh.attributes else BARE_ROCK
    plain = _read_channel(mesh, COLOR)
    set_painting_aside(mesh, [COLOR])
    _write_color(mesh, plain, rock)


def keep_as_base(mesh: Mesh, layers: Mapping[str, Array]) -> None:
    """Store the layers that variants change as the tile's base, unless it already has them."""
    if channels.MOTTLE in layers:  # a variant may bring layers that were left out of the base
        layers = dict.fromkeys(_LEFT_OUT_IF_ZERO, 0 * layers[channels.MOTTLE]) | dict(layers)
    for name in VARYING:
        if name in layers and BEFORE_VARIANTS + name not in mesh.attributes:
            data_type = "QUATERNION" if name in COLORS else "FLOAT"
            attributes.write(mesh, BEFORE_VARIANTS + name, layers[name], data_type)


def forget_base(mesh: Mesh, which: Iterable[str] = VARYING) -> None:
    for name in which:
        attributes.remove(mesh, BEFORE_VARIANTS + name)


def restore_base(mesh: Mesh) -> None:
    """Restore the layers from before any variant, and remove their stored copies."""
    kept = [name for name in VARYING if BEFORE_VARIANTS + name in mesh.attributes]
    layers = read_layers(mesh) | {name: _read_channel(mesh, name, BEFORE_VARIANTS) for name in kept}
    for name in _LEFT_OUT_IF_ZERO:
        if name in kept and not layers[name].any():
            del layers[name]
    write_layers(mesh, layers)
    forget_base(mesh)


def note_unwatered(mesh: Mesh) -> None:
    """Have a tile's water checked even if its vertices stay, since its carved water is new."""
    journal.set_property(mesh, WATERED, None)
