"""Save what a release makes, for the tests to hold later versions to.

    python tools/pin_release.py CHECKOUT FOLDER

CHECKOUT holds the release. FOLDER holds maps/ to build from, and gets the files. Both paths are
stored in each .blend, so use scratch folders, and copy FOLDER to tests/released/.

FOLDER/cases.json lists the .blend files to make, each with values for the panel. The last is also
saved as a project with its land, and so is the real place of maps/place.toml.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

CHECKOUT, FOLDER = (Path(each).absolute() for each in sys.argv[-2:])
sys.path[:0] = [str(CHECKOUT), str(Path(__file__).resolve().parents[1] / "tests/support")]
from public_names import public_names, stored_names  # noqa: E402

import tilegen  # noqa: E402

ops = bpy.ops.tilegen
TARGETS = ("gltf", "fbx", "obj", "heightmap", "unity", "unreal", "godot", "terrain3d", "hterrain")


def select(*keys: tuple[int, int]) -> list[Any]:
    chosen = [bpy.data.objects[f"tile_x{x:02}_y{y:02}"] for x, y in keys]
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in chosen)
    bpy.context.view_layer.objects.active = chosen[0] if chosen else None
    return chosen


def points(obj: Any) -> Any:
    values = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", values.ravel())
    return values


def raise_middle(obj: Any, metres: float) -> None:
    values, reach = points(obj), bpy.context.scene.tilegen.tile_size / 5
    values[np.linalg.norm((values - values.mean(axis=0))[:, :2], axis=1) < reach, 2] += metres
    obj.data.vertices.foreach_set("co", values.ravel())
    obj.data.update()


def saved_arrays() -> dict[str, Any]:
    """Return the heights, and the vertices of every mesh in the scene."""
    meshes = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    found = {f"saved/{obj.name}": points(obj) for obj in meshes}
    return found | {"saved/heights": tilegen.from_scene().heights.astype(np.float32)}


def set_brush(values: dict[str, Any]) -> None:
    for name, value in {"size": 1, **values}.items():
        setattr(bpy.context.window_manager.tilegen_brush, name, value)


def paint(tile: tuple[int, int], **values: Any) -> None:
    set_brush(values)
    ops.paint(start=tile, end=tile)


def drag(place: tuple[float, float], **values: Any) -> None:
    set_brush(values)
    ops.paint(path=(*place, place[0] + 40, place[1]))


def work_on_the_terrain() -> None:
    """Do one of each thing that a .blend remembers."""
    select((7, 2))
    ops.override(level=140, type="mesa")
    paint((6, 3), map="LEVEL", way="SET", level=150)
    paint((6, 3), map="DISPERSION", below=20, above=30)
    select((3, 4))
    ops.carve_afresh()
    for keys, borders in (
        ([(4, 0)], False),
        ([(4, 1)], False),
        ([(4, 1)], False),
        ([(6, 1), (6, 2)], False),
        ([(5, 5)], True),
    ):
        select(*keys)
        ops.regenerate(borders=borders)
    drag((1100, -1400), map="SHAPE", shaping="RAISE", width=120, height=6)
    drag((1130, -1380), map="SURFACE", surface="SAND", width=80)
    drag((900, -1000), map="ITEMS", planting="ERASE", width=90)
    select((5, 0), (6, 0))
    bpy.context.scene.tilegen.erosion.record = True
    ops.erode(steps=30)
    for obj in select((3, 2), (7, 4)):
        raise_middle(obj, 12)
    ops.update()
    select((7, 4))
    ops.lock()
    size = bpy.context.scene.tilegen.tile_size
    crater = 2.5 * size, -4.5 * size
    height = float(tilegen.from_scene().elevation(*crater))
    tilegen.impact((*crater, height), depth=size / 4, radius=size / 8, refine=True)
    select((1, 0), (2, 0))
    ops.join()
    raise_middle(bpy.context.object, 9)
    select()


def generate(project: str, **panel: Any) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    ops.load_project(filepath=str(FOLDER / "maps" / project))
    for key, value in panel.items():
        setattr(bpy.context.scene.tilegen, key, value)
    ops.generate()


def pin_project(name: str) -> None:
    """Save the scene's project with its land, and note the ground that it builds."""
    ops.save_project(filepath=str(path := FOLDER / f"{name}.toml"))
    np.savez_compressed(path.with_suffix(".npz"), heights=tilegen.build(path).heights)


def pin_blend(name: str, **panel: Any) -> None:
    generate("world.toml", **panel)
    work_on_the_terrain()
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / f"{name}.blend"), compress=True)
    np.savez_compressed(FOLDER / f"{name}.npz", **saved_arrays())


def exported_names() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        for target in TARGETS:
            ops.export(target=target, directory=folder)
        return {f"file {path.name}": "file" for path in sorted(Path(folder).iterdir())}


def pin_files() -> None:
    """Pin the names, an export and a project of the last case."""
    names = {"public": public_names(), "stored": stored_names(), "exported": exported_names()}
    (FOLDER / "names.json").write_text(json.dumps(names, indent=0) + "\n")
    bpy.context.scene.tilegen.export.scatter = "none"
    select((2, 1), (3, 1))
    ops.export(target="heightmap", directory=str(FOLDER / "export"))
    ops.save_dictionary(filepath=str(FOLDER / "saved_types.toml"))
    pin_project("saved")
    generate("place.toml")
    select((1, 1))
    ops.regenerate()
    pin_project("place")


if __name__ == "__main__":
    os.chdir(FOLDER)  # which the cases' paths are relative to
    tilegen.register()
    for name, case in json.loads((FOLDER / "cases.json").read_text()).items():
        pin_blend(name, **case)
    pin_files()
    tilegen.unregister()
