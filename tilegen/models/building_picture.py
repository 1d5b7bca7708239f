"""One picture of all that buildings and the things in their yards are made of.

Each material has a column. A face's upward direction runs across that, and its level direction
runs down the picture, which repeats. So a wall of any length is one face.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..look.repeating import draw_cells, draw_noise
from ..numerics.arrays import Array, smoothstep
from ..project.colors import Color

REPEAT_METRES, _REPEAT_PIXELS = 4.0, 256
PANES = 4
"""The windows down the picture."""


class Material(NamedTuple):
    color: Color
    draw: Callable[[Array, Array], Array]
    """Takes metres up as a column and metres along as a row, and returns the brightness."""
    pixels: int = 48
    metres: float = 7.0


@cache
def _draw_stains(rows: int, down: float, across: float) -> Array:
    return draw_noise((rows, _REPEAT_PIXELS), 3, down, across)


def _draw_plain(up: Array, on: Array) -> Array:
    return 1 + 0.05 * _draw_stains(len(up), 2, 8)


def _draw_plaster(up: Array, on: Array) -> Array:
    stains, streaks = _draw_stains(len(up), 5, 16), _draw_stains(len(up), 9, 1.5)
    damp = smoothstep(1.5, 0.4, up + 0.25 * stains + 0.12 * streaks)
    return 1 + 0.038 * stains + 0.012 * (streaks + _draw_stains(len(up), 0.3, 0.6)) - 0.26 * damp


def _draw_courses(
    up: Array, on: Array, height: float, count: int, uneven: float, joint: float, lap: float
) -> Array:
    """Bricks or tiles. One that laps the next is dark at its head, which lies in that's shade."""
    row, within = np.divmod(up / height, 1)
    random = np.random.default_rng(count)
    shift = row * 0.5 + lap * random.random(len(up))[row.astype(int)]
    column, along = np.divmod(on / REPEAT_METRES * count + shift, 1)
    tone = random.standard_normal((len(up), count))[row.astype(int), column.astype(int) % count]
    gaps = (along < 1.1 * count / _REPEAT_PIXELS) | (within < 0.2) & (lap == 0)
    shade = 1 + uneven * tone + joint * gaps - lap * smoothstep(0.45, 1, within)
    return shade * (1 + 0.06 * _draw_stains(len(up), 22, 16) + 0.025 * _draw_stains(len(up), 1, 1))


def _draw_rubble(up: Array, on: Array) -> Array:
    """Rough stones of any length, in courses of any height."""
    random, grain = np.random.default_rng(5), _draw_stains(len(up), 1, 1)
    beds = np.cumsum(random.uniform(0.12, 0.26, 80)) - 0.3
    up = up + 0.012 * _draw_stains(len(up), 3, 5)
    row = np.searchsorted(beds, up)
    counts, shifts = random.integers(8, 15, len(beds))[row], random.random(len(beds))[row]
    phase = 2 * np.pi * (on / REPEAT_METRES + shifts)
    place = counts * phase / (2 * np.pi) + 0.2 * np.sin(5 * phase) + 0.012 * grain
    column, along = np.divmod(place, 1)
    tone = random.random((len(beds), 15))[row, column.astype(int) % counts]
    from_end = np.minimum(along, 1 - along) * REPEAT_METRES / counts
    from_bed = np.minimum(up - beds[row - 1], beds[row] - up)
    stone = 0.76 + 0.32 * tone + 0.05 * grain + 0.06 * _draw_stains(len(up), 22, 16)
    inside = smoothstep(0, 0.03, from_end) * smoothstep(0, 0.03, from_bed)
    return 0.62 + (stone - 0.62) * inside


def _draw_boards(up: Array, on: Array, uneven: float = 0.2) -> Array:
    board, along = np.divmod(on * 5, 1)
    tone = np.random.default_rng(6).random(21)[board.astype(int)] - 0.5
    return (1 + uneven * (tone + 0.25 * _draw_stains(len(up), 6, 0.5))) * (1 - 0.4 * (along < 0.09))


def _draw_thatch(up: Array, on: Array) -> Array:
    straws, moss = _draw_stains(len(up), 4, 0.4), _draw_stains(len(up), 10, 14)
    layers = (up / 0.55 + 0.12 * _draw_stains(len(up), 2, 3)) % 1
    return 1 + 0.08 * straws + 0.06 * moss - 0.13 * layers**2


def _draw_window(up: Array, on: Array) -> Array:
    across, up = np.abs(on * PANES / REPEAT_METRES % 1 - 0.5), up / up.max()
    bars = (across < 0.035) | (across > 0.42) | (np.abs(up - 0.5) > 0.41)
    return np.where(bars | (np.abs(np.abs(up - 0.5) - 0.14) < 0.012), 4.3, 0.8 + 0.7 * up)


