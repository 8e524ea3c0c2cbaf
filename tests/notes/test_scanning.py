import pytest
import yaml

from remefs.notes.forms import hidden_terms
from remefs.notes.header import read_header
from remefs.notes.scanning import Chunks, count_names
from remefs.notes.terms import terms


def test_a_short_chunk_is_converted_once_and_a_long_one_each_time():
    asked = []
    chunks = Chunks(lambda chunk: asked.append(chunk) or (chunk.upper(), bytes([len(chunk)])))
    long = "x" * 60
    assert chunks.map(f" é\tb\n é {long} {long}") == (f"É B É {long.upper()} {long.upper()}", bytes([1, 1, 1, 60, 60]))
    assert asked == ["é", "b", long, long]
    assert chunks.map(" \n") == ("", b"")


def test_chunks_are_forgotten_when_there_are_too_many_and_stay_right():
    asked = []
    chunks = Chunks(lambda chunk: asked.append(chunk) or (chunk[::-1], b""))
    text = " ".join(map(str, range(140_000)))
    assert chunks.map(text)[0] == " ".join(word[::-1] for word in text.split())
    assert chunks.map("10 139999")[0] == "01 999931"
    assert asked[140_000:] == ["10"]


def test_every_kind_of_space_parts_words():
    assert terms("red\u00a0foxes\u3000ran\x1f\ud800 far") == terms("red foxes ran far")


def test_names_are_capitals_in_the_middle_of_a_sentence():
    assert count_names('Then Ann met Bo, Cy and "Di". Ed left with I') == 4


@pytest.mark.parametrize(
    ("text", "found"),
    [("a getName", "~name"), ("an XMLParser", "~xml"), ("at 12 345", "~12345"), ("page ٣", "~3"), ("It is 5 km.", "")],
)
def test_hidden_terms_are_looked_for_wherever_there_can_be_any(text, found):
    assert found in hidden_terms(text)[0].split() if found else hidden_terms(text) == ("", b"")


@pytest.mark.parametrize("value", ["a b ", "a #b", "a#b", "a:b", "it's [x], y", "é", "a\u2028  b", "a\n  b"])
def test_plain_frontmatter_is_read_as_yaml_reads_it(value):
    header = read_header(["---", *f"key: {value}".split("\n"), "---"])
    assert header.fields == {"key": [yaml.load(f"key: {value}", Loader=yaml.BaseLoader)["key"]]}


@pytest.mark.parametrize("value", ["a: b", "a:", "a\x01"])
def test_frontmatter_that_only_looks_plain_is_still_reported(value):
    assert read_header(["---", f"key: {value}", "---"]).problem
