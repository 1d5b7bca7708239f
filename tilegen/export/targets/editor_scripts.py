"""The scripts that build a level in Unity's and Unreal's editors, and the plan that they read.

A plan repeats some of the manifest as plain lists, since Unity's JSON reader knows no tables.
"""

import json
import re
import zlib
from pathlib import Path
from typing import Any

from ...look.coverings import FIELDS
from ...look.water_surfaces import WATERS
from ...look.waterfalls import FALLS
from ...project.names import PLANTS, SHRUBS
from ..job import Job
from ..mesh_data import ExportMesh
from ..overlays import name_water
from ..play_field import find_box

_SCRIPTS = {"unity": "unity.cs", "unreal": "unreal.py"}
_UNSOLID = FIELDS.lower(), FALLS.lower(), *map(name_water, WATERS)
"""What the names of meshes begin with, if one passes through them."""


def _name_class(job: Job) -> str:
    """Return a name that two exports in one project do not share."""
    return "Tilegen_" + re.sub(r"\W", "_", job.shared_stem, flags=re.ASCII)


def _describe_model(job: Job, model: ExportMesh) -> dict[str, Any]:
    file, kind = job.manifest["scatter"]["models"][model.name], model.name.partition("_")[0]
    stem, _, suffix = file.rpartition(".")
    is_plant, box = kind in PLANTS, find_box(model)
    described = {
        "name": model.name,
        "file": file,
        "collision": f"{stem}_collision.{suffix}" if model.collision else "",
        "plant": is_plant,
        "solid": job.settings.collision and box is not None and kind not in SHRUBS,
        "trunk": round(float(box[0, 0]), 3) if is_plant and box is not None else 0,
    }
    # A prefab is made once and is then the user's, so a model that needs another gets another name.
    needs = described, [each.paint.name for each in model.parts]
    return described | {"mark": f"{zlib.crc32(ascii(needs).encode()) & 0xFFFF:04x}"}


def _describe_terrain(chunk: dict[str, Any], surfaces: dict[str, Any]) -> dict[str, Any]:
    return {
        "name": chunk["name"],
        "heights": chunk["height"]["raw"],
        "side": chunk["size"][0],
        "size": chunk["terrain_size"],
        "position": chunk["position"],
        "weights": chunk.get("surfaces", []),
        "layers": [{"name": name, **each} for name, each in surfaces.items()],
        "color": chunk["masks"]["color"],
        "holes": chunk.get("holes", ""),
    }


def write_plan(job: Job) -> None:
    manifest, is_solid = job.manifest, job.settings.collision
    has_ice = job.source.world.is_frozen
    files = [
        (manifest.get(e, {}).get("meshes"), is_solid and (e != "water" or has_ice))
        for e in ("features", "caves", "objects", "water")
    ]
    items = job.source.items(job.source.rect.keys) if "scatter" in manifest else []
    plan = {
        "script": _name_class(job),
        "meshes": [
            {"file": e, "solid": solid}
            for e, solid in [*files, (manifest.get("horizon"), False)]
            if e
        ],
        "unsolid": _UNSOLID,
        "models": [_describe_model(job, each) for each in items],
        "items": manifest["scatter"]["list"] if items else "",
        "markers": manifest["play"]["markers"],
        "walls": manifest["play"]["walls"] if is_solid else [],
        "wall_height": manifest["play"]["wall_height"],
    }
    if job.settings.target == "unity":
        surfaces = manifest.get("surfaces", {})
        plan["terrains"] = [_describe_terrain(each, surfaces) for each in manifest["chunks"]]
    manifest["plan"] = job.folder.write("_plan.json", json.dumps(plan, indent=1).encode())


def write_editor_script(job: Job) -> list[str]:
    """Write the one for the target, if it has one, and return how to run it."""
    if not (template := _SCRIPTS.get(job.settings.target)):
        return []
    text = (Path(__file__).with_name("editor_templates") / f"{template}.in").read_text("utf-8")
    file = job.folder.write(
        f"_build{Path(template).suffix}", text.replace("SCRIPT_NAME", _name_class(job)).encode()
    )
    if job.settings.target == "unity":
        return [
            f"Put this folder under Assets, and choose Tools > tilegen > {_name_class(job)}.",
            "That builds the whole level, and renews it after another export. Or, by hand:",
            "",
        ]
    return [
        f"Choose Tools > Execute Python Script, and {file}. That places the meshes,",
        "items, markers and walls, and renews them after an export. It cannot make a Landscape:",
        "",
    ]
