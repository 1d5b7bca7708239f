"""The next variant of some tiles. No other tile is read or written."""

from collections.abc import Callable

import numpy as np
from bpy.types import Object

from ..arrays import Array, Key, connected_groups, smoothstep
from ..erosion.water import Water
from ..errors import InputError
from ..grids import blur
from ..steps import Steps
from ..surface.land import Land
from ..surface.normals import tile_normals
from ..surface.paint import COLOR, FLOW, LAKE_DEPTH, RIVER, ROCK, SOIL, Painter
from ..surface.patch import assemble, held_vertices
from ..surface.region import Region
from ..surface.seams import Tiles
from ..surface.stages import Stage
from ..surface.variants import can_vary, check_variable, next_variant, vary, vary_loose
from . import mesh as meshes
from .outcome import Outcome, count, left_alone, list_names
from .record import Record, read_record
from .tile import Tile, into_object, placement, terrain_block, transformed


def _base_land(record: Record, tiles: dict[Key, Tile]) -> Land:
    """The tiles as they were first built. Streams and lake levels are the same in every variant."""
    settings = record.world.settings
    region = Region.enclosing(tiles, settings.resolution)

    def stored(name: str) -> Array:
        shape = region.tile((0, 0)).shape
        return assemble(
            {k: meshes.read_layer(t.mesh, name, shape) for k, t in tiles.items()}, region
        )

    base, water = stored(meshes.BASE), None
    if settings.drainage and record.stage == Stage.BLUR:
        depth = stored(LAKE_DEPTH)
        depth = np.where(depth > 0, depth + (stored(meshes.GENERATED) - base), 0)
        water = Water(stored(FLOW) / np.float32(settings.tile_size**2), stored(RIVER), depth)
    return Land(region, base, {}, water)


def _normals(tiles: dict[Key, Tile], points: Tiles) -> Tiles:
    """In each tile's own space, wherever its object and origin are."""
    matrices = {key: placement(tile.obj) for key, tile in tiles.items()}
    in_scene = tile_normals({key: transformed(matrices[key], points[key]) for key in tiles})
    return {key: into_object(matrices[key], in_scene[key]) for key in tiles}


def _write(
    record: Record, tiles: dict[Key, Tile], old: Tiles, new: Tiles, land: Land | None
) -> None:
    world, points = record.world, {}
    for key, tile in tiles.items():
        points[key] = meshes.read_grid(tile.mesh, "position")
        heights = points[key][..., 2]
        heights[...] = np.where(new[key] == old[key], heights, new[key] + (heights - old[key]))
    normals = _normals(tiles, points)
    region = Region.enclosing(tiles, world.settings.resolution)
    shared = held_vertices(world, region, list(tiles), 0) & (land is not None)
    # Colours depend on more than the ground under them, so they ease from the border's.
    fresh = smoothstep(0.5, 0.1, blur(shared, 0.03 * region.resolution)) * ~shared
    painter = Painter(world, land) if land and record.stage == Stage.BLUR else None
    for key, tile in tiles.items():
        mesh, window = tile.mesh, region.window(key)
        normals[key][shared[window]] = meshes.read_normals(mesh)[shared[window]]
        if painter:
            layers = painter.layers(key, normals[key])
            for name in (COLOR, SOIL, ROCK):
                before = meshes.read_layer(mesh, name, layers[name].shape)
                layers[name] = before + fresh[window][..., None] * (layers[name] - before)
            meshes.write_layers(mesh, layers)
        meshes.write_heights(mesh, meshes.GENERATED, new[key])
        meshes.write_points(mesh, points[key])
        meshes.write_normals(mesh, normals[key])


def _regenerate_group(record: Record, tiles: dict[Key, Tile]) -> Steps[Callable[[], None]]:
    """Work out the next variant. Returns the function that writes it."""
    variant, histories = next_variant({key: tile.history for key, tile in tiles.items()})
    old = {key: meshes.read_grid(tile.mesh, meshes.GENERATED) for key, tile in tiles.items()}
    stage, land = max(tile.stage for tile in tiles.values()), None
    if stage == Stage.DETAIL:
        new = yield from vary_loose(record.world, list(tiles), variant)
    else:
        land = yield from vary(record.world, stage, _base_land(record, tiles), old, variant)
        new = {key: land.heights[land.region.window(key)] for key in tiles}

    def write() -> None:
        _write(record, tiles, old, new, land)
        for key, tile in tiles.items():
            tile.set_history(histories[key])

    return write


def regenerate(objects: list[Object]) -> Steps[Outcome]:
    """Touching tiles are regenerated as one piece. Hand edits ride on the new ground."""
    chosen = [tile for obj in objects if (tile := Tile.of(obj))]
    if not chosen:
        raise InputError("No tile is selected. Click a tile first; split it off if it is joined.")
    blocks = {terrain_block(tile.obj) for tile in chosen}
    if len(blocks) > 1:
        raise InputError("The selected tiles belong to several terrains. Select those of one.")
    record = read_record(blocks.pop())
    world = record.world
    if outside := [tile.obj for tile in chosen if not world.contains(tile.key)]:
        raise InputError(f"{list_names(outside)}: outside the map. Select tiles within it.")
    damaged = [t.obj for t in chosen if not meshes.is_intact(t.mesh, world.settings.resolution)]
    tiles = {tile.key: tile for tile in reversed(chosen) if tile.obj not in damaged}
    if not tiles:
        raise InputError(f"{left_alone(damaged)[0]}. Delete it and Generate to get a new one.")
    check_variable(world, record.stage, sorted(tiles))
    warnings = left_alone(damaged)
    if level := [tiles.pop(key).obj for key in list(tiles) if not can_vary(world, key)]:
        warnings.append(f"Flat or without dispersion, so unchanged: {list_names(level)}")

    writes = []
    for group in connected_groups(tiles):
        writes.append((yield from _regenerate_group(record, {key: tiles[key] for key in group})))
    for write in writes:
        write()
    return Outcome(f"Regenerated {count(len(tiles))}", warnings)
