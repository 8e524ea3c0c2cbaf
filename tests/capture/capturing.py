"""Put chats into a vault, and read the cards that come of them."""

import json
import re

from remefs.sync.replica import SyncOptions
from tests.support import eventually, put

CHAT = "session/chat.jsonl"
LEASE = "I signed the lease yesterday."
TEA = "I prefer oolong tea without sugar."
PASSPORT = "I need to renew my passport next Monday."


def said(text, speaker="Ana", at="2024-03-10T09:00:00", **more):
    role = {"role": speaker} if speaker in ("user", "assistant", "system") else {"role": "user", "name": speaker}
    return role | {"content": text} | ({"timestamp": at} if at else {}) | more


def lines(*turns):
    return "".join(json.dumps(said(turn) if isinstance(turn, str) else turn) + "\n" for turn in turns)


def statements(root):
    """The words of every statement on a card."""
    texts = (file.read_text() for file in sorted(root.glob("daily/*/*.md")))
    return sorted(found for text in texts for found in re.findall(r"(?m)^- (?:\[.\] )?(.*?) #[a-z-]+ \[", text))


class Harness:
    """A service, and what a test does with it."""

    def __init__(self, service):
        self.service, self.root = service, service.home.root

    def put(self, path, content):
        return put(self.root, path, content)

    def read(self, path):
        return (self.root / path).read_text()

    def add(self, *turns, path=CHAT):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / path).open("a") as file:
            file.write(lines(*turns))
        return self

    def capture(self, redo=False):
        eventually(lambda: self.service.progress().keywords_idle)
        self.service.capture_worker.now(redo=redo)
        return self

    def sync(self):
        self.service.sync(SyncOptions(thorough=True))

    @property
    def cards(self):
        return {str(file.relative_to(self.root)): file.read_text() for file in sorted(self.root.glob("daily/*/*.md"))}

    @property
    def statements(self):
        return statements(self.root)

    @property
    def pending(self):
        return self.service.capture_worker.pending()[0]
