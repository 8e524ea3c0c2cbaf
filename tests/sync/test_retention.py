"""Sync when history has an end."""

import random

import pytest

from tests.sync.machine import DAY, settle


@pytest.fixture
def laptop(machines):
    return machines("laptop", days=30)


@pytest.fixture
def server(machines):
    return machines("server", days=30)


def let_history_end(*machines):
    for machine in machines:
        machine.skew += 31 * DAY
        machine.archive.collect()
        machine.sync()


def test_a_machine_back_after_the_end_of_history_revives_nothing_and_keeps_its_edits(laptop, server):
    for name in ("deleted", "replaced", "mine", "ours"):
        laptop.write(f"{name}.md", f"{name}\n")
    settle(laptop, server)
    laptop.append("mine.md", "away\n")
    laptop.append("ours.md", "away\n")
    server.remove("deleted.md")
    server.write("replaced.md", "anew\n")
    server.write("ours.md", "first\nours\n")
    server.sync()
    let_history_end(server)
    assert b"deleted\n" not in server.history()
    laptop.skew += 31 * DAY
    laptop.archive.recorder.flush()
    laptop.archive.collect()
    assert settle(laptop, server) == {
        "replaced.md": b"anew\n",
        "mine.md": b"mine\naway\n",
        "ours.md": b"first\nours\naway\n",
    }


def test_collected_content_leaves_the_bucket_and_the_rest_stays_readable(machines, laptop, server, bucket):
    laptop.write("scan.pdf", random.Random(1).randbytes(300_000))
    laptop.write("tea.md", "Oolong.\n")
    settle(laptop, server)
    laptop.remove("scan.pdf")
    settle(laptop, server)
    assert bucket.size() > 300_000
    let_history_end(laptop, server)
    assert settle(laptop, server, machines("new")) == {"tea.md": b"Oolong.\n"}
    assert bucket.size() < 10_000


def test_a_machine_that_keeps_history_for_ever_does_not_put_collected_content_back(machines, laptop, bucket):
    laptop.write("scan.pdf", scan := random.Random(1).randbytes(300_000))
    laptop.write("scan.pdf", "small\n")
    settle(laptop, keeper := machines("keeper"))
    let_history_end(laptop)
    settle(laptop, keeper)
    assert bucket.size() < 10_000 and scan in keeper.history()


@pytest.mark.parametrize("collector", ["laptop", "server"])
def test_content_that_one_machine_collected_arrives_when_another_uses_it_again(machines, laptop, server, collector):
    laptop.write("tea.md", "Oolong.\n")
    laptop.write("tea.md", "Sencha.\n")
    settle(laptop, server)
    collecting, writing = (laptop, server) if collector == "laptop" else (server, laptop)
    let_history_end(collecting)
    assert b"Oolong.\n" not in collecting.history()
    writing.write("tea.md", "Oolong.\n")
    assert settle(writing, collecting, machines("new")) == {"tea.md": b"Oolong.\n"}
