"""What each release saved still opens whole.

tools/pin_release.py made the files. Stored ground must be exact. Land that was never stored is
built by today's engine, and need only obey the same maps.
"""

import json
import shutil

import bpy
import numpy as np
import pytest
import scenes
from exported import Glb, picture
from releases import RELEASES, blends, open_copy
from samples import load, repaint
from scattered import nearest, places
from scenes import select, tiles

import tilegen
from tilegen.blender.project.panel_settings import read_panel
from tilegen.blender.terrain.finding import require_terrain
from tilegen.cli import main
from tilegen.numerics.filters import grow

ops = bpy.ops.tilegen
BLENDS = sorted(RELEASES.glob("*/*.blend"))
WORKED_ON = [path for path in BLENDS if "preset" not in path.stem]


def is_of_todays_engine(blend):
    return blend.parent.name != "0.1" and "land1" not in blend.stem


def vertices(names):
    return {name: scenes.fetch(bpy.data.objects[name].data.vertices, "co") for name in names}


def ground():
    names = (obj.name for obj in bpy.context.scene.objects)
    return vertices(name for name in names if name.startswith(("tile_", "Joined")))


def generated(obj):
    return scenes.fetch(obj.data.attributes[".tilegen_generated"].data, "value", 1)


def changed_since(before):
    now = ground()
    return {name for name in before if not np.array_equal(now.get(name), before[name])}


def materials():
    meshes = (obj for obj in bpy.data.objects if obj.type == "MESH")
    return {obj.name: obj.active_material.name for obj in meshes if obj.active_material}


def paint_level(tile, level):
    brush = bpy.context.window_manager.tilegen_brush
    brush.size, brush.map, brush.way, brush.level = 1, "LEVEL", "SET", level
    ops.paint(start=tile, end=tile)


@blends(BLENDS)
def test_a_blend_opens_whole_and_matches_its_maps(scene, blend, tmp_path, capfd):
    saved, heights = open_copy(blend, tmp_path)
    np.testing.assert_equal(vertices(saved), saved)
    # An Update mends around hand edits, and strews their tiles by today's rules.
    saved = {name: each for name, each in saved.items() if not name.startswith("scatter_")}
    worn, names = materials(), set(bpy.context.scene.objects.keys())
    for _ in range(2):
        np.testing.assert_allclose(tilegen.from_scene().heights, heights, atol=1e-4)
        said = scenes.said(capfd, ops.update)
        assert "matches its maps" in said
        assert "Only Generate" not in said
        for name, points in vertices(saved).items():  # another numpy rounds a road's rise otherwise
            np.testing.assert_allclose(points, saved[name], atol=1e-4)
        assert materials().items() >= worn.items()
        assert set(bpy.context.scene.objects.keys()) - {"Waterfalls"} == names
        scenes.save_and_reopen(tmp_path / "again.blend")


@blends(WORKED_ON)
def test_it_keeps_its_settings_locks_and_overrides(scene, blend, tmp_path):
    open_copy(blend, tmp_path)
    panel = bpy.context.scene.tilegen
    assert "types.hills.drainage" not in read_panel(bpy.context.scene), "it has today's defaults"
    assert (panel.seed, panel.snow_level, panel.erosion.record) == (7, 230, True)
    assert panel.height_map == str(tmp_path / "maps" / "height.png")
    assert panel.look == ("realistic" if "realistic" in blend.stem else "stylized")
    assert panel.link_towns == is_of_todays_engine(blend)
    for by, wanted in (("LOCKED", "tile_x07_y04"), ("OVERRIDDEN", "tile_x07_y02")):
        ops.select(by=by)
        assert [obj.name for obj in bpy.context.selected_objects] == [wanted]


