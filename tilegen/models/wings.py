"""One block of a building: its plinth, its walls with their openings, and its roof."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .kit import Kit, Span

FLOOR, PLINTH_METRES = 0.3, 4.0
"""How far a floor lies over the origin, and how far the masonry reaches under it."""
_BAY, _REVEAL, _PROUD, _JETTY = 2.5, 0.2, 0.06, 0.3
"""Metres: of wall to each window, into an opening, of a plinth, and of a timbered upper storey."""
_BEAM, _TIP = 0.09, 0.01
"""Half the width of a beam, and of the end of a face that comes to a point."""


class Look(NamedTuple):
    """Names of `MATERIALS`."""

    wall: str
    roof: str
    paint: str
    has_shutters: bool = False
    is_timbered: bool = False

    @property
    def pitch(self) -> float:
        return {"thatch": 1.15, "slates": 0.8}.get(self.roof, 0.92)

    @property
    def trim(self) -> str:
        return "ashlar" if self.wall in ("stone", "brick") else "timber"


class Wing(NamedTuple):
    """Its ridge runs along X. Its sides are numbered from the south, by the east."""

    length: float
    depth: float
    storeys: int = 1
    is_hipped: bool = False
    door_side: int | None = 0
    door: Span = 1.1, 2.05
    window: Span | None = 0.95, 1.2
    """Each is a width and a height."""
    storey: float = 2.7
    pitch: float | None = None
    blind: tuple[tuple[int, float, float], ...] = ()
    """Each side against which something stands, and the stretch of it."""

    @property
    def eaves(self) -> float:
        return FLOOR + self.storeys * self.storey

    def measure_ridge(self, look: Look) -> float:
        return self.eaves + (self.pitch or look.pitch) * self.depth / 2

    def list_bays(self, side: int) -> list[float]:
        length = (self.length, self.depth)[side % 2]
        count = max(round(length / _BAY - 0.3 * (side != self.door_side)), 1)
        count = 1 if self.storeys > 3 else count  # a tower
        return [(n + 0.5) * length / count - length / 2 for n in range(count)]

    @property
    def door_bay(self) -> float:
        bays = self.list_bays(self.door_side or 0)
        return bays[len(bays) // 2] if self.window and self.door[0] < 1.5 else 0


class _Opening(NamedTuple):
    x: Span
    z: Span
    is_door: bool


def _list_openings(wing: Wing, side: int, storey: int) -> Iterator[_Opening]:
    foot, has_door = FLOOR + storey * wing.storey, side == wing.door_side and not storey
    if has_door:
        half, height = wing.door[0] / 2, wing.door[1]
        yield _Opening((wing.door_bay - half, wing.door_bay + half), (foot, foot + height), True)
    for x in wing.list_bays(side):
        is_hidden = any(side == own and a - 1 < x < b + 1 for own, a, b in wing.blind)
        is_by_door = has_door and abs(x - wing.door_bay) < wing.door[0] / 2 + 1
        if wing.window and not (is_hidden or is_by_door):
            half, sill = wing.window[0] / 2, foot + 0.32 * wing.storey
            yield _Opening((x - half, x + half), (sill, sill + wing.window[1]), False)


def add_opening(kit: Kit, look: Look, x: Span, z: Span, is_door: bool, is_full: bool) -> None:
    """Add a door or a window in a wall at y = 0, which must have a gap there if it `is_full`."""
    (left, right), (sill, head), pane = x, z, look.paint if is_door else "window"
    kit.add_front(pane, x, _REVEAL if is_full else -0.08, z)
    if look.has_shutters and not is_door:
        for start in (left - 0.46, right + 0.02):
            sides = "sewt" if is_full else "s"
            kit.add_box(look.paint, (start, start + 0.44), (-0.07, 0), z, sides)
    if is_full:
        kit.add_box(look.wall, (left, left), (0, _REVEAL), z, "e")
        kit.add_box(look.wall, (right, right), (0, _REVEAL), z, "w")
        wider = left - 0.12, right + 0.12
        kit.add_box(look.trim, wider, (-0.04, _REVEAL), (head, head + 0.17), "sewtb")
        if not is_door:
            kit.add_box(look.trim, wider, (-0.1, _REVEAL), (sill - 0.08, sill), "sewtb")
    for step in range(4 * (is_door and is_full)):
        top, out = sill - 0.17 * step, (-0.3 - 0.24 * step, _REVEAL)
        wider = left - 0.2 - 0.01 * step, right + 0.2 + 0.01 * step
        kit.add_box("ashlar", wider, out, (top - 1.2, top + 0.001), "sewt")


def _add_framing(kit: Kit, half: float, z: Span, openings: Sequence[_Opening]) -> None:
    """Add half-timbering: plates, posts beside the openings, and braces in the wide panels."""
    for height in (z[0] + _BEAM, z[1] - _BEAM):
        kit.add_box("timber", (-half, half), (-0.05, 0), (height - _BEAM, height + _BEAM), "stb")
    posts = [-half + _BEAM, *(e for o in openings for e in (o.x[0] - _BEAM, o.x[1] + _BEAM))]
    posts.append(half - _BEAM)
    for x in posts:
        kit.add_box("timber", (x - _BEAM, x + _BEAM), (-0.04, 0), z, "sew")
    for start, end in zip(posts[::2], posts[1::2], strict=True):
        a, b = (start, end) if start + end < 0 else (end, start)
        low, high = z[0] + _BEAM, z[1] - _BEAM
        foot, head = ((x - _BEAM, x + _BEAM) for x in (a, b))
        corners = (foot[0], low), (foot[1], low), (head[1], high), (head[0], high)
        kit.add_face("timber", *((x, -0.03, height) for x, height in corners))


def _build_storey(wing: Wing, look: Look, side: int, storey: int, half: float, full: bool) -> Kit:
    kit, z = Kit(), (FLOOR + storey * wing.storey, FLOOR + (storey + 1) * wing.storey)
    openings, start = sorted(_list_openings(wing, side, storey)), -half
    is_framed = look.is_timbered and storey >= wing.storeys // 2
    look = look._replace(wall="stone") if look.is_timbered and not is_framed else look
    for x, (sill, head), is_door in openings:
        add_opening(kit, look, x, (sill, head), is_door, full)
        if full:
            kit.add_front(look.wall, (start, start := x[0]), 0, z)
            for part in (part for part in ((z[0], sill), (head, z[1])) if part[0] < part[1]):
                kit.add_front(look.wall, x, 0, part)
            start = x[1]
    kit.add_front(look.wall, (start, half), 0, z)
    if is_framed and full:
        _add_framing(kit, half, z, openings)
    return kit


def build_roof(length: float, depth: float, pitch: float, cover: str, is_hipped: bool) -> Kit:
    """Return a slab with eaves and a ridge, over walls that end at z = 0."""
    kit, half, is_thatch = Kit(), Kit(), cover == "thatch"
    out, thick = min(0.5, depth / 7, 0.6 / pitch), 0.42 if is_thatch else 0.16
    x, y, low, top = length / 2 + 0.8 * out, depth / 2 + out, -out * pitch, depth / 2 * pitch
    ridge, edge = max(x - 0.8 * y, _TIP) if is_hipped else x, cover if is_thatch else "timber"
    tip = _TIP / 2
    slopes = [[(-x, -y, low), (x, -y, low), (ridge, -tip, top), (-ridge, -tip, top)]]
    if is_hipped:
        slopes.append([(x, -y, low), (x, y, low), (ridge, tip, top), (ridge, -tip, top)])
    for under in slopes:
        over = [(a, b, c + thick) for a, b, c in under]
        half.add_face(cover, *over)
        half.add_face("boards", *under[::-1])
        for n in (0,) if is_hipped else (0, 1, 3):
            half.add_face(edge, under[n], under[(n + 1) % 4], over[(n + 1) % 4], over[n])
    cap, crest = 0.55 if is_thatch else 0.16, top + thick + 0.07
    skirt = [(e * (ridge + 0.03), -cap, crest - cap * pitch) for e in (-1, 1)]
    half.add_face(edge if is_thatch else cover, *skirt, (ridge, 0, crest), (-ridge, 0, crest))
    for turn in (0, 180):
        kit.add(half, turn=turn)
    return kit


def build_gable(half: float, height: float, material: str) -> Kit:
    kit = Kit()
    kit.add_face(material, (-half, 0, 0), (half, 0, 0), (_TIP, 0, height), (-_TIP, 0, height))
    return kit


def build_wing(wing: Wing, look: Look, is_full: bool) -> Kit:
    """Return it with its middle over the origin."""
    kit, x, y = Kit(), wing.length / 2, wing.depth / 2
    across, along = (-x - _PROUD, x + _PROUD), (-y - _PROUD, y + _PROUD)
    kit.add_box("stone", across, along, (-PLINTH_METRES, FLOOR))
    for storey in range(wing.storeys):
        if look.is_timbered and storey == 1:  # it juts out over the one below
            y += _JETTY
            kit.add_box("timber", (-x, x), (-y, y), (FLOOR + wing.storey,) * 2, "b")
        for side, at in enumerate(((0.0, -y), (x, 0.0), (0.0, y), (-x, 0.0))):
            wall = _build_storey(wing, look, side, storey, (x, y)[side % 2], is_full)
            kit.add(wall, (*at, 0), 90 * side)
    pitch = wing.pitch or look.pitch
    kit.add(build_roof(2 * x, 2 * y, pitch, look.roof, wing.is_hipped), (0, 0, wing.eaves))
    if not wing.is_hipped:
        gable = build_gable(y, y * pitch, "boards" if look.is_timbered else look.wall)
        if wing.window and y * pitch > 2.3:
            gable.add_front("window", (-0.35, 0.35), -0.04, (0.5, 1.35))
            gable.add_box(look.trim, (-0.45, 0.45), (-0.1, 0), (0.42, 0.5), "st")
        for end in (-1, 1):
            kit.add(gable, (end * x, 0, wing.eaves), 90 * end)
    return kit
