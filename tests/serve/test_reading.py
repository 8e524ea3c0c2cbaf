"""Reading a note in Studio: Obsidian's syntax, the very lines, pictures, and notes with many links."""

import http.server
import io
import json
import re
import threading
from base64 import b64encode

import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

from remefs.api.rendering.files import render
from tests.serve.browsing import press

pytestmark = pytest.mark.slow

NOTE = r"""---
Owner: Ingrid
see: ["[[retries]]", other]
---
# Runbook

> [!tip]- Mind the **gap**
> Folded words. ^gap

[[retries|the **retry** rule]], \[\[x\]\], ==bright== a == b, %%hush%%H<sub>2</sub>O,
List<String>, $5 or $6.[^a]^[In place.]

%%
Long hush.

%%

3. third
4. fourth

- [x] packed
- [ ] sent

$$\frac{a}{b}$$

![[dot.png|300]] ![A dot|20x10](dot.png) ![[retries#Limit]]

[^a]: At the foot.
"""


def picture(kind="PNG"):
    Image.new("RGB", (40, 30), "teal").save(data := io.BytesIO(), kind)
    return data.getvalue()


@pytest.fixture
def put(home, call):
    def put(path, data, vault="ana"):
        (file := home / "vaults" / vault / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data.encode() if isinstance(data, str) else data)

    return put


@pytest.fixture
def show(page, server):
    return lambda path, more="": page.goto(f"{server.url}/#/note?path={path}{more}")


def test_obsidians_syntax_is_drawn(page, show, put):
    put("o/dot.png", picture())
    put("o/retries.md", "Not this.\n\n## Limit\nThree tries.\n")
    put("o/runbook.md", "\ufeff" + NOTE.replace("\n", "\r\n"))
    show("o/runbook.md", "&line=2")
    body = page.locator("article > .prose")
    expect(body.locator(".cited")).to_have_text("OwnerIngrid")
    expect(page.locator("h1")).to_have_text("Runbook")
    expect(body.get_by_role("link")).to_have_text(["retries", "the retry rule", "retries › Limit"])
    expect(body).to_contain_text("[[x]], bright a == b, H2O, List<String>, $5 or $6.12")
    expect(body.locator("mark, sub, mfrac, .footnote")).to_have_text(
        ["bright", "2", "ab", "1At the foot.", "2In place."]
    )
    expect(body.locator("ol")).to_have_attribute("start", "3")
    assert [box.is_checked() for box in body.get_by_role("checkbox").all()] == [True, False]
    expect(body.locator("img")).to_have_count(2)
    sizes = body.locator("img").evaluate_all("all => all.map((one) => [one.naturalWidth, one.width, one.height])")
    assert sizes == [[40, 300, 225], [40, 20, 10]]
    expect(body.locator(".embedded")).to_contain_text("Three tries.")
    expect(body).not_to_contain_text(re.compile(r"hush|\^|!tip|300|Not this"))
    expect(body.locator("summary")).to_have_text("Mind the gap")
    expect(body.get_by_text("Folded words.")).to_be_hidden()
    show("o/runbook.md", "&line=8")
    expect(body.get_by_text("Folded words.")).to_be_visible()


def test_marks_beside_chinese_punctuation_need_no_space(page, show, put):
    put("cjk.md", "这是**重点：**内容，**“引号”**和==（注）==或~~旧的。~~字。\n\n长 * 宽 * 高, a**(b)**c, 文_件_名\n")
    show("cjk.md")
    body = page.locator("article > .prose")
    expect(body.locator("strong, em, mark, s")).to_have_text(["重点：", "“引号”", "（注）", "旧的。"])
    expect(body).to_contain_text("长 * 宽 * 高, a**(b)**c, 文_件_名")


def test_a_hit_marks_and_shows_its_very_line(page, show, put):
    rows = [f"Ana: row {n}" for n in range(1, 301)]
    put("v/chat.md", "\n".join(["Ana: `two", "lines`", *rows[2:]]))
    put("v/code.md", "\n".join(["```", *rows[1:], "```"]))
    put("v/log.txt", "\n".join(rows))
    for name in ("chat.md", "code.md", "log.txt"):
        show(f"v/{name}", "&line=151")
        expect(page.locator("h1")).to_contain_text(name.removesuffix(".md"))
        expect(page.locator(".cited")).to_have_text(["Ana: row 151"])
        expect(page.locator(".cited")).to_be_in_viewport()
        assert re.search(r"row 150\n+Ana: row 151\n", page.locator(".prose").inner_text())
    put("v/talk.md", "\n".join(rows).replace("row 151", "row of quinces"))
    page.keyboard.press("/")
    page.get_by_label("Question").fill("quinces")
    page.keyboard.press("Enter")
    page.locator(".hit h2 a").first.click()
    expect(page.locator("article .cited")).to_have_text(["Ana: row of quinces"])


def test_evidence_in_a_sheet_is_the_row_that_has_the_claims_words(page, show, put, call):
    book = openpyxl.Workbook()
    for row in [("Part", "Count"), *((f"bolt {n}", n) for n in range(80))]:
        book.active.append(row)
    book.save(data := io.BytesIO())
    put("resource/parts.xlsx", data.getvalue())
    lines = call("read", path="resource/parts.xlsx")["text"].split("\n")
    call(
        "save",
        path="digest/parts.md",
        text=f"- The count of bolt 40 is 40. [[resource/parts.xlsx#L1-L{len(lines) - 1}]]\n",
    )
    show("digest/parts.md")
    expect(page.locator("aside .cited")).to_have_text([re.compile(r"^\D*bolt 40\D*40\D*$")])
    assert re.findall(r"bolt (\d+)", page.locator("aside .source").inner_text()) == ["39", "40", "41"]


