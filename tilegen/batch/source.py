"""A region's finished ground, water and scatter, for the exporters."""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np

from ..export.mesh_data import ExportMesh
from ..export.source import Source
from ..export.stand_ins import stand_in_meshes
from ..features.checking import check_course, list_broken_promises
from ..features.course import Courses
from ..features.grading import grade_courses
from ..features.meshes import build_drawn_water
from ..features.site import compute_water_heights
from ..geometry.normals import height_normals
from ..geometry.tile_rect import TileRect, assemble, local_points, tile_centre
from ..land.blend.blending import DetailSeed, blend_ground
from ..land.blend.uncarved import has_type_weights
from ..land.landscape import Land, Water
from ..land.stage import Stage
from ..look.channels import FEATURE_RISE
from ..look.water_surfaces import DRAWN, flood, inland_surfaces, sea_depth, sea_surface
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..numerics.polylines import greatest_near, runs
from ..pipeline.build import BuiltTiles
from ..project.settings import STYLIZED
from ..query.tile_meshes import TiledTerrain, TileMesh
from ..scatter.budget import InstanceBudget
from ..scatter.habitat import Habitat
from ..scatter.placing import ITEM, Models, active_rules, item_matrices, place_items
from ..steps import finish
from ..surfaces.weights import ground_style, surface_layers
from .regions import RegionLayout, rejoined


def models_of(world: World) -> list[ExportMesh]:
    """Return the meshes of all stand-in models that the world's scatter rules use."""
    names = {rule.model for _, rule in active_rules(world)} if world.settings.scatter else ()
    return [shape for name in sorted(names) for shape in stand_in_meshes(world, name)]


def _scattered(
    ground: Habitat, world: World, keys: Iterable[TileKey], budget: InstanceBudget
) -> list[ExportMesh]:
    """Place the items on these tiles, and return each used model with its instances' matrices."""
    if not (shapes := models_of(world)):
        return []
    models = {}
    for _, rule in active_rules(world):
        own = stand_in_meshes(world, rule.model)
        radius = max(np.linalg.norm(each.parts[0].points[:, :2], axis=1).max() for each in own)
        models[rule] = Models([shapes.index(each) for each in own], float(radius))
    items = finish(place_items(world, ground, list(keys), models, np.empty(0, ITEM), budget))
    size, places = world.settings.tile_size, items["place"]
    points = np.column_stack([places * (size, -size), ground.triangle(places)[0]])
    matrices = item_matrices(items, points)
    found = ((shape, matrices[items["model"] == number]) for number, shape in enumerate(shapes))
    return [ExportMesh(shape.name, shape.parts, own) for shape, own in found if len(own)]


def _broken(source: Source, region: TileRect, courses: Courses) -> list[str]:
    """Return warnings on the promises that the features break within a region."""
    world = source.world
    size, wider = world.settings.tile_size, region.widened(1, world)
    ground = TiledTerrain(source.pieces(wider.keys), wider, world, np.eye(4))
    flood(ground, world, (each for name, each in source.waters.items() if name != "Sea"), np.eye(4))
    found = {}
    for name, course in courses.items():
        x = (course.line.real // size).clip(0, world.columns - 1) - region.x
        y = (-course.line.imag // size).clip(0, world.rows - 1) - region.y
        own = (x >= 0) & (x < region.columns) & (y >= 0) & (y < region.rows)
        for run in (each for each in runs(greatest_near(own, 1)) if each.stop - each.start > 2):
            if not (said := check_course(world, course.select_points(run), ground)).met:
                found[name] = said
    return list_broken_promises(found)


def region_source(
    layout: RegionLayout, which: TileKey, grids: Array, models_stem: str, courses: Courses
) -> tuple[Source, list[str]]:
    """Return what there is to export of a region, given its cross-faded grids, and warnings."""
    world, region = layout.world, layout.region(which)
    wider, size = region.widened(1, world), world.settings.tile_size
    weights = finish(blend_ground(world, wider.grid, DetailSeed(0), with_heights=False))[0].weights
    water = rejoined(world, wider, grids[0], Water(*grids[1:])) if len(grids) > 1 else None
    land = Land(wider, grids[0], weights if has_type_weights(world) else {}, water)
    layers = {key: own for key, _, own in BuiltTiles.of(world, Stage.BLUR, land).compute_looks()}
    heights, waters = land.heights, inland_surfaces(world, land)
    if world.settings.sea_level is not None:
        waters["Sea"] = sea_surface(world, sea_depth(world, land), land.rect)
    if courses:
        wet = compute_water_heights(world, heights, water.depth if water else 0.0)
        found = grade_courses(world, courses.values(), wider, heights, np.zeros_like(heights), wet)
        heights = heights + found.pop(FEATURE_RISE)
        waters[DRAWN] = build_drawn_water(world, courses.values())
        for key, own in layers.items():
            own |= {name: each[wider.window(key)] for name, each in found.items()}

    normals = height_normals(heights, size / region.resolution)
    for key, own in layers.items():
        at, side = wider.window(key), region.resolution + 1
        flat = {name: each.reshape(side * side, *each.shape[2:]) for name, each in own.items()}
        found = surface_layers(world, flat.get, heights[at].ravel(), normals[at].reshape(-1, 3))
        own |= {name: each.reshape(side, side, *each.shape[1:]) for name, each in found.items()}

    def point_layer(key: TileKey, name: str) -> Array | None:
        found = layers[key].get(name)
        return None if found is None else found.reshape(len(found) ** 2, -1)

    @cache
    def piece(key: TileKey) -> TileMesh | None:
        if key not in layers:
            return None
        points = local_points(heights[wider.window(key)], size) + np.array(tile_centre(key, size))
        return TileMesh(points, None, partial(point_layer, key))

    def grid(name: str) -> Array:
        own = {key: each[name] for key, each in layers.items() if name in each}
        return assemble(own, wider) if own else np.zeros(wider.shape, np.float32)

    ground = cache(partial(Habitat.read, world, wider, heights, grid))
    faceted = layers if ground_style(world) == STYLIZED else ()
    source = Source(
        world,
        set(region.keys),
        piece,
        np.eye(4),
        waters,
        lambda keys: _scattered(ground(), world, keys, InstanceBudget.of(world, layout.side)),
        models_stem=models_stem,
        courses=courses,
        flat=dict.fromkeys(faceted, np.ones((region.resolution,) * 2, bool)),
    )
    return source, _broken(source, region, courses) if courses else []
