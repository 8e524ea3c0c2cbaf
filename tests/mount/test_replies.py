"""Replies and the other virtual files, as programs read them."""

import contextlib
import errno
import json
import mmap
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.mount.tools import error_of, sh
from tests.support import eventually, put


def mount_patched(mount, patch):
    """Mount with some lines of Python run in the daemon first."""
    program = f"{patch}\nfrom remefs.cli import main\nraise SystemExit(main())"
    words = ["mount", mount.source, mount.point, "-o", mount.options]
    subprocess.run([sys.executable, "-c", program, *words], check=True, timeout=60)
    return mount


def test_a_note_with_broken_frontmatter_is_found_unchanged_and_named_in_status(mount):
    text = "---\ntitle: a: b: [\n---\nThe walrus sleeps.\n"
    put(mount.point, "zoo.md", text)
    assert [(hit["path"], hit["end_line"]) for hit in mount.hits("walrus")] == [("zoo.md", 4)]
    [problem] = mount.status()["problems"]
    assert problem["path"] == "zoo.md" and "frontmatter" in problem["cause"]
    assert "zoo.md" in (mount / "view/status.md").read_text()
    assert (mount.source / "zoo.md").read_text() == text


def test_two_character_words_are_found_in_chinese_japanese_and_korean(mount):
    notes = {"zh.md": "周五部署新的网关", "ja.md": "明日は東京で会議があります", "ko.md": "금요일에서버를배포합니다"}
    for path, text in notes.items():
        put(mount.point, path, text)
    words = {"部署": "zh.md", "网关": "zh.md", "東京": "ja.md", "会議": "ja.md", "서버": "ko.md", "배포": "ko.md"}
    assert {word: mount.found(word) for word in words} == {word: [path] for word, path in words.items()}


def test_no_question_is_an_error_however_odd_or_long(mount):
    put(mount.point, "n.md", "Mira is on-call for v2.1 of the C++ gateway, at 100%. 周五部署新的网关\n")
    for question in ("who's on-call, v2.1?", "C++", "100%", "部署网关新" * 60, "gateway " * 120, "client/gateway"):
        assert mount.found(question) == ["n.md"], question
    for question in ("a:b", '"', "NOT", "*", "the of and", "(", "\\", "a\nb", os.fsdecode(b"\xff\xfe")):
        reply = mount.reply(question)
        assert "Nothing found" in reply or "n.md#L1" in reply, (question, reply)
        assert mount.found(question) in ([], ["n.md"])
    assert "the question is empty" in mount.reply(" ")


def by_mmap(reply, _):
    with reply.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        return mapped[:].decode()


def by_shell(script):
    return lambda reply, copy: sh(script, reply.parent, env={"REPLY_NAME": reply.name, "COPY": str(copy)})


READERS = {
    "read": lambda reply, _: reply.read_text(),
    "cat": by_shell('cat "$REPLY_NAME"'),
    "cp": by_shell('cp -f "$REPLY_NAME" "$COPY"; cat "$COPY"'),
    "tar": by_shell('tar c "$REPLY_NAME" | tar xO'),
    "copyfile": lambda reply, copy: shutil.copyfile(reply, copy).read_text(),
    "mmap": by_mmap,
}


def flock(mount):
    for n in range(40):
        put(mount.source, f"{n}.md", f"Heron {n} stood by the {'long ' * n}river.\n")
    return mount / "search/heron river.json"


@contextlib.contextmanager
def busy_writer(mount):
    script = 'while :; do echo "heron river $(seq -s " " $((RANDOM % 40)))" > busy.md; done'
    with subprocess.Popen(["bash", "-c", script], cwd=mount.point) as writer:
        try:
            eventually((mount.source / "busy.md").exists)
            yield
        finally:
            writer.terminate()


def test_every_reader_gets_the_same_whole_reply(mount, tmp_path):
    reply = flock(mount)
    mount.run("wait")  # The last hits may change when new notes move from memory to the index on disk.
    texts = {name: read(reply, tmp_path / name) for name, read in READERS.items()}
    assert texts == dict.fromkeys(READERS, texts["read"])
    assert reply.stat().st_size == len(texts["read"].encode()) > 4096
    assert len(json.loads(texts["read"])["hits"]) > 20


def test_every_reader_gets_a_whole_reply_while_notes_are_written(mount, tmp_path):
    reply = flock(mount)
    with busy_writer(mount):
        for name, read in list(READERS.items()) * 10:
            assert json.loads(read(reply, tmp_path / name))["hits"], name


@pytest.mark.parametrize("writing", [False, True])
def test_readers_of_one_reply_do_not_disturb_each_other(mount, tmp_path, writing):
    reply = flock(mount)

    def read_often(name):
        return all(json.loads(READERS[name](reply, tmp_path / name))["hits"] for _ in range(20))

    with busy_writer(mount) if writing else contextlib.nullcontext(), ThreadPoolExecutor(len(READERS)) as pool:
        assert all(pool.map(read_often, READERS))


def test_an_open_reply_never_changes_and_the_next_reader_gets_a_new_one(mount):
    put(mount.point, "a.md", "A heron.\n")
    first = mount.reply("heron")
    with open(mount / "search/heron.md", "rb", buffering=0) as held:
        start = held.read(5)
        put(mount.source, "b.md", "Another heron.\n")
        assert "Another heron." in mount.reply("heron")
        assert (start + held.read()).decode() == first
        assert os.fstat(held.fileno()).st_size == len(first.encode())


