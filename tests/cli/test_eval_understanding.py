"""`remefs eval` on a set that says what should be kept and replaced. The messages are model-written."""

import json
from datetime import date

import pytest

from remefs.errors import RemefsError
from remefs.learn.understanding import cited_by_claims, outcomes, read_labels, shares
from remefs.notes.claims import SUPERSEDED, Cite, Claim, claim_line
from tests.dream.dreaming import say
from tests.support import put, remefs
from tests.transcripts.chats import jsonl

OLD, NEW = "session/a.jsonl#L1", "session/b.jsonl#L1"
CHANGED = {"question": "Where do I live?", "evidence": ["Graz"], "evidence_at": [NEW], "stale_at": [OLD]}


def hit(path, outdated=None, text="words"):
    return {"path": path, "start_line": 1, "end_line": 1, "text": text, "outdated": outdated}


def measured(folder, hits):
    found = outcomes(read_labels(folder), cited_by_claims(folder), lambda _: {"hits": hits, "weak": False})
    return {measure: share for measure, (share, _) in shares(found).items()}


@pytest.mark.parametrize(
    ("hits", "expected"),
    [
        ([hit("session/b.jsonl"), hit("session/a.jsonl", {"since": None})], (1, 0, 0)),
        ([hit("session/a.jsonl"), hit("session/b.jsonl")], (0, 1, 0)),
        ([hit("digest/x.md", text=f"- Graz [[{NEW}]] " + "x" * 2000), hit("session/a.jsonl")], (1, 0, 0)),
        ([hit("session/b.jsonl", {"since": None})], (1, 0, 1)),
        ([], (0, 0, 0)),
    ],
)
def test_a_reply_is_judged_by_its_order_and_its_marks(tmp_path, hits, expected):
    put(tmp_path, "questions.jsonl", jsonl(CHANGED))
    found = measured(tmp_path, hits)
    assert (found["current first"], found["stale shown unmarked"], found["true, yet ended or marked"]) == expected


@pytest.mark.parametrize(("ending", "share"), [({}, 1), ({"status": SUPERSEDED, "until": date(2026, 1, 1)}, 0)])
def test_a_stale_claim_counts_until_it_is_superseded(tmp_path, ending, share):
    put(tmp_path, "questions.jsonl", jsonl(CHANGED))
    put(tmp_path, "digest/a.md", claim_line(Claim("c00000001", "Porto.", evidence=(Cite(f"[[{OLD}]]"),), **ending)))
    assert measured(tmp_path, [])["stale claim still current"] == share


def test_a_place_without_a_line_is_refused(tmp_path):
    put(tmp_path, "facts.jsonl", jsonl({"at": OLD, "label": "none"}, {"at": "session/a.jsonl", "label": "none"}))
    with pytest.raises(RemefsError, match=r"facts.jsonl, line 2: expected"):
        read_labels(tmp_path)


@pytest.mark.slow
def test_a_set_with_no_questions_is_dreamt_on_a_copy_and_measured(tmp_path):
    say(tmp_path / "vault", "a", "2026-03-01", "I live in Porto.")
    say(tmp_path / "vault", "b", "2026-03-02", "ok")
    put(tmp_path, "facts.jsonl", jsonl({"at": OLD, "label": "lasting"}, {"at": NEW, "label": "none"}))
    printed = remefs("eval", tmp_path, "--json", "-o", "embeddings=off").stdout
    assert json.loads(printed) == {"all": {"facts kept": 1, "junk kept": 0}}
    assert not (tmp_path / "vault/digest").exists()
