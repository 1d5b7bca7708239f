"""The object that holds a terrain's waterfalls. It follows from the rivers' objects."""

from ...look.water_surfaces import FLOWING
from ...look.waterfalls import FALLS, build_falls
from ..data import journal
from ..terrain.overlays import CHECKSUM, find_overlay
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .strip_objects import write_strip_objects
from .water import read_surfaces

_MADE_FROM = "tilegen_rivers"
"""The mesh's property with the checksums of the rivers that it was made for."""


def renew_falls(terrain: SceneTerrain) -> None:
    world, rivers = terrain.record.world, (find_overlay(terrain, name) for name in FLOWING)
    mark = str([world.sea, *(obj and obj.data.get(CHECKSUM) for obj in rivers)])
    if (falls := find_overlay(terrain, FALLS)) and falls.data.get(_MADE_FROM) == mark:
        return
    strips = build_falls(world, read_surfaces(terrain, FLOWING).values())
    write_strip_objects(terrain, TerrainReader(terrain).collection, {FALLS: strips}, "water")
    if len(strips.faces) and (falls := find_overlay(terrain.read_again(), FALLS)):
        journal.set_property(falls.data, _MADE_FROM, mark)
