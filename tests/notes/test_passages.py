import random
import re
from datetime import date

import pytest

from remefs.errors import Unreadable
from remefs.index.blocks import draft_blocks
from remefs.index.reader import read_file
from remefs.notes.anchors import locate
from remefs.notes.passages import MAX_PASSAGE
from remefs.notes.relink import relink


def read(text, path="n.md"):
    return read_file(path, text.encode())


def outline(text, path="n.md"):
    return [(p.start_line, p.end_line, p.headings, p.text) for p in read(text, path).passages]


def test_paragraphs_and_list_items_know_their_lines_and_headings():
    assert outline("---\ntitle: T\n---\n# Tea\n\nOne\ntwo\n\n## Water ##\n- a\n  more\n1. b\n# Cake\nc\n") == [
        (6, 7, ("Tea",), "One\ntwo"),
        (10, 11, ("Tea", "Water"), "- a\n  more"),
        (12, 12, ("Tea", "Water"), "1. b"),
        (14, 14, ("Cake",), "c"),
    ]


@pytest.mark.parametrize(("line", "title"), [("# C#", "C#"), ("# F# #", "F#"), ("##\tTea  ##  ", "Tea")])
def test_a_heading_loses_only_its_closing_marks(line, title):
    assert outline(f"{line}\ntext") == [(2, 2, (title,), "text")]


def test_an_underline_makes_a_heading_of_a_title_but_not_of_a_sentence():
    assert outline("Tea\n===\nIt is hot.\n---\nmore") == [(3, 3, ("Tea",), "It is hot."), (5, 5, ("Tea",), "more")]


def test_a_heading_with_nothing_under_it_is_a_passage():
    assert [row[3] for row in outline("# One\n# Two\n\nThree\n===\ntext\n# Four\n##\n")] == [
        "One",
        "Two",
        "text",
        "Four",
    ]


def test_code_holds_no_headings_links_or_tags():
    note = read("````\n# no [[no]] #no\n```\n\n````\n---\n`[[no]] #no` [[yes]] #yes #12\n")
    assert {passage.headings for passage in note.passages} == {()}
    assert ([link.target for link in note.links], note.tags) == (["yes"], ("yes",))


def test_plain_text_has_no_headings_and_no_frontmatter():
    assert outline("---\na: b\n---\n# c", "n.txt") == [(1, 4, (), "---\na: b\n---\n# c")]


@pytest.mark.parametrize("unit", ["One more sentence. ", "再来一句。", "word ", "x"])
def test_a_long_line_is_cut_into_whole_pieces_on_the_same_line(unit):
    passages = read("\n" + unit * 3000).passages
    assert "".join(p.text for p in passages) == unit * 3000
    assert all(len(p.text) <= MAX_PASSAGE and p.text.endswith(unit) and p.start_line == 2 for p in passages)


@pytest.mark.parametrize(
    "spelling",
    "2024-03-25|2024/3/25|20240325|25.03.2024|25 March 2024|Mar 25, 2024|March 25th, 2024|25-Mar-2024|2024年3月25日"
    "|2024-03-25T23:30:00+08:00|3/25/2024|25/03/2024|２０２４-０３-２５".split("|"),
)
def test_a_date_is_read_in_any_usual_spelling(spelling):
    days = [read(f"---\n{key}: {spelling}\n---\nx").day for key in ("date", "Created", "date created")]
    days += [read(f"## {spelling}\n### Later\nx").passages[0].day, read("x", f"{spelling}.md").day]
    assert days == [date(2024, 3, 25)] * 5


@pytest.mark.parametrize("spelling", ["01/02/2024", "2024-13-45", "soon", "1 APRİL 2024"])
def test_a_doubtful_date_is_named_and_not_used(spelling):
    note = read(f"---\ndate: {spelling}\n---\nx")
    assert note.day is None
    assert spelling in note.problem


def test_a_record_is_its_values_dated_by_its_timestamp():
    lines = [
        '{"timestamp": "2024-03-10T09:00:00.000Z", "m": {"content": [{"text": "caf\\u00e9 \\ud83d"}, 7, null, true]}}',
        "not json",
        '{"date": "dinner on 2024-03-11 with Ann", "time": {"start": "2024-03-11", "place": "pier"}}',
        '{"half": "writ',
    ]
    note = read("\n".join(lines), "s.JSONL")
    assert [(p.start_line, p.day, p.text) for p in note.passages] == [
        (1, date(2024, 3, 10), "café ? 7"),
        (2, None, "not json"),
        (3, date(2024, 3, 11), "dinner on 2024-03-11 with Ann 2024-03-11 pier"),
        (4, None, lines[3]),
    ]
    assert note.problem == "not JSON at line 2; read as text"


