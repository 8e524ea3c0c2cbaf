"""An item under "You must never:" says the opposite when it is read alone."""

import re

from remefs.patterns import regex

_NEGATION = regex(
    r"(?i)\b(?:never|not|no|none|cannot|avoid|prohibited|forbidden|banned|nicht|nie|niemals|verboten|jamais|pas"
    r"|interdit|nunca|não|prohibido|не|нельзя|запрещ\w+|לא|אסור|لا)\b|n['’]t\b|不[得要可能准应允]|禁止|严禁|[请切]勿"
)


def negative_lead(text: str) -> str:
    """The last sentence of a paragraph, if it leads into a list and denies what the items say."""
    return last_denial(text) if text.endswith((":", "：")) else ""


def last_denial(text: str) -> str:
    """The last sentence, if it denies something."""
    sentence = re.split(r"(?<=[.!?])\s+|(?<=[。！？])", text[-300:])[-1]
    return sentence if _NEGATION.search(sentence) else ""
