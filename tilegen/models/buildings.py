"""Houses, inns, chapels, barns and sheds. Each stands on the middle of its footprint."""

from functools import cache
from typing import NamedTuple

from .kit import Kit
from .wings import FLOOR, PLINTH_METRES, Look, Wing, build_gable, build_roof, build_wing


class Design(NamedTuple):
    wing: Wing
    look: Look
    extras: str = ""
    """Words for what is added to it: see `_EXTRAS`."""


class Footprint(NamedTuple):
    """Metres along its front and from front to back, and of its door from the front's middle."""

    length: float
    depth: float
    door: float = 0


_Annexes = list[tuple[Wing, tuple[float, float, float], float]]


def _add_chimneys(kit: Kit, wing: Wing, look: Look, is_full: bool) -> None:
    ridge, material = wing.measure_ridge(look), "stone" if look.wall == "stone" else "brick"
    reach = wing.length / 2 - (0.42 * wing.depth + 0.3 if wing.is_hipped else 0.6)
    for x in (reach, -reach)[: 1 + (wing.length > 10)]:
        kit.add_box(material, (x - 0.32, x + 0.32), (-0.45, 0.45), (ridge - 1, ridge + 1.35))
        if is_full:
            cap = x - 0.39, x + 0.39
            kit.add_box("ashlar", cap, (-0.52, 0.52), (ridge + 1.35, ridge + 1.47), "nsewtb")
            for y in (-0.22, 0.22):
                kit.add_post("dark", x, y, 0.11, (ridge + 1.4, ridge + 1.8))


def _add_dormers(kit: Kit, wing: Wing, look: Look, is_full: bool) -> None:
    dormer, pitch = Kit(), look.pitch
    dormer.add_box(look.wall, (-0.65, 0.65), (0, 2), (0, 1.3), "sew")
    dormer.add_front("window", (-0.42, 0.42), -0.03, (0.35, 1.22))
    dormer.add(build_gable(0.65, 0.65 * pitch, look.wall), (0, 0, 1.3))
    dormer.add(build_roof(2.2, 1.3, pitch, look.roof, False), (0, 1, 1.3), 90)
    for x in (-wing.length / 4, wing.length / 4):
        kit.add(dormer, (x, 0.35 - wing.depth / 2, wing.eaves + 0.35 * pitch))


def _add_porch(kit: Kit, wing: Wing, look: Look, is_full: bool) -> None:
    """Add a hood on brackets over the door."""
    if is_full:
        hood, side = Kit(), wing.door_side or 0
        hood.add(build_roof(0.9, 1.6, 0.6, look.roof, False), (0, -0.45, FLOOR + 2.3), 90)
        for x in (-0.78, 0.7):
            hood.add_box("timber", (x, x + 0.08), (-0.85, 0), (FLOOR + 2.15, FLOOR + 2.27), "sewb")
        at = (wing.length / 2, wing.door_bay, 0) if side else (wing.door_bay, -wing.depth / 2, 0)
        kit.add(hood, at, 90 * side)


def _add_sign(kit: Kit, wing: Wing, look: Look, is_full: bool) -> None:
    x, y = wing.length / 2 - 0.25, -wing.depth / 2
    kit.add_box("dark", (x - 0.03, x + 0.03), (y - 1.6, y), (3.6, 3.66), "sewtb")
    kit.add_box(look.paint, (x - 0.03, x + 0.03), (y - 1.55, y - 0.6), (2.7, 3.55), "nsewtb")
    kit.add_box("hay", (x - 0.04, x + 0.04), (y - 1.3, y - 0.85), (2.9, 3.35), "ew")


_EXTRAS = {
    "chimney": _add_chimneys,
    "dormers": _add_dormers,
    "porch": _add_porch,
    "sign": _add_sign,
}


def _plan_annexes(wing: Wing, extras: list[str]) -> tuple[Wing, _Annexes]:
    """Return the wing with the walls blind that its annexes hide, and those with their places."""
    x, y, annexes = wing.length / 2, wing.depth / 2, _Annexes()
    if "end" in extras:
        low = Wing(3.6, wing.depth - 1.4, door_side=None, storey=2.3, blind=((1, -9, 9),))
        annexes.append((low, (-x - 1.7, 0.3, 0), 0))
        wing = wing._replace(blind=((3, -9, 9),))
    if "rear" in extras:
        within = (3, -9, 9), (0, -9, -1), (2, 1, 9)
        rear = Wing(4.4 + y, 4.4, door_side=None, storey=2.5, blind=within)
        annexes.append((rear, (x - 2.5, y / 2 + 2.2, 0), 90))
        wing = wing._replace(blind=(*wing.blind, (2, -x, 4.7 - x)))
    if "tower" in extras or "spire" in extras:
        pitch = 3.6 if "spire" in extras else 0.9
        tower = Wing(4.4, 4.4, 4, True, 1, (1.6, 2.7), (0.6, 1.5), 3.4, pitch)
        annexes.append((tower, (x + 2, 0, 0), 0))
        wing = wing._replace(blind=((1, -9, 9),), door_side=None)
    return wing, annexes


