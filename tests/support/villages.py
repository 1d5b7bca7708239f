"""Towns, and whether their villages are sound, judged from what Blender shows."""

from typing import NamedTuple

import bpy
import numpy as np
import scenes
from promises import as_toml
from samples import FARMLAND, write_project
from scattered import shown

import tilegen
from tilegen.blender.promises.field import read_built
from tilegen.blender.terrain.finding import require_terrain
from tilegen.blender.terrain.reader import TerrainReader
from tilegen.geometry.triangles import sort_corners
from tilegen.numerics.graphs import label_components

BUILDINGS = "house", "inn", "chapel", "barn", "shed"
PLACES = "flat", "slope", "shore", "area", "stream"
STEP, SHOULDER = 0.35, 0.2


def write_town(folder, tiles=((1, 1),), more="", grey=None, resolution=48, fields=(), **features):
    """A level plain of 3 x 3 tiles of 256 m or as many as `grey` has, with a town on it."""
    folder.mkdir(exist_ok=True)
    grey = np.full((3, 3), 50) if grey is None else np.array(grey)
    kinds = [["plains" if level > 30 else "water" for level in row] for row in grey]
    for keys, name in (fields, FARMLAND), (tiles, "town"):
        for x, y in keys:
            kinds[y][x] = name
    path = write_project(folder, grey, kinds, more=more, resolution=resolution)
    if grey.min() <= 30:
        path.write_text(path.read_text().replace("height_scale", "sea_level = 35, height_scale"))
    path.write_text(path.read_text() + as_toml(**features))
    return path


def write_random_town(folder, seed):
    """One to four tiles of town, or an area, on each of `PLACES` in turn."""
    random, place, (y, x) = np.random.default_rng(seed), PLACES[seed % 5], np.mgrid[:4, :4]
    size, turn = int(random.choice([128, 192, 256])), np.exp(2j * np.pi * random.random())
    tiles = [(1, 1), (2, 1), (1, 2), (2, 2)][
        : random.integers(1, 5) if size < 256 else 1 + seed % 2
    ]
    rise = size * {"flat": 0, "shore": 0.03, "stream": 0.04}.get(place, random.uniform(0.08, 0.2))
    grey, features = 135 + rise * ((x - 1.5 + 1j * (y - 1.5)) / turn).real, {}
    middle = (np.mean(tiles, axis=0) + 0.5) @ (size, -1j * size)
    if place == "shore":
        grey = np.where(y > max(row for _, row in tiles) if seed % 2 else x < 1, 18, 39)
        grey += (grey > 30) * random.integers(0, 5, grey.shape)
    if place == "area":
        ring = middle + random.uniform(90, 150, 7) * np.exp(2j * np.pi * np.arange(7) / 7)
        outline = np.c_[ring.real, ring.imag].round().tolist()
        tiles, features["town"] = [], {"kind": "area", "type": "town", "points": outline}
    if place == "stream":
        line = middle + np.conj(turn) * np.array([-150 + 15j, 30j, 150 + 10j])
        points = np.c_[line.real, line.imag].round().tolist()
        features["beck"] = {"kind": "river", "width": 7, "points": points}
    path = write_town(
        folder, tiles, f"seed = {seed}", grey, size // 4, [(0, 3), (1, 3)], **features
    )
    path.write_text(path.read_text().replace("height_scale", f"tile_size = {size}, height_scale"))
    return path


class Solid(NamedTuple):
    name: str
    matrix: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def cover(self, margin=0, count=7):
        """Points over the bottom of its box."""
        x, y = np.linspace(self.low[:2] - margin, self.high[:2] + margin, count).T
        own = np.stack(np.broadcast_arrays(x, y[:, None], self.low[2], 1), axis=-1)
        return (own.reshape(-1, 4) @ self.matrix.T)[:, :3]

    def holds(self, points, margin=0):
        own = (points[..., :2] - self.matrix[:2, 3]) @ np.linalg.inv(self.matrix[:2, :2]).T
        margin = margin / np.linalg.norm(self.matrix[:3, 0])
        return ((own > self.low[:2] - margin) & (own < self.high[:2] + margin)).all(axis=-1)


def read_points(name):
    return scenes.fetch(bpy.data.objects[name.replace("_light", "")].data.vertices, "co")


