import contextlib
import io
import json
import os
import random
from datetime import UTC

import pytest

from remefs.index import blocks, reader
from remefs.index import tail as growing
from remefs.index.reader import Reader, Unchanged
from remefs.index.store import Store
from remefs.memory.cards import day_index
from remefs.memory.sources import RemarksSoFar, read_remarks
from remefs.notes.statements import INDEX_END, INDEX_START
from remefs.vault.folder import Folder
from tests.support import put
from tests.transcripts.chats import claude, jsonl, tool_result

PATH = "session/chat.jsonl"
WORDS = "walrus heron oolong lantern 网关 gravel. Köln".split()


class Index:
    def __init__(self, root, place):
        self.store = Store(place)
        self.reader = Reader(Folder(root), self.store, UTC)

    def update(self, path=PATH):
        """Returns the number of blocks drafted."""
        drafted = 0
        while True:
            try:
                entry = self.reader.entry(path)
            except Unchanged:
                return drafted
            self.store.put({path: entry})
            drafted += len(entry.blocks)
            if entry.finished:
                return drafted

    def knowledge(self):
        catalog = self.store.catalog
        blocks = catalog.db.execute("SELECT position, text, rows, codes FROM blocks ORDER BY position").fetchall()
        return blocks, catalog.problems()

    def references(self):
        asked = ("line, target FROM links ORDER BY 1, 2", "name FROM names", "tags FROM files", "line FROM claims")
        return [self.store.catalog.db.execute(f"SELECT {sql}").fetchall() for sql in asked]


@pytest.fixture
def indexes(tmp_path):
    made = []

    def make():
        made.append(Index(tmp_path / "vault", tmp_path / f"index{len(made)}"))
        return made[-1]

    (tmp_path / "vault").mkdir()
    yield make
    for index in made:
        index.store.close()


def append(file, data):
    with file.open("ab") as out:
        out.write(data.encode() if isinstance(data, str) else data)


def talk(count):
    return jsonl(*(claude("user", f"Message {n} is about the walrus. " * 9, f"u{n}") for n in range(count)))


@pytest.mark.parametrize("transcript", [True, False])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_file_read_through_appends_and_edits_agrees_with_one_read_whole(
    tmp_path, indexes, monkeypatch, seed, transcript
):
    rng = random.Random(seed)
    monkeypatch.setattr(growing, "_PASSAGES_AT_ONCE", rng.choice([1, 7, 2000]))
    monkeypatch.setattr(growing, "_BYTES_AT_ONCE", rng.choice([500, 1 << 20]))

    def line():
        said = " ".join(rng.choices(WORDS, k=rng.choice([3, 3, 40, 200, 1500])))
        record = claude("user", said, f"u{rng.randrange(60)}") if transcript else {"note": said}
        others = [b"\n", b'{"cut\n', *[jsonl(tool_result(said, "t")).encode()] * transcript]
        return rng.choice(others) if rng.random() < 0.3 else jsonl(record).encode()

    first = jsonl(tool_result("start", "t") if transcript else {"note": "start"})
    file, grown, whole, waiting = put(tmp_path / "vault", PATH, first), indexes(), indexes(), b""
    for step in range(30):
        lines = file.read_bytes().splitlines(keepends=True)
        if step % 10 == 9 and len(lines) > 2:
            lines[rng.randrange(1, len(lines) - 1)] = rng.choice([b"", line() + line()])
            file.write_bytes(b"".join(lines))
        else:
            waiting += b"".join(line() for _ in range(rng.randint(1, 3)))
            size = rng.choice([len(waiting), len(waiting) - 1, rng.randint(1, len(waiting))])
            append(file, waiting[:size])
            waiting = waiting[size:]
        os.utime(file, (1e9 + step, 1e9 + step))
        monkeypatch.setattr(reader, "READ_IN_PARTS", 0)
        grown.update()
        if transcript or not waiting:
            monkeypatch.setattr(reader, "READ_IN_PARTS", 1 << 30)
            whole.update()
            assert grown.knowledge() == whole.knowledge(), step


def test_a_record_spoiled_by_an_append_is_taken_out_and_named(tmp_path, indexes):
    file = put(tmp_path / "vault", PATH, talk(400) + json.dumps(claude("user", "heron. " * 2000, "last")))
    grown, fresh = indexes(), indexes()
    grown.update()
    append(file, jsonl(claude("user", "Glued on.", "glued"), claude("user", "Next.", "next")))
    grown.update(), fresh.update()
    assert grown.knowledge() == fresh.knowledge()
    assert grown.knowledge()[1] == [(PATH, "not JSON at line 401; the rest is read")]


