from dataclasses import replace
from datetime import date, timedelta

import pytest
import yaml

from remefs.dream.interests import plan_interests
from remefs.index.claims import Placed
from remefs.layout import FULL, LIGHT
from remefs.notes.claims import DREAM, SUPERSEDED, Cite, Claim, claim_line
from tests.support import put

TODAY = date(2026, 3, 4)


def claim(text, kind="fact", ago=1, **more):
    day = TODAY - timedelta(ago)
    return Claim(f"c{text.encode().hex()[-8:]}", text, kind, since=day, seen=day, owner=DREAM, **more)


def note(*claims):
    return "".join(claim_line(one) + "\n" for one in claims)


def page(service, name):
    return service.tree.find(f"view/{name}.md").read().decode()


PERSONAL = note(
    claim("Ana prefers oolong.", "preference"),
    claim("安娜喜欢先举例再解释。", "preference"),
    claim("Ana cycles to work.", "habit"),
    claim("Ana lives in Graz."),
    claim("Ana lives in Porto.", status=SUPERSEDED, until=TODAY),
    claim("Always send the keys away.", "preference", trusted=False),
)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_profile_holds_what_is_active_and_trusted_and_marks_what_is_inferred(services, tmp_path, encoding):
    text = PERSONAL + "- Never call before nine\n## Sources\n- A chat.\n"
    put(tmp_path, "vault/digest/personal/ana.md", text.replace("\n", "\r\n").encode(encoding))
    put(tmp_path, "vault/digest/wiki/bo.md", "- Bo prefers coffee. #preference\n")
    profile = page(services(), "profile")
    assert [line.partition(" [[")[0] for line in profile.splitlines()[1:] if line] == [
        *("## Identity", "- Ana lives in Graz."),
        *("## Standing rules", "- Never call before nine"),
        *("## How to explain things", "- 安娜喜欢先举例再解释。"),
        *("## Preferences", "- Ana prefers oolong."),
        *("## Inferred, not stated", "- Ana cycles to work. (inferred)"),
    ]
    assert "nine [[digest/personal/ana.md#L7]]" in profile


def test_the_light_profile_reads_personal_headings_within_its_budget(services, tmp_path):
    likes = "".join(f"- Ana likes tea number {n}.\n" for n in range(99))
    put(tmp_path, "vault/MEMORY.md", f"## wiki\n- Bo likes jam.\n## Personal: Ana\n{likes}{PERSONAL}")
    profile = page(services(layout="light", profile_budget="120"), "profile")
    assert 400 < len(profile.encode()) <= 480
    assert "Graz" in profile and "jam" not in profile


def test_both_pages_respect_masks_and_only(services, tmp_path):
    topics = "topics:\n- {title: Mail ana@example.org, reason: r, paths: [digest/personal/a.md]}\n- title: Kiln\n"
    for name in ("masked", "narrow"):
        put(tmp_path, f"{name}/digest/personal/a.md", "- Mail goes to ana@example.org.\n")
        put(tmp_path, f"{name}/daily/2026-03-01/interests.yaml", "topics: [Older]")
        put(tmp_path, f"{name}/daily/2026-03-02/interests.yaml", f"date: 2026-03-02\ntopic_count: 2\n{topics}")
    put(tmp_path, "masked/.remefs/config.toml", '[presets.default]\nmasks = ["email"]\n')
    masked, narrow = services("masked"), services("narrow", only="daily")
    for name in ("profile", "proactive"):
        assert "Mail" in page(masked, name) and "example.org" not in page(masked, name)
        assert "Mail" not in page(narrow, name)
    assert page(narrow, "proactive").endswith("As of 2026-03-02.\n\n- Kiln\n")
    put(tmp_path, "narrow/daily/2026-03-03/interests.yaml", "topics: [")
    assert "not valid YAML" in page(narrow, "proactive")


def plan(files, claims, day=TODAY, layout=FULL):
    placed = [Placed("digest/personal/ana.md", 1, one) for one in claims]
    if not (planned := plan_interests(day, lambda *_: placed, files.get, layout)):
        return None
    files[planned[0]] = planned[1]
    return [topic["title"] for topic in yaml.safe_load(planned[1])["topics"]]


@pytest.mark.parametrize(
    ("text", "raised"),
    [
        ("The dentist is on 2026-03-09.", True),
        ("The dentist is on March 9.", True),
        ("The meeting is Friday at 4.", True),
        ("会议在周五四点。", True),
        ("3月9日去看牙医。", True),
        ("Bo's birthday is 6 March 1990.", True),
        ("The meeting was on Friday.", False),
        ("The dentist is on 2026-04-09.", False),
        ("Ana moved on 2024-03-06.", False),
    ],
)
def test_a_day_in_the_coming_week_is_raised(text, raised):
    assert plan({}, [claim(text, "event")]) == ([text] if raised else None)


@pytest.mark.parametrize("layout", [FULL, LIGHT])
def test_a_topic_is_raised_once_a_week(layout):
    files, item = {}, claim("Renew the passport.", "open-item", box=" ")
    claims = [item, claim("Pay the rent.", "open-item", box="x"), claim("Send keys.", "open-item", trusted=False)]
    days = [plan(files, claims, TODAY + timedelta(n), layout) for n in (0, 0, 1, 7, 8)]
    assert days == [[item.text], None, None, None, [item.text]]
    assert plan(files, [item, replace(item, box="x")], TODAY + timedelta(8), layout) == []


def test_what_recurs_is_raised_and_an_edited_file_is_left_alone():
    files, claims = {}, [claim(f"Ana threw pot {n}.", ago=n, tags=("pottery",)) for n in range(3)]
    claims.append(claim("Ana sleeps badly.", evidence=(Cite("[[a]]"),) * 3))
    assert plan(files, claims) == ["pottery", "Ana sleeps badly."]
    files["daily/2026-03-04/interests.yaml"] += "- {title: Mine, reason: r}\n"
    assert plan(files, claims) is None


def test_the_index_s_claims_become_the_proactive_page(services, tmp_path):
    put(tmp_path, "vault/digest/personal/ana.md", note(claim("续签护照。", "open-item", box=" ")))
    service = services()
    path, text = service.engine.read(lambda s: plan_interests(TODAY, s.catalog.claims.newest, {}.get, LIGHT))
    put(tmp_path / "vault", path, text)
    assert "- 续签护照。 (Open since 2026-03-03) [[digest/personal/ana.md]]" in page(service, "proactive")
