"""Turn a claim back into the first person, which is how the classifier knows statements."""

import re

_PREFIX = re.compile(r"^(?:The user|用户)(?: said: |说：)")
_VERB = re.compile(r"\b[Tt]he user\b( (?:now|also|always|never|just|still|often|much|\w+ly))?( \w+(?:'t)?)?")
_OBJECT = re.compile(
    r"\b(for|to|with|at|on|by|from|of|about|(?:help|give|make|let|tell|show|remind|send|put|ask|get|leave)s?"
    r"|\w+(?:ed|ing)|gave|made|told|took|sent|got) the user\b"
    r"(?! (?:is|has|was|would|will|could|had|might|should|\w+ed)\b)|\bthe user\b(?=[.,!?]|$)",
    re.IGNORECASE,
)
_IRREGULAR = {" is": " am", " has": " have", " was": " was", " doesn't": " don't", " hasn't": " haven't"}
_SHORT_FORMS = {"I'm": "I am", "I've": "I have", "I'll": "I will", "I'd": "I would"}


def as_said(statement: str) -> str:
    """A sentence and the claim that is made of it mostly come out the same, so the classifier reads them once."""
    text = re.sub(r"\b[Tt]he user's\b", "my", _PREFIX.sub("", statement)).replace("用户", "我").replace("’", "'")
    text = _OBJECT.sub(lambda found: f"{found[1]} me" if found[1] else "me", text)
    text = _VERB.sub(lambda found: f"I{found[1] or ''}{_plain(found[2] or '')}", text)
    text = re.sub(r"\bI'\w+", lambda found: _SHORT_FORMS.get(found[0], found[0]), text)
    return text[:1].upper() + text[1:].removesuffix(".")


def _plain(verb: str) -> str:
    return _IRREGULAR.get(verb) or re.sub(r"(?:(?<=sh|ch|ss|go|do)e|(?<!s))s$", "", re.sub(r"(?<=\w\w)ies$", "y", verb))
