"""A project's land without a scene: its saved land brought up to date, or else new land."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import listed
from ..geometry.tile_rect import tile_name
from ..land.rework.diff import is_another_world
from ..land.stage import Stage
from ..look.channels import EDITS, ERODED
from ..maps.painted import PaintedMaps
from ..maps.tile_counts import check_world_size
from ..project.settings import Settings
from ..steps import Steps
from .afresh import carve_afresh, loses_edits
from .encoding import INDEX, Files, decode_index, decode_land, find_unplanned
from .folder import read_file, read_files
from .grading import lay_features
from .land import StoredLand, describe_carving
from .seams import mend_seams
from .update import update_stored


def decode_and_mend(files: Files, folder: Path, warnings: list[str]) -> Steps[StoredLand]:
    """Return the files' land. Tiles from two versions of it, as after a merge, are made to meet."""
    land = decode_land(files, folder)
    mended = yield from mend_seams(land)
    if bent := [tile_name(k) for k, tile in mended.tiles.items() if tile is not land.tiles[k]]:
        warnings.append(f"Fitted to neighbours from another version: {listed(bent, 5)}")
    if unplanned := find_unplanned(files, land):
        return (yield from lay_features(mended, unplanned, set()))
    return mended


def can_start_from(
    land: StoredLand, painted: PaintedMaps, settings: Settings, warnings: list[str]
) -> bool:
    """Return whether saved land is of these maps."""
    if is_another_world(land.settings, land.painted, settings, painted):
        warnings.append("The saved land is of another height map, so it is not used")
        return False
    rows, columns = painted.level.shape
    check_world_size(settings.saved_land, columns, rows, settings)
    return True


def choose_start(settings: Settings, overrides: Mapping[str, Any], afresh: bool) -> Settings:
    """Return the settings without their saved land, if one build is asked for other land than that.

    A seed that was changed in the project itself is no such request, and keeps the hand work.
    """
    if settings.saved_land and "seed" in overrides and not afresh:
        path = Path(settings.saved_land) / INDEX
        afresh = decode_index(read_file(path), path)["settings"]["seed"] != settings.seed
    return replace(settings, saved_land="") if afresh else settings


def open_saved_land(
    painted: PaintedMaps, settings: Settings, warnings: list[str]
) -> Steps[StoredLand | None]:
    """Return the project's land as it was saved, or None if it has none of these maps."""
    if not settings.saved_land:
        return None
    folder = Path(settings.saved_land)
    land = yield from decode_and_mend(read_files(folder), folder, warnings)
    return land if can_start_from(land, painted, settings, warnings) else None


def is_carved_alike(land: StoredLand, painted: PaintedMaps, settings: Settings) -> bool:
    return land.carving == describe_carving(painted.world(settings), land.stage)


def describe_narrow_edits(saved: StoredLand, resolution: int) -> str:
    """Return a sentence on the hand edits that a lower resolution cannot hold, or "" if none."""
    tiles = saved.tiles.items() if resolution < saved.settings.resolution else ()
    edited = ((key, tile.edits) for key, tile in tiles if EDITS in tile.layers)
    names = [tile_name(key) for key, own in edited if loses_edits(own, saved.settings, resolution)]
    if not names:
        return ""
    return (
        f"Resolution {resolution} is too low for the narrow hand edits of {listed(names, 5)}. Go "
        f"back to resolution {saved.settings.resolution} to have them"
    )


def follow_project(
    saved: StoredLand,
    painted: PaintedMaps,
    settings: Settings,
    warnings: list[str],
    afresh: bool = False,
) -> Steps[StoredLand]:
    """Return saved land as these maps and settings have it, at its own stage, as Generate would."""
    if narrow := describe_narrow_edits(saved, settings.resolution):
        warnings.append(narrow)
    if is_carved_alike(saved, painted, settings) and not afresh:
        land, more = yield from update_stored(saved, painted, settings)
        warnings += more
        return land
    if not afresh and any(tile.history or ERODED in tile.layers for tile in saved.tiles.values()):
        warnings.append(
            "The saved land has another seed, tile size, symmetry, blur or drainage, so it is "
            "carved afresh under its hand edits. Its erosion stays only on locked tiles, and so do "
            "another seed's variants"
        )
    stage = Stage.BLUR if painted.direct else saved.stage
    return (yield from carve_afresh(saved, painted, settings, stage, keeps_variants=not afresh))


def finish_land(
    saved: StoredLand | None, painted: PaintedMaps, settings: Settings, warnings: list[str]
) -> Steps[StoredLand]:
    """Return finished land for these maps and settings, with the hand work of any that is saved."""
    if saved and saved.stage == Stage.BLUR:
        return follow_project(saved, painted, settings, warnings)
    old = saved or StoredLand(settings, painted, Stage.BLUR, {})
    return carve_afresh(old, painted, settings, Stage.BLUR, keeps_variants=True)


def make_land(painted: PaintedMaps, settings: Settings, warnings: list[str]) -> Steps[StoredLand]:
    """Return a project's land: its saved land brought up to date, or else new land."""
    saved = yield from open_saved_land(painted, settings, warnings)
    return (yield from finish_land(saved, painted, settings, warnings))
