"""The claims are model-written."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from remefs.client.memory import Memory
from remefs.context.profile import read_entries, render_profile
from remefs.middleware import wrap
from remefs.nlp.essentials import essential
from remefs.nlp.rules.language import RuleLanguage
from remefs.notes.claims import DREAM, FORGOTTEN, SUPERSEDED, Cite, Claim, claim_line
from remefs.vault.access import Access
from tests.support import put
from tests.transcripts.chats import jsonl

ABOUT = "digest/personal/about.md"


def claim(n, text, *tags, **more):
    """The higher `n`, the later it was said."""
    day = date(2026, 1, 1) + timedelta(n)
    return Claim(f"c{n:08x}", text, tags=tags, since=day, seen=day, owner=DREAM, **more)


def note(*claims):
    return "".join(claim_line(one) + "\n" for one in claims)


def profile(*claims, budget=500):
    page = render_profile(read_entries(ABOUT, note(*claims), RuleLanguage()), budget)
    return [line.partition(" [[")[0].removeprefix("- ") for line in page.splitlines()[1:] if line]


LIKES = [claim(n, f"The user likes film number {n}.", kind="preference") for n in range(100, 160)]
SESAME = claim(1, "Sesame closes the user's throat.", "health")


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        *(("health", t) for t in ("Nut allergy!", "I have type 2 diabetes", "Mo is on warfarin.", "I can't eat eggs")),
        *(
            ("health", t)
            for t in ("The user is 20 weeks pregnant.", "用户对青霉素过敏。", "我有高血压", "每天吃降压药")
        ),
        *(("identity", t) for t in ("Name: Mo", "The user's name is Mo.", "I’m a dentist", "Mo works at Lidl.")),
        *(("identity", t) for t in ("The user is 34.", "用户叫王强。", "我住在成都", "用户是一名护士。")),
        *(("rule", t) for t in ("The user said: Always answer in French.", "Please don't ring before nine")),
        *(("rule", t) for t in ("用户说：以后请用中文回答。", "不要给用户推荐辣的。")),
        *((None, t) for t in ("The user is writing an essay on diabetes.", "The user's sister lives in Rome.")),
        *((None, t) for t in ("The user never watches golf.", "Never liked jazz", "The user can't have Friday off.")),
        *((None, t) for t in ("用户的姐姐住在北京。", "用户叫了外卖。", "用户喜欢喝茶。")),
    ],
)
def test_an_untagged_claim_is_placed_by_its_words(tag, text):
    assert (essential(Claim("", text)) or [None])[0] == tag


def test_old_essentials_come_before_any_number_of_newer_likes():
    essentials = [
        claim(2, "The user is allergic to latex.", "health"),
        claim(3, "The user was diagnosed with asthma.", kind="event"),
        claim(4, "The user's name is Mo.", "identity"),
        claim(5, "The user lives in Hull.", "identity"),
        claim(6, "Metric units only.", "rule", kind="preference"),
    ]
    assert profile(*LIKES, *essentials, SESAME, budget=150)[:9] == [
        *("## Health and safety", essentials[0].text, essentials[1].text, SESAME.text),
        *("## Identity", "The user's name is Mo.", "The user lives in Hull."),
        *("## Standing rules", "Metric units only."),
    ]


def test_many_rules_crowd_out_neither_the_pinned_nor_the_rest():
    rules = [claim(n, f"Never use word {n}.", "rule") for n in range(10, 70)]
    lines = profile(*rules, *LIKES, claim(1, "The key is with Bo.", "pinned"))
    assert "The key is with Bo." in lines and LIKES[-1].text in lines


@pytest.mark.parametrize(
    ("later", "is_shown"),
    [
        (claim(2, "The van went to the scrapyard.", "ended"), False),
        (claim(2, "The user sold the van."), False),
        (claim(2, "用户把面包车卖了。"), False),
        (claim(2, "The user sold the van and bought a bike."), True),
        (claim(2, "The user drives a Golf now."), True),
    ],
)
def test_what_only_ends_a_claim_is_left_out(later, is_shown):
    van = claim(1, "The user has a van.", status=SUPERSEDED, until=later.since, successor=later.id)
    assert profile(van, later) == (["## Facts", later.text] if is_shown else ["Nothing is known yet."])


def test_a_challenged_claim_follows_its_challenger_and_is_marked():
    later = claim(9, "The user started at the mill.", kind="event")
    old = claim(1, "The user works at the port.", "identity", challenger=later.id)
    assert profile(old, later) == ["## Identity", later.text, f"{old.text} (may be outdated)"]
    assert profile(old) == profile(replace(old, seen=date(2026, 6, 1)), later) == ["## Identity", old.text]


def test_claims_that_challenge_each_other_are_both_shown():
    one = claim(1, "The user has a cat.", challenger="c00000002")
    other = replace(one, id="c00000002", text="The user has a dog.", challenger=one.id)
    assert {one.text, other.text} <= set(profile(one, other))


@pytest.mark.parametrize("standing", [True, False])
@pytest.mark.parametrize("budget", [50, 100, 1500])
def test_every_context_has_the_health_claims_once(harnesses, standing, budget):
    recipes = "A hummus recipe needs chickpeas and lemon. " * 30
    harness = harnesses({ABOUT: note(SESAME, *LIKES), "digest/wiki/hummus.md": recipes})
    for query in ("Give me a hummus recipe", "给我一个凉面的做法", "ok", ""):
        text = harness("context", query=query, budget=budget, standing=standing)["text"]
        assert text.count(SESAME.text) == 1
        assert len(text.encode()) <= 4 * budget


def test_health_claims_stay_within_a_grant_and_need_trust(harnesses):
    harness = harnesses({ABOUT: note(SESAME, claim(2, "The user is allergic to rye.", "health", trusted=False))})
    assert harness("context", Access(("session",)), query="lunch")["text"] == ""
    assert "rye" not in harness("context", query="ok")["text"]


def test_the_middleware_sends_the_health_claims(tmp_path):
    put(tmp_path, f"vault/{ABOUT}", note(SESAME, *LIKES))
    with Memory.open(tmp_path / "vault") as memory:
        assert SESAME.text in wrap(lambda messages: messages[-1]["content"], memory)("A hummus recipe, please")


def test_the_evidence_of_a_forgotten_claim_is_not_recalled(harnesses):
    said = {"session/a.jsonl": jsonl({"role": "user", "content": "I collect Peruvian stamps."})}
    kept = claim(1, "The user collects Peruvian stamps.", evidence=(Cite("[[session/a.jsonl#L1]]"),))
    gone = replace(kept, tags=(FORGOTTEN,), status=SUPERSEDED, until=date(2026, 2, 1))
    for name, one in (("kept", kept), ("gone", gone)):
        text = harnesses(said | {ABOUT: note(one)}, name)("context", query="Peruvian stamps", standing=False)["text"]
        assert ("Peruvian" in text) == (one is kept)


def test_the_users_own_health_leads_however_old_it_is():
    own = [claim(1, "The user is allergic to latex."), claim(2, "Like their dad, the user has gout."), SESAME]
    others = [claim(8, "用户的女儿对花生过敏。"), claim(9, "The user's aunt lives in Hull and she's diabetic.")]
    over = [claim(21, "The user doesn't have epilepsy.", "health"), claim(20, "Gave up squash.", "health", "ended")]
    expected = [one.text for one in (*own, *others, *over)]
    assert profile(*over, *others, *own) == ["## Health and safety", *expected]


@pytest.mark.parametrize("text", ["The user doesn't have asthma.", "The user is not diabetic.", "用户没有糖尿病。"])
def test_a_condition_that_is_denied_is_no_cue(text):
    assert essential(Claim("", text)) is None


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("The user takes 20mg citalopram, is wine ok with that?", "The user takes 20mg citalopram"),
        (
            "The user is allergic to nuts, eggs and soya so what can the user bake?",
            "The user is allergic to nuts, eggs and soya",
        ),
        ("Can you find a cake, the user is allergic to eggs?", "the user is allergic to eggs"),
        ("The user got a Kindle, how do the user add books", "The user got a Kindle"),
        ("用户对虾过敏，能吃螃蟹吗？", "用户对虾过敏"),
        ('Always ask "are you sure?" first.', 'Always ask "are you sure?" first.'),
        ("The user said: Is the user allergic to anything?", "Nothing is known yet."),
    ],
)
def test_a_question_is_never_a_line_of_the_profile(text, shown):
    assert profile(claim(1, text))[-1] == shown


def test_a_remark_on_something_else_does_not_stand_above_an_allergy():
    trip = claim(9, "The user is in Oslo this week, any gluten free places?")
    coeliac = claim(1, "The user is coeliac, so no gluten.", challenger=trip.id)
    assert profile(coeliac, trip)[:3] == ["## Health and safety", coeliac.text, "## Facts"]
