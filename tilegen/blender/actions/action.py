"""Running one action on the scene, which succeeds whole or changes nothing.

Every action ends by renewing the surfaces, water and scattered items of the tiles that it reshaped.
That is done here, so that no operator can forget it.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Object, Scene, Text

from ...errors import InputError
from ...files.atomic import outputs
from ...maps.reading import input_files
from ...numerics.arrays import TileKey
from ...project.settings import Settings
from ...steps import Steps
from ..data import journal
from ..data.outcome import Outcome
from ..data.record import PROPERTY
from ..data.tile import Tile, get_block, is_joined
from ..features.fitting import refit_drawn_rivers, refit_features
from ..features.insets import follow_with_insets
from ..features.rows import follow_with_rows
from ..look.horizon import keep_horizons_apart, renew_horizon
from ..look.resurface import renew_surfaces
from ..look.water import lay_stored_water, renew_depths
from ..look.waterfalls import renew_falls
from ..migration.classic_tiles import recolor_classic_tiles
from ..project.panel_settings import read_panel_of
from ..promises.checking import check_promises
from ..scatter.drop import keep_on_ground
from ..scatter.scatter import scatter_items
from ..terrain.joined import get_parked_keys
from ..terrain.scatter_points import remove_orphans
from ..terrain.settling import settle_tiles
from ..terrain.terrain import SceneTerrain


def _find_keys(terrain: SceneTerrain, objects: list[Object]) -> set[TileKey]:
    return get_parked_keys(filter(is_joined, objects)).union(terrain.get_keys(objects))


def follow_reshaped_tiles(scene: Scene) -> Steps[list[str]]:
    """Renew whatever lies or stands on the tiles that were reshaped, and return warnings."""
    if not (reshaped := journal.get_reshaped()):
        return []
    warnings, stale_water = list[str](), journal.get_stale_water()
    by_terrain: dict[object, list[Object]] = {b: [] for b in reshaped if isinstance(b, Text)}
    for obj in [obj for obj in scene.objects.values() if obj.data in reshaped]:
        if Tile.of(obj) or is_joined(obj):
            by_terrain.setdefault(get_block(obj), []).append(obj)
    for block, changed in by_terrain.items():
        terrain = SceneTerrain(scene, block, changed[0] if changed else None)
        remove_orphans(terrain.bystanders)
        keys, ungraded = _find_keys(terrain, changed), journal.get_ungraded()
        refit_features(terrain, _find_keys(terrain, [o for o in changed if o.data in ungraded]))
        settled = moved = yield from settle_tiles(terrain, keys)
        stale = _find_keys(terrain, [o for o in changed if o.data in stale_water]) | (moved - keys)
        keys, moved = keys | moved, stale & (moved | terrain.parked.keys())
        refit_drawn_rivers(terrain, moved)
        lay_stored_water(terrain.read_again(), moved)
        renew_depths(terrain := terrain.read_again(), stale - moved)
        renew_falls(terrain)
        recolor_classic_tiles(terrain, keys)
        yield from renew_surfaces(terrain, keys)
        keys |= (opened := follow_with_insets(terrain, keys))
        same = _find_keys(terrain, [o for o in changed if o.data in journal.get_reseasoned()])
        follow_with_rows(terrain := terrain.read_again(), keys)
        warnings += yield from scatter_items(terrain, keys, same - settled - opened)
        keep_on_ground(terrain, keys)
        warnings += check_promises(terrain.read_again(), keys)
        keep_horizons_apart(scene, block)
        renew_horizon(terrain.read_again(), keys)
    reshaped.clear()
    return warnings


def list_scene_inputs() -> list[Path]:
    """Return the files that the open file's terrains are made from."""
    files = [Path(bpy.path.abspath(library.filepath)) for library in bpy.data.libraries]
    for owner in (bpy.context.scene, *(text for text in bpy.data.texts if PROPERTY in text)):
        with suppress(InputError):  # from a newer tilegen
            files += input_files(Settings.from_keys(read_panel_of(owner)))
    return files


def run_as_action(work: Steps[Outcome]) -> Steps[Outcome]:
    """Run the work as one transaction, then make water and items follow the reshaped tiles.

    Its files take their places last, when nothing else can fail.
    """
    with journal.transaction(), outputs(list_scene_inputs):
        outcome = yield from work
        late_warnings = yield from follow_reshaped_tiles(bpy.context.scene)
        return replace(outcome, warnings=outcome.warnings + late_warnings + journal.get_warnings())
