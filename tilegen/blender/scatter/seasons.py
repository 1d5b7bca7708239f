"""Giving items that stand the models of another season.

A realistic model has one shape all year, so placing them again would move none.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import NodeTree, Object

from ...geometry.symmetry import with_images
from ...look.channels import TYPE_PREFIX
from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...project.climates import AUTUMN, WINTER
from ...project.scatter_rules import Rule
from ..data.models import STAND_IN
from ..data.tile import Tile
from ..terrain.instancer import list_models
from ..terrain.scatter_points import ScatterPoints
from .gathering import Gathered

_SEASON = re.compile(f"_({AUTUMN}|{WINTER})")


def _name_all_year(obj: Object | None, number: int) -> Any:
    """Return what a model has in common with itself in other seasons, and with no other."""
    return _SEASON.sub("", obj[STAND_IN]) if obj and STAND_IN in obj else number


def _match_models(names: Sequence[Any], wanted: set[int]) -> Array:
    """Return for each model the one of the `wanted` that has its name, or -1 if not just one."""
    by_name: dict[Any, int] = {}
    for number in wanted:
        by_name[names[number]] = -1 if names[number] in by_name else number
    return np.array([by_name.get(name, -1) for name in names])


def turn_season(
    world: World,
    tiles: Mapping[TileKey, Tile],
    standing: Mapping[TileKey, ScatterPoints],
    rules: Sequence[tuple[int, Rule]],
    gathered: Gathered,
    group: NodeTree,
) -> set[TileKey]:
    """Swap the models on these tiles, and return those on which that was enough.

    It is not where one model is wanted in two seasons, as at the edge of the snow.
    """
    names = [_name_all_year(obj, number) for number, obj in enumerate(list_models(group))]
    of_type: dict[str, set[int]] = {}
    for index, rule in rules:
        own = of_type.setdefault(TYPE_PREFIX + world.types[index].name, set())
        own.update(gathered.models[rule].numbers)
    of_rows = {n for k, e in gathered.models.items() if not isinstance(k, Rule) for n in e.numbers}
    swapped = {}
    for key in (key for key in tiles if key in standing and standing[key].follows(group)):
        present = of_type.keys() & tiles[key].mesh.attributes.keys()
        matches = _match_models(names, of_rows.union(*(of_type[name] for name in present)))
        models = np.append(matches, -1).take(standing[key].read_models(), mode="clip")
        if (models >= 0).all():
            swapped[key] = models
    done = tiles.keys() - with_images(world, (tiles.keys() & standing.keys()) - swapped.keys())
    for key in done & swapped.keys():
        standing[key].swap_models(swapped[key], gathered.lighter)
    return done
