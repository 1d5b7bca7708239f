"""Saved land that is missing, damaged or from a newer tilegen."""

import shutil

import bpy
import pytest
import scenes
from disk import changed_files, contents
from levels import (
    build,
    save,
)

import tilegen


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def bump_the_format(path):
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))


HARMS = {
    "no folder": (".", shutil.rmtree, "missing"),
    "no index": ("land.json", lambda path: path.unlink(), "missing"),
    "no tile": ("tile_x02_y02.gz", lambda path: path.unlink(), "missing"),
    "no course": ("feature_*", lambda path: path.unlink(), "missing"),
    "flipped index": ("land.json", flip_a_byte, "damaged"),
    "flipped tile": ("tile_x02_y02.gz", flip_a_byte, "damaged"),
    "flipped course": ("feature_*", flip_a_byte, "damaged"),
    "course cut at a line": (
        "feature_*",
        lambda path: path.write_bytes(b"".join(path.read_bytes().splitlines(True)[:-1])),
        "damaged",
    ),
    "cut short": (
        "tile_x02_y02.gz",
        lambda path: path.write_bytes(path.read_bytes()[:-4]),
        "damaged",
    ),
    "empty": ("tile_x02_y02.gz", lambda path: path.write_bytes(b""), "damaged"),
    "swapped": (
        "tile_x02_y02.gz",
        lambda p: shutil.copy(p.with_name("tile_x01_y01.gz"), p),
        "damaged",
    ),
    "newer": ("land.json", bump_the_format, "newer tilegen"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_land_that_is_not_whole_is_an_error(project, harm):
    pattern, damage, word = HARMS[harm]
    folder = project.with_name("world_land")
    damage(path := folder if pattern == "." else next(folder.glob(pattern)))
    with pytest.raises(tilegen.InputError, match=word) as error:
        tilegen.build(project)
    assert path.name in str(error.value)
    with pytest.raises(RuntimeError, match=word):
        scenes.load(project)
    assert not bpy.data.objects and not bpy.context.scene.tilegen.height_map
    assert build(project, afresh=True).heights.size


def test_saving_again_mends_damaged_land_but_spares_newer_land(project):
    scenes.load(project)
    before, folder = contents(project.parent), project.with_name("world_land")
    flip_a_byte(folder / "tile_x02_y02.gz")
    (folder / "tile_x01_y01.gz").unlink()
    save(project)
    assert not changed_files(project.parent, before)
    bump_the_format(folder / "land.json")
    with pytest.raises(RuntimeError, match="newer tilegen"):
        save(project, overwrite=True)
