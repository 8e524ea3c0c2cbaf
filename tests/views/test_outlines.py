import re

import pytest

from remefs.views.nodes import Directory
from tests.search.asking import fill

pytestmark = pytest.mark.slow

HANDBOOK = """# Leave

Hi. Everyone gets thirty days of paid leave. Ask first.

## Sick

Tell your manager before ten o'clock.

# 报销

发票必须在三十天内提交给财务。逾期不收。
"""


def outlines(services, tmp_path, notes):
    fill(tmp_path / "vault", notes)
    tree = services().tree
    return tree, lambda path: tree.find(f"view/outline{path}").read().decode().splitlines()


def test_a_notes_outline_gives_each_heading_its_lines_size_and_a_sentence(services, tmp_path):
    _, lines = outlines(
        services, tmp_path, {"book.md": HANDBOOK, "empty.md": "", "a.png": b"\x89PNG" + bytes(range(256))}
    )
    assert lines("/book.md")[4:] == [
        "- Leave · L3-L7 · 23 tokens · Everyone gets thirty days of paid leave.",
        "  - Sick · L7-L7 · 10 tokens · Tell your manager before ten o'clock.",
        "- 报销 · L11-L11 · 15 tokens · 发票必须在三十天内提交给财务。",
    ]
    assert lines("/empty.md")[0].startswith("# Outline of empty.md") and "has no outline" in lines("/a.png")[0]


def test_a_long_note_without_headings_is_cut_into_parts_that_cover_it(services, tmp_path):
    _, lines = outlines(services, tmp_path, {"log.md": "".join(f"- Entry {n} {'x' * 90}\n" for n in range(200))})
    spans = [tuple(map(int, re.findall(r"L(\d+)", line))) for line in lines("/log.md")[4:]]
    assert len(spans) > 3 and [n for first, last in spans for n in range(first, last + 1)] == list(range(1, 201))


def test_a_folders_outline_is_a_tree_of_its_notes(services, tmp_path):
    notes = {
        "digest/wiki/tea.md": "---\ndescription: On tea\n---\nHot.",
        "digest/a.md": "Four.",
        "digest/.git/b.md": "x",
    }
    tree, lines = outlines(services, tmp_path, notes)
    assert lines("/digest.md") == lines("/digest/.md")
    assert lines("/digest.md")[4:] == [
        "- a.md · 2 tokens · Four.",
        "- wiki/ · 1 file, 8 tokens",
        "  - tea.md · 8 tokens · On tea",
    ]
    assert "- digest/ · 2 files, 10 tokens" in lines(".md")
    assert tree.find("view/outline/digest") == Directory() and tree.find("view/outline/missing.md") is None


def test_a_crowded_folders_outline_has_an_end(services, tmp_path):
    _, lines = outlines(services, tmp_path, {f"many/{n:03}.md": "Hi." for n in range(310)})
    assert lines("/many.md")[-2:] == ["- 299.md · 1 tokens · Hi.", "- and 10 more"]
    assert lines(".md")[4:] == ["- many/ · 310 files, 233 tokens"]
