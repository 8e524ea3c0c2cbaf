import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from remefs.client.transports import open_local_transport
from remefs.errors import Conflict, NotAllowed, NotFound, RemefsError
from remefs.vault.access import Access
from tests.support import put

NOTE = "# 我喜欢喝的茶\n- oolong\n- no sugar\n"
FORMS = [("utf-8", "", "\n"), ("utf-8", "\ufeff", "\r\n"), ("utf-16-le", "\ufeff", "\r\n")]
FORMS += [("utf-16-be", "\ufeff", "\n"), ("gb18030", "", "\r\n")]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("writing")


@pytest.fixture(scope="module")
def call(root):
    put(root, ".remefs/config.toml", '[presets.default]\nmasks = ["phone"]\n')
    settings = {"embeddings": "off", "capture": "manual"}
    with contextlib.closing(open_local_transport(str(root), settings, "test")) as transport:
        yield transport.call


@pytest.mark.parametrize(("codec", "mark", "newline"), FORMS)
def test_a_note_keeps_its_encoding_and_line_ends_through_every_write(call, root, codec, mark, newline):
    def saved(text):
        return (mark + text.replace("\n", newline)).encode(codec)

    file = put(root, path := f"forms/{codec}{len(mark)}.md", saved(NOTE))
    assert call("add", text="绿茶 too", path=path) == {"path": path, "start_line": 4, "end_line": 4}
    assert call("update", path=path, old="oolong\r\n- no sugar", new="pu'er\r\n- honey")["start_line"] == 2
    version = call("delete", path=path, text="honey")["version"]
    assert file.read_bytes() == saved("# 我喜欢喝的茶\n- pu'er\n- 绿茶 too\n")
    assert version == call("read", path=path)["version"]
    assert call("save", path=path, text="\ufeff我喜欢喝绿茶\r\n不要加糖\r\n", version=version)["version"] != version
    assert file.read_bytes() == saved("我喜欢喝绿茶\n不要加糖\n")


def test_a_note_of_mixed_line_ends_can_be_changed_as_it_reads(call, root):
    put(root, "mixed.md", data := b"\xef\xbb\xbf- one\r\n- two\n")
    assert call("add", text="three", path="mixed.md")["start_line"] == 3
    call("update", path="mixed.md", old="one\n- two", new="1\n- 2")
    assert call("read", path="mixed.md")["text"] == "- 1\n- 2\n- three\n"
    put(root, "mixed.md", data)
    call("save", path="mixed.md", text="new\n", version=call("read", path="mixed.md")["version"])
    assert call("read", path="mixed.md")["text"] == "new\n"


def test_a_stale_version_writes_nothing(call, root):
    first = call("save", path="stale.md", text="one\n")["version"]
    put(root, "stale.md", "edited by hand\n")
    for version in (first, None, ""):
        with pytest.raises(Conflict):
            call("save", path="stale.md", text="two\n", version=version)
    assert (root / "stale.md").read_text() == "edited by hand\n"
    call("delete", path="stale.md")
    with pytest.raises(Conflict):
        call("save", path="stale.md", text="two\n", version=first)
    assert not (root / "stale.md").exists()


def test_of_several_saves_from_one_version_one_wins(call, root):
    version = call("save", path="race.md", text="start\n")["version"]
    with ThreadPoolExecutor(6) as pool:
        tries = [pool.submit(call, "save", path="race.md", text=f"{n}\n", version=version) for n in range(6)]
    (winner,) = [n for n, done in enumerate(tries) if not isinstance(done.exception(), Conflict)]
    assert (root / "race.md").read_text() == f"{winner}\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_appends_and_corrections_at_once_all_land_on_the_lines_that_they_report(call, root, codec):
    file = put(root, path := f"busy-{codec}.md", "# Busy\n".encode(codec))

    def work(n):
        line = call("add", text=f"draft <{n}>", path=path)["start_line"]
        call("update", path=path, old=f"draft <{n}>", new=f"final <{n}>")
        return line

    with ThreadPoolExecutor(8) as pool:
        places = list(pool.map(work, range(24)))
    lines = file.read_text(codec).splitlines()
    assert [lines[place - 1] for place in places] == [f"- final <{n}>" for n in range(24)]
    assert len(lines) == 25


def test_messages_recorded_at_once_stay_whole_and_together(call, root):
    def work(n):
        return call("record", session="a/聊天", messages=[{"role": "user", "content": f"{n}\n问"}] * 2)

    with ThreadPoolExecutor(8) as pool:
        spans = list(pool.map(work, range(24)))
    rows = list(map(json.loads, (root / "session/a/聊天.jsonl").read_text().splitlines()))
    for n, span in enumerate(spans):
        assert [row["content"] for row in rows[span["start_line"] - 1 : span["end_line"]]] == [f"{n}\n问"] * 2


def test_a_transcript_keeps_its_encoding_and_its_line_numbers(call, root):
    file = put(root, "session/wide.jsonl", '{"role": "user", "content": "forget me"}\r\n'.encode("utf-16"))
    assert call("record", session="wide", messages=[{"role": "user", "content": "你好"}])["start_line"] == 2
    call("delete", path="session/wide.jsonl", text="forget me")
    gone, kept = file.read_text("utf-16").splitlines()
    assert (gone, json.loads(kept)["content"]) == ("", "你好")


