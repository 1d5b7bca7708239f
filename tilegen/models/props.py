"""The small things of villages and fields. Each reaches into the ground, for slopes."""

import math
from collections.abc import Callable

import numpy as np

from .kit import Kit
from .wings import build_roof

PIECE_METRES = 2.0
"""The length of a piece of fence or wall, which runs along X."""
_SUNK = -0.6


def _build_drum(material: str, profile: list[tuple[float, float]], sides: int) -> Kit:
    kit = Kit()
    kit.add_drum(material, profile, sides)
    return kit


def _set_askew(piece: Kit) -> Kit:
    """Return it turned a little, or its faces would lie in those of the next where they overlap."""
    kit = Kit()
    kit.add(piece, turn=0.5, tilt=0.6)
    return kit


def _build_well() -> Kit:
    kit = _build_drum("stone", [(0.95, -1), (0.95, 0.8)], 12)
    kit.add_drum("ashlar", [(0.95, 0.8), (1.02, 0.8), (1.02, 0.92), (0.7, 0.92), (0.7, 0.3)], 12)
    kit.add_drum("dark", [(0.7, 0.3), (0.01, 0.3)], 12)
    for x in (-0.86, 0.86):
        kit.add_post("timber", x, 0, 0.07, (0.9, 2.6))
    kit.add(_build_drum("boards", [(0.1, -1.05), (0.1, 1.05)], 6), (0, 0, 1.65), 90, 90)
    kit.add_post("hay", 0, 0, 0.015, (1.2, 1.6))
    kit.add_drum("brown", [(0.01, 0.98), (0.12, 0.98), (0.16, 1.25), (0.01, 1.2)], 8)
    kit.add(build_roof(2, 1.5, 0.7, "shingles", False), (0, 0, 2.15))
    return kit


def _build_cart() -> Kit:
    kit, body, spoke = Kit(), Kit(), Kit()
    wheel = _build_drum("timber", [(0.5, -0.04), (0.6, -0.04), (0.6, 0.04), (0.5, 0.04)], 12)
    wheel.add_drum("timber", [(0.5, 0.04), (0.5, -0.04)], 12)
    spoke.add_box("boards", (-0.52, 0.52), (-0.025, 0.025), (-0.025, 0.025), "nstb")
    for turn in range(0, 180, 36):
        wheel.add(spoke, turn=turn)
    body.add_box("boards", (-0.6, 0.6), (-1, 1), (0.05, 0.13), "nsewtb")
    body.add_box("timber", (-0.8, 0.8), (-0.05, 0.05), (-0.05, 0.05), "nsewtb")
    for x in (-0.6, 0.55):
        body.add_box("blue", (x, x + 0.05), (-1, 1), (0.13, 0.55))
        body.add_box("boards", (0.8 * x, 0.8 * x + 0.06), (-2.6, -1), (0, 0.08), "nsewtb")
    body.add_box("blue", (-0.55, 0.55), (-1, -0.95), (0.13, 0.55))
    for x, y in (-0.25, -0.55), (0.22, -0.45), (0, 0.15):
        sack = [(0.22, 0.13), (0.29, 0.35), (0.2, 0.62), (0.04, 0.7)]
        body.add(_build_drum("hay", sack, 7), (x, y, 0))
    kit.add(body, (0, 0.75, 0.56), tilt=12)
    for x in (-0.74, 0.74):
        kit.add(wheel, (x, 0.75, 0.56), 90, 90)
    return kit


def _build_woodpile() -> Kit:
    kit, lid = Kit(), Kit()
    kit.add_box("logs", (-1.1, 1.1), (-0.3, 0.3), (-0.3, 1.25), "ns")
    kit.add_box("brown", (-1.1, 1.1), (-0.3, 0.3), (-0.3, 1.25), "ewt")
    for x in (-1.15, 1.15):
        kit.add_post("timber", x, 0, 0.05, (_SUNK, 1.45))
    lid.add_box("shingles", (-1.35, 1.35), (-0.55, 0.5), (0, 0.05), "nsewtb")
    kit.add(lid, (0, 0, 1.45), tilt=12)
    return kit


def _build_barrels() -> Kit:
    kit = Kit()
    barrel = _build_drum("brown", [(0.22, -0.25), (0.33, 0.3), (0.33, 0.55), (0.26, 0.9)], 10)
    barrel.add_drum("boards", [(0.26, 0.9), (0.01, 0.87)], 10)
    for z in (0.27, 0.55):
        barrel.add_drum("dark", [(0.338, z), (0.338, z + 0.04)], 10)
    for x, y in (-0.55, 0), (0.12, 0.1):
        kit.add(barrel, (x, y, 0))
    kit.add_box("boards", (0.5, 1), (-0.3, 0.25), (-0.25, 0.45))
    return kit


def _build_bench() -> Kit:
    kit = Kit()
    kit.add_box("boards", (-0.85, 0.85), (-0.22, 0.2), (0.42, 0.48), "nsewtb")
    kit.add_box("boards", (-0.85, 0.85), (0.16, 0.2), (0.66, 0.88), "nsewtb")
    for x in (-0.7, 0.7):
        kit.add_post("timber", x, -0.15, 0.04, (_SUNK, 0.42))
        kit.add_post("timber", x, 0.24, 0.04, (_SUNK, 0.9))
    return kit


def _build_haystack() -> Kit:
    profile = [(1.35, _SUNK), (1.55, 0.7), (1.45, 1.5), (0.95, 2.4), (0.35, 2.95), (0.02, 3.1)]
    kit = _build_drum("hay", profile, 12)
    kit.add_post("timber", 0, 0, 0.04, (3, 3.7))
    return kit


