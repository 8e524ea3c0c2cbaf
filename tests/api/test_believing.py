"""The list of what is believed, and changes to a claim as it was listed."""

import pytest

from remefs import Memory
from remefs.errors import Conflict, NotAllowed, RemefsError
from remefs.notes.statements import as_plain_text, without_markup
from tests.support import put

ABOUT, PETS = "digest/personal/about.md", "digest/wiki/pets.md"
HOMES = """\
- ~~The user lives in Leeds.~~ #fact (2024-01-05 to 2025-03-10) %%owner=dream next=c00000002%% ^c00000001
- The user lives in York. #fact (since 2025-03-10) [[session/a.jsonl#L1]] ^c00000002
- 用户对花生过敏。 #fact #health
"""


@pytest.fixture
def memory(tmp_path):
    put(tmp_path, ".remefs/config.toml", 'preset = "safe"\n[presets.safe]\nmasks = ["email", "key"]\n')
    put(tmp_path, "session/a.jsonl", '{"role": "user", "content": "The user lives in York."}\n')
    put(tmp_path, ABOUT, HOMES)
    pets = "\ufeff# Pets\r\n\r\n- Miso is a **cat**.\r\n- The vet is vet@example.org\r\n\r\n## Related\r\n- Dogs\r\n"
    put(tmp_path, PETS, pets.encode())
    with Memory.open(tmp_path, embeddings="off", capture="manual", dream="off") as opened:
        yield opened


def listed(memory, **given):
    return memory._transport.call("claims", **given)["claims"]


def texts(memory, **given):
    return [claim["text"] for claim in listed(memory, **given)]


def named(claim):
    return {key: claim[key] for key in ("path", "version", "line")}


def amend(memory, claim, action, **more):
    return memory._transport.call("amend", **named(claim), action=action, **more)


@pytest.mark.parametrize(
    "said", ["#1 <b>x</b> [[a]] ~~b~~ 5%% [a](b)", "`a**b**` in __init__.py", "2*3*4, *.py, *.md", "a ` b"]
)
def test_what_was_said_reads_as_it_was_said(said):
    assert without_markup(as_plain_text(said)) == said


def test_markup_is_left_out():
    assert without_markup("**Ana** met [[digest/wiki/bo|Bo]] in [[Graz]]，==很==好") == "Ana met Bo in Graz，很好"


def test_the_profile_is_the_one_that_agents_get_and_a_claim_has_its_story(memory):
    call = memory._transport.call
    overview, told = call("beliefs"), call("profile")["text"]
    shown = [claim["text"] for part in overview["profile"] for claim in part["claims"]]
    assert shown == [line[2:].partition(" [[")[0] for line in told.splitlines() if line.startswith("- ")] != []
    assert [(s["name"], s["held"], s["ended"]) for s in overview["subjects"]] == [("about", 2, 1), ("pets", 2, 0)]
    [york] = listed(memory, which="changed")
    assert york["was"] == ["The user lives in Leeds."]
    amend(memory, york, "correct", text="The user lives in Graz.")
    [york] = listed(memory, which="ended", words="YORK")
    story = call("claim", **named(york))
    assert [one["text"].split()[-1] for one in story["timeline"]] == ["Graz.", "York.", "Leeds."]
    assert [link["quote"].endswith("York.") for link in story["evidence"]] == [True]


@pytest.mark.parametrize("action", ["correct", "end", "forget", "pin"])
def test_an_action_is_done_once_and_undone_exactly(memory, tmp_path, action):
    before, [cat] = (tmp_path / PETS).read_bytes(), listed(memory, words="Miso is a cat")
    made = amend(memory, cat, action, text="Miso is a dog.")
    [now] = listed(memory, words="Miso", which="held" if action in ("correct", "pin") else "ended")
    assert named(now) == named(made["claim"]) and (now["pinned"], now["forgotten"]) == (
        action == "pin",
        action == "forget",
    )
    with pytest.raises(Conflict):
        amend(memory, cat, action, text="Miso is a dog.")
    memory._transport.call("undo", change=made["change"])
    assert (tmp_path / PETS).read_bytes() == before


def test_an_action_follows_a_claim_that_moved_and_spares_one_that_was_reworded(memory, tmp_path):
    york, nuts = listed(memory, path=ABOUT)
    put(tmp_path, ABOUT, "- The user is tall.\n" + HOMES.replace("York.", "Bath."))
    with pytest.raises(Conflict):
        amend(memory, york, "forget")
    ended = amend(memory, nuts, "end")["claim"]
    assert texts(memory, path=ABOUT) == ["The user is tall.", "The user lives in Bath."]
    with pytest.raises(RemefsError, match="nothing to end"):
        amend(memory, ended, "end")
    amend(memory, ended, "restore")
    assert texts(memory, words="花生") == ["用户对花生过敏。"]


def test_a_masked_value_is_neither_shown_nor_found_nor_lost(memory, tmp_path):
    [vet] = listed(memory, words="vet")
    assert vet["masked"] and "example" not in str(vet) and not texts(memory, words="vet@example")
    put(tmp_path, PETS, "- The vet is other@example.org\n")
    assert listed(memory, words="vet")[0]["version"] == vet["version"]
    amend(memory, vet, "pin")
    assert "other@example.org #fact #pinned" in (tmp_path / PETS).read_text()


def test_a_value_is_masked_by_a_label_on_the_line_above(memory, tmp_path):
    put(tmp_path, PETS, "- Wifi password:\n  - Xk9fj2LmQ7\n")
    assert texts(memory, path=PETS) == ["Wifi password:", "[key]"]
    with pytest.raises(RemefsError, match="uncover"):
        amend(memory, listed(memory, path=PETS)[1], "end")
    with pytest.raises(RemefsError, match="uncover"):
        memory._transport.call("forget", claim=f"{PETS}#L2")
    with pytest.raises(RemefsError, match="uncover"):
        memory._transport.call("correct", claim=f"{PETS}#L1", text="Notes:")
    assert texts(memory, path=PETS) == ["Wifi password:", "[key]"]


def test_a_caller_sees_and_changes_only_its_own_claims(memory):
    york, wiki, ana = listed(memory)[0], memory.limited(["digest/wiki"]), memory.space("ana")
    ana.write_memory("- Ana likes tea.", path=ABOUT)
    assert {claim["path"] for claim in listed(wiki)} == {PETS} and not wiki._transport.call("beliefs")["profile"]
    with pytest.raises(Conflict):
        amend(wiki, york, "end")
    with pytest.raises(Conflict):
        amend(memory, york | {"path": "session/a.jsonl"}, "end")
    tea, *above = listed(ana)
    assert tea["text"] == "Ana likes tea." and tea["amendable"] and not texts(memory, words="tea")
    assert {(claim["path"], claim["amendable"]) for claim in above} == {(f"@above/{PETS}", False)}
    with pytest.raises(NotAllowed):
        amend(ana, above[0], "end")
    amend(ana, tea, "end")
    assert texts(ana, which="ended") == ["Ana likes tea."]
