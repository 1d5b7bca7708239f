"""A ridge or a cliff that is drawn on standing land can be taken out again."""

import bpy
import numpy as np
import pytest
import scenes
from curves import curve
from levels import assert_same_ground, build, ground, save, set_level, start_anew
from samples import write_country, write_project
from water_checks import assert_water_is_sound

import tilegen

ops = bpy.ops.tilegen
LINE = [(600, -780, 0), (950, -780, 0)]
BEDS_METRES = 5  # rivers are laid anew


def generate(folder, seed=1, features="", resolution=24):
    more = f"seed = {seed}\nscatter.enabled = false"
    path = write_country(folder, 6, 6, more=more, resolution=resolution)
    path.write_text(path.read_text() + features)
    scenes.generate(path)
    return path


def draw(kind, name="it", line=LINE):
    obj = curve(name, line, kind=kind)
    ops.update()
    return obj


def remove(name="it"):
    bpy.data.objects.remove(bpy.data.objects[name])
    ops.update()


def measure_scar(before):
    return np.abs(ground() - before).max()


@pytest.mark.parametrize(("seed", "kind"), [(1, "ridge"), (2, "cliff"), (3, "ridge")])
def test_moving_and_removing_it_gives_the_ground_back(scene, tmp_path, seed, kind):
    generate(tmp_path, seed)
    before, obj = ground(), draw(kind)
    assert measure_scar(before) > 20
    obj.location.y += 130
    ops.update()
    remove()
    assert measure_scar(before) < BEDS_METRES
    scenes.assert_seamless()
    assert_water_is_sound()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_river_goes_round_a_ridge_that_is_drawn_across_it(scene, tmp_path, seed):
    grey = np.add.outer([155, 130, 105, 78, 57, 50], [10, 5, 0, 0, 5, 10])
    more = f"seed = {seed}\nscatter.enabled = false"
    scenes.generate(
        write_project(tmp_path, grey, np.full((6, 6), "hills"), more=more, resolution=32)
    )
    column = scenes.layer("river_depth")[124, 48:144].argmax() + 48
    assert scenes.layer("river_depth")[124, column] > 0
    draw("ridge", line=[(8 * column - 250, -970, 0), (8 * column + 250, -1010, 0)])
    for _ in range(2):
        assert tilegen.from_scene().features["it"].met
        assert_water_is_sound()
        ops.generate(afresh=True)


def test_it_can_be_removed_from_a_saved_file_and_from_saved_land(scene, tmp_path):
    path = generate(tmp_path)
    before = ground()
    draw("ridge")
    scenes.save_and_reopen(tmp_path / "land.blend")
    save(path)
    start_anew()
    scenes.generate(path)
    remove()
    assert measure_scar(before) < BEDS_METRES
    path.write_text(path.read_text().partition("[features.it]")[0])
    assert_same_ground(build(path).heights, ground())


def test_it_can_be_removed_at_another_resolution(scene, tmp_path):
    generate(tmp_path, resolution=16)
    before = ground()
    draw("ridge")
    scene.tilegen.resolution = 32
    ops.generate()
    remove()
    # The river that it turned aside has left its bed in a few vertices.
    scar = np.abs(ground()[::2, ::2] - before)
    assert np.quantile(scar, 0.999) < BEDS_METRES
    assert scar.max() < 2 * BEDS_METRES


def test_what_was_painted_under_it_meanwhile_stays(scene, tmp_path):
    generate(tmp_path)
    set_level((3, 3), 135)
    painted = ground()
    start_anew()
    generate(tmp_path)
    draw("ridge")
    set_level((3, 3), 135)
    remove()
    assert np.quantile(np.abs(ground() - painted), 0.99) < BEDS_METRES


def test_one_of_two_ridges_goes_and_then_the_other(scene, tmp_path):
    generate(tmp_path)
    before = ground()
    draw("ridge")
    draw("ridge", "other", [(780, -500, 0), (780, -1100, 0)])
    remove()
    assert (ground() - before)[48:102, 73].min() > 45
    remove("other")
    assert measure_scar(before) < BEDS_METRES


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_cliff_that_the_land_was_carved_with_leaves_no_straight_line(scene, tmp_path, seed):
    cliff = '[features.it]\nkind = "cliff"\npoints = [[450, -780], [1100, -780]]\n'
    generate(tmp_path, seed, cliff, 32)
    remove()
    # A crease that runs along the cliff adds up, where the land's own cancel out.
    creases = np.abs(np.diff(ground(), 2, axis=0)[:, 56:138].mean(axis=1))
    assert creases[50:125].max() < 1.5 * np.delete(creases, np.s_[50:125]).max()


def test_it_goes_with_its_image(scene, tmp_path):
    scenes.load(write_country(tmp_path, 6, 6, more="scatter.enabled = false"))
    scene.tilegen.symmetry = "rotate"
    ops.generate()
    before = ground()
    draw("ridge", line=[(200, -300, 0), (500, -350, 0)])
    remove()
    assert measure_scar(before) < BEDS_METRES
    assert (ground() == ground()[::-1, ::-1]).all()
