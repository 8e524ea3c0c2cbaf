import pytest

from remefs.nlp.scope import holds_beyond_a_project


@pytest.mark.parametrize(
    "sentence",
    [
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
    assert holds_beyond_a_project(sentence)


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
