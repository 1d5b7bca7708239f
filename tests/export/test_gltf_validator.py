"""Exports judged by Khronos's glTF validator."""

import json
import subprocess

import bpy
import numpy as np
import pytest
import scenes
from exported import export
from samples import project

pytestmark = pytest.mark.validator

VALIDATE = """
const files = process.argv.slice(1).map(name => new Uint8Array(require('fs').readFileSync(name)));
Promise.all(files.map(bytes => require('gltf-validator').validateBytes(bytes)))
    .then(reports => console.log(JSON.stringify(reports.map(each => each.issues))));
"""


def test_the_validator_finds_nothing(scene, tmp_path):
    scenes.load(project("corners"))
    scene.tilegen.sea_level = 150
    bpy.ops.tilegen.generate()
    scenes.sculpt(scenes.tiles()[1, 0], np.s_[4:9, 4:9], (3, -2, 25))
    bpy.ops.mesh.primitive_monkey_add()
    bpy.context.object.parent = scenes.tiles()[0, 0]
    scenes.tiles()[2, 1].data.shade_flat()
    scenes.select()
    export(tmp_path, "gltf", chunk=2, levels=2)
    export(tmp_path, "gltf", name="listed", chunk=0, scatter="list")
    files = sorted(tmp_path.glob("*.glb"))
    reports = json.loads(subprocess.check_output(["node", "-e", VALIDATE, *files], timeout=60))
    assert len(reports) > 12
    for file, report in zip(files, reports, strict=True):
        assert (report["numErrors"], report["numWarnings"]) == (0, 0), (file, report["messages"])
