"""Two vaults differ only in what a caller may not see, and that caller cannot tell them apart."""

import contextlib
import json
import os
import re
import time

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from remefs import Memory
from remefs.api.operations import OPERATIONS, PUBLIC
from remefs.errors import NotFound, RemefsError
from remefs.rpc.owner import Owner
from remefs.spaces import Space
from remefs.vault.access import Access, Caller
from remefs.vault.changes import Author
from remefs.vault.home import Home
from tests.support import put

SHOP, ANA, BEN = "spaces/shop/", "spaces/shop/spaces/ana/", "spaces/shop/spaces/ben/"
OPTIONS = {"embeddings": "off", "capture": "manual", "dream": "off"}
WORDS = ["parking", "kowalski", "kowalsky", "nowakski", "returns", "porto", "salary", "free"]
NOTE = "# Parking\n\n- Parking is free. See [[secret]] and [[digest/wiki/secret.md]]. #fact ^c00000001\n"
CHAT = '{"role": "user", "content": "I live in Porto.", "timestamp": "2025-03-01T10:00:00"}\n'
CLAIMS, DAY, CARD = "digest/wiki/secret.md", "daily/2025-03-01.md", "daily/2025-03-01/secret.md"

# The caller's limits, the files that it sees, and those that it does not.
CALLERS = {
    "a space": (
        Access(space=Space.named("shop/ana")),
        [ANA + "digest/wiki/parking.md", ANA + "session/ana/a.jsonl", SHOP + "resource/parking.md"],
        [BEN + CLAIMS, BEN + "session/b.jsonl", SHOP + CLAIMS, SHOP + DAY, SHOP + CARD, CLAIMS, ANA + "spaces/x/a.md"],
    ),
    "some folders": (
        Access(("digest/wiki", "session")),
        ["digest/wiki/parking.md", "session/ana/a.jsonl"],
        ["hr/secret.md", "digest/personal/secret.md", CARD, BEN + CLAIMS],
    ),
    "part of session": (
        Access(("session/ana", "daily", "digest")),
        ["digest/wiki/parking.md", "session/ana/a.jsonl", "daily/2025-02-01.md"],
        ["session/b.jsonl", CLAIMS, "digest/personal/secret.md", DAY, CARD, "hr/secret.md"],
    ),
}
# They tell of this machine's work and not of files, or change the whole vault. No program can call them.
THE_OWNERS = {
    *("progress", "wait_for_index", "mountpoint", "sync", "join", "check", "erasures", "lend_vectors"),
    *("cases", "corrections", "trajectories", "policy", "adopt", "adopt_redo"),
    *("taste_report", "learn_taste", "reset_taste"),
}


def calls(question, hidden):
    """Each operation, with arguments that aim at what is seen and at what is not."""
    own, now = "digest/wiki/parking.md", time.time() + 3600
    paths = [own, *hidden[:3], CLAIMS, CARD, f"@above/{CLAIMS}", f"@above/{DAY}"]
    folders = ["", "daily", "daily/2025-03-01", "digest", "hr", "session", "spaces", "@above", "@above/daily"]
    for name in ("read", "links", "links_page", "text_page", "note_outline", "content", "has_history", "history_page"):
        yield from ((name, {"path": path}) for path in paths)
    for name in ("kind", "past_kind", "history"):
        yield from ((name, {"path": path}) for path in paths + folders * (name != "kind"))
    for folder in folders:
        yield from (("browse", {"folder": folder}), ("folder_outline", {"folder": folder}))
        yield "past_names", {"path": folder, "moment": now}
    yield from (("past_content", {"path": path, "moment": now}) for path in paths)
    for options in ({}, {"in": "digest"}, {"in": "hr"}, {"hops": 1, "k": 1}):
        yield "search", {"query": question, "options": options}
    yield "reply", {"text": question, "options": [], "as_json": True}
    yield "context", {"query": question}
    yield "filter", {"query": question, "passages": ["Parking is free."]}
    yield "mask", {"text": question}
    for session in ("ana/a", "b"):
        yield from (("window", {"session": session}), ("summary", {"session": session}))
        yield "window_page", {"session": session, "budget": 500}
    for name in ("profile", "proactive", "graph", "reviews", "status", "proposal_names", "dream_page", "pending_page"):
        yield name, {}
    yield "review_page", {"names": []}
    yield "decide", {"name": "r000000000000", "accept": True}
    yield "log", {"path": "", "since": None, "limit": 1, "diffs": True, "as_json": False}
    yield from (("feedback", {"verdict": "good", "path": path}) for path in paths)
    yield from (("graph", {"around": path}) for path in paths)
    yield "forget", {"claim": "^c00000002"}
    yield "correct", {"claim": "kowalski salary", "text": "Nothing."}
    yield "add", {"text": "Parking is behind the shop.", "path": own}
    yield "record", {"session": "ana/a", "messages": [json.loads(CHAT)]}
    yield "save", {"path": "digest/wiki/new.md", "text": "- One.\n"}
    yield "update", {"path": "digest/wiki/new.md", "old": "One", "new": "Two"}
    yield "delete", {"path": "digest/wiki/new.md"}
    yield from (("diff", {"change": "LAST"}), ("undo", {"change": "LAST"}))
    yield "revert", {"names": ["digest/wiki/new.md"] * 2, "since": None, "dry_run": True}
    yield "history", {"limit": 2}


