"""A new kind of feature needs its own file and a mention in `features/__init__.py`, and no more."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from exported import Glb
from promises import as_toml, write_level
from samples import ROOT

FENCE = """
import numpy as np

from ..geometry.strips import make_strip
from ..look.coverings import Covering
from ..project.feature_settings import CORNERED_LINE, metres_option
from .common.contract import Kind, Verdict
from .common.course import make_course


def plan(feature, site, earlier, kept):
    ground = site.read_ground(feature.line)
    return make_course(feature, feature.line, z=ground, ground=ground, reach=1)


def build_meshes(course, earlier, later, cell):
    z = course["z"][:, None] + [0, course.feature["tallness"]]
    return {"Fences": [make_strip(course.line[:, None], z, 0, 0)]}


KIND = Kind(
    name="fence", label="Fence", icon="SNAP_EDGE", hint="Click its posts", promise="stands",
    shape=CORNERED_LINE,
    options=(metres_option("tallness", 1.5, "Of its posts", 0.1, 10),),
    plan=plan,
    grade=lambda course, works: None,
    check=lambda course, terrain: Verdict("fence", True, "It stands"),
    build_meshes=build_meshes,
    coverings={"Fences": Covering("Planks", lambda: np.full((4, 4, 3), 0.3), (1, 1))},
)
"""
SESSION = """
import json, os, runpy
import bpy, tilegen

tilegen.register()
ops, seen = bpy.ops.tilegen, {}
try:
    tilegen.build("world.toml", {"features.it.tallness": 11})
except tilegen.InputError as error:
    seen["refusal"] = str(error)
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
ops.load_project(filepath="world.toml")
ops.generate()
seen["built"] = [vertex.co[:] for vertex in bpy.data.objects["Fences"].data.vertices]
curve = bpy.context.view_layer.objects.active = bpy.data.objects["it"]
curve.select_set(True)
ops.add_feature(kind="Fence")
bpy.context.scene.tilegen.feature.fence_tallness = 4
ops.update()
seen["report"] = tilegen.from_scene().features["it"].report
curve.select_set(False)
bpy.context.scene.tilegen.export.texture = 4
ops.export(target="gltf", directory="out")
renew = runpy.run_path("tools/update_docs.py")["updated"]
seen["manual"] = renew("<!-- table: feature_keys --><!-- end -->")
with open("seen.json", "w") as file:
    json.dump(seen, file)
os._exit(0)
"""


@pytest.mark.slow
def test_a_kind_in_one_file_reaches_projects_the_panel_the_scene_exports_and_the_manual(tmp_path):
    for folder in ("tilegen", "presets", "tools"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "tilegen/features/fence.py").write_text(FENCE)
    listing = tmp_path / "tilegen/features/__init__.py"
    text = listing.read_text().replace("from . import ", "from . import fence, ")
    listing.write_text(text.replace("_MODULES = ", "_MODULES = fence, "))
    posts = [[160, -300], [320, -240]]
    fence = as_toml(it={"kind": "fence", "points": posts})
    project = write_level(tmp_path, more="scatter.enabled = false")
    project.write_text(project.read_text() + fence)

    subprocess.run([sys.executable, "-c", SESSION], cwd=tmp_path, check=True, timeout=300)

    seen = json.loads((tmp_path / "seen.json").read_text())
    assert "tallness is 11. Set it to a number from 0.1 to 10 m" in seen["refusal"]
    feet, tops = np.array(seen["built"])[::2], np.array(seen["built"])[1::2]
    assert feet[:, :2].tolist() == posts
    np.testing.assert_allclose(tops - feet, [[0, 0, 1.5]] * 2, atol=1e-4)
    assert seen["report"] == "It stands"
    assert "| `fence` | `tallness` | `1.5` |" in seen["manual"]
    manifest = json.loads(next((tmp_path / "out").glob("*_gltf.json")).read_text())
    glb = Glb(tmp_path / "out" / manifest["chunks"][0]["levels"][0]["file"])
    corners = np.unique(glb.triangles("fences").reshape(-1, 3), axis=0)
    np.testing.assert_allclose(corners[::2], feet, atol=1e-3)
    np.testing.assert_allclose(corners[1::2] - feet, [[0, 0, 4]] * 2, atol=1e-3)
