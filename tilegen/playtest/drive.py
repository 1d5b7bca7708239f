"""A tank and its shells on a `Terrain`. Angles are in radians; headings turn left from east."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.rays import UP, unit
from ..numerics.arrays import Array
from .footing import Footing
from .walker import RUNNING_SPEED, WALKING_SPEED, Walker

GRAVITY, SHELL_SPEED, SPEED, FLYING_SPEED = 9.81, 70.0, 14.0, 90.0
STEEPEST = math.radians(45)
TURRET, BARREL = 1.5, 2.6
"""The gun's height above the ground, and the barrel's length, in metres."""
_TURN_RATE, _LONGEST_STEP, _SHELL_LIFE = 1.6, 1 / 20, 20.0
_BUMPER = 0.3
"""The height in metres at which the hull meets a parapet."""
_TRACKS = np.array([[0, 0], [1.5, 0], [-1.5, 0], [0, 1], [0, -1]])


class Controls(NamedTuple):
    """The player's input on each axis, from -1 to 1."""

    forward: float = 0
    left: float = 0
    up: float = 0
    runs: bool = False


class Strike(NamedTuple):
    """Where a shell hit the ground, and its unit direction of travel."""

    point: Array
    direction: Array


@dataclass
class Shell:
    position: Array
    velocity: Array
    age: float = 0


def direction(heading: float, pitch: float = 0) -> Array:
    """Return the unit vector with this heading and pitch."""
    level = math.cos(pitch)
    return np.array([math.cos(heading) * level, math.sin(heading) * level, math.sin(pitch)])


