"""An export from start to finish."""

import math
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...numerics.arrays import TileKey
from ...project.export_settings import MESH_TARGETS, ExportSettings
from ...project.settings import REALISTIC
from ...steps import Progress, Steps, as_part
from ..features import list_features, write_feature_meshes
from ..folder import Owner, export_folder
from ..height_field import HeightField
from ..horizon import write_horizon
from ..items import convention_of, list_instructions, write_list, write_model
from ..job import Job, rect_entry, tile_names, typed
from ..layers import layer_types
from ..mesh_data import ExportMesh
from ..names import safe_name
from ..overlays import fall_shapes, road_shapes, water_shapes
from ..source import Source
from ..surface_textures import texture_instructions, write_surface_textures
from .editor_scripts import write_editor_script, write_plan
from .godot_imports import write_imports
from .godot_models import has_grass
from .godot_plugins import write_for_plugin
from .godot_scene import write_main_scene, write_scene
from .heightmap import write_heightmap
from .meshes import write_meshes
from .unity import list_regions, write_unity
from .unreal import write_unreal

_FIELD_WRITERS = {
    "heightmap": write_heightmap,
    "unity": write_unity,
    "unreal": write_unreal,
    "terrain3d": write_for_plugin,
    "hterrain": write_for_plugin,
}


def _write_beside_field(job: Job, skirt: int) -> None:
    """Write what goes with a height field: the scatter, meshes and lines."""
    keys = list(job.source.rect.keys)
    if listed := write_list(job, "", keys):
        job.manifest["scatter"]["list"] = listed
    write_feature_meshes(job, skirt)
    if job.settings.target in ("unity", "unreal"):
        write_horizon(job, convention_of(job).kind)
    list_features(job, keys)
    if job.settings.target in ("unity", "unreal"):
        write_plan(job)
        job.instructions[:0] = [] if job.source.models_stem else write_editor_script(job)


def _state_triangles(job: Job) -> None:
    """Say how many the level has at full detail, with every item counted where it stands."""
    source, keys = job.source, sorted(job.source.keys)
    items = source.items(keys) if job.settings.scatter != "none" else []
    meshes = [*road_shapes(job, keys, "", False), *water_shapes(job, keys, "")]
    meshes += [*fall_shapes(job, keys, ""), *source.objects(keys)]
    counts = {"ground": sum(len(each.opened.triangles) for each in source.pieces(keys).values())}
    for name, shapes in (("items", items), ("other", meshes)):
        counts[name] = sum(len(e.triangles) * len(s.matrices) for s in shapes for e in s.parts)
    job.manifest["triangles"] = counts
    said = (
        f"{sum(counts.values()):,} triangles at full detail, {counts['items']:,} of them in items"
    )
    job.summary = f"{job.summary}; {said}".removeprefix("; ")
    job.instructions += ["", f"The level has {said}."]


def _explain_ground_cover(source: Source, settings: ExportSettings) -> list[str]:
    built = source.world.settings
    if built.look != REALISTIC or built.direct or not built.scatter:
        return []
    if source.cover_reach == 0 or settings.scatter == "none":
        return []
    if settings.target == "godot" and has_grass(source, settings):
        return ["", "Blender's ferns and pebbles near the camera are left out. Grass grows here."]
    return ["", "The grass and pebbles near Blender's camera are left out, since they follow it."]


