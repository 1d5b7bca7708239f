import math

import numpy as np
import pytest

from tilegen import Terrain
from tilegen.playtest.drive import Controls, Drive
from tilegen.playtest.footing import Footing
from tilegen.playtest.walker import Walker


def on_foot(degrees, x, heading=0, limit=40, is_flooded=lambda point: False):
    """Level ground up to x = 10, and from there a slope that rises eastwards."""
    rise = np.maximum(np.arange(41) - 10, 0) * math.tan(math.radians(degrees))
    footing = Footing(Terrain(np.tile(rise, (41, 1)), 1), {}, np.eye(4))
    drive = Drive(footing, (x, -20, 100), heading)
    drive.swap(Walker(footing, limit, is_flooded))
    return drive


def test_it_walks_runs_and_sidesteps_with_its_eyes_at_170_cm():
    drive = on_foot(0, 2)
    for controls in (Controls(forward=1), Controls(forward=1, runs=True), Controls(left=1)):
        drive.step(controls, 1)
    np.testing.assert_allclose(drive.eye(), (2 + 1.8 + 6, -20 + 1.8, 1.7), atol=1e-6)
    drive.swap(drive.walker)
    assert drive.eye()[2] > 3  # behind the tank again


@pytest.mark.parametrize(
    ("degrees", "limit", "passes"),
    [(39, 40, True), (41, 40, False), (-39, 40, True), (-41, 40, False), (59, 60, True)],
)
def test_it_keeps_to_the_limit_uphill_and_downhill(degrees, limit, passes):
    drive = on_foot(degrees, 8, limit=limit)
    drive.step(Controls(forward=1, runs=True), 1)
    assert drive.position[0] == pytest.approx(14 if passes else 10, abs=0.05)
    assert drive.position[2] == pytest.approx(drive.ground.elevation(*drive.position[:2]))


def test_it_slides_along_a_cliff_and_stops_at_the_edge_of_the_world():
    drive = on_foot(60, 9, math.radians(60))
    drive.step(Controls(forward=1, runs=True), 6)
    assert drive.position[0] <= 10
    assert -0.3 < drive.position[1] <= 0


def test_it_can_leave_a_cliff_or_deep_water_but_not_enter():
    drive = on_foot(60, 12)
    drive.step(Controls(forward=1), 0.5)
    assert drive.position[0] == 12
    drive.step(Controls(forward=-1, runs=True), 1)
    assert drive.position[0] == pytest.approx(6)
    drive = on_foot(0, 4, is_flooded=lambda point: point[0] < 5 or point[0] > 7)
    drive.step(Controls(forward=1, runs=True), 1)
    assert drive.position[0] == pytest.approx(7, abs=0.05)
