"""Putting a terrain's land on its shelf before it is replaced, and taking it from there again."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from ...errors import InputError
from ...land.stage import Stage
from ...look.channels import ERODED
from ...maps.world import World
from ...numerics.arrays import TileKey, around
from ...scatter.item_edits import ItemEdits
from ...steps import Steps
from ...stored.encoding import INDEX, decode_land, encode_land, name_tile_file
from ...stored.finer import compute_checksums, find_unchanged, restore_detail
from ...stored.grading import lay_features
from ...stored.land import HAND_WORK, RELAID, StoredLand
from ...stored.resolution import change_resolution
from ...stored.seams import mend_seams
from ..data.outcome import count
from ..data.shelf import (
    SHELF_PATH,
    EarlierLand,
    Label,
    list_earlier_lands,
    shelve_land,
    take_off_shelf,
)
from ..terrain.terrain import SceneTerrain
from .storing import read_stored_land


def read_bare_land(terrain: SceneTerrain, keys: Collection[TileKey] | None = None) -> StoredLand:
    """Return the terrain's land without hand edits, paint and locks, which stay on its tiles."""
    return _strip_hand_work(read_stored_land(terrain, keys))


def _strip_hand_work(land: StoredLand) -> StoredLand:
    bare = {
        key: tile.swap_layers({*HAND_WORK, *RELAID}.__contains__, {})
        for key, tile in land.tiles.items()
    }
    plain = partial(replace, locked=False, apart=False, item_edits=ItemEdits())
    return land.swap_tiles({key: plain(tile) for key, tile in bare.items()})


def _describe_land(land: StoredLand, part: Collection[TileKey] | None) -> str:
    varied = sum(bool(tile.history) for tile in land.tiles.values())
    eroded = sum(ERODED in tile.layers for tile in land.tiles.values())
    parts = (
        f"{count(len(part))} at {min(part)}" if part else "",
        "" if land.world.direct else f"seed {land.settings.seed}",
        "" if part else f"{land.world.columns} x {land.world.rows}",
        f"resolution {land.settings.resolution}",
        f"{land.stage.name.lower()} stage" if land.stage < Stage.BLUR else "",
        count(varied, "variant") if varied else "",
        f"{count(eroded)} eroded" if eroded else "",
    )
    return ", ".join(filter(None, parts)).capitalize()


def put_on_shelf(
    terrain: SceneTerrain,
    land: StoredLand,
    part: Collection[TileKey] | None = None,
    coarser: StoredLand | None = None,
) -> None:
    """Keep land that is about to be replaced: all of it or a `part`, perhaps by a `coarser` one."""
    is_varied = any(tile.history or ERODED in tile.layers for tile in land.tiles.values())
    is_carved = land.stage == Stage.BLUR and not land.world.direct
    if not (is_varied or is_carved):  # the maps give it again, in any release
        return
    files, record = encode_land(land), terrain.record
    if part:
        files = {name: files[name] for name in (INDEX, *map(name_tile_file, part))}
    label = Label(
        _describe_land(land, part),
        record.id,
        land.carving,
        land.settings.resolution,
        holds_work=is_varied or not record.as_carved,
        tiles=[list(key) for key in sorted(part)] if part else None,
        coarser=compute_checksums(coarser) if coarser else {},
    )
    # Each load of a project with a new seed brings the same land.
    alike = (each for each in list_earlier_lands(terrain.block) if each.label == label)
    take_off_shelf(terrain.block, [each for each in alike if each.read_files() == files])
    shelve_land(terrain.block, files, label)


def shelve_saved_land(
    terrain: SceneTerrain, saved: StoredLand, built: StoredLand, afresh: bool = False
) -> None:
    """Keep a project's land if the terrain got other or coarser land, which a save would write."""
    if afresh or saved.carving != built.carving:
        put_on_shelf(terrain, _strip_hand_work(saved))
    elif built.settings.resolution < saved.settings.resolution:
        put_on_shelf(terrain, _strip_hand_work(saved), coarser=built)


def is_cropped(land: World, to: World) -> bool:
    return to.columns < land.columns or to.rows < land.rows


def find_earlier_land(terrain: SceneTerrain, carving: list[object]) -> EarlierLand | None:
    """Return the whole land that the terrain last had when it was carved so."""
    whole = (e for e in list_earlier_lands(terrain.block) if not (e.label.tiles or e.label.coarser))
    return next((each for each in whole if each.label.carving == carving), None)


def take_whole_land(terrain: SceneTerrain, earlier: EarlierLand) -> StoredLand:
    land = decode_land(earlier.read_files(), SHELF_PATH)
    take_off_shelf(terrain.block, [earlier])
    return land


def take_part(terrain: SceneTerrain, land: StoredLand, earlier: EarlierLand) -> Steps[StoredLand]:
    """Return the land with an earlier part of it in its place, fitted to the rest."""
    label, files = earlier.label, encode_land(replace(land, courses={}))
    if (label.carving, label.resolution) != (land.carving, land.settings.resolution):
        raise InputError(
            f"{label.title}: these tiles fit only the land that they were part of. Bring that back "
            "first, at that resolution."
        )
    own = {name: data for name, data in earlier.read_files().items() if name in files}
    mixed = decode_land(files | own | {INDEX: files[INDEX]}, SHELF_PATH)
    keys = {key for key in land.world.keys if name_tile_file(key) in own}
    take_off_shelf(terrain.block, [earlier])
    drawn = {key: v for feature in land.world.features for key, v in feature.to_keys().items()}
    mixed = replace(mixed, settings=replace(mixed.settings, changes=drawn), courses=land.courses)
    mixed = yield from mend_seams(mixed, land.tiles.keys() - keys)
    return (yield from lay_features(mixed, keys, around(keys)))


def regrid_land(terrain: SceneTerrain, land: StoredLand, resolution: int) -> Steps[StoredLand]:
    """Return the land at another resolution. A higher one brings back what a lower dropped."""
    for earlier in list_earlier_lands(terrain.block):
        label = earlier.label
        is_finer = label.resolution > land.settings.resolution < resolution
        if not (label.coarser and is_finer and label.carving == land.carving):
            continue
        ground, erosion = find_unchanged(land, label.coarser)
        if ground or any(ERODED in land.tiles[key].layers for key in erosion):
            finer = take_whole_land(terrain, earlier)
            land = yield from restore_detail(land, finer, label.coarser)
    if land.settings.resolution == resolution:
        return land
    new = yield from change_resolution(land, resolution)
    if resolution < land.settings.resolution:
        put_on_shelf(terrain, land, coarser=new)
    return new
