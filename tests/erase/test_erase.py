import contextlib
import json
import zlib

import pytest

from remefs.errors import RemefsError
from remefs.journal.erase.applier import Applier
from remefs.journal.erase.erasure import Erasure
from remefs.journal.erase.phrase import forms_of
from remefs.journal.erase.scrub import scrub
from remefs.sync.replica import SyncOptions
from remefs.vault.changes import Author
from remefs.vault.home import Home
from tests.capture.capturing import TEA, lines, statements
from tests.opened import OpenVault
from tests.support import put, remefs
from tests.sync.bucket import Bucket
from tests.sync.machine import Crash, Machine, settle

WORD = "quokzarn"
SECRET = "I live in Quokzarn with my sister."
TODO = "I need to call the Quokzarn office."
FULL = SyncOptions(full=True, thorough=True)


def holds(data):
    """Also in any zlib stream that starts anywhere in it."""
    parts, view, at = [data], memoryview(data), -1
    while (at := data.find(b"\x78", at + 1)) >= 0:
        if data[at + 1 : at + 2] in (b"\x01", b"\x9c"):
            with contextlib.suppress(zlib.error):
                parts.append(zlib.decompressobj().decompress(view[at:]))
    return any(WORD.encode() in part.lower().replace(b"\0", b"") for part in parts)


def traces(*services, bucket=None):
    found = set()
    for service in services:
        root = service.home.root
        for file in root.rglob("*"):
            name = f"{root.name}/{file.relative_to(root)}"
            with contextlib.suppress(FileNotFoundError):
                if holds(name.encode()) or (file.is_file() and holds(file.read_bytes())):
                    found.add(name)
        if any(holds(data) for (data,) in service.archive.journal.rows("SELECT data FROM pieces")):
            found.add(f"{root.name}: history")
        if service.engine.read(lambda store: store.keywords.starting_with(WORD[:6])):
            found.add(f"{root.name}: tantivy")
    return found | {
        f"bucket/{key}" for key in (bucket.keys() if bucket else ()) if holds(key.encode() + bucket.get(key))
    }


@contextlib.contextmanager
def command(root, **options):
    """An owner with no sync in the background, so that it is offline until a test says otherwise."""
    root.mkdir(exist_ok=True)
    (home := Home(root)).acquire()
    with contextlib.closing(OpenVault(home, {"embeddings": "off"} | options, brief=True)) as service:
        yield service


def by_text(phrase):
    return Erasure(forms_of(phrase))


@pytest.mark.parametrize("what", [("session/secret.jsonl", None), (None, "QUOKZARN")])
def test_no_byte_of_two_replicas_or_their_bucket_holds_an_erased_word(tmp_path, s3_bucket, what):
    a, b = tmp_path / "a", tmp_path / "b"
    with command(a, remote=s3_bucket.url) as one, command(b, remote=s3_bucket.url) as two:
        put(a, "session/secret.jsonl", lines(SECRET, "I signed the lease yesterday.", TODO))
        put(a, "session/tea.jsonl", lines(TEA))
        put(a, "plan.md", "one\n")
        one.capture_worker.now(redo=False)
        one.dream_runner.dream(Author("", "dream"))
        one.sync(FULL)
        two.sync(FULL)
        put(b, "session/secret.jsonl", (b / "session/secret.jsonl").read_text() + lines("My boat is named Quokzarn."))
        two.capture_worker.now(redo=False)
        two.sync(FULL)
        put(b, "session/secret.jsonl", (b / "session/secret.jsonl").read_text() + lines("I work at Heron Books."))
        two.capture_worker.now(redo=False)
        put(b, "plan.md", "one\ntwo\n")
        before = " ".join(traces(one, two, bucket=s3_bucket))
        for place in ("a/daily", "b/digest", "a: history", "b: tantivy", "bucket/.remefs/log", "bucket/session"):
            assert place in before

        one.erase(*what)
        assert not traces(one, bucket=s3_bucket)
        for service in (two, one, two):
            service.sync(FULL)
        with command(tmp_path / "c", remote=s3_bucket.url) as three:
            three.sync(FULL)
            for service in (one, two, three):
                service.capture_worker.now(redo=False)
                assert (service.home.root / "plan.md").read_text() == "one\ntwo\n"
                assert "oolong" in service.search("oolong tea").markdown()
                assert not service.status().conflicts
                assert statements(service.home.root).count("Ana works at Heron Books.") == 1
            assert not traces(one, two, three, bucket=s3_bucket)
            assert "+two" in three.call("history_page", path="plan.md")
        lease = lines("I signed the lease yesterday.") if what[1] else "\n"
        assert (a / "session/secret.jsonl").read_text() == f"\n{lease}\n\n" + lines("I work at Heron Books.")


