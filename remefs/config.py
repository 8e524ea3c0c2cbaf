"""Settings: the vault's `.remefs/config.toml`, overridden by `-o KEY=VALUE`."""

import dataclasses
import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from remefs.errors import RemefsError, cause

CONFIG_FILE = ".remefs/config.toml"


@dataclass(frozen=True)
class Settings:
    embeddings: str = "on"
    """`on`, `off`, a model's name on Hugging Face, or a folder that holds one."""
    history_days: float = 0.0
    """How long a replaced version's content is kept; 0 is for ever."""
    remote: str = "off"
    """`s3://BUCKET/PREFIX` or a folder."""
    poll: float = 10.0
    """Seconds between looks for other replicas' changes; 0 is never."""
    scan: float = 900.0
    """Seconds between listings of the whole bucket, for other tools' files."""


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible service. It comes from the environment, so that no key is ever stored."""

    model: str
    base_url: str | None
    api_key: str = dataclasses.field(repr=False)

    @classmethod
    def from_environment(cls, prefix: str) -> "Endpoint | None":
        model, url, key = (os.environ.get(f"{prefix}_{name}", "").strip() for name in ("MODEL", "BASE_URL", "API_KEY"))
        if not (model or url):
            return None
        if not model:
            raise RemefsError(f"{prefix}_BASE_URL is set but {prefix}_MODEL is not; set it to the model's name")
        return cls(model, url or None, key)


SETTING_NAMES = tuple(field.name for field in dataclasses.fields(Settings))


def load_settings(root: Path, options: Mapping[str, str]) -> Settings:
    file = root / CONFIG_FILE
    values = {key: _typed(key, value, str(file)) for key, value in _read(file).items()}
    if "remote" in values:
        raise RemefsError(f"{file}: remote cannot be set here, because this file is synced; give -o remote= once")
    values |= {key: _typed(key, value, "-o") for key, value in options.items()}
    return Settings(**values)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and which one may have been meant."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    return f"unknown {kind} {name!r}; " + (f"did you mean {nearest[0]!r}?" if nearest else f"use {', '.join(names)}")


def _read(file: Path) -> dict[str, Any]:
    try:
        data = file.read_bytes()
        return tomllib.loads(
            data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
        )
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise RemefsError(f"{file}: {cause(error)}") from None


def _typed(key: str, value: Any, where: str) -> Any:
    if key not in SETTING_NAMES:
        raise RemefsError(f"{where}: {unknown('setting', key, SETTING_NAMES)}")
    default = getattr(Settings(), key)
    if isinstance(value, bool):
        value = "on" if value else "off"
    if isinstance(default, str):
        if not isinstance(value, str) or (default and not value):
            raise RemefsError(f"{where}: {key} must be text in quotes, not {value!r}")
        return value.lower() if value.lower() in ("on", "off") else value
    try:
        number = type(default)(value)
    except (TypeError, ValueError):
        number = -1
    if not 0 <= number < float("inf"):
        raise RemefsError(f"{where}: {key} must be a number, 0 or more, not {value!r}")
    return number
