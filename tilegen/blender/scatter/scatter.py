"""Scattering on tiles as they stand."""

from collections.abc import Collection, Iterable, Mapping, Set
from functools import partial

import numpy as np
from bpy.types import NodeTree

from ...features.scattering import clear_roads, list_planted_rows, plant_rows
from ...geometry.symmetry import original_key, with_images
from ...geometry.tile_rect import TileRect, tile_centre
from ...land.stage import Stage
from ...look.channels import ROCK, TYPE_PREFIX
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around, connected_groups, translation
from ...project.settings import REALISTIC, SCATTER_OPTIONS
from ...scatter.budget import InstanceBudget
from ...scatter.habitat import Habitat
from ...scatter.item_edits import ItemEdits, apply_clearings
from ...scatter.items import joined, sink_items
from ...scatter.mirrored import with_item_images
from ...scatter.placing import SCATTERING, active_rules, place_items
from ...steps import Progress, Steps
from ..data import journal
from ..data.layers import list_layers as layer_names
from ..data.layers import read_per_vertex
from ..data.tile import ensure_collection, remove_objects
from ..features.stored import read_courses
from ..project.panel_settings import read_panel_of
from ..terrain.instancer import (
    apply_view_settings,
    ensure_scatter_group,
    follow_camera,
)
from ..terrain.reader import TerrainReader
from ..terrain.scatter_points import ScatterPoints, find_scatter_points
from ..terrain.terrain import SceneTerrain
from .gathering import PREPARING, gather_models, list_wanted
from .ground_cover import COVERED, ensure_cover_group
from .seasons import turn_season

_HOUSE_METRES = 5
"""From the middle of a house of 0.2 to its walls."""
_CLEAR_BOUNCES = 64
"""Cycles' own 8 end a ray within the first tree, which leaves black holes in it."""


def is_scattered(terrain: SceneTerrain) -> bool:
    """Return whether the terrain should have items: scatter on, last stage, and not direct."""
    record = terrain.record
    return record.settings.scatter and record.stage == Stage.BLUR and not record.world.direct


def _prepare_group(terrain: SceneTerrain) -> NodeTree:
    """Return the scatter node group, with it and the scene made ready for the terrain's look."""
    group, panel = ensure_scatter_group(), read_panel_of(terrain.block)
    if terrain.settings.look == REALISTIC:
        follow_camera(group, ensure_cover_group())
        if cycles := getattr(terrain.scene, "cycles", None):
            most = max(cycles.transparent_max_bounces, _CLEAR_BOUNCES)
            journal.assign(cycles, transparent_max_bounces=most)
    apply_view_settings(
        {key: panel.get(key, option.default) for key, option in SCATTER_OPTIONS.items()}
    )
    return group


def _split_by_tile(items: Array, keys: Iterable[TileKey], columns: int) -> dict[TileKey, Array]:
    codes = items["place"].astype(np.intp) @ (1, columns)
    order = np.argsort(codes, kind="stable")
    items, codes = items.take(order), codes[order]
    spans = {key: np.searchsorted(codes, key[1] * columns + key[0] + np.arange(2)) for key in keys}
    return {key: items[start:stop] for key, (start, stop) in spans.items()}


def read_item_edits(terrain: SceneTerrain, keys: Iterable[TileKey]) -> dict[TileKey, ItemEdits]:
    """Return the edits of those of these tiles that have any."""
    tiles = (terrain.placed.get(key) or terrain.parked.get(key) for key in keys)
    return {tile.key: edits for tile in tiles if tile and any(edits := tile.item_edits)}


def _finish_tiles(
    scattered: Array,
    planted: Array,
    keys: list[TileKey],
    edits: Mapping[TileKey, ItemEdits],
    columns: int,
) -> dict[TileKey, Array]:
    """Return each tile's items, less the scattered ones that its edits clear."""
    one, other = (_split_by_tile(each, keys, columns) for each in (scattered, planted))
    one |= {key: apply_clearings(one[key], [edits[key]]) for key in edits.keys() & keys}
    return {key: joined([one[key], other[key]]) for key in keys}


def find_points_on_tiles(
    reader: TerrainReader, keys: Iterable[TileKey]
) -> dict[TileKey, ScatterPoints]:
    """Return the scatter points of those of these tiles that have any."""
    parents = {key: reader.holders[key] for key in keys if key in reader.holders}
    return find_scatter_points(reader.terrain.bystanders, parents)


def read_habitat(reader: TerrainReader, rect: TileRect) -> Habitat:
    layer = partial(reader.read_layer, part=rect)
    return Habitat.read(reader.world, rect, reader.read_heights(rect), layer)


