"""Spaces, the prompt, and work on files: in a browser, and over HTTP."""

import contextlib
import http.client
import json
import os
import re
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from remefs.serve.limits import UPLOAD
from remefs.serve.tokens import Principal, Tokens
from remefs.spaces import Space
from remefs.vault.access import Access
from tests.serve.browsing import press
from tests.serve.serving import served
from tests.support import eventually, put, remefs

pytestmark = pytest.mark.slow
ANA = "spaces/shop/spaces/ana"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def shop(home):
    root = home / "vaults/shop"
    put(root, "own.md", "The owner's diary.\n")
    put(root, "spaces/shop/resource/policy.md", "Returns are free for 30 days. See [[kettle]].\n")
    put(root, f"{ANA}/digest/personal/about.md", "- The user is allergic to sesame.\n- The user prefers green tea.\n")
    put(root, f"{ANA}/notes/kettle.md", "# Kettle\n\nThe kettle leaks, so it falls under [[policy]] on returns.\n")
    put(root, f"{ANA}/notes/list.md", "Ask about [[kettle|it]] and [this](kettle.md).\r\n")
    put(root, "spaces/shop/spaces/ben/notes/list.md", "Ben's [[kettle]] is fine.\n")
    for n in range(40):
        put(root, f"spaces/a{n:02}/resource/a.md", "Another shop.\n")
    return root


@pytest.fixture
def token(home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    return lambda label, **limits: Tokens(home / "vaults", many=True).add(Principal(label, Access(**limits)))


def show(page, server, view, **given):
    page.goto(f"{server.url}/#/{view}?{urlencode(given)}")


def upload(server, path, body=b"new", *, token=None, **query):
    return server.request("PUT", f"/vaults/shop/v1/upload?{urlencode({'path': path} | query)}", body, token=token)


def test_every_screen_follows_the_space_and_the_logo_keeps_it(shop, page, server):
    show(page, server, "files", vault="shop")
    expect(page.get_by_role("link", name="own.md")).to_be_visible()
    page.locator("#space").click()
    expect(page.get_by_text("These are the first 30")).to_be_visible()
    page.get_by_label("Name of a space").fill("P/AN")
    page.keyboard.press("Enter")
    expect(page.locator("#space")).to_contain_text("shop/ana")
    for link in [*page.locator("#views a").all(), page.locator(".brand")]:
        expect(page.locator("main[aria-busy]")).to_have_count(0)
        page.locator("main > *").first.evaluate("(last) => last.remove()")
        link.click()
        expect(page.locator("main > *")).to_have_count(1)
        expect(page).to_have_url(re.compile(r"\?vault=shop&space=shop%2Fana$"))
        assert not re.search(r"cannot be shown|diary|Ben's|\bown\b\.md", page.locator("main").inner_text()), page.url


def test_the_prompt_shows_what_the_hook_gives_and_why(shop, page, server):
    prompt = "Can I get free returns on the kettle?"
    show(page, server, "prompt", vault="shop", space="shop/ana")
    expect(page.locator("[data-why=profile]")).to_contain_text("green tea")
    page.get_by_label("Prompt", exact=True).fill(prompt)
    page.keyboard.press("Enter")
    expect(page.locator("[data-why=hit]", has_text="30 days")).to_contain_text("Found by its words")
    expect(page.locator("[data-why=health]")).to_contain_text(re.compile("sesame.*every prompt", re.DOTALL))
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(shop.parent), "prompt": prompt}
    said = remefs("hook", "--vault", shop, "--space", "shop/ana", input=json.dumps(event)).stdout
    shown = "".join(page.locator(".given pre").all_text_contents())
    assert shown.strip() == json.loads(said)["hookSpecificOutput"]["additionalContext"].strip()
    page.get_by_role("link", name="policy, line 1").click()
    expect(page.get_by_role("link", name="History").last).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)


def test_a_rename_in_a_space_rewrites_its_links_and_it_and_a_delete_are_undone(shop, page, server):
    def notes():
        return {path: path.read_bytes() for path in (shop / "spaces/shop").rglob("*.md")}

    before, folder = notes(), shop / ANA / "notes"
    show(page, server, "note", vault="shop", space="shop/ana", path="notes/kettle.md")
    press(page, "Rename")
    page.keyboard.type("list\n")
    expect(page.get_by_role("dialog")).to_contain_text("notes/list.md exists already")
    page.get_by_label("Path").fill("notes/pot v1.2")
    page.keyboard.press("Enter")
    expect(page.locator("#tray")).to_contain_text("Links were rewritten in 1 note")
    assert (folder / "list.md").read_bytes() == b"Ask about [[pot v1.2|it]] and [this](pot%20v1.2.md).\r\n"
    assert {path.parent for path, _ in notes().items() ^ before.items()} == {folder}
    press(page.locator("#tray"), "Undo")
    expect(page).to_have_url(re.compile("kettle"))
    assert notes() == before
    expect(page.locator("main[aria-busy]")).to_have_count(0)
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_role("heading", name="notes", exact=True)).to_be_visible()
    assert not (folder / "kettle.md").exists()
    press(page.locator("#tray"), "Undo")
    expect(page).to_have_url(re.compile("kettle"))
    assert notes() == before


