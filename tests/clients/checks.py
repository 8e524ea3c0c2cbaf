"""What a user does with each client, step by step. All the clients share one HOME, one repository and one vault."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.clients import sandbox
from tests.clients.codex_trust import trust_of_hooks
from tests.clients.makers import CLIENTS, PORT
from tests.clients.model import Model, calling
from tests.support import eventually, put

HOME = Path.home()
VAULT = HOME / "remefs-vault"
REPLY = "Understood, marmalade."


class Story(NamedTuple):
    """Each client has its own, so that none passes on another's work."""

    choice: str
    subject: str
    bird: str

    @property
    def decision(self):
        return f"We decided to use {self.choice} for the {self.subject} service."

    @property
    def question(self):
        return f"What did we decide to use for the {self.subject} service?"


STORIES = {
    "claude-code": Story("CockroachDB", "billing", "heron"),
    "codex": Story("RabbitMQ", "shipping", "plover"),
    "gemini": Story("Memcached", "catalogue", "kestrel"),
    "opencode": Story("ClickHouse", "reporting", "avocet"),
}
ONLY_TALK = {"message_user", "request_user_input"}  # Codex keeps one of these, and nobody is listening.
SHELLS = {"claude-code": ("Bash", "command"), "codex": ("exec_command", "cmd")}


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, f"{command} failed: {done.stdout}{done.stderr}"
    return done.stdout


def remefs(*words):
    return run("remefs", *words, "--vault", VAULT)


def texts(pattern, folder=VAULT):
    return {file: file.read_text() for file in folder.glob(pattern) if file.is_file()}


def transcripts(client):
    return texts(f"**/session/{client.name.replace('-', '_')}/*.jsonl")


def settings():
    """Every file that the clients' makers or remefs could take as settings."""
    patterns = (".claude/settings*", ".claude/skills/**/*", ".codex/*.toml", ".codex/hooks.json")
    patterns += (".gemini/settings.json", ".config/opencode/*.json*", ".config/opencode/plugins/*")
    return {file: text for pattern in patterns for file, text in texts(pattern, HOME).items()}


