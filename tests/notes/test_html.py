import pytest

from remefs.notes.documents.html import read_html

CASES = {
    "a header": (
        "<table><caption>Rents</caption><tr><th>Flat<th>Rent<tr><td>Attic<td>900<tr><td>Cellar<td></table>After",
        ["Rents", "Flat: Attic; Rent: 900", "Flat: Cellar", "After"],
    ),
    "merged cells": (
        "<table><tr><th rowspan=2>Town<th colspan=2>2024<tr><th>Spring<th>Autumn"
        "<tr><td rowspan=2>Oslo<td>4<td>5<tr><td colspan='2'>shut</table>",
        ["Town: Oslo; 2024 Spring: 4; 2024 Autumn: 5", "Town: Oslo; 2024 Spring, 2024 Autumn: shut"],
    ),
    "names beside values": (
        "<table><tr><th>Name</th><td>Ana</td></tr><tr><td>Town</td><td>Oslo</td></tr></table>",
        ["Name: Ana", "Town: Oslo"],
    ),
    "an unmarked header": (
        "<table><tr><td>Item<td>Colour<td>Price<tr><td>Mug<td>red<td>4</table>",
        ["Item: Mug; Colour: red; Price: 4"],
    ),
    "a table that arranges the page": (
        "<table><tr><td><h1>News</h1><p>Rain.</p><td><table><tr><th>Day<th>mm<tr><td>Monday<td>3</table></table>",
        ["# News", "Rain.", "Day: Monday; mm: 3"],
    ),
    "an empty table": ("<table><tr><td><td></table><table></table><td>Stray", ["Stray"]),
    "a break in a sentence": ("Guests must never<br>\n light fires.<br>Ana", ["Guests must never light fires.", "Ana"]),
    "a list of what is forbidden": (
        "<p>Welcome. Do not:</p><ul><li>Light fires<li>Feed the goats</ul><p>Bring:<ul><li>boots</ul>",
        ["Welcome. Do not:", "Do not: Light fires", "Do not: Feed the goats", "Bring:", "boots"],
    ),
    "tags that are never closed": ("<div>" * 3000 + "Deep", ["Deep"]),
}


@pytest.mark.parametrize(("page", "expected"), CASES.values(), ids=CASES)
def test_a_web_page_reads_as_a_browser_shows_it(page, expected):
    assert list(filter(None, read_html(page.encode()))) == expected
