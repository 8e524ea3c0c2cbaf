"""Right-to-left text: from the order in which it is shown to the order in which it is read."""

import re
import unicodedata

from remefs.patterns import regex

_LETTERS = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = regex(f"[{_LETTERS}]")
_OTHER = rf"[^\W\d_{_LETTERS}]"
_TERM = rf"[$€£₪#]?[^\W{_LETTERS}]+(?:[-.,:/@'&+\u066b\u066c]+[^\W{_LETTERS}]+)*%?"
_FORWARD_RUN = regex(rf"((?={_OTHER}){_TERM}(?:[,&]? {_TERM})*|{_TERM})")
_BACKWARD_RUN = regex(rf"[{_LETTERS}](?:[\W\d]*[{_LETTERS}])*")


def from_visual(text: str, backwards: bool) -> str:
    """`text` runs from left to right as it is shown. `backwards` says that its page is read from the right."""
    if not RIGHT_TO_LEFT.search(text):
        return text
    if backwards or len(RIGHT_TO_LEFT.findall(text)) > len(re.findall(_OTHER, text)):
        return _reversed(text)
    return _BACKWARD_RUN.sub(lambda run: _reversed(run[0]), text)


def _reversed(text: str) -> str:
    """Numbers and Latin words keep their order, and a vowel mark stays after its letter."""
    units: list[str] = []
    for n, part in enumerate(_FORWARD_RUN.split(text)):
        for unit in [part] if n % 2 else part:
            units.append(units.pop() + unit if units and unicodedata.combining(unit[0]) else unit)
    text = "".join(reversed(units))
    text = re.sub(f"(?<=[A-Za-z])(?=[{_LETTERS}])", " ", text)  # Word draws this space on the wrong side.
    # Some programs store a bracket as it looks and some as it is meant, so its place decides.
    text = re.sub(r"(?<!\S)[)\]](?=\w)", lambda mark: "(" if mark[0] == ")" else "[", text)
    return re.sub(r"(?<=\S)[(\[](?!\w)", lambda mark: ")" if mark[0] == "(" else "]", text)
