"""The object that holds a terrain's waterfalls. It follows from the rivers' objects."""

from ...look.water_surfaces import FLOWING
from ...look.waterfalls import FALLS, build_falls
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .strip_objects import write_strip_objects
from .water import read_surfaces


def renew_falls(terrain: SceneTerrain) -> None:
    falls = build_falls(terrain.record.world, read_surfaces(terrain, FLOWING).values())
    write_strip_objects(terrain, TerrainReader(terrain).collection, {FALLS: falls}, "water")
