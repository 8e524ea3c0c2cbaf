"""How each coding agent is run as a plain chat model, with the user's login and nothing else of theirs."""

import contextlib
import json
import os
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_CODEX_FEATURES = (
    "hooks plugins apps memories shell_tool unified_exec shell_snapshot multi_agent goals view_image image_generation "
    "browser_use computer_use js_repl code_mode tool_suggest sleep_tool multi_agent_v2 "
    "unbounded_connection_retries fast_mode incremental_tools incremental_tools_legacy"
)
_CODEX_SETTINGS = (
    'web_search="disabled"',
    'model_reasoning_effort="low"',
    'developer_instructions=""',
    'history.persistence="none"',
    "notify=[]",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "agents.enabled=false",
    "include_collaboration_mode_instructions=false",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
)
_CODEX_TOOLLESS: dict[str, Any] = {
    "shell_type": "disabled",
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}
"""A model's entry in Codex's catalog brings tools that no setting takes away."""
_GEMINI_LOGIN = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id")


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Printed:
    """What an agent's output says."""

    answer: str = ""
    tokens: int = 0
    error: str = ""


@dataclass(frozen=True)
class AgentCommand:
    program: str
    prepare: Callable[[str, Path, Path], Launch]
    """Is given the program's path, the file with the instructions, and a folder that is deleted after the call."""
    read: Callable[[str], Printed]


def _claude(program: str, instructions: Path, own: Path) -> Launch:
    alone = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
    return Launch(
        ["-p", *alone, "--system-prompt-file", str(instructions), "--output-format", "json"],
        {"CLAUDE_CODE_MAX_RETRIES": "1", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "MAX_THINKING_TOKENS": "0"},
    )


def _read_claude(output: str) -> Printed:
    for event in _events(output):
        if event.get("type") == "result":
            text, usage = str(event.get("result") or ""), event.get("usage", {})
            tokens = sum(count for name, count in usage.items() if name.endswith("put_tokens"))
            return Printed("", tokens, text or "no answer") if event.get("is_error") else Printed(text, tokens)
    return Printed()


