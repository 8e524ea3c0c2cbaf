"""Settings: the vault's `.remefs/config.toml`, overridden by `-o KEY=VALUE`."""

import dataclasses
import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from remefs.config.chat_choice import AGENTS, chosen_agent
from remefs.config.file import read_tables
from remefs.config.folders import join_folders, split_folders
from remefs.config.presets import SHIPPED, Preset, read_presets
from remefs.config.rules import Rule, read_rules
from remefs.config.schedule import read_cron, read_hours
from remefs.config.values import one_of, unknown, updated
from remefs.errors import RemefsError
from remefs.layout import DAILY, DIGEST, LAYOUTS, MEMORY, STATE, Layout

CONFIG_FILE = f"{STATE}/config.toml"


@dataclass(frozen=True)
class Settings:
    embeddings: str = "on"
    """`on`, `off`, `multilingual`, a model's name on Hugging Face, or a folder that holds one."""
    history_days: float = 0.0
    """How long a replaced version's content is kept; 0 is for ever."""
    remote: str = "off"
    """`s3://BUCKET/PREFIX` or a folder."""
    poll: float = 10.0
    """Seconds between looks for other replicas' changes; 0 is never."""
    scan: float = 900.0
    """Seconds between listings of the whole bucket, for other tools' files."""
    preset: str = "default"
    only: str = ""
    """The folders that the mount shows, with `:` between them."""
    layout: str = one_of(*LAYOUTS)
    timezone: str = ""
    """Such as `Asia/Shanghai`; this machine's if empty."""
    capture: str = one_of("on", "manual")
    capture_after: float = 30.0
    """Seconds for which a source must be quiet."""
    span_tokens: int = 1000
    span_turns: int = 0
    """The most that capture takes at once: tokens, if a model writes the cards; and turns, unless 0."""
    span_overlap: int = 4
    """Turns before a span that are read with it."""
    chat: str = one_of("off", *AGENTS)
    """The coding agent that serves as the chat model, unless `LLM_MODEL` is set."""
    daily_tokens: int = 500_000
    dream: str = "0 3 * * *"
    """A cron line, or `off`."""
    fold: str = one_of("auto", "on", "off")
    """Whether claims follow a change within seconds. `auto` is on, with embeddings and the default schedules."""
    quiet_hours: str = ""
    """Such as `01:00-06:00`: a dream that is due waits for them. Any time if empty."""
    dreamer: str = ""
    """The host name of the one machine that dreams a shared vault."""
    dream_git: str = one_of("off", "on")
    review: str = one_of("doubtful", "all")
    fade_days: int = 365
    """How long an event that was told once and never recalled stays in default search; 0 is for ever."""
    scratch_days: float = 7.0
    """0 keeps `mem_session/` for ever."""
    memory_budget: int = 5000
    """Tokens of `MEMORY.md`, in the light layout."""
    profile_budget: int = 500
    window_budget: int = 8000
    context_budget: int = 1500
    """Tokens of `view/window/` and of `view/context/`."""
    summarize_when_compact: str = one_of("off", "on")
    experience: str = one_of("local", "off", "shared")
    """Whether searches and feedback are logged, and whether the log is synced."""
    rules: dict[str, Rule] = dataclasses.field(default_factory=dict, repr=False)
    presets: dict[str, Preset] = dataclasses.field(default_factory=SHIPPED.copy, repr=False)

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    @property
    def vault_layout(self) -> Layout:
        return LAYOUTS[self.layout]

    @property
    def shown(self) -> tuple[str, ...]:
        """Empty if everything is."""
        return tuple(posixpath.normpath(name.strip("/ ")) for name in split_folders(self.only)) if self.only else ()


SETTING_NAMES = tuple(field.name for field in dataclasses.fields(Settings) if field.repr)
_OF_ONE_MACHINE = ("remote", "only", "chat")
_WITH_AN_AGENT = {"daily_tokens": 200_000, "span_tokens": 6000, "capture_after": 300.0}
"""Defaults. An agent spends the user's own quota, and has room for a whole sitting in one call."""
_LEAST = {"memory_budget": 50, "profile_budget": 20, "span_tokens": 50}
_MOST_OVERLAP = 20


def load_settings(root: Path, options: Mapping[str, str]) -> Settings:
    file = root / CONFIG_FILE
    values = read_tables(file, SETTING_NAMES)
    presets = read_presets(values.pop("presets", {}), str(file))
    rules = read_rules(values.pop("rules", {}), str(file))
    if local := next((key for key in _OF_ONE_MACHINE if key in values), None):
        raise RemefsError(f"{file}: {local} cannot be set here, because this file is synced; give it with -o")
    if "layout" not in values and _is_light(root):
        values["layout"] = "light"
    settings = updated(updated(Settings(rules=rules, presets=presets), values, str(file)), options, "-o")
    if "chat" not in options:
        settings = dataclasses.replace(settings, chat=chosen_agent(root))
    if settings.chat != "off" and not os.environ.get("LLM_MODEL", "").strip():
        unset = {key: value for key, value in _WITH_AN_AGENT.items() if key not in {*values, *options}}
        settings = updated(settings, unset, "the defaults")
    if settings.only:
        settings = dataclasses.replace(settings, only=join_folders(split_folders(settings.only, root)))
    if settings.preset.lower() not in presets:
        raise RemefsError(f"{'-o' if 'preset' in options else file}: {unknown('preset', settings.preset, presets)}")
    zones = {zone.lower(): zone for zone in ("", *(available_timezones() if settings.timezone else ()))}
    if (zone := zones.get(settings.timezone.lower())) is None:
        problem = unknown("timezone", settings.timezone, filter(None, zones.values()))
        raise RemefsError(f"{'-o' if 'timezone' in options else file}: {problem[:200]}")
    if any(folder.partition("/")[0] in (".", "..") for folder in settings.shown):
        raise RemefsError(f"-o only={settings.only} must name folders of the vault, as in only=digest:daily")
    for key in ("dream", "quiet_hours", "dreamer", "span_overlap", *_LEAST):
        try:
            _check(key, getattr(settings, key))
        except RemefsError as error:
            raise RemefsError(f"{'-o' if key in options else file}: {error}") from None
    return dataclasses.replace(settings, preset=settings.preset.lower(), timezone=zone)


def _check(key: str, value: Any) -> None:
    if key == "dream":
        read_cron(value)
    elif key == "quiet_hours":
        read_hours(value)
    elif key == "dreamer" and not re.fullmatch(r"[^\s,/:@]*", value.strip()):
        raise RemefsError(f"dreamer: {value!r} is not a host name; give what `hostname` prints on one machine")
    elif key == "span_overlap" and value > _MOST_OVERLAP:
        raise RemefsError(f"span_overlap may be {_MOST_OVERLAP} turns at most, not {value}")
    elif key in _LEAST and value < _LEAST[key]:
        raise RemefsError(f"{key} must be at least {_LEAST[key]} tokens, not {value}")


def _is_light(root: Path) -> bool:
    return (root / MEMORY).is_file() and not any(any((root / name).glob("*")) for name in (DAILY, DIGEST))
