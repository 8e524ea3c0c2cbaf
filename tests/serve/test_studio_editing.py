"""Editing a note in a real browser, while others write to it and tokens come and go."""

import contextlib
import re

import pytest
from playwright.sync_api import expect

from remefs.notes.claims import DREAM, PERSON, Claim, claim_line, claims_in
from tests.serve.browsing import press
from tests.serve.serving import served
from tests.support import put, remefs

pytestmark = pytest.mark.slow


@pytest.fixture
def root(home):
    return home / "vaults/ana"


def edit(page, server, path, old, new):
    page.goto(f"{server.url}/#/edit?path={path}")
    expect(box := page.get_by_label("Your text")).to_have_value(re.compile(old))
    box.fill(box.input_value().replace(old, new))
    return box


def expect_saved(page):
    expect(page.get_by_role("link", name="Edit", exact=True)).to_be_visible()


def test_a_save_keeps_an_append_also_after_a_reload(page, server, call, root):
    file = put(root, "list.md", "\ufeff- milk\r\n".encode("utf-16-le"))
    edit(page, server, "list.md", "milk", "燕麦 milk")
    call("add", path="list.md", text="buy coffee")
    page.reload()
    press(page, "Save")
    expect_saved(page)
    assert file.read_bytes() == "\ufeff- 燕麦 milk\r\n- buy coffee\r\n".encode("utf-16-le")
    expect(page.get_by_label("Unsaved drafts")).to_be_hidden()


def test_claims_are_edited_without_marks_and_only_a_real_conflict_is_asked_about(page, server, root):
    def note(*texts):
        return "".join(claim_line(Claim(f"c0000000{n}", text, owner=DREAM)) + "\n" for n, text in enumerate(texts))

    file = put(root, "digest/wiki/ana.md", note("Ana lives in Porto.", "Ana rows.", "Ana has a cat."))
    page.set_viewport_size({"width": 900, "height": 400})
    box = edit(page, server, "digest/wiki/ana.md", "Porto", "Graz")
    expect(box).not_to_have_value(re.compile(r"%%|\^c"))
    file.write_text(theirs := note("Ana lives in Faro.", "Ana rows.", "Ana has two cats."))
    page.evaluate("scrollTo(0, 9999)")
    box.press("Control+s")
    expect(page.locator(".conflict pre")).to_have_text(["- Ana lives in Graz. #fact", "- Ana lives in Faro. #fact"])
    expect(page.locator(".conflict")).to_be_in_viewport()
    with page.expect_download() as copy:
        press(page, "Download mine as a copy")
    assert copy.value.path().read_text() == box.input_value()
    assert [each.read_text() for each in file.parent.iterdir()] == [theirs]
    press(page, "Keep mine")
    expect_saved(page)
    assert [(claim.id, claim.text, claim.owner) for _, claim in claims_in(file.read_text().split("\n"))] == [
        ("c00000000", "Ana lives in Graz.", PERSON),
        ("c00000001", "Ana rows.", DREAM),
        ("c00000002", "Ana has two cats.", DREAM),
    ]


def test_a_new_note_keeps_the_dot_in_its_name_and_what_is_typed_during_its_save(page, server, root):
    page.goto(f"{server.url}/#/edit")
    page.get_by_label("Path").fill("Budget v1.2")
    (box := page.get_by_label("Your text")).fill("Rent\n")
    held = []
    page.route("**/save_edit", lambda route: held.append(route), times=1)
    with page.expect_request("**/save_edit"):
        press(page, "Save")
    box.fill("Rent\nFood\n")
    held[0].continue_()
    expect(page.get_by_role("status")).to_contain_text("not saved yet")
    assert (root / "Budget v1.2.md").read_text() == "Rent\n"
    page.reload()
    press(page, "Save")
    expect_saved(page)
    assert (root / "Budget v1.2.md").read_text() == "Rent\nFood\n"


