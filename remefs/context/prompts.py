"""From a prompt, which may be long, chatty and full of code, to one search and a test of its hits."""

import re
from dataclasses import dataclass

from remefs.nlp.text import content_terms, sentences
from remefs.notes.terms import terms
from remefs.patterns import regex
from remefs.transcripts.injected import without_injected

_READ, _LONGEST_PART, _LONGEST_REST = 6000, 200, 400
_PARTS = 3
"""A search answers up to four questions, each on its own. The fourth is the rest of the prompt."""
_SHORT = 12
FENCED_CODE = regex(r"```.*?(?:```|\Z)", re.DOTALL)
_PASTED = regex(
    r"^(?:[ \t]{2,}+\S.*[;{}():,\]]|.*[;{}]|[ \t]*+(?:File \"|at \S+[(:]|\$ |\d{4}-\d\d-\d\d[T ]\d).*)$", re.MULTILINE
)
_ERROR = regex(r"^.{0,80}(?:Error|Exception|error:|fatal:|panic:|FAILED).{0,120}", re.MULTILINE)
_ASKS = regex(
    r"\b(?:please|can you|could you|would you|help me|I (?:need|want|forgot)|remind me|remember|let's|tell me)\b"
    r"|^(?:what|who|when|where|which|why|how|write|fix|add|make|book|deploy|find|draft)\b|请|帮我|怎么|什么|哪|记得",
    re.IGNORECASE,
)
_NAME = regex(r"(?<=[a-z,] )[A-Z][a-z]{2,}|\b[A-Za-z]+(?:_\w+|[a-z][A-Z]\w+)")
_BREAKS = regex(r"[?？;；]|,? and (?=wh|how)|, (?=wh|how)", re.IGNORECASE)
_QUOTES = regex(r"[\"“”「」]")
_CHATTER = frozenset(
    terms(
        "hey hi hello thanks thank please ok okay yes yeah sure great good nice cool anyway sorry hope help need let"
        " go ahead continue look looks sounds today morning actually maybe quick question btw tell remind"
        " 你好 谢谢 好的 继续 帮我 一下 麻烦"
    )
)
_ASSENT = frozenset(
    terms(
        "assistant understood noted got done keep mind remember welcome problem 助手 明白了 收到 记住了 知道了 没问题"
    )
)
_COVERED = 0.25


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a user's prompt asks memory for."""

    query: str
    """Empty if there is nothing to look for."""
    is_long: bool
    _sentences: tuple[frozenset[str], ...]
    _names: frozenset[str]

    def is_echoed_in(self, text: str) -> bool:
        """Whether a text has one of its names, or a fair part of one of its sentences."""
        has = set(terms(text))
        shares = ((len(words & has), len(words)) for words in self._sentences)
        return bool(self._names & has) or any(n >= max(2, _COVERED * all_) for n, all_ in shares)


def read_prompt(text: str) -> Prompt:
    text = without_injected(text)
    # A long prompt says what it wants at its start or its end.
    text = text if len(text) <= 20 * _READ else f"{text[: 10 * _READ]}\n{text[-10 * _READ :]}"
    prose = FENCED_CODE.sub("\n", text)
    prose = prose if len(prose) <= _READ else f"{prose[: _READ // 2]}\n{prose[-_READ // 2 :]}"
    said = [s for s in sentences(_PASTED.sub("", prose) if "\n" in prose else prose) if _words(s)]
    errors = _ERROR.findall(text)[-1:] if "\n" in text else []
    said = list(dict.fromkeys(_QUOTES.sub(" ", s).strip() for s in said + errors))
    said = said or [_QUOTES.sub(" ", text[:_LONGEST_REST])]
    words = tuple(map(_words, said))
    names = frozenset(term for sentence in said for name in _NAME.findall(sentence) for term in _words(name))
    if sum(map(len, words)) <= _SHORT and len(said) <= 2:
        return Prompt(" ".join(said)[: _READ // 2] if any(words) else "", False, words, names)

    def weight(n: int) -> float:
        signs = (
            (2, said[n].endswith(("?", "？"))),
            (1, _ASKS.search(said[n])),
            (2, _ERROR.match(said[n])),
            (0.5, _NAME.search(said[n])),
            (0.4, n in (0, len(said) - 1)),
        )
        return sum(worth for worth, shown in signs if shown) + 0.1 * min(3, len(words[n]))

    order = [_BREAKS.sub(" ", said[n]) for n in sorted(range(len(said)), key=weight, reverse=True)]
    parts = [part[:_LONGEST_REST] for part in order[:_PARTS]]
    rest = " ".join(part[:_LONGEST_PART] for part in order[_PARTS:])[:_LONGEST_REST]
    return Prompt("? ".join(filter(None, [*parts, rest])), True, words, names)


def only_assents(passage: str) -> bool:
    """Whether it is an assistant's "Understood", which a search finds because of the turns around it."""
    is_one_line = passage.startswith("assistant: ") and "\n" not in passage.strip()
    return is_one_line and _words(passage) <= _ASSENT and not any(map(str.isdigit, passage))


def _words(text: str) -> frozenset[str]:
    return frozenset(content_terms(text)) - _CHATTER
