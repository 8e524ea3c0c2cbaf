"""Questions such as "who am I" and "what is my name", whose answers need not share a word with them."""

import re

import numpy as np

from remefs.index.claim_notes import sentence
from remefs.index.traits import SUPERSEDED
from remefs.layout import ABOVE, DIGEST, MEMORY, is_in
from remefs.nlp.essentials import AGE, HOME, NAME, WORK, identity_told
from remefs.notes.claims import IDENTITY
from remefs.notes.terms import terms
from remefs.patterns import regex
from remefs.search.pool import Mask, Pool

PERSONAL = (f"{DIGEST}/personal", MEMORY.casefold())
"""Where the answers are, as the folders of a search."""
TELLING_WORDS = dict.fromkeys(
    terms("user I my name called lives moved based works job born birthday 用户 我 叫 住 姓名 工作 岁"), 1.0
)
_ANYTHING = -1
_ASKER = regex(r"\b(?:i|my|me|myself|user)\b|我|用户")
_SUBJECTS = {
    NAME: regex(r"\b(?:(?:full |first |last |sur)?name|called)\b|名字|姓名|叫|姓"),
    WORK: regex(r"\b(?:for a living|job|work|occupation|profession|employer)\b|工作|职业|上班|[做干]什么的"),
    HOME: regex(r"\b(?:live|living|based|home|address|city|town|from)\b|住址|地址|城市|住|家|来自"),
    AGE: regex(r"\b(?:old|age|born|birthday)\b|多大|[几少]岁|年龄|生日|出生"),
    _ANYTHING: regex(r"\bwho (?:am i|i am|is the user)\b|\babout (?:me|myself|the user)\b|是谁|了解|关于"),
}
_FRAME = regex(
    r"\b(?:what|whats|where|which|when|how|is|am|was|do|does|the|s|m|in|you|know|remember|tell|remind|please|can|again"
    r"|now|current|currently)\b|什么|哪[里儿个]?|时候|现在|目前|今年|记得|知道|告诉|请问|来着|多少?|[你还的是在做啥吗呢呀啊了]|\W"
)


def subjects_asked(question: str) -> set[int]:
    """What it asks about the user. Empty if it has any other word to search by, as "what is my cat's name" has."""
    rest, asked = question.lower(), set[int]()
    if len(rest) > 100 or not _ASKER.search(rest):
        return asked
    for subject, words in _SUBJECTS.items():
        rest, count = words.subn(" ", rest)
        if count:
            asked.add(subject)
    return set() if _FRAME.sub("", _ASKER.sub(" ", rest)) else asked


def answering(pool: Pool, asked: set[int]) -> Mask:
    """The personal claims that hold, and that tell one of these things."""
    found = np.zeros(len(pool), bool)
    if not asked:
        return found
    # Only a project sees personal claims above it, and they are its own user's. Those of a space below are not.
    paths = [block.path.removeprefix(f"{ABOVE}/") for block in pool.blocks]
    personal = np.array([path == MEMORY or is_in(path, PERSONAL[0]) for path in paths])[pool.block]
    for passage, shown in pool.shown(np.flatnonzero(personal & (pool.traits & SUPERSEDED == 0)).tolist()).items():
        if "~~" in shown.text or (
            paths[pool.block[passage]] == MEMORY and not re.search("(?im)^(?:personal|个人)", shown.headings)
        ):
            continue
        told = identity_told(sentence(shown.text))
        found[passage] = bool(told & asked) or (_ANYTHING in asked and (bool(told) or f"#{IDENTITY}" in shown.text))
    return found
