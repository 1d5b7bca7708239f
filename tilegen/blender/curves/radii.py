"""Telling radii that the user set from those that Apply Scale has multiplied.

Blender leaves no mark of it. But it scales the points along with the radii, which nothing else
does. So a curve notes its radii and the spread of its points whenever it is built.
"""

import math

import numpy as np
from bpy.types import Object

from ...numerics.arrays import Array
from ..data.feature_curve import read_keys, set_keys
from . import splines

NOTE = "radii"
"""The key of: the radius that counts as 1, the greatest and the mean, and the points' spread."""
_SAME, _SLACK = 1e-5, 0.3
"""The slack is a share of the change, for points that were also edited."""


def _read_controls(obj: Object) -> Array:
    return np.vstack([splines.sample_spline(each, np.eye(4), True) for each in obj.data.splines])


def _measure(controls: Array) -> list[float]:
    radii = controls[:, splines.RADIUS]
    return [float(e) for e in (radii.max(), radii.mean(), *controls[:, :3].std(axis=0))]


def _find_unit(note: list[float], now: list[float]) -> float:
    unit, radii, before, spread = note[0], note[1:3], np.array(note[3:]), np.array(now[2:])
    if not (min(*radii, *now[:2]) > 0 and before.any() and spread.any()):
        return unit
    change, other = np.log(np.divide(now[:2], radii))
    if abs(change) < _SAME or abs(change - other) > _SAME:  # not all alike
        return unit
    # Blender takes the root mean square of the three scales. One along a flat axis does not show.
    uniform, shows = np.linalg.norm(spread) / np.linalg.norm(before), before > 1e-4 * before.max()
    scales = spread / np.where(shows, before, 1)
    guesses = [np.sqrt(np.mean(np.where(shows, scales, e) ** 2)) for e in (0, 1, uniform)]
    misses = np.abs(np.log([*guesses, uniform]) - change)
    is_applied = misses[0] < 100 * _SAME or misses[1:].min() < _SLACK * abs(change)
    return unit * math.exp(change) if is_applied else unit


def read_radius_unit(obj: Object) -> float:
    """Return the radius at which a point has the feature's width."""
    note = read_keys(obj).get(NOTE)
    return _find_unit(list(note), _measure(_read_controls(obj))) if note else 1


def note_radii(obj: Object, is_new: bool = False) -> None:
    """Note a curve's radii. If it `is_new` as a feature and they are all one, that counts as 1."""
    if obj.type != "CURVE" or not obj.data.splines:
        return
    if len(controls := _read_controls(obj)) and np.isfinite(controls).all():
        now, note = _measure(controls), read_keys(obj).get(NOTE)
        unit = _find_unit(list(note), now) if note else 1.0
        if is_new and now[0] > 0 and np.ptp(controls[:, splines.RADIUS]) < _SAME * now[0]:
            unit = now[0]
        set_keys(obj, **{NOTE: [unit, *now]})
