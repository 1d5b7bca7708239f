"""A project's land without a scene: its saved land brought up to date, or else new land."""

from pathlib import Path

from ..errors import listed
from ..geometry.symmetry import shared_by_images
from ..geometry.tile_rect import tile_name
from ..land.rework.diff import is_another_world
from ..land.rework.history import History, mark_baked, read_project_histories
from ..land.stage import Stage
from ..look.channels import ERODED
from ..maps.painted import PaintedMaps
from ..maps.tile_counts import check_world_size
from ..numerics.arrays import TileKey
from ..pipeline.build import build
from ..project.settings import Settings
from ..steps import Steps
from .encoding import Files, decode_land, find_unplanned
from .folder import read_files
from .grading import lay_features
from .land import HAND_WORK, StoredLand, describe_carving, store_build
from .seams import mend_seams
from .update import update_stored
from .water import settle_land


def holds_hand_work(land: StoredLand) -> bool:
    """Return whether any tile is locked, eroded, sculpted or painted."""
    worked = {ERODED, *HAND_WORK}
    tiles = land.tiles.values()
    return any(each.locked or worked & each.layers.keys() or any(each.item_edits) for each in tiles)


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
    """Return whether saved land is of these maps and carved as asked."""
    if is_another_world(land.settings, land.painted, settings, painted):
        warnings.append("The saved land is of another height map, so it is not used")
        return False
    if land.carving == describe_carving(painted.world(settings), land.stage):
        rows, columns = painted.level.shape
        check_world_size(settings.saved_land, columns, rows, settings)
        return True
    if land.settings.seed == settings.seed:
        warnings.append(
            "The saved land has another tile size, symmetry, blur or drainage, so it is not used"
        )
    elif holds_hand_work(land):
        warnings.append(
            f"The saved land has the seed {land.settings.seed}, so it is not used, and nor is its "
            "hand work. To keep that, change the seed in Blender and save the project"
        )
    return False


def open_saved_land(
    painted: PaintedMaps, settings: Settings, warnings: list[str]
) -> Steps[StoredLand | None]:
    """Return the project's saved land, brought up to date, or None if it has none to start from."""
    if not settings.saved_land:
        return None
    folder = Path(settings.saved_land)
    land = yield from decode_and_mend(read_files(folder), folder, warnings)
    if not can_start_from(land, painted, settings, warnings):
        return None
    land, more = yield from update_stored(land, painted, settings)
    warnings += more
    return land


def list_histories(land: StoredLand | None) -> dict[TileKey, History]:
    """Return the variants of unfinished land, which are made again on the finished one."""
    tiles = land.tiles if land else {}
    return {key: mark_baked(tile.history, False) for key, tile in tiles.items() if tile.history}


def finish_land(
    saved: StoredLand | None, painted: PaintedMaps, settings: Settings, warnings: list[str]
) -> Steps[StoredLand]:
    """Return the saved land, or new land if there is none or it was saved at an earlier stage."""
    if saved and saved.stage < Stage.BLUR and holds_hand_work(saved):
        warnings.append(
            f"The land has hand work at the {saved.stage.name.title()} stage, so it stays at that. "
            "To finish it, load it in Blender and click Generate from Maps"
        )
        return saved
    if saved and saved.stage == Stage.BLUR:
        return saved
    world = painted.world(settings)
    histories = list_histories(saved) | read_project_histories(world.settings)
    built = yield from build(world, histories=histories)
    land = store_build(built, painted, settings, Stage.BLUR, shared_by_images(world, histories))
    land = yield from lay_features(land, land.tiles.keys(), set())
    return (yield from settle_land(land, land.find_raised()))


def make_land(painted: PaintedMaps, settings: Settings, warnings: list[str]) -> Steps[StoredLand]:
    """Return a project's land: its saved land brought up to date, or else new land."""
    saved = yield from open_saved_land(painted, settings, warnings)
    return (yield from finish_land(saved, painted, settings, warnings))
