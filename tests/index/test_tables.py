"""What status and a subindex ask of the index's tables does not grow with them."""

import contextlib
from datetime import date

import pytest

from remefs.index.blocks import draft_blocks
from remefs.index.catalog import Entry
from remefs.index.store import Store
from remefs.index.subvectors import SubVectors
from remefs.notes.note import parse_note
from remefs.vault.subvault import Sight


@pytest.fixture
def main(tmp_path):
    with contextlib.closing(Store(tmp_path / "main")) as store:
        yield store


def test_only_the_first_problems_of_each_cause_are_read(main):
    common = {f"{n:02}.bin": Entry("s", problem="binary") for n in range(30)}
    main.put(common | {"z.md": Entry("s", b"digest", problem="bad date"), "y.pdf": Entry("s", problem="locked")})
    shown = [("z.md", "bad date"), ("00.bin", "binary"), ("01.bin", "binary"), ("y.pdf", "locked")]
    assert main.catalog.some_problems(4) == (shown, 28)
    assert main.catalog.some_problems(40) == (main.catalog.problems(), 0)


def test_a_subindex_asks_the_main_index_only_for_what_is_new_on_either_side(main, tmp_path):
    blocks = [draft_blocks(parse_note("a.md", f"Note {n}."), date(2024, 3, 9)) for n in range(60)]

    def embed(n):
        with main.writing() as catalog:
            catalog.db.execute("INSERT INTO vectors VALUES (NULL, ?, ?)", (blocks[n][0].text_digest, b"%d" % n))

    with contextlib.closing(Store(tmp_path / "sub")) as sub:
        sub.put({f"{n}.md": Entry("s", b"digest", blocks[n]) for n in range(50)})
        embed(0), embed(55)
        (vectors := SubVectors(sub, main, None, Sight())).catch_up()
        embed(7), embed(59)
        sub.put({"55.md": Entry("s", b"digest", blocks[55])})
        main.catalog.db.set_trace_callback((asked := []).append)
        vectors.catch_up()
        assert len(asked) < 15
        assert {data for (data,) in sub.catalog.db.execute("SELECT data FROM vectors")} == {b"0", b"7", b"55"}