class Drive:
    """A test drive: a tank that can drive, fly and fire, its shells, and its driver on foot."""

    def __init__(
        self, footing: Footing, position: Array, heading: float = 0, size: float = 1
    ) -> None:
        """Place the tank. `size` multiplies every length, for worlds too small for a real one."""
        self._footing, self.ground, self.size = footing, footing.ground, size
        self.position, self.heading, self.up = np.array(position, float), heading, UP
        rise = -self._footing.normal(self.position + UP * 1e-3) @ direction(heading)
        self.gun_heading, self.gun_pitch = heading, 0.08 + math.asin(np.nan_to_num(rise))
        self.speed = self._falling = 0.0
        self.is_flying = False
        self.walker: Walker | None = None
        """Set while on foot. The tank is then gone, and its gun's angles are those of the eyes."""
        self.shells: list[Shell] = []

    @property
    def axes(self) -> Array:
        """The hull's forward, left and up, as rows."""
        left = unit(np.cross(self.up, direction(self.heading)))
        return np.array([np.cross(left, self.up), left, self.up])

    @property
    def gun(self) -> Array:
        return direction(self.gun_heading, self.gun_pitch)

    @property
    def turret(self) -> Array:
        return self.position + self.up * TURRET * self.size

    @property
    def slope(self) -> float:
        """The slope of the ground or road under the tank, in degrees."""
        east, north, up = self._footing.normal(self.position + UP * self.size)
        return math.degrees(math.atan2(math.hypot(east, north), up))

    def aim(self, left: float, up: float) -> None:
        self.gun_heading += left
        self.gun_pitch = min(max(self.gun_pitch + up, -1.4), 1.4)

    def fire(self) -> None:
        """Launch a shell. It starts at the turret, since the muzzle may be poking into a wall."""
        self.shells.append(Shell(self.turret, self.gun * SHELL_SPEED * self.size))

    def _flight(self, shell: Shell, seconds: Array) -> Array:
        """Return a shell's positions at these times from now: p + v t - g t² / 2, with no drag."""
        drop = GRAVITY * self.size / 2 * seconds[:, None] ** 2
        return shell.position + shell.velocity * seconds[:, None] - UP * drop

    def _find_strike(self, path: Array) -> tuple[Strike, bool] | None:
        """Return a path's first hit, and whether that is on the ground. All else takes no harm."""
        steps = np.diff(path, axis=0)
        distances = np.nan_to_num(self.ground.cast(path[:-1], path[1:]).distance, nan=np.inf)
        ground = distances / np.linalg.norm(steps, axis=1).clip(1e-9)
        shares = np.minimum(ground, self._footing.cast_at_built(path[:-1], path[1:]))
        if not np.isfinite(shares[n := np.isfinite(shares).argmax()]):
            return None
        return Strike(path[n] + shares[n] * steps[n], unit(steps[n])), bool(ground[n] == shares[n])

    def target(self) -> Array | None:
        """Return where a shell fired now would land, or None if it would hit nothing."""
        shell = Shell(self.turret, self.gun * SHELL_SPEED * self.size)
        found = self._find_strike(self._flight(shell, np.arange(0, _SHELL_LIFE, 0.2)))
        return found[0].point if found else None

    def eye(self) -> Array:
        """Return the camera's position: behind the gun, but never behind a wall."""
        if self.walker:
            return self.walker.eye(self.position)
        back = direction(self.gun_heading, self.gun_pitch / 2)
        start, way = self.turret, (3.5 * UP - 12 * back) * self.size
        free = np.nan_to_num(self.ground.cast(start, start + way).distance, nan=np.inf)
        share = min(free / np.linalg.norm(way), self._footing.wall_within(start, start + way))
        return start + way * min(0.8 * share, 1)

    def sight(self) -> Array:
        """Return the camera's direction."""
        return self.gun if self.walker else direction(self.gun_heading, 0.8 * self.gun_pitch - 0.14)

    def _floor(self, places: Array) -> Array:
        """Return the height of the floor under each place, ignoring any above the turret."""
        return self._footing.floor(places + UP * TURRET * self.size)

    def _is_free(self, way: Array, clearance: float) -> bool:
        reach = way + unit(way) * clearance * self.size
        low = self.position + self.up * _BUMPER * self.size
        if np.isfinite(self._footing.wall_within(low, low + reach, self.size)):
            return False
        return not np.isfinite(self.ground.cast(self.turret, self.turret + reach).distance)

    def _roll(self, way: Array) -> None:
        """Move by `way` along the ground, or stop at a cliff, a wall or the terrain's edge."""
        ahead = self.position + way
        floor, normal = self._floor(ahead), self._footing.normal(ahead + UP * TURRET * self.size)
        climbs_a_cliff = normal[2] < math.cos(STEEPEST) and normal[:2] @ way[:2] < 0
        is_at_cliff = climbs_a_cliff and floor > ahead[2] - self.size
        if np.isnan(floor) or is_at_cliff or not self._is_free(way, 1):
            self.speed = 0
            return
        self.position = ahead
        if not self._falling and floor > ahead[2] - np.linalg.norm(way):
            self.position[2] = floor

    def _settle(self, seconds: float) -> None:
        """Let the tank fall, and tilt it to the ground under its tracks once it has landed."""
        axes = self.axes
        tracks = self.position + _TRACKS @ axes[:2] * self.size
        floors = self._floor(tracks)
        if np.isnan(floors[0]):  # a hit has pushed the ground over it, or away from under it
            top = self.ground.elevation(*self.position[:2])
            floors[0] = np.nan_to_num(top, nan=self.position[2])
        self._falling += GRAVITY * self.size * seconds
        self.position[2] -= self._falling * seconds
        if self.position[2] <= floors[0] + 1e-6:
            self.position[2], self._falling = floors[0], 0.0
            # A track over a drop hangs in the air.
            tracks[:, 2] = np.where(np.abs(floors - floors[0]) < 2 * self.size, floors, floors[0])
            self._lean(unit(np.cross(tracks[1] - tracks[2], tracks[3] - tracks[4])), seconds)

    def _lean(self, up: Array, seconds: float) -> None:
        self.up = unit(up + (self.up - up) * math.exp(-12 * seconds))

    def _fly(self, controls: Controls, seconds: float) -> None:
        sideways = direction(self.gun_heading + math.pi / 2)
        way = controls.forward * self.gun + controls.left * sideways + controls.up * UP
        way = way * FLYING_SPEED * self.size * seconds
        if way.any() and self._is_free(way, 2):
            self.position = self.position + way
            self.position[2] = np.fmax(self.position[2], self._floor(self.position))
        self.heading, self.speed, self._falling = self.gun_heading, 0, 0
        self._lean(UP, seconds)

    def toggle_flight(self) -> None:
        """Switch between flying and driving. With no ground below, the tank keeps flying."""
        self.is_flying = not self.is_flying or bool(np.isnan(self._floor(self.position)))

    def swap(self, walker: Walker) -> None:
        """Go on foot, on the ground below if there is any; or get back into the tank."""
        if self.walker:
            self.walker, self.heading = None, self.gun_heading
        elif np.isfinite(floor := self._floor(self.position)):
            self.walker, self.position[2], self.is_flying = walker, floor, False
            self.speed = self._falling = 0.0

    def _walk(self, walker: Walker, controls: Controls, seconds: float) -> None:
        if np.isfinite(floor := self._floor(self.position)):  # a late shell may have moved it
            self.position[2] = np.nan_to_num(walker.floor(self.position), nan=float(floor))
        if seconds and (controls.forward or controls.left):
            heading = self.gun_heading + math.atan2(controls.left, controls.forward)
            speed = RUNNING_SPEED if controls.runs else WALKING_SPEED
            self.position = walker.stepped(self.position, heading, speed * seconds)

    def _move(self, controls: Controls, seconds: float) -> None:
        if self.walker:
            self._walk(self.walker, controls, seconds)
            return
        if self.is_flying:
            self._fly(controls, seconds)
            return
        self.heading += controls.left * _TURN_RATE * seconds
        wanted = controls.forward * SPEED * self.size
        self.speed = wanted + (self.speed - wanted) * math.exp(-4 * seconds)
        if abs(self.speed) > 0.01 * self.size:
            self._roll(self.axes[0] * self.speed * seconds)
        self._settle(seconds)

    def step(self, controls: Controls, seconds: float) -> list[Strike]:
        """Advance the tank and its shells by `seconds`, and return their hits on the ground."""
        count, strikes, flying = max(math.ceil(seconds / _LONGEST_STEP), 1), [], []
        for _ in range(count):
            self._move(controls, seconds / count)
        for shell in self.shells:
            path = self._flight(shell, np.linspace(0, seconds, count + 1))
            if found := self._find_strike(path):
                strike, is_on_ground = found
                strikes += [strike] * is_on_ground
            elif shell.age + seconds < _SHELL_LIFE:
                velocity = shell.velocity - UP * GRAVITY * self.size * seconds
                flying.append(Shell(path[-1], velocity, shell.age + seconds))
        self.shells = flying
        return strikes


def starting_place(footing: Footing, wanted: Array, sea: float) -> Array:
    """Return the point on the ground where the tank starts.

    That is at `wanted`, if it is over the ground and is not the origin. Otherwise it is on gentle,
    dry land near the middle.
    """
    ground = footing.ground
    height = np.fmin(ground.elevation(*wanted[:2]), ground.elevation(*wanted + UP))
    # On a bridge or on ice, and not under it.
    height = np.fmax(height, footing.floor(np.append(wanted[:2], np.fmax(wanted[2] + 1, height))))
    if wanted.any() and np.isfinite(height):
        return np.array([*wanted[:2], height])
    low, high = ground.bounds[:, :2]
    x, y = (each.ravel() for each in np.meshgrid(*np.linspace(low, high, 41)[1:-1].T))
    heights, (east, north) = np.asarray(ground.elevation(x, y)), (low + high) / 2
    cost = np.hypot(x - east, y - north) / np.hypot(*high - low)
    wet = (heights < sea) | (ground.water_level(x, y) > heights)
    cost += np.nan_to_num(ground.slope(x, y)) / 60 + 2 * wet + 4 * np.isnan(heights)
    best = cost.argmin()
    return np.array([x[best], y[best], np.nan_to_num(heights[best])])
