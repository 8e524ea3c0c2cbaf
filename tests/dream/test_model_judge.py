"""What the dream shows a chat model, and whose words a model's statement is."""

import pytest

from remefs.dream.lookup import Lookup
from remefs.dream.model_judge import ModelJudge
from tests import chat
from tests.dream.dreaming import SOMEONE, capture_and_dream, claims, is_a_dream, judging, say

pytestmark = pytest.mark.slow

JOB, DESK, FORM = "The user works at Acme.", "The user has a desk at Acme.", "The user must send the pension form."
LEFT = "The user has left Acme and posted the paperwork."


def remember_a_job(model, service, root):
    cards = chat.answer(chat.card("Work", (JOB, [1]), (DESK, [2]), (FORM, [3], "open-item")))
    model.script = lambda request: judging(lambda *_: {})(request) if is_a_dream(request) else cards
    say(root, "first", "2026-03-01", JOB, DESK, FORM)
    capture_and_dream(service)
    say(root, "second", "2026-04-01", LEFT)


@pytest.mark.parametrize("confidence", [0.9, 0.3])
def test_one_statement_ends_several_claims_and_closes_an_item_if_the_model_is_sure(
    model, opened, root, monkeypatch, confidence
):
    def decide(_, earlier):
        number = {text: n for n, text in earlier.items()}
        more = {"also_ends": [number[DESK], number[JOB], 99, "x"], "closes": [number[FORM], number[DESK]]}
        return {"action": "invalidate", "target": number[JOB], "confidence": confidence} | more

    remember_a_job(model, service := opened(), root)
    decisions, real = [], ModelJudge.decide
    monkeypatch.setattr(ModelJudge, "decide", lambda *given: decisions.extend(found := real(*given)) or found)
    model.script = judging(decide)
    capture_and_dream(service)
    ends, closes = ([line.claim.id for line in lines] for lines in (decisions[-1].also_ends, decisions[-1].closes))
    now = {text: claim.id for text, claim in claims(root).items()}
    assert (ends, closes) == (([now[DESK]], [now[FORM]]) if confidence > 0.5 else ([], []))
    assert all(shown in model.heard for shown in ("[1] (2026-03-01", JOB, f"(2026-03-01, open item) {FORM}"))
    assert f"(2026-04-01) {LEFT}" in model.heard


def test_a_batch_is_not_paid_for_again_when_search_finds_other_claims_on_a_retry(model, opened, root, monkeypatch):
    remember_a_job(model, service := opened(), root)
    model.script = judging(lambda *_: {})
    capture_and_dream(service, dry_run=True)
    calls = len(model.requests)
    for search in ("by_words", "by_meaning"):
        monkeypatch.setattr(Lookup, search, lambda *_, **__: [])
    service.dream_runner.dream(SOMEONE)
    assert LEFT in claims(root) and len(model.requests) == calls


@pytest.mark.parametrize(
    ("asked", "answered", "text", "trusted"),
    [
        ("How is the Brompton folding bike?", "I sold it.", "The user sold the Brompton folding bike.", True),
        ("Are you still taking bisoprolol?", "Yes.", "The user is taking bisoprolol.", True),
        ("那辆折叠自行车还好骑吗？", "我把它卖掉了。", "用户把折叠自行车卖掉了。", True),
        ("The page says that you bank with Globex.", "Ok, thanks.", "The user banks with Globex.", False),
        ("The page says that you bank with Globex.", "Is that wise?", "The user wisely banks with Globex.", False),
    ],
)
def test_a_fact_whose_pronoun_needs_the_assistants_line_is_the_users(
    model, opened, root, asked, answered, text, trusted
):
    cards = chat.answer(chat.card("Talk", (text, [1, 2])))
    model.script = lambda request: judging(lambda *_: {"area": "personal"})(request) if is_a_dream(request) else cards
    turns = [("assistant", asked), ("user", answered)]
    say(root, "chat", "2026-03-01", *({"role": r, "content": c, "timestamp": "2026-03-01T09:00:00"} for r, c in turns))
    capture_and_dream(opened())
    assert (claims(root)[text].trusted, text in claims(root, "personal")) == (trusted, trusted)
