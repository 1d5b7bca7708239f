"""Planning a terrain's features on its tiles, and fitting their rise to the ground as it stands."""

from collections.abc import Iterable, Set

from ...features import ALL_KINDS
from ...features.common.course import Courses, is_grown
from ...features.common.footprints import find_changed_tiles
from ...features.common.site import Site
from ...features.growing import is_outgrown
from ...features.meshes import build_meshes
from ...features.planning import has_features as has_any
from ...features.planning import plan_courses
from ...geometry.insets import INSETS
from ...land.stage import Stage
from ...look.channels import (
    DRAWN_DEPTH,
    FEATURE_RISE,
)
from ...look.water_surfaces import DRAWN
from ...numerics.arrays import TileKey, around
from ...steps import Steps
from ...stored.drawn_surfaces import build_drawn_rivers
from ...stored.grading import SITE_BLOCK_TILES, find_graded, grade_tiles
from ..data import journal
from ..data.layers import read_features
from ..data.record import TerrainRecord
from ..look.strip_objects import write_strip_objects
from ..look.water import write_drawn_rivers
from ..terrain.join import split_for_rebuild
from ..terrain.overlays import find_overlay
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack, renew_normals, write_tiles
from .insets import follow_with_insets
from .rows import find_row_tiles, write_rows
from .stored import read_courses, read_verdicts, store_courses, store_verdicts
from .surroundings import read_surroundings, vacate_plots


def has_features(record: TerrainRecord) -> bool:
    """Return whether the terrain should have any. They are laid at the last stage."""
    return record.stage == Stage.BLUR and has_any(record.world)


def _find_writable(terrain: SceneTerrain, keys: Iterable[TileKey]) -> set[TileKey]:
    """Return those of the tiles that are neither remodelled nor locked."""
    intact = terrain.find_intact(keys).keys()
    return intact - terrain.find_locked(intact)


def _write_rivers(reader: TerrainReader, courses: Courses) -> None:
    sheet = build_drawn_rivers(reader.world, courses.values(), reader.find_layers)
    write_drawn_rivers(reader.terrain, reader.collection, sheet)


def refit_drawn_rivers(terrain: SceneTerrain, keys: Set[TileKey]) -> None:
    """Fit the drawn rivers' water to these tiles' ground, if any of it lies on them."""
    reader = TerrainReader(terrain)
    if any(DRAWN_DEPTH in layers for layers in reader.find_layers(around(keys)).values()):
        _write_rivers(reader, read_courses(terrain.block).courses)


def _renew_objects(reader: TerrainReader, courses: Courses, changed_kinds: Set[str]) -> None:
    """Write the meshes that depend on the courses of these kinds."""
    terrain, world = reader.terrain, reader.world
    for name, kind in ALL_KINDS.items():
        if changed_kinds & {name, *kind.meshes_depend_on}:
            meshes = build_meshes(world, courses.values(), [name])
            write_strip_objects(terrain, reader.collection, meshes)


def set_courses(terrain: SceneTerrain, courses: Courses, is_graded: bool = False) -> None:
    """Give the terrain these courses, and note the tiles that must follow when the action ends.

    Ground that was stored with them `is_graded` already.
    """
    world, (old, lagging) = terrain.record.world, read_courses(terrain.block)
    keys = find_changed_tiles(world, old, courses) | set(filter(world.contains, around(lagging)))
    terrain = split_for_rebuild(terrain, keys)
    reader, free = TerrainReader(terrain), _find_writable(terrain, keys)
    for key in free:
        journal.note_reshaped(mesh := terrain.placed[key].mesh)
        if not is_graded:
            journal.get_ungraded().add(mesh)
    journal.note_reshaped(terrain.block)
    now_lagging = frozenset((keys - free) & reader.holders.keys())
    if (list(courses.values()), now_lagging) != (list(old.values()), lagging):
        store_courses(terrain.block, courses.values(), now_lagging)
    same = {name for name, each in courses.items() if each is old.get(name)}
    verdicts = read_verdicts(terrain.block)
    if any(e.kind == "marker" and k not in same for k, e in [*old.items(), *courses.items()]):
        verdicts = {k: e for k, e in verdicts.items() if e.kind != "boundary"}  # they start at one
    store_verdicts(terrain.block, {name: each for name, each in verdicts.items() if name in same})
    if reader.holders:
        changed = (each for name, each in [*old.items(), *courses.items()] if name not in same)
        _renew_objects(reader, courses, kinds := {each.kind for each in changed})
        if kinds and not free & find_row_tiles(world, courses):  # or they follow those tiles
            write_rows(reader, courses)
        if "river" in kinds:
            _write_rivers(reader, courses)


