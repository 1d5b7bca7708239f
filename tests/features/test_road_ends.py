"""A road that ends on the rim of a gully has ground under its end."""

from dataclasses import replace

import numpy as np
import pytest
from samples import ROOT, land_of, make_world

from tilegen.features.common.site import Site
from tilegen.features.grading import grade_courses
from tilegen.features.planning import plan_courses
from tilegen.look.channels import FEATURE_RISE
from tilegen.project.project_file import check_values
from tilegen.query.terrain import Terrain
from tilegen.steps import finish


@pytest.mark.parametrize("rim", [100.5, 101.5, 102.5])
@pytest.mark.parametrize("way", [1, -1])
def test_a_bridge_leaves_an_end_its_bed(rim, way):
    world = make_world([[100, 100]], [["plains"] * 2], 0, 0, resolution=64)
    road = {"kind": "road", "points": [[rim, -128], [400, -128]][::way], "max_grade": 3}
    changes = check_values({"features": {"it": road}}, "test", ROOT)
    land, world = land_of(world), replace(world, settings=replace(world.settings, changes=changes))
    x = np.indices(land.heights.shape)[1] * 4.0
    heights = (100 - np.clip(1.3 * (10 - np.abs(x - rim - 10)), 0, None)).astype(np.float32)
    course = finish(plan_courses(Site.from_land(world, replace(land, heights=heights))))["it"]
    dry = np.full_like(heights, -np.inf)
    rise = grade_courses(world, [course], land.rect, heights, 0 * heights, dry)[FEATURE_RISE]
    x, y, z = course.points[[0, -1]].T
    assert course["span"].any()
    assert np.abs(z - Terrain(heights + rise, 4).elevation(x, y)).max() < 0.3
