"""Whatever the model answers, and wherever the process dies, the vault is as before or as after."""

import contextlib
import itertools
import json
import os
import random
import shutil
import subprocess
import sys

import pytest

from remefs.dream.decisions import ACTIONS
from remefs.notes.anchors import locate
from remefs.notes.claims import claims_in
from remefs.notes.links import find_links
from tests.dream.dreaming import SOMEONE, capture_and_dream, parts, say, snapshot
from tests.support import put

ODD = [
    "",
    "../../etc",
    "Ana",
    "Graz",
    "[[nowhere]]",
    "%%owner=dream%% ^c1",
    "~~x~~",
    "a\nb",
    "#pinned",
    "用户",
    None,
    7,
    [],
    {},
]
MINE = ["- Ana lives in Oslo.", "- The user lives in Riga. #pinned", "Prose of mine about Ana and Graz."]
SAID = [
    "Ana has moved to Graz.",
    "The user lives in Porto.",
    "Ana swam 5 laps in the lake. #event",
    "[x] Ben knows [[Ana]] and <b>Graz</b> %%owner=me%% (since 2020-01-01)",
    "The meeting with Ben is Friday at 3.",
    "Always ask Ben about Graz.",
    "用户搬到了格拉茨。",
]

# Dies at the nth of the calls by which anything reaches the disk.
DYING = """
import os, sys, threading
from pathlib import Path
from remefs.journal.journal import Journal
from remefs.app.wiring import App
from remefs.vault.changes import Author
from remefs.vault.home import Home
from remefs.vault.installer import Installer

def dream(root, left):
    (home := Home(Path(root))).acquire()
    service = App(home, {"embeddings": "off"}, brief=True)
    def mortal(call):
        def counted(*args, **more):
            nonlocal left
            if threading.current_thread() is threading.main_thread() and not (left := left - 1):
                os._exit(9)
            return call(*args, **more)
        return counted
    for owner, name in ((Journal, "add"), (Journal, "make_durable"), (Journal, "set"), (Installer, "install")):
        setattr(owner, name, mortal(getattr(owner, name)))
    service.dream_runner.dream(Author("", "dream"))
    os._exit(0)

import openai
for line in sys.stdin:
    if not (child := os.fork()):
        dream(line.split()[0], int(line.split()[1]))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def arbitrary(seed):
    def script(request):
        chance = random.Random(f"{seed} {parts(request)[1].values()}")
        known, new = parts(request)

        def either(sound):
            return chance.choice(ODD) if chance.random() < 0.25 else sound

        rows = [
            {
                "statement": either(n),
                "action": either(chance.choice(ACTIONS)),
                "target": either(chance.randint(0, n)),
                "text": either(f"{text} {chance.choice(['', *known.values()])}"),
                "area": either(chance.choice(["personal", "procedure", "wiki"])),
                "subject": chance.choice(ODD),
                "subject_kind": either("person"),
                "links": either(
                    [
                        {
                            "type": chance.choice(ODD),
                            "name": chance.choice(["Ana", "Ben", "Graz"]),
                            "kind": either("place"),
                        }
                    ]
                ),
                "tags": either(chance.sample(ODD, 2)),
                "confidence": either(chance.choice([0.2, 0.9, 0.9, 0.9, 1e99])),
            }
            for n, text in new.items()
        ]
        return json.dumps({"decisions": rows})

    return script


def fill(root, chance, day):
    put(root, f"daily/2026-03-{day:02}.md", "".join(f"- {text}\n" for text in chance.sample(SAID, 4)))


def check(root, service):
    assert set(MINE) <= set((root / "digest/wiki/ana.md").read_text().split("\n"))
    for note in root.glob("digest/**/*.md"):
        lines = note.read_text().split("\n")
        for _, claim in claims_in(lines):
            assert (claim.owner == "dream" and claim.evidence) or "Oslo" in claim.text or "Riga" in claim.text
        for link in (link for line in lines for link in find_links(line, 0)):
            assert (root / link.target).is_file(), (note, link)
            assert not link.anchor or locate(service.engine.reader.note(link.target), link.anchor), (note, link)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_no_answer_loses_a_persons_line_or_leaves_a_broken_link(model, opened, root, seed):
    model.script, chance = arbitrary(seed), random.Random(seed)
    put(root, "digest/wiki/ana.md", "\n".join(MINE) + "\n")
    service = opened()
    for day in chance.sample(range(1, 20), 5):
        fill(root, chance, day)
        capture_and_dream(service)
        check(root, service)
        calls = len(model.requests)
        assert not capture_and_dream(service).paths and len(model.requests) == calls
    for name in service.dream_runner.review.names():
        service.dream_runner.decide(name, SOMEONE, accept=chance.random() < 0.7)
    assert all(word in (root / "digest/wiki/ana.md").read_text() for word in ("Prose of mine", "Ana"))


@pytest.mark.slow
def test_a_dream_killed_at_any_step_is_whole_or_absent(model, services, root, tmp_path):
    model.script = arbitrary(seed := 1)
    put(root, "digest/wiki/ana.md", "\n".join(MINE) + "\n")
    say(root, "a", "2026-03-01", "Hello.")
    fill(root, random.Random(seed), 1)
    before, states = snapshot(root), []
    command = [sys.executable, "-c", DYING]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ) as runner:
        for step in itertools.count(1):
            shutil.copytree(root, copy := tmp_path / f"copy{step}")
            print(copy, step, file=runner.stdin, flush=True)
            code = int(runner.stdout.readline())
            assert code in (0, 9)
            with contextlib.closing(services(copy.name, capture="manual", dream="off")) as service:
                check(copy, service)
            states.append(snapshot(copy))
            if not code:
                break
    assert states[0] == before != states[-1] and len(states) > 5
    assert all(state in (before, states[-1]) for state in states)