@blends(BLENDS)
@pytest.mark.slow
def test_it_survives_a_repaint_a_variant_and_an_export(scene, blend, tmp_path):
    open_copy(blend, tmp_path)
    before, worn, sculpted = ground(), materials(), scenes.edits(tiles()[3, 2])
    sea = tilegen.from_scene().water_level(1, -1)
    for tile in ((6, 4), (3, 2)):
        paint_level(tile, 170)
    changed = changed_since(before)
    assert {"tile_x06_y04", "tile_x03_y02"} <= changed
    assert not changed & {"tile_x00_y00", "tile_x00_y05", "tile_x07_y00"}
    assert ("tile_x07_y04" in changed) == ("preset" in blend.stem), "it is locked in the others"
    np.testing.assert_allclose(scenes.edits(tiles()[3, 2]), sculpted, atol=1e-3)

    if "preset" in blend.stem:  # its tiles are too coarse to have variants
        bpy.context.scene.tilegen.resolution = 8
        ops.generate()
    before = ground()
    select((4, 1))
    ops.regenerate()
    assert changed_since(before) == {"tile_x04_y01"}
    assert {name: materials().get(name, worn[name]) for name in worn} == worn
    np.testing.assert_equal(tilegen.from_scene().water_level(1, -1), sea)

    select()
    bpy.context.scene.tilegen.export.scatter = "none"
    ops.export(target="gltf", directory=str(tmp_path / "game"))
    x, y, z = Glb(tmp_path / "game" / "terrain_gltf.glb").triangles()[::7, 0].T
    # From just above, since the crater overhangs.
    found = tilegen.from_scene().elevation(x, y, z + 0.1)
    assert np.mean(np.abs(found - z) < 0.01) > 0.99


def test_painted_rivers_are_water_in_an_export_and_go_on_through_a_repaint(scene, tmp_path):
    open_copy(RELEASES / "0.1" / "bpy-4.5.blend", tmp_path)
    ops.split()
    bpy.context.scene.tilegen.export.scatter = "none"
    ops.export(target="heightmap", directory=str(tmp_path / "out"), only_selected=False)
    now, then = (
        picture(folder / "terrain_heightmap_water.png") > 127
        for folder in (tmp_path / "out", RELEASES / "0.1" / "export")
    )
    assert (now & then).sum() > 0.99 * then.sum()

    select((2, 4))
    ops.drop_edits()
    before, levels = scenes.layer("river") > 0.5, require_terrain(bpy.context).record.world.level
    for x, y in ((3, 1), (3, 3), (5, 4)):
        paint_level((x, y), levels[y, x] + 1)
    now = grow((scenes.layer("river") > 0.5) | (scenes.layer("lake_depth") > 0), 3)  # its pool
    assert before.sum() > 100
    assert now[before].mean() > 0.9


def test_new_tiles_in_the_classic_look_have_their_neighbours_colours(scene, tmp_path):
    open_copy(RELEASES / "0.1" / "bpy-4.5.blend", tmp_path)
    paint_level((4, 3), 130)
    select((3, 1))
    ops.regenerate()
    for west, east in (((2, 2), (3, 2)), ((5, 3), (6, 3)), ((2, 1), (3, 1))):
        borders = scenes.colors(tiles()[west])[:, -1], scenes.colors(tiles()[east])[:, 0]
        assert np.abs(np.subtract(*borders)).mean() < 0.004
    bpy.context.window_manager.tilegen_brush.map = "SURFACE"
    with pytest.raises(RuntimeError, match="material shows no surfaces"):
        ops.paint(start=(3, 3), end=(3, 3))


@blends(WORKED_ON)
def test_a_variant_steps_back_unless_its_engine_is_gone(scene, blend, tmp_path):
    open_copy(blend, tmp_path)
    before = ground()
    select((4, 0))
    if is_of_todays_engine(blend):
        ops.previous_variant()
        assert changed_since(before) == {"tile_x04_y00"}
        return
    with pytest.raises(RuntimeError, match="no earlier variant"):
        ops.previous_variant()
    variant = generated(tiles()[4, 0])
    ops.regenerate()
    ops.previous_variant()
    np.testing.assert_array_equal(generated(tiles()[4, 0]), variant)


@blends(WORKED_ON)
def test_its_join_erosion_and_crater_can_be_taken_back(scene, blend, tmp_path):
    saved, _ = open_copy(blend, tmp_path)
    assert scenes.edits(tiles()[3, 2]).max() == pytest.approx(12, abs=1e-3)
    ops.split()
    assert scenes.edits(tiles()[1, 0]).max() == pytest.approx(9, abs=1e-3)
    select((5, 0), (6, 0))
    ops.remove_erosion()
    assert 0.1 < np.abs(ground()["tile_x05_y00"] - saved["tile_x05_y00"]).max() < 4
    assert len(tiles()[2, 4].data.vertices) > 17 * 17
    select((2, 4))
    ops.drop_edits()
    assert not scenes.edits(tiles()[2, 4]).any()
    scenes.assert_seamless()


