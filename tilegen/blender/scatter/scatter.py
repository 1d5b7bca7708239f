"""Scattering on tiles as they stand."""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import chain

import numpy as np
from bpy.types import NodeTree, Object

from ...geometry.symmetry import original_key, with_images
from ...geometry.tile_rect import TileRect, tile_centre
from ...land.stage import Stage
from ...look.channels import ROCK, TYPE_PREFIX
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around, connected_groups, translation
from ...project.scatter_rules import Rule
from ...project.settings import REALISTIC, SCATTER_OPTIONS
from ...scatter.budget import InstanceBudget
from ...scatter.habitat import Habitat
from ...scatter.mirrored import with_item_images
from ...scatter.placing import SCATTERING, Models, active_rules, joined, place_items
from ...steps import Progress, Steps
from ..data import journal
from ..data.family import index_children
from ..data.layers import list_layers as layer_names
from ..data.layers import read_per_vertex
from ..data.tile import ensure_collection, remove_objects
from ..project.panel_settings import read_panel_of
from ..terrain.instancer import (
    add_models,
    apply_view_settings,
    ensure_scatter_group,
    follow_camera,
    list_models,
)
from ..terrain.reader import TerrainReader
from ..terrain.scatter_points import ScatterPoints, find_scatter_points
from ..terrain.terrain import SceneTerrain
from .ground_cover import COVERED, ensure_cover_group
from .models import load_users_models, measure_radius
from .stand_ins import StandIns

_PREPARING = Progress(SCATTERING, 0)
_CLEAR_BOUNCES = 64
"""Cycles' own 8 end a ray within the first tree, which leaves black holes in it."""


def is_scattered(terrain: SceneTerrain) -> bool:
    """Return whether the terrain should have items: scatter on, last stage, and not direct."""
    record = terrain.record
    return record.settings.scatter and record.stage == Stage.BLUR and not record.world.direct


def _gather_models(
    world: World, types: Collection[int], group: NodeTree, warnings: list[str]
) -> Steps[tuple[dict[Rule, Models], Array]]:
    """Add each active rule's objects to the group, and return their numbers and radii by rule.

    Also return, for each model's number, what to add to it to get that of its light version.
    """
    by_rule: dict[Rule, list[Object]] = {}
    stand_ins = StandIns(world, list_models(group))
    for index, rule in (pair for pair in active_rules(world) if pair[0] in types):
        yield _PREPARING
        objects = load_users_models(world.types[index], rule) if rule.object else []
        if rule.object and not objects:
            warnings.append(
                f'There is no object or collection "{rule.object}" for '
                f"[{world.types[index].name}.scatter.{rule.name}], so a {rule.model} stands in. "
                "Add it to this file, or name its .blend as the type's library"
            )
        by_rule[rule] = objects or stand_ins.ensure_variants(rule.model)
    yield _PREPARING
    used, children = dict.fromkeys(chain(*by_rule.values())), index_children()
    numbers = add_models(group, [*used, *stand_ins.lighter.values()], children)
    radii = {obj: measure_radius(obj, children) for obj in used}
    lighter = np.zeros(max(numbers.values(), default=0) + 1, np.int32)
    for full, light in stand_ins.lighter.items():
        lighter[numbers[full]] = numbers[light] - numbers[full]
    models = {
        rule: Models([numbers[obj] for obj in objects], max(radii[obj] for obj in objects))
        for rule, objects in by_rule.items()
    }
    return models, lighter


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


def find_points_on_tiles(
    reader: TerrainReader, keys: Iterable[TileKey]
) -> dict[TileKey, ScatterPoints]:
    """Return the scatter points of those of these tiles that have any."""
    parents = {key: reader.holders[key] for key in keys if key in reader.holders}
    return find_scatter_points(reader.terrain.bystanders, parents)


def scatter_items(terrain: SceneTerrain, keys: Collection[TileKey]) -> Steps[list[str]]:
    """Renew these tiles' items and return warnings. Locked tiles and items made real are kept."""
    reader, world, size = TerrainReader(terrain), terrain.record.world, terrain.settings.tile_size
    keys = with_images(world, keys)
    standing, warnings = find_points_on_tiles(reader, around(keys)), list[str]()
    if not (standing or is_scattered(terrain)):
        return warnings
    kept = {key for key in standing.keys() & keys if standing[key].is_real}
    free = reader.find_grids(keys).keys() - terrain.find_locked(keys) - kept
    if not is_scattered(terrain):
        remove_objects([standing[key].obj for key in free if key in standing])
        return warnings
    is_realistic = world.settings.look == REALISTIC
    if not (free and (any(active_rules(world)) or standing or is_realistic)):
        return warnings
    yield _PREPARING
    group, grids = _prepare_group(terrain), reader.find_grids(free)
    layers = {name for tile in grids.values() for name in layer_names(tile.mesh)}
    types = [index for index, kind in enumerate(world.types) if TYPE_PREFIX + kind.name in layers]
    models, lighter = yield from _gather_models(world, types, group, warnings)
    budget = InstanceBudget.of(world)
    warnings += budget.warnings
    for tiles in connected_groups(key for key in free if original_key(world, key) == key):
        yield _PREPARING
        # A tile more on each side, for the water and the cliffs there.
        rect = TileRect.enclosing(tiles, world.settings.resolution).widened(1, world)
        ground = Habitat.read(
            world, rect, reader.read_heights(rect), partial(reader.read_layer, part=rect)
        )
        renewed = with_images(world, tiles) & free
        others = [
            standing[key].read_items(key) for key in around(tiles) - renewed if key in standing
        ]
        items = yield from place_items(world, ground, tiles, models, joined(others), budget)
        by_tile = _split_by_tile(with_item_images(world, items), sorted(renewed), world.columns)
        for key, items in by_tile.items():
            yield Progress(SCATTERING, 1)
            holder, centre = reader.holders[key], tile_centre(key, size)
            mesh = grids[key].mesh
            is_covered = is_realistic and any(name in mesh.attributes for name in COVERED)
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
