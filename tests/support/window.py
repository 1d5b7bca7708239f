"""A Blender window on a virtual screen, worked by real mouse and key events."""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from PIL import ImageGrab

WIDTH, HEIGHT = 1500, 1000


class Window:
    def __init__(self, environment, process=None):
        self.environment, self.process = environment, process

    @property
    def state(self):
        path = Path(self.environment["PROBE_STATE"])
        return json.loads(path.read_text()) if path.exists() else {"ticks": 0}

    def wait_for(self, condition):
        deadline = time.monotonic() + 90
        while not condition(state := self.state):
            assert time.monotonic() < deadline, "Blender did not get there"
            assert not self.process or self.process.poll() is None, "Blender has ended"
            time.sleep(0.03)
        return state

    def send(self, *words):
        """Send an event, and let Blender take it in."""
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True, timeout=20)
        ticks = self.state["ticks"]
        return self.wait_for(lambda state: state["ticks"] > ticks + 2)

    def point_at(self, x, y):
        self.send("mousemove", x + 1, y, "mousemove", x, y)

    def click(self, x, y):
        self.point_at(x, y)
        return self.send("click", 1)

    def press_along(self, first, *more):
        """Drag through these points, and keep the button held."""
        self.point_at(*first)
        self.send("mousedown", 1)
        for point in more:
            self.send("mousemove", *point)

    def open_sidebar_tab(self, name):
        self.point_at(*self.state["view"])
        right, top = self.send("key", "n")["sidebar"]
        if not any(
            self.click(right - 10, y)["tab"] == name for y in range(top + 20, top + 400, 25)
        ):
            raise AssertionError(f"the sidebar has no {name} tab")

    def find_button(self, operator, start=0, from_right=100):
        """Ctrl+C over a button copies its operator's call, which is how we know it."""
        right, top = self.state["sidebar"]
        for y in range(top + start, HEIGHT - 100, 18):
            self.point_at(right - from_right, y)
            if f".{operator}(" in self.send("key", "ctrl+c")["clipboard"]:
                return right - from_right, y
        raise AssertionError(f"the sidebar has no button for {operator}")

    def screenshot(self, path):
        image = ImageGrab.grab(xdisplay=self.environment["DISPLAY"])
        image.save(path)
        return image


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def blender_window(blender, environment, folder, setup="pass"):
    screen = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
    with running(screen, stdout=subprocess.PIPE, text=True) as server:
        environment = environment | {
            "DISPLAY": f":{server.stdout.readline().strip()}",
            "PROBE_STATE": str(folder / "state.json"),
        }
        probe = Path(__file__).with_name("window_probe.py")
        command = [blender, "--window-geometry", "0", "0", str(WIDTH), str(HEIGHT), "-P", probe]
        command += ["--python-expr", setup]
        with (
            (folder / "blender.log").open("w") as log,
            running(command, env=environment, cwd=folder, stdout=log, stderr=log) as process,
        ):
            window = Window(environment, process)
            window.wait_for(lambda state: state["ticks"] > 5)
            yield window
