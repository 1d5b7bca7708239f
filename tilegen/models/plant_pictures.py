"""The pictures of leaves, needles and bark. All constants are our own, tuned by eye.

Places are x + iy in pixels from the top left, and colours are sRGB. Whatever lies left of
`LEAVES_END` in a picture is foliage.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur
from ..project.climates import AUTUMN, SUMMER, WINTER
from ..project.colors import Color
from ..surfaces.patterns import clouds
from .shape import Cell

LEAVES_END = 0.75
SNOW_FROM = 0.4
"""The linear blue from which foliage is snow, and takes no plant's own hue."""
_WIDTH, _HEIGHT = 1024, 512
SPRUCE, FIR = (0, 0, 0.25, 1), (0.25, 0, 0.25, 1)
PINE, PINE_MASS = (0.5, 0, 0.25, 0.5), (0.5, 0.5, 0.25, 0.5)
OAK, BEECH, BIRCH = ((left, 0, 0.25, 0.5) for left in (0, 0.25, 0.5))
DARK_MASS, PALE_MASS, SAGE = ((left, 0.5, 0.25, 0.5) for left in (0, 0.25, 0.5))
FROND, PADDLE = (0, 0, 0.1875, 1), (0.1875, 0, 0.125, 1)
BLADE, REEDS = (0.3125, 0, 0.0625, 1), (0.375, 0, 0.125, 1)
GLOSSY, GLOSSY_MASS = PINE, PINE_MASS
ROUGH_BARK, PALE_BARK = (0.75, 0, 0.125, 1), (0.875, 0, 0.125, 1)
"""The pale one is the pine's among needles, the birch's among leaves, and smooth among fronds."""
_TWIG, _SNOW = (70, 58, 44), (234, 238, 232)
_LEAF_COLORS: dict[str, tuple[Color, ...]] = {
    SUMMER: ((78, 96, 48), (86, 106, 52), (98, 118, 56), (81, 100, 50), (96, 115, 57)),
    AUTUMN: ((126, 102, 44), (150, 94, 42), (178, 150, 56), (138, 100, 46), (172, 146, 56)),
    WINTER: ((82, 78, 64), (86, 80, 66), (92, 82, 68), (84, 80, 66), (94, 88, 72)),
}
"""Of oak, beech and birch, and of the dark and the pale mass. In winter they are of twigs."""
Shoots = tuple[Array, Array]
"""Where each starts, and the way from there to its tip."""