def test_an_erase_that_is_cut_short_finishes_at_the_next_start(tmp_path, monkeypatch):
    def crash(*_):
        raise Crash

    root = tmp_path / "vault"
    with command(root) as service, monkeypatch.context() as patch:
        put(root, "digest/quokzarn.md", f"{SECRET}\nkept\n")
        put(root, "mem_session/scratch.md", f"{SECRET}\nkept\n")
        patch.setattr(Applier, "_remove_old_names", crash)
        with pytest.raises(Crash):
            service.erase(None, WORD)
    with command(root) as service:
        assert not traces(service)
        assert [file.read_text() for file in root.glob("[dm]*/*.md")] == ["kept\n", "kept\n"]
        with pytest.raises(RemefsError, match="no file and no version"):
            service.erase(None, WORD)


def test_the_index_keeps_only_the_vectors_of_what_stays(services):
    service = services()
    put(service.home.root, "a.md", SECRET)
    put(service.home.root, "b.md", TEA)
    service.search("tea")
    with service.engine.store.writing() as catalog:
        catalog.db.execute("INSERT INTO vectors SELECT NULL, text_digest, CAST(text AS BLOB) FROM blocks")
    service.erase("a.md", None)
    ((kept,),) = service.engine.read(lambda store: store.catalog.db.execute("SELECT data FROM vectors").fetchall())
    assert b"oolong" in kept
    assert not traces(service)


def test_what_was_sent_while_the_eraser_was_offline_is_scrubbed_and_kept(tmp_path):
    bucket = Bucket()
    one, two = Machine(tmp_path / "one", bucket), Machine(tmp_path / "two", bucket)
    one.write("a.md", f"{SECRET}\nfirst\n")
    settle(one, two)
    two.append("a.md", "second\n")
    two.sync()
    one.erase(text=WORD)
    one.sync()
    assert one.files() == {"a.md": b"first\nsecond\n"}
    assert settle(one, two) == {"a.md": b"first\nsecond\n"}
    assert not any(map(holds, one.history() | two.history()))
    two.write("later.md", SECRET)
    assert settle(two, one)["later.md"] == SECRET.encode()
    one.kill()
    two.kill()


def test_two_replicas_that_erase_one_phrase_at_once_agree(tmp_path):
    bucket = Bucket()
    one, two = Machine(tmp_path / "one", bucket), Machine(tmp_path / "two", bucket)
    one.write("quokzarn.md", f"{SECRET}\nkept\n")
    settle(one, two)
    for machine in (one, two):
        machine.erase(text=WORD)
    ((name, data),) = settle(one, two).items()
    assert (name[:7], data) == ("erased-", b"kept\n")
    assert not any(machine.journal.get("sweep") for machine in (one, two))
    one.kill()
    two.kill()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line", ["我住在格拉茨ａｂ。", json.dumps("格拉茨AB")])
def test_a_line_goes_in_any_width_escape_or_encoding(encoding, line):
    left = scrub(by_text("格拉茨ab"), "a.md", f"今天喝茶\r\n{line}\r\nend\r\n".encode(encoding)).data
    assert left == "今天喝茶\r\nend\r\n".encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_a_line_of_utf8_that_was_appended_to_another_encoding_goes(encoding):
    saved = "今天喝茶\r\nend\r\n".encode(encoding)
    assert scrub(by_text("格拉茨"), "a.md", saved + "我住在格拉茨。\n".encode()).data == saved


@pytest.mark.slow
def test_without_a_terminal_the_command_shows_what_would_go_and_needs_yes(tmp_path):
    put(tmp_path, "session/a.md", "words\n")
    put(tmp_path, "digest/a.md", "- One. [[session/a.md#L1]]\n- Two. [[session/a.md#L1]] [[session/b.md#L1]]\n")
    words = ("erase", "session/a.md", "--vault", tmp_path, "-o", "embeddings=off")
    refused = remefs(*words, check=False, input="")
    assert "add --yes" in refused.stderr
    assert "1: goes" in refused.stdout
    assert "2: stays" in refused.stdout
    remefs(*words, "--yes")
    assert (tmp_path / "digest/a.md").read_text() == "- Two. [[session/b.md#L1]]\n"
    assert not (tmp_path / "session/a.md").exists()


def test_an_erase_is_refused_until_a_lost_history_is_back_from_the_remote(tmp_path):
    root, remote = tmp_path / "vault", tmp_path / "remote"
    remote.mkdir()
    with command(root, remote=str(remote)) as service:
        put(root, "a.md", SECRET)
        service.sync(FULL)
    (root / ".remefs/local/journal.db").unlink()
    remote.rename(away := tmp_path / "away")
    with command(root, remote=str(remote)) as service:
        with pytest.raises(RemefsError, match="nothing was erased.*lost its history"):
            service.erase(None, WORD)
        away.rename(remote)
        service.erase(None, WORD)
        assert not traces(service)
