"""Codex, Gemini CLI, opencode, Cursor and OpenClaw, as far as that goes without the programs themselves."""

import argparse
import io
import json
import os
import subprocess
import sys
import tomllib

import pytest

from remefs import Memory
from remefs.agents import arrivals
from remefs.agents.adapters import CODING_AGENTS, parse_event
from remefs.agents.hook import Hook
from remefs.agents.server import open_for_agent
from remefs.cli import connect as command
from remefs.client.transports import open_transport
from remefs.config.chat_choice import chosen_agent
from remefs.errors import NotAllowed, RemefsError
from remefs.spaces import ROOT, Space
from remefs.vault.home import Home
from tests.serve.serving import served
from tests.spaces.repositories import repository, space_of
from tests.support import REMEFS, eventually, put, remefs

TOML = '# Mine\nmodel = "o9"  # the best\n\n[mcp_servers.git]\ncommand = "git-mcp"\n\n[tui]\nanimations = false\n'
SETTINGS = {
    ".claude/settings.json": '{"permissions": {"allow": ["Bash(ls:*)"]}}',
    ".codex/config.toml": TOML.replace("\n", "\r\n"),
    ".gemini/settings.json": '{\n  // Dark, at night\n  "ui": {"theme": "a//b"} /* "hooks": {} */\n}\n',
    ".config/opencode/opencode.jsonc": "{ /* mine */ }",
    ".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "./done.sh"}]}}',
    ".openclaw/openclaw.json": '{\n  "plugins": {\n    "allow": ["voice"]\n  }\n}\n',
}


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def connect(monkeypatch, capsys, tmp_path):
    """In this process, with a PATH of its own. `typed` is what the user answers at a terminal."""

    def run(*words, typed=None, status=0):
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(tmp_path / "bin"))
            patch.setattr(sys, "argv", [REMEFS])
            patch.setattr(sys, "stdin", io.StringIO() if typed is None else Keyboard(typed))
            command.configure(parser := argparse.ArgumentParser())
            try:
                assert command.run(parser.parse_args(map(str, words))) == status
            except RemefsError as error:
                assert status, error
                return str(error)
        return "".join(capsys.readouterr())

    return run


def files(home):
    return {
        str(file.relative_to(home)): file.read_bytes().decode()
        for file in home.rglob("*")
        if file.is_file() and ".local" not in file.parts
    }


def fire(name, **event):
    """The hook as it is installed."""
    words = CODING_AGENTS[name].hook_arguments("user")
    return remefs("hook", "--vault", *words, input=json.dumps(event)).stdout


def findings():
    return {text.split()[0]: (verdict, text) for verdict, text in arrivals.findings()}


@pytest.mark.parametrize("saved", [SETTINGS, {f"{os.path.dirname(path)}/log": "" for path in SETTINGS}])
def test_all_that_are_installed_are_connected_and_undo_restores_every_byte(saved, connect, scratch_home, vault):
    for path, text in saved.items():
        put(scratch_home, path, text)
    assert connect("--vault", vault, "--dry-run") and files(scratch_home) == saved
    assert connect("--vault", vault.parent / "first").count(": Connected to") == 6
    connect("--vault", vault)
    assert connect().count(f"Already connected to {vault}.") == 6
    assert not any("/first" in text for text in files(scratch_home).values())
    server = tomllib.loads(files(scratch_home)[".codex/config.toml"])["mcp_servers"]["remefs"]
    assert server["required"] and "AWS_PROFILE" in server["env_vars"] and "--project=." in server["args"]
    connect("--undo")
    assert files(scratch_home) == saved


def test_an_agent_is_found_on_the_path_and_a_broken_one_holds_up_no_other(connect, scratch_home, vault, tmp_path):
    assert "name the agent" in connect(status=1)
    put(tmp_path, "bin/gemini", "").chmod(0o755)
    put(scratch_home, ".codex/config.toml", "model = ")
    assert "config.toml is not TOML" in connect("--vault", vault, status=1)
    assert set(files(scratch_home)) == {".codex/config.toml", ".gemini/settings.json"}
    assert f"Connected to {vault}." in connect("cursor")


