"""The claims here are model-written."""

import re
import shlex

import pytest

from remefs.errors import NotFound, RemefsError
from remefs.notes.claims import FORGOTTEN, SUPERSEDED
from remefs.vault.access import Access
from tests.dream.dreaming import SOMEONE, claims
from tests.search.test_claims import ONE, TWO, claim
from tests.support import put

TRUE, WRONG = "The user works at St Anne's for $30 an hour.", "The user works at the quarry."
STRUCK = {"status": SUPERSEDED, "since": ONE, "until": TWO, "successor": "c00000002"}


@pytest.fixture
def root(tmp_path):
    put(tmp_path, "vault/digest/personal/about.md", claim(1, TRUE, tags=("identity",), **STRUCK))
    put(tmp_path, "vault/digest/wiki/quarry.md", claim(2, WRONG, since=TWO))
    return tmp_path / "vault"


def follow(vault, advice):
    name, text = shlex.split(re.search(r"`remefs correct (.*)`", advice)[1])
    return vault.call("correct", claim=name, text=text)


def active(root):
    return {text for text, found in claims(root).items() if found.status == "active"}


@pytest.mark.parametrize("correction", [{}, {"text": "Bo works at the quarry."}], ids=["forget", "correct"])
def test_ending_a_claim_names_what_it_displaced_and_the_command_that_restores_it(root, services, correction):
    vault = services(dream="off")
    said = vault.call("correct" if correction else "forget", claim="quarry", **correction)["text"]
    assert f"It had replaced “{TRUE}”" in said and TRUE not in active(root)
    follow(vault, said)
    assert active(root) == {TRUE, *correction.values()}


def test_what_is_hidden_or_was_forgotten_is_not_named_as_displaced(root, services):
    put(root, "digest/wiki/old.md", claim(3, "The user works at the mill.", tags=(FORGOTTEN,), **STRUCK))
    said = services(dream="off").call_as(SOMEONE, Access(("digest/wiki",)), "forget", {"claim": "quarry"})["text"]
    assert "had replaced" not in said


def test_correcting_a_struck_claim_adds_a_current_one_and_leaves_its_successor(root, services):
    vault, new = services(dream="off"), "I work at St Anne's hospice."
    said = vault.call("correct", claim="Anne's", text=new)["text"]
    assert active(root) == {new, WRONG} and "remefs forget ^c00000002" in said
    assert (claims(root)[new].tags, claims(root)[TRUE].until) == (("identity",), TWO)
    with pytest.raises(RemefsError, match="says that already"):
        vault.call("correct", claim="c00000001", text=new)


@pytest.mark.parametrize("layout", ["full", "light"])
def test_words_that_fit_no_claim_get_the_command_that_adds_the_fact(services, layout):
    vault = services(dream="off", layout=layout)
    with pytest.raises(NotFound) as error:
        vault.call("correct", claim="Imke", text="My name is Imke.")
    follow(vault, str(error.value))
    assert "My name is Imke." in vault.call("profile")["text"]
