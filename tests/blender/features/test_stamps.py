"""Height pictures on the land."""

import shutil

import bpy
import levels
import numpy as np
import pytest
import scenes
from curves import curve
from levels import ground
from PIL import Image
from promises import as_toml
from samples import write_project

import tilegen

ops = bpy.ops.tilegen
EAST, SOUTH = np.meshgrid(*[np.linspace(-1, 1, 80)] * 2)
HILL = np.exp(-40 * ((EAST - 0.3) ** 2 + (SOUTH + 0.3) ** 2))
"""Its top is to the right of the picture's middle, and above it."""


def write_plain(folder, pixels=HILL, more="", **stamp):
    Image.fromarray(np.rint(255 * pixels).astype("u1")).save(folder / "hill.png")
    grey = 40 + np.add.outer(np.arange(4), np.arange(4))
    path = write_project(
        folder, grey, [["plains"] * 4] * 4, more=f"scatter.enabled = false\n{more}"
    )
    table = {"kind": "stamp", "picture": "hill.png", "points": [[512, -512], [812, -512]]}
    path.write_text(path.read_text() + (as_toml(it=table | stamp) if stamp else ""))
    return path


def find_top(heights):
    row, column = np.unravel_index(heights.argmax(), heights.shape)
    return complex(16 * column, -16 * row)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("way", [300, 200j, -150 - 250j])
def test_it_is_placed_turned_and_sized_by_its_two_points(tmp_path, seed, way):
    points = [[512, -512], [512 + way.real, -512 + way.imag]]
    terrain = tilegen.build(write_plain(tmp_path, more=f"seed = {seed}", points=points, height=80))
    assert abs(find_top(terrain.heights) - (512 - 512j + (0.3 + 0.3j) * way)) < 30
    assert terrain.heights.max() - 43 == pytest.approx(80, rel=0.25)


def test_a_crater_is_not_silted_up_and_a_negative_height_digs(tmp_path):
    ring = np.exp(-60 * (np.hypot(EAST, SOUTH) - 0.4) ** 2)
    crater = tilegen.build(write_plain(tmp_path, ring, height=50))
    assert crater.elevation(632, -512) - crater.elevation(512, -512) > 30
    assert tilegen.build(write_plain(tmp_path, height=-30)).elevation(602, -422) < 43 - 20


def test_its_mirror_image_is_mirrored(tmp_path):
    points = [[760, -512], [960, -512]]
    path = write_plain(tmp_path, points=points, height=80)
    heights = tilegen.build(path, {"grid.symmetry": "east_west"}).heights
    assert abs(find_top(heights[:, :32]) - (1024 - 820 - 452j)) < 30


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"picture": "gone.png"}, r"gone\.png"),
        ({"points": [[1, -1], [90, -9], [9, -90]]}, "a stamp takes 2"),
        ({"picture": 3}, "text in quotes"),
    ],
)
def test_a_bad_one_is_refused(tmp_path, keys, message):
    with pytest.raises(tilegen.InputError, match=message):
        tilegen.build(write_plain(tmp_path, **keys))


def test_a_plain_picture_is_refused(tmp_path):
    with pytest.raises(tilegen.InputError, match=r"hill\.png: it is all of one height"):
        tilegen.build(write_plain(tmp_path, 0 * HILL, height=9))


def test_it_is_moved_repainted_and_removed_on_standing_land(scene, tmp_path):
    scenes.generate(write_plain(tmp_path))
    bare = ground()
    stamp = curve("it", [(400, -512, 0), (650, -512, 0)], kind="stamp")
    stamp["tilegen_feature"]["picture"] = str(tmp_path / "hill.png")
    ops.update()
    assert abs(find_top(ground()) - (475 - 437j)) < 30
    stamp.location.y -= 200
    ops.update()
    assert abs(find_top(ground()) - (475 - 637j)) < 30
    write_plain(tmp_path, HILL[:, ::-1])
    ops.update()
    assert abs(find_top(ground()) - (325 - 637j)) < 30
    bpy.data.objects.remove(stamp)
    ops.update()
    assert np.quantile(np.abs(ground() - bare), 0.98) < 1
    scenes.assert_seamless()


def test_it_is_kept_without_its_file_and_saved_without_its_path(scene, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    scenes.generate(path := write_plain(mine, height=70))
    levels.save(path)
    built = ground()
    for file in (path, *(mine / "world_land").glob("*.[tj]*")):
        assert tmp_path.name not in file.read_text()
    shutil.copytree(mine, tmp_path / "theirs")
    assert np.array_equal(levels.build(tmp_path / "theirs/world.toml").heights, built)
    (mine / "hill.png").unlink()
    scenes.save_and_reopen(mine / "level.blend")
    ops.generate(afresh=True)
    levels.assert_same_ground(ground(), built)
    for name in ("world.toml", "again.toml"):
        assert np.array_equal(levels.build(levels.save(mine / name), afresh=True).heights, built)
    assert len(list(mine.glob("*hill_*.png"))) == 1
    ops.generate()
    levels.assert_same_ground(ground(), built)
    levels.start_anew()
    scenes.generate(tmp_path / "theirs/world.toml")
    levels.assert_same_ground(ground(), built)
