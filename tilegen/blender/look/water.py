"""The objects for the sea, lakes and rivers."""

from collections.abc import Iterable, Set

import numpy as np
from bpy.types import Collection, Mesh, Object, Text

from ...geometry.tile_rect import TileRect
from ...land.landscape import Land
from ...look.channels import CURRENT, LAKE_DEPTH, RIVER_DEPTH, WATER_COLOR, WATER_DEPTH
from ...look.coverings import ROADS
from ...look.water_surfaces import (
    DRAWN,
    INLAND,
    NO_WATER,
    WATERS,
    WaterSurface,
    darkness,
    flood,
    inland_surfaces,
    sea_depth,
    sea_grid,
    sea_surface,
    water_color,
)
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around, connected_groups, key_mask
from ...numerics.filters import bilinear_at, grow
from ...project.settings import REALISTIC
from ...query.terrain import Terrain
from ...stored.finished import holds_water, is_relaid
from ..data import attributes, journal
from ..data.mesh import can_refill, create_mesh, refill_mesh, write_points
from ..data.record import read_record
from ..data.tile import remove_objects
from ..terrain.overlays import (
    find_overlay,
    is_remodelled,
    mark_as_built,
    put_overlay,
    report_remodelled,
)
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .material import ensure_water_material, make_water_recipe, set_material
from .paints import renew_slots

_SHAPING_CELLS = 4
_SAME_DEPTH = 2e-3
"""A depth that changes by fewer metres than this has only been rounded, and is not rewritten."""


def make_water_mesh(name: str, sheet: WaterSurface, world: World) -> Mesh:
    return _fill_mesh(create_mesh(name, len(sheet.points), sheet.quads), sheet, world)


def _fill_mesh(mesh: Mesh, sheet: WaterSurface, world: World) -> Mesh:
    attributes.write(mesh, WATER_DEPTH, sheet.depth, "FLOAT")
    attributes.write(mesh, WATER_COLOR, water_color(darkness(sheet.depth, world)), "FLOAT_COLOR")
    if world.settings.look == REALISTIC and (current := sheet.current).any():
        attributes.write(mesh, CURRENT, current, "FLOAT_VECTOR")
    mesh.attributes.active_color_name = mesh.attributes.default_color_name = WATER_COLOR
    write_points(mesh, sheet.points)
    mark_as_built(mesh)
    return mesh


def _write_surface(
    obj: Object | None, name: str, sheet: WaterSurface, block: Text, beside: Collection, at: Array
) -> None:
    """Write a surface into the object, or a new one, placed `at` a matrix. If empty, remove it."""
    if obj and is_remodelled(obj, at):
        report_remodelled(obj)
        return
    if not len(sheet.quads):
        remove_objects([obj] if obj else [])
        return
    world = read_record(block).world
    if obj and can_refill(obj):
        refill_mesh(obj.data, len(sheet.points), sheet.quads)
        mesh = _fill_mesh(obj.data, sheet, world)
    else:
        mesh = make_water_mesh(name, sheet, world)
    put_overlay(obj, "water", mesh, name, block, beside, at)
    set_material(mesh, ensure_water_material(world))


def write_water(
    old: SceneTerrain | None, block: Text, beside: Collection, land: Land | None
) -> None:
    """Make all water anew. Without `land`, the sea's depths come from the tiles' levels."""
    world, frame = read_record(block).world, read_record(block).frame
    has_sea = world.settings.sea_level is not None
    sea = sea_surface(world, sea_depth(world, land)) if has_sea else NO_WATER
    for name, sheet in ({"Sea": sea} | inland_surfaces(world, land)).items():
        _write_surface(find_overlay(old, name), name, sheet, block, beside, frame)
    journal.get_stale_water().clear()


def write_drawn_rivers(terrain: SceneTerrain, beside: Collection, sheet: WaterSurface) -> None:
    obj = find_overlay(terrain, DRAWN)
    if not (obj and (before := _read_surface(obj)) and _is_same_surface(before, sheet)):
        _write_surface(obj, DRAWN, sheet, terrain.block, beside, terrain.frame)


def _is_readable(obj: Object) -> bool:
    """Return whether a water object still has only quads, and tilegen's attributes."""
    mesh = obj.data
    has_layers = all(name in mesh.attributes for name in (WATER_DEPTH, WATER_COLOR))
    return has_layers and len(mesh.loops) == 4 * len(mesh.polygons) > 0


def _read_surface(obj: Object) -> WaterSurface | None:
    """Return the object's surface, or None if the user remodelled it."""
    if not _is_readable(obj):
        return None
    points, corners, depth = (
        attributes.read(obj.data, name) for name in ("position", ".corner_vert", WATER_DEPTH)
    )
    return WaterSurface(points, corners.reshape(-1, 4), depth[:, 0])


