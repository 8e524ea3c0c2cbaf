"""The chats and notes here are model-written."""

import subprocess

import pytest

from remefs import Memory
from remefs.errors import NotAllowed, NotFound, RemefsError
from remefs.vault.access import Access
from tests.dream.dreaming import SOMEONE, capture_and_dream, claims, say, snapshot
from tests.support import REMEFS, put

pytestmark = pytest.mark.slow

PETS = "digest/personal/pets.md"
NOTE = "# Pets\n\n- The cat is called Miso.\n- The dog is called Bruno.\n- 我对花生过敏。\n"


@pytest.fixture
def root(tmp_path):
    put(tmp_path, f"vault/{PETS}", NOTE)
    return tmp_path / "vault"


@pytest.fixture
def vault(services, root):
    say(root, "a", "2026-03-02", "I live in Porto.", "I really love durian ice cream.")
    capture_and_dream(service := services(capture="manual", dream="off"))
    return service


def claim_with(root, word):
    (found,) = [claim for text, claim in claims(root).items() if word in text]
    return found


def test_a_correction_comes_first_marks_the_old_evidence_and_is_undone_whole(vault, root):
    before = snapshot(root)
    done = vault.call("correct", claim="i LIVE in porto", text="I live in Braga.")
    old, new = claim_with(root, "Porto"), claim_with(root, "Braga")
    assert (old.status, old.successor, new.owner, new.id) == ("superseded", new.id, "person", done["claim"])
    first, *others = vault.search("where do I live?").hits
    assert "Braga" in first.text and [bool(hit.outdated) for hit in others if "Porto" in hit.text] == [True]
    assert "Porto" not in vault.call("profile")["text"] and "Braga" in vault.call("profile")["text"]
    assert [(c["before"], c["after"]) for c in vault.call("corrections")] == [(old.text, new.text)]
    vault.call("undo", change=done["change"])
    assert snapshot(root) == before


@pytest.mark.parametrize("ledger_lost", [False, True])
def test_a_forgotten_claim_leaves_the_profile_and_is_not_dreamt_again(vault, root, ledger_lost):
    assert "durian" in vault.call("context", query="")["text"]
    said = vault.call("forget", claim=claim_with(root, "durian").id.upper())["text"]
    assert "[[session/a.jsonl#L2]]" in said and "remefs erase" in said
    if ledger_lost:
        (root / ".remefs/dream/seen.txt").unlink()
    capture_and_dream(vault)
    assert claim_with(root, "durian").status == "superseded"
    assert "durian" not in vault.call("context", query="durian ice cream")["text"] + vault.call("profile")["text"]
    assert all(hit.outdated for hit in vault.search("durian ice cream").hits if "durian" in hit.text)


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("called", rf"(?s)2 claims fit.*{PETS}#L3 The cat.*{PETS}#L4 The dog"),
        ("the cat is called Tom", r"(?s)no claim holds all.*#L3 The cat is called Miso"),
        ("zebra", "no claim holds all"),
        ("the", "words that tell it from others"),
        ("", "words that tell it from others"),
        ("c00000000", "no claim has that id or line"),
        (f"{PETS}#L1", "no claim has that id or line"),
    ],
)
def test_words_that_fit_several_claims_or_none_change_nothing(vault, root, words, error):
    before = snapshot(root)
    with pytest.raises(RemefsError, match=error):
        vault.call("forget", claim=words)
    assert snapshot(root) == before


@pytest.mark.parametrize("name", ["对花生过敏", "用户对花生过敏", f"{PETS}#L5"])
def test_a_persons_note_keeps_its_other_lines_and_its_line_ends(services, root, name):
    put(root, PETS, ("\ufeff" + NOTE.replace("\n", "\r\n")).encode())
    services(dream="off").call("correct", claim=name, text="我对芝麻过敏。\r\n")
    data = (root / PETS).read_bytes().decode()
    assert data.startswith("\ufeff# Pets\r\n\r\n- The cat is called Miso.\r\n- The dog is called Bruno.\r\n- ~~我对")
    assert data.count("\n") == data.count("\r\n") == 6 and claim_with(root, "芝麻").status == "active"


def test_a_correction_must_be_new_words_and_is_not_forgotten_with_the_old(vault, root):
    for text, error in ((" ", "one sentence"), ("The cat is called Miso.", "says that already")):
        with pytest.raises(RemefsError, match=error):
            vault.call("correct", claim="Miso", text=text)
    name = vault.call("forget", claim="Miso")["claim"]
    vault.call("correct", claim=name, text="The cat is called Tom.")
    assert (claim_with(root, "Tom").tags, claim_with(root, "Miso").tags) == ((), ("forgotten",))


@pytest.mark.parametrize("ending", [{"text": "I work in Braga."}, {}], ids=["superseded", "forgotten"])
def test_a_claim_that_was_wrongly_struck_out_is_named_by_its_words_and_restored(vault, root, ending):
    vault.call("correct" if ending else "forget", claim="Porto", **ending)
    before = snapshot(root)
    done = vault.call("correct", claim="Porto", text="I live in Porto")
    capture_and_dream(vault)
    porto = claim_with(root, "Porto")
    assert (porto.status, porto.successor, porto.owner, "forgotten" in porto.tags) == ("active", "", "person", False)
    assert "Restored" in done["text"] and "Porto" in vault.call("profile")["text"]
    assert [hit.outdated for hit in vault.search("where do I live?").hits if "Porto" in hit.text][0] is None
    vault.call("undo", change=done["change"])
    assert snapshot(root) == before


def test_a_limited_caller_neither_changes_nor_hears_of_other_claims(vault, root):
    with pytest.raises(NotFound) as error:
        vault.call_as(SOMEONE, Access(("digest/wiki",)), "forget", {"claim": "cat called"})
    with pytest.raises(NotAllowed):
        vault.call_as(SOMEONE, Access(write=False), "forget", {"claim": "Miso"})
    assert "Miso" not in str(error.value) and (root / PETS).read_text() == NOTE
    assert "session/" not in vault.call_as(SOMEONE, Access(("digest",)), "forget", {"claim": "durian"})["text"]


@pytest.mark.slow
def test_python_and_the_commands_do_both(root):
    with Memory.open(root, embeddings="off", dream="off") as memory:
        assert "Tom" in memory.correct("cat", "The cat is called Tom.") and "Forgot" in memory.forget("Bruno")
    for words in (["correct", "cat Tom", "The cat is called Pip."], ["forget", "花生", "过敏"]):
        subprocess.run([REMEFS, *words, "--vault", root, "-o", "embeddings=off"], check=True, timeout=60)
    assert [text for text, claim in claims(root).items() if claim.status == "active"] == ["The cat is called Pip."]


def test_the_mount_does_both_and_shows_the_candidates(mount):
    put(mount.point, PETS, NOTE)
    control = mount / "view/control"
    for line, shown in (("forget called", f"{PETS}#L4 The dog"), ("correct cat", "`correct WORDS => SENTENCE`")):
        with pytest.raises(OSError, match="Invalid argument"):
            control.write_text(f"{line}\n")
        assert shown in control.read_text().partition("## Commands")[0]
    control.write_text("correct the cat => The cat is called Tom.\r\nFORGET dog Bruno\n")
    profile = (mount / "view/profile.md").read_text()
    assert "Tom" in profile and "Miso" not in profile and "Bruno" not in profile
    assert "Its words remain" in control.read_text()