def test_a_reply_that_was_only_looked_at_is_not_served_after_an_edit_in_the_source(mount):
    for n in range(10):
        (mount / f"search/code{n}.md").stat()
        put(mount.source, "n.md", f"Parcel code{n}.\n")
        assert f"Parcel code{n}." in mount.reply(f"code{n}")


def test_walking_the_mount_runs_no_search(mounts, tmp_path):
    asked = tmp_path / "asked"
    patch = f"""
from remefs.api.request import Request
search = Request.search
def logged(self, text, *more, **named):
    with open({str(asked)!r}, "a") as log:
        print(text, file=log)
    return search(self, text, *more, **named)
Request.search = logged
"""
    mount = mount_patched(mounts(), patch)
    put(mount.point, "n.md", "A heron.\n")
    assert mount.found("heron") == ["n.md"]
    script = "grep -rl heron; rg -l heron .; find . -name '*heron*'; find search -mindepth 1; ls -lR >/dev/null"
    assert sh(script, mount.point) == "n.md\n./n.md\n"
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "README.md", ".git", ".claude/settings.json", "k=1/CLAUDE.md"):
        assert error_of(os.stat, mount / "search" / name) == errno.ENOENT
    assert asked.read_text() == "heron\n"


def test_eight_searches_run_at_once_and_real_files_do_not_wait_for_them(mounts, tmp_path):
    patch = f"""
import pathlib, threading, time
from remefs.api.request import Request
folder, search = pathlib.Path({str(tmp_path)!r}), Request.search
together = threading.Barrier(8, (folder / "all eight").touch, timeout=60)
def held(*arguments, **named):
    together.wait()
    while not (folder / "go").exists():
        time.sleep(0.01)
    return search(*arguments, **named)
Request.search = held
"""
    mount = mount_patched(mounts(), patch)
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(mount.reply, [f"heron {n}" for n in range(8)])
        try:
            eventually((tmp_path / "all eight").exists)
            assert put(mount.point, "daily/n.md", "A heron.\n").read_text() == "A heron.\n"
            assert "n.md" in os.listdir(mount / "daily")
        finally:
            (tmp_path / "go").touch()
        assert all("A heron." in reply for reply in replies)


def test_an_indexer_that_fails_shows_in_status_and_recovers(mounts, tmp_path):
    fault = put(tmp_path, "fault", "")
    patch = f"""
import logging, os
from remefs.index.indexer import Indexer
logging.disable()
work = Indexer._work
def failing(self):
    if os.path.exists({str(fault)!r}):
        raise ZeroDivisionError("a planted fault")
    work(self)
Indexer._work = failing
"""
    mount = mount_patched(mounts(), patch)
    eventually(lambda: "a planted fault" in (mount / "view/status.md").read_text())
    put(mount.point, "n.md", "A heron.\n")
    fault.unlink()
    eventually(lambda: not mount.status()["warnings"])
    assert mount.found("heron") == ["n.md"]


def test_virtual_files_cannot_be_changed(mount):
    for path in ("HELP.md", "search/heron.md", "view/status.md", "metadata/index.json"):
        assert error_of((mount / path).write_text, "x") == errno.EACCES
        assert error_of(os.unlink, mount / path) == errno.EACCES
        assert error_of(os.rename, mount / path, mount / "mine.md") == errno.EACCES


def test_real_files_win_over_virtual_ones(mounts):
    mount = mounts()
    real = ("HELP.md", "search/mine.md", "view/status.md", "view/mine.md")
    for path in real:
        put(mount.source, path, f"A heron in {path}\n")
    mount.mount()
    assert [(mount / path).read_text() for path in real] == [f"A heron in {path}\n" for path in real]
    assert os.listdir(mount.point).count("HELP.md") == 1
    assert os.listdir(mount / "search") == ["mine.md"]
    assert set(mount.found("heron")) == set(real)
    assert mount.status()["notes"] == 4


def test_a_real_file_takes_a_virtual_ones_place_and_gives_it_back(mount):
    help_text = (mount / "HELP.md").read_text()
    assert mount.found("heron") == []
    for path in ("HELP.md", "search/mine.md"):
        put(mount.source, path, "Mine.\n")
        eventually(lambda path=path: (mount / path).read_text() == "Mine.\n")
    (mount / "HELP.md").unlink()
    assert (mount / "HELP.md").read_text() == help_text


def test_thousands_of_different_questions_do_not_grow_the_daemon(mounts):
    mount = mounts().mount("embeddings=off,experience=off")  # The log's buffer is bounded, but as large as a leak.
    put(mount.point, "n.md", "A heron. " * 100)
    statm = Path(f"/proc/{mount.status()['pid']}/statm")

    def resident_after(numbers):
        for n in numbers:
            digits = " ".join(str(n))  # New words would fill the tokenizer's cache, which has a limit of its own.
            assert "A heron." in mount.reply(f"heron {digits} {'x' * 900}", *([digits] if n % 2 else []))
        return int(statm.read_text().split()[1]) * mmap.PAGESIZE

    warm = resident_after(range(1750))  # Memory rises in steps over the first 1,500 questions, and then levels off.
    assert resident_after(range(1750, 3750)) - warm < 1 << 20
