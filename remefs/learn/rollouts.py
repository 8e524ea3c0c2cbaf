"""Play episodes out under a policy: keep, retrieve, filter, and be rewarded once at the end."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from remefs.experience.cases import BUDGETS
from remefs.learn.episodes import SIGNALS, Episodes, Floats
from remefs.search.filters import WEAKEST
from remefs.search.policy import COLD, PLACES, TRAITS, Policy, places_of

KEEP, RETRIEVE, FILTER = STEPS = ("keep", "retrieve", "filter")
Settings = dict[str, NDArray[np.float64]]
"""The numbers of each step."""
CONTEXT, MEMORY = 0.03, 0.005
"""What a full reply, and keeping everything at hand, cost beside finding all the evidence."""
_WILLING = 3.0
_HEAT = 0.5
_DRAWN = 24
"""How many of the first places in a ranking count as choices."""


@dataclass(frozen=True, slots=True)
class Played:
    reward: Floats
    """For each case, and each play of it."""
    slopes: dict[str, Floats]
    """For each step that drew its choices, how their likelihood changes with its numbers."""


def defaults(episodes: Episodes) -> Settings:
    """They keep everything and cut nothing."""
    keep, cut = np.zeros(len(TRAITS)), np.zeros(len(PLACES))
    keep[0] = cut[0] = _WILLING
    return {KEEP: keep, RETRIEVE: np.zeros(len(SIGNALS) + len(TRAITS) + len(episodes.folder_names)), FILTER: cut}


def as_policy(settings: Settings, episodes: Episodes) -> Policy:
    def named(names: tuple[str, ...], values: NDArray[np.float64]) -> dict[str, float]:
        return {name: round(value, 3) for name, value in zip(names, values.tolist(), strict=True) if abs(value) > 1e-3}

    signals, traits, folders = np.split(settings[RETRIEVE], [len(SIGNALS), len(SIGNALS) + len(TRAITS)])
    return Policy(
        named(TRAITS, settings[KEEP]),
        named(SIGNALS, signals),
        named(TRAITS, traits),
        named(episodes.folder_names, folders),
        named(PLACES, settings[FILTER]),
    )


def play(
    settings: Settings, episodes: Episodes, drawn: tuple[str, ...], plays: int, chance: np.random.Generator
) -> Played:
    """The steps in `drawn` choose at random by their odds. The others take the likeliest choice, as a search does."""
    shape, slopes = (len(episodes), plays, episodes.value.shape[1]), {}
    real = (episodes.size > 0)[:, None]

    def choose(step: str, odds: Floats) -> tuple[NDArray[np.bool_], Floats]:
        likelihood = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
        chosen = chance.random(shape) < likelihood if step in drawn else np.broadcast_to(odds >= 0, shape)
        return chosen, chosen - likelihood

    kept, surprise = choose(KEEP, (episodes.traits @ settings[KEEP])[:, None])
    if KEEP in drawn:
        slopes[KEEP] = (surprise * real) @ episodes.traits

    features = np.concatenate([episodes.signals, episodes.traits, episodes.folders], axis=2)
    value = (episodes.value + features @ settings[RETRIEVE])[:, None] - COLD * ~kept * (1 - episodes.whole)[:, None]
    order = np.argsort(-(value + _HEAT * chance.gumbel(size=shape) if RETRIEVE in drawn else value), axis=2)

    def ranked(column: Floats) -> Floats:
        return np.take_along_axis(np.broadcast_to(column, shape), order, axis=2)

    value = ranked(value)
    if RETRIEVE in drawn:
        slopes[RETRIEVE] = _ranking_surprise(value / _HEAT, order) @ features / _HEAT

    best_first = np.sort(value, axis=2)[..., ::-1]
    places, able = places_of(best_first), ranked(real) * (value > best_first[..., :1] - WEAKEST)
    shown, surprise = choose(FILTER, places @ settings[FILTER])
    bound = (np.arange(shape[2]) == 0) | (ranked(episodes.whole[:, None]) > 0)
    shown = (shown | bound) & (able > 0)
    size, worth = ranked(episodes.size[:, None]), ranked(episodes.worth[:, None]) * shown
    filled = np.cumsum(size * shown, axis=2)
    whole, early = BUDGETS
    if FILTER in drawn:
        slopes[FILTER] = np.einsum("cpn,cpnk->cpk", surprise * able * ~bound * (filled - size < whole), places)

    found = (worth * (filled <= early) + np.maximum(worth, 0) * (filled <= whole)).sum(axis=2) / 2
    at_hand = (kept * episodes.size[:, None]).sum(axis=2) / episodes.size.sum(axis=1)[:, None]
    return Played(found - CONTEXT * np.minimum(filled[..., -1] / whole, 1) - MEMORY * at_hand, slopes)


def _ranking_surprise(value: Floats, order: NDArray[np.intp]) -> NDArray[np.float64]:
    """Plackett-Luce: for each candidate, whether it was drawn early, less how often it was expected to be."""
    odds = np.exp(np.maximum(value - value.max(axis=2, keepdims=True), -60).astype(np.float64))
    early = np.arange(value.shape[2]) < _DRAWN
    left = np.cumsum(odds[..., ::-1], axis=2)[..., ::-1]
    surprise = np.empty(value.shape)
    np.put_along_axis(surprise, order, (early - odds * np.cumsum(early / left, axis=2)) * (value > -1e3), axis=2)
    return surprise