@blends([RELEASES / "0.1" / "bpy-4.5.blend", RELEASES / "0.2" / "land2-classic.blend"])
def test_the_classic_look_takes_the_realistic_one_and_keeps_its_ground(scene, blend, tmp_path):
    _, heights = open_copy(blend, tmp_path)
    classic, bpy.context.scene.tilegen.look = tiles()[3, 2].active_material, "realistic"
    ops.update()
    np.testing.assert_allclose(tilegen.from_scene().heights, heights, atol=1e-4)
    assert "surface_tint" in tiles()[3, 2].data.attributes
    assert tiles()[3, 2].active_material != classic


def test_an_update_follows_a_map_and_a_dictionary_edited_before_opening(scene, tmp_path):
    blend = RELEASES / "0.1" / "bpy-4.5.blend"
    open_copy(blend, tmp_path)
    before, types = ground(), tmp_path / "maps" / "types.toml"
    wet = scenes.read_ground_and_water()
    repaint(tmp_path / "maps", (3, 3), grey=170)
    types.write_text(types.read_text().replace("decay = 0.6", "decay = 0.4"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / blend.name))
    ops.update()
    assert {"tile_x03_y03", "tile_x06_y00"} <= changed_since(before)
    assert scenes.reshaped_since(wet) <= scenes.within(1, (3, 3), (6, 0))


@blends([path for path in BLENDS if path.stem in ("bpy-4.5", "land2-realistic")])
def test_an_old_village_stays_until_it_is_regenerated(scene, blend, tmp_path):
    open_copy(blend, tmp_path)
    houses, before = places("house"), ground()
    world = require_terrain(bpy.context).record.world
    town = [key for key in world.keys if world.type_of(key).name == "town"]
    ops.generate()
    ops.scatter()
    scenes.save_and_reopen(tmp_path / "again.blend")
    assert len(houses) > 3 and not changed_since(before) and not len(places("well"))
    assert len(places("house")) == len(houses) and nearest(houses, places("house")).max() < 0.01
    assert "lane" in tiles()[town[0]].data.attributes
    select(*town)
    ops.regenerate()
    assert len(places("well")) and nearest(houses, places("house")).max() > 3
    assert not any("lane" in obj.data.attributes for obj in tiles().values())


def open_with_record(folder, change, blend=RELEASES / "0.1" / "bpy-4.5.blend"):
    """Opens a file as if it had been saved with this change to its record's values."""
    open_copy(blend, folder)
    with bpy.data.libraries.load(str(blend)) as (offered, taken):
        taken.texts = offered.texts
    block = next(text for text in taken.texts if "tilegen" in text)
    stored = {key: json.loads(block[key]) for key in ("tilegen", "tilegen_project")}
    bpy.data.batch_remove(taken.texts)
    for key, values in stored.items():
        moved = json.dumps(change(values)).replace(
            f"/tmp/tilegen-{blend.parent.name}", folder.as_posix()
        )
        tiles()[0, 0]["tilegen"]["terrain"][key] = moved


@pytest.mark.parametrize(
    ("name", "blend"),
    [
        *((name, "0.1/bpy-4.5.blend") for name in ("swamp", "Plateau", "ramp")),
        ("farmland", "0.2/land2-realistic.blend"),
    ],
)
def test_a_users_type_inherits_nothing_from_a_later_default(scene, tmp_path, capfd, name, blend):
    def rename(stored):
        return json.loads(json.dumps(stored).replace("crags", name))

    open_with_record(tmp_path, rename, RELEASES / blend)
    path = tmp_path / "maps" / "types.toml"
    path.write_text(path.read_text().replace("crags", name))
    assert "matches its maps" in scenes.said(capfd, ops.update)
    kind = require_terrain(bpy.context).record.world.type_of((6, 0))
    assert (kind.edge, kind.surface, kind.hardness, kind.ground) == ("blend", "auto", 1, kind.color)
    assert [rule.name for rule in kind.scatter if rule.density] == ["boulders"] and not kind.fields


def test_a_stray_colour_keeps_the_type_that_was_nearest(scene, tmp_path, capfd):
    def take_nearest(stored):
        return stored | {"settings": stored["settings"] | {"maps.unknown_colors": "nearest"}}

    open_with_record(tmp_path, take_nearest)
    repaint(tmp_path / "maps", (4, 1), kind=(0xA0, 0xA0, 0xE0))  # plateau's, in the mountains
    assert "matches its maps" in scenes.said(capfd, ops.update)