def read_surfaces(terrain: SceneTerrain, names: Iterable[str] = WATERS) -> dict[str, WaterSurface]:
    """Return the surfaces that the terrain has, by name, less any that the user remodelled."""
    objects = {name: find_overlay(terrain, name) for name in names}
    return {name: sheet for name, obj in objects.items() if obj and (sheet := _read_surface(obj))}


def add_water(ground: Terrain, terrain: SceneTerrain, frame: Array) -> Terrain:
    """Return the ground, which is in this frame, with the terrain's water as it stands."""
    inland = read_surfaces(terrain, (*INLAND, DRAWN)).values()
    return flood(ground, terrain.record.world, inland, frame)


def _resize_sea(old: SceneTerrain, block: Text, beside: Collection) -> None:
    """Fit the sea to a map of another size, keeping its depths where the two overlap."""
    sea, record = find_overlay(old, "Sea"), read_record(block)
    world = record.world
    shape = sea_grid(old.record.world).shape
    is_whole = sea and _is_readable(sea) and len(sea.data.vertices) == shape[0] * shape[1]
    if sea and is_whole and shape != sea_grid(world).shape:
        depth = sea_depth(world, None)
        both = tuple(slice(min(pair)) for pair in zip(shape, depth.shape, strict=True))
        depth[both] = attributes.read(sea.data, WATER_DEPTH).reshape(shape)[both]
        _write_surface(sea, "Sea", sea_surface(world, depth), block, beside, record.frame)


def _is_same_surface(one: WaterSurface, other: WaterSurface) -> bool:
    """Return whether two have the same quads, in any order."""
    if len(one.quads) != len(other.quads):
        return False
    corners = [each.points[each.quads].astype(np.float32) for each in (one, other)]
    first, second = (each[np.lexsort(each[:, 0, :2].round(1).T)] for each in corners)
    return np.allclose(first, second, rtol=0, atol=_SAME_DEPTH)


def _patch_inland(
    terrain: SceneTerrain, beside: Collection, patches: list[tuple[Land, list[TileKey]]]
) -> None:
    """Replace the lakes and rivers over each patch's tiles by its land's, and keep the rest."""
    world = terrain.record.world
    size, untouched = world.settings.tile_size, np.ones(world.level.shape, bool)
    laid = dict.fromkeys(INLAND, NO_WATER)
    for land, keys in patches:
        patched = key_mask(keys, untouched.shape)
        for name, sheet in inland_surfaces(world, land).items():
            laid[name] += sheet.over(patched, size)
        untouched &= ~patched
    for name, new in laid.items():
        obj = find_overlay(terrain, name)
        before = _read_surface(obj) if obj else NO_WATER
        if before is not None and not _is_same_surface(before.over(~untouched, size), new):
            _write_surface(
                obj,
                name,
                before.over(untouched, size) + new,
                terrain.block,
                beside,
                terrain.frame,
            )


def _renew_materials(terrain: SceneTerrain, world: World, names: Iterable[str]) -> None:
    for obj in filter(None, (find_overlay(terrain, name) for name in names)):
        set_material(obj.data, ensure_water_material(world))


def patch_water(old: SceneTerrain, block: Text, beside: Collection) -> None:
    """Fit the water to the terrain's new style and size. Remodelled water stays as it is."""
    if old.settings.look != read_record(block).settings.look:
        for name, sheet in read_surfaces(old).items():
            _write_surface(find_overlay(old, name), name, sheet, block, beside, old.frame)
    if make_water_recipe(old.record.world) != make_water_recipe(world := read_record(block).world):
        _renew_materials(old, world, WATERS)
    if roads := find_overlay(old, ROADS):
        renew_slots(world, roads.data, ROADS)
    _resize_sea(old, block, beside)


def renew_sea(terrain: SceneTerrain) -> None:
    """Lay the sea anew over the ground as it stands, and give all water its level's material."""
    reader, world = TerrainReader(terrain), terrain.record.world
    sheet, rect = NO_WATER, TileRect.of(world)
    if world.settings.sea_level is not None:
        sheet = sea_surface(world, sea_depth(world, Land(rect, reader.read_heights(rect), {})))
    sea = find_overlay(terrain, "Sea")
    _write_surface(sea, "Sea", sheet, terrain.block, reader.collection, terrain.frame)
    _renew_materials(terrain, world, (*INLAND, DRAWN))


