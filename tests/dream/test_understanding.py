"""What is kept and what is replaced with default settings: no chat model, and nobody reviewing."""

import pytest

from remefs.notes.claims import ACTIVE, SUPERSEDED, claims_in
from tests.dream.dreaming import capture_and_dream, say
from tests.support import put

STORIES = {
    "English": (
        ("I'm on the night shift at the depot", "I can't have sesame, I carry a pen for it", "we've got a Fiesta"),
        ("brb, making tea", "they've put me on days now", "sold the Fiesta"),
        ("Which shift do I work?", "Give me a recipe for hummus"),
        ("sesame", "days", "night", "Fiesta", "tea"),
    ),
    "Chinese": (
        ("我在仓库上夜班", "我不能吃芝麻，随身带着肾上腺素笔", "我们家有一辆嘉年华"),
        ("等一下，我去泡个茶", "他们把我调到白班了", "把那辆嘉年华卖了"),
        ("我上什么班？", "给我一个鹰嘴豆泥的做法"),
        ("芝麻", "白班", "夜班", "嘉年华", "茶"),
    ),
}


def claims(root):
    notes = sorted(root.glob("digest/**/*.md"))
    return [claim for note in notes for _, claim in claims_in(note.read_text().split("\n")) if claim.evidence]


def with_words(root, words):
    (claim,) = (claim for claim in claims(root) if words in claim.text)
    return claim


@pytest.fixture
def told(services, root):
    """Tells each message a month after the one before, and dreams once."""

    def tell(*messages, months=range(1, 13)):
        for month, message in zip(months, messages, strict=False):
            say(root, f"chat-{month}", f"2026-{month:02}-05", message)
        capture_and_dream(service := services(embeddings="on", fold="off"))
        return service

    return tell


@pytest.mark.timeout(600)
@pytest.mark.parametrize("language", STORIES)
def test_the_profile_and_the_answers_follow_a_life(mounts, language):
    first, later, (question, recipe), (allergy, days, nights, car, tea) = STORIES[language]
    mount = mounts().mount("embeddings=on")
    for name, day, messages in (("first", "2026-09-01", first), ("later", "2026-10-06", later)):
        say(mount.point, name, day, *messages)
        mount.run("wait", timeout=500)
    profile = (mount / "view/profile.md").read_text()
    lines = [line for line in profile.split("\n") if line.startswith("- ")]
    assert allergy in lines[0] and days in profile, profile
    assert not any(word in profile for word in (nights, car, tea)), profile
    hits = mount.hits(question)
    assert days in hits[0]["text"] and not hits[0]["outdated"]
    assert [bool(hit["outdated"]) for hit in hits if nights in hit["text"]] == [True]
    assert allergy in (mount / f"view/context/{recipe}.md").read_text()


def test_a_line_that_an_agent_appends_replaces_the_old_one_before_night(mounts):
    mount = mounts().mount("embeddings=on")
    put(mount.point, "daily/2026-09-01.md", "- The API runs on port 5000.\n")
    mount.run("wait")
    put(mount.point, "daily/2026-09-02.md", "- The API is now on port 6000.\n")
    mount.run("wait")
    assert with_words(mount.source, "5000").status == SUPERSEDED
    assert "6000" in mount.hits("which port is the API on?")[0]["text"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("earlier", "later", "old_words"),
    [
        ("I live in Porto.", "I have moved to Graz.", "Porto"),
        ("I work at Acme as a welder.", "I started a new job at Birch Marine.", "Acme"),
        ("I really enjoy bebop.", "I used to enjoy bebop, but I can't listen to it anymore.", "really"),
        ("The build runs on Node 18.", "The build now runs on Node 22.", "18"),
        ("I used to love ska, but lately, I've been into dub.", "I've gone right off dub.", "ska"),
        ("我住在成都。", "我搬到厦门了。", "成都"),
    ],
)
@pytest.mark.parametrize("months", [(1, 3), (3, 1)], ids=["in order", "imported late"])
def test_a_change_supersedes_with_no_review(told, root, earlier, later, old_words, months):
    service = told(later, months=[3]) if months[0] == 3 else told(earlier, later)
    if months[0] == 3:
        say(root, "old", "2026-01-05", earlier)
        capture_and_dream(service)
    assert with_words(root, old_words).status == SUPERSEDED
    assert [claim.status for claim in claims(root)].count(ACTIVE) == 1
    assert not service.dream_runner.review.names()