@pytest.mark.parametrize(
    ("before", "later"),
    [
        ('model = "o9"', ""),
        (TOML, '\n# Trusted by hand\n[projects."/code"]\ntrust_level = "trusted"\n'),
        (TOML, '\n[mcp_servers.docs]\ncommand = "docs"\n'),
        ('mcp_servers = {git = {command = "git-mcp"}}\n', ""),
        ('mcp_servers.git.command = "git-mcp"\n', ""),
    ],
)
def test_codex_keeps_its_other_settings_however_they_are_written(before, later, connect, scratch_home, vault):
    file = put(scratch_home, ".codex/config.toml", before)
    connect("codex", "--vault", vault)
    assert tomllib.loads(file.read_text())["mcp_servers"]["remefs"]["command"] == REMEFS
    file.write_text(file.read_text() + later)
    connect("codex", "--undo")
    assert tomllib.loads(file.read_text()) == tomllib.loads(before + later)
    assert file.read_text().count("#") == (before + later).count("#")


@pytest.mark.parametrize(
    ("words", "typed", "agreed"),
    [([], None, False), (["--yes"], "y\n" * 3, False), ([], "\n\ny\n", False), ([], "y\n" * 3, True)]
    + [(["--think", "--trust"], None, True)],
)
def test_quota_and_trust_need_their_own_consent(words, typed, agreed, connect, scratch_home, vault, tmp_path):
    put(tmp_path, "bin/gemini", "").chmod(0o755)
    connect("--vault", vault, *words, typed=typed)
    connect()
    server = json.loads(files(scratch_home)[".gemini/settings.json"])["mcpServers"]["remefs"]
    assert (chosen_agent(vault), server.get("trust", False)) == ("gemini" if agreed else "off", agreed)
    connect("--undo")
    assert chosen_agent(vault) == "off"


@pytest.mark.slow
def test_a_decision_reaches_the_other_agents_in_its_project_and_their_own_file_does_not(vault, tmp_path):
    shop, other = repository(tmp_path / "shop"), repository(tmp_path / "other")
    put(shop, "AGENTS.md", "Invoices are numbered by the ledger.\n")
    put(shop, "GEMINI.md", "Invoices are printed on vellum.\n")

    def answer(name, event, cwd=shop, **fields):
        given = {"hook_event_name": event, "session_id": name + cwd.name, "cwd": str(cwd)} | fields
        if name == "cursor":
            given |= {"conversation_id": given.pop("session_id"), "workspace_roots": [given.pop("cwd")]}
        return Hook(Home(vault), *parse_event(given, name), [], []).answer()

    with Memory.open(vault, capture="manual", dream="off"):
        answer("codex", "SessionStart")
        answer("codex", "Stop", transcript_path=None, last_assistant_message="We decided to keep invoices in Oslo.")
        assert (vault / space_of(shop).outer("session/codex/codexshop.jsonl")).exists()
        asked = {"prompt": "Where are invoices kept, and how are they numbered and printed?"}
        told = eventually(
            lambda: "Oslo" in (text := answer("gemini", "BeforeAgent", **asked)) and "ledger" in text and text
        )
        assert "vellum" not in json.loads(told)["hookSpecificOutput"]["additionalContext"]
        told = json.loads(answer("cursor", "beforeSubmitPrompt", **asked))["additional_context"]
        assert "Oslo" in told and "vellum" in told and "ledger" not in told
        assert "Oslo" not in answer("opencode", "prompt", other, **asked)
        for folder, found in ((shop, True), (other, False)):
            tools = open_for_agent(str(vault), {}, ROOT, str(folder), None)
            assert ("Oslo" in str(tools.call("search", query="invoices"))) == found
            tools.close()


