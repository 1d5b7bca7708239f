"""Repeating the items of a symmetric world's original part on its images."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.symmetry import flips
from ..maps.brush import Place
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.mirror import Flip
from .item_edits import PLACE_DECIMALS, Clearing, Planted
from .items import joined
from .points import close_pairs


def _flip_places(world: World, places: ArrayLike, flip: Flip) -> Array:
    return np.where(flip, np.subtract((world.columns, world.rows), places), places)


def _image(world: World, items: Array, flip: Flip) -> Array:
    """Return the items' images. They stand and face as in a mirror, but no model is reflected."""
    image = items.copy()
    image["place"] = _flip_places(world, items["place"], flip)
    if flip[0] != flip[1]:
        image["rotation"][:, 1:] *= -1
    if flip[1]:
        image["rotation"][:, 2] += math.pi
    return image


def _flip_stored_place(world: World, place: Place, flip: Flip) -> Place:
    x, y = _flip_places(world, place, flip).round(PLACE_DECIMALS).tolist()
    return x, y


def list_stroke_images(world: World, stroke: Clearing) -> list[Clearing]:
    """Return a stroke and its images."""
    paths = (
        tuple(_flip_stored_place(world, e, flip) for e in stroke.path) for flip in flips(world)
    )
    return list(dict.fromkeys([stroke, *(stroke._replace(path=path) for path in paths)]))


def with_planted_images(world: World, planted: list[Planted], apart: float) -> list[Planted]:
    """Return these and their images, but for images within `apart` metres of one that is kept."""
    result = list(planted)
    for flip in flips(world) if planted else ():
        places = [_flip_stored_place(world, each[:2], flip) for each in planted]
        reach = np.full(len(result), apart / world.settings.tile_size)
        crowded = set(close_pairs(np.array(places), np.array([e[:2] for e in result]), reach)[0])
        sign, half_turn = -1 if flip[0] != flip[1] else 1, math.pi * flip[1]
        result += [
            each._replace(x=x, y=y, turn=round(sign * each.turn + half_turn, 3))
            for n, (each, (x, y)) in enumerate(zip(planted, places, strict=True))
            if n not in crowded
        ]
    return result


def with_item_images(world: World, items: Array) -> Array:
    """Return the original part's items and their images, less those that an image would crowd."""
    if not (own := flips(world)):
        return items
    x, y = (items["place"] - (world.columns / 2, world.rows / 2)).T
    for flip in own[:2]:
        # Under a half turn, a middle row of tiles is original only in the west.
        is_middle = (np.abs(y) < 0.5) & all(flip) & bool(world.rows % 2)
        is_west = (x < -0.5) | (x < 0.5) & (y < 0)
        is_original = np.where(is_middle, is_west, (y if flip[1] else x) < 0)
        items, x, y = items[is_original], x[is_original], y[is_original]
    fits, size = np.ones(len(items), bool), world.settings.tile_size
    for flip in own if len(items) else ():
        places = _image(world, items, flip)["place"]
        reach = items["spacing"] / size
        one, other = close_pairs(items["place"], places, reach)
        a, b = items[one], items[other]
        least = np.minimum(a["spacing"], b["spacing"])
        is_near = np.hypot(*(a["place"] - places[other]).T) * size < least
        fits[np.maximum(one, other)[is_near]] = False
    return joined([items[fits], *(_image(world, items[fits], flip) for flip in own)])
