"""Stored tiles with their water and scatter, as a `Source`. It needs no Blender."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from ..features.common.course import Courses
from ..features.common.row_lines import Row
from ..features.common.stand import Stand
from ..features.scattering import (
    PlantedRows,
    choose_stand_ins,
    clear_roads,
    list_planted_rows,
    plant_rows,
)
from ..geometry.normals import height_normals, tile_normals
from ..geometry.seams import Tiles
from ..geometry.tile_rect import TileRect, assemble
from ..land.landscape import Land
from ..land.stage import Stage
from ..look.channels import COLOR, CUT, EDITS, FLOW, HAND_COLOR, WATER
from ..look.hand_color import lay_over
from ..look.water_surfaces import DRAWN, inland_surfaces, sea_depth, sea_surface
from ..maps.world import World
from ..memo import Memo
from ..numerics.arrays import Array, TileKey
from ..pipeline.build import BuiltTiles
from ..project.playtest_settings import PlaytestSettings
from ..project.scatter_rules import Rule
from ..project.settings import STYLIZED
from ..query.tile_meshes import TileMesh
from ..scatter.budget import InstanceBudget
from ..scatter.habitat import Habitat
from ..scatter.item_edits import ItemEdits, apply_clearings
from ..scatter.items import ITEM, Extent, Models, item_matrices, joined
from ..scatter.placing import active_rules, place_items
from ..steps import finish
from ..stored.drawn_surfaces import fit_drawn_rivers
from ..stored.finished import assemble_finished, is_relaid
from ..stored.ground import compute_points, cut_stored_tiles
from ..stored.land import (
    RELAID_PREFIX,
    StoredLand,
    StoredTile,
    assemble_land,
    is_carved,
)
from ..surfaces.weights import ground_style, surface_layers
from .mesh_data import ExportMesh
from .source import Source
from .stand_ins import build_stand_in_mesh
from .stones import color_stones, list_in_all_colors


def models_of(
    world: World, courses: Courses, edits: Mapping[TileKey, ItemEdits]
) -> list[ExportMesh]:
    """Return the meshes of all stand-in models that the world's scatter, rows and villages use."""
    users = _list_users(world, list_planted_rows(world, courses, world.keys, edits))
    stand_ins = {each for user in users for each in choose_stand_ins(world, user, courses)}
    return [*list_in_all_colors(world, (build_stand_in_mesh(world, e) for e in sorted(stand_ins)))]


def _list_users(world: World, rows: PlantedRows) -> list[Rule | Row | Stand]:
    rules = active_rules(world) if world.settings.scatter else ()
    return [*(rule for _, rule in rules), *(row for row, _ in rows)]


def _scattered(
    ground: Habitat,
    world: World,
    keys: Iterable[TileKey],
    budget: InstanceBudget,
    courses: Courses,
    tiles: Mapping[TileKey, StoredTile],
) -> list[ExportMesh]:
    """Place the items on these tiles, and return each used model with its instances' matrices."""
    edits = {key: tiles[key].item_edits for key in keys}
    rows, models = (
        list_planted_rows(world, courses, keys := list(edits), edits),
        dict[Any, Models](),
    )
    shapes: dict[ExportMesh, int] = {}
    for user in _list_users(world, rows):
        stand_ins = choose_stand_ins(world, user, courses)
        own = [build_stand_in_mesh(world, each) for each in stand_ins]
        numbers = [shapes.setdefault(each, len(shapes)) for each in own]
        extents = [Extent.of(each.parts[0].points) for each in own]
        models[user] = Models.of(stand_ins, numbers, extents)
    if not models:
        return []
    items = finish(place_items(world, ground, keys, models, np.empty(0, ITEM), budget))
    items = clear_roads(items, courses.values(), ground, models.values())
    items = apply_clearings(items, edits.values())
    items = joined([items, plant_rows(world, rows, models, ground, keys, edits.values())])
    size, places = world.settings.tile_size, items["place"]
    points = np.column_stack([places * (size, -size), ground.triangle(places)[0]])
    matrices = item_matrices(items, points)
    found = ((shape, matrices[items["model"] == number]) for number, shape in enumerate(shapes))
    return [ExportMesh(shape.name, shape.parts, own) for shape, own in found if len(own)]


