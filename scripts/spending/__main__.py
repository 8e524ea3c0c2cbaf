"""Capture a folder of JSONL chats with a scripted model, dream, and count the tokens both ways."""

import argparse
import contextlib
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import tokenizers

from remefs.app.wiring import App
from remefs.models.files import model_file
from remefs.rpc.wire import OWN
from remefs.vault.home import Home
from spending.model import reply
from tests.chat import ChatServer, scripted_agent

parser = argparse.ArgumentParser(prog="scripts/tokens", description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--service", action="store_true", help="as with LLM_MODEL, and not with an agent")
parser.add_argument("--dreams", type=int, default=4, help="the chats come in so many parts, each with its dream")
parser.add_argument("--tokenizer", default="openai-community/gpt2")
given = parser.parse_args()
if not (chats := sorted(given.folder.rglob("*.jsonl"))):
    parser.error(f"{given.folder} holds no .jsonl file")
tokenizer = tokenizers.Tokenizer.from_file(str(model_file(given.tokenizer, ["tokenizer.json"], True))).compile()
counts = Counter[str]()


def count(text: str) -> int:
    return len(tokenizer.encode(text).ids)


def counted(request: dict[str, Any]) -> str:
    answer, sent = reply(request), "\n".join(message["content"] for message in request["messages"])
    stage = "dream" if "New statements:" in sent else "capture"
    schema = json.dumps(request["response_format"]) if "response_format" in request else ""
    counts.update({f"{stage} in": count(sent + schema), f"{stage} out": count(answer), "calls": 1})
    return answer


with tempfile.TemporaryDirectory() as scratch, contextlib.closing(ChatServer()) as server:
    server.script = counted
    for name in [name for name in os.environ if name.startswith(("LLM_", "EMBEDDING_", "RERANK_", "XDG_"))]:
        del os.environ[name]
    os.environ |= scripted_agent(server, Path(scratch)) | (server.environment if given.service else {})
    (home := Home(Path(scratch, "vault"), create=True)).acquire()
    (home.root / "session").mkdir()
    settings = {"embeddings": "off", "capture": "manual", "dream": "off", "daily_tokens": "1e9", "chat": "claude-code"}
    with contextlib.closing(App(home, settings)) as app:
        step, statements = -(-len(chats) // max(1, given.dreams)), 0
        for at in range(0, len(chats), step):
            for n, chat in enumerate(chats[at : at + step], at):
                (home.root / f"session/{n:05}.jsonl").write_bytes(chat.read_bytes())
            app.vault.watcher.drain()
            app.engine.wait_idle(None)
            statements += app.capture_worker.now(redo=False).statements
            app.vault.watcher.drain()
            app.engine.wait_idle(None)
            app.dream_runner.dream(OWN.by)
said = sum(count(json.loads(line)["content"]) for chat in chats for line in chat.read_text("utf-8").split("\n") if line)
print(f"{len(chats)} chats of {said:,} tokens in all; {counts.pop('calls')} calls; {statements} statements")
for name, tokens in [*sorted(counts.items()), ("all", counts.total())]:
    print(f"{name:12}{tokens / said:5.2f}")
