"""The horizon's two objects. They follow the tiles along the map's edge."""

from collections.abc import Set

import numpy as np
from bpy.types import Mesh, Object, Scene

from ...geometry.tile_rect import TileRect
from ...horizon.building import (
    HORIZON,
    HORIZON_WATER,
    PLACE,
    HorizonGround,
    build_horizon,
    has_horizon,
)
from ...horizon.edge import Edge, index_edge
from ...look.channels import (
    COLOR,
    DRAWN_DEPTH,
    LAKE_DEPTH,
    RIVER_DEPTH,
    ROCK,
    SURFACE_PREFIX,
    TINT,
    channel_of,
)
from ...look.water_surfaces import WaterSurface
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, transformed
from ..data import attributes
from ..data.marks import find_first_marked
from ..data.mesh import create_mesh, write_points
from ..data.tile import get_block, remove_objects
from ..terrain.overlays import (
    compute_checksum,
    find_overlay,
    is_remodelled,
    mark_as_built,
    put_overlay,
    report_remodelled,
)
from ..terrain.reader import TerrainReader
from ..terrain.selection import index_terrains
from ..terrain.terrain import SceneTerrain
from .material import Materials, ensure_water_material, set_material
from .water import make_water_mesh

_FOR_SETTINGS, _FOR_EDGE = "tilegen_settings", "tilegen_edge"
"""The meshes' properties with checksums of what they were made for."""
_DEPTHS = LAKE_DEPTH, RIVER_DEPTH, DRAWN_DEPTH


def _is_on_edge(world: World, key: TileKey) -> bool:
    return key[0] in (0, world.columns - 1) or key[1] in (0, world.rows - 1)


def _read_edge(reader: TerrainReader) -> Edge:
    """Return the edge as it stands. Where a tile is gone or remodelled, its top or level counts."""
    world, side = reader.world, reader.world.settings.resolution
    whole, (rows, columns) = TileRect.of(world), index_edge(world.shape)
    cell = world.settings.tile_size / side
    points = np.column_stack([columns * cell, -rows * cell, 0 * rows])
    rise, layers = np.zeros(len(rows)), dict[str, Array]()
    inwards = [(own == 0) * 1 - (own == own.max()) for own in (rows, columns)]
    grids = reader.find_grids(keys := [key for key in world.keys if _is_on_edge(world, key)])
    # Two tiles share a corner, and the one that stands must have it. So that comes last.
    for key in sorted(keys, key=lambda key: (key in reader.holders, key in grids, key)):
        row, column = rows - key[1] * side, columns - key[0] * side
        at = np.flatnonzero((np.minimum(row, column) >= 0) & (np.maximum(row, column) <= side))
        row, column = row[at], column[at]
        if tile := grids.get(key):
            points[at] = (grid := reader.read_points(key))[row, column]
            heights = grid[..., 2]
            for name in tile.mesh.attributes.keys():  # noqa: SIM118
                is_wanted = name.startswith(SURFACE_PREFIX) or name in (COLOR, ROCK, *_DEPTHS)
                if is_wanted and _is_ours(tile.mesh, name):
                    own = attributes.read(tile.mesh, name)[row * (side + 1) + column]
                    layers.setdefault(name, np.zeros((len(rows), own.shape[1]), np.float32))
                    layers[name][at] = own
        else:
            reader.add_remodelled(heights := reader.read_heights(whole.tile(key)), whole.tile(key))
            points[at, 2] = heights[row, column]
        rise[at] = (points[at, 2] - heights[row + inwards[0][at], column + inwards[1][at]]) / cell
    layers = {name: each if each.shape[1] > 1 else each[:, 0] for name, each in layers.items()}
    depth = np.maximum.reduce([layers.pop(name, 0 * rise) for name in _DEPTHS])
    is_whole = TINT in layers and layers[TINT].any(axis=1).all()
    return Edge(points, rise, depth, layers if is_whole else {})


def _is_ours(mesh: Mesh, name: str) -> bool:
    return attributes.count_components(mesh, name) == channel_of(name).width


def _describe_settings(world: World) -> str:
    settings, types = world.settings, [kind.table for kind in world.types]
    looks = settings.look, settings.snow_level, settings.scatter, world.climate, settings.season
    textures = [each.mark for each in world.textures.values()]
    described = repr(
        [settings.horizon, settings.seed, world.sea, world.shape, looks, types, textures]
    )
    return compute_checksum(np.frombuffer(described.encode(), np.uint8))


def _make_ground_mesh(ground: HorizonGround) -> Mesh:
    mesh = create_mesh(HORIZON, len(ground.points), ground.triangles)
    for name, values in ground.layers.items():
        attributes.write(
            mesh, name, values, "FLOAT2" if name == PLACE else channel_of(name).data_type
        )
    mesh.attributes.active_color_name = mesh.attributes.default_color_name = COLOR
    write_points(mesh, ground.points)
    mark_as_built(mesh, with_layers=True)
    return mesh