@pytest.mark.slow
def test_doctor_tells_whether_events_arrive(connect, scratch_home, vault, monkeypatch):
    (scratch_home / ".cursor").mkdir()
    connect("codex", "--vault", vault)
    assert "not connected" in findings()["cursor"][1] and "/hooks" in findings()["codex"][1]
    with Memory.open(vault, capture="manual", dream="off"):
        with monkeypatch.context() as patch:
            patch.setenv("REMEFS_CHAT_CALL", "1")
            assert not fire("codex", hook_event_name="UserPromptSubmit", prompt="When does billing deploy?")
        assert "no event has arrived" in findings()["codex"][1]
        fire("codex", hook_event_name="UserPromptSubmit", prompt="When does billing deploy?")
        fire("codex", hook_event_name="Stop")
        assert findings()["codex"][0] == "ok"
    vault.rename(vault.with_name("moved"))
    fire("codex", hook_event_name="Stop")
    assert "nothing was recorded" in findings()["codex"][1]


@pytest.mark.slow
def test_hooks_use_a_server_and_keep_what_it_could_not_take(connect, scratch_home, vault, tmp_path):
    shop = repository(tmp_path / "shop")
    text = "We keep invoices in Oslo."
    twice = {
        "response_item": {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]},
        "event_msg": {"type": "user_message", "message": text},
    }
    said = put(tmp_path, "t.jsonl", "".join(json.dumps({"type": k, "payload": v}) + "\n" for k, v in twice.items()))
    stop = {"hook_event_name": "Stop", "session_id": "s1", "cwd": str(shop), "transcript_path": str(said)}
    with served("--vault", vault, env={"REMEFS_TOKEN": "open-sesame"}) as server:
        url = server.url.partition("#")[0].rstrip("/")
        assert "needs a token" in connect("codex", "--vault", url, status=1)
        connect("codex", "--vault", f"{url}#token=wrong", status=1)
        assert not files(scratch_home)
        shown = connect("claude-code", "--vault", f"{url}#token=open-sesame") + connect("codex")
        assert "sesame" not in shown + str(files(scratch_home)) and "mcpServers" in files(scratch_home)[".claude.json"]
        tokens = list(scratch_home.rglob("token"))
        assert {file.stat().st_mode & 0o777 for file in tokens} == {0o600}
        backlog = [json.dumps({"role": "user", "content": f"Crate {n} is packed."}) for n in range(250)]
        for file in tokens:  # A hook was cut short after its first batch.
            put(file.parent, "session/codex/s0.jsonl", "\n".join([*backlog, "100\n"]))
        for token in ("revoked", "open-sesame", "open-sesame"):
            for file in tokens:
                file.write_text(token)
            fire("codex", **stop)
        assert (vault / space_of(shop).outer("session/codex/s1.jsonl")).read_text().count("Oslo") == 1
        sent = (vault / "session/codex/s0.jsonl").read_text().splitlines()
        assert [json.loads(line)["content"] for line in sent] == [f"Crate {n} is packed." for n in range(100, 250)]
        asked = {"hook_event_name": "UserPromptSubmit", "prompt": "Where do we keep invoices?"}
        eventually(lambda: "Oslo" in fire("claude-code", session_id="s2", cwd=str(shop), **asked))
        assert "Oslo" not in fire("codex", session_id="s3", cwd=str(repository(tmp_path / "other")), **asked)
    connect("--undo")
    assert not files(scratch_home) and not list(scratch_home.rglob("token"))


