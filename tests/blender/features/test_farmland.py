"""Fields keep to dry, gentle, free ground, and are parted by hedges with gates."""

import bpy
import numpy as np
import pytest
from scattered import nearest, places
from scenes import fetch, generate, sculpt, tiles
from villages import measure_built, write_town

import tilegen

EVERY_TILE = [(x, y) for x in range(3) for y in range(3)]
ROAD = {"kind": "road", "points": [[20, -120], [740, -480]]}
RIVER = {"kind": "river", "width": 8, "points": [[150, -740], [780, -640]]}


def read_fields():
    return fetch(bpy.data.objects["Fields"].data.vertices, "co").reshape(-1, 3)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_fields_lie_on_the_ground_between_hedges_and_follow_the_road(scene, tmp_path, seed):
    generate(write_town(tmp_path, (), f"seed = {seed}", fields=EVERY_TILE, way=ROAD, beck=RIVER))
    ground, (x, y, z) = tilegen.from_scene(), read_fields().T
    above = z - ground.elevation(x, y)
    assert above.min() > -0.15 and np.median(above) > 0 and above.max() < 1.2
    assert np.isnan(ground.water_level(x, y)).all()
    assert np.isnan(measure_built(["Roads"], x, y)).all()
    assert len(bpy.data.objects["Fields"].data.materials) >= 3
    hedges, gates = places("bush", "stonework"), places("gate")
    assert len(gates) > 25 and np.percentile(nearest(gates, hedges), 90) < 5
    assert np.percentile(nearest(gates, hedges), 5) > 1.2, "a gateway is open"
    along = np.linspace(*np.array(ROAD["points"]), 60)[5:-5]
    assert np.median(nearest(np.c_[along, ground.elevation(*along.T)], hedges)) < 8


def test_a_fields_edge_is_crisp_and_follows_no_grid(scene, tmp_path):
    generate(write_town(tmp_path, (), fields=EVERY_TILE, resolution=16))
    x, y, _ = read_fields().T
    is_on_grid = np.isclose((x + 8) % 16, 8, atol=0.01) & np.isclose((y + 8) % 16, 8, atol=0.01)
    assert np.mean(~is_on_grid) > 0.2
    grid = np.meshgrid(np.arange(100, 668, 4.0), -np.arange(100, 668, 4.0))
    assert 0.35 < np.isfinite(measure_built(["Fields"], *grid)).mean() < 0.9


def test_fields_follow_a_sculpt(scene, tmp_path):
    generate(write_town(tmp_path, (), fields=EVERY_TILE, resolution=16))
    sculpt(tiles()[1, 1], np.s_[3:14, 3:14], (0, 0, 3))
    bpy.ops.tilegen.update()
    x, y, z = read_fields().T
    assert np.abs(z - tilegen.from_scene().elevation(x, y)).max() < 1.2


def test_nothing_stands_in_water_that_comes_later(scene, tmp_path):
    beck = RIVER | {"points": [[150, -740], [700, -640]]}  # which goes on by itself from there
    generate(write_town(tmp_path, (), "seed = 2", fields=EVERY_TILE, beck=beck))
    ground, (x, y, z) = tilegen.from_scene(), places("bush", "stonework", "gate", "house").T
    assert np.isfinite(ground.water_level(*np.mgrid[715:765, -600:-300:5])).any()
    assert not (ground.water_level(x, y) > z + 0.5).any()


def test_hedges_give_way_to_an_object(scene, tmp_path):
    generate(write_town(tmp_path, (), fields=EVERY_TILE, resolution=16))
    before = places("gate")
    bpy.ops.mesh.primitive_cube_add(size=60, location=(middle := before[len(before) // 2]))
    bpy.ops.tilegen.update()
    assert (np.abs(places("gate", "stonework") - middle).max(axis=1) > 30).all()
    assert (np.abs(places("bush") - middle).max(axis=1) < 30).sum() < 5, "a few are wild"
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.ops.tilegen.update()
    np.testing.assert_array_equal(np.sort(places("gate"), axis=0), np.sort(before, axis=0))


def test_steep_farmland_is_left_wild(scene, tmp_path):
    generate(write_town(tmp_path, (), grey=[[31, 141, 251]] * 3, fields=[(1, 1)]))
    assert "Fields" not in bpy.data.objects