@pytest.mark.parametrize(
    ("anchor", "lines"),
    {
        "Green tea!": (2, 9),
        "green-tea": (2, 9),
        "Green tea#Water": (5, 9),
        "Water#Green tea": None,
        "^b-1": (2, 2),
        "^table": (7, 7),
        "^b": None,
        "L9-L10": (9, 10),
        "L2": (2, 2),
        "L99": None,
        "L5-L2": None,
    }.items(),
)
def test_an_anchor_leads_to_its_lines(anchor, lines):
    note = read("# Green tea!\nSteep it. ^b-1\n\n## Water\nSoft.\n\n| a |\n\n^table\n# Cake\nSweet.\n")
    assert locate(note, anchor) == lines


PIECES = (
    "\n|\n|\n|\n\n|\r\n| |\t|# |## |#|---\n|===\n|...\n|```|~~~|`|- |1. |[[|]]|](|)|[|]|{|}|: |&a |*a|!!|? |\"|'|\\|%"
    "|title: |tags: |date: |^|2024-03-10|1 aprıl 2024|\\ud800|\u2028|\x85|\x0c|\ufeff|网关|é|😀|²"
).split("|")


def test_no_word_of_any_body_is_lost_or_put_on_another_line():
    rng = random.Random(1)
    for _ in range(4000):
        text = "Top.\n\n" + "".join(rng.choice([*PIECES, *[f" w{n}w "] * 12]) for n in range(rng.randrange(40)))
        passages, lines = read(text).passages, text.split("\n")
        kept = " ".join(" ".join((p.text, *p.headings)) for p in passages)
        assert all(word in kept for word in re.findall(r"w\d+w", text)), text
        for p in passages:
            assert all(w in "".join(lines[p.start_line - 1 : p.end_line]) for w in re.findall(r"w\d+w", p.text)), text


@pytest.mark.slow
def test_any_bytes_are_either_indexed_or_called_binary():
    rng = random.Random(2)
    for _ in range(4000):
        text = rng.choice(["", "---\na: ", '{"date": "']) + "".join(rng.choices(PIECES, k=rng.randrange(30)))
        data = bytearray(text.encode(rng.choice(["utf-8"] * 4 + ["utf-16", "utf-16-be", "utf-32", "gb18030"])))
        at = rng.randrange(len(data) + 1)
        data[at:at] = rng.randbytes(rng.choice([0, 0, 1, 5]))
        try:
            note = read_file(rng.choice(["n.md", "n.md", "n.txt", "n.jsonl"]), bytes(data))
        except Unreadable:
            continue
        assert draft_blocks(note, date(2024, 1, 1)), data
        for link in note.links:
            locate(note, link.anchor)


@pytest.mark.parametrize("unit", ["[[", "[[a#", "](", "](a(", "`", "#", " ", "-", "_", "a_", "1.", ". ", "2024 ", "é"])
@pytest.mark.slow
def test_a_megabyte_line_of_one_pattern_is_read_to_its_end(unit):
    """Work that grows with the square of the length would run into the suite's timeout."""
    run = unit * (1_000_000 // len(unit))
    for text in (f"{run}x walrus", f"# x{run}x walrus", f"---\na: {run}x\n---\nwalrus"):
        assert read(text).passages[-1].text.endswith("walrus")


@pytest.mark.parametrize(("opening", "closing", "depth"), [("[", "]", 100_000), ('{"date":', "}", 900)])
def test_a_deeply_nested_record_is_read(opening, closing, depth):
    text = opening * depth + "[" + "1," * 500_000 + '" walrus"]' + closing * depth
    assert any("walrus" in passage.text for passage in read(text, "n.jsonl").passages)


def test_a_fence_left_open_in_the_frontmatter_hides_nothing_below_it():
    text = "---\nprompt: |\n  Start code with\n  ```\n---\nSee [[heron]]. #bird\n```\n[[code]]\n```\n"
    assert ([link.target for link in read(text).links], read(text).tags) == (["heron"], ("bird",))
    assert relink(text.encode(), lambda link: "egret").decode() == text.replace("heron", "egret")
