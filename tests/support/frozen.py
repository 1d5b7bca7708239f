"""A lake in winter, with the player's start on it."""

import numpy as np
from promises import as_toml
from samples import extend_project, write_project

LAKE = 160, -160


def write_frozen_lake(folder):
    grey = np.pad(np.full((3, 3), 50), 1, constant_values=56)
    kinds, more = np.where(grey == 50, "water", "plains"), 'look.season = "winter"\n'
    path = write_project(folder, grey, kinds, "0 0 0 0 0\n" * 5, more + "scatter.enabled = false")
    play = as_toml(
        start={"kind": "marker", "points": [LAKE], "start": True},
        over={"kind": "route", "points": [[20, -160], LAKE], "max_length": 150},
    )
    return extend_project(path, play, tile_size=64)
