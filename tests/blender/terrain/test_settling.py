"""Water follows the finished ground."""

import bpy
import numpy as np
import pytest
import scenes
from curves import curve
from levels import (
    assert_same_ground,
    build,
    erode,
    ground,
    regenerate,
    save,
    start_anew,
    water,
    write_level,
)
from samples import extend_project, repaint, write_project
from scenes import assert_seamless, changed_since, select, snapshot, tiles
from water_checks import assert_water_is_sound, list_water_faults

import tilegen
from tilegen.numerics.filters import edge_mask, grow, reached

ops = bpy.ops.tilegen
seeds = pytest.mark.parametrize("seed", [1, 2, 3])
ROWS, COLUMNS = np.mgrid[:8, :5]
DAM_Y = 1400


def generate_valley(folder, seed, features=""):
    """Its river runs south."""
    more = f"seed = {seed}\nscatter.enabled = false\ndrainage.rivers = 2"
    grey, kinds = 200 - 6 * ROWS + 14 * np.abs(COLUMNS - 2), np.full(ROWS.shape, "hills")
    path = write_project(folder, grey, kinds, more=more, resolution=24)
    path.write_text(path.read_text() + features)
    scenes.generate(path)
    return path


def sculpt_land(find_rise):
    """`find_rise` takes metres east and south."""
    for obj in tiles().values():
        x, y, _ = np.moveaxis(scenes.points(obj), -1, 0)
        if (rise := find_rise(x, -y)).any():
            scenes.sculpt(obj, np.s_[:, :], rise[..., None] * (0, 0, 1))


def find_river_at(south):
    x = np.arange(0, 1280, 2.0)
    levels = tilegen.from_scene().water_level(x, np.full_like(x, -south))
    return x[np.nanargmin(levels)], np.nanmin(levels)


def measure_dam(x, y, east, height=25, reach=300):
    across = np.clip((reach - abs(x - east)) / 30, 0, 1)
    return height * np.clip(1 - abs(y - DAM_Y) / 40, 0, 1) * across


def build_dam(height=25, reach=300):
    east, level = find_river_at(DAM_Y)
    sculpt_land(lambda x, y: measure_dam(x, y, east, height, reach))
    return level


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "rows"), [(1, range(8)), (2, range(5, 8)), (3, range(6))])
def test_a_dam_on_joined_tiles_makes_the_same_water_before_and_after_split(
    scene, tmp_path, capfd, seed, rows
):
    def read_water():
        land = tilegen.from_scene()
        return land.heights, land.water_level(*np.mgrid[3:1280:8, -3:-2048:-8])

    generate_valley(tmp_path, seed)
    first, (east, _) = read_water(), find_river_at(DAM_Y)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "undammed.blend"))
    build_dam()
    wanted, depths = read_water(), scenes.layer("river_depth")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "undammed.blend"))
    select(*(key for key in tiles() if key[1] in rows))
    ops.join()
    joined = bpy.data.objects["Joined Tiles"].data
    x, y, _ = scenes.fetch(joined.vertices, "co").T
    for sign, expected in (1, wanted), (-1, first), (1, wanted):
        points = scenes.fetch(joined.vertices, "co")
        points[:, 2] += sign * measure_dam(x, -y, east)
        joined.vertices.foreach_set("co", points.ravel())
        for found, known in zip(read_water(), expected, strict=True):
            np.testing.assert_allclose(found, known, atol=0.03)
    assert_water_is_sound()
    assert "Warning" not in scenes.said(capfd, ops.split)
    np.testing.assert_allclose(scenes.heights(), wanted[0], atol=0.06)
    np.testing.assert_allclose(scenes.layer("river_depth"), depths, atol=0.03)
    assert {key[1] for key, obj in tiles().items() if abs(scenes.edits(obj)).max() > 1e-3} == {5}
    assert_seamless()


@seeds
def test_a_dam_makes_a_lake_and_taking_it_away_gives_the_river_back(scene, tmp_path, seed):
    generate_valley(tmp_path, seed)
    before, rivers = ground(), scenes.layer("river_depth")
    assert "Lakes" not in bpy.data.objects
    level, sculpted = build_dam(), scenes.heights()
    ops.generate()
    assert scenes.world_points(bpy.data.objects["Lakes"])[:, 2].max() > level + 1.5
    assert np.isfinite(find_river_at(2040)[1]), "the river finds its way on"
    is_dam = np.abs(sculpted - before) > 0.02
    assert (scenes.heights() == sculpted)[is_dam].all()
    assert_water_is_sound()
    assert_seamless()

    select(*tiles())
    ops.drop_edits()
    assert_same_ground(ground(), before)
    assert (scenes.layer("river_depth") == rivers).all() and "Lakes" not in bpy.data.objects


