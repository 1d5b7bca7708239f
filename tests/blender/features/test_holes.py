"""Holes, drawn and painted."""

import bpy
import levels
import numpy as np
import pytest
import scenes
from hollows import HOLE, find_open_edges, read_shown_ground, write_ridge
from scenes import assert_seamless, generate, select, snapshot, tiles

import tilegen
from tilegen.blender.actions.action import run_as_action
from tilegen.blender.paint.surface_stroke import SurfaceStroke
from tilegen.steps import finish
from tilegen.surfaces.paint import NO_HOLE, SurfaceBrush

ops = bpy.ops.tilegen


def measure_opening():
    """The square metres within the open edges, from above."""
    (x, y, _), (east, north, _) = find_open_edges(*read_shown_ground()).transpose(1, 2, 0)
    return abs((x * north - y * east).sum()) / 2


def paint_hole():
    levels.paint((0, 1), (1, 1), map="SURFACE", surface="HOLE", width=20)


@pytest.mark.parametrize("side", [2, 7, 30, 150])
def test_a_drawn_one_has_its_outline_however_fine(scene, tmp_path, side):
    corners = np.array([[0, 0], [1, 0], [1, -1], [0, -1]]) * side + (124.7, -190.9)
    generate(write_ridge(tmp_path, it=HOLE | {"points": corners.tolist()}))
    assert tilegen.from_scene().features["it"].met
    assert measure_opening() == pytest.approx(side**2, abs=1.5)
    x, y = corners[0] + side * np.array([0.5, -0.5])
    assert not scene.ray_cast(bpy.context.evaluated_depsgraph_get(), (x, y, 300), (0, 0, -1))[0]
    assert np.isnan(tilegen.from_scene().elevation(x, y))
    assert np.isfinite(tilegen.from_scene().elevation(124.3, y))


def test_an_island_within_it_stands(scene, tmp_path):
    outer, inner = (
        [[x, -y] for x, y in ((a, a), (b, a), (b, b), (a, b))] for a, b in ((50, 90), (61, 79))
    )
    generate(write_ridge(tmp_path, it=HOLE | {"points": [*outer, outer[0], *inner]}))
    assert measure_opening() == pytest.approx(40**2 - 18**2, abs=3)


def test_a_painted_one_is_kept_through_every_action(scene, tmp_path):
    generate(project := write_ridge(tmp_path))
    paint_hole()
    area = measure_opening()
    assert area == pytest.approx(128 * 14.5 + np.pi * 7.25**2, rel=0.1)

    def holds():
        assert measure_opening() == pytest.approx(area, rel=1e-3)
        assert np.isnan(tilegen.from_scene().elevation(128, -192))

    select((0, 1))
    ops.regenerate()
    holds()
    ops.erode(steps=10)
    levels.paint((0, 1), (1, 1), map="SURFACE", surface="SAND")
    ops.generate(afresh=True)
    holds()
    assert_seamless()
    select()
    ops.join()
    holds()
    ops.split()
    ops.save_project(filepath=str(project))
    assert np.isnan(levels.build(project).elevation(128, -192))
    levels.start_anew()
    scenes.load(project)
    holds()


def test_closing_a_painted_one_gives_back_the_ground_and_other_paint(scene, tmp_path):
    generate(write_ridge(tmp_path))
    levels.paint((0, 1), (1, 1), map="SURFACE", surface="SAND")
    before, sand = snapshot(), scenes.layer("paint_sand")
    paint_hole()
    stroke = SurfaceStroke(bpy.context, SurfaceBrush(NO_HOLE, 60))
    for place in ((0.5, 1.5), (1.5, 1.5)):
        stroke.drag_to(place)
    finish(run_as_action(stroke.finish(bpy.context)))
    assert snapshot() == before and np.array_equal(scenes.layer("paint_sand"), sand)
    assert not measure_opening() and not any(obj.modifiers for obj in tiles().values())


def test_reading_a_tiles_normals_leaves_those_that_blender_shows(scene, tmp_path):
    generate(write_ridge(tmp_path, it=HOLE))
    obj = bpy.data.objects["Caves and Holes"]
    for _ in range(4):
        tilegen.from_scene()
        obj.data.update_tag()
        shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        litter = [np.full(3 * len(shown.vertices), -7, np.float32) for _ in range(50)]
        assert litter and scenes.fetch(shown.corner_normals, "vector")[:, 2].min() > 0.9
