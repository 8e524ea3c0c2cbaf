"""Presets: named ways to search."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from remefs.config.values import one_of, updated
from remefs.errors import RemefsError
from remefs.layout import DIGEST, PERSONAL, PROCEDURE, RESOURCE, SESSION

LIMITS = {"k": (1, 1000), "budget": (50, 100_000), "hops": (0, 4)}


@dataclass(frozen=True)
class Preset:
    folders: tuple[str, ...] = ()
    """Search only in these."""
    tags: tuple[str, ...] = ()
    """Search only notes with all of these."""
    folder_weights: dict[str, float] = field(default_factory=dict)
    tag_weights: dict[str, float] = field(default_factory=dict)
    """A factor on the score; 0 leaves it out."""
    half_life_days: float = 0.0
    budget: int = 2000
    hops: int = 2
    fusion: str = one_of("weighted", "rrf")
    rerank: str = one_of("cheap", "deep")
    conflict: str = one_of("both", "newest", "oldest", "digest")
    masks: tuple[str, ...] = one_of("phone", "email", "key", default=())
    mask_patterns: tuple[str, ...] = ()


SHIPPED = {
    "default": Preset(),
    "deep": Preset(rerank="deep"),
    "support": Preset(
        folder_weights={DIGEST: 2, RESOURCE: 1.5, SESSION: 0.5},
        half_life_days=180,
        budget=1200,
        conflict="newest",
        masks=("phone", "email", "key"),
    ),
    "coding": Preset(
        folder_weights={PROCEDURE: 3, DIGEST: 2, SESSION: 0.5},
        half_life_days=90,
        conflict="newest",
        masks=("key",),
    ),
    "personal": Preset(folder_weights={PERSONAL: 3, RESOURCE: 0.5}, conflict="digest", masks=("key",)),
}


def read_presets(tables: Any, where: str) -> dict[str, Preset]:
    """The shipped ones, and the vault's own. A table with a shipped one's name changes only what it sets."""
    if not isinstance(tables, Mapping):
        raise RemefsError(f"{where}: write a preset as [presets.NAME]")
    presets = dict(SHIPPED)
    for name, values in tables.items():
        place = f"{where}: [presets.{name}]"
        preset = presets[name.lower()] = updated(SHIPPED.get(name.lower(), Preset()), values, place)
        for key, number in (("budget", preset.budget), ("hops", preset.hops)):
            if not LIMITS[key][0] <= number <= LIMITS[key][1]:
                raise RemefsError(f"{place}: {key} must be from {LIMITS[key][0]} to {LIMITS[key][1]}")
        for pattern in preset.mask_patterns:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise RemefsError(
                    f"{place}: mask_patterns: {pattern!r} is not a regular expression ({error})"
                ) from None
    return presets