class _Canvas:
    """One cell of a picture. It starts clear but of the leaves' colour, so that edges stay so."""

    def __init__(self, rng: Generator, cell: Cell, color: Color) -> None:
        self.rng, self.cell, self.color = rng, cell, color
        self.pixels = np.empty((int(cell[3] * _HEIGHT), int(cell[2] * _WIDTH), 4), np.uint8)
        self._packed = self.pixels.reshape(-1).view(np.uint32)
        self._packed[:] = np.array([*color, 0], np.uint8).view(np.uint32)

    def draw(self, shoots: Shoots, width: float, colors: Array, lobes: float | None = None) -> None:
        """Draw lines, or leaves if `lobes` is given. One that would be cut off is left out."""
        rows, columns, _ = self.pixels.shape
        ends, edge = np.stack([shoots[0], shoots[0] + shoots[1]]), width / 2 + 1
        fits = (abs(ends.real - columns / 2) < columns / 2 - edge).all(axis=0)
        fits &= (abs(ends.imag - rows / 2) < rows / 2 - edge).all(axis=0)
        start, way = (each[fits, None].astype(np.complex64) for each in shoots)
        t = np.linspace(0, 1, int(1.35 * abs(way).max()) + 2)[:, None]
        side = np.linspace(-0.5, 0.5, int(1.35 * width) + 1) if width > 1 else np.zeros(1)
        half = 1 - 0.5 * t
        if lobes is not None:
            half = np.sin(np.pi * t**0.85) ** 0.7 * (1 - lobes * np.sin(13 * t) ** 2)
        places = start + way * (t + 0 * side).ravel().astype(np.float32)
        places += 1j * way / abs(way) * (half * side * width).ravel().astype(np.float32)
        # A leaf is folded along its rib, and paler towards its tip.
        tone = ((side > 0) + 2 * (t > 0.45)).ravel()
        own = np.broadcast_to(colors, (len(fits), 3))[fits, None]
        tones = np.full((len(own), 4, 4), 255, np.uint8)
        tones[..., :3] = (own * [[0.9], [1], [0.97], [1.07]]).clip(0, 255)
        where = places.imag.astype(np.int32) * columns + places.real.astype(np.int32)
        self._packed[where] = tones.view(np.uint32)[..., 0].take(tone, axis=1)

    def greens(self, light: Array) -> Array:
        """Return a colour about the canvas's own for each brightness. Lighter ones are yellower."""
        gain = light * np.exp(0.1 * self.rng.standard_normal(len(light)))
        return self.color * gain[:, None] ** (1.15, 1, 0.7)

    def sprout(
        self, shoots: Shoots, count: int, angle: float, length: Array | float, first: float = 0.15
    ) -> Shoots:
        """Return `count` shoots from each of these, to left and right in turn."""
        start, way = (each[:, None] for each in shoots)
        size = len(start), count
        along = first + (1 - first) * (np.arange(count) + self.rng.random(size)) / count
        turn = angle * (-1) ** np.arange(count) * (1.15 - 0.55 * along**3)
        turn = np.exp(1j * (turn + self.rng.normal(0, 0.16, size)))
        ways = way / abs(way) * turn * length * self.rng.uniform(0.7, 1.1, size)
        return (start + way * along).ravel(), ways.ravel()

    def stem(self, share: float) -> Shoots:
        rows, columns, _ = self.pixels.shape
        return np.array([columns / 2 + 1j * (rows - 4)]), np.array([-1j * share * rows])


def _joined(*shoots: Shoots) -> Shoots:
    return np.concatenate([each[0] for each in shoots]), np.concatenate([e[1] for e in shoots])


def _spray(canvas: _Canvas, leaf: float, width: float, lobes: float, each: int) -> _Canvas:
    """Draw a forked twig in leaf."""
    stem = canvas.stem(0.72)
    sides = canvas.sprout(stem, 9, 0.9, np.array([90, 105, 110, 110, 105, 95, 85, 70, 60]), 0.08)
    twigs = canvas.sprout(sides, 4, 0.85, 42, 0.15)
    canvas.draw(stem, 3, np.array(_TWIG))
    canvas.draw(_joined(sides, twigs), 1.6, np.array(_TWIG))
    leaves = _joined(*(canvas.sprout(own, each, 0.9, leaf, 0.3) for own in (sides, twigs)))
    order = canvas.rng.permutation(count := len(leaves[0]))
    colors = canvas.greens(np.linspace(0.82, 1.14, count))
    canvas.draw((leaves[0][order], leaves[1][order]), width, colors, lobes)
    return canvas


def _mass(canvas: _Canvas) -> _Canvas:
    """Draw a whole bough as it looks from afar: tufts of small leaves, with a ragged edge."""
    rng, tufts, each = canvas.rng, 46, 60
    middles = 104 * np.sqrt(np.arange(tufts) / tufts) * np.exp(2.4j * np.arange(tufts))
    middles += rng.normal(0, 7, (tufts, 2)) @ (1, 1j)
    off = 21 * rng.random((tufts, each)) ** 0.6 * np.exp(6.283j * rng.random((tufts, each)))
    light = rng.uniform(0.84, 1.1, (tufts, 1)) - off.imag / 130
    starts = (middles[:, None] + off + 128 + 128j).ravel()
    ways = 7 * np.exp(6.283j * rng.random(off.size))
    canvas.draw((starts, ways), 4, canvas.greens(light.ravel()), 0)
    return canvas