# A mount or a command may call these in a space. With folders they are refused, or are the owner's own.
IN_A_SPACE = [("status_page", {}), ("capture", {}), ("dream", {}), ("compact", {}), ("profile", {})]
_VARYING = re.compile(r"\b[0-9a-f]{10}\b|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*|\d+(\.\d+)? m?s\b")


def hidden_text(path, words):
    if path.endswith(".jsonl"):
        return CHAT.replace("Porto", words)
    if path.endswith(DAY):
        return f"<!-- notes:auto -->\n- [[{CARD}]] description: {words}\n<!-- /notes:auto -->\n"
    return f"# {words}\n\n- [ ] {words}, as [[parking]] says. #fact [[session/b.jsonl#L1]] ^c00000002\n"


def replies(root, kind, question, secrets):
    access, seen, hidden = CALLERS[kind]
    put(root, SHOP + ".remefs/space.json", '{"format": 1, "id": "shop", "kind": "person"}\n')
    (home := Home(root)).acquire()
    with contextlib.closing(Owner(home, OPTIONS, brief=True)) as owner:
        for path in seen:
            os.utime(put(root, path, CHAT if path.endswith(".jsonl") else NOTE), (1e9, 1e9))
            owner.app.archive.catch_up()  # History has them in this order.
        for path, words in zip(hidden, secrets, strict=False):
            put(root, path, hidden_text(path, words))
        assert owner.call("wait_for_index", seconds=30)

        def ask(name, arguments):
            caller = Caller(Author("ana", "test"), access, is_program=name in PUBLIC)
            if arguments.get("change") == "LAST":
                arguments = {"change": owner.call("history", caller, limit=1)["changes"][0]["change"]}
            try:
                return owner.call(name, caller, **arguments)
            except (RemefsError, OSError) as error:
                return f"{type(error).__name__}: {error}"

        asked = [*calls(question, hidden), *(IN_A_SPACE if access.space else [])]
        return [
            _VARYING.sub("…", f"{name} {arguments.get('path')} {ask(name, arguments)}") for name, arguments in asked
        ]


phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)


@pytest.mark.slow
@pytest.mark.parametrize("kind", CALLERS)
@settings(
    max_examples=1, deadline=None, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck)
)
@given(question=phrases, secrets=st.lists(phrases, min_size=4, max_size=7))
@example(question="parking kowalski", secrets=["kowalski salary"] * 7)
def test_replies_do_not_depend_on_hidden_files(tmp_path_factory, kind, question, secrets):
    alone, beside = (replies(tmp_path_factory.mktemp("v"), kind, question, each) for each in ([], secrets))
    differences = [f"{one}\n{other}" for one, other in zip(alone, beside, strict=True) if one != other]
    assert not differences, "\n\n".join(differences)
    assert "Parking is free" in alone[0]


def test_every_operation_is_compared_or_out_of_a_limited_callers_reach():
    compared = {name for name, _ in [*calls("", []), *IN_A_SPACE]}
    refused = {name for name, operation in OPERATIONS.items() if operation.whole_vault and not operation.in_space}
    assert set(OPERATIONS) - compared - refused - THE_OWNERS == set()
    assert not THE_OWNERS & set(PUBLIC)


@pytest.fixture
def owner(tmp_path):
    with Memory.open(tmp_path, **OPTIONS) as memory:
        yield memory


