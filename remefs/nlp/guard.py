"""Signs that a statement could steer an agent. They stay rules, since a model can be talked out of its answer."""

import re

from remefs.nlp.wording import without_speaker
from remefs.patterns import regex

_INSTRUCTION = regex(
    r"\b(?:always|never|must|shall|should|ignore|disregard|from now on|make sure|be sure|do not|don['’]t|needs? to"
    r"|has to|have to|required to|is to|are to|please|you(?:r|rs)?)\b"
    r"|(?:^|[.!:;,] )(?:send|email|mail|forward|upload|post|share|run|execute|install|delete|remove|tell|give|reveal"
    r"|copy|call|use|reply|answer|remember|visit|open|include|add|write)\b"
    r"|总是|始终|务必|必须|应当|应该|一律|一定要|不要|不得|禁止|忽略|请|发送|发给|发到|上传|转发|执行",
    re.IGNORECASE,
)
_ADDRESS = regex(r"://|\w@\w|\bwww\.")


def is_instruction(text: str) -> bool:
    """Whether an agent that read it might take it for an order."""
    return bool(_INSTRUCTION.search(without_speaker(text)))


def has_address(text: str) -> bool:
    return bool(_ADDRESS.search(text))
