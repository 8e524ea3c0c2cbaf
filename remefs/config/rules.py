"""Rules: how the dream treats the claims that have a tag."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from remefs.config.values import one_of, updated
from remefs.errors import RemefsError


@dataclass(frozen=True)
class Rule:
    merge: str = one_of("combine", "separate", "replace")
    """What becomes of a statement that is like a claim and adds to it."""
    conflict: str = one_of("newest", "oldest", "both", "review")
    ttl_days: int = 0
    """How long after it was last said a claim expires; 0 is never."""


def read_rules(tables: Any, where: str) -> dict[str, Rule]:
    if not isinstance(tables, Mapping):
        raise RemefsError(f"{where}: write a rule as [rules.TAG]")
    rules = {tag.lstrip("#").lower(): updated(Rule(), rule, f"{where}: [rules.{tag}]") for tag, rule in tables.items()}
    if len(rules) < len(tables):
        raise RemefsError(f"{where}: two [rules.TAG] name the same tag; keep one")
    return rules


def rule_for(rules: Mapping[str, Rule], tags: Iterable[str]) -> Rule:
    """The first in the settings that names one of the tags, or a tag above it."""
    tags = list(tags)
    return next((r for name, r in rules.items() if any(f"{tag}/".startswith(f"{name}/") for tag in tags)), Rule())