def _codex(program: str, instructions: Path, own: Path) -> Launch:
    # Its own folder stays, with the AGENTS.md in it, because it renews the login there.
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    servers = tomllib.loads(config.read_text("utf-8-sig")).get("mcp_servers", {}) if config.exists() else {}
    off = ",".join(f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in servers)
    listed = subprocess.run(
        [program, "debug", "models"], cwd=own, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
    )
    if listed.returncode:
        raise ValueError(f"`codex debug models` failed: {listed.stderr.decode(errors='replace').strip()[-200:]}")
    models = [model | _CODEX_TOOLLESS for model in json.loads(listed.stdout)["models"]]
    (catalog := own / "models.json").write_text(json.dumps({"models": models}))
    settings = [
        f"model_catalog_json={json.dumps(str(catalog), ensure_ascii=False)}",
        *_CODEX_SETTINGS,
        *(f"features.{name}=false" for name in _CODEX_FEATURES.split()),  # `--disable` fails on one that has gone.
        f"mcp_servers={{{off}}}",
        f"model_instructions_file={json.dumps(str(instructions), ensure_ascii=False)}",
    ]
    alone = ["--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    return Launch(["exec", *alone, "--json", *(word for setting in settings for word in ("-c", setting)), "-"])


def _read_codex(output: str) -> Printed:
    answer, tokens, error = "", 0, ""
    for event in _events(output):
        if event.get("item", {}).get("type") == "agent_message":
            answer = event["item"]["text"]
        elif event.get("type") == "turn.completed":
            tokens = event["usage"]["input_tokens"] + event["usage"]["output_tokens"]
        elif event.get("type") == "turn.failed":
            error = event["error"]["message"]
    return Printed(answer, tokens, error)


def _gemini(program: str, instructions: Path, own: Path) -> Launch:
    """It always saves the session, so it gets a home that does not last."""
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
    (folder := own / ".gemini").mkdir()
    for path in (".env", ".gemini/.env", *(f".gemini/{name}" for name in _GEMINI_LOGIN)):
        if (home / path).exists():
            (own / path).symlink_to(home / path)
    if not (own / ".env").exists():  # Or it would read one from the shared temporary folder above.
        (own / ".env").touch()
    theirs = _settings(home / ".gemini/settings.json")
    settings = {key: theirs[key] for key in ("model", "privacy") if key in theirs} | {
        "security": {"auth": theirs.get("security", {}).get("auth", {})},
        "general": {"enableAutoUpdate": False, "maxAttempts": 2},
        "tools": {"core": []},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    return Launch(
        ["--skip-trust", "-e", "none", "--allowed-mcp-server-names", "none", "-o", "stream-json"],
        {"GEMINI_CLI_HOME": str(own), "GEMINI_SYSTEM_MD": str(instructions), "NO_BROWSER": "true"},
    )


def _read_gemini(output: str) -> Printed:
    answer, tokens, error = "", 0, ""
    for event in _events(output):
        if event.get("role") == "assistant":
            answer += event["content"]
        elif event.get("type") == "result":
            tokens, error = event.get("stats", {}).get("total_tokens", 0), event.get("error", {}).get("message", "")
    return Printed(answer, tokens, error)


def _opencode(program: str, instructions: Path, own: Path) -> Launch:
    """No flag leaves out its MCP servers or AGENTS.md, so it gets a folder of settings with the providers alone."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
    files = [folder / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    files += [Path(named)] if (named := os.environ.get("OPENCODE_CONFIG")) else []
    kept = ("model", "provider", "enabled_providers", "disabled_providers")
    settings = {key: value for file in files for key, value in _settings(file).items() if key in kept}
    plain = {"mode": "primary", "prompt": f"{{file:{instructions}}}", "permission": {"*": "deny"}}
    settings |= {"agent": {"remefs": plain}, "permission": {"*": "deny"}, "share": "disabled", "snapshot": False}
    without = ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOUPDATE")
    return Launch(
        ["run", "--pure", "--agent", "remefs", "--title", "remefs", "--format", "json"],
        {f"OPENCODE_DISABLE_{name}": "1" for name in without}
        | {"OPENCODE_CONFIG": "", "OPENCODE_CONFIG_DIR": "", "OPENCODE_CONFIG_CONTENT": json.dumps(settings)}
        | {"OPENCODE_DB": ":memory:", "XDG_CONFIG_HOME": str(own)},
    )


def _read_opencode(output: str) -> Printed:
    answer, tokens, error = "", 0, ""
    for event in _events(output):
        if event.get("type") == "text":
            answer = event["part"]["text"]
        elif event.get("type") == "step_finish":
            tokens += event["part"]["tokens"].get("total", 0)
        elif event.get("type") == "error":
            details = event["error"].get("data", {})
            error = f"{details.get('statusCode', '')} {details.get('message') or event['error']['name']}"
    return Printed(answer, tokens, error)


def _events(output: str) -> Iterator[dict[str, Any]]:
    """One a line, among whatever else is printed. Claude Code, if it is set to be verbose, prints one list."""
    for line in output.split("\n"):
        with contextlib.suppress(ValueError):
            found = json.loads(line)
            yield from (event for event in (found if isinstance(found, list) else [found]) if isinstance(event, dict))


def _settings(file: Path) -> dict[str, Any]:
    """JSON with comments and trailing commas."""
    import json5

    text = file.read_text("utf-8-sig") if file.exists() else ""
    return dict(json5.loads(text.strip() or "{}"))


COMMANDS = {
    "claude-code": AgentCommand("claude", _claude, _read_claude),
    "codex": AgentCommand("codex", _codex, _read_codex),
    "gemini": AgentCommand("gemini", _gemini, _read_gemini),
    "opencode": AgentCommand("opencode", _opencode, _read_opencode),
}
