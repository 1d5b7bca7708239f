"""Lakes and rivers keep out of holes and the mouths of caves."""

import bpy
import hollows
import levels
import numpy as np
import pytest
from curves import curve
from scenes import generate, heights
from water_checks import assert_water_is_sound, write_wet_country

import tilegen
from tilegen.blender.terrain.finding import require_terrain
from tilegen.blender.terrain.reader import TerrainReader

CELL = 256 / 32


def read_water():
    return TerrainReader(require_terrain(bpy.context)).read_finished().water


def pick_wet_places(folder, seed, name):
    """Vertices in inland water, well above the sea and inside the map, in a random order."""
    generate(write_wet_country(folder, random := np.random.default_rng(seed), 32))
    is_wet = getattr(read_water(), name) > 0.3
    is_wet &= heights() > require_terrain(bpy.context).record.world.sea + 8
    rows, columns = random.permutation(np.argwhere(is_wet[20:-20, 20:-20]) + 20).T
    return (columns - 1j * rows) * CELL


def draw(kind, places):
    obj = curve("it", [(each.real, each.imag, 0) for each in places], kind=kind)
    bpy.ops.tilegen.update()
    assert (feature := tilegen.from_scene().features["it"]).met, feature.report
    assert_water_is_sound()
    return obj


@pytest.mark.parametrize("water", ["lake_depth", "river_depth"])
@pytest.mark.parametrize("seed", [1, 4, 6])
def test_water_goes_round_a_hole_and_comes_back_without_it(scene, tmp_path, seed, water):
    place, before = pick_wet_places(tmp_path, seed, water)[0], (heights(), read_water().depth)
    hole = draw("hole", place + 12 * 1j ** np.arange(4))
    assert np.isnan(tilegen.from_scene().elevation(place.real, place.imag))
    bpy.data.objects.remove(hole)
    bpy.ops.tilegen.update()
    np.testing.assert_array_equal(before, (heights(), read_water().depth))


def test_water_goes_round_a_painted_hole(scene, tmp_path):
    place = pick_wet_places(tmp_path, 1, "lake_depth")[0]
    x, y = int(place.real // 256), int(-place.imag // 256)
    before, middle = read_water().depth, (32 * y + 16, 32 * x + 16)
    assert before[middle] > 0
    levels.paint((x, y), (x, y), map="SURFACE", surface="HOLE", width=30)
    assert read_water().depth[middle] == 0
    assert_water_is_sound()


@pytest.mark.parametrize("seed", [3, 5, 6])
def test_a_cave_opens_onto_a_river(scene, tmp_path, seed):
    starts, ground = pick_wet_places(tmp_path, seed, "river_depth"), tilegen.from_scene()
    lines = starts[:, None, None] + np.outer(1j ** np.arange(0, 4, 0.5), np.linspace(0, 120, 7))
    z = ground.elevation(lines.real, lines.imag)
    draw("cave", lines[(z[..., 2:] - z[..., :1]).min(axis=-1) > 12][0][[0, -1]])
    hollows.assert_passable("it")
