"""Every screen of Studio: axe-core finds nothing serious in either theme, and a phone clips nothing."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.serve.browsing import press

pytestmark = pytest.mark.slow

NOTE = """---
tags: [tea]
---
# Tea

Brew it as in [[digest/personal/about]], ==never== in `milk`[^1]. See [[nothing]] and <https://example.org>.

> [!warning] Hot
> Mind the [[tea|kettle]].

- [ ] buy oolong
- [x] warm the pot

| kind | a_heading_that_is_far_too_long_to_fit_on_the_narrow_screen_of_a_phone |
|---|---|
| oolong | Porto |

```
steep(minutes=3)
```

[^1]: Nor in Porto.
"""
OFF_THE_MENU = (
    "search?q=Porto",
    "note?path=tea.md&line=6",
    "note?path=digest/personal/about.md",
    "note?path=session/2026-01-05.jsonl&line=1",
    "note?path=missing.md",
    "edit?path=tea.md",
)
SERIOUS = """async () => (await axe.run({resultTypes: ['violations']})).violations
    .filter(({impact}) => ['serious', 'critical'].includes(impact))
    .flatMap(({id, nodes}) => nodes.map(node => `${id}: ${node.target} ${node.any[0]?.message ?? ''}`))"""
CLIPPED = """() => [...document.querySelectorAll('html, #views a, #side select, main :is(button, .button, input)')]
    .filter(one => (one.localName == 'html' ? one.scrollWidth : one.getBoundingClientRect().right) > innerWidth)
    .map(one => `clipped: ${one.cloneNode().outerHTML}`)"""


def unfold(page, address):
    """Brings out what a screen shows only when asked."""
    main = page.locator("main")
    expect(main).not_to_have_attribute("aria-busy", "true")
    main.locator("details").evaluate_all("all => all.slice(0, 4).forEach(one => one.open = true)")
    if address.startswith("#/beliefs"):
        main.get_by_role("button", name="1 source").first.click()
        expect(main.locator(".source").first).to_be_visible()
        main.get_by_role("button", name="Correct").last.click()
    elif address.startswith("#/prompt"):
        main.get_by_role("textbox").fill("Do I live in Porto?")
        main.locator("form").evaluate("form => form.requestSubmit()")
        expect(main).to_contain_text("A hook also leaves out")
    elif address.endswith("line=1"):
        press(page, "Rename")


def faults_of(page):
    found = []
    for theme, width in (("light", 1280), ("dark", 375)):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 800})
        found += [f"{theme}: {fault}" for fault in page.evaluate(SERIOUS) + page.evaluate(CLIPPED)]
    return found


def test_no_screen_has_a_serious_fault_of_access_or_is_clipped_on_a_phone(page, call):
    for day, words in (("2026-01-05", "I live in Porto. I like oolong tea."), ("2026-03-10", "I live in Graz.")):
        call("record", session=day, messages=[{"role": "user", "content": words, "timestamp": f"{day}T10:00:00"}])
        call("compact")
    call("save", path="tea.md", text=NOTE)
    page.evaluate(AXE_SCRIPT)
    menu = [link.get_attribute("href") for link in page.get_by_label("Views").get_by_role("link").all()]
    assert len(menu) >= 6
    faults = {}
    for address in (*menu, *(f"#/{screen}" for screen in OFF_THE_MENU), "#token=wrong"):
        shown = page.locator("main > *").first.element_handle()
        page.evaluate("address => import('/studio/dom.js').then(dom => dom.go(address))", address)
        shown.wait_for_element_state("hidden")
        unfold(page, address)
        faults[address] = faults_of(page)
    assert not {address: found for address, found in faults.items() if found}

    page.get_by_role("heading").evaluate("one => Object.assign(one.style, {color: 'var(--rule)', width: '900px'})")
    assert {fault.split(": ")[1] for fault in faults_of(page)} >= {"color-contrast", "clipped"}