def replan_features(terrain: SceneTerrain, rebuilt: Set[TileKey] | None) -> Steps[None]:
    """Plan the record's features, and give the terrain their courses.

    `rebuilt` are the tiles with a new base. If it is None, every course is planned afresh.
    """
    site = Site(terrain.record.world, TerrainReader(terrain).read_base, SITE_BLOCK_TILES)
    old, courses = read_courses(terrain.block).courses, Courses()
    if rebuilt is None:  # but a village on a locked tile must stay
        old, rebuilt = {k: v for k, v in old.items() if is_grown(v)}, set(site.world.keys)
    if has_features(terrain.record):
        courses = yield from plan_courses(site, old, rebuilt, read_surroundings(terrain))
    set_courses(terrain, vacate_plots(terrain, courses))


def fit_villages_to_objects(terrain: SceneTerrain) -> Steps[None]:
    """Cut plots to the user's buildings as they now are, and vacate those that objects stand on."""
    old = read_courses(terrain.block).courses
    if not (grown := [each for each in old.values() if not each.feature.syntax.is_drawn]):
        return
    surroundings = read_surroundings(terrain)
    if any(is_outgrown(terrain.record.world, each, surroundings) for each in grown):
        yield from replan_features(terrain, set())
    elif (courses := vacate_plots(terrain, old)) != old:
        set_courses(terrain, courses)


def restore_feature_objects(terrain: SceneTerrain) -> None:
    """Make the features' meshes and water again, if any of their objects was deleted."""
    reader, courses = TerrainReader(terrain), read_courses(terrain.block).courses
    if reader.holders:
        _renew_objects(reader, courses, {each.kind for each in courses.values()})
        write_rows(reader, courses)
        if not find_overlay(terrain, INSETS):
            follow_with_insets(terrain, reader.holders.keys())
        if not find_overlay(terrain, DRAWN):
            _write_rivers(reader, courses)


def refit_features(terrain: SceneTerrain, keys: Iterable[TileKey]) -> None:
    """Grade the features into these tiles again, since their ground or the courses changed."""
    world, courses = terrain.record.world, read_courses(terrain.block).courses
    tiles = {key: terrain.placed[key] for key in keys if key in terrain.placed}
    had_rise = {key for key, tile in tiles.items() if FEATURE_RISE in tile.mesh.attributes}
    if not (
        free := _find_writable(terrain, had_rise | (find_graded(world, courses) & tiles.keys()))
    ):
        return
    reader = TerrainReader(terrain)
    fitted = grade_tiles(world, courses, reader.find_layers, free, reader.holders.keys() - free)
    for key, layers in fitted.items():
        tile, before = tiles[key], read_features(tiles[key].mesh)
        if layers.keys() != before.keys() or any((layers[k] != before[k]).any() for k in layers):
            # Heights are along the mesh's Z, which an applied rotation or scale has changed.
            edits = None if terrain.get_move(tile) is None else terrain.read_edits(key)
            terrain.put_back(tile)
            write_tiles({tile: Stack(edits=edits, features=layers)}, world.settings.tile_size, None)
    changed = [key for key in free if fitted[key] or key in had_rise]
    renew_normals(terrain, changed, terrain.find_locked(around(around(changed))))
