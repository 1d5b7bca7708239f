"""Drawn features. To add a kind, write a file like `pad.py` and list it here.

A feature goes through three steps, which `common/contract.py` describes:

1. `planning.py` turns it into a course, a line with heights, on the base ground.
2. `grading.py` finds how far the course raises or lowers the ground that is under it now.
3. `checking.py` measures its promise on the finished ground.

The base is the ground before variants and erosion. So those never move a road: only its grading is
done again. That rise is stored apart from the ground, so removing a road gives the ground back
exactly. Places are complex numbers, x + iy, in metres in the terrain's space.
"""

from ..project.feature_settings import KIND_SYNTAX
from . import area, cave, cliff, estate, hole, pad, ridge, river, road, row, stamp, village
from .common.contract import BuiltKind, Kind, PlayKind
from .play import boundary, marker, route, sight

_MODULES = stamp, ridge, cliff, area, river, pad, road, cave, hole, row
_PLAY_MODULES = marker, route, sight, boundary
KINDS: dict[str, Kind | PlayKind] = {e.KIND.name: e.KIND for e in (*_MODULES, *_PLAY_MODULES)}
"""Features are laid in this order, so a road crosses all that shape the ground."""
GROWN_KINDS = {each.KIND.name: each.KIND for each in (village, estate)}
ALL_KINDS: dict[str, BuiltKind] = {**KINDS, **GROWN_KINDS}
KIND_SYNTAX.update(ALL_KINDS)

_OPENINGS = "cave", "hole"
MENU_ORDER = sorted(
    (each.KIND for each in _MODULES),
    key=lambda k: (k.name not in _OPENINGS, not k.shape.is_closed, k.shape.is_smooth),
)[::-1] + [each.KIND for each in _PLAY_MODULES]
"""As menus and the manual list them: lines, outlines, openings and play, the topmost first."""
MESH_COVERINGS = {
    name: each for kind in ALL_KINDS.values() for name, each in kind.coverings.items()
}
"""The usual picture on each mesh that features make, by the mesh's name."""
