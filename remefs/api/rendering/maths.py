"""TeX as MathML, which browsers draw by themselves."""

import html
from xml.etree.ElementTree import Element

from remefs.api.rendering import Block
from remefs.patterns import regex

_LONGEST, _DEEPEST = 5000, 30
_MACRO = regex(r"\\(?:def|(?:re)?newcommand|(?:re)?newenvironment|DeclareMathOperator)")


def maths(tex: str, *, display: bool) -> Block:
    """What cannot be converted is shown as code. So are macros, which may expand without end."""
    from latex2mathml.converter import convert_to_element

    code = {"type": "code_inline", "text": tex.strip()}
    if len(tex) > _LONGEST or _MACRO.search(tex):
        return code
    try:
        return _block(convert_to_element(tex, display="block" if display else "inline"), 0)
    except Exception:  # The converter's errors have no base of their own.
        return code


def _block(element: Element, depth: int) -> Block:
    if depth > _DEEPEST:
        raise ValueError("nested too deeply")
    block = {"type": "math", "tag": element.tag, "attributes": element.attrib}
    return block | {"text": html.unescape(element.text or ""), "children": [_block(one, depth + 1) for one in element]}