def _draw_logs(up: Array, on: Array) -> Array:
    joint, tone = draw_cells((len(up), on.size), (10, 24), 8, 0.5)
    return 0.25 + (0.55 + 0.4 * tone) * smoothstep(0.04, 0.14, joint)


def _draw_log_wall(up: Array, on: Array) -> Array:
    log, within = np.divmod(up / 0.3, 1)
    tone = np.random.default_rng(7).random(30)[log.astype(int)]
    rounded = 0.45 + 0.65 * np.sqrt(np.sin(np.pi * within))
    return rounded * (0.85 + 0.3 * tone + 0.05 * _draw_stains(len(up), 0.4, 9))


def _draw_turf(up: Array, on: Array) -> Array:
    return 1 + 0.13 * _draw_stains(len(up), 0.5, 1) + 0.1 * _draw_stains(len(up), 5, 14)


def _draw_snow(up: Array, on: Array) -> Array:
    return 1 + 0.012 * _draw_stains(len(up), 2, 14)


def _draw_bark(up: Array, on: Array) -> Array:
    return 1 + 0.14 * _draw_stains(len(up), 0.3, 6) + 0.08 * _draw_stains(len(up), 2, 10)


_draw_paint = partial(_draw_boards, uneven=0.07)
MATERIALS = {
    "white": Material((204, 198, 184), _draw_plaster, 128),
    "cream": Material((198, 180, 142), _draw_plaster, 128),
    "ochre": Material((186, 152, 104), _draw_plaster, 128),
    "rose": Material((180, 144, 126), _draw_plaster, 128),
    "stone": Material((164, 155, 138), _draw_rubble, 384),
    "brick": Material(
        (134, 86, 66),
        partial(_draw_courses, height=0.11, count=14, uneven=0.08, joint=0.24, lap=0),
        384,
    ),
    "tiles": Material(
        (142, 88, 64),
        partial(_draw_courses, height=0.25, count=18, uneven=0.08, joint=-0.25, lap=0.36),
        320,
    ),
    "slates": Material(
        (96, 98, 104),
        partial(_draw_courses, height=0.22, count=13, uneven=0.06, joint=-0.22, lap=0.24),
        320,
    ),
    "shingles": Material(
        (116, 100, 82),
        partial(_draw_courses, height=0.28, count=23, uneven=0.1, joint=-0.3, lap=0.3),
        256,
    ),
    "thatch": Material((130, 114, 84), _draw_thatch, 192),
    "boards": Material((128, 114, 94), _draw_boards, 96),
    "red_boards": Material((122, 62, 48), _draw_boards, 96),
    "timber": Material((74, 58, 44), _draw_plain),
    "ashlar": Material((158, 151, 136), _draw_plain),
    "green": Material((70, 94, 74), _draw_paint),
    "blue": Material((78, 98, 116), _draw_paint),
    "brown": Material((96, 68, 48), _draw_paint),
    "window": Material((46, 47, 47), _draw_window, 96),
    "dark": Material((34, 33, 32), _draw_plain),
    "logs": Material((176, 146, 104), _draw_logs, 96, 1.6),
    "hay": Material((168, 146, 88), _draw_thatch, 96, 4),
    "leaves": Material((84, 118, 68), _draw_plain),
    "adobe": Material((188, 158, 122), _draw_plaster, 96),
    "sandstone": Material((200, 178, 138), _draw_rubble, 256),
    "log_wall": Material((104, 76, 52), _draw_log_wall, 160),
    "turf": Material((86, 90, 56), _draw_turf, 96),
    "bark": Material((92, 84, 64), _draw_bark, 64),
    "driftwood": Material((168, 160, 146), _draw_bark, 64),
    # From afar an engine blurs each with those beside it, and the last with the first.
    "linen": Material((208, 204, 194), _draw_plain, 64),
    "snow": Material((228, 232, 238), _draw_snow, 256),
}
_WIDTHS = np.array([each.pixels for each in MATERIALS.values()])
COLUMNS = np.column_stack([np.cumsum(_WIDTHS) - _WIDTHS, _WIDTHS]) / _WIDTHS.sum()
"""Each material's left and width, as shares of the picture."""


def draw_building_picture() -> Array:
    on, columns = (np.arange(_REPEAT_PIXELS) + 0.5) * REPEAT_METRES / _REPEAT_PIXELS, []
    for color, draw, pixels, metres in MATERIALS.values():
        up = (np.arange(pixels)[:, None] + 0.5) * metres / pixels
        shade = np.broadcast_to(draw(up, on), (pixels, _REPEAT_PIXELS)).T
        # In steps, which a file compresses to half.
        columns.append((np.rint(shade * 48)[..., None] / 48 * color).clip(0, 255).astype(np.uint8))
    return np.hstack(columns)
