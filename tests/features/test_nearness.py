"""The quick search for places beside courses finds all that plain geometry does."""

import numpy as np
import pytest

from tilegen.features.common.course import make_course
from tilegen.features.common.nearness import find_places_beside
from tilegen.project.feature_settings import parse_feature

ROAD = parse_feature("it", {"kind": "road", "points": [[0, 0], [1, 1]]}, "test")


def wander(random, count, step):
    headings = random.uniform(0, 7) + np.cumsum(random.normal(0, 0.15, count))
    return random.uniform(-20, 20, 2) @ (1, 1j) + np.cumsum(step * np.exp(1j * headings))


@pytest.mark.parametrize("margin", [-0.5, 0, 9])
@pytest.mark.parametrize("seed", range(4))
def test_all_places_within_the_margin_are_found_and_no_others(seed, margin):
    random = np.random.default_rng(seed)
    sizes = (2, 30, 2), (17, 12, 1), (150, 1, 4), (40, 3, 3)
    roads = [make_course(ROAD, wander(random, n, step), half=half) for n, step, half in sizes]
    places = np.concatenate([wander(random, 101, 0.7) for _ in range(20)])
    found = {road: at for road, at, _ in find_places_beside(places, roads, margin)}
    assert found
    for road in roads:
        start, way = road.line[:-1], np.diff(road.line)
        share = ((places[:, None] - start) / way).real.clip(0, 1)
        beyond = np.abs(places[:, None] - start - share * way).min(axis=1) - road["half"][0]
        is_found = np.isin(np.arange(len(places)), found.get(road, []))
        assert is_found[beyond < margin - 1e-3].all()
        assert not is_found[beyond > margin + 1e-3].any()