def list_solids(*starts, below=0.4):
    """Each instance with the box round its part that is lower than a height."""
    if not (items := shown(*starts)):
        return []
    feet = {name: (own := read_points(name))[own[:, 2] <= below] for name in set(items.names)}
    boxes = {name: (own.min(axis=0), own.max(axis=0)) for name, own in feet.items() if len(own)}
    pairs = zip(items.names, items.matrices, strict=True)
    return [Solid(name, matrix, *boxes[name]) for name, matrix in pairs if name in boxes]


def list_buildings():
    return list_solids(*BUILDINGS, below=-3)


def find_doorstep(building):
    """The place before its steps, which are all that juts out in front at the ground."""
    points = read_points(building.name)
    steps = points[(points[:, 1] < building.low[1] - 0.3) & (points[:, 2] < 0.31)]
    return (building.matrix @ (steps[:, 0].mean(), steps[:, 1].min() - 0.55, 0, 1))[:3]


def measure_built(names, x, y):
    """The topmost of some feature meshes; NaN where there is none."""
    meshes, top = read_built(TerrainReader(require_terrain(bpy.context))), np.full(x.size, np.nan)
    for mesh in (meshes[name] for name in names if name in meshes):
        z = sort_corners(mesh.triangles).under(x.ravel(), y.ravel(), np.full(x.size, 1e4))[0]
        top = np.fmax(top, z)
    return top.reshape(x.shape)


def count_unreached(ground, start, doors):
    """The doors to which no way leads that is dry, under 40 degrees and clear of all items."""
    low, high = doors.min(axis=0) - 30, doors.max(axis=0) + 30
    x, y = np.meshgrid(*(np.arange(low[n], high[n], STEP) for n in (0, 1)))
    earth, water = ground.elevation(x, y), ground.water_level(x, y)
    floor = np.fmax(earth, measure_built(["Roads"], x, y))
    is_free, places = ~(water > floor + 0.3), np.stack([x, y], axis=-1)
    for solid in list_solids():
        corners = (solid.cover(1, 2)[:, :2] - low[:2]) / STEP
        (west, south), (east, north) = corners.min(axis=0).clip(0), corners.max(axis=0).clip(0) + 1
        at = np.s_[int(south) : int(north), int(west) : int(east)]
        if is_free[at].size:
            is_free[at] &= ~solid.holds(places[at], SHOULDER)
    index, pairs = np.arange(x.size).reshape(x.shape), []
    is_free &= np.hypot(*np.gradient(floor, STEP)) < np.tan(np.radians(40))
    for a, b in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        pairs.append(np.array([index[a], index[b]])[:, is_free[a] & is_free[b]])
    labels = label_components(x.size, np.hstack(pairs)).reshape(x.shape)

    def list_labels(point, cells):
        column, row = np.rint((point[:2] - low[:2]) / STEP).astype(int)
        return labels[row - cells : row + cells + 1, column - cells : column + cells + 1].ravel()

    square = np.bincount(list_labels(start, 8)).argmax()
    return [door[:2].round().tolist() for door in doors if square not in list_labels(door, 1)]


def list_faults(within=np.inf):
    """What is wrong with the buildings within some metres of the first well, by kind."""
    ground, wells = tilegen.from_scene(), shown("well")
    if not wells:
        return {"no square": []}
    well, faults = wells.matrices[0, :3, 3], {}
    every = list_buildings()
    covers = np.array([each.cover() for each in every])
    x, y, bottoms = covers.transpose(2, 0, 1)
    heights, floors = ground.elevation(x, y), np.array([each.matrix[2, 3] for each in every])
    doors = np.array([*map(find_doorstep, every)])
    on_road = np.isfinite(measure_built(["Roads", "Bridges"], x, y))
    for fault, fails in {
        "overlaps": [each.holds(covers).any(axis=1).sum() > 1 for each in every],
        "on a road": on_road.any(axis=1),
        "in water": np.isfinite(ground.water_level(x, y)).any(axis=1),
        "air under it": ~(heights > bottoms).all(axis=1),
        "buried": (heights - floors[:, None]).max(axis=1) > 2,
        "door off the ground": np.abs(ground.elevation(*doors.T[:2]) - floors) > 0.9,
    }.items():
        if np.any(fails):
            faults[fault] = doors[np.array(fails), :2].round().tolist()
    near = doors[np.linalg.norm(doors - well, axis=1) < within]
    if unreached := count_unreached(ground, well, near):
        faults["unreached"] = unreached
    return faults


def assert_sound(within=np.inf):
    assert not (faults := list_faults(within)), faults
