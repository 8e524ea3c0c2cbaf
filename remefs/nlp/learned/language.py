"""The trained classifiers, as a `Language`. Where a model cannot be had, the rules answer."""

import functools
import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from remefs.nlp.language import SURELY_WORTH_KEEPING, Effect
from remefs.nlp.learned import first_person
from remefs.nlp.learned.classes import KINDS
from remefs.nlp.learned.effects import effect
from remefs.nlp.learned.readers import Readers, SentenceReader
from remefs.nlp.learned.trimming import clauses, trimmed
from remefs.nlp.rules import cues
from remefs.nlp.rules.language import RuleLanguage
from remefs.nlp.text import content_terms, sentences
from remefs.notes.claims import ESSENTIALS, HEALTH

_KEEP, _KEEP_HEALTH, _STATES_SOMETHING = 0.2, 0.05, 0.5
_SURE_OF_KIND, _ESSENTIAL, _HEALTH = 0.6, 0.45, 0.3
_ALIKE = 0.05
_LONGEST, _MOST_SENTENCES = 150, 2
_FADING = {"event": "event", "plan": "open-item", "lesson": "lesson"}
"""These leave the profile or expire, so a sentence must plainly be one."""
_NOT_LATIN = re.compile("[\u0370-\u1dff\u3040-\ud7af]{2}")
as_said = functools.lru_cache(16384)(first_person.as_said)


class LearnedLanguage(RuleLanguage):
    """Reads Latin script with the English models, and other scripts with the multilingual one."""

    def __init__(self, *, download: bool, multilingual: bool = False) -> None:
        """With `multilingual`, that model reads English too."""
        self._readers = Readers(download=download)
        self._multilingual = multilingual

    def lacks(self) -> str | None:
        problem = next(iter(self._readers.problems.values()), None)
        return problem and f"{super().lacks()}: {problem}"

    def worth(self, sentences: Sequence[str]) -> list[float]:
        return list(map(self._worth, sentences))

    def kinds(self, sentences: Sequence[str]) -> list[str]:
        return list(map(self._kind, sentences))

    def essential(self, statement: str) -> str:
        reader, said = self._reader(statement), as_said(statement)
        likely = reader.read(as_said(trimmed(said))) if reader and self._is_one_fact(said) else {}
        return next((tag for tag in ESSENTIALS if likely.get(tag, 0) >= (_HEALTH if tag == HEALTH else _ESSENTIAL)), "")

    def standalone(self, sentence: str, speaker: str, day: date | None) -> str:
        return super().standalone(trimmed(sentence) if speaker else sentence, speaker, day)

    def parts(self, sentence: str) -> list[str]:
        # A move must not take with it the name or the allergy that was told in the same breath.
        split = clauses(trimmed(sentence))
        return split if len(split) > 1 and min(self.worth(split)) > SURELY_WORTH_KEEPING else [sentence]

    def can_weigh(self, statement: str) -> bool:
        return self._reader(statement) is not None

    def nearest(self, statement: str, others: Sequence[str], limit: int) -> list[int]:
        if not (reader := self._reader(statement)):
            return []
        # The English model cannot read the others' script, and few people change a fact in another language.
        able = [n for n, other in enumerate(others) if self._reader(statement, other) is reader]
        if not able:
            return []
        alike = np.stack([reader.key(as_said(others[n])) for n in able]) @ reader.key(as_said(statement))
        return [able[n] for n in np.argsort(-alike, kind="stable")[:limit] if alike[n] >= _ALIKE]

    def effects(self, pairs: Sequence[tuple[str, str]]) -> list[Effect]:
        return [self._effect(as_said(earlier), as_said(later)) for earlier, later in pairs]

    def _effect(self, earlier: str, later: str) -> Effect:
        reader = self._reader(earlier, later)
        if not (reader and self._is_one_fact(earlier) and self._is_one_fact(later)):
            return Effect()
        return effect(reader, earlier, later)

    def _is_one_fact(self, statement: str) -> bool:
        """Any line of a day's note becomes a claim, be it a greeting or a paragraph. The classifier knows neither."""
        return len(sentences(statement)) <= _MOST_SENTENCES and self._worth(statement) > SURELY_WORTH_KEEPING

    def _worth(self, sentence: str) -> float:
        if (
            "[key]" in sentence
            or sentence.endswith((":", "："))
            or not 0 < len(set(content_terms(sentence))) < _LONGEST
        ):
            return 0.0
        if not (reader := self._reader(sentence)):
            return super().worth([sentence])[0]
        kept = 1 - reader.read(as_said(trimmed(sentence)))["nothing"]
        least = _KEEP_HEALTH if cues.HEALTH.search(sentence) else _KEEP
        return SURELY_WORTH_KEEPING + kept if kept >= least else _STATES_SOMETHING

    def _kind(self, sentence: str) -> str:
        if not (likely := self._likely_kinds(sentence)):
            return super().kinds([sentence])[0]
        if fading := next((kind for name, kind in _FADING.items() if likely[name] >= _SURE_OF_KIND), ""):
            return fading
        is_wish = likely["rule"] + likely["preference"] > likely["identity"] + likely["health"] + likely["fact"]
        return "preference" if is_wish else "fact"

    def _likely_kinds(self, sentence: str) -> dict[str, float] | None:
        """Given that it is worth keeping."""
        if not (reader := self._reader(sentence)):
            return None
        likely = reader.read(as_said(trimmed(sentence)))
        return {kind: likely[kind] / (sum(likely[kind] for kind in KINDS) or 1) for kind in KINDS}

    def _reader(self, *texts: str) -> SentenceReader | None:
        foreign = any(not text.isascii() and _NOT_LATIN.search(text) for text in texts)
        return self._readers.get("multilingual" if foreign or self._multilingual else "english")
