"""Studio in a real browser, against the real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.search.test_claims import ONE, TWO, claim
from tests.serve.browsing import menu, press
from tests.support import remefs

pytestmark = pytest.mark.slow

KEY = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nBKcwggSjAgEAAoIBAQC7\n-----END PRIVATE KEY-----\n"


def test_a_person_says_whether_a_hit_was_useful(page, server, call, home):
    call("add", text="The ferry leaves from pier nine.")
    page.goto(f"{server.url}/#/search?q=ferry")
    for label, verdict in (("Useful", "good"), ("Not useful", "bad")):
        press(page, label)
        expect(page.get_by_role("status")).to_contain_text(f"is {verdict} for “ferry”")
        expect(page.locator(".hit [aria-pressed=true]")).to_have_text(label)
        assert f'"kind":"{verdict}"' in (home / "vaults/ana/.remefs/local/experience.jsonl").read_text()


def test_a_claim_that_is_only_doubted_has_a_badge_that_says_so(page, server, call):
    older = claim(1, "The user rows at the Riverside club.", since=ONE, challenger="c00000002")
    call("save", path="digest/rowing.md", text=older)
    call("save", path="digest/ironworks.md", text=claim(2, "The user has joined Ironworks.", since=TWO))
    page.goto(f"{server.url}/#/search?q=Riverside")
    expect(page.locator(".hit .meta")).to_contain_text(["", "May be outdated"])
    expect(page.locator(".hit").first).to_contain_text("Ironworks")
    expect(page.locator(".hit .meta").first).not_to_contain_text("outdated")
    for name in ("rowing", "ironworks"):
        call("delete", path=f"digest/{name}.md")


def test_a_person_searches_follows_evidence_accepts_a_review_and_undoes_it(page, server, call):
    for day, words in (("2026-01-05", "I live in Porto. 我喜欢喝乌龙茶。"), ("2026-03-10", "I live in Graz.")):
        call("record", session=day, messages=[{"role": "user", "content": words, "timestamp": f"{day}T10:00:00"}])
        call("compact")
    assert server.token not in page.url

    page.get_by_label("In folder").fill("digest")
    page.get_by_label("Question").fill("Porto")
    page.keyboard.press("Enter")
    hit = page.locator(".hit").first
    expect(hit.locator(".reasons")).to_contain_text("Keywords")
    hit.get_by_role("link").click()
    page.locator(".claim", has_text="Porto").get_by_role("link", name="1 source").press("Enter")
    expect(page.locator("aside .cited .words")).to_have_text("I live in Porto. 我喜欢喝乌龙茶。")
    page.get_by_role("link", name="session/2026-01-05.jsonl").click()
    expect(page.locator("article .message.cited")).to_contain_text("5 Jan 2026, 10:00")
    page.go_back()
    expect(page.locator(".claim.chosen")).to_contain_text("active")
    note = page.url

    menu(page, "Review")
    expect(page.locator(".proposal ins", has_text="Graz")).to_be_visible()
    press(page, "Accept")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    page.goto(f"{server.url}/#/search?q=Porto&in=session")
    expect(page.locator(".hit").first).to_contain_text(re.compile("Outdated.*Since 10 Mar 2026", re.S))
    page.get_by_label("As of").fill("2026-02-01")
    press(page, "Search")
    expect(page.locator(".hit").first).not_to_contain_text("Outdated")
    page.goto(note)
    expect(page.locator(".claim.superseded")).to_contain_text("Porto")

    menu(page, "History")
    expect(page.locator("details[open]")).to_contain_text("Accepted a proposal")
    press(page, "Undo this change")
    expect(page.get_by_role("status")).to_contain_text("Undone")
    menu(page, "Graph")
    page.get_by_label("Link graph").get_by_role("link", name="digest/personal/about.md").press("Enter")
    expect(page.locator(".claim.active")).to_contain_text(["Porto"])
    expect(page.locator("article")).not_to_contain_text("Graz")

    menu(page, "Review")
    press(page, "Reject")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    menu(page, "History")
    expect(page.locator("details[open]")).to_contain_text("Rejected a proposal")
    press(page, "Undo this change")
    expect(page.locator("#views .count")).to_have_text("1")


def test_a_notes_html_stays_text_and_its_links_and_images_fetch_nothing(page, server, call):
    html = '<img src="/fetched" onerror="window.ran = 1"><script>window.ran = 1</script>'
    links = f"![chart]({server.url}/fetched) [run](javascript:window.ran=1) [away]({server.url}/fetched)"
    call("save", path="pasted/<b>名 #1&.md", text=f"Quokka {html}\n\n{links}\n")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_label("Question").fill("quokka")
    page.keyboard.press("Enter")
    for shown, then in ((".hit", ".hit h2 a"), (".prose", "main >> text=History"), (".diff", None)):
        expect(page.locator(shown)).to_contain_text(html)
        assert not page.locator(f"{shown} :is(img, script, b, a:not([href^='#/']))").count()
        if then:
            page.locator(then).click()
    assert page.evaluate("window.ran") is None
    assert not [url for url in asked if "fetched" in url]


def test_a_limited_token_is_offered_only_what_it_may_do(page, server, call, home, monkeypatch):
    call("save", path="private/pay.md", text="The salary is 61,000. [[plan]]\n")
    call("save", path="digest/team/plan.md", text="- Pay is settled. [[private/pay.md#L1]]\n")
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    limits = ("--tenant", "ana", "--folder", "digest/team", "--read-only")
    token = remefs("serve", "--vaults", home / "vaults", "token", "add", "guest", *limits).stdout.strip()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{server.url}/#token=wrong")
    expect(page.get_by_role("alert")).to_have_text("The server refused that token.")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Plan").get_by_role("link").click()
    expect(page.locator("aside")).to_contain_text("outside what this token may see")
    expect(page.locator("body")).not_to_contain_text(re.compile("61,000|Edit|Review"))
    expect(page.locator("aside")).not_to_contain_text("Linked from")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for view, words in (
        ("Graph", "1 note and 0 links"),
        ("Status", "reads digest/team"),
        ("History", "Pay is settled"),
    ):
        menu(page, view)
        expect(page.locator("main")).to_contain_text(words)
    expect(page.locator("main")).not_to_contain_text(re.compile("Undo this|61,000"))


def test_an_empty_vault_says_what_to_do_and_takes_a_first_note(page, call):
    page.get_by_label("Vault").select_option("empty")
    expect(page.get_by_text("Nothing is believed yet")).to_be_visible()
    views = {"Notes": "Add files", "Graph": "No links yet", "History": "No changes yet", "Status": "Last dream"}
    views["Search"] = "This vault is empty"
    for view, words in views.items():
        menu(page, view)
        expect(page.locator("main")).to_contain_text(words)
    page.keyboard.press("/")
    page.get_by_role("link", name="Write a note").click()
    page.get_by_label("Path").fill("想法")
    page.get_by_label("Your text").fill("First.\n")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("heading", name="想法")).to_be_visible()
    assert call("read", "empty", path="想法.md")["text"] == "First.\n"


def test_masks_hold_in_a_range_of_lines_in_rendered_text_and_in_diffs(call):
    call("save", "masked", path="keys.md", text=f"{KEY}\nWrite to ana&#64;example.org\n")
    call("save", "masked", path="digest/wiki/k.md", text="- There is a key. [[keys.md#L2]]\n")
    call("update", "masked", path="keys.md", old="\nWrite to", new="Write to")
    change = call("history", "masked", path="keys.md")["changes"][0]["change"]
    whole = call("read", "masked", path="keys.md", rendered=True)
    part = call("read", "masked", path="keys.md", start_line=2, end_line=3)
    seen = [whole, part, call("links", "masked", path="digest/wiki/k.md"), call("diff", "masked", change=change)]
    assert not re.search("MIIEvQ|BKcwgg|ana@example", str(seen))
    assert "Write to" in str(whole["blocks"]) and "Write to" in seen[-1]["files"][0]["diff"]
    assert whole["version"] is None


@pytest.mark.parametrize("text", ["> " * 50 + "deep", "*a " * 2000 + "deep" + " b*" * 2000], ids=["quotes", "emphasis"])
@pytest.mark.slow
def test_markdown_that_is_nested_too_deeply_is_shown_as_lines(call, text):
    call("save", path=(path := f"nested-{len(text)}.md"), text=text)
    assert call("read", path=path, rendered=True)["blocks"] == [{"type": "line", "text": text, "lines": [1, 1]}]
