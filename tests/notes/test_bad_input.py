import os

import pytest

from remefs.index.reader import MAX_TEXT
from remefs.notes.encoding import decode
from tests.search.asking import ask, fill, found, problems

FRENCH, CHINESE = "Le café coûte 3 €, “déjà” payé", "周五部署新的网关。"
SAVED = [
    *((name, text) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32") for text in (FRENCH, CHINESE)),
    *((name, FRENCH) for name in ("utf-16-le", "utf-16-be", "cp1252")),
    ("gb18030", CHINESE),
]
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(40)) + "tags: *a40"


@pytest.mark.parametrize(("encoding", "text"), SAVED)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_is_read_in_any_usual_encoding_with_any_line_ends(encoding, text, end):
    assert decode(f"# T{end}{end}{text}{end}".encode(encoding)) == f"# T\n\n{text}\n"


def test_files_saved_in_any_way_are_found_on_the_right_line_and_left_untouched(tmp_path, services):
    notes = {
        f"{n}.MD": f"---\r\ntags: tea\r\n---\r\n{text}\r\nplain walrus\n".encode(encoding)
        for n, (encoding, text) in enumerate(SAVED)
    }
    fill(tmp_path / "vault", notes)
    service = services()
    assert {(h.path, h.start_line, h.end_line, h.text) for h in ask(service, "walrus", "tag=tea").hits} == {
        (f"{n}.MD", 4, 5, f"{text}\nplain walrus") for n, (_, text) in enumerate(SAVED)
    }
    assert problems(service) == {}
    assert {path: (tmp_path / "vault" / path).read_bytes() for path in notes} == notes


def test_a_note_with_bad_frontmatter_is_found_named_and_left_untouched(tmp_path, services):
    headers = {
        "broken.md": ("title: a: b: [\n---", "not valid YAML at line 2"),
        "unclosed.md": ("title: a", "not closed"),
        "tabs.md": ("a:\n\t- b\n---", "not valid YAML"),
        "deep.md": ("a: " + "[" * 30_000 + "]" * 30_000 + "\n---", "nest"),
        "long.md": ("a: " + "b " * 40_000 + "\n---", "over 64 KiB"),
        "loop.md": ("a: &a [*a]\n---", "not valid YAML"),
        "wide.md": (f"a: &a {'x' * 9000}\ntags: [{'*a, ' * 9000}]\n---", "repeat too much"),
        "bomb.md": (BOMB + "\n---", None),
    }
    notes = {path: f"---\n{header}\n\nwalrus\n" for path, (header, _) in headers.items()}
    fill(tmp_path / "vault", notes)
    service = services()
    assert set(found(service, "walrus", "budget=20000")) == set(notes)
    named = problems(service)
    for path, (_, cause) in headers.items():
        assert cause in named[path] if cause else path not in named, named.get(path)
        assert (tmp_path / "vault" / path).read_text() == notes[path]


def test_tags_are_read_as_a_list_a_string_or_inline(tmp_path, services):
    spellings = ["tags: [tea, cake]", "tags:\n- tea\n- cake", "tags: tea, cake", "Tags: '#Tea #cake'", "tag: tea，cake"]
    notes = {f"{n}.md": f"---\n{tags}\n---\nwalrus" for n, tags in enumerate(spellings)} | {"i.md": "walrus #tea #cake"}
    fill(tmp_path / "vault", notes | {"other.md": "walrus #tea"})
    assert set(found(services(), "walrus", "tag=tea/tag=cake")) == set(notes)


def test_binary_and_oversized_files_are_named_with_their_cause_until_they_are_mended(tmp_path, services):
    notes = {"a.bin": b"\x89PNG walrus", "b.md": bytes(range(256)) + b" walrus", "c.txt": b"%PDF-1.7 walrus"}
    fill(tmp_path / "vault", notes | {"line.md": b"walrus " * 7_200_000, "over.txt": b"w" * (MAX_TEXT + 1)})
    service = services()
    assert found(service, "walrus") == []
    assert {path: cause.partition(":")[0] for path, cause in problems(service).items()} == {
        **dict.fromkeys(notes, "binary file"),
        **dict.fromkeys(["line.md", "over.txt"], "text over 16 MiB"),
    }
    fill(tmp_path / "vault", {"line.md": "walrus"})
    assert found(service, "walrus") == ["line.md"]
    assert "line.md" not in problems(service)


def test_a_file_whose_name_is_not_utf8_is_found_and_linked_from(tmp_path, services):
    path = os.fsdecode(b"caf\xe9/men\xfc.md")
    fill(tmp_path / "vault", {path: "---\nbad: [\n---\nwalrus [[tea]]", "tea.md": "oolong"})
    service = services()
    assert found(service, "walrus")[0] == path
    assert found(service, "walrus", f"in={path.partition('/')[0]}") == [path]
    assert [edge.source for edge in service.engine.links("tea.md")[1]] == [path]
    assert b"men\\udcfc.md" in ask(service, "walrus").markdown().encode()
    assert b"men\\udcfc.md" in service.status().markdown().encode()
