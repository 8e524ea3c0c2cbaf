"""Train a policy in three stages, with group-relative rewards (as AgeMem does for a language model).

Each case is played several times. A play's advantage is its reward less its group's mean, and every step that it took
is made likelier or less likely by that one number.
"""

import numpy as np

from remefs.learn.episodes import Episodes
from remefs.learn.rollouts import FILTER, KEEP, RETRIEVE, STEPS, Settings, defaults, play

STAGES = (((KEEP,), 100), ((RETRIEVE, FILTER), 500), (STEPS, 400))
"""Keeping; finding and filtering among the distractors; both together. Each with its number of rounds."""
CASES_A_ROUND, PLAYS = 64, 8
_RATE, _PULL = 0.03, 0.002
"""The pull is back to the defaults, which were fitted to far more cases."""


def train(episodes: Episodes, seed: int) -> Settings:
    chance, start = np.random.default_rng(seed), defaults(episodes)
    settings = {step: numbers.copy() for step, numbers in start.items()}
    for steps, rounds in STAGES:
        throttle = {step: np.zeros((2, len(start[step]))) for step in steps}
        for n in range(1, rounds + 1):
            batch = episodes.take(chance.integers(len(episodes), size=CASES_A_ROUND))
            played = play(settings, batch, steps, PLAYS, chance)
            # Not divided by the group's spread: groups that differ only in length would then outweigh those that
            # differ in evidence.
            advantage = played.reward - played.reward.mean(axis=1, keepdims=True)
            for step, slopes in played.slopes.items():
                slope = (advantage[..., None] * slopes).mean(axis=(0, 1))
                slope -= _PULL * (settings[step] - start[step]) * (1 if step == RETRIEVE else 0.02)
                throttle[step] += [[0.1], [0.01]] * (np.array([slope, slope**2]) - throttle[step])  # Adam.
                speed, spread = throttle[step][0] / (1 - 0.9**n), throttle[step][1] / (1 - 0.99**n)
                settings[step] += _RATE * (1 - n / (rounds + 20)) * speed / (np.sqrt(spread) + 1e-4)
    return settings
