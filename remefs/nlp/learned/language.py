"""The trained classifiers, as a `Language`. Where a model cannot be had, the rules answer."""

import functools
import math
from collections.abc import Sequence
from datetime import date

import numpy as np

from remefs.nlp.language import SURELY_WORTH_KEEPING, Effect
from remefs.nlp.lasting import is_work_order, settles
from remefs.nlp.learned import first_person
from remefs.nlp.learned.classes import KINDS
from remefs.nlp.learned.effects import effect
from remefs.nlp.learned.readers import Readers, SentenceReader
from remefs.nlp.learned.trimming import clauses, trimmed
from remefs.nlp.likeness import NOT_LATIN
from remefs.nlp.rules import cues
from remefs.nlp.rules.language import RuleLanguage
from remefs.nlp.text import content_terms, sentences
from remefs.notes.claims import ESSENTIALS, HEALTH

_KEEP, _OF_CUES, _USUAL_CUES, _OF_HEALTH = -3.0, 1.4, 2.0, 1.0
"""In log odds. To keep a doubtful sentence costs less than to lose a fact."""
_STATES_SOMETHING, _MAY_BE_A_FACT = 0.5, 0.15
_SURE_OF_KIND, _ESSENTIAL, _HEALTH = 0.6, 0.45, 0.3
_LONGEST, _MOST_SENTENCES = 150, 2
_FADING = {"event": "event", "plan": "open-item", "lesson": "lesson"}
"""These leave the profile or expire, so a sentence must plainly be one."""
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
        apart = len(split) > 1 and all(map(self._is_one_fact, split)) and any(map(self.essential, split))
        return split if apart else [sentence]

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
        return [able[n] for n in np.argsort(-alike, kind="stable")[:limit]]

    def effects(self, pairs: Sequence[tuple[str, str]]) -> list[Effect]:
        return [self._effect(as_said(earlier), as_said(later)) for earlier, later in pairs]

    def _effect(self, earlier: str, later: str) -> Effect:
        reader = self._reader(earlier, later)
        if not (reader and self._is_one_fact(earlier) and self._is_one_fact(later)):
            return Effect()
        return effect(reader, earlier, later)

    def _is_one_fact(self, statement: str) -> bool:
        """Any line of a day's note becomes a claim, be it a greeting or a paragraph. The classifier knows neither."""
        reader = self._reader(statement) if len(sentences(statement)) <= _MOST_SENTENCES else None
        return bool(reader and 1 - reader.read(as_said(trimmed(statement)))["nothing"] >= _MAY_BE_A_FACT)

    def _worth(self, sentence: str) -> float:
        if (
            "[key]" in sentence
            or sentence.endswith((":", "："))
            or is_work_order(sentence)
            or not 0 < len(set(content_terms(sentence))) < _LONGEST
        ):
            return 0.0
        if not (reader := self._reader(sentence)):
            return super().worth([sentence])[0]
        text = trimmed(sentence)
        dropped = min(max(reader.read(as_said(text))["nothing"], 1e-6), 1 - 1e-6)
        # The classifier errs on styles that it has not seen, and the cue words err in other ways.
        score = math.log(1 / dropped - 1) + _OF_CUES * (cues.worth(text) - _USUAL_CUES)
        score += _OF_HEALTH if cues.HEALTH.search(text) else 0
        return SURELY_WORTH_KEEPING + 1 + score - _KEEP if score >= _KEEP else _STATES_SOMETHING

    def _kind(self, sentence: str) -> str:
        if not (likely := self._likely_kinds(sentence)):
            return super().kinds([sentence])[0]
        fading = next((kind for name, kind in _FADING.items() if likely[name] >= _SURE_OF_KIND), "")
        if fading and (fading == "lesson" or cues.kind_of(sentence) == fading or not settles(sentence)):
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
        foreign = any(not text.isascii() and NOT_LATIN.search(text) for text in texts)
        return self._readers.get("multilingual" if foreign or self._multilingual else "english")
