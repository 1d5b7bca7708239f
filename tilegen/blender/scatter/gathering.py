"""Finding the objects that rules and rows place, and giving them to the scatter's node group."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from bpy.types import NodeTree, Object

from ...features.common.course import Course
from ...features.common.row_lines import Row
from ...features.common.stand import Stand
from ...features.scattering import PlantedRows, choose_stand_ins
from ...maps.world import World
from ...models.dressing import StandIn
from ...numerics.arrays import Array
from ...project.scatter_rules import Rule
from ...scatter.items import Extent, Models
from ...scatter.placing import SCATTERING
from ...steps import Progress, Steps
from ..data.family import Children, index_children
from ..data.model_forms import find_forms
from ..data.models import STAND_IN, load_users_models, read_outline
from ..data.transforms import get_matrix
from ..terrain.instancer import add_models, allow_sinking, list_models
from .stand_ins import StandIns

PREPARING = Progress(SCATTERING, 0)


class Wanted(NamedTuple):
    user: Rule | Row | Stand
    library: str | None
    where: str
    """For a warning."""


class Gathered(NamedTuple):
    models: dict[Any, Models]
    """By rule, row or stand."""
    lighter: Array
    """For each model's number, what to add to it to get that of its light version."""
    warnings: list[str]


def list_wanted(
    world: World, rules: Iterable[tuple[int, Rule]], rows: PlantedRows
) -> Iterator[Wanted]:
    for index, rule in rules:
        kind = world.types[index]
        yield Wanted(rule, kind.find_library(rule.object), f"[{kind.name}.scatter.{rule.name}]")
    kinds = {kind.name: kind for kind in world.types}
    for row, _ in rows:
        if isinstance(row, Stand) and row.rule and row.rule[0] in kinds:
            library = kinds[row.rule[0]].find_library(row.object)
            yield Wanted(row, library, "[{}.scatter.{}]".format(*row.rule))
        else:
            yield Wanted(row, None, f'"{row.name}"')


def _warn_of_missing(wanted: Wanted, stand_in: StandIn) -> str:
    is_row = isinstance(wanted.user, Row)
    return (
        f'There is no object or collection "{wanted.user.object}" for {wanted.where}, so a '
        f"{stand_in.model} stands in. Add it to this file"
    ) + (", and click Scatter" if is_row else ", or name its .blend as the type's library")


def _find_light(obj: Object, children: Children) -> Object | None:
    """Return a model's coarsest level of detail, if that is one object on the same origin."""
    light = find_forms(obj, children).light
    if len(light) != 1:
        return None
    apart = get_matrix(light[0])[:3, 3] - get_matrix(obj)[:3, 3]
    return light[0] if not light[0].parent or np.abs(apart).max() < 1e-3 else None


def gather_models(
    world: World, courses: Mapping[str, Course], wanted: Iterable[Wanted], group: NodeTree
) -> Steps[Gathered]:
    """Add the objects that are wanted to the group."""
    by_user, ours = dict[Any, list[Object]](), dict[Any, dict[StandIn, float]]()
    stand_ins, warnings = StandIns(world, list_models(group)), list[str]()
    for each in wanted:
        yield PREPARING
        user = each.user
        by_user[user] = load_users_models(user.object, each.library) if user.object else []
        if not by_user[user]:
            ours[user] = choose_stand_ins(world, user, courses)
            by_user[user] = [*map(stand_ins.ensure, ours[user])]
            warnings += [_warn_of_missing(each, next(iter(ours[user])))] * bool(user.object)
    yield PREPARING
    used, children = dict.fromkeys(chain(*by_user.values())), index_children()
    own = (obj for obj in used if STAND_IN not in obj)
    lights = stand_ins.lighter | {e: light for e in own if (light := _find_light(e, children))}
    numbers = add_models(group, [*used, *lights.values()], children)
    extents = {obj: Extent.of(read_outline(obj, children), STAND_IN not in obj) for obj in used}
    if any(each.foot for each in extents.values()):
        allow_sinking(group)
    lighter = np.zeros(max(numbers.values(), default=0) + 1, np.int32)
    for full, light in lights.items():
        lighter[numbers[full]] = numbers[light] - numbers[full]
    models = {
        user: Models.of(
            ours.get(user, {}), [*map(numbers.__getitem__, objects)], [extents[e] for e in objects]
        )
        for user, objects in by_user.items()
    }
    return Gathered(models, lighter, list(dict.fromkeys(warnings)))