def find_horizon(terrain: SceneTerrain) -> dict[str, Object]:
    return {name: obj for name in (HORIZON, HORIZON_WATER) if (obj := find_overlay(terrain, name))}


def _write_objects(reader: TerrainReader, edge: Edge, marks: dict[str, str]) -> None:
    terrain, world = reader.terrain, reader.world
    ground, water = build_horizon(world, edge)
    old, meshes = find_horizon(terrain), dict[str, Mesh]()
    if len(ground.triangles):
        meshes[HORIZON] = _make_ground_mesh(ground)
    if len(water.quads):
        meshes[HORIZON_WATER] = make_water_mesh(HORIZON_WATER, water.in_triangles(), world)
    remove_objects([obj for name, obj in old.items() if name not in meshes])
    for name, mesh in meshes.items():
        for key, value in marks.items():
            mesh[key] = value
        put_overlay(
            old.get(name), "horizon", mesh, name, terrain.block, reader.collection, terrain.frame
        )
        is_ground = name == HORIZON
        set_material(
            mesh,
            Materials(world, terrain.record.stage).ground
            if is_ground
            else ensure_water_material(world),
        )
    if backdrop := find_first_marked(terrain.scene.objects, "Backdrop"):
        remove_objects([backdrop])


def _remove_horizon(terrain: SceneTerrain) -> None:
    objects = find_horizon(terrain).values()
    frames = terrain.frame, terrain.record.frame
    remove_objects([obj for obj in objects if not all(is_remodelled(obj, at) for at in frames)])


def _is_wanted(reader: TerrainReader) -> bool:
    return has_horizon(reader.world, reader.terrain.record.stage) and bool(reader.holders)


def _list_terrains(scene: Scene) -> list[SceneTerrain]:
    return [SceneTerrain(scene, get_block(obj), obj) for obj in index_terrains(scene).values()]


def _list_corners(terrain: SceneTerrain) -> Array:
    """Return the corners of its map, in its own space."""
    width, depth = np.multiply(terrain.record.world.extent, terrain.settings.tile_size)
    return np.array([(0, 0, 0), (width, 0, 0), (0, -depth, 0), (width, -depth, 0)])


def _would_bury_another(terrain: SceneTerrain) -> bool:
    """Return whether a copy of it, or another terrain's map, lies within its horizon's reach."""
    if terrain.has_twin:
        return True
    own = _list_corners(terrain)
    for other in (each for each in _list_terrains(terrain.scene) if each.block != terrain.block):
        theirs = transformed(terrain.inverse_frame @ other.frame, _list_corners(other))
        gaps = np.maximum(
            theirs.min(axis=0) - own.max(axis=0), own.min(axis=0) - theirs.max(axis=0)
        )
        if gaps[:2].max() < terrain.settings.horizon:
            return True
    return False


def keep_horizons_apart(scene: Scene, renewed: object) -> None:
    """Remove each horizon that buries another terrain, but for that of a block being `renewed`."""
    for terrain in _list_terrains(scene):
        if terrain.block != renewed and _would_bury_another(terrain):
            _remove_horizon(terrain)


def build_withheld_horizon(terrain: SceneTerrain) -> tuple[HorizonGround, WaterSurface] | None:
    """Return the horizon that it lacks only because of another terrain, if there is one."""
    reader = TerrainReader(terrain)
    if find_horizon(terrain) or not (_is_wanted(reader) and _would_bury_another(terrain)):
        return None
    return build_horizon(reader.world, _read_edge(reader))


def renew_horizon(terrain: SceneTerrain, keys: Set[TileKey]) -> None:
    """Make the horizon follow the settings, and those of these tiles that lie on the map's edge."""
    reader, world, old = TerrainReader(terrain), terrain.record.world, find_horizon(terrain)
    if not _is_wanted(reader) or _would_bury_another(terrain):
        _remove_horizon(terrain)
        return
    marks = {_FOR_SETTINGS: _describe_settings(world)}

    def is_current() -> bool:
        return bool(old) and all(o.data.get(k) == v for o in old.values() for k, v in marks.items())

    if is_current() and not any(_is_on_edge(world, key) for key in keys):
        return
    edge = _read_edge(reader)
    marks[_FOR_EDGE] = compute_checksum(edge.points, edge.depth, *edge.layers.values())
    if is_current():
        return
    if remodelled := [obj for obj in old.values() if is_remodelled(obj, terrain.frame)]:
        report_remodelled(remodelled[0])
        return
    _write_objects(reader, edge, marks)
