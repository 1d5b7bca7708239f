"""What looks like ice bears a walker, everywhere that one is thought of."""

import bpy
import numpy as np
import pytest
import scenes
from exported import Glb, export
from frozen import LAKE, write_frozen_lake

import tilegen
from tilegen.blender.features.stored import read_verdicts
from tilegen.blender.playtest.picking import create_footing, create_walker, find_start
from tilegen.blender.terrain.finding import require_terrain
from tilegen.look.water_surfaces import WaterSurface
from tilegen.playtest.drive import Controls, Drive
from tilegen.surfaces.ice import build_ice


def test_ice_bears_queries_promises_walker_and_tank_until_it_thaws(scene, tmp_path, capfd):
    scenes.generate(path := write_frozen_lake(tmp_path))
    for ground in (tilegen.build(path), tilegen.from_scene()):
        level = ground.water_level(*LAKE)
        assert level > ground.elevation(*LAKE) + 2
        assert (ground.surface(*LAKE), ground.surface(20, -20)) == ("ice", "snow")
        assert all(each.met for each in ground.features.values()), ground.features
        assert ground.features["over"].points[-1, 2] == pytest.approx(level, abs=0.01)
    terrain = require_terrain(bpy.context)
    footing = create_footing(terrain, ground)
    start = find_start(terrain, footing)
    assert start == pytest.approx((*LAKE, level), abs=0.01)
    for on_foot in (False, True):
        drive = Drive(footing, start)
        if on_foot:
            drive.swap(create_walker(terrain, footing, 40))
        drive.step(Controls(forward=1, runs=True), 1)
        assert drive.position[0] > LAKE[0] + 5 and drive.position[2] == pytest.approx(level)
    assert "100% of the land can be reached" in scenes.said(capfd, bpy.ops.tilegen.walkability)
    scenes.select()
    export(tmp_path / "out", "gltf")
    (ice,) = Glb(tmp_path / "out" / "terrain_gltf.glb").nodes("ice_lakes")
    assert ice["name"].endswith("-col")

    scene.tilegen.season = "summer"
    bpy.ops.tilegen.generate()
    assert not any(each.met for each in read_verdicts(require_terrain(bpy.context).block).values())


def test_rapids_stay_open(scene, tmp_path):
    scenes.generate(write_frozen_lake(tmp_path))
    world, square = require_terrain(bpy.context).record.world, [(0, 0), (9, 0), (9, 9), (0, 9)]
    for fall, count in (0.01, 2), (0.1, 0):
        points = np.array([(x, y, 50 - fall * x) for x, y in square])
        river = WaterSurface(points, np.arange(4)[None], np.ones(4))
        assert len(build_ice(world, [river])) == count
