"""History, Review and Status in a real browser: what they say is so, and a click does only what was shown."""

import contextlib
import os
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.chat import ChatServer
from tests.dream.dreaming import sensible
from tests.search.test_claims import claim
from tests.serve.browsing import menu, press
from tests.serve.serving import served
from tests.support import put, remefs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    with contextlib.closing(ChatServer()) as model:
        model.script = sensible
        yield model


@pytest.fixture(scope="module")
def server(home, model):
    """It has a chat model, and lacks root's right to read every file."""
    for name in ("twice", "stale", "words"):
        put(home / "vaults" / name, ".remefs/config.toml", 'review = "all"\ndream = "off"\n')
    put(home / "vaults/locked", "open.md", "The heron is grey.\n")
    put(home / "vaults/locked", "pay.md", "The heron earns 61,000.\n").chmod(0)
    for n in range(250):
        (home / f"vaults/locked/blob{n:03}.bin").write_bytes(b"\0\1\2\3" * 8)
    rights = "-dac_override,-dac_read_search"
    through = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}"] if os.geteuid() == 0 else []
    env = {"XDG_STATE_HOME": home / "state"} | model.environment
    with served("--vaults", home / "vaults", "-o", "embeddings=off", env=env, through=through) as running:
        yield running


def tell(call, vault, day, *turns):
    call(
        "record",
        vault,
        session=day,
        messages=[{"role": "user", "content": x, "timestamp": f"{day}T10:00"} for x in turns],
    )
    call("compact", vault)
    return call("reviews", vault)["proposals"]


