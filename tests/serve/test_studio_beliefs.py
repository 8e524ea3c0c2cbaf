"""Studio's first page, in a browser."""

import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import put

pytestmark = pytest.mark.slow
SAID = ["hi!! I work at Northwind as a data engineer.", "我对青霉素过敏。", "My sister Maya lives in Porto."]


@pytest.fixture
def visit(page, server, home):
    def visit(vault, files):
        (home / "vaults" / vault).mkdir()
        for path, text in files.items():
            put(home / "vaults" / vault, path, text)
        page.goto(f"{server.url}/#/?vault={vault}")
        expect(page.get_by_role("heading", name="Beliefs")).to_be_visible()
        return page.get_by_role("region", name="Claims by subject")

    return visit


def press(row, name):
    row.page.wait_for_timeout(550)  # A click that follows another at once is taken for a slip.
    row.get_by_role("button", name=name, exact=True).click()


def test_a_dreamt_claim_is_corrected_in_place_with_its_story_and_an_undo(page, visit, call):
    chat = "".join(
        json.dumps({"role": "user", "content": text, "timestamp": "2025-03-01T10:00:00"}) + "\n" for text in SAID
    )
    claims = visit("dreamt", {})
    expect(page.get_by_text("Nothing is believed yet")).to_be_visible()
    call("save", "dreamt", path="session/a.jsonl", text=chat)
    call("compact", "dreamt")
    page.reload()
    expect(page.get_by_role("region", name="Profile")).to_contain_text("青霉素")
    row = claims.locator(".belief", has_text="Maya")
    press(row, "1 source")
    expect(row.locator(".source")).to_contain_text(SAID[2])
    press(row, "Correct")
    page.get_by_label("What is true").fill("Maya lives in <b>Graz</b> #2.")
    page.keyboard.press("Enter")
    expect(row.locator(".sentence")).to_have_text("Maya lives in <b>Graz</b> #2.")
    expect(page.get_by_role("region", name="Changed lately")).to_contain_text(
        "was: The user's sister Maya lives in Porto."
    )
    press(row, "Timeline")
    expect(row.locator(".timeline li")).to_contain_text(["Graz", "Porto"])
    assert not any(mark in page.inner_text("main") for mark in ("%%", "[[", "^c", "#fact"))
    press(row, "Undo")
    expect(row.locator(".sentence")).to_contain_text("Porto")
    assert "Graz" not in str(call("claims", "dreamt"))


def test_a_second_click_and_a_stale_page_change_nothing(page, visit, call, home):
    claims = visit("stale", {"digest/wiki/pets.md": "- Miso is a cat.\n- Bruno is a dog.\n- Pip is a bird.\n"})
    claims.get_by_role("button", name="Forget").first.dblclick(delay=150)
    expect(claims.get_by_text("Forgotten. Its words")).to_be_visible()
    assert [claim["text"] for claim in call("claims", "stale", which="ended")["claims"]] == ["Miso is a cat."]
    expect(page.locator(".head .lead")).to_contain_text("1 ended")
    note = home / "vaults/stale/digest/wiki/pets.md"
    note.write_text(edited := note.read_text().replace("a dog", "a wolf"))
    press(claims.locator(".belief", has_text="Bruno"), "End")
    expect(page.locator("#toast")).to_contain_text("has changed")
    expect(claims).to_contain_text("Bruno is a wolf.")
    assert note.read_text() == edited


def test_a_picture_is_shown_as_evidence(visit):
    Image.new("RGB", (12, 12), "teal").save(picture := io.BytesIO(), "PNG")
    files = {"resource/door.png": picture.getvalue(), "digest/wiki/door.md": "- It is teal. [[resource/door.png]]\n"}
    press(claims := visit("seen", files), "1 source")
    expect(claims.locator(".source img")).to_have_js_property("naturalWidth", 12)


def test_every_claim_can_be_reached_and_a_reader_can_change_none(page, visit):
    claims = visit("many", {"digest/wiki/bins.md": "".join(f"- Bin {n} is full.\n" for n in range(1, 91))})
    expect(claims).to_contain_text("50 of 90 claims")
    claims.get_by_role("button", name="Show more").click()
    expect(claims.locator(".belief")).to_have_count(90)
    page.route("**/v1/claims", lambda route: route.continue_(url=f"{route.request.url}?write=false"))
    page.get_by_label("Filter by words").fill("BIN 77")
    expect(claims.locator(".sentence")).to_have_text(["Bin 77 is full."])
    expect(claims.get_by_role("button")).to_have_text(["Timeline"])


def test_a_note_names_a_claims_state_as_the_first_page_does(page, visit):
    claims = visit("states", {"digest/personal/about.md": "- The user rows.\n- The user skis.\n- The user sings.\n"})
    for word, button, badge in (("rows", "End", "ended"), ("skis", "Forget", "forgotten")):
        press(row := claims.locator(".belief", has_text=word), button)
        expect(row.locator(".badge")).to_have_text(badge)
    claims.get_by_role("link", name="About").first.click()
    expect(page.locator(".claim .badge")).to_have_text(["ended", "forgotten", "active"])


def test_the_first_page_leads_to_a_space_that_can_dream_and_counts_its_proposals(page, visit, server):
    visit("spaced", {".remefs/config.toml": 'review = "all"\ndream = "off"\n'})
    chat = {"session": "a", "messages": [{"role": "user", "content": "I live in Porto."}]}
    assert server.request("POST", "/vaults/spaced/v1/record?space=ana", chat).status == 200
    page.reload()
    expect(page.get_by_text("Nothing is believed outside the spaces")).to_be_visible()
    page.get_by_role("link", name="Beliefs in 1 space").click()
    page.locator("main").get_by_role("link", name="ana").click()
    expect(page.get_by_text("Nothing is believed yet")).to_be_visible()
    page.locator("main").get_by_role("link", name="Status").click()
    page.get_by_role("button", name="Dream now").click()
    expect(page.get_by_label("Views").locator(".count")).to_have_text("1")
    page.locator(".brand").click()
    page.get_by_role("link", name="Review 1 proposal").click()
    expect(page.locator("main")).to_contain_text("Porto")
