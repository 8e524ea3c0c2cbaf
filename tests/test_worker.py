import queue
import threading

import pytest

from remefs import worker as workers
from remefs.worker import Worker


@pytest.fixture
def started():
    made = []

    def start(*steps):
        made.append(Worker("test", *steps))
        made[-1].start()
        return made[-1]

    yield start
    for worker in made:
        worker.stop(5)


def test_a_step_runs_at_the_start_and_then_only_when_woken(started):
    steps = queue.Queue()
    worker = started(lambda: steps.put(1))
    worker.start()
    steps.get(timeout=5)
    with pytest.raises(queue.Empty):
        steps.get(timeout=0.05)
    worker.wake()
    steps.get(timeout=5)


def test_a_step_runs_again_after_the_seconds_that_it_returned(started):
    steps = queue.Queue()
    started(lambda: steps.put(1) or 0.01)
    assert [steps.get(timeout=5) for _ in range(3)] == [1, 1, 1]


def test_a_wake_during_a_step_is_not_lost(started):
    steps, go_on = queue.Queue(), threading.Event()
    worker = started(lambda: steps.put(1) or go_on.wait(5) and None)
    steps.get(timeout=5)
    worker.wake()
    assert worker.woken
    go_on.set()
    steps.get(timeout=5)


def test_a_step_that_raises_is_logged_and_tried_again(started, monkeypatch):
    logged, divisors, done = [], [1, 0], threading.Event()
    monkeypatch.setattr(workers, "_AFTER_A_FAILURE", 0.01)
    monkeypatch.setattr(workers.log, "exception", lambda text, name: logged.append(text % name))
    started(lambda: 1 / divisors.pop() and done.set())
    assert done.wait(5) and logged == ["test failed"]


def test_stop_ends_a_pause_and_waits_for_the_last_step():
    seen = queue.Queue()
    worker = Worker("test", lambda: seen.put("in") or seen.put(worker.pause(60)), lambda: seen.put("last"))
    worker.start()
    seen.get(timeout=5)
    worker.stop()
    assert list(seen.queue) == [False, "last"] and not worker.running


def test_stop_gives_up_on_a_step_that_hangs_and_can_wait_again(started):
    inside, go_on = threading.Event(), threading.Event()
    worker = started(lambda: inside.set() or go_on.wait(30))
    inside.wait(5)
    worker.stop(0.01)
    assert worker.running and worker.stopping
    go_on.set()
    worker.stop()
    assert not worker.running