def test_files_are_dropped_or_chosen_and_replace_none_unasked(shop, page, server, tmp_path):
    folder, tray = put(shop, "inbox/plan.txt", "old").parent, page.locator("#tray")
    show(page, server, "files", vault="shop", folder="inbox")
    expect(page.get_by_role("link", name="plan.txt")).to_be_visible()
    for choice, told in (("Keep both", "Added inbox/plan 2.txt"), ("Replace", "Replaced inbox/plan.txt")):
        page.evaluate(DROP, ["plan.txt", choice])
        expect(tray).to_contain_text("exists already")
        assert (folder / "plan.txt").read_text() == "old"
        press(tray, choice)
        expect(tray).to_contain_text(told)
    assert [(folder / name).read_text() for name in ("plan 2.txt", "plan.txt")] == ["Keep both", "Replace"]
    binary, huge = put(tmp_path, "茶 #1 & 2.bin", os.urandom(700_000)), put(tmp_path, "huge.bin", b"")
    os.truncate(huge, UPLOAD.size + 1)
    with page.expect_file_chooser() as chosen:
        page.get_by_role("button", name="Add files").press("Enter")
    chosen.value.set_files([binary, huge])
    expect(tray).to_contain_text(f"it is over {UPLOAD.size >> 20} MiB")
    expect(page.locator("main").get_by_role("link", name=binary.name)).to_be_visible()
    assert (folder / binary.name).read_bytes() == binary.read_bytes()


def test_an_upload_and_a_rename_obey_the_token(shop, server, token):
    reader, team = token("reader", write=False), token("team", folders=("team",))
    ana = token("ana", space=Space.named("shop/ana"))
    refused = [(reader, "a.md"), (team, "own.md"), (ana, "@above/resource/a.md"), (ana, "spaces/x/a.md")]
    refused += [(None, path) for path in ("../a.md", ".remefs/config.toml", "metadata/a.md", "")]
    assert [upload(server, path, token=given, replace="true").status for given, path in refused] == [403] * 8
    assert upload(server, "a.md", token=ana, space="shop/ben").status == 403
    assert upload(server, "a.md", token="").status == 401
    assert [upload(server, path).status for path in ("own.md", "own.md/a.md", "spaces")] == [409, 400, 400]
    assert upload(server, "team/a.md", b"", token=team).json == {"path": "team/a.md", "size": 0}
    assert upload(server, "own.md", token=ana).status == 200
    assert [(shop / top / "own.md").read_text() for top in (ANA, "")] == ["new", "The owner's diary.\n"]
    (shop / ANA / "own.md").unlink()
    for given, path in ((reader, "own.md"), (team, "team/a.md"), (ana, "@above/resource/policy.md")):
        moved = server.request("POST", "/vaults/shop/v1/rename", {"path": path, "new": "team/b.md"}, token=given)
        assert moved.status == 403


@pytest.mark.parametrize(("path", "size", "status"), [("big.bin", UPLOAD.size + 1, 413), ("own.md", 1000, 409)])
def test_an_upload_is_refused_before_its_body_comes(shop, server, path, size, status):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=30)) as connection:
        headers = {"Authorization": f"Bearer {server.token}", "Content-Length": str(size)}
        connection.request("PUT", f"/vaults/shop/v1/upload?path={path}", headers=headers)
        assert connection.getresponse().status == status


def test_an_upload_of_no_stated_length_is_measured(shop, server):
    assert upload(server, "big.bin", (bytes(1 << 20) for _ in range(1 + (UPLOAD.size >> 20)))).status == 413
    assert not (shop / "big.bin").exists()


def test_no_error_speaks_of_flags(page, server, call):
    call("save", path="flags --old.md", text="one\n")
    for old, new in (("one", "two"), ("two", "three")):
        call("update", path="flags --old.md", old=old, new=new)
    change = call("history", path="flags --old.md")["changes"][1]["change"]
    ask = "async ([url, body]) => (await import('/studio/api.js')).request(url, body).catch((error) => error.message)"
    assert page.evaluate(ask, ["/vaults/ana/v1/undo", {"change": change}]) == (
        "flags --old.md has changed again in the same place; undo the later changes first"
    )
    assert page.evaluate(ask, ["/vaults/ana/v1/reviews?folder=a", {}]).endswith("limited to some folders")


def test_studio_works_on_a_vault_in_a_bucket(s3_bucket, browser, tmp_path):
    s3_bucket.put("notes/tea.md", b"# Tea\n\nOolong, no sugar.\n")
    s3_bucket.put("notes/list.md", b"Buy [[tea]].\n")
    with (
        served("--vault", s3_bucket.url, "-o", "embeddings=off") as server,
        contextlib.closing(browser.new_page()) as page,
    ):
        eventually(lambda: len(server.call("search", query="oolong buy")["hits"]) == 2)
        page.goto(f"{server.url}/#token={server.token}")
        expect(page.locator("#views a").first).to_be_visible()
        show(page, server, "search", q="oolong")
        page.locator("main").get_by_role("link", name="Tea").first.click()
        press(page, "Rename")
        page.keyboard.type("oolong\n")
        expect(page.locator("#tray")).to_contain_text("Renamed")
        page.evaluate(DROP, ["menu.txt", "Scones."])
        expect(page.locator("#tray")).to_contain_text("Added resource/menu.txt")
        wanted = {
            "notes/tea.md": None,
            "notes/oolong.md": b"# Tea\n\nOolong, no sugar.\n",
            "notes/list.md": b"Buy [[oolong]].\n",
            "resource/menu.txt": b"Scones.",
        }
        eventually(lambda: {key: s3_bucket.get(key) for key in wanted} == wanted)
        show(page, server, "status")
        expect(page.locator("main")).to_contain_text(s3_bucket.url)