def test_a_blend_that_was_saved_again_without_its_maps_matches_them_later(scene, tmp_path, capfd):
    shutil.copy(RELEASES / "0.1" / "bpy-4.5.blend", tmp_path / "land.blend")
    assert main([str(tmp_path / "land.blend"), "--out", str(tmp_path / "land.blend")]) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "land.blend"))
    panel, maps = bpy.context.scene.tilegen, RELEASES / "0.1" / "maps"
    panel.height_map, panel.terrain_map = str(maps / "height.png"), str(maps / "terrain.png")
    panel.dispersion_map, panel.dictionary = str(maps / "dispersion.txt"), str(maps / "types.toml")
    assert "matches its maps" in scenes.said(capfd, ops.update)


def test_an_appended_terrain_is_migrated_by_the_first_action(scene, capfd):
    blend = RELEASES / "0.2" / "land1-preset.blend"
    with bpy.data.libraries.load(str(blend)) as (offered, taken):
        taken.objects = offered.objects
    for obj in taken.objects:
        scene.collection.objects.link(obj)
    select((0, 0))
    assert "matches its maps" in scenes.said(capfd, ops.update)


def test_sculpting_leaves_the_rest_of_a_stored_road_s_works_alone(scene, tmp_path):
    open_copy(RELEASES / "0.2" / "land2-realistic.blend", tmp_path)
    grids = {key: obj for key, obj in tiles().items() if len(obj.data.vertices) == 17**2}
    graded = [obj for obj in grids.values() if ".tilegen_features" in obj.data.attributes]

    def read_works():
        return [
            scenes.fetch(o.data.attributes[".tilegen_features"].data, "value", 1) for o in graded
        ]

    before = read_works()
    for obj in graded:
        scenes.sculpt(obj, np.s_[8, 8], (0, 0, 0.5))
    bpy.context.scene.tilegen.export.scatter = "none"
    ops.export(target="heightmap", directory=str(tmp_path / "export"))
    assert len(graded) > 3
    np.testing.assert_array_equal(read_works(), before)


def test_colours_painted_by_hand_are_still_told_from_tilegen_s(scene, tmp_path):
    open_copy(RELEASES / "0.1" / "bpy-4.5.blend", tmp_path)
    tiles()[3, 3].data.attributes["ground_color"].data[100].color = 1, 0, 1, 1
    paint_level((3, 3), 90)
    kept = {key for key, obj in tiles().items() if ".tilegen_hand_color" in obj.data.attributes}
    assert kept == {(3, 3)}
    assert tiles()[3, 3].data.attributes["ground_color"].data[100].color[:] == (1, 0, 1, 1)


def test_godots_scene_replaces_the_height_fields_of_0_2(scene, tmp_path):
    folder = shutil.copytree(RELEASES / "0.2" / "export", tmp_path / "export")
    open_copy(RELEASES / "0.2" / "land2-realistic.blend", tmp_path)
    select((2, 1), (3, 1))
    ops.export(target="godot", directory=str(folder))
    assert [*folder.glob("*_level.tscn")] and not [*folder.glob("*.r32")]


def test_it_exports_over_the_release_s_own_export(scene, tmp_path):
    blend, target = RELEASES / "0.1" / "bpy-4.5.blend", "heightmap"
    folder = shutil.copytree(blend.parent / "export", tmp_path / "export")
    open_copy(blend, tmp_path)
    (heights,) = folder.glob(f"*_{target}_height.r[a3]?")
    before, old = set(folder.iterdir()), heights.read_bytes()
    bpy.context.scene.tilegen.export.scatter = "none"
    scenes.sculpt(tiles()[3, 1], np.s_[8, 8], (0, 0, 5))
    select()
    ops.export(target=target, directory=str(folder))
    assert before <= set(folder.iterdir())
    now, then = (np.frombuffer(e, "<u2") for e in (heights.read_bytes(), old))
    rise = now.astype(float) - then
    low, high = json.loads((folder / "terrain_heightmap.json").read_text())["height_range"]
    rise *= (high - low) / 65535
    np.testing.assert_allclose(np.sort(rise)[[0, -2, -1]], (0, 0, 5), atol=0.01)


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(RELEASES.rglob("*.toml")) if "types" not in path.name],
    ids=lambda path: path.relative_to(RELEASES).as_posix(),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_project_builds_the_land_of_its_maps(path):
    heights, world = tilegen.build(path, {"grid.resolution": 8}).heights, load(path)
    means = heights[:-1, :-1].reshape(world.rows, 8, world.columns, 8).mean(axis=(1, 3))
    room = np.maximum(world.below, world.above).max()
    assert np.abs(means - world.level).mean() < 0.05 * np.ptp(world.level) + 0.5 * room
    assert not np.ptp(world.level) or np.corrcoef(means.ravel(), world.level.ravel())[0, 1] > 0.9