def _compute_layers(
    world: World, land: Land, tiles: Mapping[TileKey, StoredTile], points: Tiles
) -> dict[TileKey, dict[str, Array]]:
    """Return the tiles' point attributes as a scene would have them."""
    rect, side = land.rect, land.rect.resolution + 1
    if any(EDITS in tile.layers for tile in tiles.values()) or len(tiles) < len(rect.keys):
        normals = tile_normals(points)
    else:
        heights = assemble({key: tile.heights for key, tile in tiles.items()}, rect)
        whole = height_normals(heights, world.settings.tile_size / rect.resolution)
        normals = {key: whole[rect.window(key)] for key in tiles}
    layers = {}
    for key, _, own in BuiltTiles.of(world, Stage.BLUR, land).compute_looks():
        if not (tile := tiles.get(key)):
            continue
        own |= {name: grid for name, grid in tile.layers.items() if not is_carved(name)}
        if is_relaid(tile.layers):
            own |= {name: own.pop(RELAID_PREFIX + name, 0 * own[FLOW]) for name in WATER}
        flat = {name: grid.reshape(side * side, *grid.shape[2:]) for name, grid in own.items()}
        ground = points[key][..., 2].astype(np.float32).ravel(), normals[key].reshape(-1, 3)
        found = surface_layers(world, flat.get, *ground)
        if HAND_COLOR in flat:
            found[COLOR] = lay_over(found[COLOR], flat[HAND_COLOR])
        layers[key] = own | {
            n: each.reshape(side, side, *each.shape[1:]) for n, each in found.items()
        }
    return layers


def make_source(
    world: World, region: TileRect, side: int, tiles: Mapping[TileKey, StoredTile], courses: Courses
) -> Source:
    """Return one of the regions of so many tiles a side, given the tiles in and around it."""
    wider = region.widened(1, world)
    grids = {key: tile.layers for key, tile in tiles.items()}
    land = assemble_land(world, Stage.BLUR, grids, wider, False)
    points = {key: compute_points(world, key, tile) for key, tile in tiles.items()}
    heights = assemble({key: own[..., 2].astype(np.float32) for key, own in points.items()}, wider)
    layers = _compute_layers(world, land, tiles, points)
    waters = inland_surfaces(world, assemble_finished(world, grids, wider))
    if world.settings.sea_level is not None:
        waters["Sea"] = sea_surface(world, sea_depth(world, Land(wider, heights, {})), wider)
    waters[DRAWN] = fit_drawn_rivers(world, courses.values(), wider, grids)

    def point_layer(key: TileKey, name: str) -> Array | None:
        found = layers[key].get(name)
        return None if found is None else found.reshape(len(found) ** 2, -1)

    cuts = cut_stored_tiles(world, courses, tiles, wider)
    plain = {key: TileMesh(points[key], None, partial(point_layer, key)) for key in tiles}
    for key, mask in cuts.masks.items():
        layers[key][CUT] = mask.astype(np.float32)

    def grid(name: str) -> Array:
        own = {key: each[name] for key, each in layers.items() if name in each}
        return assemble(own, wider) if own else np.zeros(wider.shape, np.float32)

    ground = cache(partial(Habitat.read, world, wider, heights, grid))
    placed = Memo[list[ExportMesh]](2)  # an export lists them, counts them and plans with them

    def read_items(keys: Iterable[TileKey]) -> list[ExportMesh]:
        own, budget = list(keys), InstanceBudget.of(world, side)
        place = partial(_scattered, ground(), world, own, budget, courses, tiles)
        return placed.recall(
            frozenset(own), lambda: color_stones(world, place(), plain.get, np.eye(4))
        )

    faceted = layers if ground_style(world) == STYLIZED else ()
    return Source(
        world,
        tiles.keys() & region.keys,
        cuts.apply(plain, world.settings.tile_size).get,
        np.eye(4),
        waters,
        read_items,
        courses=courses,
        painted={key: COLOR for key, tile in tiles.items() if HAND_COLOR in tile.layers},
        flat=dict.fromkeys(faceted, np.ones((region.resolution,) * 2, bool)),
    )


def read_stored_land(land: StoredLand) -> Source:
    """Return all of it. A direct terrain is bare ground with its roads."""
    world, courses = land.world, land.courses
    if not world.direct:
        source = make_source(world, TileRect.of(world), max(world.level.shape), land.tiles, courses)
    else:
        plain = {key: TileMesh(compute_points(world, key, e)) for key, e in land.tiles.items()}
        pieces = cut_stored_tiles(world, courses, land.tiles).apply(plain, world.settings.tile_size)
        stretch = np.diag([1, world.aspect, 1, 1])
        source = Source(
            world, set(pieces), pieces.get, stretch, {}, lambda keys: [], courses=courses
        )
    source.slope_limit = PlaytestSettings.from_keys(land.settings.tools).slope
    return source