def _bare_spray(canvas: _Canvas) -> _Canvas:
    stem = canvas.stem(0.8)
    sides = canvas.sprout(stem, 7, 0.7, np.linspace(120, 60, 7), 0.08)
    twigs = canvas.sprout(sides, 4, 0.6, 44, 0.2)
    for shoots, width in (stem, 3.5), (sides, 2.2), (twigs, 1.2):
        canvas.draw(shoots, width, np.array(canvas.color))
    canvas.draw(canvas.sprout(twigs, 2, 0.6, 18, 0.3), 1, 1.2 * np.array(canvas.color))
    return canvas


def _bare_mass(canvas: _Canvas) -> _Canvas:
    """Draw a whole bough without its leaves, as it looks from afar."""
    ways = canvas.rng.uniform(70, 100, 7) * np.exp(1j * np.linspace(-3.5, 0.4, 7))
    limbs = np.full(7, 128 + 165j), ways
    twigs = canvas.sprout(limbs, 6, 0.6, 36, 0.25)
    for shoots, width in (limbs, 3), (twigs, 1.6), (canvas.sprout(twigs, 3, 0.6, 16, 0.3), 1):
        canvas.draw(shoots, width, np.array(canvas.color))
    return canvas


def _frond(canvas: _Canvas) -> _Canvas:
    rib, t = canvas.stem(0.93), np.linspace(0, 1, 110)
    leaflets = canvas.sprout(rib, 110, 1.0, 104 * np.minimum(0.55 + 2.2 * t, 1.35 - t), 0.13)
    canvas.draw(leaflets, 7.5, canvas.greens(np.linspace(0.9, 1.15, 110)), 0)
    canvas.draw(rib, 5, 1.3 * np.array(canvas.color))
    return canvas


def _paddle(canvas: _Canvas) -> _Canvas:
    """Draw a banana's leaf, which the wind has torn along its veins."""
    t = np.linspace(0, 1, 170)
    is_whole = canvas.rng.random((2, len(t))) > 0.07
    veins = 60 * np.sin(np.pi * (0.03 + 0.95 * t)) ** 0.35 * np.exp([[-0.25j], [-2.89j]])
    starts, light = np.tile(64 + 1j * (440 - 420 * t), (2, 1)), np.ones(is_whole.sum())
    canvas.draw((starts[is_whole], veins[is_whole]), 5.5, (canvas.greens(light) + canvas.color) / 2)
    canvas.draw((np.array([64 + 505j]), np.array([-480j])), 8, 1.25 * np.array(canvas.color))
    return canvas


def _blade(canvas: _Canvas) -> _Canvas:
    canvas.draw((np.array([32 + 480j]), np.array([-448j])), 56, np.array(canvas.color), 0)
    canvas.draw((np.array([32 + 490j]), np.array([-150j])), 36, 0.9 * np.array(canvas.color))
    return canvas


def _reeds(canvas: _Canvas) -> _Canvas:
    rng, count = canvas.rng, 15
    stems = (
        rng.uniform(30, 98, count) + 508j,
        rng.normal(0, 12, count) - 1j * rng.uniform(280, 455, count),
    )
    canvas.draw(stems, 2, canvas.greens(np.full(count, 0.9)))
    canvas.draw(canvas.sprout(stems, 6, 0.25, 85), 3.5, canvas.greens(np.ones(6 * count)), 0)
    canvas.draw((stems[0] + stems[1], np.full(count, 4 - 38j)), 6, np.array((128, 104, 84)), 0.2)
    return canvas


