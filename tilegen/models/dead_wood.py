"""Fallen trunks, stumps and driftwood."""

from collections.abc import Callable
from functools import partial

from .kit import Kit


def _build_pole(material: str, length: float, girth: float, sides: int = 7) -> Kit:
    """Return a tapering piece that stands on its thick end."""
    kit, thin = Kit(), 0.62 * girth
    kit.add_drum(material, [(1.25 * girth, 0), (girth, 0.12 * length), (thin, length)], sides)
    kit.add_drum("boards", [(0.01, 0.3 * girth), (1.25 * girth, 0)], sides)
    kit.add_drum("boards", [(thin, length), (0.01, length + thin)], sides)
    return kit


def _build_trunk(material: str, length: float, girth: float, stubs: int, roots: int) -> Kit:
    """Return one that lies along Y, a little sunk, with what is left of its branches and roots."""
    trunk, kit = _build_pole(material, length, girth), Kit()
    for n in range(stubs):
        stub = _build_pole(material, 0.5 + 0.4 * (n % 3), 0.22 * girth, 4)
        trunk.add(stub, (0, 0, length * (0.4 + 0.5 * n / stubs)), 110 + 67 * (n % 3), 52)
    for n in range(roots):
        root = _build_pole(material, girth * (2.4 + n % 3), 0.35 * girth, 4)
        trunk.add(root, (0, 0, 0.6 * girth), 360 * n / roots, 112)
    kit.add(trunk, (0, length / 2, 0.5 * girth), tilt=91)
    return kit


def _build_stump() -> Kit:
    kit = Kit()
    kit.add_drum("bark", [(0.75, -0.5), (0.46, 0.12), (0.37, 0.62)], 8)
    kit.add_drum("boards", [(0.37, 0.62), (0.01, 0.55)], 8)
    kit.add(_build_pole("bark", 0.75, 0.13, 4), (0.2, 0.05, 0.35), tilt=6)
    return kit


def _build_flotsam() -> Kit:
    kit = Kit()
    for n, length in enumerate((2.2, 1.4, 1.8)):
        kit.add(_build_trunk("driftwood", length, 0.07, 1, 0), (0.35 * n - 0.35, 0, 0), 35 * n)
    return kit


DEAD_WOOD: dict[str, tuple[Callable[[], Kit], ...]] = {
    "log": (
        partial(_build_trunk, "bark", 7, 0.3, 4, 7),
        partial(_build_trunk, "bark", 4.2, 0.24, 3, 0),
        _build_stump,
    ),
    "driftwood": (partial(_build_trunk, "driftwood", 4.5, 0.19, 3, 5), _build_flotsam),
}
