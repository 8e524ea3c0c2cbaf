"""Studio's hits and its graph, in a real browser."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.search.test_claims import card, chat, claim
from tests.serve.browsing import press
from tests.serve.serving import served
from tests.support import eventually

pytestmark = pytest.mark.slow

LABELS = """() => [...document.querySelectorAll('.graph text')]
    .map(text => text.getBoundingClientRect().toJSON()).filter(box => box.width)"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    notes = {
        "hub.md": "[[Spoke 0]] " * 250 + "".join(f"\n- [[Spoke {n}]]" for n in range(55)),
        **{f"Spoke {n}.md": "A spoke.\n" for n in range(55)},
        **{f"fans/Admirer of the hub {n}.md": "See [[hub]].\n" for n in range(15)},
        **{
            f"birds/{n}.md": f"# Walk {n}\n\n[Map](../map.md)\n\n"
            + "Nothing stirred all morning.\n\n" * 90
            + f"## Noon\n\nA heron stood in pond {n}, {n * 37} steps from gate {n * 11}. [[map]]\n"
            for n in range(8)
        },
        "map.md": "A map.\n",
        "digest/wiki/wombat.md": claim(1, "The **wombat** digs.", "[[session/a.jsonl#L1]]"),
        "daily/2024-03-01/a.md": card(("The numbat costs #1 [[sic]].", "[[session/a.jsonl#L1]]")),
        "session/a.jsonl": chat("2024-03-01", "My **bilby** is `shy`."),
        "marks.md": "# The *quoll* [[map|file]]\n\n> [!tip] Mind\n> A ==quoll==[^1] %%aside%% ![[x.png|300]] ^a1\n\n"
        "3. [[map#North]] [site](https://example.org)\n\n- [x] fed\n",
        "table.md": "| a | b |\n|--|--|\n" + "| some **row** | of it |\n" * 150 + "| **dingo** | [[map\\|here]] |\n",
        "code.md": "```\n" + "pass  # a line of it\n" * 150 + "__galah__ = a*b*c\n```\n",
        "script.py": "__dugong__ = a*b*c\n",
    }
    home = tmp_path_factory.mktemp("finding")
    (home / "vaults/masked/.remefs").mkdir(parents=True)
    (home / "vaults/masked/.remefs/config.toml").write_text('preset = "safe"\n[presets.safe]\nmasks = ["email"]\n')
    for path, text in notes.items():
        (file := home / "vaults/ana" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return home


@pytest.fixture(autouse=True)
def indexed(call):
    call("search", query="heron")


def readable_labels(page):
    boxes = page.evaluate(LABELS)
    assert min(box["height"] for box in boxes) >= 13
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    return len(boxes)


def test_a_graph_that_is_cut_short_has_backlinks_too_and_counts_the_rest(call):
    found = call("graph", around="hub.md", limit=21)
    assert sum(target == "hub.md" for _, target in found["edges"]) == 10
    assert (len(found["nodes"]), found["more"]) == (21, 50)
    assert {"hub.md", "birds/7.md", "daily/2024-03-01/a.md"} <= set(call("graph")["nodes"])


def test_a_hub_shows_every_neighbour_with_names_that_never_overlap(page, server):
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto(f"{server.url}/#/graph?path=hub.md")
    expect(page.locator("main")).to_contain_text("71 notes and 70 links")
    assert readable_labels(page) == 71

    page.set_viewport_size({"width": 375, "height": 700})
    page.reload()
    expect(page.locator(".graph a")).to_have_count(71)
    assert readable_labels(page) < 71
    for _ in range(4):
        press(page, "Zoom in")
    assert readable_labels(page) == 71


def test_the_graph_zooms_at_the_pointer_and_a_drag_moves_it_without_opening_a_note(page, server):
    page.goto(address := f"{server.url}/#/graph?path=map.md")

    def middle(path):
        box = page.get_by_role("link", name=path, exact=True).locator("circle").bounding_box()
        return complex(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    held, other = middle("birds/0.md"), middle("birds/1.md")
    page.mouse.move(held.real, held.imag)
    page.mouse.wheel(0, -300)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert abs(middle("birds/0.md") - held) < 2 and abs(middle("birds/1.md") - held) > 1.5 * abs(other - held)
    page.mouse.down()
    page.mouse.move(held.real + 40, held.imag + 20, steps=3)
    page.mouse.up()
    assert abs(middle("birds/0.md") - held - (40 + 20j)) < 2 and page.url == address
    press(page, "Fit")
    assert abs(middle("birds/1.md") - other) < 1
    page.get_by_label("Link graph").press("ArrowLeft")
    assert middle("birds/1.md").real > other.real + 30
    press(page, "Fit")
    page.mouse.click(held.real, held.imag)
    expect(page).to_have_url(re.compile("note.*0.md"))


def test_the_keyboard_goes_on_from_the_hit_and_back_returns_to_the_place(page, server):
    page.goto(f"{server.url}/#/search?q=heron")
    link = page.locator(".hit h2 a").nth(6)
    link.scroll_into_view_if_needed()
    place, address = link.bounding_box()["y"], link.get_attribute("href")
    assert page.evaluate("scrollY") > 200
    link.click()
    expect(page.locator("article .cited").first).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("map")
    page.go_back()
    expect(page.locator(".hit a:focus")).to_have_attribute("href", address)
    assert page.locator(":focus").bounding_box()["y"] == pytest.approx(place, abs=1)
    page.get_by_label("Question").fill("heron pond")
    page.keyboard.press("Enter")
    expect(page).to_have_title(re.compile("heron pond"))
    assert page.evaluate("scrollY") == 0


def test_hits_show_words_and_no_markup_or_ids(page, server):
    for query, ending in {
        "wombat": "• The wombat digs.",
        "numbat": "• The numbat costs #1 [[sic]].",
        "bilby": "user: My bilby is shy.",
        "dingo": "some row · of it\ndingo · here",
        "galah": "# a line of it\n__galah__ = a*b*c",
        "dugong": "__dugong__ = a*b*c",
        "quoll": "3. map › North site\n☑ fed",
    }.items():
        page.goto(f"{server.url}/#/search?q={query}")
        words = page.locator(".hit .words", has=page.locator("mark", has_text=query)).first.text_content()
        assert words.endswith(ending)
    assert "Mind\nA quoll" in words and not re.search(r"aside|300|\^|==", words)
    expect(page.locator(".hit h2").first).to_have_text("The quoll file")


def test_a_mask_holds_once_the_markup_is_gone(call):
    call("save", "masked", path="a.md", text="# To ana&#64;example.org\n\nWrite to **ana**@example.org soon.\n")
    (hit,) = call("search", "masked", query="write soon", rendered=True)["hits"]
    assert "Write to" in hit["words"] and "ana@" not in hit["words"] + hit["title"]


def test_a_note_is_found_by_its_meaning_alone_and_opened(browser, tmp_path):
    (tmp_path / "vault").mkdir()
    notes = {"pet": "My kitten sleeps on the sofa.", "tax": "Invoices are due in March.", "car": "New tyres fitted."}
    for name, text in notes.items():
        (tmp_path / f"vault/{name}.md").write_text(f"{text}\n")
    with served("--vault", tmp_path / "vault") as server, browser.new_page() as page:
        eventually(
            lambda: any(hit["channels"].get("meaning") for hit in server.call("search", query="cat")["hits"]), 90
        )
        page.goto(f"{server.url}/#token={server.token}")
        expect(page.get_by_label("Views")).to_contain_text("Search")
        page.goto(f"{server.url}/#/search?q=where+does+a+cat+nap")
        hit = page.locator(".hit").first
        expect(hit.locator(".words")).to_have_text(notes["pet"])
        expect(hit.locator(".reasons")).to_contain_text("Meaning")
        expect(hit.locator(".reasons")).not_to_contain_text("Keywords")
        hit.get_by_role("link").click()
        expect(page.locator("article .cited")).to_have_text(notes["pet"])
