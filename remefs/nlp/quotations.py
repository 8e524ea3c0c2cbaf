"""Find the words that a model says it has copied from a source. Pure."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from remefs.nlp.verbatim import QUOTED
from remefs.nlp.voice import is_handed_over
from remefs.notes.terms import UNSPACED
from remefs.patterns import regex

_GAP = regex(r"\.{3,}|…+|\n")
_SENTENCE_END = regex(r"[.!?](?:\s|$)|[\n。]")
_UNIT = regex(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_LONGEST = 400
"""Words of a part that are compared."""
_SUPPOSING = regex(
    r"\b(?:(?<!check )(?<!see )(?<!know )(?<!ask )(?<!me )if|suppose|supposing|imagine|pretend|might)\b"
    r"|如果|假如|假设|假装|(?<![主只需])要是|也许",
    re.IGNORECASE,
)
_CONDITIONAL = regex(
    rf"{_SUPPOSING.pattern}|\b(?:when\w*|unless|whether|would|might|may|consider\w*|thinking)\b|[若时]|考虑|可能|的话",
    re.I,
)


class Quotation(NamedTuple):
    """A stretch of a text."""

    text: str
    start: int
    end: int

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]

    @property
    def sentence(self) -> str:
        """With the rest of the sentences that it stands in."""
        before, after = _SENTENCE_END.split(self.text[: self.start])[-1], _SENTENCE_END.split(self.text[self.end :])[0]
        return before + self.words + after

    @property
    def is_borrowed(self) -> bool:
        """Whether the speaker was quoting someone: in quotation marks, after a `>`, or in a paste or a role."""
        if self.text[self.text.rfind("\n", 0, self.start) + 1 :].lstrip().startswith(">"):
            return True
        if any(q.start() < self.start and self.end < q.end() for q in QUOTED.finditer(self.text)):
            return bool(re.search(r"\b(?:I|[Mm]y)\b|我", self.words))
        return not QUOTED.search(self.sentence) and is_handed_over(self.text, self.start)

    def only_supposes(self, statement: str) -> bool:
        """Whether it stands in an "if" clause of which the statement shows no sign."""
        lead = re.split(r"[.,;!?\n，。；！？]", self.text[: self.start])[-1]
        is_supposed = _SUPPOSING.search(lead) or _SUPPOSING.match(self.text, self.start)
        goes_past_it = re.search(r"[,，]", self.words)
        # "If my flight is late" does not doubt that there is a flight.
        if re.match(r"(?:my|our)\b|我们?的", self.words, re.IGNORECASE):
            return False
        return bool(is_supposed) and not goes_past_it and not _CONDITIONAL.search(statement)


def find_quotation(quote: str, texts: Sequence[str]) -> list[Quotation]:
    """Each of its parts, which "..." separates; none if one is missing. Case, spacing and punctuation do not count."""
    texts, found = [unicodedata.normalize("NFKC", text) for text in texts], []
    for part in _GAP.split(unicodedata.normalize("NFKC", quote)):
        if not (units := _UNIT.findall(part)[:_LONGEST]):
            continue
        inside = rf"[^\W_{UNSPACED}]"
        before, after = (
            (rf"(?<!{inside})" if units[0].isascii() else ""),
            (f"(?!{inside})" if units[-1].isascii() else ""),
        )
        pattern = re.compile(before + r"[\W_]*+".join(map(re.escape, units)) + after, re.IGNORECASE)
        if not (match := next(filter(None, map(pattern.search, texts)), None)):
            return []
        found.append(Quotation(match.string, *match.span()))
    return found
