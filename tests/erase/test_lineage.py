import random
import threading

import pytest

from remefs.journal.contents import CHUNK
from remefs.journal.erase import lineage as module
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.lineage import Lineage
from remefs.journal.erase.phrase import forms_of
from remefs.journal.erase.scrub import scrub
from remefs.journal.erase.spans import without
from remefs.journal.journal import Journal
from tests.erase.test_erase import command, traces

PATHS = ("notes/a.md", "session/a.jsonl", "daily/2026-03-01.md", "MEMORY.md", "a.json")
PATHS += (".remefs/receipts/a.jsonl", ".remefs/experience/a.jsonl")
STARTS = (
    b"",
    b"",
    b"\xef\xbb\xbf",
    b"---\n",
    b"---\nname: a\n---\n",
    b"---\nwriter: x\ntags: [a]\n---\n",
    b"caf\xe9\n",
    b"\a\n" + (b"tea " * 300 + b"\n") * 7,
)
PARTS = (
    *["Tea is at four.\n", "- The kettle is blue.\r\n", "绿茶\n", "a\n"] * 8,
    *("\n", "\n\n", " ", "## Plans\n", "---\n", "\r", "\0", "old", "old\n", " red\n", "red door", "do", "or\n"),
    *("- The old red door.\n", '{"a": "old\\nred door"}\n', "old%20red\n", "[[gone", "]]", " [[gone.md]]\n"),
    *("> old\n", "> red door\n", ">\n", "北京\n", "朝阳 区\n"),
    *("- It is green. [[cut.md#L2]] ^b1\n", "- It is tall. [[cut.md#L3]]", '"session/old red door.md"\n'),
)


@pytest.fixture
def contents(tmp_path):
    journal = Journal(tmp_path / "journal.db", threading.RLock())
    yield journal.contents
    journal.close()


@pytest.fixture
def erasure():
    erasure = Erasure(forms_of("old red door") + forms_of("北京朝阳区"))
    for about in (("path", "gone.md"), ("cut", "cut.md"), ("at", "cut.md", 2)):
        erasure.mark(*about)
    return erasure


def lost(left, skipped=0):
    return {n for n, (old, new) in enumerate(zip(left.old, left.new, strict=True), skipped) if new is None}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.slow
def test_a_version_that_was_appended_to_fares_as_if_it_were_read_whole(contents, erasure, path):
    resumed = 0
    for seed in range(20):
        chance = random.Random(f"{path} {seed}")
        data, digest, cuts, wanted_cuts = chance.choice(STARTS), None, set(), set()
        stepping, storing = Lineage(contents, erasure, path), Lineage(contents, erasure, path)
        for _ in range(30):
            data += "".join(chance.choices(PARTS, k=chance.randint(1, 3))).encode()
            data = data[: len(data) - chance.choice([0] * 20 + [2, 30])]
            digest, size = contents.store_bytes(data, digest)
            wanted, left, step = scrub(erasure, path, data), storing.cut(digest, size), stepping.step(digest)
            assert (None if left is None else without(data, left)) == wanted.data, (seed, data)
            cuts, wanted_cuts = cuts | lost(step.left, step.skipped), wanted_cuts | lost(wanted)
            assert cuts == wanted_cuts, (seed, data)
            resumed += bool(step.skipped)
    assert resumed > 70


def test_appends_that_cross_a_chunk_are_cut_as_a_whole_file_is(contents, erasure):
    data, digest, lineage = b"", None, Lineage(contents, erasure, "notes/a.md")
    for number in range(12):
        data += b"Tea is at four.\n" * (CHUNK // 64) * (1 + 8 * (number == 7)) + b"The old red door.\n" * (number % 3)
        digest, size = contents.store_bytes(data, digest)
        assert without(data, lineage.cut(digest, size)) == data.replace(b"The old red door.\n", b"")


def test_what_was_appended_is_found_also_if_both_versions_stand_on_an_earlier_one(contents):
    start, _ = contents.store_bytes(b"a\n")
    one, two, other = (contents.store_bytes(data, start)[0] for data in (b"a\nb\n", b"a\nb\nc\n", b"a\nx\ny\n"))
    assert [contents.added(digest, one) for digest in (two, one, start, other)] == [b"c\n", b"", None, None]


@pytest.mark.parametrize("path", ["session/chat.jsonl", "notes/log.md", "daily/2026-03-01.md"])
@pytest.mark.slow
def test_an_erase_reads_a_file_of_many_appends_only_a_few_times_over(tmp_path, monkeypatch, path):
    read = []
    monkeypatch.setattr(module, "scrub", lambda *given: read.append(len(given[2])) or scrub(*given))
    with command(tmp_path / "vault") as service:
        (file := service.home.root / path).parent.mkdir(exist_ok=True)
        for number in range(400):
            with file.open("a") as out:
                out.write(f'{{"role": "user", "content": "Turn {number} is {"Quokzarn" * (number == 50)}."}}\n')
            service.archive.recorder.record(path)
        service.erase(None, "quokzarn")
        assert len(service.archive.journal.versions_of(path)) == 400
        assert "Turn 399" in file.read_text() and not traces(service)
        assert sum(read) < 40 * file.stat().st_size


@pytest.mark.parametrize("card", ["2026-03-01.MD", "daily/2026-03-01/Tea.MD"])
def test_a_statement_goes_with_its_evidence_whatever_the_case_of_its_cards_name(tmp_path, card):
    with command(tmp_path / "vault") as service:
        for path, text in (("session/a.md", "I live in Quokzarn.\n"), (card, "- Lives abroad. [[session/a.md#L1]]\n")):
            (file := service.home.root / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{text}- Likes tea.\n")
        service.erase(None, "quokzarn")
        assert file.read_text() == "\n- Likes tea.\n"
