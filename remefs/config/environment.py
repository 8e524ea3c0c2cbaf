"""Keys and endpoints for a process whose parent withheld them, as MCP clients do."""

import contextlib
import os
from pathlib import Path

_KEYS = ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "PROFILE", "CONFIG_FILE", "SHARED_CREDENTIALS_FILE")
_STORE = ("ENDPOINT_URL", "ENDPOINT_URL_S3", "DEFAULT_REGION", "CA_BUNDLE", "EC2_METADATA_DISABLED")
_CHECKSUMS = ("REQUEST_CHECKSUM_CALCULATION", "RESPONSE_CHECKSUM_VALIDATION")
_MODELS = ("LLM", "EMBEDDING", "RERANK")
PASSED_THROUGH = (
    *(f"AWS_{name}" for name in (*_KEYS, *_STORE, *_CHECKSUMS)),
    *(f"{model}_{name}" for model in _MODELS for name in ("MODEL", "BASE_URL", "API_KEY")),
    *(f"XDG_{name}_HOME" for name in ("CONFIG", "DATA", "STATE", "CACHE")),
    *("REMEFS_TOKEN", "REMEFS_ENVIRONMENT", "HF_HOME", "HF_ENDPOINT", "HF_HUB_OFFLINE"),
)
"""The variables that a client's entry should hand on, by name."""


def environment_file() -> Path:
    """The one that the systemd unit reads too."""
    folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return Path(os.path.expanduser(os.environ.get("REMEFS_ENVIRONMENT") or f"{folder}/remefs/environment"))


def complete_environment() -> bool:
    """Add what is in the user's file and not in the environment. Returns whether there was any."""
    for name in PASSED_THROUGH:  # What clients make of a reference to a variable that is not set.
        if os.environ.get(name) in ("", f"${name}", f"${{{name}}}", f"${{env:{name}}}"):
            del os.environ[name]
    saved: dict[str, str] = {}
    with contextlib.suppress(OSError):
        saved = _parse(environment_file().read_text("utf-8-sig", "replace"))
    # A key that was saved for one endpoint must not go to another that the environment names.
    differing = [name for name, value in saved.items() if os.environ.get(name, value) != value]
    others = {_service(name) for name in differing if name.endswith(("_URL", "_URL_S3", "_KEY", "_KEY_ID", "_PROFILE"))}
    new = {name: value for name, value in saved.items() if name not in os.environ and _service(name) not in others}
    os.environ.update(new)
    return bool(new)


def _service(name: str) -> str:
    return name.partition("_")[0]


def _parse(text: str) -> dict[str, str]:
    found = {}
    for line in text.splitlines():
        name, _, value = (part.strip() for part in line.strip().removeprefix("export ").partition("="))
        if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
            value = value[1:-1]
        if name.isidentifier() and value and "\0" not in value:
            found[name] = value
    return found
