"""Fit the classifier's additions, and the bend that brings a statement near to the one that it changes."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from remefs.nlp.learned.classes import CLASSES, KINDS
from remefs.nlp.learned.tokens import Tokens
from training.examples import KEPT
from training.network import Network

Labelled = tuple[Tokens, str]
TOKENS_A_STEP, RATE, WARM_UP = 512, 1e-3, 0.05
OF_EARLY_HEAD = 0.3
BEND_RANK, BEND_STEPS = 64, 400


def fit(network: Network, examples: list[Labelled], chance: random.Random) -> None:
    plan = list(batches(examples, chance))
    steps = len(plan)
    optimiser = torch.optim.AdamW(network.parameters(), RATE, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / steps / WARM_UP, 1 - n / steps))
    for batch in chance.sample(plan, steps):
        tokens, labels = zip(*batch, strict=True)
        early, last = (_loss(scores, labels) for scores in network(tokens))
        (last + OF_EARLY_HEAD * early).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()


def batches(examples: list[Labelled], chance: random.Random) -> Iterator[list[Labelled]]:
    """Examples of one length go together, so that there is little padding."""
    batch: list[Labelled] = []
    for example in sorted(examples, key=lambda example: len(example[0].ids) + chance.random()):
        batch.append(example)
        if len(batch) * len(example[0].ids) >= TOKENS_A_STEP:
            yield batch
            batch = []
    if batch:
        yield batch


def _loss(scores: Tensor, labels: Sequence[str]) -> Tensor:
    """The exact class counts, and so does the group that remefs acts on: kept, or changed."""
    changes = ("replaces", "ends")
    exact = [KINDS if label == KEPT else (label,) for label in labels]
    group = [KINDS if label in (KEPT, *KINDS) else changes if label in changes else (label,) for label in labels]
    likely = scores.log_softmax(1)
    allowed = (torch.tensor([[name in names for name in CLASSES] for names in rows]) for rows in (exact, group))
    return -sum(likely.masked_fill(~mask, -1e4).logsumexp(1).mean() for mask in allowed) / 2


def fit_bend(earlier: np.ndarray, later: np.ndarray) -> dict[str, np.ndarray]:
    """Each row of `later` is the embedding of a statement that changes that row of `earlier`."""
    sides = torch.tensor(np.stack([earlier, later]))
    width = sides.shape[2]
    down = (torch.randn(width, BEND_RANK) / width**0.5).requires_grad_()
    up = torch.zeros(BEND_RANK, width, requires_grad=True)
    optimiser = torch.optim.AdamW([down, up], 3e-3, weight_decay=0.5)
    for _ in range(BEND_STEPS):
        chosen = functional.dropout(sides[:, torch.randperm(len(earlier))[:256]], 0.2)
        old, new = functional.normalize(chosen + chosen @ down @ up, dim=2)
        functional.cross_entropy(new @ old.T / 0.07, torch.arange(len(new))).backward()
        optimiser.step()
        optimiser.zero_grad()
    return {"bend.down": down.detach().numpy().astype(np.float16), "bend.up": up.detach().numpy().astype(np.float16)}
