"""Carve presets/horizon_relief.npy, the hills and valleys that every horizon is made from.

Carving them for each terrain would take longer than all the rest of its horizon.
"""

import numpy as np

from tilegen.horizon.ground import RELIEF_FILE, RELIEF_STEPS, RELIEF_TILES
from tilegen.maps.world import World
from tilegen.numerics.filters import blur
from tilegen.pipeline.build import build
from tilegen.project.dictionary import read_dictionary, type_number
from tilegen.project.settings import Settings
from tilegen.steps import finish

RESOLUTION, MARGIN_TILES = 24, 2

if __name__ == "__main__":
    types, ones = read_dictionary(), np.ones((RELIEF_TILES + 2 * MARGIN_TILES,) * 2)
    index = ones.astype(int) * type_number(types, "mountains", "")
    settings = Settings(seed=3, resolution=RESOLUTION, river_amount=0)
    heights = finish(build(World(settings, types, index, 0 * ones, 70 * ones, 110 * ones))).land
    inside = slice(MARGIN_TILES * RESOLUTION, -MARGIN_TILES * RESOLUTION)
    relief = (heights.heights - blur(heights.heights, 3 * RESOLUTION))[inside, inside]
    relief = (relief - relief.mean()) / relief.std()
    np.save(RELIEF_FILE, np.rint(relief * RELIEF_STEPS).clip(-127, 127).astype(np.int8))