def generate_lowland(folder, seed, fall, sea=None):
    """A painted river runs south, and comes down by `fall` greys a tile, and more in the last."""
    grey, kinds = 110 - fall * ROWS + 9 * np.abs(COLUMNS - 2), np.full(ROWS.shape, "plains")
    kinds[1:, 2] = "water"
    grey[-1] -= 8
    if sea:
        grey[6:], kinds[6:] = 60, "water"
    more = f"seed = {seed}\nscatter.enabled = false"
    path = write_project(folder, grey, kinds, more=more, resolution=24)
    extend_project(path, sea_level=sea)
    scenes.generate(path)


@seeds
def test_a_river_whose_sea_is_filled_in_finds_the_new_shore(scene, tmp_path, seed):
    generate_lowland(tmp_path, seed, 4, sea=80)
    heights, east = ground(), find_river_at(1100)[0]
    for obj in tiles().values():
        x, y, z = np.moveaxis(scenes.points(obj), -1, 0)
        if (rise := (83 - z) * (z <= 80) * (y > -1720) * (abs(x - east) < 300)).any():
            scenes.sculpt(obj, np.s_[:, :], rise[..., None] * (0, 0, 1))
    ops.generate()
    assert (ground() > 80).sum() > (heights > 80).sum() + 50
    faults = list_water_faults()
    # The fill may not be cut, so the river crosses it as a film, beside what is left of the beach.
    assert faults.pop("perched", [0])[0] < 1.5 and not faults


@seeds
def test_a_dam_on_a_level_reach_does_not_turn_the_river_round(scene, tmp_path, seed):
    generate_lowland(tmp_path, seed, 0)
    level = build_dam(height=12, reach=150)
    ops.generate()
    assert find_river_at(400)[1] >= find_river_at(DAM_Y - 90)[1] - 0.1 >= level - 0.2
    assert_water_is_sound()


@seeds
def test_a_trench_lowers_all_of_a_long_lake(scene, tmp_path, seed):
    grey, kinds = np.full((5, 8), 120), np.full((5, 8), "hills")
    grey[1:3, 1:6], grey[:, 7:], kinds[1:3, 1:6] = 100, 40, "water"
    more = f"seed = {seed}\nscatter.enabled = false"
    scenes.generate(write_project(tmp_path, grey, kinds, more=more, resolution=16))
    before = tilegen.from_scene().water_level(450, -512)
    sculpt_land(lambda x, y: -45 * np.clip(1.5 - abs(y - 512) / 25, 0, 1) * (x > 1400))
    assert np.isfinite(before) and not tilegen.from_scene().water_level(450, -512) > before - 1
    assert_water_is_sound()


@seeds
def test_a_trench_drains_a_lake(scene, tmp_path, seed):
    grey, kinds = np.full((5, 6), 120), np.full((5, 6), "hills")
    grey[2, 2], grey[:, 4:], kinds[2, 2] = 100, 40, "water"
    more = f"seed = {seed}\nscatter.enabled = false"
    scenes.generate(write_project(tmp_path, grey, kinds, more=more, resolution=24))
    before = (scenes.layer("lake_depth") > 0).sum()
    sculpt_land(lambda x, y: -60 * np.clip(1.5 - abs(y - 640) / 25, 0, 1) * (x > 600) * (x < 1250))
    assert not tilegen.from_scene().water_level(570, -690) > 0, "a query alone makes it follow"
    assert (scenes.layer("lake_depth")[:, :72] > 0).sum() < before / 2
    assert_water_is_sound()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_river_below_a_drained_lake_dries_up(scene, tmp_path, seed):
    grey, kinds = 200 - 6 * ROWS + 14 * np.abs(COLUMNS - 2), np.full(ROWS.shape, "hills")
    grey[2, 2], kinds[2, 2] = grey[2, 2] - 10, "water"
    more = f"seed = {seed}\nscatter.enabled = false"
    scenes.generate(write_project(tmp_path, grey, kinds, more=more, resolution=24))
    below_lake = np.s_[78:86]
    assert scenes.layer("river_depth")[below_lake].any()
    sculpt_land(lambda x, y: -70 * np.clip(1.5 - abs(y - 600) / 25, 0, 1) * (x < 640))
    ops.generate()
    assert not scenes.layer("river_depth")[below_lake].any()
    assert_water_is_sound()


