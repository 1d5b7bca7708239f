"""What a .blend stores about a whole terrain, so that it needs no map file again.

It lives on a hidden text block that every tile points to. So it survives whatever happens to
collections, comes along when tiles are appended, and goes when the last tile does.
"""

import json
import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import bpy
import numpy as np
from bpy.types import Text

from ...errors import InputError
from ...files.migrations import RECORD_FORMAT, from_newer_release
from ...land.stage import Stage
from ...maps.painted import PaintedMaps
from ...maps.texture_folder import OwnTexture
from ...maps.world import Direct, OldTowns, World
from ...numerics.arrays import Array, TileKey
from ...project.dictionary import TerrainType, parse_type
from ...project.project_file import check_stored
from ...project.settings import Settings
from ...stored.land import describe_carving
from ...stored.pictures import read_stamp_text, read_survey_text, write_picture_text
from . import journal

PROPERTY = "tilegen"
_WHERE = "This terrain"


@dataclass(frozen=True, eq=False)
class TerrainRecord:
    """The settings, maps and place that a terrain was built with."""

    settings: Settings
    painted: PaintedMaps
    stage: Stage
    frame: Array
    """The 4 x 4 matrix from the terrain's space to the scene's, when it was last built."""
    uv_span: tuple[float, float]
    """The columns and rows that one UV square covers."""
    stale: frozenset[TileKey] = frozenset()
    """Tiles that could not be rebuilt when their pixels changed."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """The terrain's identity, kept through every rebuild. See `blender/terrain/identity.py`."""
    as_carved: bool = False
    """Whether the base is still as it was carved in one go, so the maps could give it again."""
    discoloured: frozenset[TileKey] = frozenset()
    """Tiles that could not be recoloured when their look changed."""

    def __post_init__(self) -> None:
        if size := self.painted.tile_size:
            object.__setattr__(self, "settings", replace(self.settings, tile_size=size))

    @cached_property
    def world(self) -> World:
        return self.painted.world(self.settings)

    @property
    def carving(self) -> list[object]:
        return describe_carving(self.world, self.stage)


@lru_cache(maxsize=256)
def _decode_type(name: str, table: str) -> TerrainType:
    """Parse a type's table, given as JSON. Each Update makes a new record of the same types."""
    try:
        return parse_type(name, json.loads(table), _WHERE)
    except InputError as error:  # it passed the checks of the release that stored it
        raise from_newer_release(_WHERE, f"a key or value of the type {name}") from error


@lru_cache(maxsize=4)
def decode_record(text: str) -> TerrainRecord:
    """Parse a stored record, upgrading an older format and refusing a newer one."""
    stored = json.loads(text)
    stored = RECORD_FORMAT.upgraded(stored, stored["format"], _WHERE)
    check_stored(stored["settings"], _WHERE)
    direct = stored["direct"]
    painted = PaintedMaps(
        tuple(_decode_type(name, json.dumps(table)) for name, table in stored["types"].items()),
        np.array(stored["level"]),
        None if stored["type_index"] is None else np.array(stored["type_index"]),
        np.array(stored["dispersion"], float),
        stored["tile_size"],
        stored["paintable"],
        direct and Direct(tuple(direct["shape"]), direct["aspect"], np.array(direct["checksums"])),
        kept_sea=stored["kept_sea"],
        textures={
            name: OwnTexture(tuple(map(tuple, files)), size, tuple(mean), digest)
            for name, (files, size, mean, digest) in stored["textures"].items()
        },
        old_towns=OldTowns(frozenset(map(tuple, stored["old_towns"])), stored["old_links"]),
        survey=read_survey_text(stored["survey"]) if "survey" in stored else None,
        stamps={name: read_stamp_text(each) for name, each in stored.get("stamps", {}).items()},
    )
    return TerrainRecord(
        Settings.from_keys(stored["settings"]),
        painted,
        Stage[stored["stage"].upper()],
        np.array(stored["frame"]),
        tuple(stored["uv_span"]),
        frozenset(map(tuple, stored["stale"])),
        stored["id"],
        stored["as_carved"],
        frozenset(map(tuple, stored["discoloured"])),
    )


def read_record(block: Text) -> TerrainRecord:
    return decode_record(block[PROPERTY])


def store_record(record: TerrainRecord, block: Text | None) -> Text:
    """Write the record to the block, or else to a new one, and return that."""
    painted, direct = record.painted, record.painted.direct
    dispersion = np.where(np.isnan(painted.dispersion), np.array(None), painted.dispersion)
    stored = {
        "format": RECORD_FORMAT.number,
        "id": record.id,
        "stage": record.stage.name.lower(),
        "settings": record.settings.to_keys(),
        "types": {kind.name: kind.table for kind in painted.types},
        "level": painted.level.tolist(),
        "type_index": None if painted.type_index is None else painted.type_index.tolist(),
        "dispersion": dispersion.tolist(),
        "tile_size": painted.tile_size,
        "paintable": painted.paintable,
        "kept_sea": painted.kept_sea,
        "old_towns": sorted(record.world.old_towns.tiles),
        "old_links": painted.old_towns.links,
        "textures": painted.textures,
        "direct": direct
        and {
            "shape": direct.shape,
            "aspect": direct.aspect,
            "checksums": direct.checksums.tolist(),
        },
        "frame": record.frame.tolist(),
        "uv_span": record.uv_span,
        "stale": sorted(record.stale),
        "as_carved": record.as_carved,
        "discoloured": sorted(record.discoloured),
    }
    if painted.survey:
        stored["survey"] = write_picture_text(painted.survey)
    if stamps := record.world.stamps:
        stored["stamps"] = {name: write_picture_text(each) for name, each in stamps.items()}
    block = block or create_block()
    journal.set_property(block, PROPERTY, json.dumps(stored, separators=(",", ":")))
    return block


def create_block() -> Text:
    block = bpy.data.texts.new(".tilegen terrain")
    block.use_fake_user = False
    block.write(
        "tilegen keeps a terrain's maps and settings here. Do not delete it: its tiles need it."
    )
    return block