def test_a_draft_goes_only_when_asked_and_two_tabs_keep_one_each(browser, server, root):
    put(root, "plan.md", "A plan.\n")
    with contextlib.closing(browser.new_context()) as context:
        first, second = context.new_page(), context.new_page()
        first.goto(f"{server.url}/#token={server.token}")
        box = edit(first, server, "plan.md", "plan", "draft")
        second.goto(f"{server.url}/#token={server.token}")
        (drafts := second.get_by_label("Unsaved drafts").get_by_role("link")).click()
        expect(other := second.get_by_label("Your text")).to_have_value("A draft.\n")
        other.fill("Of the second tab.\n")
        box.click()
        box.fill("Of the first tab.\n")
        expect(drafts).to_have_count(2)
        with first.expect_event("dialog") as asked:
            first.close(run_before_unload=True)
        asked.value.accept()

        second.once("dialog", lambda dialog: dialog.dismiss())
        press(second, "Discard")
        expect(other).to_have_value("Of the second tab.\n")
        second.once("dialog", lambda dialog: dialog.accept())
        press(second, "Discard")
        expect_saved(second)
        drafts.click()
        expect(other).to_have_value("Of the first tab.\n")


def test_a_draft_is_shown_only_where_it_was_typed_and_to_a_token_that_may_see_it(page, server, home, root, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    limits = ("--tenant", "ana", "--folder", "team")
    narrow = remefs("serve", "--vaults", home / "vaults", "token", "add", "team", *limits).stdout.strip()
    put(root, "private/pay.md", "Pay is low.\n")
    edit(page, server, "private/pay.md", "low", "61,000")
    page.goto(f"{server.url}/#/edit")
    expect(page.get_by_role("heading", name="New note")).to_be_visible()
    page.get_by_label("Your text").fill("Ask for 70,000")
    for address in ("vault=empty", "vault=empty&path=private/pay.md", "space=shop", "space=shop&path=private/pay.md"):
        page.goto(f"{server.url}/#/edit?{address}")
        expect(page.locator("h1")).to_have_text("Edit pay" if "path" in address else "New note")
        expect(page.get_by_label("Your text")).to_have_value("")

    page.goto(f"{server.url}/#token={narrow}")
    page.goto(f"{server.url}/#/edit?path=private/pay.md")
    expect(page.get_by_role("alert")).to_contain_text("there is no file")
    page.goto(f"{server.url}/#/edit")
    expect(page.get_by_label("Your text")).to_have_value("")
    expect(page.get_by_label("Unsaved drafts")).to_be_hidden()
    page.goto(f"{server.url}/#token={server.token}")
    expect(page.get_by_label("Unsaved drafts").get_by_role("link")).to_have_text(["New note", "pay"])


def test_a_save_outlasts_a_restart_and_an_agent_that_holds_the_note_open_in_the_mount(browser, mount):
    file = put(mount.source, "run.md", "- a typo\n")
    with contextlib.closing(browser.new_page()) as page:
        with served("--vault", mount.source) as server:
            page.goto(f"{server.url}/#token={server.token}")
            box = edit(page, server, "run.md", "typo", "word")
        with served("--vault", mount.source, "--port", server.url.rpartition(":")[2]) as server:
            with open(mount / "run.md", "a", buffering=1) as agent:
                agent.write("- step 1\n")
                press(page, "Save")
                for given in ("wrong", f" {server.url}/#token={server.token} "):
                    page.get_by_label("Token").fill(given)
                    with page.expect_response("**/open_edit"):
                        press(page, "Open")
                expect(page.get_by_role("dialog")).to_be_hidden()
                page.wait_for_timeout(500)  # The save now waits for the agent.
                expect(box).to_have_value("- a word\n")
                assert "typo" in file.read_text()
                agent.write("- step 2\n")
            expect_saved(page)
    assert (mount / "run.md").read_text() == "- a word\n- step 1\n- step 2\n"