def _bough(canvas: _Canvas, count: int, angle: float) -> _Canvas:
    """Draw a branch of spruce or fir from above. This year's shoots, at the edges, are paler."""
    stem, t = canvas.stem(0.93), np.linspace(0, 1, count)
    reach = 150 * np.minimum(0.45 + 2.2 * t, 1.22 - t) * canvas.rng.uniform(0.6, 1.05, count)
    sides = canvas.sprout(stem, count, angle, reach, 0.1)
    lengths = (7 + 0.22 * abs(sides[1]))[:, None] * np.linspace(1.15, 0.5, 12)
    twigs = canvas.sprout(sides, 12, 0.7, lengths, 0.12)
    outward = np.tile(np.linspace(0.78, 1.2, 12), count)
    colors = canvas.greens(outward * canvas.rng.uniform(0.88, 1.12, count).repeat(12))
    canvas.draw(stem, 5, np.array(_TWIG))
    canvas.draw(sides, 3, 0.7 * np.array(canvas.color))
    canvas.draw(twigs, 2, 0.68 * colors)
    glints = canvas.rng.uniform(0.85, 1.4, (16 * len(colors), 1))
    canvas.draw(canvas.sprout(twigs, 16, 0.9, 5.5, 0), 1, glints * colors.repeat(16, axis=0))
    return canvas


def _pine(canvas: _Canvas) -> _Canvas:
    stem = canvas.stem(0.68)
    sides = canvas.sprout(stem, 8, 0.8, np.linspace(115, 65, 8), 0.2)
    twigs = _joined(sides, canvas.sprout(sides, 3, 0.7, 42, 0.35))
    canvas.draw(_joined(stem, twigs), 2.4, np.array(_TWIG))
    tips = twigs[0] + twigs[1], twigs[1] / abs(twigs[1]) * 30
    needles = canvas.sprout((tips[0] - tips[1], tips[1]), 80, 0.75, 17, 0)
    light = canvas.rng.uniform(0.8, 1.2, len(tips[0])).repeat(80)
    canvas.draw(needles, 1, canvas.greens(light))
    return canvas


def _noise(rng: Generator, longest: int, shortest: int) -> Array:
    """Return noise for a strip of bark, four times as long as wide."""
    return clouds(rng, longest, shortest)[:, ::4, None]


def _furrowed(rng: Generator, color: Color, depth: float) -> Array:
    ridges = np.minimum(abs(_noise(rng, 128, 24) * 0.6 + _noise(rng, 24, 3) * 0.15) * 1.8, 1)
    flakes = clouds(rng, 8, 1)[:, :128, None]
    shade = 1 - depth * (0.75 - ridges) + 0.07 * flakes + 0.04 * _noise(rng, 128, 24)
    lichen = smoothstep(0.7, 1.8, clouds(rng, 96, 8)[:, :128, None] + 0.4 * flakes) * ridges
    return shade * (color + 0.5 * lichen * np.subtract((122, 130, 104), color))


def _birch_bark(rng: Generator) -> Array:
    dashes, scars = (np.tile(clouds(rng, *band)[::4, :128], (4, 1)) for band in ((8, 1), (96, 8)))
    dark = smoothstep(1.2, 1.9, scars + 0.35 * dashes) + 0.4 * smoothstep(1.1, 1.8, dashes)
    return (1 - 0.72 * dark.clip(0, 1)[..., None] + 0.04 * _noise(rng, 96, 8)) * (190, 186, 174)


def _picture(canvases: Sequence[_Canvas], *barks: Array) -> Array:
    pixels = np.full((_HEIGHT, _WIDTH, 4), 255, np.uint8)
    for each in canvases:
        left, top = int(each.cell[0] * _WIDTH), int(each.cell[1] * _HEIGHT)
        pixels[top : top + len(each.pixels), left : left + each.pixels.shape[1]] = each.pixels
    pixels[:, int(LEAVES_END * _WIDTH) :, :3] = np.hstack(barks).clip(0, 255)
    pixels[..., :3] |= 3  # finer shades do not show in foliage, and take room in a file
    return pixels


