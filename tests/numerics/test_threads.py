"""Threads change no result, and none outlives a step."""

import threading

import numpy as np
import pytest
from samples import load, project

from tilegen.numerics.threads import THREADS, count_threads, map_in_steps, map_threads
from tilegen.pipeline.build import build
from tilegen.steps import finish


@pytest.mark.slow
def test_the_island_is_the_same_to_the_bit_on_any_number_of_threads(monkeypatch):
    world, lands, alive = load(project("island"), {"grid.resolution": 44}), [], set()
    for threads in "125":
        monkeypatch.setenv(THREADS, threads)
        lands.append(finish(build(world), lambda _: alive.add(threading.active_count())).land)
    assert alive == {threading.active_count()}
    for land in lands[1:]:
        np.testing.assert_array_equal(
            [land.heights, *land.water], [lands[0].heights, *lands[0].water]
        )


def test_jobs_run_side_by_side_and_come_back_in_order(monkeypatch):
    monkeypatch.setenv(THREADS, "3")
    all_there = threading.Barrier(3, timeout=20)

    def meet(number):
        all_there.wait()
        return number, count_threads()

    assert map_threads(meet, range(6)) == [(number, 1) for number in range(6)]
    assert finish(map_in_steps("", 10**6, abs, range(-9, 0))) == list(range(9, 0, -1))


def test_an_error_in_any_job_reaches_the_caller_once_all_have_stopped(monkeypatch):
    monkeypatch.setenv(THREADS, "3")
    before = threading.active_count()
    for bad in range(5):
        with pytest.raises(ZeroDivisionError):
            map_threads(lambda number, bad=bad: 1 / (number - bad), range(5))
    assert threading.active_count() == before and count_threads() == 3