def test_relaid_water_is_saved_and_loaded_and_stays_through_generate(scene, tmp_path):
    path = generate_valley(tmp_path, 1)
    build_dam()
    ops.generate()
    heights, lakes, before = ground(), scenes.layer("lake_depth"), snapshot()
    ops.generate()
    assert snapshot() == before
    built = build(save(path))
    assert_same_ground(built.heights, heights)
    y, x = np.unravel_index(lakes.argmax(), lakes.shape)
    level = built.water_level(x * built.cell_size, -y * built.cell_size)
    assert level == pytest.approx(heights[y, x] + lakes[y, x], abs=0.01)
    start_anew()
    scenes.generate(path)
    assert_same_ground(ground(), heights)
    assert_same_ground(scenes.layer("lake_depth"), lakes)


@seeds
def test_a_variant_beside_a_dam_changes_no_other_tile(scene, tmp_path, seed):
    generate_valley(tmp_path, seed)
    build_dam()
    ops.generate()
    before = snapshot()
    regenerate((2, 5))
    ops.generate()
    assert changed_since(before) == {(2, 5)}
    assert_water_is_sound()


def test_a_locked_tile_is_neither_cut_nor_flooded(scene, tmp_path):
    generate_valley(tmp_path, 2)
    locked = [(1, 5), (2, 4), (3, 5)]
    select(*locked)
    ops.lock()
    before, (east, _) = snapshot(), find_river_at(DAM_Y)
    sculpt_land(lambda x, y: 25 * np.clip(1 - abs(y - DAM_Y) / 40, 0, 1) * (abs(x - 640) < 110))
    ops.generate()
    assert 530 < east < 750 and not changed_since(before) & set(locked)
    assert_water_is_sound()
    assert_seamless()


@seeds
def test_erosion_and_impacts_leave_sound_water(scene, tmp_path, seed):
    generate_valley(tmp_path, seed)
    erode()
    assert_water_is_sound()
    east, level = find_river_at(DAM_Y)
    tilegen.impact((east, -DAM_Y, level), depth=12, radius=60)
    assert tilegen.from_scene().water_level(east, -DAM_Y) < level + 0.1
    assert_water_is_sound()


def test_a_drawn_river_is_turned_downhill_and_keeps_to_its_banks(scene, tmp_path):
    river = '[features.beck]\nkind = "river"\npoints = [[640, -2040], [620, -1000], [640, -200]]\n'
    generate_valley(tmp_path, 1, river)
    terrain = tilegen.from_scene()
    assert terrain.features["beck"].met
    assert terrain.water_level(640, -210) > terrain.water_level(640, -2030) + 25
    sculpt_land(lambda x, y: -15 * np.clip(1 - np.hypot(x - 590, y - 1000) / 60, 0, 1))
    ops.generate()
    assert_water_is_sound()


BECK = [(600, -150, 0), (660, -700, 0), (640, -1500, 0)]
BECK_TOML = f'[features.beck]\nkind = "river"\npoints = {[[x, y] for x, y, _ in BECK]}\n'


def flows_off_the_map(x, y):
    terrain = tilegen.from_scene()
    is_wet, start = water(terrain) > terrain.heights, np.zeros(terrain.heights.shape, bool)
    start[round(-y / terrain.cell_size), round(x / terrain.cell_size)] = True
    return (reached(grow(start), is_wet) & edge_mask(start.shape)).any()


@seeds
@pytest.mark.parametrize("is_drawn_later", [False, True])
def test_a_drawn_river_goes_on_from_a_dry_mouth(scene, tmp_path, seed, is_drawn_later):
    path = generate_valley(tmp_path, seed, "" if is_drawn_later else BECK_TOML)
    if is_drawn_later:
        curve("beck", BECK, kind="river")
        ops.update()
    else:
        assert_same_ground(build(path).heights, ground())
    assert flows_off_the_map(*BECK[0][:2]) and tilegen.from_scene().features["beck"].met
    assert not scenes.layer("lake_depth")[scenes.layer("drawn_river_depth") > 0].any()
    assert_water_is_sound()
    assert_seamless()


@seeds
@pytest.mark.parametrize("dam", ["sculpted", "pad"])
@pytest.mark.slow
def test_a_dam_across_a_drawn_river_makes_a_lake_until_it_is_removed(scene, tmp_path, seed, dam):
    path = generate_valley(tmp_path, seed, BECK_TOML)
    before, level = tilegen.from_scene(), tilegen.from_scene().water_level(655, -660)
    if dam == "pad":
        corners = [(560, -720, 0), (760, -720, 0), (760, -780, 0), (560, -780, 0)]
        pad = curve("dam", corners, cyclic=True, kind="pad")
        pad["tilegen_feature"]["level"] = float(level) + 4
    else:
        build_wall(12, 120, 750, 660)
    ops.update()
    assert tilegen.from_scene().water_level(655, -660) > level + 1
    assert "Lakes" in bpy.data.objects and flows_off_the_map(*BECK[0][:2])
    x, y, _ = scenes.world_points(bpy.data.objects["Drawn Rivers"]).T
    assert np.hypot(x - 657, y + 680).min() > 10, "its own surface ends at the lake"
    assert_water_is_sound()
    assert_same_ground(water(build(save(path))), water(tilegen.from_scene()))

    if dam == "pad":
        bpy.data.objects.remove(pad)
        ops.update()
    else:
        select(*tiles())
        ops.drop_edits()
    assert_same_ground(ground(), before.heights)
    assert_same_ground(water(tilegen.from_scene()), water(before))


