"""An export from start to finish."""

import math
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...numerics.arrays import transformed
from ...project.export_settings import MESH_TARGETS, ExportSettings
from ...steps import Progress, Steps, as_part, each_part
from ..features import list_features, write_feature_meshes
from ..folder import Owner, export_folder
from ..height_field import HeightField, find_upright_matrix
from ..horizon import write_horizon
from ..items import convention_of, list_instructions, write_list
from ..job import Job, bounds, rect_entry, tile_names, typed
from ..layers import layer_types
from ..names import safe_name
from ..source import Source
from ..surface_textures import texture_instructions, write_surface_textures
from .godot import write_godot
from .godot_imports import write_imports
from .godot_scene import write_scene
from .heightmap import write_heightmap
from .meshes import write_meshes
from .unity import write_unity
from .unreal import write_unreal

_FIELD_WRITERS = {
    "heightmap": write_heightmap,
    "unity": write_unity,
    "unreal": write_unreal,
    "godot": write_godot,
}


def _write_beside_field(job: Job, skirt: int = 0) -> None:
    """Write what goes with a height field or Godot's scene: the scatter, meshes and lines."""
    keys = list(job.source.rect.keys)
    if listed := write_list(job, "", keys):
        job.manifest["scatter"]["list"] = listed
    write_feature_meshes(job, skirt)
    if job.settings.target in ("unity", "unreal"):
        write_horizon(job, convention_of(job).kind)
    list_features(job, keys)


def _write_turned_scene(job: Job) -> Steps[None]:
    """Write Godot's scene alone, since its meshes can be turned and its plugins' files cannot."""
    source = job.source
    points = np.concatenate([piece.vertices for piece in source.pieces(source.rect.keys).values()])
    job.manifest["bounds"] = bounds(transformed(source.matrix, points))
    _write_beside_field(job)
    job.summary = "the scene alone"
    job.warnings.append(
        "The terrain is turned or mirrored, which a height field cannot be, so there are no files "
        "for Terrain3D, HTerrain or HeightMapShape3D. Turn it back to get those"
    )
    yield from write_scene(job)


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
        elif settings.target == "godot" and find_upright_matrix(source) is None:
            yield from _write_turned_scene(job)
        elif settings.target == "godot":
            yield from each_part([_write_field(job), write_scene(job)])
        else:
            yield from _write_field(job)
        write_imports(job)
        job.warnings += source.left_out()
        notes = [f"\nNote: {warning}." for warning in job.warnings]
        text = [*job.instructions, *list_instructions(job), *notes, *job.appendix]
        folder.write_text(".txt", (line + "\n" for line in text))
        folder.write_manifest(job.manifest)
    return job
