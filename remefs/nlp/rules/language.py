"""The rules, as a `Language`."""

from collections.abc import Sequence

from remefs.nlp.language import Relation, Trait
from remefs.nlp.rules import corrections, cues, relations, standalone


class RuleLanguage:
    """Understands English and Chinese by cue words, with no model."""

    slot = staticmethod(relations.slot)
    names = staticmethod(relations.names_in)
    subject = staticmethod(relations.leading_name)
    standalone = staticmethod(standalone.standalone)
    corrected = staticmethod(corrections.corrected)

    def worth(self, sentences: Sequence[str]) -> list[float]:
        return list(map(cues.worth, sentences))

    def kinds(self, sentences: Sequence[str]) -> list[str]:
        return list(map(cues.kind_of, sentences))

    def detect(self, trait: Trait, sentences: Sequence[str]) -> list[bool]:
        return [bool(cues.TRAITS[trait].search(sentence)) for sentence in sentences]

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        return [relations.relation(a, b) for a, b in pairs]
