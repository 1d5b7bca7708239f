"""A drawn river: a channel whose water never rises. `land/blend/drawn_land.py` gives its valley.

In its course, "z" is the water's height, and "joined" marks where it runs through other water.
"pool" is how much deeper it is under a fall. "alone" is its height if it met no other drawn river,
and "shared" marks where it was held to the height of one.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..geometry.drawn import fixed_heights, run_downhill, traced
from ..land.drainage.paths import Paths
from ..land.drainage.river_steps import RiverSteps
from ..look.channels import CLEARANCE, DRAWN_DEPTH, DRAWN_RIVER
from ..numerics.arrays import Array, smoothstep
from ..numerics.polylines import (
    above_cones,
    along,
    beside_grid,
    distances,
    find_window,
    greatest_near,
    lefts,
    smoothed,
)
from ..project.feature_settings import SMOOTH_LINE, Feature, metres_option, width_option
from ..query.terrain import Terrain
from .cliff import add_cliffs
from .common.contract import (
    MOVE_CROSSING,
    Kind,
    Relief,
    Verdict,
    measure_ground,
    measure_water,
    report_fault,
)
from .common.course import Course, Courses, make_course
from .common.noise import sample_noise
from .common.site import Site
from .common.works import (
    FAR,
    NO_FILL,
    QUAD_DIAGONAL,
    Works,
    compute_bank_rise,
    compute_banks,
    cut_and_fill,
)
from .confluences import find_shared_heights

_NARROWEST_CELLS = 1.1
"""The least half-width. A narrower bed would have gaps."""
_SWELL, _SHELF = 0.15, 0.55
"""As shares of the half-width: how much that varies, and the part in which the bed slopes."""
_LEVEE_SLOPE, _BANK_SLOPE = 0.3, 0.7
_BANK_CELLS = np.array([-0.5, 0, 0.5, 1])
"""Beyond its edge, where it needs dry ground."""
_LEDGE = 1.0
"""Metres by which the banks of other reaches may differ from those of the nearest."""
_BRIM, _BRIM_DEPTH = 0.3, 1.5
"""The banks stand this share of the depth above the water, up to a depth of so many metres."""
_BELOW_GROUND = 0.05
"""Metres by which the water lies under the ground that it cuts."""
_JOINING_RANGE, _SAME_HEIGHT = 0.25, 2e-3
"""Metres within which it takes the height of other water, and then counts as one with it."""
_SHALLOWEST, _ALLOWED_RISE = 0.01, 0.03
"""Metres of water that count as wet, and by which it may seem to rise where two surfaces meet."""
_DESCENT = 0.12
"""The slope at which it comes down to a lower river."""
_STRAIGHT_POINTS = 10
"""At each end, over which it begins to wind."""
_SPRING_HALF_WIDTHS = 5
"""The length over which one that rises on dry ground grows to its width."""
_FALL_CELLS, _POOL_WIDENING = 1.3, 0.5
"""The least run of a fall, which the ground's grid must follow, and the share that a pool adds."""


def _wind_line(feature: Feature, cell: float) -> tuple[Array, Array, Array]:
    """Return a winding line, its half-widths, and its indices among the feature's points."""
    narrowest = _NARROWEST_CELLS * cell
    width = max(feature.widths.min(), 2 * narrowest)
    line, position = traced(feature.line, max(width / 5, cell / 2), 1.2 * width)
    sway, swell = (sample_noise(line, [(n, 5 * width, 1), (n + 2, 2 * width, 0.4)]) for n in (1, 2))
    half = np.maximum(along(feature.widths, position) / 2, narrowest)
    # It winds within its own width, so that the drawn line stays wet.
    room, index = np.maximum(half - narrowest, 0.25 * half), np.arange(len(line))
    off_ends = smoothstep(0, _STRAIGHT_POINTS, np.minimum(index, index[::-1]).astype(float))
    line = line + lefts(line) * 0.5 * np.minimum(room, half) * np.tanh(sway) * off_ends
    return line, np.maximum(half * (1 + _SWELL * np.tanh(swell)), narrowest), position


def _add_falls(site: Site, line: Array, z: Array, is_held: Array) -> tuple[Array, Array]:
    """Return the heights with the steps of a steep river, and up to 1 in the pools under them."""
    far, index = distances(line), np.arange(len(line))
    apart = max(_FALL_CELLS * site.cell, far[-1] / (len(line) - 1))
    if len(at := np.interp(np.arange(0, far[-1], apart), far, index)) < 4:
        return z, 0 * z
    water, onward = along(z, at), np.minimum(np.arange(len(at)) + 1, len(at) - 1)
    slope = smoothed((water - water[onward]) / apart, 1.5, keep_ends=False)
    noise = sample_noise(along(line, at), [(5, 20 * apart, 1)])
    is_held = along(greatest_near(is_held, 1), at) > 0
    size = site.world.settings.tile_size
    steps = RiverSteps.plan(Paths(onward), water, slope, noise, is_held, apart, size)
    stepped = steps.lower(water)
    is_stepped = (stepped < water) | (greatest_near(steps.plunge, 1) > 0)
    stepped, share, pool = (np.interp(index, at, e) for e in (stepped, is_stepped, steps.plunge))
    return np.minimum.accumulate(np.where(share > 0, stepped, z)), pool


