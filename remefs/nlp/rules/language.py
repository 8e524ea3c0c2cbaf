"""The rules, as a `Language`."""

from collections.abc import Sequence
from datetime import date

from remefs.nlp.language import Effect, Relation, Trait
from remefs.nlp.lasting import is_work_order
from remefs.nlp.rules import corrections, cues, relations, standalone


class RuleLanguage:
    """Understands English and Chinese by cue words, with no model."""

    slot = staticmethod(relations.slot)
    names = staticmethod(relations.names_in)
    subject = staticmethod(relations.leading_name)
    corrected = staticmethod(corrections.corrected)

    def worth(self, sentences: Sequence[str]) -> list[float]:
        return [0.0 if is_work_order(sentence) else cues.worth(sentence) for sentence in sentences]

    def worth_in_document(self, sentences: Sequence[str]) -> list[float]:
        return list(map(cues.worth, sentences))

    def lacks(self) -> str | None:
        return "with no local model, cue words decide what is kept, and most changed facts go unnoticed"

    def parts(self, sentence: str) -> list[str]:
        return [sentence]

    def essential(self, statement: str) -> str:
        return ""

    def can_weigh(self, statement: str) -> bool:
        return False

    def nearest(self, statement: str, others: Sequence[str], limit: int) -> list[int]:
        return []

    def effects(self, pairs: Sequence[tuple[str, str]]) -> list[Effect]:
        return [Effect()] * len(pairs)

    def standalone(self, sentence: str, speaker: str, day: date | None) -> str:
        return standalone.standalone(sentence, speaker, day)

    def kinds(self, sentences: Sequence[str]) -> list[str]:
        return list(map(cues.kind_of, sentences))

    def detect(self, trait: Trait, sentences: Sequence[str]) -> list[bool]:
        return [bool(cues.TRAITS[trait].search(sentence)) for sentence in sentences]

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        return [relations.relation(a, b) for a, b in pairs]
