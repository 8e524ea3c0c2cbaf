"""The manual's `sh` and `python` examples run, page by page, in a home that has the files that they name.

The tutorial also prints what it shows, and every link between pages resolves.
"""

import contextlib
import functools
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from tests.chat import ChatServer
from tests.dream.dreaming import say
from tests.notes.papers import pdf
from tests.support import REMEFS, Mount, put

ROOT = Path(__file__).parent.parent
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = (*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")))
QUESTION = json.dumps({"question": "what tea does Ana like?", "evidence": ["oolong"]}) + "\n"


def blocks(page, language):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())
    return [block for block in found if not block.startswith("scripts/")]  # test_install.py runs the first lines.


def pages(language):
    manual = (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    return [pytest.param(p, id=p.stem) for p in manual if p != TUTORIAL and blocks(p, language)]


@pytest.fixture
def home(tmp_path):
    vault = tmp_path / "memory"
    put(vault, ".remefs/config.toml", 'embeddings = "off"\n[presets.billing]\nfolders = ["digest"]\n')
    put(vault, "digest/wiki/tea.md", "- Ana likes oolong. #billing\n")
    put(vault, "resource/handbook.md", "# Handbook\n\nRefunds are collected from the door, at Rua das Flores.\n")
    say(vault, "2026-03-10", "2026-03-10", "I live in Porto.")
    say(vault, "chat", "2026-03-12", "I have moved to Graz.")
    return tmp_path


def run(command, home, cwd, **more):
    with contextlib.closing(ChatServer()) as chat:
        chat.script = lambda request: "Noted." if "response_format" not in request else '{"cards": [], "decisions": []}'
        env = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "CLAUDE_"))}
        env |= {"HOME": str(home), "PATH": f"{Path(REMEFS).parent}:{env['PATH']}", "REMEFS_VAULT": str(home / "memory")}
        env |= {"OPENAI_BASE_URL": chat.environment["LLM_BASE_URL"], "OPENAI_API_KEY": "made-up"}
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=100, **more)
    assert done.returncode == 0 and not re.search("Bad (search|request)|Traceback", done.stdout + done.stderr), done
    return done.stdout, chat


@pytest.mark.parametrize("page", pages("python"))
@pytest.mark.slow
def test_the_python_examples_run(page, home):
    run([sys.executable, "-c", "\n".join(blocks(page, "python"))], home, home)


@pytest.mark.slow
def test_the_chat_example_remembers_from_one_run_to_the_next(home):
    command = [sys.executable, ROOT / "examples/chat.py", home / "memory", "any-model"]
    assert run(command, home, home, input="My locker code is 4417.\n")[0] == "Noted.\n"
    assert "4417" in run(command, home, home, input="What is my locker code?\n")[1].heard


@pytest.mark.parametrize("page", pages("sh"))
def test_the_shell_examples_run(page, home, mounts):
    mounts().point = home / "mnt"  # So that it is unmounted afterwards.
    mount = Mount(home / "memory", home / "mnt").mount()
    for name in ("my-questions.jsonl", "path/to/set/questions.jsonl"):
        put(mount.point, name, QUESTION)
    put(mount.point, "path/to/set/vault/tea.md", "Ana likes oolong.\n")
    put(mount.point, "contract.pdf", pdf(["The rent is due monthly."]))
    put(
        mount.point,
        "transcript.jsonl",
        say(home / ".claude/projects", "a", "2026-03-01", "We deploy daily.").read_text(),
    )
    script = "\n".join(blocks(page, "sh"))
    # A reader has an id and a past of their own, and answers at a terminal.
    script = re.sub(r"\br[0-9a-f]{12}\b", "$(remefs dream >/dev/null; remefs review | head -c 13)", script)
    script = re.sub(r"view/at/[^/]+/", "view/at/0s/", script).replace("remefs erase", "remefs erase --yes")
    run(["bash", "-euc", f"remefs capture; {script}"], home, mount.point, stdin=subprocess.DEVNULL)


def test_the_tutorial_prints_what_it_shows(tmp_path, mounts):
    def without_ids(text):
        return re.sub(r"made=[\d-]+|undo [0-9a-f]+", "", text)

    mounts("tutorial")  # So that it is unmounted afterwards.
    fences = [token for token in MarkdownIt().parse(TUTORIAL.read_text()) if token.type == "fence"]
    script = "".join(fence.content for fence in fences if fence.info == "sh")
    shown = "".join(fence.content for fence in fences if fence.info == "text")
    printed, _ = run(["bash", "-euc", f"export LC_COLLATE=C; {script}"], tmp_path, tmp_path, stdin=subprocess.DEVNULL)
    assert without_ids(printed) == without_ids(shown)


def rendered(page):
    return BeautifulSoup(MarkdownIt().enable("table").render(page.read_text()), "html.parser")


@functools.cache
def anchors(page):
    """As GitHub makes them: a repeated heading gets a number."""
    seen, found = Counter(), set()
    for heading in rendered(page).select("h1, h2, h3, h4, h5, h6"):
        name = re.sub(r"[^\w -]", "", heading.get_text().lower()).replace(" ", "-")
        found.add(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return found


def broken_links(page):
    for tag in rendered(page).select("[href], [src], [srcset]"):
        link = urlsplit(tag.get("href") or tag.get("src") or tag["srcset"])
        if link.scheme:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        if not target.exists() or (link.fragment and unquote(link.fragment) not in anchors(target)):
            yield link.geturl()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
@pytest.mark.slow
def test_every_relative_link_and_anchor_resolves(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_picture_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `view/control` file\n\n```sh\n# comment\n```\n\n"
        "[a](a.md#the-viewcontrol-file) [b](b.md) [c](#comment) `[d](d.md)` <img src='e.png'>\n"
    )
    assert list(broken_links(page)) == ["b.md", "#comment", "e.png"]
