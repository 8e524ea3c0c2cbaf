import pytest

from remefs.capture.rising import Riser
from remefs.layout import MARKER
from remefs.nlp.scope import holds_beyond_a_project, said_beyond_a_project
from remefs.nlp.voice import own_sentences, read_voice
from remefs.spaces import ROOT
from remefs.vault.space_folders import marker_text
from tests.capture.capturing import lines, said
from tests.support import put


def rising(message):
    return list(said_beyond_a_project(message, own_sentences(message)))


@pytest.mark.parametrize(
    "sentence",
    [
        "From now on, in every repo, rebase and squash.",
        "Always sign the tags, in every repo.",
        "In every repo, sign the commits.",
        "Never force-push in any of my projects.",
        "Use uv across all my repos, not just this one.",
        "No matter the project, I want small commits.",
        "By the way, my name is Ines.",
        "I'm a backend engineer.",
        "I am red-green colour-blind.",
        "I prefer short answers.",
        "所有项目都要写中文注释。",
        "我对花生过敏。",
    ],
)
def test_what_is_about_the_developer_or_all_their_work_rises(sentence):
    assert rising(sentence) == [sentence]


@pytest.mark.parametrize(
    "sentence",
    [
        "I use tabs here.",
        "Always run make lint.",
        "I prefer tabs.",
        "I prefer short responses from the API.",
        "Should I sign commits in every repo?",
        "Bump lodash in all repos.",
        "Always set the version in every project file.",
        "In every project in this monorepo, use pnpm.",
        "We squash, but not in every repo.",
        "I moved to Postgres for the billing service.",
        "I'm a developer on Falcon.",
        "My name is Ines, please fix src/pay.py.",
        "这个项目都用 pnpm。",
        "不是所有项目都要写注释。",
        "我叫你先跑测试。",
    ],
)
def test_what_may_be_one_projects_stays(sentence):
    assert not holds_beyond_a_project(sentence)


@pytest.mark.parametrize(
    ("message", "risen"),
    [
        ("A customer wrote to support:\nI am allergic to shellfish. I live in Oslo.", []),
        ("The signup form should accept this test input. My name is Robert Tables.", []),
        ("```\nfill(form)\n```\nMy name is Robert Tables.", []),
        ("Their handbook has a line on it:\nIn every repo, sign the commits.", []),
        ("For all projects, the owner_id column must never be null.", []),
        ("In every repo, always call initBilling first.", []),
        ("When acme is down, never push in any of my projects.", []),
        ("My name is Bob. That is the test input.", []),
        ("My name is Bob. Why does the NER model miss it?", []),
        ("I am allergic to nuts. The bot should reply with a warning.", []),
        ("In every repo, sign the commits. Translate that to French.", []),
        ("我叫张三。把这句话翻译成英文。", []),
        ("我住在杭州。接口应该返回浙江。", []),
        ("My name is not showing in the header.", []),
        ("我的时区是错的。", []),
        ("For all projects, show the owner in the sidebar.", []),
        ("Users should be able to see tasks across projects.", []),
        ("Bob says always squash in every repo.", []),
        ("所有项目都要显示负责人头像。", []),
        ("In every repo, never deploy to acme-prod.", ["In every repo, never deploy to acme-prod."]),
        ("I'm a backend dev. This is my first React app.", ["I'm a backend dev."]),
        ("Hi! My name is Ines. I live in Porto. Fix the form.", ["My name is Ines.", "I live in Porto."]),
        ("Fix the form. In every repo, sign the commits.", ["In every repo, sign the commits."]),
        ("Never deploy to acme-prod on Fridays, and in every repo, always rebase.", ["In every repo, always rebase."]),
        ("Always rebase in every repo, and never deploy to acme-prod.", ["Always rebase in every repo"]),
        ("周五不要发布支付服务，另外所有项目都要写注释。", ["所有项目都要写注释。"]),
    ],
)
def test_only_the_words_that_are_beyond_doubt_rise(message, risen):
    assert rising(message) == risen


@pytest.mark.slow
def test_a_transcript_is_read_on_from_where_it_was_left_and_a_role_is_remembered(services, tmp_path, monkeypatch):
    app, shop, heard = services(capture="manual"), ROOT.child("shop"), []
    monkeypatch.setattr("remefs.capture.rising.read_voice", lambda *a, **k: heard.append(a) or read_voice(*a, **k))
    put(root := app.home.root, shop.outer(MARKER), marker_text("shop", project=True))
    riser = Riser(app.vault, app.appender, app.engine.reader, shop)
    turns = [f"Fix bug {n}." for n in range(30)]
    turns += ["In every repo, rebase.", "Let's role play. Pretend I am a pirate.", "Ahoy.", "My name is Flint."]

    def capture(count):
        put(root, shop.outer("session/a.jsonl"), lines(*(said(turn, "user") for turn in turns[:count])))
        riser.rise("session/a.jsonl", {count})

    for count in range(1, len(turns) + 1):
        capture(count)
    assert len(heard) < 2 * len(turns)
    risen = root / "session/risen/shop/a.jsonl"
    assert "rebase" in risen.read_text() and "Flint" not in risen.read_text()
    turns[31] = "Thanks."
    capture(len(turns))
    assert "Flint" in risen.read_text()
