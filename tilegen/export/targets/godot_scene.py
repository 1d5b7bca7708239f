"""NAME.tscn, which is ready to play: the level with a sky, a sun and a player; and a project.

Godot rewrites both, and users add to them. So they are offered, and the level is a file apart.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...look.daylight import HAZE_COLOR, Daylight
from ...numerics.arrays import Array, transformed
from ...numerics.polylines import encloses
from ...playtest.body import BODY_HEIGHT, BODY_RADIUS, EYE_HEIGHT, KERB
from ...steps import Steps, as_part
from ..features import list_features
from ..job import Job, bounds
from ..mesh_data import Y_UP, ExportMesh
from ..overlays import on_tiles
from ..play import list_markers
from .godot_level import write_level
from .godot_models import has_grass, write_grass, write_models
from .godot_play import LAYERS
from .godot_quality import get_quality
from .godot_shared import shared, write_shared
from .godot_text import Scene, assignments, color, made

_PROJECT = "project.godot"
_FOR_GIT = {
    ".gitattributes": b"* text=auto eol=lf\n*.r32 binary\n",  # which has no header to tell by
    ".gitignore": b".godot/\n",
}
"""Like Godot's own new projects, ours keep their line ends, and Godot's cache out of git."""
_SKY = {
    "zenith": (0.12, 0.26, 0.52),
    "low_sky": (0.42, 0.62, 0.9),
    "haze": HAZE_COLOR,
    "cloud_light": (1, 1, 1),
    "cloud_shade": (0.58, 0.64, 0.76),
}
_AMBIENT = 0.27, 0.33, 0.45
"""These linear colours are what Blender's sky shows and sheds by day."""
_FAR_METRES = 40_000.0


def _start(job: Job, items: Sequence[ExportMesh]) -> dict[str, Any]:
    """Return where the player starts: at its marker, on the first road, or near the middle."""
    for marker in (each for each in list_markers(job, sorted(job.source.keys)) if each.is_start):
        return _standing(marker.place, marker.way, "marker")
    source, lines = job.source, job.manifest.get("features", {}).get("lines", [])
    rect, size = source.rect, source.world.settings.tile_size
    rings = [each.feature.line for each in source.courses.values() if each.kind == "boundary"]
    if not rings and (road := next((each for each in lines if each["kind"] == "road"), None)):
        course = source.courses[road["name"]]
        points = course.points
        at = np.flatnonzero(on_tiles(source, source.keys, (points[1:] + points[:-1]) / 2))
        if len(at):
            place, ahead = transformed(source.matrix, points[at[0] : at[0] + 2])
            return _standing(place, ahead - place, "road")
    ground = source.flooded_ground
    shares = np.linspace(0.02, 0.98, 25)
    across, down = (each.ravel() for each in np.meshgrid(shares, shares))
    x, y = (rect.x + across * rect.columns) * size, (rect.y + down * rect.rows) * -size
    for ring in rings:  # which may be too small for that grid
        own = (ring.mean() + (ring - ring.mean()) * np.linspace(0, 0.9, 10)[:, None]).ravel()
        x, y = np.append(x, own.real), np.append(y, own.imag)
    across, down = (x / size - rect.x) / rect.columns, (y / -size - rect.y) / rect.rows
    is_outside = ~np.any(
        [encloses(each, x + 1j * y) for each in rings] or [np.ones(len(x), bool)], axis=0
    )
    z, water, slope = np.array(
        [ground.elevation(x, y), ground.water_level(x, y), ground.slope(x, y)]
    )
    points = transformed(source.matrix, np.column_stack([x, y, np.nan_to_num(np.fmax(z, water))]))
    is_steep = ~(slope < source.slope_limit / 2)
    costs = (
        np.hypot(across - 0.5, down - 0.5)
        + is_steep
        + 2 * (water > z)
        + 4 * is_outside
        + 8 * np.isnan(z)
    )
    best = np.argsort(costs, kind="stable")[:16]
    for each in items:  # not in a house or a trunk
        reach = max(np.abs(part.points[:, :2]).max() for part in each.parts) * 1.5
        apart = np.linalg.norm(points[best, None, :2] - each.matrices[:, :2, 3], axis=-1)
        costs[best] += 0.5 * (apart < reach).any(axis=1)
    chosen = best[costs[best].argmin()]
    on = "water" if water[chosen] > z[chosen] else "land"
    on = "outside" if is_outside[chosen] else on
    return _standing(points[chosen], np.array([0, 1]), on)


def _standing(place: Array, way: Array, on: str) -> dict[str, Any]:
    position = (Y_UP @ place + (0, KERB, 0)).round(3) + 0.0
    return {"position": position.tolist(), "turn": round(math.atan2(-way[0], way[1]), 4), "on": on}


def _add_daylight(job: Job, scene: Scene, light: Daylight) -> None:
    colors = {name: color(np.multiply(each, light.brightness)) for name, each in _SKY.items()}
    sky = scene.material("clouds", shared(job, "sky.gdshader"), cloud_cover=light.clouds, **colors)
    environment = scene.resource(
        "Environment",
        "environment",
        background_mode=2,  # the sky
        sky=scene.resource("Sky", "sky", sky_material=sky, radiance_size=1),
        ambient_light_source=2,  # the colour, which all renderers take alike
        ambient_light_color=color(np.multiply(_AMBIENT, light.brightness)),
        fog_enabled=light.haze > 0,
        fog_light_color=colors["haze"],
        fog_density=light.haze / 1000,
        fog_sky_affect=0.0,
    )
    scene.node("Sky", "WorldEnvironment", environment=environment)
    scene.node(
        "Sun",
        "DirectionalLight3D",
        rotation=made("Vector3", -light.height, light.direction + math.pi / 2, 0),
        light_color=color(light.color),
        light_energy=light.strength / math.pi,  # Godot's 1 makes white ground white
        shadow_enabled=True,
        shadow_opacity=0.9,  # for the light that bounces
        directional_shadow_max_distance=get_quality(job).shadows_within,
        script=scene.file("Script", shared(job, "sun.gd")),
    )


