"""Default dispersions follow the world's size."""

import bpy
import numpy as np
import pytest
import scenes
from metrics import median_slope
from samples import heights_of, load, write_project

from tilegen.project.dictionary import default_types
from tilegen.ui import watch

ops = bpy.ops.tilegen
HILL = (255 * (1 - np.hypot(*np.ogrid[-3.5:4, -3.5:4]) / 5)).astype(int)
SMALL = {"grid.tile_size": 16.0, "grid.height_scale": 500 / 16}


def write_hill(folder, more="", **maps):
    return write_project(folder, HILL, more=more, **maps)


def dispersions(world):
    return {kind.name: kind.dispersion for kind in world.types}


def usual():
    return {name: kind.dispersion for name, kind in default_types().items()}


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    ("side", "top", "slopes"), [(128, 20, (10, 40)), (2048, 500, (15, 45)), (40_000, 3000, (4, 30))]
)
def test_a_map_of_any_size_is_sensible_untuned(tmp_path, side, top, slopes, seed):
    size = {"grid.tile_size": side / 8, "grid.height_scale": float(top), "seed": seed}
    world = load(write_hill(tmp_path), size)
    heights = heights_of(world)
    assert -0.15 * top < heights.min() < 0.3 * top
    assert 0.8 * top < heights.max() < 1.35 * top
    assert slopes[0] < median_slope(heights, side / 128) < slopes[1]
    assert 0.2 * top < world.above[4, 4] + world.below[4, 4] < 0.6 * top


def test_the_dictionary_is_as_written_at_the_default_size(tmp_path):
    assert dispersions(load(write_hill(tmp_path), {"grid.height_scale": 500.0})) == usual()


def test_metres_that_the_user_gives_are_never_scaled(tmp_path):
    (tmp_path / "types.toml").write_text('[hills]\ndispersion = "25/40"\n[mesa]\nrain = 2')
    path = write_hill(tmp_path, dispersion="7/9 - - - - - - -\n" + "- - - - - - - -\n" * 7)
    own = {"maps.dictionary": str(tmp_path / "types.toml"), "types.forest.dispersion": "3/5"}
    world = load(path, SMALL | own)
    got = dispersions(world)
    assert (got["hills"], got["forest"]) == ((25, 40), (3, 5))
    assert (world.below[0, 0], world.above[0, 0]) == (7, 9)
    assert got["mesa"] == pytest.approx(np.divide(usual()["mesa"], 16), rel=0.01)


def test_the_panel_shows_the_scaled_defaults_and_saving_leaves_them_free(scene, tmp_path, capfd):
    scenes.load(write_hill(tmp_path, more="scatter.enabled = false"))
    panel = scene.tilegen
    panel.tile_size, panel.height_scale = 16, 500 / 16
    ops.generate()
    watch.look()
    panel.shown_type = "hills"
    shown = [float(each) for each in panel.type.dispersion.split("/")]
    assert shown == pytest.approx(np.divide(usual()["hills"], 16), rel=0.01)
    panel.type.rain = 2
    ops.save_dictionary(filepath=str(tmp_path / "types.toml"))
    assert "dispersion" not in (tmp_path / "types.toml").read_text()
    assert "matches its maps" in scenes.said(capfd, ops.update)
