"""Each target, with its samples. A target may refuse its input with a `RemefsError`, and with nothing else."""

import contextlib
import random
from collections.abc import Callable
from typing import NamedTuple

from remefs.errors import RemefsError
from tests.fuzz import records, samples, texts
from tests.fuzz.mutations import damaged
from tests.fuzz.vaults import HOOK_EVENTS, Vault


class Target(NamedTuple):
    check: Callable[..., None]
    samples: list[str]
    quick: int = 200
    """How many inputs the tests give it."""

    @contextlib.contextmanager
    def opened(self):
        vault = Vault() if self.check in vars(Vault).values() else None

        def feed(text):
            with contextlib.suppress(RemefsError):
                self.check(*([vault] if vault else []), text)
            if vault and vault.faults:
                raise vault.faults.pop()

        try:
            yield feed
        finally:
            if vault:
                vault.end()

    def inputs(self, seed):
        rng = random.Random(seed)
        yield from self.samples
        while True:
            yield damaged(self.samples, rng)


TARGETS = {
    target.check.__name__: target
    for target in (
        Target(texts.notes, samples.NOTES, 100),
        Target(texts.merges, samples.NOTES),
        Target(texts.frontmatter, samples.HEADERS),
        Target(texts.tables, samples.TABLES),
        Target(texts.links, samples.LINKS),
        Target(texts.claims, samples.CLAIMS),
        Target(texts.dates, samples.DATES),
        Target(texts.masks, samples.SENTENCES),
        Target(texts.statements, samples.SENTENCES, 100),
        Target(texts.prompts, samples.SENTENCES),
        Target(texts.transcripts, samples.TRANSCRIPTS),
        Target(texts.exports, samples.EXPORTS),
        Target(texts.chats, samples.MARKDOWN_CHATS),
        Target(texts.windows, samples.TRANSCRIPTS, 50),
        Target(texts.skills, samples.SKILLS),
        Target(texts.topics, samples.TOPICS, 100),
        Target(records.heads, records.HEADS),
        Target(records.segments, records.SEGMENTS),
        Target(records.erasures, records.ERASURES),
        Target(records.receipts, records.RECEIPTS),
        Target(records.proposals, records.PROPOSALS),
        Target(records.log, records.EVENTS),
        Target(records.policy, records.POLICIES),
        Target(Vault.settings, samples.SETTINGS, 100),
        Target(Vault.questions, samples.QUESTIONS, 100),
        Target(Vault.paths, samples.PATHS, 100),
        Target(Vault.hooks, HOOK_EVENTS, 15),
        Target(Vault.recordings, samples.TRANSCRIPTS, 15),
        Target(Vault.sources, samples.TRANSCRIPTS[::-1], 9),
        Target(Vault.cards, samples.NOTES, 4),
        Target(Vault.digests, samples.NOTES, 4),
        Target(Vault.reviews, records.PROPOSALS, 20),
    )
}