def _add_player(job: Job, scene: Scene, start: Mapping[str, Any]) -> None:
    radius, height = BODY_RADIUS, BODY_HEIGHT
    scene.node(
        "Player",
        "CharacterBody3D",
        position=made("Vector3", start["position"]),
        rotation=made("Vector3", 0, start["turn"], 0),
        floor_max_angle=math.radians(job.source.slope_limit),
        floor_snap_length=KERB,
        script=scene.file("Script", shared(job, "player.gd")),
    )
    body = scene.resource("CapsuleShape3D", "body", radius=radius, height=height)
    middle, eye = (made("Vector3", 0, up, 0) for up in (height / 2, EYE_HEIGHT))
    scene.node("Player/Body", "CollisionShape3D", position=middle, shape=body)
    far = max(_FAR_METRES, 2 * job.source.world.settings.horizon)
    scene.node("Player/Camera", "Camera3D", position=eye, fov=60.0, near=0.2, far=far)


def _offer_project(job: Job, file: str) -> None:
    """Offer a project, if the folder holds nothing but this export and lies in no other project."""
    path, own = job.folder.path.resolve(), file.removesuffix(".tscn") + "_region"
    names = [each.name for each in path.iterdir()] if path.is_dir() else []
    if any(not name.startswith((".", own)) for name in names):
        return
    if any((each / _PROJECT).exists() for each in path.parents):
        return
    sections: dict[str, dict[str, object]] = {
        "application": {"config/name": job.settings.name, "run/main_scene": f"res://{file}"},
        "physics": {"3d/physics_engine": "Jolt Physics"},
        "rendering": {"anti_aliasing/quality/msaa_3d": 1},
        "layer_names": {f"3d_physics/layer_{n}": each for n, each in enumerate(LAYERS, start=1)},
    }
    if job.settings.quality == "mobile":
        sections["rendering"]["renderer/rendering_method"] = "mobile"
        sections["rendering"]["textures/vram_compression/import_etc2_astc"] = True
    text = "".join(f"\n[{name}]\n\n{assignments(each)}" for name, each in sections.items())
    job.folder.offer(_PROJECT, f"config_version=5\n{text}".encode())
    for name, data in _FOR_GIT.items():
        job.folder.offer(name, data)


def write_main_scene(
    job: Job, levels: Mapping[str, Mapping[str, Any]], models: Sequence[ExportMesh]
) -> Steps[None]:
    """Write the scene and the shared files, given each level's manifest entry by node name."""
    yield from write_shared(job)
    write_models(job, models)
    write_grass(job)
    quality = get_quality(job)
    name = job.folder.stem.removesuffix("_godot")
    scene, file = Scene(name), f"{name}.tscn"
    for node, level in levels.items():
        scene.instance(node, level["level"])
    _add_daylight(job, scene, job.source.daylight or Daylight.usual(job.source.world))
    if has_grass(job.source, job.settings):
        scene.node(
            "Grass",
            script=scene.file("Script", shared(job, "grass.gd")),
            patches=scene.file("PackedScene", shared(job, "grass.glb")),
            shader=scene.file("Shader", shared(job, "grass.gdshader")),
            reach=float(min(job.source.cover_reach, quality.grass_reach)),
            density=quality.grass_density,
        )
    if job.settings.player and job.settings.collision:
        starts = [level["start"] for level in levels.values()]
        _add_player(
            job,
            scene,
            min(
                starts, key=lambda e: ("marker", "road", "land", "water", "outside").index(e["on"])
            ),
        )
    _offer_project(job, file)
    files = [level["level"] for level in levels.values()]
    if not job.folder.offer(file, bytes(scene)):
        theirs = (job.folder.path / file).read_bytes()
        if missing := [each for each in files if each.encode() not in theirs]:
            job.warnings.append(
                f"{file} is yours, so it stays as it is, and it lacks {missing[0]}. Drag that into "
                f"it, or delete {file} and export again"
            )
    job.manifest.setdefault("scene", {})["file"] = file
    job.instructions[:0] = [
        f"Godot 4.4 or later: open {file} and press F6. Once you have changed that scene, exports",
        f"leave it alone. They renew the level within it ({files[0]}), so do not edit that.",
        "",
    ]


def write_scene(job: Job) -> Steps[None]:
    """Write the level, and all that makes it playable unless the regions' index does that."""
    source, keys = job.source, list(job.source.rect.keys)
    points = np.concatenate([piece.vertices for piece in source.pieces(keys).values()])
    job.manifest["bounds"] = bounds(transformed(source.matrix, points))
    job.manifest["quality"], job.summary = job.settings.quality, f"{job.settings.quality} quality"
    list_features(job, keys)
    level = yield from as_part(write_level(job), 0, 0.7)
    items = source.items(source.rect.keys) if "scatter" in job.manifest else []
    job.manifest["scene"] = {"level": level, "start": _start(job, items)}
    if not source.models_stem:
        yield from as_part(write_main_scene(job, {"Level": job.manifest["scene"]}, items), 0.7, 1)