@pytest.mark.parametrize("tool_calls", [0, 300])
@pytest.mark.slow
def test_one_more_message_reads_and_drafts_little_of_a_long_file(tmp_path, indexes, monkeypatch, tool_calls):
    class Counted(io.FileIO):
        total = 0

        def readinto(self, buffer):
            Counted.total += (size := super().readinto(buffer))
            return size

    traffic = jsonl(tool_result("NOISE " * 2000, "t")) * tool_calls
    file, index = put(tmp_path / "vault", PATH, talk(5000) + traffic), indexes()
    assert index.update() > 300
    append(file, jsonl(claude("user", "We chose oolong.", "new")))
    monkeypatch.setattr(Folder, "reader", lambda self, path: io.BufferedReader(Counted(file), 8192))
    assert index.update() <= 2
    assert 0 < Counted.total < 100_000
    assert index.knowledge()[0][-1][1].endswith("user: We chose oolong.")


def test_a_long_transcript_is_searched_through_the_mount_as_it_grows(mounts):
    mount = mounts().mount("embeddings=off,capture=manual,timezone=UTC")
    file, last = put(mount.point, PATH, talk(400)), jsonl(claude("assistant", "We chose oolong.", "new"))
    append(file, last[:-9])
    assert (mount.hits("oolong"), mount.status()["problems"]) == ([], [])
    append(file, last[-9:] + talk(400))
    [hit] = mount.hits("oolong")
    assert (hit["end_line"], hit["date"], hit["time"]) == (401, "2026-03-02", "09:00")
    assert hit["text"].endswith("assistant: We chose oolong.")
    assert mount.status()["passages"] == 401


def test_the_text_view_says_where_it_stops_short_of_a_long_file(tmp_path, services):
    put(tmp_path / "vault", PATH, talk(1) + jsonl(tool_result("NOISE " * 200_000, "t")) * 15)
    text = services(capture="manual").call("text_page", path=PATH)
    assert text.startswith("L1: user: Message 0")
    assert text.endswith("This shows only the file's first 16 MiB.\n")


@pytest.mark.parametrize("path", ["session/chat.jsonl", "digest/shop.md"])
def test_a_short_file_that_changes_is_read_as_afresh_and_an_append_drafts_only_its_end(
    tmp_path, indexes, monkeypatch, path
):
    def line(n):
        said = f"{' '.join(rng.choices(WORDS, k=40))} {n}"
        if path == PATH:
            return jsonl(claude("user", said, f"u{rng.randrange(400)}"))
        return f"- {said} #fact ^c-{n:04}\n"

    rng, drafted, draft = random.Random(1), [], blocks._draft
    monkeypatch.setattr(blocks, "_draft", lambda run, *rest: drafted.append(run) or draft(run, *rest))
    text, index = "".join(map(line, range(80))), indexes()
    changes = [
        lambda: text + line(80),
        lambda: text + line(81)[:50],
        lambda: text + "\n" + line(82),
        lambda: text.replace("heron", "egret", 1),
        lambda: text.replace("#fact", "#preference", 1) + line(83),
        lambda: "---\ntags: [shop]\n---\n" + text,
        lambda: text.replace("[shop]", "[shop]\nstatus: superseded"),
        lambda: text.replace("superseded", "active"),
    ]
    put(tmp_path / "vault", path, text)
    index.reader.entry(path)
    for step, change in enumerate(changes):
        put(tmp_path / "vault", path, text := change())
        drafted.clear()
        entry = index.reader.entry(path)
        assert step > 2 or len(drafted) <= 2 < len(entry.blocks)
        fresh = Reader(Folder(tmp_path / "vault"), index.store, UTC).entry(path)
        assert (entry.blocks, entry.problem) == (fresh.blocks, fresh.problem), step


