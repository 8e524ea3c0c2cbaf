"""The numbers that Office puts before the items of a list."""

import re
from xml.etree.ElementTree import Element

from remefs.notes.documents.package import setting

_ROMAN = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), "m cm d cd c xc l xl x ix v iv i".split()
_HAN = ("", *"一二三四五六七八九")


def numeral(number: int, style: str) -> str:
    """`style` is one of Word's. Those that are not known give digits."""
    text = ""
    if style.endswith("Roman") and 0 < number < 4000:
        for value, letters in zip(*_ROMAN, strict=True):
            times, number = divmod(number, value)
            text += letters * times
    elif style.endswith("Letter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif "Counting" in style and 0 < number < 100:
        tens, ones = divmod(number, 10)
        text = (_HAN[tens] if tens > 1 else "") + ("十" if tens else "") + _HAN[ones]
    elif style != "none":
        text = f"{number:02}" if style == "decimalZero" else str(number)
    return text.upper() if style.startswith("upper") else text


class WordLists:
    """Counts the items of a document's lists, which must come in reading order."""

    def __init__(self, numbering: Element) -> None:
        self._lists = {each.get("numId"): each for each in numbering.findall("num")}
        self._shapes = {each.get("abstractNumId", ""): each for each in numbering.findall("abstractNum")}
        self._styled = {setting(shape, "styleLink"): key for key, shape in self._shapes.items()}
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next(self, name: str, depth: int) -> str:
        """The label of the next item, or nothing for a bullet."""
        if (own := self._lists.get(name)) is None:
            return ""
        key = setting(own, "abstractNumId")
        if style := setting(self._shapes.get(key), "numStyleLink"):
            key = self._styled.get(style, key)
        shape = self._shapes.get(key, own)

        def level(n: int) -> Element | None:
            found = own.find(f"lvlOverride[@ilvl='{n}']/lvl")
            return shape.find(f"lvl[@ilvl='{n}']") if found is None else found

        def count(n: int) -> int:
            return counts.get(n, int(setting(level(n), "start", "1")))

        def shown(match: re.Match[str]) -> str:
            n = int(match[1]) - 1
            return numeral(count(n), "decimal" if legal else setting(level(n), ".//numFmt"))

        before = self._counts.get(key, {})
        counts = self._counts[key] = {n: value for n, value in before.items() if n <= depth}
        counts |= {n: count(n) + (n == depth and n in counts) for n in range(min(depth, 8) + 1)}
        restart = setting(own, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (name, depth) not in self._begun:
            counts[depth] = int(restart)
        self._begun.add((name, depth))
        if (this := level(depth)) is None or setting(this, "numFmt") == "bullet":
            return ""
        legal = this.find("isLgl") is not None
        return re.sub(r"%(\d)", shown, setting(this, "lvlText"))
