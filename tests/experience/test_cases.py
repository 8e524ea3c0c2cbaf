import subprocess

import pytest

from remefs.errors import NotAllowed, NotFound, RemefsError
from remefs.experience.cases import recall
from remefs.rpc.connection import Connection
from remefs.vault.changes import Author
from remefs.vault.home import Home
from tests.experience.conftest import BIKE, KETTLE, NOTES, TEA
from tests.support import put


def test_feedback_becomes_a_case_that_replay_can_score(user):
    reply = user.search("which tea", [("k", "5")])
    user.say("good notes/my drinks.md#L1\r\nBAD notes/kitchen.md\r\n")
    (case,) = user.ask("cases")
    assert (case["evidence"], case["unwanted"], case["paths"]) == ((TEA,), (KETTLE,), ("notes/my drinks.md",))
    assert case["options"] == (("k", "5"),) and recall(reply.markdown(), case["evidence"], 2000) == 1


def test_a_claim_is_evidence_as_a_reply_shows_it(users):
    claim = "- Ann drinks oolong. #preference [[session/a.jsonl#L1]] ^c-1a2b3c\n"
    user = users(notes={"digest/wiki/tea.md": f"# Tea\n\n{claim}"})
    reply = user.search("oolong")
    user.say("good digest/wiki/tea.md")
    assert recall(reply.markdown(), user.ask("cases")[0]["evidence"], 2000) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("good", "is not a command"),
        ("good nowhere.md", "there is no"),
        ("good ../x.md#L1", "there is no"),
        ("good notes", "no note"),
        ("good .remefs/local/format", "there is no"),
        ("good team/shed.md#L9", "ends at L1"),
        ("good team/shed.md#top", "names no lines"),
        ("good team/shed.md#L5-L2", "no range"),
    ],
)
@pytest.mark.slow
def test_bad_feedback_names_its_cause(user, line, cause):
    user.search("tea")
    with pytest.raises(OSError, match=cause):
        user.say(line)
    assert user.cases() == []


def test_evidence_is_followed_when_it_moves_and_dropped_when_it_goes(user):
    user.search("transport")
    user.say("good team/shed.md")
    put(user.root, "team/shed.md", f"A new first line.\n\n{BIKE}\n")
    user.service.progress()
    user.service.move("team/shed.md", "team/barn.md", Author("ann", "mv"))
    assert user.cases() == [("transport", "feedback", BIKE)]
    put(user.root, "team/barn.md", "It was sold.\n")
    assert user.cases() == []


def test_a_search_that_is_asked_again_inherits_and_feedback_outranks_an_open(user):
    for question in ("bicycle", "favourite drink", "favourite drink tea"):
        user.harness("search", query=question)
    user.harness("read", path="notes/kitchen.md")
    assert user.cases() == [("favourite drink", "asked again", KETTLE), ("favourite drink tea", "opened", KETTLE)]
    user.harness("feedback", verdict="good", path="notes/my drinks.md")
    assert user.cases() == [("favourite drink", "asked again", TEA), ("favourite drink tea", "feedback", TEA)]


def test_a_chinese_search_that_is_asked_again_inherits(user):
    user.search("小安的饮料")
    user.search("小安喝茶")
    user.say("good notes/茶.md")
    assert [kind for _, kind, _ in user.cases()] == ["asked again", "feedback"]


def test_a_caller_teaches_only_about_its_own_searches_and_within_its_grant(user):
    user.harness("search", query="bicycle", folders=["team"])
    user.harness("search", query="shed", folders=["team"])
    user.harness("search", query="tea", who="bob", write=False)
    user.harness("read", path="notes/kitchen.md", who="bob", write=False)
    with pytest.raises(NotAllowed):
        user.harness("feedback", verdict="good", path="notes/kitchen.md", who="bob", write=False)
    with pytest.raises(NotFound):
        user.harness("feedback", verdict="good", path="notes/kitchen.md", folders=["team"])
    with pytest.raises(RemefsError, match="search first"):
        user.harness("feedback", verdict="good", path="team/shed.md", who="eve")
    user.harness("feedback", verdict="good", path="team/shed.md", query="Bicycle", folders=["team"])
    assert user.cases() == [("bicycle", "feedback", BIKE)]


def test_a_search_for_context_is_marked_and_is_not_the_latest_search(user):
    user.harness("search", query="bicycle")
    user.harness("context", query="oolong tea")
    user.harness("read", path="notes/my drinks.md")
    user.harness("feedback", verdict="good", path="team/shed.md")
    assert user.cases() == [("bicycle", "feedback", BIKE)]
    assert [event.origin for event in user.service.experience.logs()[0][:2]] == ["", "context"]


def test_through_the_mount_a_hit_that_is_read_counts_and_a_sweep_does_not(mount, tmp_path):
    def cases():
        connection = Connection(Home(mount.source), {}, brief=True)
        try:
            return [(case["kind"], *case["evidence"]) for case in connection.call("cases")]
        finally:
            connection.close()

    def run(*words):
        subprocess.run(words, timeout=30, check=True, capture_output=True, cwd=mount.point)

    for path, text in NOTES.items():
        put(mount.point, path, text)
    assert len(mount.found("tea")) == 2
    run("cat", "notes/kitchen.md")
    assert cases() == [("opened", KETTLE)]
    assert mount.found("bicycle") == ["team/shed.md"]
    run("grep", "-r", "e", "team")
    run("cp", "-r", "team", tmp_path / "copy")
    assert cases() == [("opened", KETTLE)]
    run("sh", "-c", "echo 'good team/shed.md#L1-L1' > view/control")
    assert cases() == [("opened", KETTLE), ("feedback", BIKE)]
