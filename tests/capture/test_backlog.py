"""When a source that failed is tried again, on a clock of the test's."""

import pytest

from remefs.capture.backlog import SourceBacklog
from remefs.models.chat import BadAnswer, Outage


def waits(fail, count):
    now = [1.0]
    backlog, found = SourceBacklog(0, lambda: now[0]), []
    backlog.add("a")
    for _ in range(count):
        assert backlog.due(hurried=False) == ["a"]
        fail(backlog, backlog.item("a"))
        assert backlog.due(hurried=True) == []
        found.append(backlog.time_to_next())
        now[0] += found[-1]
    return found


def test_a_bad_answer_is_tried_three_times_and_then_left_for_a_day():
    assert waits(lambda backlog, item: backlog.failed(item, BadAnswer("prose")), 3) == [30, 120, 86400]


@pytest.mark.parametrize(
    ("asked", "wanted"),
    [(0, [30, 60, 120, 240, 480, 960, 1920, 3600, 3600]), (1, [1, 1, 1, 240, 480]), (600, [600] * 5 + [960])],
)
def test_pauses_grow_while_an_outage_lasts_and_are_never_shorter_than_the_server_asks(asked, wanted):
    assert waits(lambda backlog, item: backlog.met_outage(item, Outage("down", asked)), len(wanted)) == wanted


def test_a_source_that_changes_while_it_is_captured_stays():
    backlog = SourceBacklog(0)
    taken = backlog.item("a")
    backlog.add("a")
    backlog.done("a", taken)
    assert backlog.paths == ["a"]