def restore_water(terrain: SceneTerrain) -> None:
    """Make the sea, lakes and rivers again, if their objects were deleted."""
    if terrain.record.world.settings.sea_level is not None and not find_overlay(terrain, "Sea"):
        renew_sea(terrain)
    grids = TerrainReader(terrain).find_grids(terrain.record.world.keys)
    for name, layer in zip(INLAND, (LAKE_DEPTH, RIVER_DEPTH), strict=True):
        keys = [key for key in grids if layer in grids[key].mesh.attributes]
        if keys and not find_overlay(terrain, name):
            lay_stored_water(terrain, keys)
            terrain = terrain.read_again()


def _list_covered_tiles(terrain: SceneTerrain) -> set[TileKey]:
    """Return the tiles over which the lakes' and rivers' objects have vertices."""
    size, keys = terrain.settings.tile_size, set[TileKey]()
    for obj in filter(None, (find_overlay(terrain, name) for name in INLAND)):
        x, y = (attributes.read(obj.data, "position")[:, :2] // (size, -size)).astype(int).T
        keys |= {divmod(each, 2**16) for each in np.unique(x * 2**16 + y).tolist()}
    return keys


def _has_water_beside(reader: TerrainReader, keys: Set[TileKey], wet: Set[TileKey]) -> bool:
    """Return whether the `wet` tiles' water comes so near these that their ground shapes it."""
    for key, layers in reader.find_layers(wet).items():
        if is_relaid(layers):
            return True
        rect = TileRect.enclosing(around([key]), reader.world.settings.resolution)
        near = grow(rect.cover(keys), _SHAPING_CELLS)[rect.window(key)]
        if any(layers[name][near].any() for name in (LAKE_DEPTH, RIVER_DEPTH) if name in layers):
            return True
    return False


def lay_stored_water(terrain: SceneTerrain, keys: Iterable[TileKey]) -> None:
    """Fit the water's objects to the ground and the water that these tiles now have."""
    reader, patches, keys = TerrainReader(terrain), [], set(keys)
    grids = reader.find_layers(around(keys))
    wet = {key for key, layers in grids.items() if holds_water(layers)}
    wet |= grids.keys() & _list_covered_tiles(terrain)
    is_near = bool(wet & keys) or _has_water_beside(reader, keys, wet)
    for group in connected_groups(around(wet) & grids.keys()) if is_near else ():
        rect = TileRect.enclosing(group, terrain.settings.resolution).widened(1, reader.world)
        patches.append((reader.read_finished(rect), group))
    if patches:
        _patch_inland(terrain, reader.collection, patches)
    renew_depths(terrain.read_again(), keys)


def _measure_depths(mesh: Mesh, rect: TileRect, heights: Array, known: Array, world: World) -> None:
    """Measure the depth anew at those of a surface's vertices that lie over `known` heights."""
    points = attributes.read(mesh, "position")
    per_metre = rect.resolution / world.settings.tile_size
    x = points[:, 0] * per_metre - rect.x * rect.resolution
    near = np.flatnonzero((x > -0.01) & (x < rect.shape[1] - 0.99))
    x, y = x[near], -points[near, 1] * per_metre - rect.y * rect.resolution
    over = (y > -0.01) & (y < rect.shape[0] - 0.99) & (bilinear_at(known, x, y) > 0.99)
    if not (vertices := near[over]).size:
        return
    depth = attributes.read(mesh, WATER_DEPTH)
    measured = points[vertices, 2] - bilinear_at(heights, x, y)[over]
    if (differs := np.abs(measured - depth[vertices, 0]) > _SAME_DEPTH).any():
        colors = attributes.read(mesh, WATER_COLOR)
        depth[vertices[differs], 0] = measured[differs]
        colors[vertices[differs]] = water_color(darkness(measured[differs], world))
        attributes.write(mesh, WATER_DEPTH, depth, "FLOAT")
        attributes.write(mesh, WATER_COLOR, colors, "FLOAT_COLOR")
        mesh.update()


def renew_depths(terrain: SceneTerrain, keys: Set[TileKey]) -> None:
    """Give the water over these tiles the depth of the ground as it stands."""
    waters = (find_overlay(terrain, name) for name in WATERS)
    if not (keys and (surfaces := [obj.data for obj in waters if obj and _is_readable(obj)])):
        return
    reader, settings = TerrainReader(terrain), terrain.settings
    for group in connected_groups(reader.holders.keys() & keys):
        rect = TileRect.enclosing(group, settings.resolution)
        heights, known = reader.read_heights(rect), rect.cover(group).astype(np.float32)
        reader.add_remodelled(heights, rect)
        for mesh in surfaces:
            _measure_depths(mesh, rect, heights, known, reader.world)