@cache
def _assemble(design: Design, is_full: bool) -> tuple[Kit, Footprint]:
    extras, kit, turned = design.extras.split(), Kit(), Kit()
    wing, annexes = _plan_annexes(design.wing, extras)
    kit.add(build_wing(wing, design.look, is_full))
    for annex, at, turn in annexes:
        kit.add(build_wing(annex, design.look._replace(is_timbered=False), is_full), at, turn)
    for name in (name for name in extras if name in _EXTRAS):
        _EXTRAS[name](kit, wing, design.look, is_full)
    turned.add(kit, turn=-90 * (design.wing.door_side or 0))
    points = turned.corners.reshape(-1, 3)
    feet = points[points[:, 2] < 0.01 - PLINTH_METRES]
    (west, south, _), (east, north, _) = feet.min(axis=0).tolist(), feet.max(axis=0).tolist()
    middle, centred = (west + east) / 2, Kit()
    centred.add(turned, (-middle, -(south + north) / 2, 0))
    door = wing.door_bay * (wing.door_side is not None) - middle
    return centred, Footprint(east - west, north - south, door)


def build_building(design: Design, is_full: bool) -> Kit:
    return _assemble(design, is_full)[0]


def measure_building(design: Design) -> Footprint:
    return _assemble(design, False)[1]


_LOW, _TALL = Wing(8.4, 5.4), Wing(8, 6, 2)
_GABLED, _LONG = Wing(8.5, 5.6, 2, door_side=1), Wing(11, 5.6, storey=2.9)
_NAVE = Wing(11, 6.8, door_side=1, window=(0.9, 2.6), storey=5.2)
_BARN = Wing(11, 6.6, door=(3.2, 3.2), window=None, storey=3.8)
_SHED = Wing(3.6, 2.6, door=(1, 1.75), window=None, storey=2, pitch=0.6)
DESIGNS = {
    "house": (
        Design(_LOW, Look("white", "tiles", "green", True), "chimney dormers"),
        Design(_TALL, Look("cream", "tiles", "brown", True), "chimney porch"),
        Design(_LOW, Look("stone", "slates", "blue"), "chimney rear porch"),
        Design(_LOW._replace(is_hipped=True), Look("white", "thatch", "brown"), "chimney"),
        Design(_GABLED, Look("white", "tiles", "brown", is_timbered=True), "chimney"),
        Design(_GABLED, Look("rose", "slates", "green", True), "chimney porch"),
        Design(_TALL, Look("brick", "slates", "green"), "chimney end porch"),
        Design(_TALL, Look("ochre", "shingles", "brown", is_timbered=True), "chimney rear"),
        Design(_LONG, Look("stone", "thatch", "green"), "chimney"),
        Design(_LONG, Look("ochre", "tiles", "blue", True), "chimney dormers"),
        Design(Wing(7, 5.2), Look("cream", "thatch", "brown", is_timbered=True), "chimney end"),
        Design(Wing(7.6, 5, door_side=1), Look("red_boards", "shingles", "green"), "chimney porch"),
        Design(Wing(10.2, 6.4, 2, True), Look("white", "slates", "blue", True), "chimney porch"),
        Design(Wing(6.4, 6, 2), Look("stone", "tiles", "brown", True), "chimney"),
        Design(Wing(8, 5.4, door_side=1), Look("brick", "tiles", "blue"), "chimney porch"),
        Design(Wing(7.4, 5.4), Look("rose", "shingles", "brown"), "chimney end dormers"),
    ),
    "inn": (
        Design(
            Wing(13, 7, 2),
            Look("white", "tiles", "green", is_timbered=True),
            "chimney dormers rear sign",
        ),
    ),
    "chapel": (
        Design(_NAVE, Look("stone", "slates", "brown"), "spire"),
        Design(_NAVE, Look("white", "tiles", "brown"), "tower"),
    ),
    "barn": (
        Design(_BARN, Look("boards", "tiles", "brown")),
        Design(_BARN._replace(length=9, door_side=1), Look("red_boards", "shingles", "brown")),
        Design(_BARN._replace(is_hipped=True), Look("stone", "thatch", "brown")),
    ),
    "shed": (
        Design(_SHED, Look("boards", "shingles", "brown")),
        Design(_SHED._replace(door_side=1), Look("stone", "tiles", "green")),
    ),
}
"""A stored village names these by their order, so a new one goes last."""
