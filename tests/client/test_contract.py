"""Every kind of source behaves the same."""

import asyncio
import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
import trio

from remefs import AsyncMemory, Memory, NotAllowed, NotFound, RemefsError
from tests.serve.serving import served
from tests.support import put


@pytest.fixture(params=["folder", "light", pytest.param("bucket", marks=pytest.mark.s3), "url"])
def reopen(request, tmp_path):
    """Opens the same vault each time; a bucket, as another machine would."""
    root, opened = tmp_path / "vault", []
    with contextlib.ExitStack() as stack:
        source, options = root, {"embeddings": "off"}
        if request.param == "light":
            put(root, "MEMORY.md", "# Memory\n")
        elif request.param == "bucket":
            source = request.getfixturevalue("s3_bucket").url
        elif request.param == "url":
            root.mkdir()
            server = stack.enter_context(served("--vault", root, "-o", "embeddings=off"))
            source, options = f"{server.url}/#token={server.token}", {}

        def open_memory():
            place = {"workdir": tmp_path / f"machine{len(opened)}"} if request.param == "bucket" else {}
            opened.append(stack.enter_context(Memory.open(source, **options, **place)))
            return opened[-1]

        open_memory.lasting = "MEMORY.md" if request.param == "light" else "digest/personal/preferences.md"
        yield open_memory


@pytest.mark.slow
def test_the_contract(reopen):
    memory = reopen()
    assert not memory.query_memory("refunds") and memory.context("refunds") == ""
    written = memory.write_memory("Refunds are collected from the door.")
    (hit,) = memory.query_memory("how do we collect refunds?")
    assert (hit.path, hit.start_line, hit.date) == (written.path, written.start_line, date.today())
    assert memory.read(hit.path, hit.start_line, hit.end_line) == "- Refunds are collected from the door.\n"

    memory.feedback(hit, good=True)
    with pytest.raises(RemefsError):
        memory.feedback(hit, good=True, query="what nobody asked")

    chat = [{"role": "user", "content": "我喜欢喝乌龙茶。"}, {"role": "assistant", "content": "好的。"}]
    assert memory.write_memory(chat, session="ana/tea").end_line == 2
    assert memory.query_memory("乌龙茶", folders="session")[0].path == "session/ana/tea.jsonl"
    assert memory.window("ana/tea", recall=False).messages == chat
    assert "added 2" in memory.compact_memory() and "乌龙茶" in memory.read(reopen.lasting)
    assert "Nothing new" in memory.compact_memory()

    assert not memory.limited(["session"]).query_memory("refunds")
    for kind, wrong in (
        (NotAllowed, lambda: memory.limited(write=False).limited(write=True).write_memory("No.")),
        (NotAllowed, lambda: memory.write_memory("No.", path="../outside.md")),
        (NotFound, lambda: memory.read(".remefs/local/format")),
        (RemefsError, lambda: memory.write_memory(" ")),
        (RemefsError, lambda: memory.write_memory([{"content": "No role."}])),
        (RemefsError, lambda: memory.query_memory("tea", since="soon")),
    ):
        with pytest.raises(kind):
            wrong()

    with ThreadPoolExecutor(4) as pool:
        lines = list(pool.map(lambda n: memory.write_memory(f"Parcel {n} left.").start_line, range(12)))
    assert len(set(lines)) == 12

    async def use(word):
        waiting = AsyncMemory(memory)
        await waiting.write_memory(f"The {word} is on the shelf.")
        return (await waiting.query_memory(word, k=1))[0].text

    assert "kettle" in asyncio.run(use("kettle")) and "ladle" in trio.run(use, "ladle")
    memory.close()
    assert "ladle" in str(reopen().query_memory("ladle"))


def test_a_wrong_source_or_setting_is_named(tmp_path):
    for source, more, words in (
        (put(tmp_path, "file", "text"), {}, "cannot use"),
        ("s3:/team", {}, "neither a folder"),
        ("http://127.0.0.1:1", {}, "needs a token"),
        ("http://127.0.0.1:99999/#token=secret", {}, "cannot call http://127.0.0.1:99999/: "),
        ("http://127.0.0.1:99999", {"token": "secret"}, "cannot call"),
        (tmp_path / "vault", {"embedings": "off"}, "did you mean 'embeddings'"),
    ):
        with pytest.raises(RemefsError, match=words):
            Memory.open(source, **more)


@pytest.mark.slow
def test_a_program_needs_no_fuse_and_need_not_close(tmp_path):
    program = (
        "import sys; sys.modules['pyfuse3'] = None; from remefs import Memory;"
        "memory = Memory.open(sys.argv[1]); memory.write_memory('The heron is grey.');"
        "print(memory.query_memory('heron'))"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "new"], capture_output=True, text=True, timeout=90)
    assert (done.returncode, done.stderr) == (0, "") and "The heron is grey." in done.stdout
