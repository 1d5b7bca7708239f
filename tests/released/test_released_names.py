"""The names that each release offered are still there."""

import json

import bpy
import pytest
import scenes
from public_names import public_names, stored_names
from releases import RELEASES, blends, open_copy
from scenes import select

ops = bpy.ops.tilegen
each_release = pytest.mark.parametrize(
    "release", sorted(RELEASES.glob("?.*")), ids=lambda p: p.name
)
BREAKS = {
    *("key land", "scene.tilegen.land", "ops.upgrade_land"),
    *("scene.tilegen.look", "scene.tilegen.look = auto", "scene.tilegen.look = classic"),
}
GONE_ATTRIBUTES = {"tile_xNN_yNN: lane": "FLOAT"}
"""The names that went or whose default changed, each with its upgrade step in CHANGELOG.md."""


def names_of(release, kind):
    return json.loads((release / "names.json").read_text())[kind]


@each_release
def test_every_public_name_is_still_there(scene, release):
    now = public_names()
    released = {k: v for k, v in names_of(release, "public").items() if k not in BREAKS}
    assert {name: now.get(name) for name in released} == released


@each_release
def test_objects_and_attributes_keep_their_names(scene, release):
    scenes.generate(release / "maps" / "world.toml")
    select((7, 2))
    ops.override(type="mesa")
    select((4, 0), (5, 0))
    scene.tilegen.erosion.record = True
    ops.erode(steps=30)
    select((1, 0), (2, 0))
    ops.join()
    select()
    now = stored_names() | GONE_ATTRIBUTES
    released = {k: v for k, v in names_of(release, "stored").items() if ": painted_" not in k}
    assert {name: now.get(name) for name in released} == released


@blends([RELEASES / "0.1" / "bpy-4.5.blend", RELEASES / "0.2" / "land2-realistic.blend"])
@pytest.mark.slow
def test_exported_files_keep_their_names(scene, blend, tmp_path):
    open_copy(blend, tmp_path)
    for target in ("gltf", "fbx", "obj", "heightmap", "unity", "unreal", "godot"):
        ops.export(target=target, directory=str(tmp_path / "out"))
    files = {f"file {path.name}" for path in (tmp_path / "out").iterdir()}
    gone = names_of(blend.parent, "exported").keys() - files
    assert all("_godot_" in name for name in gone)  # which other targets write now
