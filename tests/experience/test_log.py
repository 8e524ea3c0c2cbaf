import json

import pytest

from remefs.experience.events import GOOD, SEARCH, Event, decode
from remefs.experience.log import Log
from remefs.experience.opens import Open, Opens
from remefs.sync.replica import SyncOptions
from tests.erase.test_erase import holds, traces
from tests.experience.conftest import BIKE, NOTES

LOG = ".remefs/local/experience.jsonl"
FULL = SyncOptions(full=True, thorough=True)


def test_a_flood_of_searches_stays_within_the_size_and_pushes_out_no_feedback(tmp_path):
    log = Log(tmp_path / "log", largest=5000)
    log.add(lambda: Event(GOOD, 1.0, text="first"))
    for n in range(300):
        log.add(lambda n=n: Event(SEARCH, 2.0 + n, text=f"question {n}"))
        log.flush()
    texts = [event.text for event in decode(log.lines())]
    assert (tmp_path / "log").stat().st_size <= 5000 and (texts[0], texts[-1]) == ("first", "question 299")


def test_torn_lines_and_later_formats_are_passed_over(user):
    (user.root / LOG).write_bytes(b'\xef\xbb\xbf{"format":2,"kind":"good"}\r\n[]\n\xff\n{"format":1,"ki')
    user.search("bicycle")
    user.say("good team/shed.md")
    assert user.cases() == [("bicycle", "feedback", BIKE)]


def test_a_log_that_cannot_be_written_stops_no_search_and_loses_nothing(user):
    (user.root / LOG).mkdir()
    assert user.search("bicycle").hits
    with pytest.raises(OSError, match="cannot be written"):
        user.say("good team/shed.md")
    assert "the log of searches cannot be written" in user.service.status().markdown()
    (user.root / LOG).rmdir()
    assert user.cases() == [("bicycle", "feedback", BIKE)] and "bicycle" in (user.root / LOG).read_text()


def test_keys_are_masked_before_they_are_logged(user):
    user.search("bicycle sk-Abcdefgh12345678abcdefgh")
    user.say("good team/shed.md")
    assert [json.loads(line)["text"] for line in (user.root / LOG).read_text().splitlines()] == ["bicycle [key]"] * 2


def test_off_logs_nothing(users):
    user = users(experience="off")
    user.search("bicycle")
    with pytest.raises(OSError, match="experience=off"):
        user.say("good team/shed.md")
    assert user.cases() == [] and not (user.root / LOG).exists()


@pytest.mark.parametrize(("strays", "gap", "one_process"), [(3, 0.1, False), (9, 3.0, True)])
def test_a_process_for_each_file_and_a_slow_indexer_do_not_count(strays, gap, one_process):
    def followed(count):
        opens = Opens()
        for n in range(count):
            opens.add(Open(1 + n * gap, 1 if one_process else n + 2, f"{n}.md"))
        opens.add(Open(1 + count * gap, 1, "hit.md", Event(SEARCH, 1.0)))
        return len(list(opens.followed(hurry=True)))

    assert (followed(strays - 1), followed(strays)) == (1, 0)


@pytest.mark.parametrize(("mode", "arrives"), [("local", False), ("shared", True)])
@pytest.mark.slow
def test_only_a_shared_log_reaches_other_machines(users, tmp_path, mode, arrives):
    laptop = users("laptop", remote=str(tmp_path / "remote"), experience=mode)
    laptop.search("bicycle")
    laptop.say("good team/shed.md")
    laptop.service.sync(FULL)
    server = users("server", {}, remote=str(tmp_path / "remote"), experience=mode)
    server.service.sync(FULL)
    assert len(laptop.cases()) == 1 and server.cases() == laptop.cases() * arrives


@pytest.mark.parametrize("mode", ["local", "shared"])
@pytest.mark.parametrize("what", [("notes/quokzarn.md", None), (None, "QUOKZARN")])
@pytest.mark.slow
def test_erase_reaches_the_log_on_every_replica(users, tmp_path, mode, what):
    options = {"remote": str(tmp_path / "remote"), "experience": mode}
    laptop = users("laptop", NOTES | {"notes/quokzarn.md": "I live in Quokzarn.\n"}, **options)
    laptop.service.sync(FULL)
    server = users("server", {}, **options)
    for user in (server, laptop):
        user.service.sync(FULL)
        for question, path in (("live in Quokzarn", "notes/quokzarn.md"), ("bicycle", "team/shed.md")):
            user.search(question)
            user.say(f"good {path}")
        user.service.sync(FULL)
    assert {f"laptop/{LOG}", f"server/{LOG}"} <= traces(laptop.service, server.service)
    laptop.service.erase(*what)
    for user in (server, laptop, server):
        user.service.sync(FULL)
    assert not traces(laptop.service, server.service)
    assert not [file for file in (tmp_path / "remote").rglob("*") if file.is_file() and holds(file.read_bytes())]
    assert server.cases() == [("bicycle", "feedback", BIKE)] * (1 + (mode == "shared"))


def test_a_phrase_that_was_only_searched_for_is_erased_and_is_not_logged_again(user):
    user.search("where is 魁克赞 Quokzarn")
    assert "the log of searches" in user.service.erase(None, "魁克赞")
    user.search("魁克赞 Quokzarn")
    assert user.cases() == [] and not traces(user.service)


def test_feedback_is_taken_right_after_an_erase(user):
    user.search("where is Quokzarn")
    user.service.erase(None, "Quokzarn")
    user.search("bicycle")
    user.say("good team/shed.md")
    assert user.cases() == [("bicycle", "feedback", BIKE)]