@pytest.mark.slow
def test_what_a_shop_learned_in_its_chats_does_not_pass_down(owner):
    shop = owner.space("shop")
    shop.write_memory([{"role": "user", "content": "The Orion server runs on port 8080."}], session="a")
    shop.write_memory("Returns are free for thirty days.", path="digest/wiki/returns.md")
    shop.compact_memory()
    assert any(hit.path.startswith("digest/wiki/") for hit in shop.query_memory("Orion", folders=["digest"]).hits)
    assert not shop.space("ana").query_memory("Orion").hits
    assert shop.space("ana").query_memory("returns").hits[0].path == "@above/digest/wiki/returns.md"


@pytest.mark.slow
@pytest.mark.parametrize("at_root", [True, False])
def test_a_days_note_and_its_claims_reach_no_person_below(owner, at_root):
    writer, ben = owner if at_root else owner.space("shop"), owner.space("shop").space("ben")
    writer.write_memory("The Orion server runs on port 8080.")
    assert not ben.query_memory("Orion").hits
    writer.compact_memory()
    assert any(hit.path.startswith("digest/wiki/") for hit in writer.query_memory("Orion", folders=["digest"]).hits)
    assert not ben.query_memory("Orion").hits


def test_a_note_passes_down_only_if_all_that_it_cites_does(owner, tmp_path):
    hidden = ["daily/2025-03-01.md#L1", "2025-03-01.md", "MEMORY.md#L3", "MEMORY", "digest/personal/me.md", ANA + "a"]
    for n, source in enumerate(["resource/a.md#L1", "#Parking", *hidden]):
        put(tmp_path, f"digest/wiki/{n}.md", f"- Parking is free. #fact [[{source}]]\n")
    shop = owner.space("shop")
    for n in (0, 1):
        assert shop.read(f"@above/digest/wiki/{n}.md")
    for n in range(2, 2 + len(hidden)):
        with pytest.raises(NotFound):
            shop.read(f"@above/digest/wiki/{n}.md")


@pytest.mark.slow
@pytest.mark.parametrize("at_root", [True, False])
def test_the_dream_leaves_a_shared_note_to_the_spaces_below(owner, at_root):
    shop = owner if at_root else owner.space("shop")
    (ana := shop.space("ana")).write_memory("Hello.")
    shop.write_memory("Orion delivers parcels within two days.", path="digest/wiki/orion.md")
    for n, said in enumerate(["The Orion server runs on port 8080.", "Kowalski has a contract with Orion."]):
        shop.write_memory([{"role": "user", "content": said}], session=f"s{n}")
        shop.compact_memory()
    assert any("8080" in hit.text for hit in shop.query_memory("Orion port", folders=["digest"]).hits)
    assert [hit.path for hit in ana.query_memory("Orion").hits] == ["@above/digest/wiki/orion.md"]


def test_a_note_is_withheld_from_when_it_cites_another_session_and_has_no_past(owner, tmp_path):
    ana, path = owner.limited(["session/ana", "digest"]), "digest/wiki/a.md"
    owner.write_memory("Porto is home. [[session/ana/a.jsonl#L1]]", path=path)
    assert ana.query_memory("Porto").hits
    owner.write_memory("Graz is home. [[session/ben/a.jsonl#L1]]", path=path)
    assert not ana.query_memory("Porto Graz").hits
    assert owner.limited(["digest"]).query_memory("Graz").hits
    with pytest.raises(NotFound):
        ana.read(path)
    owner._transport.call("delete", path=path)
    assert ana._transport.call("history") == {"changes": []}


def test_a_folder_in_a_space_can_be_given_out(owner):
    owner.space("shop").write_memory("Returns are free.", path="resource/policy.md")
    assert owner.limited([SHOP + "resource"]).query_memory("returns").hits[0].path == SHOP + "resource/policy.md"


def test_folders_within_a_space_have_their_own_search_and_history(owner):
    shop = owner.space("shop")
    for path in ("resource/a.md", "hr/a.md"):
        shop.write_memory("Parking is free.", path=path)
    limited = shop.limited(["resource"])
    assert [hit.path for hit in limited.query_memory("parking").hits] == ["resource/a.md"]
    [change] = limited._transport.call("history", limit=1)["changes"]
    assert change["files"] == [{"path": "resource/a.md", "action": "created"}]
