"""A road's long profile: smooth, near the ground, within its bounds, and no steeper than allowed.

A first guess g is the mean of the nearest profiles over and under the ground that keep the grade.
The result minimises  sum (z - g)^2 + stiffness^4 * sum (second difference of z)^2  with low <= z <=
high and |difference of z| <= rises, by the alternating direction method of multipliers (Boyd et al.
2011). The linear step is a convolution, so it is solved with Fourier transforms.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import above_cones, distances, greatest_near, smoothed, smoothed_round
from ..common.works import QUAD_DIAGONAL

_FIRST_GRADE, USED_GRADE, _RESERVE_GRADE, _LAST_GRADE = 0.85, 0.93, 0.96, 0.96
"""Shares of the greatest grade: for the first guess, as a rule, where that will not do, and for
what smoothing leaves over either.
"""
_SLACK = 0.05
"""Metres."""
_MOST_LOST_IN_BENDS, _MOST_LOST_IN_HAIRPINS = 0.5, 0.96
"""Shares of the grade."""
_TWIST_METRES, _TWIST_SHARE = 0.25, 0.03
"""By how much a quad may sag under a bend: so many metres, and a share of its side."""
_HAIRPIN_LAGS = (2, 3, 5, 8, 12, 18, 26, 38)
"""A hairpin is looked for between the points that are so many before and after each point."""
_HAIRPIN_GAPS, _STRAIGHT = (1.6, 1.0), 0.9
"""They make one as they near from the first to the second of these half-widths of the bed, if they
are nearer than this share of the road's length between them.
"""
_ROUNDS_PER_POINT, _ROUNDS, _PENALTIES, _SLOPE_WEIGHT = 12, (36, 160), (3, 2000), 0.3
"""A stiffer road needs more rounds. The penalty grows in each, so that a limit leaves no kink."""
_STEEPENING, _MOST_STEEPENINGS, _ROUNDING = 1.25, 60, 1e-3


def sum_rises(rises: Array) -> Array:
    return np.concatenate([[0], np.cumsum(rises)])


def limit_in_bends(grade: float, half: Array | float, cell: float, curvature: Array) -> Array:
    """Return the grade that bends allow. Their inner edge is steeper, and their quads twist."""
    sharpness = np.abs(curvature) + 1e-9
    twisted = (_TWIST_METRES / cell + _TWIST_SHARE) / (sharpness * (half + QUAD_DIAGONAL * cell))
    lost = np.minimum(0.7 * half * sharpness, _MOST_LOST_IN_BENDS)
    return np.minimum(grade * (1 - lost), twisted)


def measure_curvature(line: Array) -> Array:
    """Return one over the radius at each point, positive in a bend to the left."""
    ways = np.pad(np.diff(line), 1, "wrap" if line[0] == line[-1] else "edge")
    lengths = (np.abs(ways[1:]) + np.abs(ways[:-1])) / 2
    return np.angle(ways[1:] * np.conj(ways[:-1])) / (lengths + 1e-9)


def compute_rises(line: Array, half: Array, cell: float, grade: float) -> Array:
    """Return the metres that a road may rise or fall from each point to the next.

    Where it doubles back within the width of its own bed, it must stay nearly flat.
    """
    stations, half_bed = distances(line), half + QUAD_DIAGONAL * cell
    share = (
        limit_in_bends(grade, half, cell, greatest_near(np.abs(measure_curvature(line)), 1)) / grade
    )
    for lag in (n for n in _HAIRPIN_LAGS if 2 * n < len(line)):
        chord = np.abs(line[2 * lag :] - line[: -2 * lag])
        arc = stations[2 * lag :] - stations[: -2 * lag]
        crowded = np.interp(chord / half_bed[lag:-lag], _HAIRPIN_GAPS[::-1], (1, 0))
        bent = np.clip(5 * (_STRAIGHT - chord / (arc + 1e-9)), 0, 1)
        # One that crosses itself, or is a ring, is no hairpin.
        bent *= (arc < 6 * half_bed[lag:-lag]) & (line[0] != line[-1] or 4 * lag < len(line))
        hairpin = greatest_near(np.pad(crowded * bent, lag), lag)
        share = np.minimum(share, 1 - _MOST_LOST_IN_HAIRPINS * hairpin)
    share = np.minimum(share, smoothed(share, 2, keep_ends=False))
    return USED_GRADE * grade * np.diff(stations) * np.minimum(share[1:], share[:-1])


@dataclass(frozen=True)
class Profile:
    """What the heights along a line must keep to. A loop's last point repeats its first."""

    line: Array
    ground: Array
    low: Array
    high: Array
    rises: Array

    @property
    def _is_loop(self) -> bool:
        return bool(self.line[0] == self.line[-1])

    def lift(self, values: Array) -> Array:
        """Return the lowest heights that keep the grade, and are no lower than these."""
        if not self._is_loop:
            return above_cones(values, sum_rises(self.rises))
        values = np.append(max(values[0], values[-1]), values[1:-1])
        thrice = above_cones(np.tile(values, 3), sum_rises(np.tile(self.rises, 3)[:-1]))
        return thrice[len(values) : 2 * len(values) + 1]

    def lower(self, values: Array) -> Array:
        return -self.lift(-values)

    def smooth(self, values: Array, points: float) -> Array:
        return (smoothed_round if self._is_loop else smoothed)(values, points)

    def measure_conflict(self) -> Array:
        """Return the metres by which the bounds and the grade cannot all be kept."""
        return np.maximum(self.lift(self.low) - self.lower(self.high), 0)

    def steepen(self) -> "Profile":
        """Return it with the grade given up where it must be, since the bounds come first."""
        lengths, own = np.abs(np.diff(self.line)), self
        for done in range(_MOST_STEEPENINGS):
            if not (stuck := own.measure_conflict() > _ROUNDING).any():
                break
            stuck = stuck[1:] | stuck[:-1]
            steeper = _STEEPENING * own.rises + 0.002 * lengths
            if done == 0:
                steeper = own.rises * (_RESERVE_GRADE / USED_GRADE)
            elif done == 3:  # it is far too steep anyway, so it need not dig in vain
                steeper = np.maximum(steeper, np.abs(np.diff(own.smooth(self.ground, 3))))
            own = replace(own, rises=np.where(stuck, steeper, own.rises))
        return own

    def _project(self, z: Array) -> Array:
        low = self.lift(self.low)
        return np.clip(
            (self.lift(z) + self.lower(z)) / 2, low, np.maximum(self.lower(self.high), low)
        )

    def _relax(self, start: Array, stiffness: float, step: float) -> Array:
        """Return what smooths heights that keep all limits. An open road's ends stay."""
        count, lengths = len(start) - 1, np.abs(np.diff(self.line)) + 1e-9
        size = count if self._is_loop else 2 * count

        def extend(values: Array, sign: int) -> Array:
            """Make it periodic. Mirrored upside down at its ends, it is straight there."""
            return values[:count] if self._is_loop else np.append(values, sign * values[-2:0:-1])

        steps = np.diff(start)
        bends = np.pad(steps / lengths, 1, "wrap" if self._is_loop else "edge")
        bends = extend(np.diff(bends) * step, -1)
        waves = 4 * np.sin(np.pi * np.arange(size // 2 + 1) / size) ** 2
        straighten = stiffness**4 * waves * np.fft.rfft(bends)
        low, high = self.low - start, self.high - start
        least, most = -self.rises - steps, self.rises - steps
        held, debt, change = np.zeros((3, count + 1))
        held_steps, step_debt = np.zeros((2, count))
        slope_weight = _SLOPE_WEIGHT * stiffness**2
        penalties = np.geomspace(*_PENALTIES, int(np.clip(_ROUNDS_PER_POINT * stiffness, *_ROUNDS)))
        tightening = penalties[1] / penalties[0]
        for penalty in penalties.tolist():
            asked, force = slope_weight * (held_steps - step_debt), held - debt
            force[:-1] -= asked
            force[1:] += asked
            force[0] = force[0] + asked[-1] if self._is_loop else 0
            force[-1] = 0
            forces = np.fft.rfft(extend(force, -1)) + straighten / penalty
            resistance = waves * (stiffness**4 / penalty * waves + slope_weight) + 1
            solved = np.fft.irfft(forces / resistance, size)
            change[:-1], change[-1] = solved[:count], solved[0]
            held = np.minimum(np.maximum((change + debt) * (penalty / (1 + penalty)), low), high)
            debt = (debt + change - held) / tightening
            step_debt += change[1:] - change[:-1]
            held_steps = np.minimum(np.maximum(step_debt, least), most)
            step_debt = (step_debt - held_steps) / tightening
        return change

    def solve(self, length: float, step: float) -> Array:
        """Return the heights, smooth over a length. Its points are about `step` metres apart."""
        own, stiffness = self.steepen(), length / step
        gentle = replace(own, rises=_FIRST_GRADE / USED_GRADE * own.rises)
        z = own.smooth(own.ground, stiffness / 2)
        z = own._project((gentle.lift(z) + gentle.lower(z)) / 2)
        if len(z) < 4:
            return z
        # What the method leaves over its limits would be a kink if it were cut off exactly.
        slack = np.minimum((own.high - own.low) / 2, _SLACK)
        loose = own.low - slack, own.high + slack, own.rises * (_LAST_GRADE / USED_GRADE)
        return Profile(own.line, z, *loose)._project(z + own._relax(z, stiffness, step))