class Steps:
    def __init__(self, clients, model):
        self.clients, self.model = clients, model
        run("git", "init", "-q")
        self.before, self.trust = settings(), ""
        self.connected = run("remefs", "connect", "--yes", "--trust", "-o", "embeddings=off")

    def ask(self, client, prompt, script=lambda request: REPLY, flags=()):
        """One session. It gives the requests of its main thread, which are those that offer tools."""
        self.model.script, self.model.requests = script, []
        assert REPLY in run(client.program, *flags, *client.asking, prompt), "the reply was not printed"
        return [request for request in self.model.requests if request.tools]

    def use_tool(self, client, ending, arguments, flags=()):
        """What the model is told of the call."""
        requests = self.ask(client, "Carry on.", calling(ending, arguments, REPLY), flags)
        assert len(requests) == 2, f"no tool ends in {ending}: {list(requests[0].tools)}"
        return requests[1].since(requests[0])

    def connect(self, client):
        assert f"{client.name}: Connected" in self.connected, self.connected
        if client.name == "codex":
            self.ask(client, "Hello.")
            assert not transcripts(client), "Codex ran hooks that are not trusted"
            assert "/hooks" in self.doctor(client), self.doctor(client)
            self.trust, config = trust_of_hooks(), HOME / ".codex/config.toml"
            config.write_text(config.read_text() + self.trust)

    def doctor(self, client):
        lines = subprocess.run(["remefs", "doctor"], capture_output=True, text=True, timeout=90).stdout.splitlines()
        return "\n".join(line for line in lines if line[5:].startswith(client.name))

    def record(self, client):
        decision = STORIES[client.name].decision
        self.ask(client, decision)
        (copy,) = eventually(lambda: [text for text in transcripts(client).values() if REPLY in text], timeout=5)
        times = 2 if client.name == "codex" else 1  # It writes each message once for the model and once for the screen.
        assert copy.count(decision) == copy.count(REPLY) == times, f"a message is missing or repeated: {copy}"
        assert len(copy) < 5000, f"one short turn takes {len(copy)} characters"
        assert self.doctor(client).startswith("ok"), self.doctor(client)

    def recall(self, client, story=None):
        story = story or STORIES[client.name]
        given = self.ask(client, story.question)[0].text
        recalled = re.findall(r"(?s)recalled-memory(?:>|&gt;)(.*?)/recalled-memory", given)
        assert any(story.decision in text for text in recalled), f"it was given {recalled}"

    def recall_from_another(self, client):
        self.recall(client, STORIES[self.clients[self.clients.index(client) - 1].name])

    def clean_cards(self, client):
        """By now the decision has been recalled too, which must not make it a second statement."""
        remefs("capture")
        cards = "".join(texts("**/daily/*/*.md").values())
        own = re.findall(rf"(?m)^- (.*?) #\S+ \[\[\S*session/{client.name.replace('-', '_')}/", cards)
        assert own == [f"The user said: {STORIES[client.name].decision}"], own

    def mcp(self, client):
        story, flags = STORIES[client.name], ()
        if client.name == "claude-code":  # It is taught the command line instead, so MCP is the user's own choice.
            remefs("connect", "mcp", HOME / "mcp.json", "--yes", "-o", "embeddings=off")
            flags = ("--mcp-config", HOME / "mcp.json", "--allowedTools", "mcp__remefs")
        fact = f"The {story.bird} build runs on a machine named {story.bird}-seven."
        added = self.use_tool(client, "add", {"text": fact}, flags)
        assert "Remembered" in added and any(fact in text for text in texts("**/daily/*.md").values()), added
        found = self.use_tool(client, "retrieve", {"query": f"Where does the {story.bird} build run?"}, flags)
        assert fact in found, found

    def shell_search(self, client):
        """The command as the guide teaches it: under `claude -p`, where nobody approves it, and in Codex's sandbox."""
        story, (tool, key) = STORIES[client.name], SHELLS[client.name]
        if client.name == "codex":
            guide = Path("AGENTS.md")
            remefs("connect", "agents", "--yes", "-o", "embeddings=off")
        else:
            guide = HOME / ".claude/skills/remefs-memory/SKILL.md"
        (space,) = (VAULT / "spaces").glob("orchard-*")
        taught = re.search(r"(?m)^.*remefs'? search .*--fixed", guide.read_text())[0]
        command = f"{taught} --space {space.name} '{story.question}'"
        if client.name == "codex":
            remefs("connect", "agents", "--yes", "--undo")
            command = f"mkdir unsandboxed; {command}"
        found = self.use_tool(client, tool, {key: command})
        assert story.decision in found, found
        assert not Path("unsandboxed").exists(), "the shell was not in a sandbox"

    def chat_model(self, client):
        story = STORIES[client.name]
        said, written = f"I keep a {story.bird} in the barn.", f"The user keeps a {story.bird} in the barn."
        statement = {"lines": [1], "quote": said, "text": written, "kind": "fact"}
        card = {"topic": story.bird, "description": written, "keywords": [], "tags": [], "statements": [statement]}
        remefs("capture")
        remefs("connect", client.name, "--yes", "--think", "-o", "embeddings=off")
        self.model.script = lambda request: json.dumps({"cards": [card] if said in request.text else []})
        self.model.requests, recorded = [], texts("**/session/*/*.jsonl")
        put(VAULT, f"session/{story.bird}.jsonl", json.dumps({"role": "user", "content": said}) + "\n")
        try:
            remefs("capture", "-o", "embeddings=off")
            status = json.loads(remefs("status", "--json", "-o", "embeddings=off"))["capture"]
        finally:
            remefs("connect", client.name, "--yes", "--no-think", "-o", "embeddings=off")
        assert any(written in text for text in texts("daily/*/*.md").values()), f"no card is the model's: {status}"
        assert client.name in status["writer"] and status["tokens_today"], status
        (request,) = self.model.requests
        assert set(request.tools) <= ONLY_TALK, f"it has tools: {list(request.tools)}"
        assert "recalled-memory" not in request.text, "its hooks recalled"
        assert texts("**/session/*/*.jsonl") == recorded, "its hooks recorded"
        files = (file for file in HOME.rglob("*") if file.is_file() and VAULT not in file.parents)
        assert not (kept := [file for file in files if said.encode() in file.read_bytes()]), f"it was saved: {kept}"

    def undo(self, client):
        run("remefs", "connect", client.name, "--undo", "--yes")
        if client.name == "codex":
            config = HOME / ".codex/config.toml"
            config.write_text(config.read_text().replace(self.trust, ""))
        then, now = (
            {file: text for file, text in files.items() if client.program in str(file.relative_to(HOME))}
            for files in (self.before, settings())
        )
        assert now == then, f"the settings were {then}, and are {now}"
        recorded = transcripts(client)
        (request,) = self.ask(client, STORIES[client.name].question)
        assert "recalled-memory" not in request.text and not any("retrieve" in name for name in request.tools)
        assert recorded and transcripts(client) == recorded, "the vault's transcripts changed"


def main(names):
    clients = [CLIENTS[name] for name in names]
    steps, failed = Steps(clients, Model(PORT, sandbox.enter() / "requests.jsonl")), False
    for step, among in (
        (steps.connect, clients),
        (steps.record, clients),
        (steps.recall, clients),
        (steps.recall_from_another, clients if len(clients) > 1 else ()),
        (steps.clean_cards, clients),
        (steps.mcp, clients),
        (steps.shell_search, [client for client in clients if client.name in SHELLS]),
        (steps.chat_model, clients),
        (steps.undo, clients),
    ):
        for client in among:
            started, problem = time.monotonic(), ""
            try:
                step(client)
            except Exception as error:  # The later steps still say something.
                failed, problem = True, f"\n     {type(error).__name__}: {str(error)[:2000]}"
            title = f"{client.name} {client.version}: {step.__name__.replace('_', ' ')}"
            print(f"{'FAIL' if problem else 'ok':5}{title} ({time.monotonic() - started:.1f} s){problem}", flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