def _keep_old_houses(
    world: World, ground: Habitat, standing: Mapping[TileKey, ScatterPoints], keys: Set[TileKey]
) -> Array:
    """Return these tiles' houses that 0.1 or 0.2 saved, but for any that are now in the way."""
    own = keys & around(world.old_towns.tiles) & standing.keys() if world.settings.scatter else ()
    items = joined([standing[key].read_items(key) for key in sorted(own)])
    items = items.compress(items["is_building"] & (items["spacing"] > 0))
    items["is_seated"], places, rect = True, items["place"], ground.rect
    is_seen = (
        (places >= (rect.x, rect.y)) & (places < (rect.x + rect.columns, rect.y + rect.rows))
    ).all(axis=1)
    places = np.where(is_seen[:, None], places, (rect.x, rect.y))
    is_clear = ground.is_off_features(places, _HOUSE_METRES) & ~ground.is_wet(places)
    return items.compress(is_clear | ~is_seen)


def scatter_items(
    terrain: SceneTerrain, keys: Collection[TileKey], reseasoned: Set[TileKey] = frozenset()
) -> Steps[list[str]]:
    """Renew these tiles' items and return warnings. Locked tiles and items made real are kept.

    On those that are `reseasoned`, nothing but the season has changed.
    """
    reader, world, size = TerrainReader(terrain), terrain.record.world, terrain.settings.tile_size
    keys = with_images(world, keys)
    standing, warnings = find_points_on_tiles(reader, around(keys)), list[str]()
    courses = read_courses(terrain.block).courses
    edits = read_item_edits(terrain, keys)
    rows = list_planted_rows(world, courses, keys, edits)
    if not (standing or rows or is_scattered(terrain)):
        return warnings
    kept = {key for key in standing.keys() & keys if standing[key].is_real}
    free = reader.find_grids(keys).keys() - terrain.find_locked(keys) - kept
    if not (is_scattered(terrain) or rows):
        remove_objects([standing[key].obj for key in free if key in standing])
        return warnings
    is_realistic = world.settings.look == REALISTIC
    if not (free and (any(active_rules(world)) or standing or rows or is_realistic)):
        return warnings
    yield PREPARING
    group, grids = _prepare_group(terrain), reader.find_grids(free)
    layers = {name for tile in grids.values() for name in layer_names(tile.mesh)}
    types = [index for index, kind in enumerate(world.types) if TYPE_PREFIX + kind.name in layers]
    rules = [each for each in active_rules(world) if each[0] in types and is_scattered(terrain)]
    wanted = list_wanted(world, rules, rows)
    models, lighter, warnings = gathered = yield from gather_models(world, courses, wanted, group)
    if is_realistic and (alike := free - with_images(world, free - reseasoned)):
        free -= turn_season(world, {k: grids[k] for k in alike}, standing, rules, gathered, group)
    budget = InstanceBudget.of(world)
    warnings += budget.warnings if is_scattered(terrain) else ()
    for tiles in connected_groups(key for key in free if original_key(world, key) == key):
        yield PREPARING
        # A tile more on each side, for the water and the cliffs there.
        rect = TileRect.enclosing(tiles, world.settings.resolution).widened(1, world)
        ground = read_habitat(reader, rect)
        renewed = with_images(world, tiles) & free
        others = [
            standing[key].read_items(key) for key in around(tiles) - renewed if key in standing
        ]
        houses = _keep_old_houses(world, ground, standing, renewed)
        items = yield from place_items(
            world, ground, tiles, models, joined([houses, *others]), budget
        )
        items = clear_roads(items, courses.values(), ground, models.values())
        items, by_tile = joined([houses, with_item_images(world, items)]), dict[TileKey, Array]()
        for images in connected_groups(renewed):
            own = TileRect.enclosing(images, rect.resolution).widened(1, world)
            under = ground if own == rect else read_habitat(reader, own)
            planted = plant_rows(world, rows, models, under, images, edits.values())
            by_tile |= _finish_tiles(items, planted, sorted(images), edits, world.columns)
            for key in images:
                sink_items(by_tile[key], models.values(), under)
        for key, items in by_tile.items():
            yield Progress(SCATTERING, 1)
            holder, centre = reader.holders[key], tile_centre(key, size)
            mesh = grids[key].mesh
            is_covered = (
                is_realistic
                and is_scattered(terrain)
                and any(name in mesh.attributes for name in COVERED)
            )
            if (len(items) or is_covered) and key not in standing:
                collection = ensure_collection(reader.collection, "Scatter")
                standing[key] = ScatterPoints.new(key, holder, collection)
            if key in standing:
                home = terrain.frame @ translation(centre)
                rock = read_per_vertex(mesh, ROCK) if is_realistic else None
                standing[key].write(
                    key, items, reader.read_points(key) - centre, home, lighter, rock
                )
                standing[key].follow_ground(group, holder if key in terrain.placed else None)
    return warnings
