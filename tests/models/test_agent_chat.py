"""A coding agent as the chat model. The agent here is a scripted program; `scripts/clients` runs the real ones."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from remefs.config.chat_choice import AGENTS, choice_file
from remefs.config.settings import CONFIG_FILE, load_settings
from remefs.errors import RemefsError
from remefs.learn.sandbox import open_sandbox
from remefs.models import agent_chat
from remefs.models.agent_chat import AgentChat
from remefs.models.agent_commands import COMMANDS, Printed
from remefs.models.chat import AtLimit, Outage, Spent
from remefs.rpc.wire import OWN
from remefs.vault.home import Home
from tests.capture.capturing import CHAT, LEASE, TEA, Harness, lines
from tests.chat import ChatServer, Refusal, answer, card, scripted_agent
from tests.dream.dreaming import claims, is_a_dream, parts
from tests.support import put


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("XDG_", "CODEX_", "GEMINI_", "OPENCODE_"))]:
        monkeypatch.delenv(name)
    with contextlib.closing(ChatServer()) as server:
        for name, value in scripted_agent(server, tmp_path / "home").items():
            monkeypatch.setenv(name, value)
        yield server


def choose(root, name):
    put(choice_file(root).parent, choice_file(root).name, name)


def ask(text="[1] Hello"):
    return AgentChat("claude-code").ask("Answer.", text, {}, 10, Spent())


def dream(vault):
    vault.service.vault.watcher.drain()
    vault.service.engine.wait_idle(None)
    return vault.service.dream_runner.dream(OWN.by)


def test_the_choice_holds_for_one_vault_and_brings_an_agents_defaults(tmp_path):
    choose(tmp_path / "a", "\ufeffCodex\r\n")
    chosen, other = (load_settings(tmp_path / name, {}) for name in "ab")
    assert (chosen.chat, chosen.daily_tokens, other.chat, other.daily_tokens) == ("codex", 200_000, "off", 500_000)
    assert load_settings(tmp_path / "a", {"daily_tokens": "500000"}).daily_tokens == 500_000
    assert load_settings(tmp_path / "a", {"chat": "off"}) == other
    assert tuple(COMMANDS) == AGENTS


def test_nothing_in_a_vault_can_choose_an_agent_and_nothing_can_name_a_program(tmp_path):
    put(tmp_path, CONFIG_FILE, 'Chat = "codex"\n')
    with pytest.raises(RemefsError, match="this file is synced"):
        load_settings(tmp_path, {})
    put(tmp_path, ".remefs/local/options.json", '{"Chat": "codex", "poll": "5"}')
    assert Home(tmp_path).remembered_options() == {"poll": "5"}
    with pytest.raises(RemefsError, match="unknown value"):
        load_settings(tmp_path / "other", {"chat": "./tool"})
    choose(tmp_path / "other", "./tool")
    with pytest.raises(RemefsError, match="must hold one of"):
        load_settings(tmp_path / "other", {})


def test_the_agent_writes_cards_and_judges_them_in_rows_under_the_same_checks(services, model):
    def script(request):
        if not is_a_dream(request):
            good = [[1], "prefer oolong tea", "Ana prefers oolong tea.", "preference"]
            return answer(card("Tea", statements=[good, [[1], "I love gin", "Ana loves gin.", "fact"], [[1]]]))
        more = {"links": [{"type": "likes", "name": "oolong tea", "kind": "thing"}]}
        rows = [[n, "create", "wiki", "Ana", "person", ["drinks"], 0.83, more] for n in parts(request)[1]]
        return f"```json\n{json.dumps({'decisions': rows})}\n```"

    model.script, vault = script, Harness(services(chat="claude-code", capture="manual", dream="off"))
    assert vault.add(TEA).capture().statements == ["Ana prefers oolong tea."]
    dream(vault)
    digest = "".join(file.read_text() for file in vault.root.glob("digest/**/*.md"))
    assert all(word in digest for word in ("drinks", "0.83", "likes"))
    assert vault.service.status().capture.line().startswith("claude-code; ")
    assert "2 calls and 200 of 200,000 tokens" in vault.service.status().capture.line()
    for request in model.requests:
        assert not request["files"] and not Path(request["folder"]).exists()
        assert "oolong" not in str(request["arguments"])


@pytest.mark.parametrize("limit", ["cap", "You've hit your limit · resets 3pm", "API Error: Request rejected (429)"])
def test_at_a_limit_memory_goes_on_locally_and_a_redo_does_not(services, model, limit):
    model.script, cap = Refusal(429, limit), {"daily_tokens": "0"} if limit == "cap" else {}
    vault = Harness(services(chat="claude-code", capture="manual", dream="off", **cap))
    before = vault.add(TEA).capture().add(LEASE).capture().statements
    assert len(before) == 2 and not dream(vault).paused and len(claims(vault.root)) == 2
    assert len(model.requests) == (0 if cap else 1)
    assert any("cards are made locally" in warning for warning in vault.service.status().warnings)
    assert vault.service.capture_worker.pending() == ({}, [CHAT])
    with pytest.raises(RemefsError, match="paused"):
        vault.capture(redo=True)
    assert vault.statements == before


def test_a_trial_uses_the_vaults_agent_and_stops_at_its_limit(tmp_path, model):
    model.script = Refusal(429, "usage limit reached")
    put(tmp_path / "vault", CHAT, lines(TEA))
    choose(tmp_path / "vault", "claude-code")
    with open_sandbox(tmp_path / "vault", {"embeddings": "off"}) as sandbox, pytest.raises(RemefsError, match="limit"):
        sandbox.app.capture_worker.now(redo=False)


def test_a_mention_reaches_no_agent_and_comes_back_as_it_was(model):
    text = "/clear see @notes.txt, $deploy and ana@example.org for $5"
    model.script = lambda request: json.dumps([heard := request["messages"][1]["content"]])[:-1] + f',"{heard}"]'
    assert ask(text) == [text, text]
    assert not any(mention in model.heard for mention in ("@", "$d", "/clear"))


def test_an_agent_that_is_logged_out_or_only_in_the_working_folder_is_an_outage(model, monkeypatch):
    model.script = Refusal(401, "Not logged in")
    with pytest.raises(Outage, match="Not logged in") as caught:
        ask()
    assert not isinstance(caught.value, AtLimit)
    monkeypatch.chdir(os.environ["PATH"])
    monkeypatch.setenv("PATH", ".")
    with pytest.raises(Outage, match="not on remefs's PATH"):
        ask()


def test_an_agent_that_hangs_is_ended_with_what_it_started(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    reading = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    (tmp_path / "home/bin/claude").write_text(f"#!/bin/sh\n/bin/sleep 600 > '{pipe}' &\nwait\n")
    monkeypatch.setattr(agent_chat, "_TIMEOUT", 0.3)
    with pytest.raises(AtLimit, match="no answer"):
        ask()
    subprocess.run(["/bin/cat"], stdin=(os.set_blocking(reading, True) or reading), timeout=30, check=True)
    os.close(reading)


def test_codex_loses_its_servers_and_the_tools_of_its_catalog(tmp_path):
    put(tmp_path, "home/.codex/config.toml", '[mcp_servers."my.notes"]\ncommand = "x"\n')
    listing = json.dumps({"models": [{"slug": "big", "tool_mode": "code_mode_only"}]})
    (program := tmp_path / "codex").write_text(f"#!/bin/sh\necho '{listing}'\n")
    program.chmod(0o755)
    arguments = COMMANDS["codex"].prepare(str(program), tmp_path / "instructions", tmp_path).arguments
    assert {'mcp_servers={"my.notes"={enabled=false}}', f'model_catalog_json="{tmp_path}/models.json"'} <= {*arguments}
    [listed] = json.loads((tmp_path / "models.json").read_text())["models"]
    assert (listed["slug"], listed["tool_mode"]) == ("big", None)


def test_gemini_and_opencode_get_the_login_and_the_model_and_nothing_else(tmp_path):
    theirs = '\ufeff{ // mine\r\n"model": "http://a/*b*/,}", /* c */ "mcp": {"x": 1}, "mcpServers": {"x": 1}, }'
    for path in (".gemini/settings.json", ".gemini/oauth_creds.json", ".config/opencode/opencode.jsonc"):
        put(tmp_path / "home", path, theirs)
    (own := tmp_path / "own").mkdir()
    gemini, opencode = (COMMANDS[name].prepare(name, own / "text", own).environment for name in ("gemini", "opencode"))
    assert gemini["GEMINI_CLI_HOME"] == str(own) and (own / ".gemini/oauth_creds.json").is_symlink()
    for text in ((own / ".gemini/settings.json").read_text(), opencode["OPENCODE_CONFIG_CONTENT"]):
        assert json.loads(text)["model"] == "http://a/*b*/,}" and "mcp" not in text


@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("claude-code", [[{"type": "system"}, {"type": "result", "result": "{}", "usage": {"output_tokens": 7}}]]),
        (
            "codex",
            [
                {"type": "item.completed", "item": {"type": "agent_message", "text": "{}"}},
                {"type": "turn.completed", "usage": {"input_tokens": 5, "cached_input_tokens": 4, "output_tokens": 2}},
            ],
        ),
        (
            "gemini",
            [
                *(
                    {"role": role, "content": text}
                    for role, text in (("user", "?"), ("assistant", "{"), ("assistant", "}"))
                ),
                {"type": "result", "stats": {"total_tokens": 7}},
            ],
        ),
        (
            "opencode",
            [{"type": "text", "part": {"text": "{}"}}, {"type": "step_finish", "part": {"tokens": {"total": 7}}}],
        ),
    ],
)
def test_the_answer_and_its_cost_are_found_among_what_an_agent_prints(name, events):
    assert COMMANDS[name].read("\n".join(["An update is out.", *map(json.dumps, events)])) == Printed("{}", 7)
