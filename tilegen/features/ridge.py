"""A ridge: a crest at a height above the ground without it.

`land/blend/drawn_land.py` raises its mass before the valleys are carved. Here the crest is made up
wherever they left it too low.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..geometry.drawn import fixed_heights, remove_features, traced
from ..land.blend.uncarved import is_blended
from ..maps.world import World
from ..numerics.polylines import along, beside_grid, greatest_near, smoothed
from ..pipeline.build import build
from ..project.feature_settings import SMOOTH_LINE, Feature, metres_option, width_option
from ..query.terrain import Terrain
from ..steps import finish
from .common.contract import Kind, Relief, Verdict, measure_ground, report_fault
from .common.course import Course, make_course
from .common.noise import sample_noise, sample_ribs
from .common.site import Site
from .common.works import Works, compute_bank_rise

_BARE_QUADS = 520**2
"""The most quads of the whole map's grid on which the ground without ridges is found."""
_SUMMIT_HEIGHT, _ALLOWED_SHORTFALL = 0.06, 0.05
"""As shares of its height: the summits along the crest, and how much too low it may be."""
_CREST_SMOOTHING, _RIB_DEPTH, _NARROWEST_FILL = 0.05, 0.3, 0.25
"""As shares of its width."""
_CREST_CELLS = 0.75
"""The half-width of the flat top, without which the crest would fall between the vertices."""
_FLANK_EXPONENT = 1.3
"""Above 1, the flanks are concave."""


def _choose_bare_resolution(world: World) -> int:
    return min(world.settings.resolution, max(math.isqrt(_BARE_QUADS // world.level.size), 4))


@lru_cache(maxsize=1)
def _build_without_ridges(world: World) -> Site:
    """Build the whole map again, with no ridge, and coarsely if it is large."""
    bare = remove_features(world, "ridge")
    resolution = _choose_bare_resolution(world)
    bare = replace(bare, settings=replace(bare.settings, resolution=resolution))
    return Site.from_land(bare, finish(build(bare)).land)


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    """Find the crest's height, "z", over the "bare" ground that there would be without ridges."""
    height, width, world = feature["height"], feature.widths.min(), site.world
    step = max(site.cell, width / 50)
    line, position = traced(feature.line, step, width / 24)
    ground = bare = site.read_ground(line)
    if is_blended(world) and not world.direct:
        bare = _build_without_ridges(world).read_ground(line)
    window = max(round(_CREST_SMOOTHING * width / step), 1)
    base = np.maximum(smoothed(greatest_near(bare, window), window, keep_ends=False), bare)
    summits = np.abs(sample_noise(line, [(3, width / 3, 1), (4, width / 9, 0.4)]))
    z = base + height + _SUMMIT_HEIGHT * height * summits
    if np.isfinite(fixed := fixed_heights(feature, position)).any():
        known = np.flatnonzero(np.isfinite(fixed))
        z = np.maximum(z + np.interp(np.arange(len(z)), known, (fixed - z)[known]), bare + height)
    reach = np.maximum(along(feature.widths, position) / 2, 3 * site.cell)
    return make_course(feature, line, z=z, ground=ground, bare=bare, reach=reach)


def grade(course: Course, works: Works) -> None:
    """Add what the crest lacks, on top of the ground, so that the flanks keep their gullies."""
    near = beside_grid(works.x, works.y, course.line, course["reach"])
    height, reach = course.feature["height"], along(course["reach"], near.position)
    share, flat_top = np.minimum(near.distance / reach, 1), _CREST_CELLS * works.cell
    beyond = np.maximum(share * reach - flat_top, 0)
    lacking = np.maximum(course["z"] - course["ground"], 0)
    # The fill is widest where the most is lacking.
    spread = np.sqrt(along(smoothed(lacking, 4, False), near.position) / height)
    fill_reach = reach * np.clip(spread, _NARROWEST_FILL, 1)
    ribs = sample_ribs(works, course["reach"].min() / 2)
    ribbed = beyond * (1 + _RIB_DEPTH * ribs * (1 - share))
    flank = np.maximum(1 - ribbed / (fill_reach - flat_top), 0) ** _FLANK_EXPONENT
    heights = works.undo_variants(share) + along(lacking, near.position) * flank * (share < 1)
    # Where erosion has cut into the crest since, a steep bank makes it up.
    steep_bank = compute_bank_rise(beyond, reach, 1.5 + 3 * height / reach.min())
    crest = along(course["z"], near.position) - steep_bank
    works.shape_ground(np.where(share < 1, np.maximum(heights, crest), heights))


def check(course: Course, terrain: Terrain) -> Verdict:
    rise = measure_ground(terrain, course.line) - course["bare"]
    if rise.min() < (1 - _ALLOWED_SHORTFALL) * course.feature["height"]:
        fault = f"It stands only {max(rise.min(), 0):.0f} m high"
        remedy = "Keep it out of water, or move what crosses it"
        return report_fault(course, rise.argmin(), fault, remedy, True)
    return Verdict("ridge", True, f"Its crest stands {rise.min():.0f} to {rise.max():.0f} m high")


KIND = Kind(
    name="ridge",
    label="Ridge",
    icon="SHARPCURVE",
    hint="Click or drag on the ground, along the ridge's crest",
    promise="its crest stands its `height` above the ground without it",
    shape=SMOOTH_LINE,
    options=(
        metres_option(
            "height", 60.0, "How far its crest stands above the ground without it", 0.1, 5000
        ),
        width_option(300.0, 20_000, "From foot to foot"),
    ),
    plan=plan,
    grade=grade,
    check=check,
    estimate_relief=lambda feature: Relief(rise=feature["height"]),
)
