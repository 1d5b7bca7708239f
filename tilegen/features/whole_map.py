"""Finished land with its features, for those that hold the whole map in memory."""

import numpy as np

from ..look.channels import FEATURE_RISE
from ..look.water_surfaces import flood, inland_surfaces
from ..pipeline.build import BuildResult
from ..query.terrain import Terrain
from ..steps import finish
from .checking import check_course, describe_feature
from .contract import Verdict
from .grading import grade_courses
from .meshes import build_drawn_water
from .planning import plan_courses
from .site import Site, compute_water_heights


def lay_features(built: BuildResult) -> tuple[Terrain, dict[str, Verdict]]:
    """Return a build's ground with its water and features, and the verdicts on those."""
    world, land, base = built.generated.world, built.land, built.base.land
    assert base
    courses, heights = finish(plan_courses(Site.from_land(world, base))), land.heights
    if courses:
        water = compute_water_heights(world, heights, land.water.depth if land.water else 0.0)
        variant_rise = heights - base.heights
        layers = grade_courses(world, courses.values(), land.rect, heights, variant_rise, water)
        heights = heights + layers[FEATURE_RISE]
    cell, (rows, columns) = world.settings.tile_size / world.settings.resolution, world.shape
    heights = np.ascontiguousarray(heights[:rows, :columns])
    sheets = [*inland_surfaces(world, land).values(), build_drawn_water(world, courses.values())]
    # Courses are planned on square tiles, so they are checked before the map is stretched.
    unstretched = flood(Terrain(heights, cell), world, sheets, np.eye(4))
    verdicts = {name: check_course(world, each, unstretched) for name, each in courses.items()}
    stretch = np.diag([1, world.aspect, 1, 1])
    terrain = flood(Terrain(heights, cell, cell * world.aspect), world, sheets, stretch)
    terrain.features = {
        name: describe_feature(course, verdicts[name], stretch) for name, course in courses.items()
    }
    return terrain, verdicts