def click_twice(page, name, between):
    """The second click comes once the page has changed and the same button is in the same place again."""
    button = page.get_by_role("button", name=name, exact=True).first
    box = button.bounding_box()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 5)
    page.mouse.click(x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    between()
    assert button.bounding_box() == box
    page.clock.run_for(300)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.mouse.click(x, y)
    page.clock.resume()
    button.click(trial=True)
    assert not [url for url in asked if re.search("/v1/(decide|undo)", url)]


def test_a_second_click_decides_no_other_proposal(page, server, call):
    for proposal in tell(call, "twice", "2026-01-05", "I keep bees."):
        call("decide", "twice", name=proposal["name"], accept=True)
    assert len(tell(call, "twice", "2026-01-06", "I play the oboe.", "I grow figs.")) == 2
    page.clock.install()
    page.goto(f"{server.url}/#/review?vault=twice")
    click_twice(page, "Reject", lambda: expect(page.locator(".proposal")).to_have_count(1))
    assert len(call("reviews", "twice")["proposals"]) == 1
    press(page, "Accept")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()


def test_a_second_click_does_not_undo_the_undo(page, server, call):
    call("save", path="milk.md", text="- milk\n")
    call("update", path="milk.md", old="milk", new="oat milk")
    page.clock.install()
    page.goto(f"{server.url}/#/history?path=milk.md")
    undone = page.locator("details[open]", has_text="Undid: Edited milk.md").get_by_role("button")
    click_twice(page, "Undo this change", lambda: expect(undone).to_be_visible())
    assert call("read", path="milk.md")["text"] == "- milk\n"
    press(page, "Undo this change")
    expect(page.locator("details[open]")).to_contain_text("Redid: Edited milk.md")


def test_a_models_proposal_is_applied_only_as_it_was_shown(page, server, call, model):
    (first,) = tell(call, "stale", "2026-01-05", "I live in Porto")
    call("decide", "stale", name=first["name"], accept=True, version=first["version"])
    (second,) = tell(call, "stale", "2026-03-10", "I have moved to Graz")
    assert second["text"] == "The user has moved to Graz." and "The user lives in Porto." in model.heard
    page.goto(f"{server.url}/#/review?vault=stale")
    expect(page.locator(".proposal del")).to_contain_text("Porto")
    call("update", "stale", path=(path := first["paths"][0]), old="in Porto", new="in Lisbon")
    corrected = call("read", "stale", path=path)["text"]

    press(page, "Accept")
    expect(page.locator(".proposal .notice")).to_contain_text("changed while this page was open")
    expect(page.locator(".proposal .diff")).to_contain_text("Lisbon")
    assert call("read", "stale", path=path)["text"] == corrected

    call("save", "stale", path="elsewhere.md", text="Another note changes nothing.\n")
    press(page, "Accept")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    menu(page, "History")
    expect(page.locator("details[open] b")).to_have_text("Accepted a proposal: “The user has moved to Graz.”")


def test_history_says_what_each_change_was(page, server, call, home):
    def latest(**given):
        return call("history", "words", limit=1, **given)["changes"][0]

    (proposal,) = tell(call, "words", "2026-01-05", "I keep bees.")
    assert any(change["summary"].startswith("Capture created daily/") for change in call("history", "words")["changes"])
    call("decide", "words", name=proposal["name"], accept=False)
    assert latest()["summary"] == "Rejected a proposal: “I keep bees.”"
    call("undo", "words", change=latest()["change"])
    assert latest()["summary"] == "Undid: Rejected a proposal: “I keep bees.”"

    for name in "abc":
        call("save", "words", path=f"trip/{name}.md", text=f"Day {name}.\n")
    assert latest()["summary"] == "Created trip/c.md"
    remefs("mv", "trip/a.md", "trip/z.md", "--vault", home / "vaults/words")
    assert latest()["summary"] == "Renamed trip/a.md to trip/z.md"
    remefs("mv", "trip", "tour", "--vault", home / "vaults/words")
    assert latest(path="tour/b.md")["summary"] == "Moved the folder trip (3 files) to tour"
    remefs("undo", "--since", "1h", "tour", "--vault", home / "vaults/words")
    assert latest()["summary"] == "An undo deleted the folder tour (3 files)"
    page.goto(f"{server.url}/#/history?vault=words")
    expect(page.locator("main summary")).to_contain_text(
        ["deleted the folder tour", "Renamed trip/a.md", "Undid: Rejected", "Rejected a proposal: “I keep bees.”"]
    )

    tell(call, "empty", "2026-01-05", "I keep bees.")
    assert latest(path="tour")["summary"] == "An undo deleted the folder tour (3 files)"
    assert call("history", "empty", path="digest")["changes"][0]["summary"].startswith("A dream created digest/")


def test_history_says_what_was_done_to_a_claim(call):
    call("save", "masked", path="digest/pets.md", text=claim(1, "The cat is Tom.") + claim(2, "The dog is Rex."))
    call("correct", "masked", claim="^c00000001", text="The cat is at tom@example.org now.")
    call("forget", "masked", claim="^c00000002")
    forgot, corrected = (change["summary"] for change in call("history", "masked", path="digest", limit=2)["changes"])
    assert forgot == "Forgot a claim in digest/pets.md"
    assert corrected.startswith("Corrected “The cat is Tom.” to “The cat is at ") and "tom@" not in corrected


def test_a_deleted_note_leads_to_its_history_in_the_readers_time_zone(browser, server, call):
    call("save", path="plan.md", text="Go north.\n")
    call("delete", path="plan.md")
    there = datetime.fromtimestamp(call("history", limit=1)["changes"][0]["timestamp"], ZoneInfo("Asia/Kathmandu"))
    with contextlib.closing(browser.new_page(timezone_id="Asia/Kathmandu")) as page:
        page.goto(f"{server.url}/#token={server.token}")
        expect(page.get_by_label("Views")).to_contain_text("History")
        page.goto(f"{server.url}/#/note?path=plan.md")
        page.get_by_role("link", name="See its history").click()
        expect(page.locator("details[open] time")).to_have_text(f"{there:%H:%M}")
        expect(page.locator("main h2").first).to_have_text(re.compile(rf"^{there.day} .* GMT\+5:45$"))
        press(page, "Undo this change")
        expect(page.get_by_role("status")).to_contain_text("Undone. Deleted plan.md")
        assert call("read", path="plan.md")["text"] == "Go north.\n"
        page.goto(f"{server.url}/#/note?path=never.md")
        expect(page.get_by_role("alert")).to_contain_text("there is no file")


def test_a_file_that_the_server_may_not_read_is_named_among_hundreds_of_others(page, server, call):
    assert [hit["path"] for hit in call("search", "locked", query="heron")["hits"]] == ["open.md"]
    about = call("status", "locked")
    assert about["problem_count"] > 250 and len(about["problems"]) == 200
    assert {"path": "pay.md", "cause": "cannot be read: Permission denied"} in about["problems"]
    page.goto(f"{server.url}/#/status?vault=locked")
    page.get_by_text("250 files: binary file").click()
    expect(page.locator("details.notice a")).to_have_count(250)
    page.locator("p.notice", has_text="cannot be read").get_by_role("link", name="pay.md").click()
    expect(page.get_by_role("alert")).to_contain_text("Permission denied")
    menu(page, "History")
    expect(page.locator("main")).to_contain_text("Who changed what")
    expect(page.locator("main")).not_to_contain_text("61,000")