@pytest.mark.parametrize("filler", [0, 500_000], ids=["small", "large"])
def test_lines_from_the_middle_of_a_table_or_a_fence_are_still_that(filler):
    for opening, row, kind in ((["| a |", "|---|"], "| *b* |", "table"), (["```", "x"], "# b", "code")):
        whole = ["x" * filler, "", *opening, *[row] * 50]
        (block,) = render("a.md", whole, f"{row}\n", 30, None, masked=False)
        assert block["type"] == kind
        assert re.findall(r"'(?:tr|line)'[^\[]*\[(\d+), \1\]", str(block))[-1] == "30"


def test_no_link_and_no_source_is_left_out(page, show, put, call):
    put("session/many.md", "".join(f"Fact {n}.\n\n" for n in range(350)))
    text = "".join(f"- Fact {n}. [[session/many.md#L{2 * n + 1}]]\n" for n in range(350))
    text += "- All. " + " ".join(f"[[session/many.md#L{2 * n + 1}]]" for n in range(10)) + "\n\nSee [[last]].\n"
    put("digest/many.md", text)
    call("save", path="last.md", text="Last.\n")
    show("digest/many.md", "&claim=350")
    expect(page.locator("aside .cited")).to_have_text("Fact 349.")
    expect(page.locator("article").get_by_role("link", name="last", exact=True)).to_be_visible()
    show("digest/many.md", "&claim=351")
    press(page, "Show 2 more sources")
    expect(page.locator("aside .source")).to_have_count(10)
    assert len(call("links", path="session/many.md")["backlinks"]) == 360


def test_a_line_behind_very_long_ones_is_reached_and_a_cut_is_told(page, show, put, call):
    put("scratch/wide.txt", "x " * 1_100_000 + "\nThe end.\n")
    assert call("read", path="scratch/wide.txt")["cut"] == "line 1 is cut at 2 MiB"
    show("scratch/wide.txt", "&line=2")
    expect(page.locator(".cited")).to_have_text("The end.")


def test_a_picture_that_is_evidence_or_a_hit_is_shown(page, show, put, call):
    put("resource/scan.tiff", picture("TIFF"))
    call("save", path="digest/scan.md", text="- It is teal. [[resource/scan.tiff]]\n")
    show("digest/scan.md")
    expect(page.locator("aside img")).to_be_visible()
    show("resource/scan.tiff", "&line=1")
    expect(page.locator("article img")).to_be_in_viewport()
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{b64encode(picture()).decode()}"}}
    put(
        "session/shot.jsonl", json.dumps({"role": "user", "content": [{"type": "text", "text": "Look."}, image]}) + "\n"
    )
    show("session/shot.jsonl", "&line=1")
    expect(page.locator(".cited img")).to_be_in_viewport()


def test_a_picture_runs_nothing_and_fetches_nothing(browser, server, put):
    asked = []

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Listener) as listener, browser.new_context() as context:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{listener.server_port}"
        drawing = f"""<svg xmlns="http://www.w3.org/2000/svg" width="50" height="50" onload="fetch('{url}/load')">
          <style>@import "{url}/style";</style><script>fetch("{url}/script")</script><image href="{url}/image"/>
          <foreignObject width="9" height="9"><img xmlns="http://www.w3.org/1999/xhtml" src="{url}/in"/></foreignObject>
          <circle r="20"/></svg>"""
        put("s/busy.svg", drawing)
        put("s/posing.png", drawing)
        outside = f'![a]({url}/a) <img src="{url}/b"> <iframe src="{url}/c"></iframe> $\\href{{{url}/d}}{{x}}$'
        put("s/note.md", f"![[busy.svg]] ![[posing.png]] {outside}\n")
        page = context.new_page()  # Not the fixture, which would stop the requests itself.
        page.goto(f"{server.url}/#token={server.token}")
        expect(page.get_by_label("Views")).to_contain_text("Notes")
        page.goto(f"{server.url}/#/note?path=s/note.md")
        expect(page.locator(".prose")).to_contain_text("posing.png is not shown")
        expect(page.locator(".prose img")).to_have_count(1)
        assert not page.locator(".prose :is([href], iframe, svg)").count()
        page.goto(page.locator(".prose img").get_attribute("src"))  # As "Open image in new tab" does.
        page.goto(f"{url}/control")
        listener.shutdown()
    assert set(asked) - {"/favicon.ico"} == {"/control"}


def test_pictures_obey_folders_spaces_and_masks(server, put, call):
    for path in ("open/a.png", "shut/b.png", "spaces/ben/resource/c.png", ".hidden/d.png"):
        put(path, picture())
    put("a.png", picture(), "masked")
    call("save", path="open/n.md", text="![[a.png]] ![[b.png]]\n")

    def ask(operation, query, vault="ana", **arguments):
        return server.request("POST", f"/vaults/{vault}/v1/{operation}?{query}", arguments)

    assert ask("picture", "folder=open", path="open/a.png").json["data"] == b64encode(picture()).decode()
    assert ask("picture", "space=ben", path="resource/c.png").status == 200
    for query, path in (
        ("folder=open", "shut/b.png"),
        ("folder=open", "open/../shut/b.png"),
        ("space=cy", "resource/c.png"),
        ("space=cy", "@above/spaces/ben/resource/c.png"),
        ("", ".hidden/d.png"),
    ):
        assert ask("picture", query, path=path).status == 404
    assert "shut/" not in ask("read", "folder=open", path="open/n.md", rendered=True).text
    assert ask("picture", "", "masked", path="a.png").status == 403
