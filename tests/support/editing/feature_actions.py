"""Actions that draw, move and delete features."""

import bpy
import numpy as np
from curves import curve
from scenes import OTHER, select, snapshot

import tilegen

from .checks import COLUMNS, ROWS, add_box, ops

WORKS = (
    ("Highway", "road", {"surface": "asphalt", "sides": "rail", "max_grade": 20}),
    ("Lane", "road", {"route": "auto", "max_grade": 20}),
    ("Path", "road", {"route": "auto", "surface": "trail"}),
    ("Terrace", "pad", {"edge": "wall"}),
    ("Fence", "row", {}),
    ("Avenue", "row", {"model": "broadleaf"}),
)
HOLLOWS = ("Grotto", "cave"), ("Mine", "cave"), ("Subway", "road"), ("Pit", "hole")
NATURAL = (
    ("Crest", "ridge", {"height": 30.0}),
    ("Scarp", "cliff", {"height": 20.0}),
    ("Heath", "area", {"type": "desert"}),
)


class FeatureActions:
    def draw_or_delete_a_river(self):
        self.update()
        if river := bpy.data.objects.get("Beck"):
            bpy.data.objects.remove(river)
        else:
            source, (x, y) = self.key(), self.key()
            ends = source, (x if y != source[1] and x % 2 else -0.5, y)  # on land, or off the map
            curve("Beck", [(256 * (x + 0.5), -256 * (y + 0.5), 0) for x, y in ends], kind="river")
        ops.update()

    def draw_or_delete_a_work(self):
        """Roads that may meet, a pad with walls, or a row."""
        self.update()
        name, kind, keys = self.random.choice(WORKS)
        if work := bpy.data.objects.get(name):
            bpy.data.objects.remove(work)
        else:
            x, y, east, south = (self.random.uniform(0.3, ROWS - 0.6) * 256 for _ in range(4))
            points = [(x, -y, 0), (east, -south, 0)]
            if kind == "pad":
                points = [(x, -y, 0), (x + 70, -y, 0), (x + 40, -y - 70, 0)]
            curve(name, points, kind=kind)["tilegen_feature"].update(keys)
        ops.update()

    def draw_or_delete_a_hollow(self):
        """Caves that may meet, a road that is fixed under the ground, or a hole."""
        self.update()
        name, kind = self.random.choice(HOLLOWS)
        if hollow := bpy.data.objects.get(name):
            bpy.data.objects.remove(hollow)
        else:
            x, y = (self.random.uniform(1, ROWS - 1) * 256 for _ in range(2))
            east, north = (self.random.uniform(-200, 200) for _ in range(2))
            z = np.nan_to_num(tilegen.from_scene().elevation(x, -y), nan=100)
            points = [(x, -y, z), (x + east, north - y, z - 25)]
            if kind == "hole":
                points = [(x, -y, 0), (x + 70, -y, 0), (x + 40, -y - 70, 0)]
            keys = curve(name, points, kind=kind)["tilegen_feature"]
            keys["heights"] = "ground" if name in ("Pit", "Grotto") else "fixed"
        ops.update()

    def draw_or_delete_a_landform(self):
        self.update()
        name, kind, keys = self.random.choice(NATURAL)
        if not (drawn := bpy.data.objects.get(name)):
            (x, y, _), end = self.place(0.8), self.place()
            outline = [(x, y, 0), (x + 200, y, 0), (x + 90, y - 170, 0)]
            points = outline if kind == "area" else [(x, y, 0), end]
            curve(name, points, kind=kind)["tilegen_feature"].update(keys)
        else:
            select(drawn)
            ops.remove_feature()
            bpy.data.objects.remove(drawn)
        ops.update()

    def put_move_or_delete_a_stamp(self):
        self.update()
        if (stamp := bpy.data.objects.get("Knoll")) and self.either():
            bpy.data.objects.remove(stamp)
        elif stamp:
            stamp.location.x += self.random.uniform(-200, 200)
        else:
            x, y = (self.random.uniform(0.5, ROWS - 0.5) * 256 for _ in range(2))
            stamp = curve("Knoll", [(x, -y, 0), (x + 150, 90 - y, 0)], kind="stamp")
            stamp["tilegen_feature"]["height"] = self.random.choice([-20.0, 60.0])
        ops.update()

    def promise_a_way_or_a_view(self):
        self.update()
        before, kind = snapshot(), self.random.choice(["marker", "route", "sight", "boundary"])
        count = {"marker": 1, "boundary": 3}.get(kind, 2)
        places = (
            [self.random.uniform(20, 256 * n - 20) for n in (COLUMNS, ROWS)] for _ in range(count)
        )
        if old := bpy.data.objects.get("Promise"):
            bpy.data.objects.remove(old)
        curve("Promise", [(x, -y, 0) for x, y in places], kind=kind)
        ops.update()
        assert snapshot() == before
        assert tilegen.from_scene().features["Promise"].kind == kind

    def move_a_point(self):
        self.update()
        drawn = [o for o in bpy.context.scene.objects if "tilegen_feature" in o and o.name != "Pit"]
        if drawn := sorted(
            (o for o in drawn if not o.name.startswith(OTHER)), key=lambda o: o.name
        ):
            point = self.random.choice(self.random.choice(drawn).data.splines[0].points)
            point.co.x += self.random.uniform(-15, 15)
            ops.update()

    def build_or_remove_a_hut(self):
        """It is kept on the ground, or gets a pad."""
        self.update()
        if huts := [obj for obj in bpy.data.objects if obj.name.startswith("Hut")]:
            bpy.data.batch_remove(huts)
            ops.update()
            return
        x, y, z = self.place()
        select(hut := add_box("Hut", (x, y, z + 300)))
        if np.isnan(tilegen.from_scene().elevation(x, y)):
            return
        ops.drop_to_ground(keep=(is_kept := self.either()), by_origin=True)
        assert abs(hut.location.z - z) < 0.05
        if not is_kept:
            ops.add_pad()
