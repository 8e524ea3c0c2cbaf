import codecs
import random

import pytest

from remefs.notes.merge import MergeConflict, merge


def text(lines):
    """`a|b` stands for two lines."""
    return None if lines is None else "".join(f"{line}\n" for line in lines.split("|") if lines).encode()


MERGED = {
    "appends": ("a", "a|b|c", "a|x", "a|b|c|x"),
    "the same append": ("a", "a|b", "a|b", "a|b"),
    "an append that the other has too": ("a", "a|b", "a|b|c", "a|b|c"),
    "appends under the same new heading": ("a", "a|# H|b", "a|# H|c", "a|# H|b|c"),
    "appended code blocks": ("a", "a|```|b|```", "a|```|c|```", "a|```|b|```|```|c|```"),
    "appends to an empty file": ("", "a", "b", "a|b"),
    "edits of neighbouring lines": ("a|b", "A|b", "a|B", "A|B"),
    "an edit of the last line and an append": ("a", "A", "a|b", "A|b"),
    "an edit and a removal of one line": ("a|b|c", "a|B|c", "a|c", "a|B|c"),
    "removals of different lines": ("a|b|c", "b|c", "a|b", "b"),
    "an insertion among removed lines": ("a|b|c|d", "a|d", "a|b|x|c|d", "a|x|d"),
    "one line added in two places": ("a|b", "a|x|b", "a|b|x", "a|x|b|x"),
    "a move and an edit of that line": ("a|b|c", "b|c|a", "A|b|c", "b|c|A"),
    "a move and a removal of that line": ("a|b|c", "b|c|a", "b|c", "b|c"),
    "two moves of one line": ("a|b|c|d", "b|c|a|d", "b|c|d|a", "b|c|a|d"),
    "new lines where moved ones were": ("a|b|c|d", "c|d|a|b|x", "c|d|a|b|y", "c|d|a|b|x|y"),
    "an append after a line that moved to the end": ("a|b|c", "a|b|c|x", "b|c|a", "b|c|a|x"),
    "two new files": (None, "a|b", "x|y", "a|b|x|y"),
    "two new files with one title": (None, "# T|a|b", "# T|x|y", "# T|a|b|x|y"),
    "different keys": ("---|a: 1|b: 1|---|t", "---|a: 2|b: 1|---|t", "---|a: 1|b: 2|---|t", "---|a: 2|b: 2|---|t"),
    "new keys": ("t", "---|a: 1|---|t", "---|b: 1|---|t", "---|a: 1|b: 1|---|t"),
    "a removed key": ("---|a: 1|b: 1|---|t", "---|b: 1|---|t", "---|a: 1|b: 1|---|T", "---|b: 1|---|T"),
    "items of one list": ("---|t:|- a|---", "---|t:|- a|- b|---", "---|t:|- a|- c|---", "---|t:|- a|- b|- c|---"),
}
CONFLICTING = {
    "edits of one line": ("a|b", "a|X", "a|Y"),
    "edits of one key": ("---|a: 1|---", "---|a: 2|---", "---|a: 3|---"),
    "one new key with two values": ("t", "---|a: 1|---|t", "---|a: 2|---|t"),
    "binary files": ("\0|a|b", "\0|A|b", "\0|a|B"),
}


@pytest.mark.parametrize("case", MERGED)
def test_edits_that_do_not_clash_are_merged(case):
    base, first, second, merged = map(text, MERGED[case])
    assert merge(base, first, second, prose=True) == merged
    assert sorted(merge(base, second, first, prose=True).split(b"\n")) == sorted(merged.split(b"\n"))


@pytest.mark.parametrize("case", CONFLICTING)
def test_edits_of_the_same_thing_conflict(case):
    with pytest.raises(MergeConflict):
        merge(*map(text, CONFLICTING[case]), prose=True)


@pytest.mark.parametrize("sides", [("a", "a|b", "a|c"), (None, "a", "b"), ("a|b|c|d", "b|c|a|d", "b|c|d|a")])
def test_outside_prose_no_order_is_guessed(sides):
    with pytest.raises(MergeConflict):
        merge(*map(text, sides), prose=False)


@pytest.mark.parametrize(
    ("base", "first", "second", "merged"),
    [
        (b"a", b"a\nb", b"a\nc", b"a\nb\nc"),
        (b"a", b"a- b\n- c\n", b"a- x\n", b"a- b\n- c\n- x\n"),
        (b"a", b"a- b\n", b"a- b\n- x\n", b"a- b\n- x\n"),
        (b"a\n", b"a\nhal", b"a\nb\n", b"a\nhal\nb\n"),
        (b"a\n", b"a\nb\n", b"a\nhal", b"a\nb\nhal"),
        (b"a\r\n", b"a\r\nb\r\n", b"a\r\nc\r\n", b"a\r\nb\r\nc\r\n"),
        (b"a\nb\n", b"a\r\nb\r\n", b"a\nB\n", b"a\r\nB\r\n"),
        (b"a\n", codecs.BOM_UTF8 + b"a\n", b"x\na\n", codecs.BOM_UTF8 + b"x\na\n"),
        (b"\xe9\n", b"\xe9\n\xff\n", b"\xfe\n\xe9\n", b"\xfe\n\xe9\n\xff\n"),
    ],
)
def test_line_ends_marks_and_encodings_are_kept(base, first, second, merged):
    assert merge(base, first, second, prose=True) == merged


@pytest.mark.parametrize("sides", [(b"at 3\n", b"at 4\n"), (b"at3", b"at4")])
def test_two_endings_of_an_unended_line_conflict(sides):
    with pytest.raises(MergeConflict):
        merge(b"at", *sides, prose=True)


def edited(lines, name, rng, kinds):
    lines = list(lines)
    for n in range(rng.randint(1, 4)):
        kind, start = rng.choice(kinds), rng.randint(0, len(lines))
        if kind in ("remove", "rewrite", "move"):
            taken, lines[start : start + 2] = lines[start : start + 2], []
        if kind in ("insert", "rewrite"):
            lines.insert(start, f"{name}{n}")
        elif kind == "move":
            lines[(place := rng.randint(0, len(lines))) : place] = taken
    return lines


def merged_lines(*sides):
    return merge(*(text("|".join(side)) for side in sides), prose=True).decode().splitlines()


def test_a_merge_holds_each_new_and_each_untouched_line_once_and_no_removed_one():
    rng, merges = random.Random(0), 0
    for _ in range(3000):
        base = [f"base{n}" for n in range(rng.randint(0, 10))]
        first, second = (edited(base, name, rng, ("insert", "remove", "rewrite", "move")) for name in "xy")
        try:
            lines = merged_lines(base, first, second)
        except MergeConflict:
            assert set(base) - set(first) - set(second), "only a line that both sides replaced can conflict"
            continue
        merges += 1
        assert sorted(lines) == sorted({*first, *second} - set(base) | set(first) & set(second))
    assert merges > 2000


def test_insertions_and_moves_never_conflict_or_change_how_often_a_repeated_line_comes():
    rng = random.Random(0)
    for _ in range(3000):
        base = rng.choices(["", "- done", "one", "two"], k=rng.randint(2, 10))
        first, second = (edited(base, name, rng, ("insert", "move")) for name in "xy")
        assert sorted(merged_lines(base, first, second)) == sorted(first + [line for line in second if "y" in line])
