"""Measuring the features' promises on the tiles as they stand."""

from collections.abc import Mapping, Set

import numpy as np
from bpy.types import Scene

from ...features import KINDS
from ...features.checking import (
    check_course,
    check_play,
    describe_feature,
    list_broken_promises,
    select_shaping,
)
from ...features.common.contract import Verdict
from ...features.common.course import STREET, Course, Courses, is_grown
from ...features.common.footprints import find_course_tiles
from ...features.common.inspection import DROP_EDITS, Inspection
from ...features.play.due import may_have_changed, raise_ground
from ...geometry.tile_rect import TileRect
from ...look.channels import EDITS
from ...look.water_surfaces import DRAWN, INLAND, flood
from ...numerics.arrays import Array, TileKey, key_mask
from ...project.feature_settings import features_of
from ...project.settings import Settings
from ...query.terrain import DrawnFeature
from ...query.tile_meshes import TiledTerrain
from ..data.tile import get_block
from ..data.transforms import is_flat
from ..features.stored import read_courses, read_verdicts, store_verdicts
from ..look.water import read_surfaces
from ..terrain.reader import TerrainReader
from ..terrain.selection import index_terrains
from ..terrain.terrain import SceneTerrain
from .field import read_field, stamp_play

_PLAY_KINDS = {name for name, kind in KINDS.items() if kind.is_play}


def _check_shaping(terrain: SceneTerrain, courses: Courses) -> dict[str, Verdict]:
    """Return the verdicts on these courses. Only the tiles near them are read."""
    if not courses:
        return {}
    world, reader = terrain.record.world, TerrainReader(terrain)
    crossed = (find_course_tiles(world, each) for each in courses.values())
    keys = set[TileKey]().union(*crossed) or {(0, 0)}
    rect = TileRect.enclosing(keys, world.settings.resolution)
    near = key_mask(keys, world.level.shape)
    sheets = read_surfaces(terrain, (*INLAND, DRAWN)).values()
    ground = TiledTerrain(reader.read_pieces(keys), rect, world, np.eye(4))
    flood(ground, world, (each.over(near, world.settings.tile_size) for each in sheets), np.eye(4))
    every = read_courses(terrain.block).courses
    tiles = Inspection(world, reader.find_layers, terrain.find_locked(keys), every)
    return {name: check_course(each, ground, tiles) for name, each in courses.items()}


def _check_courses(terrain: SceneTerrain, courses: Courses) -> dict[str, Verdict]:
    played = check_play(courses, lambda: read_field(TerrainReader(terrain)))
    return _check_shaping(terrain, select_shaping(courses)) | played


def _check_streets(
    terrain: SceneTerrain, courses: Courses, keys: Set[TileKey]
) -> dict[str, Verdict]:
    """Return the verdicts on those villages' streets that hand edits on these tiles have broken."""
    streets = (each for each in courses.values() if STREET in each.columns)
    crossed = {each: keys & find_course_tiles(terrain.record.world, each) for each in streets}
    grids = TerrainReader(terrain).find_layers(set[TileKey]().union(*crossed.values()))
    edited = {key for key, layers in grids.items() if np.any(layers.get(EDITS, 0))}
    checked = _check_courses(terrain, {e.feature.name: e for e in crossed if crossed[e] & edited})
    return {name: each for name, each in checked.items() if DROP_EDITS in each.report}


def check_promises(terrain: SceneTerrain, keys: Set[TileKey]) -> list[str]:
    """Check the features that are new or near these tiles, and store the verdicts.

    Return a warning for each of them that breaks its promise.
    """
    world, every = terrain.record.world, read_courses(terrain.block).courses
    courses = {name: each for name, each in every.items() if not is_grown(each)}
    known = read_verdicts(terrain.block)

    def is_due(course: Course, verdict: Verdict) -> bool:
        if not course.feature.syntax.is_play:
            return bool(keys & find_course_tiles(world, course))
        return verdict.stamp != stamp or may_have_changed(world, course, verdict, keys)

    stamp = stamp_play(terrain) if any(e.feature.syntax.is_play for e in courses.values()) else 0
    due = {k: v for k, v in courses.items() if k not in known or is_due(v, known[k])}
    if checked := _check_courses(terrain, due):
        known |= {name: each._replace(stamp=stamp) for name, each in checked.items()}
        store_verdicts(terrain.block, {name: known[name] for name in courses})
    return list_broken_promises(checked | _check_streets(terrain, every, keys))


def renew_play(scene: Scene) -> bool:
    """Measure the promises about play again, if objects or a scale changed. Return whether so."""
    is_renewed = False
    for member in index_terrains(scene).values():
        block = get_block(member)
        assert block
        played = [each for each in read_verdicts(block).values() if each.kind in _PLAY_KINDS]
        if block.library or not played:
            continue
        terrain = SceneTerrain(scene, block)
        if not is_flat(terrain.frame) and {each.stamp for each in played} != {stamp_play(terrain)}:
            check_promises(terrain, set())
            is_renewed = True
    return is_renewed


def list_broken_now(terrain: SceneTerrain, wanted: Settings) -> list[str]:
    """Return a warning for each promise that is broken, all measured afresh, or not yet laid."""
    every, built = read_courses(terrain.block).courses, terrain.record.world.features
    drawn = features_of(wanted.changes, "This scene")
    if waiting := [each.name for each in drawn if each not in built or each.name not in every]:
        return [
            f'"{name}" is not built as it is drawn. Add --update, at the last stage'
            for name in waiting
        ]
    return list_broken_promises(
        _check_courses(terrain, {k: v for k, v in every.items() if not is_grown(v)})
    )


def list_endangered(terrain: SceneTerrain, rises: Mapping[TileKey, Array]) -> list[str]:
    """Return the kept promises about play that these tiles would break, if they rose so."""
    world, known = terrain.record.world, read_verdicts(terrain.block)
    near = {
        name: course
        for name, course in read_courses(terrain.block).courses.items()
        if course.feature.syntax.is_play and name in known and known[name].met
        if may_have_changed(world, course, known[name], rises.keys())
    }
    checked = check_play(near, lambda: raise_ground(read_field(TerrainReader(terrain)), rises))
    return [name for name, verdict in checked.items() if not verdict.met]


def describe_features(terrain: SceneTerrain) -> dict[str, DrawnFeature]:
    """Return the features in the scene's space, measured now."""
    every = read_courses(terrain.block).courses
    courses = {name: each for name, each in every.items() if each.feature.syntax.is_drawn}
    checked = _check_courses(terrain, courses)
    return {
        name: describe_feature(each, checked[name], terrain.frame) for name, each in courses.items()
    }