@pytest.mark.parametrize("path", ["daily/2026-03-04.md", "digest/shop.md", "session/notes.txt"])
@pytest.mark.slow
def test_a_note_read_through_appends_and_edits_agrees_with_one_read_whole(tmp_path, indexes, monkeypatch, path):
    pieces = ["\n"] * 14 + ["- item [[Heron]]", "Title", "A sentence.", "# One", "## 2024-05-06", "---", "===", "\r\n"]
    pieces += ["```", "x " * 700, "\n- [[card]]\n", f"\n{INDEX_START}\n", f"\n{INDEX_END}\n", "网关", "\n- Köln"]
    rare = [" #tag", " #other", "\n- Tea. #fact ^c-0001\n", "\x01", "\ufeff", "\r"]
    monkeypatch.setattr(blocks, "MAX_PASSAGES", 3)
    grown, whole, resumed = indexes(), indexes(), 0
    for seed in range(8):
        rng = random.Random(seed)
        text = rng.choice(["", "\n", "---\ntags: [a]\nup: '[[Top]]'\nowner: Li\n---\n", "---\ntitle: T\n"])
        for step in range(25):
            at = rng.choice([len(text)] * 6 + [rng.randint(0, len(text)), max(0, text.find(INDEX_END))])
            new = "".join(rng.choices(rare if rng.random() < 0.05 else pieces, k=rng.randint(1, 7)))
            text = text[:at] + new + text[at + rng.choice([0, 0, len(new)]) :]
            put(tmp_path / "vault", path, text.encode())
            monkeypatch.setattr(reader, "_WORTH_KEEPING", 0)
            if rng.random() < 0.05:  # As when the disk is full.
                with contextlib.suppress(Unchanged):
                    grown.reader.entry(path)
            drafted = grown.update(path)
            monkeypatch.setattr(reader, "_WORTH_KEEPING", 1 << 30)
            resumed += drafted < whole.update(path)
            assert (grown.knowledge(), grown.references()) == (whole.knowledge(), whole.references()), (seed, step)
    assert resumed > 10


def test_a_long_days_note_is_read_only_where_it_grows(tmp_path, indexes):
    cards = {f"daily/2026-03-04/{n}.md": f"---\nname: card {n}\n---\n" for n in range(300)}
    path, text, index = "daily/2026-03-04.md", day_index("2026-03-04", "- A walrus.\n" * 3000, cards), indexes()
    for n in range(6):
        text = text + "- See [[Heron]].\n" if n % 3 else day_index("", text, {f"daily/2026-03-04/0{n}.md": ""})
        put(tmp_path / "vault", path, text)
        index.store.put({path: (entry := index.reader.entry(path))})
        assert not n or (len(entry.blocks) <= 2 and len(entry.links) <= 3)
    assert len(index.references()[0]) == 306


def test_a_note_whose_end_was_read_just_before_a_rebuild_is_read_again(tmp_path, indexes):
    file, index = put(tmp_path / "vault", "a.md", "- A walrus.\n" * 1000), indexes()
    blocks = index.update("a.md")
    append(file, "- A heron.\n")
    end = index.reader.entry("a.md")
    index.store.empty()
    index.store.put({"a.md": end})
    assert index.update("a.md") == blocks > len(end.blocks)


def test_a_short_transcript_is_read_only_where_it_grows_but_no_edit_is_missed(tmp_path, indexes):
    file, index = put(tmp_path / "vault", PATH, talk(150)), indexes()
    for n in range(4):
        append(file, jsonl(claude("user", f"An image of oolong {n}.", f"new{n}")))
        assert index.update() <= 2 or n < 2
        assert index.update() == 0
    file.write_text(file.read_text().replace("Message 75 ", "Passage 75 ") + jsonl(claude("user", "More.", "more")))
    fresh = indexes()
    index.update(), fresh.update()
    assert index.knowledge() == fresh.knowledge()


def test_remarks_that_followed_appends_equal_those_read_afresh(tmp_path, indexes):
    recall = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "search_memory"}}]}
    said = [{"role": role, "content": f"Words of the {role}, {n}."} for n in range(3) for role in ("user", "assistant")]
    whole, index, last = jsonl(said[0], recall, *said[1:]), indexes(), RemarksSoFar()
    ends = [n + step for n, character in enumerate(whole) if character == "\n" for step in (1, 9)]
    grown = [whole[:end] for end in ends[::2]]
    for text in (*grown, *(whole[:end] for end in ends), whole.replace("Words", "Terms", 1)):
        with put(tmp_path / "vault", path := "session/2024-05-06.jsonl", text).open("rb") as file:
            followed, fresh = (list(read_remarks(path, file, index.reader, (0, 1), kept)) for kept in (last, None))
        assert followed == fresh
    assert [remark.lines[0] for remark in followed] == [1, 4, 5, 6, 7]