@pytest.mark.slow
def test_on_a_server_a_repository_is_a_project_only_for_a_token_of_the_root(connect, vault, tmp_path):
    shop, blog = repository(tmp_path / "shop"), repository(tmp_path / "blog")
    rules = put(shop, "CLAUDE.md", "- Always run make lint.\n")
    copy = vault / space_of(shop).outer("digest/procedure/repository/claude.md")
    limited = remefs("serve", "token", "add", "ana", "--space", "ana", "--with-children", "--vault", vault).stdout
    limited = max(limited.split(), key=len)

    def start(folder, session):
        return fire("codex", hook_event_name="SessionStart", session_id=session, cwd=str(folder))

    with served("--vault", vault, env={"REMEFS_TOKEN": "open-sesame"}) as server:
        url = server.url.partition("#")[0].rstrip("/")
        connect("codex", "--vault", f"{url}#token=open-sesame")
        start(shop, "s1")
        assert copy.read_text() == rules.read_text()
        turn = {"session_id": "s1", "cwd": str(shop)}
        fire("codex", hook_event_name="UserPromptSubmit", prompt="In every repo, sign the commits.", **turn)
        fire("codex", hook_event_name="Stop", last_assistant_message="Noted.", **turn)
        root = open_transport(url, {}, "test", "open-sesame")
        root.call("compact")
        eventually(lambda: "sign the commits" in start(blog, "s2"))
        asked = {"hook_event_name": "UserPromptSubmit", "prompt": "How do I run lint?"}
        assert "make lint" in fire("codex", **turn, **asked)
        assert "make lint" not in fire("codex", session_id="s2", cwd=str(blog), **asked)
        rules.unlink()
        start(shop, "s4")
        assert not copy.exists()

        connect("codex", "--vault", f"{url}#token={limited}")
        put(blog, "CLAUDE.md", "- Never squash.\n")
        assert "sign the commits" not in start(blog, "s5") and not list(vault.rglob("claude.md"))
        with pytest.raises(NotAllowed):
            open_transport(url, {}, "test", limited).call("project", id="ana")
        root.entered(Space.named("ana")).call("add", text="Tea.")
        with pytest.raises(NotAllowed, match="person's"):
            root.call("project", id="ana")


def test_codexs_prompts_are_recorded_if_it_names_no_transcript(vault):
    def send(name, **fields):
        agent, event = parse_event({"hook_event_name": name, "session_id": "s1"} | fields, "codex")
        Hook(Home(vault), agent, event, [], []).answer()

    with Memory.open(vault, capture="manual", dream="off"):
        for prompt in ("We keep invoices in Oslo.", "Use tabs."):
            send("UserPromptSubmit", prompt=prompt, transcript_path=None)
            send("Stop", last_assistant_message="Done.", transcript_path=None)
        send("UserPromptSubmit", prompt="Explore the tests.", agent_id="a1")
        send("UserPromptSubmit", prompt="The transcript has this.", transcript_path="/none.jsonl")
    lines = (vault / "session/codex/s1.jsonl").read_text().splitlines()
    said = [json.loads(line)["payload"]["message"] for line in lines]
    assert said == ["We keep invoices in Oslo.", "Done.", "Use tabs.", "Done."]


@pytest.mark.slow
def test_openclaws_plugin_serves_only_the_owners_session(connect, scratch_home, vault):
    connect("openclaw", "--vault", vault)
    script = """
        const on = {}, told = [];
        (await import(process.argv[1])).default.register({ on: (name, handler) => (on[name] = handler) });
        const sessions = [["agent:main:main", "user"], ["agent:main:main", "heartbeat"], ["agent:main:irc:group:7"]];
        for (const [n, [sessionKey, trigger]] of sessions.entries()) {
          const context = { sessionKey, trigger, sessionId: `s${n}` };
          told.push(await on.before_prompt_build({ prompt: "When does billing deploy?" }, context));
          await on.agent_end({ messages: [{ role: "user", content: `I live in Graz.`, timestamp: 1e12 }] }, context);
        }
        console.log(JSON.stringify(told));
    """
    command = ["node", "--input-type=module", "-e", script, scratch_home / ".openclaw/extensions/remefs/index.js"]
    with Memory.open(vault, capture="manual", dream="off"):
        eventually(lambda: fire("openclaw", hook_event_name="prompt", prompt="When does billing deploy?"))
        owners, *others = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)
    assert "Tuesdays" in owners["prependContext"] and others == [None, None]
    [copy] = vault.glob("session/openclaw/*")
    assert "Graz" in copy.read_text()