@seeds
def test_drawn_rivers_that_cross_are_one_sheet(scene, tmp_path, seed):
    """Two in one plane would render black."""
    across = '\n[features.ford]\nkind = "river"\npoints = [[1200, -500], [0, -700]]\n'
    generate_valley(tmp_path, seed, BECK_TOML + across)
    mesh = bpy.data.objects["Drawn Rivers"].data
    middles = scenes.fetch(mesh.polygons, "center")[:, :2]
    assert len(np.unique(middles // (256 / 24), axis=0)) == len(middles)
    assert_water_is_sound()


def test_the_sea_is_as_deep_as_a_remodelled_floor_leaves_it(scene, tmp_path):
    scenes.load(write_project(tmp_path, np.full((3, 3), 20), np.full((3, 3), "water")))
    scene.tilegen.sea_level = 60
    ops.generate()
    mesh = tiles()[1, 1].data
    scenes.sculpt(tiles()[1, 1], np.s_[4:13, 4:13], (0, 0, 15))
    mesh.vertices.add(1)
    ops.generate()
    depth = scenes.fetch(bpy.data.objects["Sea"].data.attributes["depth"].data, "value", 1)
    floor = tilegen.from_scene().elevation(384, -384)
    assert floor > 28 and depth.reshape(31, 31)[15, 15] == pytest.approx(60 - floor, abs=0.01)


def test_a_query_may_be_what_takes_the_last_lake_away(scene, tmp_path):
    generate_valley(tmp_path, 1)
    before = ground()

    def find_dam(x, y):
        return 25 * np.clip(1 - abs(y - DAM_Y) / 40, 0, 1)

    sculpt_land(find_dam)
    ops.generate()
    assert "Lakes" in bpy.data.objects
    sculpt_land(lambda x, y: -find_dam(x, y))
    assert_same_ground(ground(), before)
    assert "Lakes" not in bpy.data.objects


def generate_painted_river(folder, seed):
    grey = (200 - 6 * ROWS + 14 * np.abs(COLUMNS - 2))[:6]
    kinds = np.where(COLUMNS == 2, "water", "hills")[:6]
    more = f"seed = {seed}\nscatter.enabled = false\ndrainage.rivers = 2"
    scenes.generate(write_project(folder, grey, kinds, more=more))


def build_wall(height, reach, south, east):
    sculpt_land(
        lambda x, y: (
            height
            * np.clip(1.2 - abs(y - south) / 40, 0, 1)
            * np.clip((reach - abs(x - east)) / 30, 0, 1)
        )
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_a_dam_above_its_source_does_not_turn_a_painted_river_round(scene, tmp_path, seed):
    generate_painted_river(tmp_path, seed)
    before, (_, level) = ground(), find_river_at(800)
    build_wall(25, 300, 900, 640)
    ops.generate()
    assert scenes.world_points(bpy.data.objects["Lakes"])[:, 2].max() > level + 3
    assert scenes.layer("river_depth").max() < 5, "no river stands above its banks"
    assert_same_ground(ground()[:16], before[:16])
    assert_water_is_sound()


def test_water_that_tops_a_dam_is_shallow_on_its_flank(scene, tmp_path):
    generate_painted_river(tmp_path, 8)
    for wall in [(40, 88, 1191, 580), (40, 225, 580, 674), (20, 234, 207, 597)]:
        build_wall(*wall)
    ops.generate()
    assert scenes.layer("river_depth").max() < 7
    assert_water_is_sound()


def test_a_drawn_river_does_not_hang_over_a_town_that_was_lowered(scene, tmp_path):
    path = write_level(tmp_path, features="")
    repaint(tmp_path, (4, 3), kind="town")
    scenes.generate(path)
    curve("Beck", [(1180, -930, 0), (200, -150, 0)], kind="river")
    ops.update()
    scenes.tiles()[4, 3].location.z -= 12
    scenes.select((4, 3))
    ops.stitch()
    terrain = tilegen.from_scene()
    x, y, _ = terrain.features["Beck"].points[:12].T
    assert not (terrain.water_level(x, y) - terrain.elevation(x, y) > 6).any()
