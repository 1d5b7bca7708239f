"""What a .blend stores of a terrain: its id, and what a newer release may add."""

import json

import bpy
import pytest
import scenes
from samples import ROOT, repaint, write_country
from scene_state import everything
from scenes import select, tiles

from tilegen import InputError
from tilegen.blender.terrain.finding import require_terrain
from tilegen.blender.terrain.identity import get_terrain_id
from tilegen.files.migrations import Format

ops = bpy.ops.tilegen


@pytest.fixture
def built(scene, tmp_path):
    scenes.generate(write_country(tmp_path, 3, 2, resolution=8))
    return tmp_path


def id_of(obj):
    select(obj)
    return get_terrain_id(require_terrain(bpy.context))


def copied(obj, east):
    copy = obj.copy()
    copy.data = obj.data.copy()
    copy.location.x += east
    bpy.context.scene.collection.objects.link(copy)
    return copy


def test_the_id_stays_through_every_rebuild(built):
    first = id_of((0, 0))
    copied(tiles()[1, 1], 5000)
    bpy.context.scene.tilegen.seed, bpy.context.scene.tilegen.resolution = 5, 12
    ops.generate()
    repaint(built, (0, 0), grey=9)
    ops.update()
    ops.blockout()
    scenes.save_and_reopen(built / "land.blend")
    assert id_of((0, 0)) == first
    ops.generate(new_terrain=True)
    assert id_of(bpy.context.view_layer.objects.active) != first


@pytest.mark.parametrize("rebuilt", [(0, 1), (1, 0)])
def test_a_duplicate_has_an_id_of_its_own_whichever_is_rebuilt(built, rebuilt):
    first, copies = id_of((0, 0)), {key: copied(obj, 5000) for key, obj in tiles().items()}
    pair = tiles()[0, 0], copies[0, 0]
    ids = [id_of(each) for each in pair]
    assert ids[0] == first != ids[1]
    for which in rebuilt:
        select(pair[which])
        ops.generate()
        assert [id_of(each) for each in pair] == ids


def test_a_terrain_from_0_1_has_one_id(scene):
    found = set()
    for _ in range(2):
        bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/released/0.1/bpy-4.5.blend"))
        found.add(id_of((0, 0)))
    ops.update()
    stored = json.loads(tiles()[0, 0]["tilegen"]["terrain"]["tilegen"])
    assert found == {stored["id"]}
    assert stored["format"] == 3


NEWER = {
    "format": lambda stored: stored.update(format=99),
    "setting": lambda stored: stored["settings"].update({"grid.curvature": 3}),
    "choice": lambda stored: stored["settings"].update({"borders.method": "woven"}),
    "tile key": lambda stored: stored["settings"].update({"tiles.x00_y00.tilt": 3}),
    "type key": lambda stored: stored["types"]["hills"].update(moss=1),
    "generator": lambda stored: stored["types"]["hills"].update(generator="karst"),
}


@pytest.mark.parametrize(
    ("where", "change"),
    [("tilegen", each) for each in NEWER] + [("tilegen_project", each) for each in list(NEWER)[:4]],
)
def test_what_a_newer_release_stored_gets_a_message(built, where, change):
    block = tiles()[0, 0]["tilegen"]["terrain"]
    NEWER[change](stored := json.loads(block[where]))
    block[where] = json.dumps(stored)
    before = everything()
    for operator in (ops.generate, ops.update):
        with pytest.raises(RuntimeError, match="from a newer tilegen") as refusal:
            operator()
        assert "Traceback" not in str(refusal.value)
    assert everything() == before


def test_migrations_run_in_order_from_the_stored_format():
    form = Format((lambda old: old | {"b": old["a"] + 1}, lambda old: {"c": 2 * old["b"]}))
    results = [
        form.upgraded(own, n, "f") for n, own in enumerate(({"a": 1}, {"b": 2}, {"c": 4}), 1)
    ]
    assert results == [{"c": 4}] * 3
    with pytest.raises(InputError, match="f: format 4"):
        form.upgraded({}, 4, "f")