def _find_spill_heights(site: Site, line: Array, half: Array) -> Array:
    """Return the lowest other water where its banks would stand, or infinity.

    No bank is built in other water, so a river that stood higher would spill into that.
    """
    aside = half + site.cell * _BANK_CELLS[:, None]
    ground, water = site.read_ground_and_water(line + np.r_[aside, -aside] * lefts(line))
    return water.min(axis=0, where=water > ground, initial=np.inf)


def _lay(feature: Feature, site: Site, earlier: Sequence[Course], shared: Array | float) -> Course:
    """Follow the ground downhill, cut through what rises, and meet other water at its height.

    `shared` is its height where it meets other drawn rivers, and infinite elsewhere.
    """
    downhill = run_downhill(site.world, feature)
    line, half, position = _wind_line(downhill, site.cell)
    ground, water = site.read_ground_and_water(line)
    shared = np.broadcast_to(shared, line.shape)
    # It stays up on a cliff's back as long as it can, and falls over the face in one leap.
    banks, is_on_cliff = add_cliffs(earlier, line, ground, site.cell)
    banks = np.where(water > ground, ground, banks)
    wanted = np.maximum(banks - _BELOW_GROUND, np.where(water > ground, water, -np.inf))
    spill = _find_spill_heights(site, line, half)
    wanted = np.where((water <= ground) & (spill < wanted - _LEDGE), spill, wanted)
    wanted = np.where(np.isfinite(fixed := fixed_heights(downhill, position)), fixed, wanted)
    if (is_shared := np.isfinite(shared)).any():
        wanted = np.minimum(wanted, -above_cones(-shared, _DESCENT * distances(line)))
    falling = np.maximum(np.minimum.accumulate(wanted), site.world.sea)
    z = np.where(is_on_cliff, falling, np.minimum(smoothed(falling, 3), falling))
    z = np.minimum.accumulate(z)
    meets = (water > ground) & (np.abs(water - falling) < _JOINING_RANGE)
    other_water = np.where(is_shared, shared, np.where(meets, water, -np.inf))
    z = np.maximum(z, np.maximum.accumulate(other_water[::-1])[::-1])
    above_source = line[:1] + 1j * half[0] * lefts(line)[0]
    if water[0] <= ground[0] and site.contains(above_source)[0]:
        grown = smoothstep(0, _SPRING_HALF_WIDTHS * half[0], distances(line))
        half = half + (1 - grown) * (_NARROWEST_CELLS * site.cell - half)
    z, pool = _add_falls(site, line, z, meets | is_shared | np.isfinite(fixed) | is_on_cliff)
    half = half + _POOL_WIDENING * np.minimum(half, 2 * site.cell) * smoothed(pool, 1)
    # The ground's grid cuts across the corner at a fall's foot, and would rise through the water.
    pool = feature["depth"] * pool + 1.5 * greatest_near(np.maximum(smoothed(z, 2) - z, 0), 2) * (
        greatest_near(pool, 4) > 0
    )
    both_sides = line + 1.5 * half * lefts(line) * np.array([[-1], [1]])
    water_beside = site.read_ground_and_water(both_sides)[1].min(axis=0)
    joined = meets & (np.abs(water - z) < _SAME_HEIGHT) & (np.abs(water_beside - z) < _SAME_HEIGHT)
    cut = smoothed(greatest_near(np.abs(banks - z), 8), 4, keep_ends=False)
    reach = half + max(10 * site.cell, CLEARANCE) + 2.2 * cut
    columns = {"z": z, "ground": ground, "half": half, "joined": joined, "pool": pool}
    return make_course(feature, line, reach=reach, alone=z, shared=is_shared, **columns)


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    return _lay(feature, site, earlier, np.inf)


def join(
    rivers: Courses, names: Sequence[str], site: Site, earlier: Sequence[Course]
) -> Iterator[Course]:
    """Give rivers one height where they meet."""
    heights = find_shared_heights(rivers, site.cell)
    for name in names:
        river, shared = rivers[name], heights[name]
        is_shared = np.isfinite(shared)
        fits = np.abs(river["z"] - shared)[is_shared].max(initial=0) < _ALLOWED_RISE
        if not (fits and np.array_equal(river.columns.get("shared", is_shared), is_shared)):
            alone = plan(river.feature, site, earlier, None)
            if not np.array_equal(alone.line, river.line):  # it was stored with other bends
                shared = shared[
                    np.linspace(0, len(shared) - 1, len(alone.line)).round().astype(int)
                ]
            yield _lay(river.feature, site, earlier, shared).change(alone=alone["z"])


