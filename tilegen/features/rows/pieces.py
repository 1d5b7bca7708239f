"""The rows that are built as a mesh: fences, walls, hedges, guard rails and lamps. In metres."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...geometry.strips import Strips
from ...geometry.sweeps import build_posts, make_box_section, sweep_section
from ...look.coverings import DRY_STONE, HEDGE, IRON, LAMP_GLASS, STEEL, TIMBER, Covering
from ...numerics.arrays import Array
from ...numerics.polylines import mitres
from ..common.course import Course
from ..common.noise import sample_noise
from ..common.row_lines import BUILT, Row

_SUNK = 0.7
"""How far everything reaches into the ground, so that none shows air on a slope."""
_W_BEAM = np.array([0.08 + 0.45j, 0.16 + 0.52j, 0.09 + 0.61j, 0.16 + 0.7j, 0.08 + 0.77j])
_WALL = np.array(
    [
        -0.5 - 1j,
        -0.24 + 1j,
        -0.28 + 1.02j,
        -0.14 + 1.2j,
        0.14 + 1.2j,
        0.28 + 1.02j,
        0.24 + 1j,
        0.5 - 1j,
    ]
)
_HEDGE = np.array([-0.45 - 1j, -0.55 + 0.2j, -0.68 + 0.8j, -0.6 + 1.4j, -0.3 + 1.8j])
_HEDGE = np.concatenate([_HEDGE, -np.conj(_HEDGE[::-1])])
_LAMP_HEIGHT = 3.6
Builder = Callable[[Array, Array, Array], Iterator[Strips]]
"""Takes the posts' places, the steps from them to the row's front, and the ground there."""


def _paint(covering: Covering, *parts: Iterator[Strips]) -> Iterator[Strips]:
    return (strips.paint(covering.name) for each in parts for strips in each)


def _sweep(
    line: Array, front: Array, z: Array, section: Array, scale: float, is_smooth: bool = False
) -> Iterator[Strips]:
    is_right = bool((front[0] / (line[1] - line[0])).imag < 0)
    return sweep_section(line, front, z, section, scale, is_right, is_smooth)


def _build_fence(line: Array, front: Array, z: Array) -> Iterator[Strips]:
    tops = z + 1.3 + 0.03 * sample_noise(line, [(1, 2, 1)])
    rails = (make_box_section(0.02, low, low + 0.13, 0.08) for low in (0.28, 0.66, 1.04))
    posts = build_posts(line, front, (z - _SUNK, tops), (0.06, 0.06), 2)
    return _paint(TIMBER, posts, *(_sweep(line, front, z, each, 2) for each in rails))


def _build_rail(line: Array, front: Array, z: Array) -> Iterator[Strips]:
    beam = np.concatenate([_W_BEAM - 0.02, _W_BEAM[::-1]])
    posts = build_posts(line, front, (z - _SUNK, z + 0.74), (0.05, 0.07), 1)
    return _paint(STEEL, posts, _sweep(line, front, z, beam, 1))


def _build_wall(line: Array, front: Array, z: Array) -> Iterator[Strips]:
    uneven = z + 0.035 * sample_noise(line, [(2, 2.5, 1)])
    return _paint(DRY_STONE, _sweep(line, front, uneven, _WALL, 2.2))


def _build_hedge(line: Array, front: Array, z: Array) -> Iterator[Strips]:
    # Each height of it has its own lumps.
    places = (line[:, None] + 2 * (_HEDGE + 3 * _HEDGE.imag)).ravel()
    lumps = sample_noise(places, [(3, 1.3, 1)]).reshape(len(line), -1)
    swell = 0.09 * lumps + 0.07 * sample_noise(line, [(4, 5, 1)])[:, None]
    section = _HEDGE + swell * np.exp(1j * np.angle(_HEDGE - 0.9j))
    return _paint(HEDGE, _sweep(line, front, z, section, 1.6, is_smooth=True))


def _build_lamps(places: Array, front: Array, z: Array) -> Iterator[Strips]:
    def stack(low: float, high: float, half: float) -> Iterator[Strips]:
        return build_posts(places, front, (z + low, z + high), (half, half), 1)

    top = _LAMP_HEIGHT
    yield from _paint(IRON, stack(-_SUNK, 0.7, 0.11), stack(0.7, top, 0.05))
    yield from _paint(
        IRON, stack(top - 0.04, top + 0.04, 0.17), stack(top + 0.62, top + 0.75, 0.04)
    )
    yield from _paint(
        IRON, stack(top + 0.48, top + 0.55, 0.24), stack(top + 0.55, top + 0.62, 0.14)
    )
    yield from _paint(LAMP_GLASS, stack(top + 0.04, top + 0.48, 0.15))


_BUILDERS: dict[str, Builder] = {
    "fence": _build_fence,
    "rail": _build_rail,
    "wall": _build_wall,
    "hedge": _build_hedge,
}


def build_pieces(row: Row, others: Sequence[Course], ground: Array) -> Iterator[Strips]:
    """Yield a row's parts. `ground` is the height at each of its points, or NaN."""
    spacing = BUILT[row.model].spacing
    if row.model == "lamp":
        at = row.space_evenly(row.spacing or spacing)
        if len(at := at[~row.mark_gaps(at, others, crown=0.5)]):
            places, z = (row.interpolate(each, at) for each in (row.line, ground))
            yield from _build_lamps(places, 1j * row.find_ways(at), z)
        return
    has_posts = row.model in ("fence", "rail")
    for at in row.list_stretches(others, (row.spacing if has_posts else None) or spacing):
        places, z = (row.interpolate(each, at) for each in (row.line, ground))
        yield from _BUILDERS[row.model](places, row.front * mitres(places), z)