def _snow_under(canvas: _Canvas) -> _Canvas:
    """Lay snow on the thick of the foliage. Its tips stay dark."""
    rows, columns, _ = canvas.pixels.shape
    thick = blur((canvas.pixels[..., 3] > 0).astype(np.float32), 5)
    drifts, grain = (clouds(canvas.rng, *band)[:rows, :columns] for band in ((96, 8), (8, 1)))
    is_white = thick * (1 + 0.3 * drifts + 0.12 * grain) > 0.72
    canvas.pixels[is_white] = *_SNOW, 255
    return canvas


def _ringed_bark(rng: Generator) -> Array:
    rings = (np.arange(_HEIGHT)[:, None, None] / 32 + 0.04 * _noise(rng, 96, 8)) % 1
    return _furrowed(rng, (142, 126, 104), 0.15) * (0.7 + 0.4 * rings)


def needles(season: str) -> Array:
    rng, pine = np.random.default_rng(1), (72, 92, 56)
    canvases = [
        _bough(_Canvas(rng, SPRUCE, (62, 82, 46)), 34, 0.8),
        _bough(_Canvas(rng, FIR, (60, 80, 54)), 40, 0.9),
        _pine(_Canvas(rng, PINE, pine)),
        _mass(_Canvas(rng, PINE_MASS, pine)),
    ]
    barks = _furrowed(rng, (106, 94, 82), 0.4), _furrowed(rng, (112, 90, 72), 0.5)
    return _picture([*map(_snow_under, canvases)] if season == WINTER else canvases, *barks)


def leaves(season: str) -> Array:
    """Only the sage keeps its leaves in winter."""
    rng, cells = np.random.default_rng(2), (OAK, BEECH, BIRCH, DARK_MASS, PALE_MASS)
    oak, beech, birch, *masses = (
        _Canvas(rng, *each) for each in zip(cells, _LEAF_COLORS[season], strict=True)
    )
    sage = _Canvas(rng, SAGE, (100, 110, 72))
    if season == WINTER:
        canvases = [*map(_bare_spray, (oak, beech, birch)), *map(_bare_mass, masses)]
        canvases.append(_snow_under(_spray(sage, 16, 5, 0, 10)))
    else:
        canvases = [_spray(oak, 21, 11, 0.3, 5), _spray(beech, 18, 10, 0, 6)]
        canvases += _spray(birch, 13, 8, 0, 7), _spray(sage, 16, 5, 0, 10), *map(_mass, masses)
    return _picture(canvases, _furrowed(rng, (112, 102, 88), 0.55), _birch_bark(rng))


def fronds(season: str) -> Array:
    rng, glossy = np.random.default_rng(4), (58, 100, 40)
    canvases = [
        _frond(_Canvas(rng, FROND, (78, 112, 44))),
        _paddle(_Canvas(rng, PADDLE, (88, 132, 48))),
        _blade(_Canvas(rng, BLADE, (108, 132, 112))),
        _spray(_Canvas(rng, GLOSSY, glossy), 26, 12, 0, 5),
        _mass(_Canvas(rng, GLOSSY_MASS, glossy)),
    ]
    canvases = [*map(_snow_under, canvases)] if season == WINTER else canvases
    reeds = _reeds(_Canvas(rng, REEDS, (108, 126, 66) if season == SUMMER else (172, 146, 96)))
    return _picture([*canvases, reeds], _ringed_bark(rng), _furrowed(rng, (132, 132, 108), 0.12))


def cactus_skin() -> Array:
    """Return one rib, whose crest with its spines is at both edges."""
    rng, across = np.random.default_rng(3), abs(np.linspace(-1, 1, 32))[:, None]
    rows = np.arange(128)[:, None, None]
    green = (0.72 + 0.3 * across + 0.04 * clouds(rng, 24, 3)[::4, :32, None]) * (100, 118, 78)
    spines = smoothstep(0.7, 0.95, across) * (rows % 8 < 3)
    return (green + 0.8 * spines * ((176, 166, 134) - green)).astype(np.uint8)
