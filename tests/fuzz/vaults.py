"""Targets that put a text into a real vault, and then use the vault."""

import contextlib
import itertools
import json
import logging
import tempfile
import time
from pathlib import Path
from unittest import mock

from remefs.agents.adapters import parse_event
from remefs.agents.hook import Hook
from remefs.config.settings import CONFIG_FILE, load_settings
from remefs.dream.proposals import path_of
from remefs.errors import RemefsError
from remefs.experience.cases import read_cases
from remefs.rpc.owner import Owner
from remefs.vault.access import Access
from remefs.vault.changes import Author
from remefs.vault.home import Home
from remefs.views.nodes import Page
from tests.fuzz import samples
from tests.fuzz.texts import as_bytes
from tests.opened import OpenVault
from tests.support import put

_BY = Author("ana", "fuzz")
_OPTIONS = {"embeddings": "off", "capture": "manual", "dream": "off"}
_COMMON = {
    "session_id": "s1",
    "cwd": "/code/shop",
    "source": "compact",
    "prompt": "tea?",
    "last_assistant_message": "a",
}
HOOK_EVENTS = [json.dumps(_COMMON | {"hook_event_name": name}) for name in ("SessionStart", "UserPromptSubmit", "Stop")]


class Vault(logging.Handler):
    """It also hears the faults that threads log and carry on from."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self._stack, self._numbers, self.faults = contextlib.ExitStack(), itertools.count(), []
        self._scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="remefs-fuzz-")))
        self._root = self._scratch / "vault"
        put(self._root, "digest/wiki/tea.md", samples.NOTES[0])
        put(self._root, "session/a.jsonl", samples.TRANSCRIPTS[-1])
        logging.getLogger("remefs").addHandler(self)
        self._stack.callback(logging.getLogger("remefs").removeHandler, self)
        self._home = Home(self._root)
        self._home.acquire()
        with mock.patch("remefs.rpc.owner.App", OpenVault):
            self._service = self._stack.enter_context(contextlib.closing(Owner(self._home, _OPTIONS))).app
        self._tree = self._service.tree
        self._settle()

    def emit(self, record):
        self.faults.append(record.exc_info[1] if record.exc_info else AssertionError(record.getMessage()))

    def end(self):
        self._stack.close()

    def settings(self, text):
        file = put(self._scratch, CONFIG_FILE, as_bytes(text))
        try:
            load_settings(self._scratch, {})
        except RemefsError as error:
            assert str(error).startswith(str(file)), error

    def questions(self, text):
        assert all(case.question.strip() for case in read_cases(put(self._scratch, "set.jsonl", as_bytes(text))))

    def paths(self, text):
        """As the kernel hands them over: no empty name, no dots alone, no NUL, and no name over 1,024 bytes."""
        names = as_bytes(text).replace(b"\0", b"").split(b"/")
        path = b"/".join(name[:1024] for name in names if name not in (b"", b".", b".."))[:4095]
        with contextlib.suppress(OSError):
            node = self._tree.find(path.decode(errors="surrogateescape"))
            page = node.read() if isinstance(node, Page) else node and node.names()
            if path.startswith(b"search/") and path.endswith(b".json") and isinstance(node, Page):
                assert "hits" in json.loads(page)

    def hooks(self, text):
        try:
            event = dict(json.loads(text))
        except (ValueError, TypeError, RecursionError):
            return
        # Whatever the event says, only a file of this vault's scratch folder is read.
        event["transcript_path"] = str(put(self._scratch, "hooked.jsonl", samples.TRANSCRIPTS[0]))
        if answer := Hook(self._home, *parse_event(event), [], ["-c", ""]).answer():
            assert json.loads(answer)["hookSpecificOutput"]["additionalContext"]

    def recordings(self, text):
        file = put(self._scratch, "hooked.jsonl", as_bytes(text))
        event = {"hook_event_name": "Stop", "session_id": "s2", "transcript_path": str(file)}
        Hook(self._home, *parse_event(event | {"last_assistant_message": "Noted."}), [], ["-c", ""]).answer()
        (self._root / "session/claude_code/s2.jsonl").unlink(missing_ok=True)

    def sources(self, text):
        self._night(f"session/{next(self._numbers)}.jsonl", text)

    def cards(self, text):
        self._night(f"daily/2024-03-09/{next(self._numbers)}.md", text)

    def digests(self, text):
        self._night("digest/personal/about.md", text)

    def reviews(self, text):
        file = put(self._root, path_of(name := "r0123456789ab"), as_bytes(text))
        try:
            self._call("reviews")
            self._service.dream_runner.decide(name, _BY, accept=True)
        finally:
            file.unlink(missing_ok=True)

    def _night(self, path, text):
        file = put(self._root, path, as_bytes(text))
        self._call("search", query="where do I live?")
        self._call("compact")
        for view in ("profile.md", "proactive.md", "pending.md", "context/tea.md"):
            self._tree.find(f"view/{view}").read()
        assert path.startswith("digest/") or file.read_bytes() == as_bytes(text)
        file.unlink()

    def _call(self, name, **arguments):
        try:
            json.dumps(self._service.call_as(_BY, Access(), name, arguments), default=str)
        except RemefsError as error:
            raise AssertionError(f"one bad file stopped {name}: {error}") from error

    def _settle(self):
        while not self._service.progress().idle:
            time.sleep(0.01)