def _build_washing() -> Kit:
    kit = Kit()
    for x in (-2.1, 2.1):
        kit.add_post("boards", x, 0, 0.04, (_SUNK, 1.95))
    kit.add_box("hay", (-2.1, 2.1), (-0.008, 0.008), (1.84, 1.856), "nstb")
    for x, width, drop, cloth in (-1.7, 1.3, 1.1, "linen"), (-0.2, 0.6, 0.75, "rose"):
        kit.add_box(cloth, (x, x + width), (-0.015, 0.015), (1.86 - drop, 1.86))
    kit.add_box("linen", (0.6, 1.6), (-0.015, 0.015), (0.95, 1.86))
    return kit


def _build_cabbages() -> Kit:
    kit = Kit()
    for n, x in enumerate(np.linspace(-1.2, 1.2, 6).tolist()):
        size = 0.2 + 0.04 * math.sin(5 * n)
        profile = [(0.05, -0.2), (1.3 * size, 0.16), (0.7 * size, 0.15), (0.6 * size, 1.4 * size)]
        head = _build_drum("leaves", [*profile, (0.01, 1.6 * size)], 6)
        kit.add(head, (x, 0.04 * math.cos(3 * n), 0), 25 * n)
    return kit


def _build_graves() -> Kit:
    kit = Kit()
    for n, x in enumerate((-1.2, 0, 1.2)):
        stone, top = Kit(), 0.75 + 0.12 * n
        half = 0.07 if n == 1 else 0.27
        stone.add_box("ashlar", (-half, half), (-0.05, 0.05), (_SUNK, top))
        head = (top - 0.32, top - 0.18) if n == 1 else (top, top + 0.08)
        reach = 0.28 if n == 1 else 0.18
        stone.add_box("ashlar", (-reach, reach), (-0.045, 0.045), head, "nsewtb")
        kit.add(stone, (x, 0.1 * (n - 1), 0), 7 * n - 5, 5 - 6 * n)
    return kit


def _build_stall() -> Kit:
    kit, awning = Kit(), Kit()
    kit.add_box("boards", (-1.2, 1.2), (-0.7, 0.2), (-0.3, 0.85))
    for n, goods in enumerate(("leaves", "hay", "tiles")):
        kit.add_box(goods, (0.75 * n - 1.05, 0.75 * n - 0.45), (-0.6, 0), (0.85, 1.02))
    for x, y in np.ndindex(2, 2):
        kit.add_post("timber", 2.4 * x - 1.2, 1.5 * y - 0.75, 0.04, (_SUNK, 2.05 + 0.38 * y))
    for n in range(7):
        stripe = 0.4 * n - 1.4, 0.4 * n - 1
        awning.add_box("linen" if n % 2 else "red_boards", stripe, (-1.1, 1), (0, 0.02), "stb")
    kit.add(awning, (0, 0, 2.25), tilt=14)
    return kit


def _build_pickets() -> Kit:
    kit = Kit()
    kit.add_post("timber", -0.95, 0.06, 0.05, (_SUNK, 1.05))
    for z in (0.25, 0.72):
        kit.add_box("timber", (-1, 1), (0.01, 0.05), (z, z + 0.07), "nst")
    for n in range(11):
        x, top = 2 * n / 11 - 0.96, 0.98 + 0.035 * math.sin(7 * n)
        kit.add_box("boards", (x, x + 0.095), (-0.01, 0.01), (-0.25, top), "nsew")
    return kit


def _build_rails() -> Kit:
    kit = Kit()
    for x in (-0.98, 0.98):
        kit.add_post("boards", x, 0, 0.055, (_SUNK, 1.15 + 0.03 * x))
    for z in (0.42, 0.86):
        kit.add_box("boards", (-1, 1), (-0.025, 0.025), (z, z + 0.11), "nstb")
    return _set_askew(kit)


def _build_wall() -> Kit:
    kit = Kit()
    kit.add_box("stone", (-1.04, 1.04), (-0.24, 0.24), (-1.6, 0.85), "nsew")
    for n in range(5):
        x, half = 0.42 * n - 1.05, 0.28 + 0.02 * math.cos(4 * n)
        top = 0.98 + 0.035 * math.sin(9 * n)
        kit.add_box("stone", (x, x + 0.41), (-half, half), (0.85, top), "nsewtb")
    return _set_askew(kit)


def _build_gate() -> Kit:
    """Return a field gate that hangs on a post at its west end."""
    kit = Kit()
    kit.add_post("timber", -1.5, 0, 0.11, (_SUNK, 1.5))
    for z in (0.2, 0.42, 0.66, 0.92, 1.18):
        kit.add_box("boards", (-1.4, 1.4), (-0.02, 0.02), (z, z + 0.09), "nstb")
    for x in (-1.33, 0, 1.36):
        kit.add_post("boards", x, 0, 0.04, (0.15, 1.32))
    return kit


PROPS: dict[str, Callable[[], Kit]] = {
    "well": _build_well,
    "cart": _build_cart,
    "woodpile": _build_woodpile,
    "barrels": _build_barrels,
    "bench": _build_bench,
    "haystack": _build_haystack,
    "washing": _build_washing,
    "cabbages": _build_cabbages,
    "graves": _build_graves,
    "stall": _build_stall,
    "pickets": _build_pickets,
    "rails": _build_rails,
    "stonework": _build_wall,
    "gate": _build_gate,
}