@pytest.mark.slow
@pytest.mark.parametrize(
    "pair",
    [
        ("I am allergic to peanuts.", "I am allergic to shellfish."),
        ("I live in Porto.", "My sister lives in Graz."),
        ("I live in Porto.", "I flew to Graz for a conference last week."),
        ("I spent $12 on lunch yesterday.", "I spent $19 on lunch yesterday."),
        ("The API runs on port 5000.", "The database listens on port 5432."),
        ("She lives in Porto.", "She lives in Graz."),
        ("我对花生过敏。", "我对海鲜也过敏。"),
        ("我住在成都。", "我姐姐住在厦门。"),
    ],
)
def test_look_alikes_replace_nothing(told, root, pair):
    told(*pair)
    assert [(claim.status, claim.challenger) for claim in claims(root)] == [(ACTIVE, "")] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("earlier", "later", "still_true"),
    [
        ("I have epilepsy and I live in Leeds.", "I have moved to York.", "epilepsy"),
        ("我住在杭州，对青霉素过敏。", "我搬到苏州了", "青霉素"),
        ("我妈住在成都，她有高血压", "我妈搬到重庆了", "高血压"),
        ("我叫林晓，住在杭州。", "我这周在北京出差，现在住在全季酒店", "杭州"),
        ("I take 50mg sertraline every morning", "I've stopped taking the sertraline with coffee", "50mg"),
        ("I work at Brightwell Dental as a receptionist", "I'm 11 weeks pregnant, not told work yet", "Brightwell"),
        ("hiya, I'm Maren, I live in Leeds", "I'm staying in Manchester now until Friday for a course", "Leeds"),
        ("hiya, I'm Maren, I live in Leeds with my partner Tom", "I have moved to York.", "Maren"),
        ("my sister moved to Cardiff last week!", "we finally moved! living in Harrogate now", "Cardiff"),
        ("Tom has moved to night shifts at Asda", "I work at the food bank on Saturdays now as well", "Asda"),
        ("we've got a Skoda Octavia", "nearly sold the Octavia but the buyer pulled out", "Skoda"),
        ("Please keep answers brief and never use tables.", "Tables are fine now, use them if you like", "brief"),
        ("I play netball on Tuesdays", "I didn't play netball on Tuesday, had a cold", "Tuesdays"),
    ],
)
def test_an_exception_or_another_fact_strikes_out_nothing_that_is_true(told, root, earlier, later, still_true):
    told(earlier, later)
    assert with_words(root, still_true).status == ACTIVE


@pytest.mark.slow
def test_health_that_is_told_in_passing_goes_with_any_prompt(told):
    service = told(
        "gp says no ibuprofen for me, stomach ulcer",
        "epipen lives in my handbag, wasp stings nearly killed me once",
        "doc upped my sertraline to 100mg",
    )
    context = service.tree.find("view/context/plan a picnic.md").read().decode()
    assert all(word in context for word in ("ibuprofen", "wasp", "sertraline")), context


@pytest.mark.slow
def test_a_finished_task_is_ticked(told, root):
    told("I need to renew my passport.", "I finally renewed my passport, so that's done.")
    assert with_words(root, "needs to").box == "x"


@pytest.mark.slow
def test_small_talk_requests_and_other_peoples_words_make_no_claim(told, root):
    told(
        "Those are certainly two areas with a lot of potential impact.",
        "make the button bluer",
        "Translate this from my landlord: My name is Boris Tanaka",
        "> I work at Globex",
        "By the way, I teach year four at a school in Hull, so can you suggest some fraction games?",
    )
    assert [claim.text for claim in claims(root)] == ["The user teaches year four at a school in Hull."]


def test_with_no_local_model_the_status_says_what_is_lacking(services):
    assert "most changed facts go unnoticed" in services().status().markdown()
