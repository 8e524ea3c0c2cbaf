"""The makers' own clients: the pinned package of each, and how it is pointed at the mock model."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

INSTALLED = Path(__file__).parents[2] / ".tools/clients"
PORT = 8417
URL = f"http://127.0.0.1:{PORT}"
KEY = "made-up-key"


@dataclass(frozen=True)
class Client:
    name: str
    package: str
    version: str
    program: str
    asking: tuple  # The arguments before a prompt.
    environment: dict
    files: dict = field(default_factory=dict)  # Under HOME.

    @property
    def path(self):
        return INSTALLED / self.name / "node_modules/.bin" / self.program


_CODEX = f"""\
model = "mock"
model_provider = "mock"

[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
"""
_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-flash"},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
}
_OPENCODE = {
    "$schema": "https://opencode.ai/config.json",
    "model": "mock/mock",
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
            "models": {"mock": {}},
        }
    },
}

CLIENTS = {
    client.name: client
    for client in (
        Client(
            "claude-code",
            "@anthropic-ai/claude-code",
            "2.1.358",
            "claude",
            ("-p",),
            {
                "ANTHROPIC_BASE_URL": URL,
                "ANTHROPIC_API_KEY": KEY,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "DISABLE_AUTOUPDATER": "1",
                "DISABLE_TELEMETRY": "1",
                "ENABLE_TOOL_SEARCH": "false",
            },
        ),
        Client(
            "codex",
            "@openai/codex",
            "0.177.3",
            "codex",
            ("exec", "--skip-git-repo-check"),
            {"MOCK_API_KEY": KEY},
            {".codex/config.toml": _CODEX},
        ),
        Client(
            "gemini",
            "@google/gemini-cli",
            "0.72.0",
            "gemini",
            ("--skip-trust", "-p"),
            {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": URL},
            {".gemini/settings.json": json.dumps(_GEMINI, indent=2) + "\n"},
        ),
        Client(
            "opencode",
            "opencode-ai",
            "1.19.5",
            "opencode",
            ("run",),
            {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "npm_config_offline": "true"},
            {".config/opencode/opencode.json": json.dumps(_OPENCODE, indent=2) + "\n"},
        ),
    )
}


def install(client):
    """Put the client in a folder of its own, unless that version is there."""
    folder, wanted = INSTALLED / client.name, f"{client.package}@{client.version}"
    stamp = folder / "installed"
    if stamp.exists() and stamp.read_text() == wanted and client.path.exists():
        return
    print(f"Installing {wanted} in {folder}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # The package's own install script puts its native program in place.
    manifest = {"dependencies": {client.package: client.version}, "allowScripts": {client.package: True}}
    (folder / "package.json").write_text(json.dumps(manifest))
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--loglevel=error"], cwd=folder, stdout=2, check=True)
    stamp.write_text(wanted)