@pytest.mark.parametrize("bad", [{"content": "no role"}, {"role": "user", "content": float("nan")}])
def test_one_bad_message_records_none(call, root, bad):
    with pytest.raises(RemefsError, match="message 2"):
        call("record", session="bad", messages=[{"role": "user", "content": "fine"}, bad])
    assert not (root / "session/bad.jsonl").exists()


@pytest.mark.parametrize(("path", "data"), [("a.pdf", b"%PDF-1.4 words\n"), ("a.png", b"\x89PNG words\0\1\2")])
def test_a_file_that_is_not_text_is_left_as_it_is(call, root, path, data):
    file = put(root, path, data)
    for operation, given in [
        ("add", {"text": "x"}),
        ("update", {"old": "words", "new": ""}),
        ("delete", {"text": "w"}),
    ]:
        with pytest.raises(RemefsError, match=r"is not (text|a note)"):
            call(operation, path=path, **given)
    assert file.read_bytes() == data


@pytest.mark.parametrize(
    "path",
    [".env", "a/.git", ".git/config", ".remefs/config.toml", "metadata/x.md", "Metadata/remefs/x", "a\nb.md", "a.md~"],
)
def test_nothing_is_written_where_no_note_belongs(call, path):
    for operation in ("add", "save"):
        with pytest.raises(NotAllowed):
            call(operation, path=path, text="x")


def test_a_hidden_file_is_not_read(call, root):
    put(root, ".envrc", "KEY=1\n")
    with pytest.raises(NotFound):
        call("read", path=".envrc")


def test_a_correction_needs_words_that_stand_once_and_tells_nothing_of_masked_ones(call, root):
    put(root, "once.md", "- tea\n- tea time\n- call 415-555-2671\n- cake\n")
    for old, count in [("tea", 2), ("coffee", 0), ("415-555-2671", 0)]:
        with pytest.raises(RemefsError, match=f"stand {count} times"):
            call("update", path="once.md", old=old, new="x")
    assert call("delete", path="once.md", text="cake")["version"] is None


def test_a_grant_only_narrows():
    access = Access().narrowed(["team/", "/daily/2026"], write=False)
    assert access.narrowed(["team/a", "daily", "teammates"]) == Access(("team/a", "daily/2026"), False)
    assert Access().narrowed("team") == Access(("team",))
    for outside in ("teammates", "team/../other"):
        with pytest.raises(NotAllowed):
            access.narrowed([outside])
    for bad in ("", "/", ".", "..", " team", "team ", "\ud800"):
        with pytest.raises(RemefsError, match="not a folder"):
            Access().narrowed([bad])


def test_an_edit_asks_about_each_conflict_and_a_choice_holds_only_for_the_words_shown(call, root):
    file = put(root, "clash.md", "---\ncity: Porto\n---\n- tea\n- rent\n")
    given = {"path": "clash.md", "base": call("open_edit", path="clash.md")["base"]}
    given["text"] = "---\ncity: Graz\n---\n- green tea\n- rent\n"
    file.write_text(theirs := "---\ncity: Faro\n---\n- black tea\n- rent paid\n")
    tea, city = call("save_edit", **given)["conflicts"]
    assert tea == {"mine": "- green tea", "theirs": "- black tea", "may_keep_both": True}
    assert city == {"mine": "city: Graz", "theirs": "city: Faro", "may_keep_both": False}
    choices = [{"mine": c["mine"], "theirs": c["theirs"], "keep": k} for c, k in ((tea, "both"), (city, "theirs"))]
    file.write_text(later := theirs.replace("black", "white"))
    assert call("save_edit", **given, choices=choices)["conflicts"] == [tea | {"theirs": "- white tea"}]
    assert file.read_text() == later
    file.write_text(theirs)
    assert call("save_edit", **given, choices=choices) == {"merged": True, "conflicts": []}
    assert file.read_text() == "---\ncity: Faro\n---\n- black tea\n- green tea\n- rent paid\n"


def test_an_edit_replaces_no_other_note_revives_none_unasked_and_tells_nothing_of_masked_words(call, root):
    given = {"path": "gone.md", "base": "- one\n", "text": "- two\n"}
    with pytest.raises(NotFound, match="deleted while"):
        call("save_edit", **given)
    call("save_edit", **given, restore=True)
    with pytest.raises(Conflict, match="exists already"):
        call("save_edit", path="gone.md", text="- three\n")
    assert (root / "gone.md").read_text() == "- two\n"
    put(root, "gone.md", "- call 415-555-2671\n")
    with pytest.raises(Conflict, match="masked"):
        call("save_edit", **given)
    assert "2671" not in str(call("open_edit", path="gone.md"))


@pytest.mark.parametrize(
    ("mine", "conflicts"),
    [("- rent is 950\n", []), ("- eggs\n- buy oat milk\n- rent is 900\n", ["- buy oat milk"])],
    ids=["removed above", "added above"],
)
def test_a_conflict_is_between_two_versions_of_the_same_line(call, root, mine, conflicts):
    file = put(root, "pairs.md", "- buy soy milk\n- rent is 900\n")
    edited = call("save_edit", path="pairs.md", base="- buy milk\n- rent is 900\n", text=mine)
    assert [conflict["mine"] for conflict in edited["conflicts"]] == conflicts
    assert file.read_text() == f"- buy soy milk\n- rent is {900 if conflicts else 950}\n"
