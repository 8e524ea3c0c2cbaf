"""Studio's hits and its graph, in a real browser."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.serve.browsing import press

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
    }
    home = tmp_path_factory.mktemp("finding")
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
    assert len(call("graph", limit=81)["nodes"]) == 80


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