def grade(course: Course, works: Works) -> None:
    """Dig the bed, with banks where the ground is higher and levees where it is lower."""
    z, depth, cell = course["z"], course.feature["depth"], works.cell
    brim = z + _BRIM * min(depth, _BRIM_DEPTH)
    tops = np.where(course["joined"] > 0, z - NO_FILL, brim), brim
    near, floor, ceiling = compute_banks(
        works, course, course["half"] + cell, tops, (_LEVEE_SLOPE, _BANK_SLOPE)
    )
    half, surface = along(course["half"], near.position), along(z, near.position)
    beyond = np.minimum(near.distance, FAR) - half
    if course.get_column("pool").any():
        # A pool's banks must not eat away the rock beside its fall, nor a lip's bury the pool.
        room = along(course["reach"], near.position) - half - cell
        abreast, rise = along(brim, near.position), compute_bank_rise(beyond - cell, room, 1)
        floor = np.minimum(floor, abreast - _LEVEE_SLOPE * rise + _LEDGE)
        ceiling = np.maximum(ceiling, abreast + _BANK_SLOPE * rise - _LEDGE)
    # The bed's slope runs on past the water's edge, or that edge would be stepped.
    shelf = np.maximum(_SHELF * half, cell)
    bed = surface + depth * np.clip(beyond / shelf, -1, _BRIM * min(1, _BRIM_DEPTH / depth))
    bed += along(course.get_column("pool"), near.position) * np.clip(beyond / shelf, -1, 0)
    # At a fall's lip the banks of the water above must reach past the foot's nearest vertices.
    points_per_cell = max(round(0.5 * cell / np.abs(np.diff(course.line)).mean()), 1)
    lip = along(greatest_near(z, points_per_cell) - z, near.position)
    bed += np.maximum(lip - _LEDGE, 0) * np.clip(beyond / cell, 0, 1)
    in_channel = beyond < QUAD_DIAGONAL * cell
    ground = works.undo_variants(near.distance / along(course["reach"], near.position))
    floor, ceiling = np.where(in_channel, bed, floor), np.where(in_channel, bed, ceiling)
    works.shape_ground(cut_and_fill(ground, floor, ceiling))
    works.firm[beyond < 0] = False  # it cuts through ridges, cliffs and other rivers' banks
    in_other_water = (works.water > -np.inf) | (along(course["joined"], near.position) > 0)
    works.fix_ground(beyond < 0, np.where(in_other_water, np.minimum(bed, works.heights), bed))
    works.firm[in_channel] = True
    new_water = np.where(in_channel, surface, -np.inf)
    np.maximum(works.water, new_water, out=works.water, casting="unsafe")
    works.mark_layer(DRAWN_DEPTH, (surface - works.heights) * (beyond < 0))
    works.mark_layer(DRAWN_RIVER, np.clip(0.5 - 0.4 * beyond / cell, 0, 1))
    works.clear_scatter(beyond)


def sample_water(rivers: Iterable[Course], x: Array, y: Array) -> Array:
    """Return the water's height on a grid, or infinity. Where rivers overlap, the lowest counts."""
    level = np.full((len(y), len(x)), np.inf, np.float32)
    for river in rivers:
        rows, columns = at = find_window(x, y, river.box)
        if level[at].size:
            near = beside_grid(x[columns], y[rows], river.line, river["half"].max())
            is_within = near.distance < along(river["half"], near.position)
            own = np.where(is_within, along(river["z"], near.position), np.inf)
            level[at] = np.minimum(level[at], own)
    return level


def check(course: Course, terrain: Terrain) -> Verdict:
    water = measure_water(terrain, course.line)
    if not (wet := water > measure_ground(terrain, course.line) + _SHALLOWEST).all():
        return report_fault(course, wet.argmin(), "It runs dry", MOVE_CROSSING, True)
    if (rise := water - np.minimum.accumulate(water)).max() > _ALLOWED_RISE:
        fault, remedy = f"Higher water meets it, {rise.max():.2f} m up,", "Lead it round that water"
        return report_fault(course, rise.argmax(), fault, remedy)
    return Verdict("river", True, f"Wet all along, and it falls {water[0] - water[-1]:.1f} m")


KIND = Kind(
    name="river",
    label="River",
    icon="MOD_OCEAN",
    hint="Click or drag on the ground, along the river's way",
    promise="wet all along, and never uphill",
    shape=SMOOTH_LINE,
    options=(
        width_option(12.0, 2000, "From bank to bank"),
        metres_option("depth", 1.5, "In the middle", 0.05, 100),
    ),
    plan=plan,
    join=join,
    grade=grade,
    check=check,
    estimate_relief=lambda feature: Relief(drop=feature["depth"]),
)
