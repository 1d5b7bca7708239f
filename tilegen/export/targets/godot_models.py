"""The scattered models of a Godot scene, in one file: each full, light and as a collision mesh."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...geometry.rays import UP
from ...geometry.triangles import grid_quads, halves
from ...maps.world import World
from ...models.catalogue import COVER, PICTURES, STONE
from ...models.dressing import StandIn, list_stand_ins
from ...models.ground_cover import FERN, patches
from ...models.shape import Shape, level
from ...playtest.solids import TRUNK_HEIGHT, measure_trunk
from ...project.export_settings import ExportSettings
from ...project.names import PLANTS, SHRUBS
from ...project.settings import REALISTIC
from ...surfaces.weights import ground_style
from ..job import Job
from ..mesh_data import ExportMaterial, ExportMesh, Primitive
from ..mesh_files import write_shapes
from ..source import Source
from ..stand_ins import build_stand_in_mesh, textured
from ..stones import list_endings
from .godot_quality import pack_parts

_TRUNK_SIDES = 6
_UNSEEN = ExportMaterial("solid")


def _find_built_in(world: World, model: ExportMesh) -> StandIn | None:
    """Return which it is, unless it is the user's own or they have reshaped it."""
    kind, is_realistic = model.name.partition("_")[0], world.settings.look == REALISTIC
    if kind not in PICTURES or len(model.parts) != 1:
        return None
    dresses = {world.dress_of(each, z) for each in world.types for z in (-np.inf, np.inf)}
    known = (each for dress in dresses for each in list_stand_ins(kind, dress, is_realistic, True))
    endings = list_endings(world).values() if PICTURES[kind] is STONE else [""]
    named = (each for each in known for ending in endings if each.name + ending == model.name)
    if not (stand_in := next(named, None)):
        return None
    parts = build_stand_in_mesh(world, stand_in, False).parts[0], model.parts[0]
    one, other = (each.points[each.triangles] for each in parts)
    sizes = np.ptp(one, axis=(0, 1)), np.ptp(other, axis=(0, 1))
    return stand_in if one.shape == other.shape and np.allclose(*sizes, atol=1e-3) else None


def _trunk(part: Primitive) -> Primitive:
    """Return a prism as thick as the model is where it enters the ground."""
    radius = measure_trunk(part.points)
    out = np.tile(level(np.linspace(0, 2 * np.pi, _TRUNK_SIDES + 1)), (2, 1))
    points = out * 0.8 * radius + np.repeat([TRUNK_HEIGHT, -1], _TRUNK_SIDES + 1)[:, None] * UP
    triangles = halves(grid_quads((2, _TRUNK_SIDES + 1)))
    return Primitive(points, out, points[:, :2], triangles, _UNSEEN)


def _shaded(shape: Shape, paint: ExportMaterial, is_plant: bool) -> Primitive:
    return textured(shape, paint, np.column_stack([shape.shade, 0 * shape.shade + is_plant]))


def _forms(world: World, model: ExportMesh) -> Iterator[tuple[str, list[Primitive]]]:
    kind = ours.model if (ours := _find_built_in(world, model)) else ""
    shown = {"full": model.parts, "light": [*model.light]}
    if ours and world.settings.look == REALISTIC:
        shapes, paint = ours.build_shapes()._asdict().items(), model.parts[0].paint
        shown = {form: [_shaded(e, paint, ours.picture.is_foliage)] for form, e in shapes if e}
    yield from shown.items()
    if model.collision:
        yield "solid", [replace(each, paint=_UNSEEN) for each in model.collision]
    elif kind in PLANTS and kind not in SHRUBS:
        yield "solid", [_trunk(model.parts[0])]
    elif kind not in SHRUBS:  # one walks through what is cut out, such as leaves
        opaque = (each for each in shown["full"] if each.paint.alpha == "OPAQUE")
        yield "solid", [replace(each, paint=_UNSEEN) for each in opaque]


def _has_impostor(model: ExportMesh) -> bool:
    """Return whether it looks much the same from all sides, as a plant does."""
    if (kind := model.name.partition("_")[0]) in PICTURES:
        return kind in PLANTS
    return any(part.paint.alpha != "OPAQUE" for part in model.parts)


def has_grass(source: Source, settings: ExportSettings) -> bool:
    """Return whether grass grows. Its script finds the ground by its collision."""
    world = source.world
    is_wanted = world.settings.scatter and settings.scatter != "none" and settings.collision
    return is_wanted and source.cover_reach > 0 and ground_style(world) == REALISTIC


def write_grass(job: Job) -> None:
    """Write the patches, wanted or not, since a scene that the user has changed may name them."""
    paint = ExportMaterial("grass", pixels=COVER.pixels(), two_sided=True)
    shapes = [ExportMesh(f"patch{n}", [textured(patches()[n], paint)]) for n in range(FERN)]
    write_shapes(job, "_scene_grass", shapes, "gltf")


def write_models(job: Job, models: Sequence[ExportMesh]) -> None:
    """Write the full, light and collision forms of these models into one file."""
    models = sorted(models, key=lambda each: each.name)  # so that the file seldom changes
    shapes = [
        ExportMesh(f"{form}_{model.name}", pack_parts(job, parts))
        for model in models
        for form, parts in _forms(job.source.world, model)
        if parts
    ]
    shapes += [ExportMesh(f"far_{each.name}", []) for each in models if _has_impostor(each)]
    if shapes:
        write_shapes(job, "_scene_models", shapes, "gltf")