def _write_field(job: Job) -> Steps[None]:
    """Write a height field target, with its scatter list and summary."""
    yield Progress("Reading the ground", 0)
    field, source = HeightField(job), job.source
    yield from as_part(write_surface_textures(job), 0, 0.05)
    yield from as_part(_FIELD_WRITERS[job.settings.target](field), 0.05, 1)
    job.instructions += texture_instructions(job)
    _write_beside_field(job, math.ceil(field.widest))
    if flat := source.facets(source.keys):
        where = "all over" if flat.keys() == source.keys else f"on {tile_names(flat)}"
        job.warnings.append(
            f"Only meshes can be shaded flat, so the height field is smooth {where}"
        )
    sea = field.sea
    job.manifest |= {
        "height_range": [field.low, field.high],
        "sea_level": sea if np.isfinite(sea) else None,
        "layers": {
            name: name if source.world.direct else kind.name
            for name, kind in layer_types(source.world).items()
        },
    }
    error = round(max(field.errors), 3)
    job.summary = f"heights from {typed(field.low)} to {typed(field.high)} m"
    job.summary += f", resampled and at most {typed(error)} m off" if error else ", not resampled"
    job.instructions += ["", job.summary.capitalize() + "."]
    job.instructions += [f"The sea is at {typed(sea)} m."] if np.isfinite(sea) else []
    job.instructions += list_instructions(job)


def write_for_regions(
    job: Job,
    regions: Mapping[TileKey, dict[str, Any]],
    models: list[ExportMesh],
    read_file: Callable[[TileKey, str], bytes],
) -> Steps[list[str]]:
    """Write what all regions share, given their manifests. Return the lines that explain it."""
    target = job.settings.target
    if target == "godot":
        south_last = sorted(regions, key=lambda key: key[::-1])
        levels = {f"Level_{x}_{y}": regions[x, y]["scene"] for x, y in south_last}
        yield from write_main_scene(job, levels, models)
        return job.instructions + job.warnings
    if models:
        job.manifest["models"] = {each.name: write_model(job, each) for each in models}
    if target not in MESH_TARGETS:
        yield from write_surface_textures(job)
    lines = write_editor_script(job)
    return [*lines, *(list_regions(job, regions, read_file) if target == "unity" else ())]


def _digest(value: object) -> str:
    return f"{zlib.crc32(ascii(value).encode()) & 0xFFFF:04x}"


def part_name(source: Source) -> str:
    """Return a suffix that identifies the selection, so that its files replace no other's."""
    rect = source.rect
    irregular = f"-{_digest(sorted(source.keys))}" if len(source.keys) < len(rect.keys) else ""
    return f"_part{rect.x}-{rect.y}-{rect.columns}-{rect.rows}{irregular}"


def stem_of(settings: ExportSettings, part: str) -> str:
    """Return what the names of all of an export's files begin with."""
    unnamed = f"terrain_{_digest(settings.name)}" if settings.name else "terrain"
    return f"{safe_name(settings.name, unnamed)}{part}_{settings.target}"


def export(
    source: Source,
    settings: ExportSettings,
    path: Path,
    part: str,
    owner: Owner,
    marks: Mapping[str, object] | None = None,
) -> Steps[Job]:
    """Write the target's files, instructions and manifest into `path`, and return the job.

    `owner` tells the terrains of one .blend file apart. `marks` are extra entries for the manifest.
    """
    with export_folder(path, stem_of(settings, part), owner, settings.overwrite) as folder:
        job = Job(source, settings, folder)
        job.manifest = {
            **(marks or {}),
            "target": settings.target,
            "axes": "metres, X east, Y north, Z up",
            "tiles": rect_entry(source.rect),
            "tile_size": source.world.settings.tile_size,
            "scale": np.linalg.norm(source.matrix[:3, :3], axis=0).tolist(),
        }
        if settings.target in MESH_TARGETS:
            yield from write_meshes(job)
        elif settings.target == "godot":
            yield from write_scene(job)
        else:
            yield from _write_field(job)
        write_imports(job)
        _state_triangles(job)
        job.instructions += _explain_ground_cover(source, settings)
        job.warnings += source.left_out()
        notes = [f"\nNote: {warning}." for warning in job.warnings]
        text = [*job.instructions, *notes, *job.appendix]
        folder.write_text(".txt", (line + "\n" for line in text))
        folder.write_manifest(job.manifest)
        job.size = folder.size
    return job
